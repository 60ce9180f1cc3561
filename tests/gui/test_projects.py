"""Opening projects, and their runs."""

import re

from gui.accessible import wait_for
from gui.steps import choose_file, close_tab, tab

SPIN = "int main (void) { for (volatile long i = 0; i < 100000000; i++); }"


def measure(workspace, name, project="p.caliper", command=("true",)):
    workspace.caliper("fprof", "-d", project, "--name", name, "--", *command)


def test_runs_from_a_terminal_appear_and_open_once_each(launch, workspace):
    measure(workspace, "before")
    window = launch("p.caliper")
    tab(window, "Analyze: before #1")

    measure(workspace, "<b>after")
    runs = window.find("table", "Runs")
    wait_for(lambda: runs.n_rows == 2)
    assert re.match(r"<b>after #2\n.* · fprof", runs.row(0)[0])
    window.click(runs.cell(0, 0), count=2)
    tab(window, "Analyze: <b>after #2").wait_state("selected")

    window.click(runs.cell(1, 0), button=3)
    window.click(window.find("menu item", "Open"))
    tab(window, "Analyze: before #1").wait_state("selected")
    assert len(window.find_all("page tab", re.compile("^Analyze"))) == 2


def test_a_file_that_is_not_a_project_is_refused_and_left_alone(launch, workspace):
    notes = workspace.write("notes.txt", "not a database\n" * 100)
    window = launch("notes.txt")
    window.find("info bar").find("label", re.compile("notes.txt.* not .*project"))
    window.find("label", "No Runs Yet")
    assert notes.read_text() == "not a database\n" * 100


def test_new_open_and_recent(launch, workspace):
    measure(workspace, "old")
    window = launch()
    window.key("ctrl+n")
    choose_file(window, workspace.path / "my_new.caliper", "Create")
    window.find("frame", "my_new – OpenCaliper").wait_state("active")
    assert workspace.query("select count(*) as n from runs", "my_new.caliper") == [{"n": 0}]

    window.key("ctrl+o")
    choose_file(window, workspace.path / "p.caliper", "Open")
    tab(window, "Analyze: old #1")

    window.press("Project")
    window.press("~/my_new.caliper")
    window.wait_gone("page tab", re.compile("^Analyze"))
    window.close()
    launch().find("frame", "my_new – OpenCaliper")


def test_diagnostics_are_those_of_the_run_in_front(launch, workspace):
    workspace.compile(workspace.write("bare.c", SPIN).name, "-s")
    measure(workspace, "bare", command=["./bare"])
    diagnostics = workspace.query("select * from diagnostics", "p.caliper")
    assert diagnostics

    window = launch("p.caliper")
    tab(window, f"Diagnostics ({len(diagnostics)})")
    window.click(tab(window, "Diagnostics"))
    for diagnostic in diagnostics:
        window.find("label", diagnostic["message"])
        if diagnostic["remedy"]:
            window.find("label", f"Remedy: {diagnostic['remedy']}")
    window.find("label", "This Machine")

    close_tab(window, "Analyze")
    window.find("label", "No Run Is Open")
    window.find("page tab", "Diagnostics")
