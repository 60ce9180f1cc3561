"""What the timers cost a program, where perf events are denied."""

from pathlib import Path

from bench.bench_collect import lap
from bench.harness import heading, measure, median, python_workload, show
from support import Workspace, new_workspace

ROUNDS = 5
COMMANDS = 200
MEASUREMENTS = ["scgprof", "overview"]

# Turns the signal off and on every few ticks, so that a machine's changing speed cancels out. Each
# sample copies the most stack that it may.
ALTERNATING_SOURCE = r"""
#include "spin.h"
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main (void)
{
  volatile char deep[40000] = "";
  long all = -1;

  for (int phase = 0; phase < 120; phase++) {
    syscall (SYS_rt_sigprocmask, phase % 2 ? SIG_UNBLOCK : SIG_BLOCK, &all, NULL, sizeof all);
    long start = thread_microseconds ();
    for (unsigned long i = 0, x = 3; i < 15000000; i++) {
      x *= x;
      __asm__ volatile ("" : "+r" (x));
    }
    printf ("%ld\n", thread_microseconds () - start);
  }
  return deep[0];
}
"""


def compare(workspace: Workspace, deny: Path, program: list[str]) -> dict[str, list[float]]:
    """The program's times, unmeasured and under each measurement, taken in turns."""
    commands = {"plain": f"{deny}"}
    commands.update({name: f"{deny} caliper {name} --no-report" for name in MEASUREMENTS})
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            times[name].append(lap(workspace, command, program).program)
    return times


def show_cpu_costs(workspace: Workspace, deny: Path) -> None:
    workspace.write("alternating.c", ALTERNATING_SOURCE)
    program = workspace.compile("alternating.c")
    output = workspace.run(deny, "caliper", "scgprof", "--no-report", program).stdout
    times = [int(word) for word in output.split()]
    ratio = median(on / off for off, on in zip(times[::2], times[1::2]))
    show("program's CPU time taken by the signals", 100 * (ratio - 1), "%", at_most=5)

    for name in MEASUREMENTS:
        both = measure(workspace, deny, "caliper", name, "--no-report", program).cpu
        (run,) = workspace.query("select user + system as cpu from runs order by id desc limit 1")
        show(
            f"collector's CPU beside the program's, {name}",
            100 * (1e9 * both / run["cpu"] - 1),
            "%",
        )


def main() -> None:
    heading("With perf_event_open denied")
    with new_workspace() as workspace:
        deny = workspace.compile("deny-perf.c")
        show_cpu_costs(workspace, deny)

        times = compare(workspace, deny, python_workload(workspace, rounds=1))
        for name in MEASUREMENTS:
            ratio = median(a / b for a, b in zip(times[name], times["plain"]))
            show(f"CPython slowed by {name}", 100 * (ratio - 1), "%", at_most=5)

        script = f"for i in $(seq {COMMANDS}); do /bin/true; done"
        times = compare(workspace, deny, ["sh", "-c", script])
        for name in MEASUREMENTS:
            added = median(times[name]) - median(times["plain"])
            show(f"added to each fork and exec by {name}", 1e6 * added / COMMANDS, "us")
