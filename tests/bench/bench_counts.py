"""Exact counts, beside a gcc -pg build and uftrace."""

import shutil

from bench.harness import compiler_workload, heading, measure, median, show
from support import ROOT, Workspace, new_workspace

ROUNDS = 5
CALL_ROUNDS = 5_000_000
TRACED_ROUNDS = 250_000  # uftrace writes 32 bytes a call
COMPILE_ROUNDS = 3
COMPILE_SECONDS = 10

# Each further copy makes the compiler instantiate and optimise all of <regex> again.
COMPILED = """
#include <regex>
template <int N> struct Traits : std::regex_traits<char> {};
template <int N> bool matches (const char *text)
{
  return std::regex_match (text, std::basic_regex<char, Traits<N>> (text));
}
"""


def quiet(measurement: str) -> list[str]:
    return ["caliper", measurement, "--no-report"]


def show_calls(workspace: Workspace, threads: int) -> None:
    commands: dict[str, list[object]] = {
        "bare": ["./many-calls", CALL_ROUNDS],
        "-pg": ["./many-calls-pg", CALL_ROUNDS],
        "fcount": [*quiet("fcount"), "./many-calls", CALL_ROUNDS],
        "cgprof": [*quiet("cgprof"), "./many-calls", CALL_ROUNDS],
        "uftrace": ["uftrace", "record", "-P", ".", "./many-calls", TRACED_ROUNDS],
    }
    laps = [
        {name: float(workspace.run(*words, threads).stdout) for name, words in commands.items()}
        for _ in range(ROUNDS)
    ]
    cost = {name: median(lap[name] - lap["bare"] for lap in laps) for name in commands}

    heading(f"CPU time added to a call, on {threads} thread{'s' * (threads > 1)}")
    show("fcount", cost["fcount"], "ns", peer=("-pg", cost["-pg"]), at_most=cost["-pg"])
    uftrace = cost["uftrace"]
    show("fcount", cost["fcount"], "ns", peer=("uftrace", uftrace), at_most=uftrace / 10)
    show("cgprof", cost["cgprof"], "ns", peer=("-pg", cost["-pg"]), at_most=cost["-pg"])


def long_compile(workspace: Workspace) -> list[str]:
    copies = round(COMPILE_SECONDS / measure(workspace, *compiler_workload(workspace)).cpu)
    uses = (f"template bool matches<{n}> (const char *);\n" for n in range(max(copies, 1) + 1))
    workspace.write("long.cpp", COMPILED + "".join(uses))
    return ["g++", "-O2", "-c", "long.cpp", "-o", "long.o"]


def show_compile(workspace: Workspace) -> None:
    command, output = long_compile(workspace), workspace.path / "long.o"
    bare, covered, outputs = [], [], set()
    for _ in range(COMPILE_ROUNDS):
        bare.append(measure(workspace, *command))
        outputs.add(output.read_bytes())
        covered.append(measure(workspace, *quiet("fcover"), *command))
        outputs.add(output.read_bytes())
    (row,) = workspace.query("select * from coverage where level = 'module' and name = 'cc1plus'")
    counted = row["reached"] + row["unreached"]

    heading(f"g++ compiling for {median(each.wall for each in bare):.1f} s")
    slower = median(100 * (a.wall / b.wall - 1) for a, b in zip(covered, bare))
    show("fcover, from start to stored run", slower, "%", at_most=10)
    show("  in CPU time", median(100 * (a.cpu / b.cpu - 1) for a, b in zip(covered, bare)), "%")
    for measurement in "fcount", "cgprof":
        timing = measure(workspace, *quiet(measurement), *command)
        outputs.add(output.read_bytes())
        show(measurement, 100 * (timing.wall / median(each.wall for each in bare) - 1), "%")
    share = 100 * counted / (counted + (row["not_counted"] or 0))
    show("functions of cc1plus that are counted", share, "%", at_least=99)
    show("different outputs", len(outputs), "", at_most=1)


def main() -> None:
    with new_workspace() as workspace:
        workspace.compile("many-calls.c")
        workspace.compile("many-calls.c", "-pg", output="many-calls-pg")
        for threads in 1, 2:
            show_calls(workspace, threads)

        shutil.copy(ROOT / "resources" / "include" / "caliper_control.h", workspace.path)
        marks = workspace.compile("many-calls.c", "-DMARKS", output="many-marks")
        heading("caliper_control.h")
        show("a mark, unmeasured", float(workspace.run(marks, 10**8).stdout), "ns", at_most=5)
        measured = workspace.run(*quiet("fprof"), marks, 20000)
        show("a mark, measured", float(measured.stdout), "ns")
        show_compile(workspace)
