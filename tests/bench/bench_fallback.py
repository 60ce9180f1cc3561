"""What the timers cost a program, where perf events are denied."""

from pathlib import Path

from bench.bench_collect import lap
from bench.harness import WORKLOADS, heading, median, show
from support import Workspace, new_workspace

ROUNDS = 5
COMMANDS = 300
MEASUREMENTS = ["scgprof", "overview"]


def compare(workspace: Workspace, deny: Path, program: list[str]) -> dict[str, list[float]]:
    """The program's times, unmeasured and under each measurement, taken in turns."""
    commands = {"plain": f"{deny}"}
    commands.update({name: f"{deny} caliper {name} --no-report" for name in MEASUREMENTS})
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            times[name].append(lap(workspace, command, program).program)
    return times


def main() -> None:
    heading("With perf_event_open denied")
    with new_workspace() as workspace:
        deny = workspace.compile("deny-perf.c")
        for workload, prepare in WORKLOADS.items():
            times = compare(workspace, deny, prepare(workspace))
            for name in MEASUREMENTS:
                ratio = median(a / b for a, b in zip(times[name], times["plain"]))
                show(f"{workload} slowed by {name}", 100 * (ratio - 1), "%", at_most=5)

        script = f"for i in $(seq {COMMANDS}); do /bin/true; done"
        times = compare(workspace, deny, ["sh", "-c", script])
        for name in MEASUREMENTS:
            added = median(times[name]) - median(times["plain"])
            show(f"added to each fork and exec by {name}", 1e6 * added / COMMANDS, "us")
