"""The Advisor view, and advice in Analyze and Compare."""

import re

import pytest
from advice_cases import Build, Programs, marked_lines
from gui import steps
from gui.accessible import wait_for

WRITES = "Output is written in tiny pieces"
CHURN = "Memory is given back and faulted in again"
RULES = ".config/opencaliper/rules"


@pytest.fixture
def programs(workspace):
    """The load of the machine must not add advice."""
    workspace.run("mkdir", "-p", RULES)
    workspace.write(f"{RULES}/busy-machine.ini", "[Rule]\nDescription=-\n[Query]\nSELECT 0 AS cost")
    return Programs(workspace)


def place(rule, function):
    ((file, line),) = marked_lines(rule)
    return f"{file}:{line}, in {function}"


def test_advice_follows_a_run_and_leads_to_its_line(launch, programs):
    command = " ".join(programs.command(Build("system.c"), "tiny-writes planted"))
    window = launch()
    steps.run_command(window, command)
    window.find("push button", WRITES)
    advisor = steps.tab(window, "Advisor (")

    window.click(advisor)
    window.find("label", re.compile("made 400000 writes of 1.0 bytes"))
    window.find("label", re.compile("^Each write is a system call"))
    window.press(place("tiny-writes", "tiny_writes"))
    steps.tab(window, "Analyze").wait_state("selected")
    window.find("page tab", "Functions").wait_state("selected")
    source = window.find("text", "Source")
    wait_for(lambda: "/* tiny-writes */" in source.text[source.get("Text", "CaretOffset") :][:99])
    window.find("label", re.compile("^Gather the output in a buffer"))


def test_measure_this_fills_in_collect(launch, programs):
    programs.measure("overview -s 250us --env A=b", Build("memory.c"), "page-fault-churn planted")
    window = launch("profile.caliper")
    window.click(steps.tab(window, "Advisor ("))
    window.find("label", CHURN)
    window.press("Measure This")
    steps.tab(window, "Collect").wait_state("selected")
    window.find(None, re.compile(r"caliper traps .*--env.A=b .*page-fault-churn planted$"))

    window.press("Run")
    window.find("push button", "One line causes most page faults")
    window.click(steps.tab(window, "Advisor (1)"))
    window.find("label", re.compile("and 1 earlier run of this build$"))
    assert not window.find_all("label", CHURN)


def test_dismissed_advice_is_gone_everywhere_until_it_is_restored(launch, programs):
    programs.measure("overview -s 100us", Build("cpu.c"), "strlen-in-loop planted")
    title = "A string is measured again and again"
    window = launch("profile.caliper")
    window.click(steps.tab(window, "Advisor (1)"))
    window.press("Dismiss")
    window.find("label", "No Other Advice")
    window.find("page tab", "Advisor")
    window.click(steps.tab(window, "Analyze"))
    window.find("label", "Top Functions")
    assert not window.find_all(None, title)

    window.click(steps.tab(window, "Advisor"))
    window.press("Restore 1 Dismissed")
    window.find("label", title)
    steps.tab(window, "Advisor (1)")


def test_texts_stay_text_and_broken_rules_are_named(launch, programs):
    workspace = programs.workspace
    query = "SELECT '<b>&x' AS function, cpu AS cost FROM run"
    workspace.write(
        f"{RULES}/own.ini", f"[Rule]\nMetric=cpu\nDescription=<i>{{function}}\n[Query]\n{query}"
    )
    workspace.write(f"{RULES}/bad.ini", "[Rule]\nDescription=x\n[Query]\nSELECT cost FROM nowhere")
    programs.measure("overview -s 250us", Build("system.c"), "plain-work planted")
    window = launch("profile.caliper")
    window.click(steps.tab(window, "Advisor (1)"))
    window.find("label", "<i><b>&x")
    window.find("label", re.compile("bad.ini.*no such table: nowhere"))
    window.press("<b>&x")
    steps.tab(window, "Analyze").wait_state("selected")


def test_compare_explains_a_regression(launch, programs):
    for side in ("fixed", "planted"):
        programs.measure("overview", Build("cpu.c"), f"strlen-in-loop {side}", "--name", side)
    window = launch("profile.caliper")
    steps.select(window, "planted #2", "fixed #1")
    window.press("Compare")
    window.find("label", re.compile("^The base did not get this advice. Finding the ends"))
    window.find("push button", place("strlen-in-loop", "strlen_in_loop"))
