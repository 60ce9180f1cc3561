"""Opening other tools' profiles in the window, and exporting from it."""

import os
import itertools
import re
import select
import subprocess
import sys
from pathlib import Path

from gui.accessible import wait_for
from gui.analyze_support import choose, find_row, open_page, save_as
from gui.steps import SCRATCH, choose_file, tab
from support import hand_over

FOLDED = "main;parse;read 10\nmain;parse 5\nmain;draw 7\n"
CALLGRIND = "events: Ir\nfn=main\n1 10\ncfn=work\ncalls=2 5\n2 90\nfn=work\n5 90\n"


def names(workspace, project=SCRATCH):
    return [run["name"] for run in workspace.query("select name from runs", project)]


def test_files_on_the_command_line_are_imported(launch, workspace):
    workspace.write("stacks.txt", FOLDED)
    workspace.write("calls", CALLGRIND)
    window = launch("stacks.txt", "calls")
    tab(window, "Analyze: stacks.txt #1")
    tab(window, "Analyze: calls #2").wait_state("selected")
    assert names(workspace) == ["stacks.txt", "calls"]

    for page in ["Flame Graph", "Call Tree"]:
        window.click(window.find("page tab", page))
        window.find("page tab", page).wait_state("selected")
        window.find("label", re.compile("not whole stacks"))


def test_open_imports_into_the_current_project_and_names_a_bad_file(launch, workspace):
    workspace.caliper("import", "-d", "p.caliper", workspace.write("first", FOLDED))
    window = launch("p.caliper")
    tab(window, "Analyze: first #1")
    window.key("ctrl+o")
    choose_file(window, workspace.write("<b>bad", FOLDED + "main;x\n"), "Open")
    window.find("label", re.compile("<b>bad.*line 4, byte 44"))

    window.key("ctrl+o")
    choose_file(window, workspace.write("second", FOLDED), "Open")
    tab(window, "Analyze: second #2")
    assert names(workspace, "p.caliper") == ["first", "second"]


def test_a_dropped_file_is_imported(launch, workspace, desktop):
    window = launch()
    script = Path(__file__).with_name("drag_source.py")
    command = [sys.executable, script, workspace.write("my stacks", FOLDED)]
    with subprocess.Popen(command, env=desktop.env, stdout=subprocess.PIPE, bufsize=0) as source:
        try:
            source.stdout.readline()
            desktop.xdotool("mousemove", 5, 5, "mousedown", 1, "mousemove", 30, 30)
            source.stdout.readline()
            places = itertools.cycle([0.4, 0.5])

            def is_welcome():
                window.hover(window.frame, at=(next(places), 0.9))
                return select.select([source.stdout], [], [], 0.1)[0]

            wait_for(is_welcome, "the window to accept the drag")
            desktop.xdotool("mouseup", 1)
            tab(window, "Analyze: my stacks #1")
        finally:
            source.terminate()


def test_an_import_shows_progress_and_can_be_cancelled(launch, workspace):
    slow = workspace.path / "slow"
    os.mkfifo(slow)
    hand_over(slow)
    with open(slow, "r+b", buffering=0) as pipe:
        pipe.write(FOLDED.encode() * 200)
        window = launch("slow")
        window.find("label", re.compile("Importing “slow”"))
        window.find("progress bar", "Import")
        window.press("Cancel")
        window.wait_gone("progress bar", "Import")

    window.key("ctrl+o")
    choose_file(window, workspace.write("quick", FOLDED), "Open")
    tab(window, "Analyze: quick #1")
    wait_for(lambda: names(workspace) == ["quick"])


def test_export_writes_what_the_filter_leaves(launch, workspace):
    workspace.write("stacks", FOLDED)
    window = launch("stacks")
    table = open_page(window, "Functions", "table", "Costs")
    window.click(table.cell(find_row(table, 2, "parse"), 2), button=3)
    choose(window, re.compile("^Focus"))

    window.press("Analyze Menu")
    window.click(window.find("menu", "Export"))
    choose(window, "Folded Stacks…")
    assert save_as(window, workspace.path / "out") == b"parse 5\nparse;read 10\n"
