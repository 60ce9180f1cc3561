"""What the benchmarks share: timing a command, printing a figure, and the two workloads."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from typing import Any, Callable, Iterable, Optional

from support import Workspace

PYTHON_SOURCE = """
import ast, pathlib, sys
files = sorted(pathlib.Path(ast.__file__).parent.glob("*.py"))
for _ in range(int(sys.argv[1])):
    for path in files:
        sum(1 for _ in ast.walk(ast.parse(path.read_bytes())))
"""

CPP_SOURCE = """
#include <regex>
#include <string>
bool matches (const std::string &text, const std::string &pattern)
{
  return std::regex_search (text, std::regex (pattern));
}
"""


def python_workload(workspace: Workspace, rounds: int = 2) -> list[str]:
    """CPython parsing its standard library."""
    workspace.write("parse.py", PYTHON_SOURCE)
    return ["python3", "parse.py", str(rounds)]


def compiler_workload(workspace: Workspace) -> list[str]:
    """g++ compiling a file that uses <regex>."""
    workspace.write("regex.cpp", CPP_SOURCE)
    return ["g++", "-O2", "-c", "regex.cpp", "-o", "regex.o"]


WORKLOADS: dict[str, Callable[[Workspace], list[str]]] = {
    "CPython": python_workload,
    "g++": compiler_workload,
}


@dataclass
class Timing:
    """Times are in seconds; CPU time and memory include the children that were waited for."""

    started: float  # on the monotonic clock
    wall: float
    cpu: float
    peak_bytes: int


def measure(workspace: Workspace, *argv: object, **options: Any) -> Timing:
    """Runs a command, which must succeed, as the ordinary user and discards its output."""
    with tempfile.TemporaryFile("w+") as errors:
        started = time.monotonic()
        process = workspace.start(*argv, stdout=subprocess.DEVNULL, stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        assert process.returncode == 0, f"{argv} failed: {errors.read()}"
    return Timing(started, wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def median(values: Iterable[float]) -> float:
    return statistics.median(values)


def heading(title: str) -> None:
    print(f"\n{title}", flush=True)


def show(
    label: str,
    value: float,
    unit: str,
    *,
    peer: Optional[tuple[str, float]] = None,
    at_most: Optional[float] = None,
    at_least: Optional[float] = None,
) -> None:
    """Prints our figure, beside a named peer's and a target, all in the same unit."""
    line = f"  {label:<46}{value:>10.2f} {unit:<4}"
    line += f"{peer[0]:>10}{peer[1]:>10.2f} {unit:<4}" if peer else " " * 25
    if at_most is not None:
        line += f"  target <= {at_most:.2f}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        line += f"  target >= {at_least:.2f}: {'met' if value >= at_least else 'MISSED'}"
    print(line.rstrip(), flush=True)
