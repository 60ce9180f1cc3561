"""Call counts, coverage and regions in the window, worked by real input."""

import platform
import re
import shutil

import pytest
from gui.analyze_support import expect, find_row, open_page, row_of
from support import ROOT

patches = pytest.mark.skipif(platform.machine() != "x86_64", reason="patches x86-64 code")


@pytest.fixture(scope="module")
def measured(shared_workspace):
    shutil.copy(ROOT / "resources" / "include" / "caliper_control.h", shared_workspace.path)
    shared_workspace.caliper(
        "cstack", "-d", "regions.caliper", shared_workspace.compile("marked.c")
    )
    shared_workspace.compile("counted.c")
    return shared_workspace


@patches
def test_callers_show_counts_beside_time(launch, measured):
    measured.caliper("cgprof", "-d", "calls.caliper", "./counted", 1000000)
    window = launch("calls.caliper", workspace=measured)
    functions = open_page(window, "Functions", "table", "Costs")
    window.click(functions.cell(find_row(functions, 3, "recurses"), 3))
    window.click(window.find("page tab", "Call Graph"))
    window.click(window.find("radio button", "Calls"))
    callers = window.find("table", "Callers")
    expect(
        lambda: {
            row[2]: re.sub(r"\D", "", row[1].split()[0])
            for row in (row_of(callers, n) for n in range(2))
        },
        {"work": "4000000", "recurses": "12000000"},
    )


@patches
def test_coverage_is_rolled_up_and_marked_in_the_source(launch, measured):
    measured.caliper("fcover", "-d", "coverage.caliper", "./counted", 1)
    window = launch("coverage.caliper", workspace=measured)
    window.find("page tab", "Coverage")
    tree = open_page(window, "Coverage", re.compile("table"), "Coverage")
    assert row_of(tree, find_row(tree, 0, "counted.c"))[2:5] == ["92.9%", "13", "1"]
    window.click(tree.cell(find_row(tree, 0, "never_called"), 0))
    source = window.find("text", "Source")
    expect(lambda: source.description.split(": ")[-1], "not reached")
    window.click(tree.cell(find_row(tree, 0, "rare"), 0))
    expect(lambda: source.description.split(": ")[-1], "reached")


def test_regions_filter_from_the_timeline_and_the_table(launch, measured):
    window = launch("regions.caliper", workspace=measured, theme="Adwaita:dark")
    regions = open_page(window, "Regions", "table", "Regions")
    window.click(regions.cell(find_row(regions, 0, "parse"), 0))
    window.find("push button", re.compile(".*Region parse.*"))

    # The sum comes first, and then the main thread, whose first region starts with the run.
    timeline = window.find("chart", "Timeline")
    window.click(timeline, at=(0.225, 0.33))
    window.find("push button", re.compile(r".*Region TRG\(1\).*"))
    window.wait_gone("push button", re.compile(".*Region parse.*"))
