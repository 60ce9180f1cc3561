"""A private desktop, and the window on it, driven by real mouse and key input."""

import contextlib
import os
import re
import subprocess
import tempfile
from pathlib import Path

from gi.repository import Gio
from gui.accessible import TIMEOUT, Accessible, wait_for
from support import BUILD

BUS_CONFIG = """<busconfig>
  <listen>unix:dir={folder}</listen>
  <policy context="default">
    <allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
</busconfig>"""
# No key or mouse bindings, so that all input reaches the program.
OPENBOX_CONFIG = """<openbox_config xmlns="http://openbox.org/3.4/rc">
  <theme><animateIconify>no</animateIconify></theme><keyboard/><mouse/>
</openbox_config>"""
GTK_SETTINGS = "[Settings]\ngtk-enable-animations=false\ngtk-font-name=Cantarell 11\n"
REGISTRY = "org.a11y.atspi.Registry"


class Desktop:
    """Xvfb, a window manager and one bus for both the session and accessibility."""

    def __init__(self, size=(1280, 720), scale=1):
        self.size, self.scale = size, scale
        self._cleanup = contextlib.ExitStack()
        self.env = {"PATH": os.environ["PATH"]}

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self._start()
            on_failure.pop_all()
        return self

    def __exit__(self, *failure):
        self._cleanup.close()

    def _serve(self, *argv):
        process = subprocess.Popen(
            argv, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.terminate)
        return process.stdout

    def _start(self):
        folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="caliper-x-")))
        folder.chmod(0o755)
        (folder / "bus.conf").write_text(BUS_CONFIG.format(folder=folder))
        (folder / "openbox.xml").write_text(OPENBOX_CONFIG)
        (folder / "gtk-3.0").mkdir()
        (folder / "gtk-3.0/settings.ini").write_text(GTK_SETTINGS)

        screen = "x".join(str(side * self.scale) for side in self.size) + "x24"
        xvfb = self._serve("Xvfb", "-displayfd", "1", "-screen", "0", screen, "-noreset")
        bus = self._serve("dbus-daemon", f"--config-file={folder}/bus.conf", "--print-address")
        address = bus.readline().strip()
        self.env.update(
            DISPLAY=f":{xvfb.readline().strip()}",
            DBUS_SESSION_BUS_ADDRESS=address,
            AT_SPI_BUS_ADDRESS=address,
            XDG_CONFIG_DIRS=str(folder),
            GSETTINGS_BACKEND="memory",
            GDK_SCALE=str(self.scale),
        )
        self._serve("/usr/libexec/at-spi2-registryd")
        self._serve(
            "openbox", "--config-file", folder / "openbox.xml", "--startup", "echo ready"
        ).readline()

        flags = Gio.DBusConnectionFlags
        self.bus = Gio.DBusConnection.new_for_address_sync(
            address, flags.AUTHENTICATION_CLIENT | flags.MESSAGE_BUS_CONNECTION
        )
        self._cleanup.callback(self.bus.close_sync)
        wait_for(lambda: self.ask_bus("NameHasOwner", REGISTRY), "the accessibility registry")

    def ask_bus(self, method, *arguments, signature="s"):
        daemon = "org.freedesktop.DBus"
        return Accessible(self.bus, daemon, "/").invoke(daemon, method, signature, *arguments)

    def xdotool(self, *arguments):
        argv = ["xdotool", *map(str, arguments)]
        return subprocess.run(argv, env=self.env, check=True, stdout=subprocess.PIPE).stdout


class Window(Accessible):
    """caliper-gui, run as the ordinary user. It is the root of its widgets, dialogs and menus."""

    def __init__(self, desktop, workspace, *arguments, theme=None, env=None):
        self.desktop = desktop
        self._errors = tempfile.TemporaryFile("w+")
        environment = {**desktop.env, **workspace.env, "G_DEBUG": "", **(env or {})}
        if theme:
            environment["GTK_THEME"] = theme
        self.process = workspace.start(
            "caliper-gui", *arguments, env=environment, stderr=self._errors
        )
        try:
            super().__init__(desktop.bus, wait_for(self._bus_name, "the program to start"))
            self.frame = self.find("frame").wait_state("active")
        except BaseException:
            self.process.kill()
            self.process.wait()
            print(self.errors)
            raise

    def _bus_name(self):
        assert self.process.poll() is None, "the program has ended"
        for program in Accessible(self.desktop.bus, REGISTRY).children:
            if (
                self.desktop.ask_bus("GetConnectionUnixProcessID", program.owner)
                == self.process.pid
            ):
                return program.owner
        return None

    @property
    def errors(self):
        self._errors.seek(0)
        return self._errors.read()

    def close(self):
        """Ends the program, unless it has ended, and fails if it crashed or GTK complained."""
        self.process.terminate()
        try:
            status = self.process.wait(TIMEOUT)
        finally:
            self.process.kill()
        assert not re.search("WARNING|CRITICAL|ERROR|\\*\\*\\* BUG", self.errors), self.errors
        assert status == 0, self.errors

    def point(self, widget, at=(0.5, 0.5)):
        """The screen position of a widget's middle, or of other fractions of its size."""
        # A table's cell has no place until its row is laid out.
        x, y, width, height = wait_for(lambda: (box := widget.extents)[0] > -(2**30) and box)
        return [int(v * self.desktop.scale) for v in (x + width * at[0], y + height * at[1])]

    def hover(self, widget, at=(0.5, 0.5)):
        self.desktop.xdotool("mousemove", *self.point(widget, at))

    def click(self, widget, at=(0.5, 0.5), button=1, count=1):
        """Button 3 is the right one; 4 and 5 turn the wheel."""
        self.hover(widget, at)
        self.desktop.xdotool("click", "--repeat", count, "--delay", 1, button)

    def press(self, name):
        """Clicks the button of that name, once it can be clicked."""
        self.click(self.find(re.compile("button$"), name).wait_state("sensitive"))

    def drag(self, start, end, steps=8):
        """Drags between two results of point()."""
        self.desktop.xdotool("mousemove", *start, "mousedown", 1)
        for step in range(1, steps + 1):
            between = (a + (b - a) * step // steps for a, b in zip(start, end))
            self.desktop.xdotool("mousemove", *between)
            self.frame.states  # A round trip, so that the program keeps up with the pointer.
        self.desktop.xdotool("mouseup", 1)

    def key(self, *keys):
        """Presses keys such as "ctrl+f" and "Return", one after another."""
        self.desktop.xdotool("key", *keys)

    def type(self, text):
        self.desktop.xdotool("type", "--delay", 2, "--", text)

    def fill(self, entry, text):
        """Replaces the text of an entry."""
        self.click(entry)
        entry.wait_state("focused")
        self.key("ctrl+a", "BackSpace")
        self.type(text)
        wait_for(lambda: entry.text == text, f"{text!r} to be typed")

    def explain(self):
        """Prints what a failed test left on the screen, and saves a picture of it."""
        if self.process.poll() is None:
            self.screenshot(BUILD / f"failed-{self.process.pid}.png")
            print(self.outline())

    def screenshot(self, path):
        """Saves the whole screen as a PNG file."""
        subprocess.run(["import", "-window", "root", path], env=self.desktop.env, check=True)
