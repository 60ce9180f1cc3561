"""Ways into the Analyze view, and the figures that it should show."""

import re

from gui.accessible import wait_for
from support import PROGRAMS

SCORE = "search::score<…>"


def line_of(program, mark):
    """The number of the line of a test program that has this text."""
    source = (PROGRAMS / program).read_text()
    return source[: source.index(mark)].count("\n") + 1


def time_text(nanoseconds):
    """Three digits and a unit."""
    for size, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs")):
        if (scaled := nanoseconds / size) >= 0.9995:
            return f"{scaled:.{(scaled < 99.95) + (scaled < 9.995)}f} {unit}"
    return f"{nanoseconds} ns" if nanoseconds else "0"


def share_text(part, whole):
    return f"{100 * part / whole:.1f}%"


def cell_text(part, whole):
    return f"{time_text(part)} {share_text(part, whole)}" if part else "0"


def cost_text(part, whole):
    return f"{time_text(part)} ({share_text(part, whole)})"


def row_of(table, row):
    return [" ".join(cell.split()) for cell in table.row(row)]


def expect(read, wanted):
    """Waits until read() gives what is wanted, and shows the difference if it never does."""
    seen = [None]

    def has_come():
        seen[0] = read()
        return wanted.search(seen[0]) if isinstance(wanted, re.Pattern) else seen[0] == wanted

    try:
        wait_for(has_come)
    except AssertionError:
        assert seen[0] == wanted


def starting(text):
    return re.compile(f"^{re.escape(text)}")


def find_row(table, column, text, limit=40):
    """The number of the first row near the top that has this text in a column."""

    def search():
        rows = range(min(table.n_rows, limit))
        return next(([row] for row in rows if table.cell(row, column).name == text), None)

    return wait_for(search, f"a row of {text}")[0]


def find_below_the_fold(page, name):
    """A filled table of a page that scrolls, whether or not it is on the screen."""

    def search(node):
        if "table" in node.role:
            return node if node.name == name and node.n_rows else None
        return next(filter(None, map(search, node.children)), None)

    return wait_for(lambda: search(page), name)


def open_page(window, title, role, name):
    """Clicks a tab of the view, and returns the widget that it brings up."""
    window.click(window.find("page tab", title))
    return window.find(role, name)


def choose(window, item):
    """Clicks an item of the menu that is open."""
    window.click(window.find(re.compile("menu item"), item))
    window.wait_gone(re.compile("menu item"), item)


def choose_level(window, level):
    window.click(window.find("combo box", "Level"))
    choose(window, level)


def clipboard(window):
    """What was copied, as it arrives when pasted into the search field."""
    search = window.find("text", "Search")
    window.click(search)
    search.wait_state("focused")
    window.key("ctrl+v")
    text = wait_for(lambda: search.text, "the clipboard's text")
    window.key("Escape")
    expect(lambda: search.text, "")
    return text


def save_as(window, path):
    """Answers the file chooser, and returns what is written."""
    chooser = window.find("file chooser").wait_state("active")
    window.fill(chooser.find("text"), str(path))
    window.key("Return")
    # GTK complains if the parts of a file chooser are asked about while it closes.
    content = wait_for(lambda: path.exists() and path.read_bytes(), f"{path} to be written")
    window.frame.wait_state("active")
    return content
