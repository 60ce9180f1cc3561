"""Thousands of short processes, and a program with a great deal of debug information."""

import re

from bench.bench_collect import MB, PERF_REPORT, caliper, lap, own_peak, perf_record
from bench.harness import heading, median, show
from support import Workspace, new_workspace

COMPILES = 2000
UNITS = 160
UNIT_SOURCE = """
#include <regex>
extern "C" int entry (int rounds)
{
  int found = 0;
  for (int i = 0; i < rounds; i++)
    found += std::regex_search ("mail someone@example.org", std::regex ("([a-z]+)@([a-z.]+)"));
  return found;
}
"""


def show_compiles(workspace: Workspace) -> None:
    workspace.write("small.c", "int twice (int x) { return 2 * x; }\n")
    loop = f"for i in $(seq {COMPILES}); do gcc -O2 -c small.c; done"
    peak = own_peak(workspace, "caliper", "overview", "bash", "-c", loop) / MB
    (run,) = workspace.query("select * from runs")
    compilers = "select count(distinct pid) as n from process_tree where process like '%cc1'"
    show("compilers seen", workspace.query(compilers)[0]["n"], "", at_least=COMPILES)
    show("samples lost", 100 * run["lost"] / (run["samples"] + run["lost"]), "%", at_most=0.1)
    show("peak memory, with the report", peak, "MB", at_most=300)


def large_program(workspace: Workspace) -> list[str]:
    """Links many copies of a unit, each with its own templates, and spends time in all of them."""
    workspace.write("unit.cpp", UNIT_SOURCE)
    workspace.compile("unit.cpp", "-c", "-fno-gnu-unique", output="unit.o")
    entries = [f"entry{number}" for number in range(UNITS)]
    for entry in entries:
        renaming = f"--redefine-sym entry={entry} --keep-global-symbol {entry} -R .group"
        workspace.run("objcopy", *renaming.split(), "unit.o", f"{entry}.o")
    declarations = "".join(f'extern "C" int {entry} (int);\n' for entry in entries)
    calls = "".join(f"{entry} (300);\n" for entry in entries)
    workspace.write("large.cpp", f"{declarations}int main () {{\n{calls}}}\n")
    workspace.compile("large.cpp", "-fuse-ld=lld", *(f"{entry}.o" for entry in entries))
    return ["./large"]


def show_large_program(workspace: Workspace) -> None:
    program = large_program(workspace)
    sections = workspace.run("size", "-A", *program).stdout
    debug = sum(int(size) for size in re.findall(r"^\.debug_\w+ +(\d+)", sections, re.M))
    show("debug information", debug / MB, "MB", at_least=200)

    def wait(before: str, after: str = "", rounds: int = 3) -> float:
        return 1000 * median(lap(workspace, before, program, after).wait for _ in range(rounds))

    ours = wait(caliper(1000))
    plain = wait(perf_record(1000), f"&& {PERF_REPORT}")
    whole = wait(perf_record(1000), f"&& {PERF_REPORT.removesuffix(' --no-inline')}", rounds=1)
    show("exit to report", ours, "ms", peer=("perf", whole), at_most=whole / 4)
    show("  beside --no-inline, which reads no DWARF", ours, "ms", peer=("perf", plain))


def main() -> None:
    with new_workspace() as workspace:
        heading(f"{COMPILES:,} short compiles")
        show_compiles(workspace)
    with new_workspace() as workspace:
        heading("A C++ program with over 200 MB of debug information")
        show_large_program(workspace)
