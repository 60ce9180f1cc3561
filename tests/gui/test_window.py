"""Arranging the views, and the window as a whole."""

import re
import subprocess

import pytest
from gi.repository import GLib
from gui.accessible import wait_for
from gui.steps import choose, close_tab, tab

PORTAL = "org.freedesktop.portal.Desktop"


@pytest.fixture
def window(launch, workspace):
    workspace.caliper("fprof", "true")
    return launch()


def area(window, name):
    return window.find("page tab list", f"{name} area")


def brightness(window, tmp_path):
    window.screenshot(tmp_path / "screen.png")
    argv = ["identify", "-format", "%[fx:mean]", tmp_path / "screen.png"]
    return float(subprocess.check_output(argv))


def test_views_move_close_and_resize_and_the_layout_is_remembered(window, launch):
    window.click(tab(window, "Diagnostics"), button=3)
    window.click(window.find("menu item", "Move to the Right"))
    tab(window, "Diagnostics", "Right")
    close_tab(window, "Console")
    window.wait_gone("page tab list", "Bottom area")

    x, y, width, _ = area(window, "Left").extents
    window.drag((x + width, y + 200), (x + width + 80, y + 200))
    wait_for(lambda: area(window, "Left").extents[2] == width + 80)
    window.key("ctrl+q")
    window.process.wait(60)

    window = launch()
    tab(window, "Diagnostics", "Right")
    assert area(window, "Left").extents[2] == width + 80
    assert not window.find_all("page tab", "Console")
    choose(window, "Views", "Console")
    tab(window, "Console", "Bottom")

    choose(window, "Views", "Reset Layout")
    tab(window, "Diagnostics", "Bottom")
    wait_for(lambda: area(window, "Left").extents[2] == width)
    assert not window.find_all("page tab list", "Right area")


def test_tabs_are_dragged_to_full_and_to_empty_areas(window):
    window.drag(window.point(tab(window, "Console")), window.point(area(window, "Centre")))
    tab(window, "Console", "Centre")
    window.drag(window.point(tab(window, "Projects")), window.point(window.frame, (0.97, 0.5)))
    tab(window, "Projects", "Right")
    window.wait_gone("page tab list", "Left area")


def test_a_run_gets_the_room(window):
    bottom = area(window, "Bottom")
    height = bottom.extents[3]
    window.click(window.find("tree table", "Runs").cell(1, 0), count=2)
    wait_for(lambda: bottom.extents[3] < 50, "the bottom area to fold")
    window.key("F9")
    window.wait_gone("page tab list", "Left area")
    window.click(tab(window, "Console"))
    wait_for(lambda: bottom.extents[3] == height, "the bottom area to unfold")


def test_every_view_closes_and_comes_back_by_key(window):
    keys = {"Projects": "p", "Collect": "l", "Advisor": "y", "Console": "t", "Diagnostics": "d"}
    for title, key in keys.items():
        window.key(f"ctrl+shift+{key}", "ctrl+w")
        window.wait_gone("page tab", title)
    window.find("label", "No View Is Open Here")
    for title, key in keys.items():
        window.key(f"ctrl+shift+{key}")
        tab(window, title).wait_state("selected")


def test_the_size_is_remembered(window, launch):
    window.click(window.find("push button", "Share"), at=(-0.04, 0.5), count=2)  # the bar beside it
    wait_for(lambda: window.find_all("push button", "Maximize"))
    window.desktop.xdotool("getactivewindow", "windowsize", 1000, 620)
    wait_for(lambda: window.frame.extents[2:] == (1000, 620))
    # The frame's size is the X server's word; the program knows of it once it has laid itself out.
    left, bottom = area(window, "Left"), area(window, "Bottom")
    wait_for(lambda: 980 < left.extents[2] + bottom.extents[2] <= 1000, "the new layout")
    window.close()
    assert launch().frame.extents[2:] == (1000, 620)


def test_dark_is_chosen_and_remembered(window, launch, tmp_path):
    wait_for(lambda: brightness(window, tmp_path) > 0.7)
    choose(window, "Appearance", "Dark")
    wait_for(lambda: 0.1 < brightness(window, tmp_path) < 0.3)
    window.close()
    window = launch()
    window.find("text", "Program")
    wait_for(lambda: 0.1 < brightness(window, tmp_path) < 0.3)


def test_dark_follows_the_desktop(window, desktop, tmp_path):
    def prefer(scheme):
        setting = ("org.freedesktop.appearance", "color-scheme", GLib.Variant("u", scheme))
        desktop.bus.emit_signal(
            None,
            "/org/freedesktop/portal/desktop",
            "org.freedesktop.portal.Settings",
            "SettingChanged",
            GLib.Variant("(ssv)", setting),
        )

    desktop.ask_bus("RequestName", PORTAL, 0, signature="su")
    try:
        prefer(1)
        wait_for(lambda: 0.1 < brightness(window, tmp_path) < 0.3)
        prefer(0)
        wait_for(lambda: brightness(window, tmp_path) > 0.7)
    finally:
        desktop.ask_bus("ReleaseName", PORTAL)


def test_every_control_has_a_name(window):
    window.find("text", "Program")
    controls = window.find_all(re.compile("button$|^text$|combo box|check box|^table$|^page tab"))
    assert len(controls) > 20
    assert [node.parent for node in controls if not node.name] == []


def test_shortcuts_and_about(window):
    choose(window, "Keyboard Shortcuts")
    window.find("label", "Stop measuring")
    window.frame.wait_state("active", False)
    window.key("Escape")
    window.frame.wait_state("active")
    choose(window, "About OpenCaliper")
    window.find("dialog", "About OpenCaliper")
