"""Attaching, measuring the whole system and pausing, from the window."""

import contextlib
import re
from pathlib import Path

import pytest
from gui.accessible import wait_for
from gui.steps import SCRATCH, run_command, tab
from wait_support import running

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
HAS_SAMPLES = re.compile(r"^Measuring · [\d.]+ s · [1-9]\d+ samples")


def open_form(launch):
    window = launch()
    window.press("More Options…")
    return window


def test_the_picker_attaches_to_the_chosen_processes(launch, workspace):
    program = workspace.compile("parts.c")
    with contextlib.ExitStack() as stack:
        pids = [
            stack.enter_context(running(workspace, program, "endless", word)).pid
            for word in ("<b>one", "<b>two", "other")
        ]
        window = open_form(launch)
        window.press("Attach to Processes…")
        table = window.find("table", "Processes")
        search = window.find("text", "Search Processes")

        window.fill(search, "no such process")
        window.find("label", "None of your processes matches.")
        window.find("push button", "Attach").wait_state("sensitive", False)
        window.fill(search, f"<B> {workspace.path.name}")
        wait_for(lambda: table.n_rows == 2, "the two matches")
        window.click(table.cell(0, 0))
        window.click(table.cell(1, 1))
        window.find("label", re.compile("^2 processes are chosen"))
        window.press("Attach")
        window.find("label", HAS_SAMPLES)
        window.key("shift+F5")
        tab(window, "Analyze: parts #1")

        measured = workspace.query("select distinct pid from process_tree", SCRATCH)
        assert {row["pid"] for row in measured} == set(pids[:2])
        assert all(Path(f"/proc/{pid}").exists() for pid in pids)


def test_pause_and_resume(launch, workspace):
    window = launch()
    run_command(window, str(workspace.compile("parts.c")) + " endless")
    window.find("label", HAS_SAMPLES)
    window.press("Pause")
    window.find("label", re.compile("^Paused · "))
    window.press("Resume")
    window.find("label", HAS_SAMPLES)
    window.press("Kill")
    tab(window, "Analyze: parts #1")

    (note,) = workspace.query("select message from diagnostics where code = 'paused'", SCRATCH)
    assert note["message"].count(" to ") == 2


@pytest.mark.skipif(PARANOID <= 0, reason="anybody may")
def test_the_whole_system_is_refused_before_it_starts(launch):
    window = open_form(launch)
    window.press("Whole System…")
    window.find("label", re.compile("^You may not measure the whole system.*paranoid=0"))
    window.find("push button", "Measure").wait_state("sensitive", False)
