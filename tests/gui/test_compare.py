"""Measuring again, comparing, and trends."""

import re

from gui.accessible import wait_for
from gui.steps import SCRATCH, answer, choose_file, item, run_command, select, tab, titles, use_menu

WORK = 30000
OLD_LINE = "WORK (steps * HOT_PERCENT / 10, 7); /* the hot line */"
NEW_LINE = "WORK (steps * 60, 7); /* six times the work */"


def rebuild_slower(workspace):
    source = (workspace.path / "stages.c").read_text()
    assert OLD_LINE in source
    workspace.write("stages.c", source.replace(OLD_LINE, NEW_LINE))
    workspace.compile("stages.c", "-DPADDING")


def count_runs(workspace, project):
    return workspace.query("select count(*) as n from runs", project)[0]["n"]


def shows_both_sources(window):
    functions = window.find("table", "Functions before and after")
    wait_for(lambda: functions.n_rows and "hot" in functions.row(0), "hot() to come first")
    before, after = window.find("text", "Source before"), window.find("text", "Source after")
    wait_for(lambda: OLD_LINE in before.text and NEW_LINE in after.text, "both sources")
    assert NEW_LINE not in before.text and OLD_LINE not in after.text


def test_measure_edit_rebuild_measure_and_compare(launch, workspace):
    workspace.compile("stages.c")
    window = launch()
    run_command(window, f"./stages {WORK}")
    tab(window, "Analyze: stages #1")
    wait_for(lambda: list(workspace.path.glob(".cache/opencaliper/builds/*/project")), "the copy")

    rebuild_slower(workspace)
    window.press("Run Again")
    tab(window, "Analyze: stages #2")
    window.press("Compare")
    tab(window, "Compare: stages #2 / stages #1").wait_state("selected")
    shows_both_sources(window)

    # One run a side settles nothing. Only the kept copy can give the old source again.
    window.press("Measure in Pairs")
    window.find("page tab", re.compile("^Compare: new .* / base")).wait_state("selected")
    window.find("label", re.compile("^Slower"))
    window.find("label", re.compile("largest change is in hot:"))
    shows_both_sources(window)
    bases = workspace.query("select command from runs where name = 'base'", SCRATCH)
    assert len(bases) >= 5 and all("/.cache/opencaliper/" in run["command"] for run in bases)

    window.click(window.find("page tab", "Call Tree"))
    tree = window.find("tree table", "Differential call tree")
    wait_for(lambda: any("hot" in tree.row(row) for row in range(tree.n_rows)), "the hot path")
    window.press("Save the Comparison as HTML")
    choose_file(window, workspace.path / "diff.html", "Save")
    wait_for((workspace.path / "diff.html").exists)
    assert "Slower" in (workspace.path / "diff.html").read_text()

    window.press("Swap Sides")
    window.find("label", re.compile("^Faster"))
    tab(window, "Compare: base")


def test_a_build_that_was_not_kept_is_not_measured_as_the_base(launch, workspace):
    workspace.compile("stages.c")
    workspace.caliper("fprof", "-d", "p.caliper", "./stages", WORK)
    rebuild_slower(workspace)
    workspace.caliper("fprof", "-d", "q.caliper", "--name", "after", "./stages", WORK)
    window = launch("p.caliper", "q.caliper")
    select(window, "stages #1", "after #1")
    window.key("ctrl+k")
    shows_both_sources(window)
    window.press("Repeat ×5")
    window.press("Allow")
    window.find("info bar").find("label", re.compile("stages” has changed since it was measured"))
    assert count_runs(workspace, "q.caliper") == 1


def test_runs_with_no_metric_in_common_say_so(launch, workspace):
    for measurement in ("fprof", "traps"):
        workspace.caliper(measurement, "-d", "p.caliper", "--name", measurement, "true")
    window = launch("p.caliper")
    select(window, "fprof #1", "traps #2")
    window.press("Compare")
    window.find("label", re.compile("no metric in common"))


def test_a_command_from_a_project_is_shown_before_it_first_runs(launch, workspace):
    command = ("--env", "A=1\u202e", "touch", "mark")
    workspace.caliper("fprof", "-d", "p.caliper", *command)
    mark = workspace.path / "mark"
    mark.unlink()
    project = (workspace.path / "p.caliper").read_bytes()

    window = launch("p.caliper")
    window.press("Run Again")
    dialog = window.find("dialog", "Run This Command?").wait_state("active")
    dialog.find("label", re.compile(r"--env 'A=1\\u202e' -- touch mark"))
    window.press("Cancel")
    window.frame.wait_state("active")
    assert not mark.exists() and (workspace.path / "p.caliper").read_bytes() == project

    window.press("Run Again")
    window.press("Allow")
    tab(window, "Analyze: touch #2")
    assert mark.exists()
    window.close()

    window = launch("p.caliper")
    use_menu(window, "touch #1", "Run Again ×N…")
    window.find("dialog", "Run Again").find("spin button").wait_state("focused")
    window.key("3", "Return")
    tab(window, "Analyze: touch #3 ×3")

    # The same project in another user's hands has no approval in it.
    window.close()
    window = launch("p.caliper", env={"XDG_CONFIG_HOME": str(workspace.path / "other")})
    window.press("Run Again")
    window.find("dialog", "Run This Command?")


