"""Choosing events in Collect, and the panes for what the counters give."""

import re

import pytest
from gui.analyze_support import choose, expect, line_of, open_page, row_of
from import_support import load, put
from support import ROOT

CORPUS = ROOT.parent / "shared" / "corpus"


def rows_of(table):
    return [row_of(table, row) for row in range(table.n_rows)]


def number(text):
    return int(re.sub(r"\D", "", text.split()[0]))


def open_recording(launch, workspace, name):
    if not (CORPUS / name).exists():
        pytest.skip("there is no corpus")
    load(workspace, put(workspace, name, (CORPUS / name).read_bytes()))
    return launch("profile.caliper")


def test_the_picker_fills_the_list_and_a_simulation_is_announced(launch):
    window = launch()
    window.press("More Options…")
    assert not window.find_all("combo box", "Counters")
    chooser = window.find("combo box", "Measurement")
    window.click(chooser)
    window.click(chooser.find("menu item", "Event totals"))
    window.click(window.find("combo box", "Counters"))
    choose(window, "simulated")
    window.find("label", re.compile("some 100 times slower"))

    window.press("Choose What to Count")
    picker = window.find("dialog", "Choose What to Count").wait_state("active")
    window.fill(picker.find("text", "Search events"), "MISPREDICTED indirect")
    events = picker.find(re.compile("table$"), "Events")
    expect(lambda: [row[0] for row in rows_of(events)], ["indirect-misses"])
    picker.find("push button", "Add").wait_state("sensitive")
    window.key("Return")
    window.frame.wait_state("active")
    counted = window.find("text", "Count")
    expect(lambda: counted.text, "indirect-misses")

    window.fill(counted, "instrutions")
    window.find("label", re.compile(r"Did you mean instructions\?"))


def test_a_simulated_run_is_marked_and_has_its_branches(launch, workspace):
    workspace.caliper("branch", "--source", "simulated", workspace.compile("planted.c"), "choice")
    worst = workspace.query("select * from branches")[0]
    window = launch("profile.caliper")
    window.find("label", re.compile("^Simulated"))

    branches = open_page(window, "Branches", re.compile("table$"), "Branches")
    expect(lambda: branches.n_rows > 0, True)
    mispredicted, rate, taken, function, line = row_of(branches, 0)[:5]
    assert (number(mispredicted), number(taken)) == (worst["mispredicted"], worst["taken"])
    assert (rate, function) == (f"{worst['rate']:.1f}%", "choice_bad")
    assert int(line) == line_of("planted.c", "/* branch */")

    metrics = open_page(window, "Counters", re.compile("table$"), "CPU metrics")
    expect(lambda: {row[-1] for row in rows_of(metrics)}, {"simulated"})


def test_ratios_are_charted_over_time(launch, workspace):
    workspace.write(
        "mine.ini",
        "[Metric busy]\nTitle=Busy\nShare=task-clock / cpu-clock\n"
        "[Metric faulting]\nTitle=Faults per second\nRate=minor-faults\n",
    )
    workspace.run("install", "-D", "mine.ini", ".config/opencaliper/event-sets/mine.ini")
    program = workspace.compile("known-counts.c")
    workspace.caliper(
        "cpu", "-m", "busy,faulting", "--cpu-aggregation", 1, program, "faults", 20000
    )
    window = launch("profile.caliper")
    metrics = window.find(re.compile("table$"), "CPU metrics")
    expect(lambda: [row[1] for row in rows_of(metrics)], ["Busy", "Faults per second"])
    [busy] = workspace.query("select * from cpu_metrics where name = 'busy'")
    assert row_of(metrics, 0)[2] == f"{busy['mean']:.1f}%"
    window.find(None, "CPU metric over time")
    window.click(metrics.cell(1, 1))
    window.find("label", "Faults per second")


def test_a_trace_is_listed_in_order(launch, workspace):
    program = workspace.compile("known-counts.c")
    workspace.caliper(
        "pmu_trace", "--event", "page-faults@500", "-m", "minor-faults", program, "faults", 2000
    )
    [count] = workspace.query("select count(*) as n from trace where metric = 'page-faults'")
    trace = open_page(launch("profile.caliper"), "Trace", re.compile("table$"), "Samples in order")
    expect(lambda: trace.n_rows, count["n"])
    assert row_of(trace, 1)[1] == "2"


def test_latency_of_a_real_recording(launch, workspace):
    window = open_recording(launch, workspace, "perf.data.weight_struct")
    loads = open_page(window, "Latency", re.compile("table$"), "Load latency")
    levels = window.find(re.compile("table$"), "Memory levels")
    known = workspace.query("select * from memory_levels")
    expect(
        lambda: [(number(row[1]), number(row[2])) for row in rows_of(levels)],
        [(row["loads"], row["latency"]) for row in known],
    )
    window.click(window.find("combo box", "Group loads by"))
    choose(window, "By Instruction")
    expect(lambda: loads.n_rows, len(workspace.query("select * from instruction_latency")))


def test_branches_of_a_real_recording(launch, workspace):
    window = open_recording(launch, workspace, "perf.data.branch-4.14")
    branches = open_page(window, "Branches", re.compile("table$"), "Branches")
    known = workspace.query("select * from branches")
    expect(lambda: branches.n_rows, len(known))
    top = row_of(branches, 0)
    assert (number(top[0]), number(top[2])) == (known[0]["mispredicted"], known[0]["taken"])
