"""The widgets of a running program, as a screen reader sees them through AT-SPI."""

import time

from gi.repository import Gio, GLib

TIMEOUT = 60
STATES = {
    "active": 1,
    "checked": 4,
    "editable": 7,
    "expandable": 9,
    "expanded": 10,
    "focused": 12,
    "selected": 23,
    "sensitive": 24,
    "showing": 25,
    "manages-descendants": 31,
}
ROOT = "/org/a11y/atspi/accessible/root"


def wait_for(condition, what=None):
    """Returns the first true value of condition(). Widgets may vanish while it looks."""
    deadline = time.monotonic() + TIMEOUT
    while True:
        try:
            if value := condition():
                return value
        except GLib.Error as error:
            if "ServiceUnknown" in error.message:
                raise AssertionError("the program has ended") from error
        assert time.monotonic() < deadline, f"timed out waiting for {what or condition}"
        time.sleep(0.03)


def matches(pattern, text):
    """A pattern is None for anything, the whole text, or a compiled expression to search for."""
    return pattern is None or (
        pattern == text if isinstance(pattern, str) else pattern.search(text)
    )


class Accessible:
    """Nothing is cached: every property asks the program."""

    def __init__(self, bus, owner, path=ROOT):
        self.bus, self.owner, self.path = bus, owner, path

    def __repr__(self):
        return f"<{self.role} {self.name!r}>"

    def invoke(self, interface, method, signature=None, *arguments):
        parameters = GLib.Variant(f"({signature})", arguments) if signature else None
        reply = self.bus.call_sync(
            self.owner, self.path, interface, method, parameters, None, Gio.DBusCallFlags.NONE, -1
        )
        return reply.unpack()[0]

    def call(self, interface, method, *arguments):
        return self.invoke(f"org.a11y.atspi.{interface}", method, *arguments)

    def get(self, interface, name):
        return self.invoke(
            "org.freedesktop.DBus.Properties", "Get", "ss", f"org.a11y.atspi.{interface}", name
        )

    @property
    def name(self):
        return self.get("Accessible", "Name")

    @property
    def description(self):
        return self.get("Accessible", "Description")

    @property
    def role(self):
        return self.call("Accessible", "GetRoleName")

    @property
    def text(self):
        return self.call("Text", "GetText", "ii", 0, -1)

    @property
    def states(self):
        bits = self.call("Accessible", "GetState")[0]
        return {name for name, bit in STATES.items() if bits >> bit & 1}

    @property
    def extents(self):
        """x, y, width and height on the screen, in logical pixels."""
        return self.call("Component", "GetExtents", "u", 0)

    @property
    def parent(self):
        return Accessible(self.bus, *self.get("Accessible", "Parent"))

    @property
    def children(self):
        return [Accessible(self.bus, *child) for child in self.call("Accessible", "GetChildren")]

    def descendants(self):
        """Those on the screen. A table's cells are left to cell(), for there may be very many."""
        for child in self.children:
            states = child.states
            if "showing" in states:
                yield child
                if "manages-descendants" not in states:
                    yield from child.descendants()

    def _matching(self, role, name):
        for node in self.descendants():
            if matches(role, node.role) and matches(name, node.name):
                yield node

    def find_all(self, role=None, name=None):
        """What is on the screen now."""
        return wait_for(lambda: [list(self._matching(role, name))])[0]

    def find(self, role=None, name=None):
        """Waits until such a widget is on the screen."""
        return wait_for(lambda: next(self._matching(role, name), None), f"{role} {name!r}")

    def wait_gone(self, role=None, name=None):
        wait_for(lambda: not self.find_all(role, name), f"{role} {name!r} to go")

    def wait_state(self, state, present=True):
        wait_for(lambda: (state in self.states) == present, f"{state} to be {present}")
        return self

    @property
    def n_rows(self):
        return self.get("Table", "NRows")

    def cell(self, row, column):
        return Accessible(self.bus, *self.call("Table", "GetAccessibleAt", "ii", row, column))

    def row(self, row):
        """The text of each cell of a table's row."""
        cells = (self.cell(row, column) for column in range(self.get("Table", "NColumns")))
        return [" ".join(filter(None, (p.name for p in c.children or [c]))) for c in cells]

    def outline(self, depth=0):
        """The tree of widgets on the screen, to read when a test fails."""
        children = [] if "manages-descendants" in self.states else self.children
        shown = (child.outline(depth + 1) for child in children if "showing" in child.states)
        return f"{'  ' * depth}{self!r}\n{''.join(shown)}"
