"""Collecting and reporting, beside perf record and perf report."""

import re
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from bench.harness import WORKLOADS, heading, measure, median, show
from support import Workspace, new_workspace

ROUNDS = 5
MB = 1e6
PERF_REPORT = "perf report -i perf.data --stdio --no-inline"
PROJECT = "profile.caliper"


def perf_record(rate: int) -> str:
    # New kernels refuse an ordinary user who asks for kernel call chains, as perf does by default.
    stacks = "--call-graph dwarf --user-callchains"
    return f"perf record -q -o perf.data --no-bpf-event {stacks} -F {rate} --"


def caliper(rate: int) -> str:
    return f"caliper scgprof -s {1_000_000 // rate}us"


@dataclass
class Lap:
    """Seconds that the program ran, and from its end to the end of the whole command."""

    program: float
    wait: float


def lap(workspace: Workspace, before: str, program: list[str], after: str = "") -> Lap:
    """Runs BEFORE PROGRAM AFTER in a shell, with no earlier recording about."""
    for old in PROJECT, "perf.data":
        (workspace.path / old).unlink(missing_ok=True)
    timed = f"a=$EPOCHREALTIME; {shlex.join(program)}; echo $a $EPOCHREALTIME > times"
    measure(workspace, "sh", "-c", f"{before} bash -c {shlex.quote(timed)} {after}")
    finished = time.time()
    start, end = map(float, (workspace.path / "times").read_text().split())
    return Lap(end - start, finished - end)


def show_waits(workspace: Workspace, program: list[str]) -> None:
    plain, ours, perfs = [], [], []
    for _ in range(ROUNDS):
        ours.append(lap(workspace, caliper(1000), program))
        plain.append(lap(workspace, "", program))
        perfs.append(lap(workspace, perf_record(1000), program, f"&& {PERF_REPORT}"))

    def slowdown(laps: list[Lap]) -> float:
        return median(100 * (a.program / b.program - 1) for a, b in zip(laps, plain))

    wait, perf_wait = (1000 * median(each.wait for each in laps) for laps in (ours, perfs))
    times = [each.program for each in plain]
    show("exit to report, 1 kHz", wait, "ms", peer=("perf", perf_wait), at_most=perf_wait / 4)
    perf_slowdown = slowdown(perfs)
    show(
        "slow-down, 1 kHz", slowdown(ours), "%", peer=("perf", perf_slowdown), at_most=perf_slowdown
    )
    show("  spread of the unmeasured runs", 100 * (max(times) - min(times)) / median(times), "%")


def collector_cost(workspace: Workspace, rate: int, program: list[str]) -> tuple[float, float]:
    """Microseconds of CPU time that are not the program's, and samples; medians."""
    costs, samples = [], []
    for _ in range(3):
        (workspace.path / PROJECT).unlink(missing_ok=True)
        timing = measure(workspace, *caliper(rate).split(), "--no-report", *program)
        (run,) = workspace.query("select user + system as cpu, q.samples from runs, quality q")
        costs.append(timing.cpu * 1e6 - run["cpu"] / 1e3)
        samples.append(run["samples"])
    return median(costs), median(samples)


def show_costs(workspace: Workspace, program: list[str]) -> None:
    slow_cost, slow_samples = collector_cost(workspace, 1000, program)
    fast_cost, fast_samples = collector_cost(workspace, 4000, program)
    marginal = (fast_cost - slow_cost) / (fast_samples - slow_samples)
    show("collector CPU for one more sample", marginal, "us", at_most=10)
    show("all its CPU, with naming, a sample at 1 kHz", slow_cost / slow_samples, "us")
    show("all its CPU, with naming, a sample at 4 kHz", fast_cost / fast_samples, "us")
    (quality,) = workspace.query("select * from quality")
    show("whole stacks", 100 - 100 * quality["truncated"] / quality["samples"], "%", at_least=99)


def own_peak(workspace: Workspace, *argv: str) -> int:
    """The peak memory of a command, without its children's, which wait4() would include."""
    peak = 0
    with workspace.start(*argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            if found := re.search(r"VmHWM:\s*(\d+)", status):
                peak = int(found[1]) * 1024
            time.sleep(0.001)
    assert process.returncode == 0
    return peak


def show_sizes(workspace: Workspace, program: list[str]) -> None:
    project = workspace.path / PROJECT
    project.unlink(missing_ok=True)
    peak = own_peak(workspace, *caliper(4000).split(), *program) / MB
    first = project.stat().st_size / MB
    measure(workspace, *caliper(4000).split(), *program)
    growth = project.stat().st_size / MB - first

    measure(workspace, *perf_record(4000).split(), *program)
    perf_size = (workspace.path / "perf.data").stat().st_size / MB
    perf_peak = own_peak(workspace, *PERF_REPORT.split()) / MB
    show("first run on disk, 4 kHz", first, "MB", peer=("perf", perf_size))
    show(
        "second run on disk, 4 kHz", growth, "MB", peer=("perf", perf_size), at_most=perf_size / 100
    )
    show("peak memory, 4 kHz", peak, "MB", peer=("perf", perf_peak), at_most=perf_peak / 2)


def main() -> None:
    for name, workload in WORKLOADS.items():
        with new_workspace() as workspace:
            program = workload(workspace)
            heading(f"Collecting: {name}")
            measure(workspace, *program)
            show_waits(workspace, program)
            show_costs(workspace, program)
            show_sizes(workspace, program)
