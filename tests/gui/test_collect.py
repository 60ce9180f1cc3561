"""Making runs from the window."""

import os
import re
import signal
from pathlib import Path

import pytest
from gui.accessible import wait_for
from gui.steps import (
    RUNS,
    SCRATCH,
    choose_file,
    console_shows,
    listed,
    run_command,
    tab,
    wait_measuring,
)

# Never stops printing or using the CPU, so a terminal that nobody reads would block it.
BUSY = "echo $$ > pid; while :; do echo more; echo >> beats; done"
MILL = """#include <stdlib.h>
static volatile double flour = 1;

__attribute__ ((noinline)) static void sift (long n)
{
  while (n--) flour += 1;
}

__attribute__ ((noinline)) static void grind (long n)
{
  flour = 2;
  while (n--) flour = 3 / flour + 1; /* hot */
}

int main (int argc, char **argv)
{
  sift (atol (argv[1]) / 10);
  grind (atol (argv[1]));
}
"""


def line_at_caret(view):
    return view.text.split("\n")[view.text[: view.get("Text", "CaretOffset")].count("\n")]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def busy(launch, workspace):
    """A window that has samples of a program that never ends, and that program's id."""
    window = launch()
    run_command(window, BUSY)
    window.find("label", re.compile(r"^Measuring · [\d.]+ s · [1-9]\d+ samples"))
    pid = int((workspace.path / "pid").read_text())
    yield window, pid
    if is_running(pid):
        os.kill(pid, signal.SIGKILL)


def newest_run(window):
    return "".join(listed(window)[1:2])


def open_form(launch):
    window = launch()
    window.press("More Options…")
    return window


def test_from_a_typed_command_to_the_hot_line(launch, workspace):
    workspace.compile(workspace.write("mill.c", MILL).name)
    window = open_form(launch)
    window.fill(window.find("text", "Program"), "./mill")
    window.fill(window.find("text", "Arguments"), "100000000")
    window.press("Start")

    tab(window, "Analyze: mill #1").wait_state("selected")
    window.click(window.find("page tab", "Functions"))
    functions = window.find("table", "Costs")
    wait_for(lambda: functions.n_rows and "grind" in functions.row(0), "the hot function")
    window.click(functions.cell(0, 0))

    source = window.find("text", "Source")
    wait_for(lambda: "/* hot */" in line_at_caret(source), "the hot line")
    hottest = workspace.query("select function, text from lines order by self desc", SCRATCH)[0]
    assert (hottest["function"], "/* hot */" in hottest["text"]) == ("grind", True)


def test_the_first_screen_runs_the_example(launch, workspace):
    window = launch()
    assert [entry.name for entry in window.find_all("text")] == ["Command"]
    window.press("Try the Example")
    tab(window, "Analyze: caliper-example #1", "Centre").wait_state("selected")
    wait_for(lambda: newest_run(window).startswith("caliper-example #1"))
    assert [run["status"] for run in workspace.query(RUNS, SCRATCH)] == ["complete"]


def test_every_field_reaches_the_program_and_is_remembered(launch, workspace):
    workspace.run("mkdir", "a b")
    fields = {
        "Program": "sh",
        "Arguments": "-c 'echo \"$GREETING\" > said'",
        "Directory": "~/a b",
        "Environment": "GREETING='good <day>' OTHER=1",
        "Name": "first",
        "Sampling period": "250us",
    }
    window = open_form(launch)
    window.key("ctrl+F9")
    for name, text in fields.items():
        window.fill(window.find("text", name), text)
    window.click(window.find("check box", "Wait for children"), at=(0.1, 0.5))
    command = window.find("label", re.compile("^caliper overview .*--wait-for-children")).name
    window.press("Start")
    tab(window, "Analyze: first #1")
    said = workspace.path / "a b/said"
    assert said.read_text() == "good <day>\n"
    window.close()

    said.unlink()
    workspace.run("sh", "-c", command)
    assert said.read_text() == "good <day>\n"
    assert [run["name"] for run in workspace.query(RUNS, SCRATCH)] == ["first", "first"]

    window = launch()
    assert {name: window.find("text", name).text for name in fields} == fields
    assert "checked" in window.find("check box", "Wait for children").states


