"""What overview costs CPU-bound programs, a server that switches all the time, and idle threads."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path
from typing import Iterator

from bench.bench_collect import lap
from bench.harness import WORKLOADS, heading, measure, median, show
from support import Workspace, new_workspace

ROUNDS = 7
OVERVIEW = ["caliper", "overview", "--no-report"]
REDIS_CASES = [(50, 200_000, 10), (1, 40_000, 15)]  # clients, requests, percent that may be lost
IDLE_THREADS = 1000
IDLE_SECONDS = 5


def spread(values: list[float]) -> float:
    return 100 * (max(values) - min(values)) / median(values)


def show_slowdown(workspace: Workspace, name: str, program: list[str]) -> None:
    measure(workspace, *program)
    plain, ours = [], []
    for _ in range(ROUNDS):
        plain.append(lap(workspace, "", program).program)
        ours.append(lap(workspace, " ".join(OVERVIEW), program).program)
    slowdown = median(100 * (a / b - 1) for a, b in zip(ours, plain))
    show(f"slow-down of {name}", slowdown, "%", at_most=4)
    show("  spread of the unmeasured runs", spread(plain), "%")


@contextlib.contextmanager
def redis(workspace: Workspace, prefix: list[str]) -> Iterator[int]:
    """The port of a new server on the loopback interface."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port: int = unused.getsockname()[1]
    command = [*prefix, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with workspace.start(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout and any("Ready to accept" in line for line in server.stdout)
            yield port
        finally:
            server.terminate()
            server.communicate()


def throughput(workspace: Workspace, prefix: list[str], clients: int, requests: int) -> float:
    with redis(workspace, prefix) as port:
        options = f"-h 127.0.0.1 -p {port} -c {clients} -n {requests} -t get --csv".split()
        row = workspace.run("redis-benchmark", *options).stdout.splitlines()[-1]
    return float(row.split(",")[1].strip('"'))


def show_redis(workspace: Workspace, clients: int, requests: int, limit: int) -> None:
    plain, ours = [], []
    for _ in range(ROUNDS):
        plain.append(throughput(workspace, [], clients, requests))
        ours.append(throughput(workspace, OVERVIEW, clients, requests))
    loss = median(100 * (1 - a / b) for a, b in zip(ours, plain))
    show(f"throughput that redis loses, {clients} at a time", loss, "%", at_most=limit)
    show("  unmeasured, requests a second", median(plain), "")
    show("  spread of the unmeasured runs", spread(plain), "%")


def own_cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task")
    return (
        sum(int((tasks / tid / "schedstat").read_text().split()[0]) for tid in os.listdir(tasks))
        / 1e9
    )


def show_idle_threads(workspace: Workspace) -> None:
    command = [*OVERVIEW, workspace.compile("switching.c"), "idle", IDLE_THREADS]
    started = time.monotonic()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with workspace.start(*command, **pipes) as caliper:
        assert caliper.stdout and caliper.stdout.readline() == "ready\n"
        time.sleep(IDLE_SECONDS)
        share = 100 * own_cpu_seconds(caliper.pid) / (time.monotonic() - started)
    show(f"collector's share of a core, {IDLE_THREADS} idle threads", share, "%", at_most=5)


def main() -> None:
    heading("The cost of overview")
    with new_workspace() as workspace:
        for name, workload in WORKLOADS.items():
            show_slowdown(workspace, name, workload(workspace))
        for case in REDIS_CASES:
            show_redis(workspace, *case)
        show_idle_threads(workspace)
