"""What a user does in many of the tests."""

import re

from gui.accessible import wait_for

RUNS = "select * from runs order by id"
SCRATCH = ".local/share/opencaliper/Scratch.caliper"


def run_command(window, command):
    """Types a command into the one field that the first screen and the header bar each have."""
    window.fill(window.find("text", "Command"), command)
    window.find("push button", "Run").wait_state("sensitive")
    window.key("Return")


def tab(window, title, area=None):
    """Waits for the tab whose title starts with TITLE, in an area such as "Left" if given."""
    within = window.find("page tab list", f"{area} area") if area else window
    return within.find("page tab", re.compile("^" + re.escape(title)))


def choose(window, *items):
    """Clicks through the main menu."""
    window.press("Main Menu")
    for item in items:
        window.click(window.find(re.compile("button$"), item))


def console_shows(window, text):
    terminal = window.find("terminal")
    wait_for(lambda: text in terminal.text, f"{text!r} in the Console")


def wait_measuring(window):
    window.find("label", re.compile("^Measuring"))


def close_tab(window, title):
    """AT-SPI knows only a tab's label. Its button is just after that."""
    label = tab(window, title)
    window.click(label, at=(1 + 14 / label.extents[2], 0.5))


def choose_file(window, path, button):
    chooser = window.find("file chooser").wait_state("active")
    window.type("/")
    entry = chooser.find("text").wait_state("focused")
    window.key("ctrl+a")
    window.type(str(path))
    wait_for(lambda: entry.text == str(path))
    chooser.find("push button", button).wait_state("sensitive")
    window.key("Return")  # A click would only close the list of completions, if that is open.
    # Not by searching: GTK complains when asked the state of a popover that has just gone.
    window.frame.wait_state("active")


def listed(window):
    """The text of each row of the Projects view."""
    runs = window.find("tree table", "Runs")
    return wait_for(lambda: [[runs.cell(row, 0).name for row in range(runs.n_rows)]])[0]


def titles(window):
    return [text.split(", ")[0] for text in listed(window)]


def item(window, title):
    """Waits for the first row of the Projects view that has this title."""

    def laid_out():
        shown = titles(window)
        cell = title in shown and runs.cell(shown.index(title), 0)
        return cell and cell.extents[3] > 0 and cell.name.startswith(title) and cell

    runs = window.find("tree table", "Runs")
    return wait_for(laid_out, f"{title!r} to be listed")


def select(window, first, *others):
    window.click(item(window, first), at=(0.7, 0.5))
    item(window, first).wait_state("selected")
    for title in others:
        window.desktop.xdotool("keydown", "ctrl")
        window.click(item(window, title), at=(0.7, 0.5))
        window.desktop.xdotool("keyup", "ctrl")
        item(window, title).wait_state("selected")


def use_menu(window, title, *entries):
    """Right-clicks a row of the Projects view, and clicks through its menu."""
    window.click(item(window, title), button=3)
    for entry in entries:
        window.click(window.find(re.compile("menu"), entry).wait_state("sensitive"))


def answer(window, title, text):
    """Types into the one field of a dialog, and accepts it."""
    window.fill(window.find("dialog", title).wait_state("active").find("text"), text)
    window.key("Return")
    window.frame.wait_state("active")