def test_saved_specifications_and_pairs_from_collect(launch, workspace):
    workspace.compile("stages.c")
    window = launch()
    window.press("More Options…")
    window.fill(window.find("text", "Command"), f"./stages {WORK}")
    window.fill(window.find("text", "Sampling period"), "500us")
    window.press("Save Specification…")
    answer(window, "Save Specification", "quick")
    window.fill(window.find("text", "Command"), "false")
    use_menu(window, "quick", "Run")
    tab(window, "Analyze: stages #1")
    period = re.search(r"every (\d+) µs", workspace.caliper("report", SCRATCH).stdout)
    assert 475 <= int(period[1]) <= 525
    use_menu(window, "stages #1", "Mark as Baseline")
    wait_for(lambda: "baseline" in item(window, "stages #1").name)
    wait_for(lambda: list(workspace.path.glob(".cache/opencaliper/builds/*/project")), "the copy")

    window.click(item(window, "quick"), count=2)
    wait_for(lambda: window.find("text", "Command").text == f"./stages {WORK}")
    window.click(window.find("label", "What to Run"), button=5, count=20)
    window.press("Baseline")
    wait_for(lambda: "/.cache/" in window.find("text", "Base command").text, "the kept copy")
    rebuild_slower(workspace)
    window.fill(window.find("text", "Most pairs"), "2")
    window.press("Measure in Pairs")
    tab(window, "Compare: new")
    shows_both_sources(window)
    assert count_runs(workspace, SCRATCH) == 5

    use_menu(window, "quick", "Delete")
    wait_for(lambda: "quick" not in titles(window))
    window.press("Undo")
    item(window, "quick")


def test_trend(launch, workspace):
    def measure(name, *command):
        workspace.caliper("fprof", "-d", "p.caliper", "--name", name, *command)

    def means(*options):
        text = workspace.caliper("runs", "trend", "-d", "p.caliper", *options).stdout
        return re.findall(r"^ *\d+ +v\d .*?([\d.]+ m?s)", text, re.MULTILINE)

    def shows(expected):
        assert len(expected) == 2
        wait_for(lambda: [table.row(row)[-4] for row in range(table.n_rows)] == expected, expected)

    workspace.compile("stages.c")
    measure("other", "true")
    measure("v1", "--repeat", 2, "./stages", WORK)
    window = launch("p.caliper")
    tab(window, "Analyze: v1")
    window.press("Trend")
    table = window.find("table", "Trend")
    rebuild_slower(workspace)
    measure("v2", "./stages", WORK)
    shows(means())

    window.fill(window.find("text", "Function"), "nothing")
    window.find("label", "No run has any cost for “nothing”")
    window.fill(window.find("text", "Function"), "hot")
    shows(means("hot"))
    window.click(window.find("chart", "Trend chart"), at=(0.8, 0.5), count=2)
    tab(window, "Analyze: v2 #4").wait_state("selected")


def test_the_kept_copy_has_the_old_library_and_source(launch, workspace):
    def build_library(steps):
        text = f"void spin (void) {{ for (volatile long i = 0; i < {steps}; i++); }}\n"
        workspace.write("spin.c", text)
        workspace.compile("spin.c", "-shared", "-fPIC", output="lib/libspin.so")

    workspace.run("mkdir", "lib")
    build_library(30000000)
    workspace.write("main.c", "void spin (void); int main (void) { spin (); }\n")
    workspace.compile("main.c", "-Llib", "-lspin", "-Wl,-rpath,$ORIGIN/lib")
    workspace.caliper("fprof", "-d", "p.caliper", "--env", "A=1", "./main")
    window = launch("p.caliper")
    use_menu(window, "main #1", "Mark as Baseline")
    wait_for(lambda: list(workspace.path.glob(".cache/opencaliper/builds/*/project")), "the copy")

    build_library(3000000)
    use_menu(window, "main #1", "Measure Against the Current Build")
    window.press("Allow")
    window.find("label", re.compile("^Faster"))
    hottest = workspace.query("select text from lines order by self desc", "p.caliper:base")[0]
    assert "i < 30000000;" in hottest["text"]
    diagnostics = workspace.query("select code from diagnostics", "p.caliper:base")
    assert {"code": "newer-source"} not in diagnostics

    window.click(window.find("page tab", "Flame Graph"))
    flame = window.find("chart", "Differential flame graph")
    wait_for(lambda: window.click(flame, at=(0.3, 0.97)) or "−" in flame.description, "a change")
