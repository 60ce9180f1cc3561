"""For each built-in rule, a program with its problem planted and a twin with the fix applied."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from support import PROGRAMS, Workspace

SOURCES = PROGRAMS / "advice"
HOT_LINE = "the hot line"


@dataclass(frozen=True)
class Build:
    source: str
    flags: tuple[str, ...] = ()
    compiler: str = ""


@dataclass(frozen=True)
class Case:
    rule: str
    planted: tuple[Build, str]  # with its arguments
    fixed: tuple[Build, str]
    marker: Optional[str]  # the comment on the line that the advice must name
    measure: str = "overview -s 250us"
    measure_fixed: str = ""
    scale: Optional[float] = None  # of the work, for a measurement that is slow
    saves: Optional[str] = "wall"  # what the fix shortens: "wall", "cpu" or nothing


def twins(source: str, rule: str, marker: Optional[str] = "", case: str = "", **more: Any) -> Case:
    build, case = Build(source), case or rule
    marker = rule if marker == "" else marker
    return Case(rule, (build, f"{case} planted"), (build, f"{case} fixed"), marker, **more)


def rebuilt(rule: str, flags: str, rounds: int, fixed: str = "", **more: Any) -> Case:
    compiler, marker = more.pop("compiler", ""), more.pop("marker", HOT_LINE)
    builds = [Build("build.c", tuple(each.split()), compiler) for each in (flags, fixed)]
    return Case(rule, (builds[0], str(rounds)), (builds[1], str(rounds)), marker, **more)


def simulated(measurement: str) -> dict[str, Any]:
    return {"measure": f"{measurement} --source simulated", "scale": 0.07}


def many_libraries() -> str:
    listed = subprocess.run(["pkg-config", "--libs", "gtksourceview-4"], capture_output=True)
    return listed.stdout.decode()


PLAIN_WORK = (Build("system.c"), "plain-work planted 0.2")
NAPS = (Build("system.c"), "sleep-polling planted")

CASES = [
    *(
        twins("cpu.c", rule)
        for rule in "scalar-loop division math-in-loop tiny-function strlen-in-loop clock-polling "
        "formatting pattern-compiling linear-search".split()
    ),
    *(
        twins("memory.c", rule)
        for rule in "stalled-load strided-access allocator-churn copying clearing "
        "memory-growth".split()
    ),
    twins("memory.c", "page-fault-churn", "first touch"),
    twins("memory.c", "page-faults", "first touch", "page-fault-churn", measure="traps"),
    *(
        twins("system.c", rule)
        for rule in "tiny-writes tiny-reads syncing path-lookups lock-contention "
        "blocking-under-lock lock-overhead atomics sleep-polling too-many-threads thread-churn "
        "process-churn".split()
    ),
    twins("cpu.c", "linear-search", case="key-search"),
    twins("cpu.c", "branch-misses", measure="branch --source simulated", scale=0.01),
    twins("cpu.c", "front-end", measure="icache --source simulated", scale=0.005),
    twins("memory.c", "cache-misses", "strided-access", "strided-access", **simulated("dcache")),
    twins("memory.c", "tlb-misses", "strided-access", "strided-access", **simulated("dtlb")),
    twins("system.c", "spinning", saves="cpu"),
    twins("system.c", "serial-phase", "work"),
    twins("system.c", "uneven-threads", "work"),
    *(
        twins("library.cpp", rule)
        for rule in "exceptions container-growth front-erasing tree-lookups dynamic-casts".split()
    ),
    rebuilt("unoptimised-build", "-O0", 40000),
    rebuilt("unoptimised-build", "-O0", 40000, compiler="clang"),
    rebuilt("sanitizer-build", "-fsanitize=address", 100000),
    rebuilt("profiling-build", "-fno-inline -finstrument-functions", 20000, marker=None),
    rebuilt("assertions", "-DCHECKED", 150000, "-DCHECKED -DNDEBUG", marker="assertions"),
    rebuilt("plt-calls", "-DSHARED -L. -lweight -Wl,-rpath,$ORIGIN", 80000),
    rebuilt("missing-debug-info", "-g0", 300000, marker=None, saves=None),
    rebuilt(
        "slow-loading",
        f"-Wl,--no-as-needed {many_libraries()}",
        1000,
        f"-Wl,--as-needed {many_libraries()}",
        marker=None,
        measure="overview -s 50us --env LD_BIND_NOW=1",
    ),
    Case(
        "few-samples",
        PLAIN_WORK,
        PLAIN_WORK,
        None,
        "overview -s 5ms",
        "overview -s 50us",
        saves=None,
    ),
    Case("unmeasured-waits", NAPS, NAPS, None, "fprof", "overview", saves=None),
]

# Only hardware counters can show this one, so its test reads a recording.
FALSE_SHARING = twins("system.c", "false-sharing")


def marked_lines(marker: str) -> set[tuple[str, int]]:
    return {
        (source.name, number)
        for source in SOURCES.iterdir()
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if f"/* {marker} */" in line
    }


class Programs:
    """Builds each program once."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.built: dict[Build, Path] = {}
        for source in SOURCES.iterdir():
            workspace.write(source.name, source.read_text())
        workspace.compile("build.c", "-DLIBRARY", "-shared", "-fPIC", output="libweight.so")

    def command(self, build: Build, arguments: str) -> list[str]:
        if build not in self.built:
            name = f"{Path(build.source).stem}{len(self.built)}"
            self.built[build] = self.workspace.compile(
                build.source, *build.flags, "-lm", compiler=build.compiler, output=name
            )
        return [str(self.built[build]), *arguments.split()]

    def measure(self, measure: str, build: Build, arguments: str, *options: str) -> None:
        command = self.command(build, arguments)
        self.workspace.caliper(*measure.split(), "--no-report", *options, *command)


def advise(workspace: Workspace, *arguments: object) -> list[dict[str, Any]]:
    advice: list[dict[str, Any]] = json.loads(
        workspace.caliper("advise", "--format", "json", *arguments).stdout
    )["advice"]
    return advice
