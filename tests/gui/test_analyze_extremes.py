"""The Analyze view on runs that are very wide, very deep, nameless or empty."""

import re
import shutil

from gui.accessible import wait_for
from gui.analyze_support import cell_text, expect, open_page, row_of, starting
from support import BUILD

DEEP = """
__attribute__ ((noinline)) void descend (int depth)
{
  if (depth > 0)
    descend (depth - 1);
  else
    for (volatile long i = 0; i < 200000000; i++);
  __asm__ volatile ("");
}
int main (void) { descend (1500); }
"""


def visit_every_page(window):
    for title, name in (
        ("Functions", "Costs"),
        ("Flame Graph", "Flame graph"),
        ("Call Tree", "Call tree"),
        ("Call Graph", "Call graph"),
    ):
        widget = open_page(window, title, re.compile("table|chart"), name)
        wait_for(lambda: widget.description if widget.role == "chart" else widget.n_rows, name)


def test_thousands_of_threads_and_functions(launch, workspace):
    generate = shutil.copy(BUILD / "tests/bench/generate-run", workspace.path)
    workspace.run(generate, "profile.caliper", 100_000, 20_000, 3000)
    window = launch("profile.caliper")
    timeline = window.find("chart", "Timeline")
    expect(lambda: timeline.description, starting("3000 threads"))
    window.click(timeline, button=5, count=10)
    visit_every_page(window)

    table = open_page(window, "Functions", "table", "Costs")
    first_page = table.n_rows
    window.click(table.cell(0, 2))
    window.key("End")
    wait_for(lambda: table.n_rows > first_page, "more rows")

    whole = workspace.query("SELECT total FROM metrics")[0]["total"]
    (last,) = workspace.query("SELECT * FROM functions WHERE function LIKE '%step19999(%'")
    window.fill(window.find("text", "Search"), "step19999")
    expect(lambda: table.n_rows, 1)
    assert row_of(table, 0)[0] == cell_text(last["self"], whole)

    window.key("ctrl+w")
    window.wait_gone("table", "Costs")


def test_deep_stacks_of_a_stripped_program(launch, workspace):
    workspace.write("deep.c", DEEP)
    workspace.caliper("scgprof", workspace.compile("deep.c", "-s"))
    window = launch("profile.caliper")
    window.find("label", re.compile("no line information"))
    assert window.find("text", "Disassembly").text
    visit_every_page(window)


def test_a_run_with_no_samples_says_what_to_do(launch, workspace):
    workspace.caliper("scgprof", "-s", "1s", "true")
    window = launch("profile.caliper")
    window.find("label", starting("No samples were taken"))
    window.find("label", re.compile("Not a Function|No Samples"))