def test_the_command_and_the_program_are_one(launch):
    window = open_form(launch)
    window.fill(window.find("text", "Command"), "'./my app'  -n \"3 4\"")
    assert window.find("text", "Program").text == "./my app"
    assert window.find("text", "Arguments").text == '-n "3 4"'
    window.fill(window.find("text", "Program"), "it's")
    assert window.find("text", "Command").text == "'it'\\''s' -n \"3 4\""

    window.press("Copy Command Line")
    name = window.find("text", "Name")
    window.click(name)
    window.key("ctrl+v")
    wait_for(lambda: re.fullmatch(r"caliper overview -d \S+ -- 'it'\\''s' -n '3 4'", name.text))


def test_the_program_is_picked_from_a_chooser(launch, workspace):
    program = workspace.write("my app", "#!/bin/sh\necho picked\n")
    program.chmod(0o755)
    window = open_form(launch)
    window.press("Choose Program")
    choose_file(window, program, "Select")
    wait_for(lambda: window.find("text", "Command").text == "~/'my app'")
    window.key("F5")
    tab(window, "Analyze: my app")
    window.click(tab(window, "Console"))
    console_shows(window, "picked")


def test_the_window_adds_only_the_terminals_variables(launch, workspace):
    window = launch()
    run_command(window, "cp /proc/self/environ seen")
    tab(window, "Analyze: cp")
    seen = {entry.split("=")[0] for entry in (workspace.path / "seen").read_text().split("\0")}
    added = seen - {"", *workspace.env, *window.desktop.env}
    assert added <= {"TERM", "COLORTERM", "VTE_VERSION", "PWD"}


def test_a_bad_value_is_named_and_blocks_start(launch):
    window = open_form(launch)
    start = window.find("push button", "Start").wait_state("sensitive", False)
    window.fill(window.find("text", "Program"), "true")
    for name, text, cause in [
        ("Sampling period", "often", "“often” is not a time"),
        ("Arguments", "'open", "quotation is not closed"),
        ("Environment", "PLAIN", "PLAIN"),
    ]:
        start.wait_state("sensitive")
        window.fill(window.find("text", name), text)
        window.find("label", re.compile(cause))
        start.wait_state("sensitive", False)
        window.key("ctrl+a", "BackSpace")


def test_a_missing_program_gets_one_message(launch):
    window = launch()
    run_command(window, "./no-such-program")
    window.find("info bar").find("label", re.compile("no-such-program"))
    assert not window.find_all("page tab", re.compile("^Analyze"))
    run_command(window, "true")
    tab(window, "Analyze: true")
    window.wait_gone("info bar")


def test_the_program_reads_the_console(launch, workspace):
    window = launch()
    run_command(window, 'read line; echo "got $line"; cat > /dev/null')
    window.find("terminal").wait_state("focused")
    wait_measuring(window)
    window.type("wrong")
    window.key("ctrl+w")  # Erases a word here, and closes a view elsewhere.
    window.type("right\n")
    console_shows(window, "got right")
    window.key("ctrl+c")
    tab(window, "Analyze")
    wait_for(lambda: "signal 2" in newest_run(window))


def test_stop_leaves_the_program_running_through_later_runs(busy, workspace):
    window, pid = busy
    window.press("Stop")
    tab(window, "Analyze: echo #1")
    run_command(window, "true")
    tab(window, "Analyze: true #2")

    beats = workspace.path / "beats"
    before = beats.stat().st_size
    wait_for(lambda: beats.stat().st_size > before + 30000, "more output than a terminal holds")
    assert [run["status"] for run in workspace.query(RUNS, SCRATCH)] == ["complete"] * 2


def test_kill_ends_the_program_and_keeps_the_run(busy, workspace):
    window, pid = busy
    window.press("Kill")
    tab(window, "Analyze")
    wait_for(lambda: not is_running(pid))
    assert workspace.query("select samples from quality", SCRATCH)[0]["samples"] >= 10
    window.click(tab(window, "Console"))
    console_shows(window, "[Ended")


def test_closing_in_the_middle_of_a_run_asks_and_loses_nothing(busy, workspace):
    window, pid = busy
    window.press("Close")
    window.press("Close Window")
    window.process.wait(60)
    assert [run["status"] for run in workspace.query(RUNS, SCRATCH)] == ["complete"]
    assert workspace.query("select samples from quality", SCRATCH)[0]["samples"] >= 10
    wait_for(lambda: not is_running(pid), "the hangup to end the program")


def test_a_collector_that_dies_is_reported(busy):
    window, pid = busy
    collector = int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[1])
    assert Path(f"/proc/{collector}/comm").read_text() == "caliper\n"
    os.kill(collector, signal.SIGKILL)
    window.find("info bar").find("label", re.compile("collector ended"))
    wait_for(lambda: "interrupted" in newest_run(window))
