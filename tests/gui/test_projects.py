"""The Projects view: opening projects and runs, and arranging them."""

import re

from gui.accessible import wait_for
from gui.steps import answer, choose_file, close_tab, item, listed, select, tab, titles, use_menu

SPIN = "int main (void) { for (volatile long i = 0; i < 100000000; i++); }"


def measure(workspace, name, project="p.caliper", command=("true",), repeat=1):
    workspace.caliper("fprof", "-d", project, "--name", name, "--repeat", repeat, "--", *command)


def stored(workspace, project="p.caliper", columns="name"):
    rows = workspace.query(f"select {columns} from runs order by id", project)
    return [tuple(row.values()) if len(row) > 1 else row[columns] for row in rows]


def shows(window, *expected):
    wait_for(lambda: titles(window) == list(expected), f"the rows {expected}")


def test_runs_from_a_terminal_appear_and_open_once_each(launch, workspace):
    measure(workspace, "before")
    window = launch("p.caliper")
    tab(window, "Analyze: before #1")

    measure(workspace, "<b>after", repeat=2)
    shows(window, "p", "<b>after #2 ×2", "before #1")
    wait_for(lambda: re.search(r"s, ± .*s, .* · fprof", listed(window)[1]), "the spread")
    window.click(item(window, "<b>after #2 ×2"), count=2)
    tab(window, "Analyze: <b>after #2 ×2").wait_state("selected")

    use_menu(window, "before #1", "Open")
    tab(window, "Analyze: before #1").wait_state("selected")
    assert len(window.find_all("page tab", re.compile("^Analyze"))) == 2

    select(window, "<b>after #2 ×2")
    window.key("Right")
    item(window, "<b>after #3")
    select(window, "Call Tree")
    window.key("Return")
    tab(window, "Analyze: <b>after #2 ×2").wait_state("selected")
    window.find("page tab", "Call Tree").wait_state("selected")


def test_sixteen_writers_land_while_the_window_is_open(launch, workspace):
    measure(workspace, "first")
    workspace.compile("stages.c")
    window = launch("p.caliper")
    use_menu(window, "first #1")
    mark = window.find("check menu item", "Mark as Baseline")
    command = ("caliper", "fprof", "-d", "p.caliper", "--no-report", "--name")
    writers = [workspace.start(*command, f"w{n}", "./stages", 10000) for n in range(16)]
    window.click(mark)
    assert [writer.wait() for writer in writers] == [0] * 16

    runs = stored(workspace, columns="name, id, status, samples > 0")[1:]
    assert sorted(run[0] for run in runs) == sorted(f"w{n}" for n in range(16))
    assert {run[2:] for run in runs} == {("complete", 1)}
    shows(window, "p", *(f"{name} #{id}" for name, id, *_ in reversed(runs)), "first #1")
    wait_for(lambda: "running" not in "".join(listed(window)), "every run to be shown as ended")
    wait_for(lambda: "baseline" in listed(window)[-1], "the window's own edit")
    assert not window.find_all("info bar")


def test_labels_search_and_deleting(launch, workspace):
    measure(workspace, "one")
    measure(workspace, "two")
    window = launch("p.caliper")
    select(window, "two #2")
    window.key("F2")
    answer(window, "Rename", "it's <2>")
    tab(window, "Analyze: it's <2> #2")
    use_menu(window, "one #1", "Note…")
    answer(window, "Note", "With LTO")
    wait_for(lambda: listed(window)[2].endswith("With LTO"))
    assert stored(workspace, columns="name, note") == [("one", "With LTO"), ("it's <2>", None)]

    window.fill(window.find("text", "Search runs"), "lto")
    shows(window, "p", "one #1")
    window.type("x")
    window.find("label", "No Runs Found")
    window.key("Escape")

    select(window, "it's <2> #2")
    window.key("Delete")
    shows(window, "p", "one #1")
    window.wait_gone("page tab", re.compile("^Analyze"))
    window.key("ctrl+z")
    shows(window, "p", "it's <2> #2", "one #1")
    use_menu(window, "one #1", "Delete")
    shows(window, "p", "it's <2> #2")
    window.close()
    assert stored(workspace) == ["it's <2>"]
    assert stored(workspace, ".local/share/opencaliper/Trash.caliper") == ["one"]


def test_a_deletion_spares_the_run_that_has_taken_the_id(launch, workspace):
    measure(workspace, "old")
    window = launch("p.caliper")
    use_menu(window, "old #1", "Delete")
    shows(window, "p")
    measure(workspace, "new", project="fresh")
    (workspace.path / "fresh").rename(workspace.path / "p.caliper")
    shows(window, "p", "new #1")
    window.close()
    assert stored(workspace) == ["new"]


