"""How often "caliper compare" and "caliper diff" are wrong. It takes about half an hour."""

import contextlib
import json
import os
from typing import Any, Callable, Iterator

from support import Workspace, new_workspace

from bench.harness import heading, show

TRIES = int(os.environ.get("CALIPER_BENCH_TRIES", 200))
# About 50 ms, so about 1,000 samples a run.
WORK = 25000
SAMPLING = ("-s", "50us")

# Takes a CPU and memory bandwidth in bursts of random length, until its input closes.
LOAD = """
import random, select, sys, time
block = bytearray(64 << 20)
while not select.select([sys.stdin], [], [], random.uniform(0, 1))[0]:
    end = time.monotonic() + random.uniform(0, 1)
    while time.monotonic() < end:
        bytes(block)
"""

Result = dict[str, Any]


@contextlib.contextmanager
def varying_load(workspace: Workspace) -> Iterator[None]:
    reading, writing = os.pipe()
    loads = [
        workspace.start("python3", "-c", LOAD, stdin=reading) for _ in range(os.cpu_count() or 1)
    ]
    try:
        yield
    finally:
        os.close(reading)
        os.close(writing)
        for load in loads:
            load.wait()


def conclude(workspace: Workspace, *arguments: object) -> Result:
    result: Result = json.loads(workspace.caliper(*arguments, "--format", "json").stdout)
    (workspace.path / "profile.caliper").unlink()
    return result


def compare(workspace: Workspace, program: str) -> Result:
    return conclude(workspace, "compare", *SAMPLING, f"./same {WORK}", f"./{program} {WORK}")


def diff_groups(workspace: Workspace, program: str) -> Result:
    for name, side in (("base", "same"), ("new", program)):
        workspace.caliper(
            "fprof", *SAMPLING, "--repeat", 5, "--name", name, "--no-report", f"./{side}", WORK
        )
    return conclude(workspace, "diff", "new", "base")


def claims_change(result: Result) -> bool:
    verdicts = {result["verdict"], *(row["verdict"] for row in result["functions"])}
    return bool(verdicts & {"faster", "slower"})


def finds_hot(result: Result) -> bool:
    first = result["functions"][0]
    return bool(first["function"] == "hot" and first["verdict"] == "slower")


def percent(results: list[Result], holds: Callable[[Result], bool]) -> float:
    return 100 * sum(map(holds, results)) / len(results)


def judge(workspace: Workspace) -> None:
    same = [compare(workspace, "same") for _ in range(TRIES)]
    show(
        f"compare with itself: claims a change, of {len(same)}",
        percent(same, claims_change),
        "%",
        at_most=5,
    )
    show("  says no-change", percent(same, lambda r: bool(r["verdict"] == "no-change")), "%")
    show("  pairs measured, mean", sum(r["new_runs"] for r in same) / len(same), "")
    groups = [diff_groups(workspace, "same") for _ in range(TRIES // 2)]
    show(
        f"diff of 5 runs a side: claims a change, of {len(groups)}",
        percent(groups, claims_change),
        "%",
        at_most=5,
    )
    slowed = [compare(workspace, "slowed") for _ in range(TRIES // 4)]
    show(
        f"compare ranks a 20% slower third first, of {len(slowed)}",
        percent(slowed, finds_hot),
        "%",
        at_least=90,
    )


def main() -> None:
    with new_workspace() as workspace:
        workspace.compile("stages.c", output="same")
        workspace.compile("stages.c", "-DHOT_PERCENT=120", "-DPADDING", output="slowed")
        heading("Verdicts on a quiet machine")
        judge(workspace)
        heading("Verdicts under a varying load")
        with varying_load(workspace):
            judge(workspace)
