"""Fetching symbols, changing a kernel setting, other machines, and the manual."""

import re

import pytest
from debug_server import BUILD_ID, debug_server, stripped_program
from gui.accessible import wait_for
from gui.analyze_support import open_page, row_of, starting, time_text
from gui.steps import RUNS, SCRATCH, console_shows, run_command, tab, wait_measuring
from profiles import KERNEL_HIDDEN, process_state
from remote import client_of, far_machine


def show_diagnostics(window):
    window.key("ctrl+shift+d")
    tab(window, "Diagnostics").wait_state("selected")


def test_fetch_symbols_with_progress_and_cancel(launch, workspace):
    with debug_server({BUILD_ID: stripped_program(workspace)}) as server:
        workspace.caliper("fprof", "./stages", 60000)
        window = launch("profile.caliper", env={"DEBUGINFOD_URLS": server.url})
        functions = open_page(window, "Functions", "table", "Costs")
        wait_for(lambda: functions.n_rows and "stages+0x" in str(row_of(functions, 0)))
        show_diagnostics(window)
        server.may_finish.clear()
        window.press("Fetch Symbols…")
        assert window.find("text", "Server").text == server.url and server.requests == []
        window.press("Fetch")
        assert server.is_halfway.wait(60)
        window.find("progress bar")
        window.press("Cancel")
        window.wait_gone("dialog")
        assert not workspace.query("select 1 from functions where function = 'hot'")

        server.may_finish.set()
        window.press("Fetch Symbols…")
        window.press("Fetch")
        window.find("label", re.compile("Run 1 has gained names or source for stages"))
        window.click(window.find("dialog").find("push button", "Close"))
        functions = open_page(window, "Functions", "table", "Costs")
        wait_for(lambda: functions.n_rows and "hot" in row_of(functions, 0))


@pytest.mark.skipif(not KERNEL_HIDDEN, reason="no setting would help here")
def test_a_setting_is_explained_and_then_changed_through_pkexec(launch, workspace):
    """The only pkexec on the PATH notes its arguments, and changes nothing."""
    workspace.write("pkexec", '#!/bin/sh\necho "$@" >> asked\necho no way >&2\nexit 127').chmod(
        0o755
    )
    window = launch(env={"PATH": f"{workspace.path}:{workspace.installed}"})
    show_diagnostics(window)
    window.click(window.find("label", "This Machine"), button=5, count=2)
    for answer in "Cancel", "Allow":
        window.press("Allow…")
        window.find("label", re.compile("until the machine restarts"))
        assert not (workspace.path / "asked").exists()
        window.click(window.find("alert").find("push button", answer))
        window.wait_gone("label", "Change a kernel setting?")
    window.find("label", "no way")
    asked = (workspace.path / "asked").read_text()
    assert re.fullmatch(r"/sbin/sysctl -q kernel.perf_event_paranoid=[12]\n", asked)


def test_a_run_on_another_machine(launch, workspace):
    with far_machine() as far, client_of(far, workspace):
        window = launch()
        window.key("ctrl+shift+l", "ctrl+F9")
        window.wait_gone("label", "Nothing Has Run Yet")
        window.fill(window.find("text", "Host"), "far")
        show_diagnostics(window)
        window.press("Check")
        section = window.find("label", "Host far").parent
        section.find("label", "CPU sampling: available")

        run_command(window, "sh -c 'echo $$ > pid; tty; while test -e pid; do :; done'")
        wait_measuring(window)
        console_shows(window, "/dev/pts/")
        window.press("Stop")
        tab(window, "Analyze: echo")
        assert workspace.query(RUNS, SCRATCH)[0]["directory"] == str(far.path)
        assert process_state((far.path / "pid").read_text().strip()) is not None
        (far.path / "pid").unlink()


def test_the_ranks_of_a_job(launch, workspace):
    workspace.compile("stages.c", output="quick")
    workspace.compile("stages.c", "-DHOT_PERCENT=900", output="slow")
    for rank, build in enumerate(["quick", "slow", "quick"]):
        workspace.run("cp", build, "app")
        job = {**workspace.env, "PMI_RANK": str(rank), "PMI_SIZE": "3"}
        workspace.caliper("fprof", "./app", 80000, env=job)
    workspace.caliper("merge", "-d", "profile.caliper", *workspace.path.glob("profile-*"))
    (hot,) = workspace.query("select * from rank_spread where function = 'hot'")

    window = launch("profile.caliper")
    table = open_page(window, "Ranks", "table", "Functions across the ranks")
    window.find("label", starting("Rank 1, on "))
    figures = [time_text(hot[column]) for column in ("minimum", "mean", "maximum")]
    assert row_of(table, 0) == [*figures, "1", "hot"]


def headings(node):
    """By their text. GTK does not say which parts of a scrolled page are on the screen."""
    if node.role == "heading":
        return {node.name: node}
    return {name: found for child in node.children for name, found in headings(child).items()}


def test_the_manual_opens_at_the_current_view(launch, workspace):
    workspace.caliper("fprof", "true")
    window = launch("profile.caliper")
    window.key("ctrl+shift+p", "F1")
    manual = window.find("frame", "OpenCaliper Manual").wait_state("active")
    heading = wait_for(lambda: headings(manual).get("Projects"))
    wait_for(lambda: 0 < heading.extents[1] - manual.extents[1] < 100)
    for title in "Analyze", "The Advisor":
        window.key("Down")
        wait_for(lambda: title in headings(manual))
    window.key("Escape")
    window.frame.wait_state("active")