def test_folders_and_moving_between_projects(launch, workspace):
    measure(workspace, "one")
    measure(workspace, "two", repeat=2)
    measure(workspace, "other", "q.caliper")
    window = launch("p.caliper", "q.caliper")
    shows(window, "p", "two #2 ×2", "one #1", "q", "other #1")
    use_menu(window, "p", "New Folder…")
    answer(window, "New Folder", "old_ones")
    use_menu(window, "one #1", "Move To", "p › old_ones")
    shows(window, "p", "old_ones", "one #1", "two #2 ×2", "q", "other #1")

    window.drag(window.point(item(window, "two #2 ×2")), window.point(item(window, "other #1")))
    shows(window, "p", "old_ones", "one #1", "q", "two #2 ×2", "other #1")
    use_menu(window, "other #1", "Copy To", "p › old_ones")
    shows(window, "p", "old_ones", "other #4", "one #1", "q", "two #2 ×2", "other #1")
    assert stored(workspace, "q.caliper") == ["other", "two", "two"]

    use_menu(window, "old_ones", "Delete")
    wait_for(lambda: stored(workspace, columns="folder") == [None, None])
    window.press("Undo")
    wait_for(lambda: stored(workspace, columns="folder") == ["old_ones"] * 2)
    shows(window, "p", "old_ones", "other #4", "one #1", "q", "two #2 ×2", "other #1")

    use_menu(window, "q", "Rename…")
    answer(window, "Rename", "p")
    window.find("info bar").find("label", re.compile("exists"))
    use_menu(window, "q", "Rename…")
    answer(window, "Rename", "r")
    item(window, "r")
    window.close()
    window = launch()
    wait_for(lambda: {"p", "r"} <= set(titles(window)), "the workspace to be remembered")
    use_menu(window, "p", "Close Project")
    shows(window, "r", "two #2 ×2", "other #1")


def test_merge_share_and_report(launch, workspace):
    workspace.compile("stages.c")
    measure(workspace, "one", command=("./stages", 20000))
    measure(workspace, "two", "q.caliper", command=("./stages", 20000))
    window = launch("p.caliper", "q.caliper")
    use_menu(window, "one #1", "Save as HTML…")
    choose_file(window, workspace.path / "one.html", "Save")
    wait_for((workspace.path / "one.html").exists)
    assert "the hot line" in (workspace.path / "one.html").read_text()

    select(window, "one #1", "two #1")
    for name, unticked in (("all", []), ("bare", ["source code", "host details"])):
        window.press("Share")
        dialog = window.find("dialog", "Share 2 Runs").wait_state("active")
        dialog.find("label", re.compile("includes your source code"))
        for part in unticked:
            window.click(dialog.find("check box", f"Include {part}"))
        window.press("Save As…")
        choose_file(window, workspace.path / f"{name}.caliper", "Save")
        window.find("label", f"Saved “{name}.caliper”")
        runs = stored(workspace, f"{name}.caliper", "name, host is not null")
        assert runs == [("one", not unticked), ("two", not unticked)]
        assert bool(
            workspace.query("select * from lines where text > ''", f"{name}.caliper")
        ) != bool(unticked)

    window.press("Merge")
    answer(window, "Merge 2 Runs", "both")
    tab(window, "Analyze: both #2").wait_state("selected")
    totals = [
        workspace.query("select total from metrics", run)[0]["total"]
        for run in ("p.caliper:1", "q.caliper:1", "p.caliper:both")
    ]
    assert totals[0] + totals[1] == totals[2] > 0


def test_a_file_that_is_not_a_project_is_refused_and_left_alone(launch, workspace):
    notes = workspace.write("notes.txt", "not a database\n" * 100)
    window = launch("notes.txt")
    window.find("info bar").find("label", re.compile("notes.txt.* not a perf.data"))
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
    window.find("frame", "my_new – OpenCaliper")
    shows(window, "my_new", "p", "old #1")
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


def test_a_read_only_project_loses_nothing(launch, workspace):
    measure(workspace, "one")
    (workspace.path / "p.caliper").chmod(0o400)
    window = launch("p.caliper")
    use_menu(window, "one #1", "Delete")
    shows(window, "p")
    window.press("Dismiss")
    window.find("info bar").find("label", re.compile("p.caliper"))
    shows(window, "p", "one #1")
