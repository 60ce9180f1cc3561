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
    """Waits for the tab whose title starts with TITLE, in an area such as "Left" if one is given."""
    within = window.find("page tab list", f"{area} area") if area else window
    return within.find("page tab", re.compile("^" + re.escape(title)))


def tab_label(window, title):
    return window.find("label", re.compile(f"^{re.escape(title)}( \\(\\d+\\))?$"))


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
