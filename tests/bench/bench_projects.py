"""Diffing, merging and listing large runs and projects."""

import contextlib
import importlib
import json
import shutil
import sqlite3

from support import BUILD, Workspace, new_workspace

from bench.harness import heading, measure, median, python_workload, show

SAMPLES = 1_000_000
PERIOD_NS = 20_000


def milliseconds(workspace: Workspace, *argv: object) -> float:
    return 1000 * median(measure(workspace, *argv).wall for _ in range(3))


def rounds_for_samples(workspace: Workspace) -> int:
    workspace.caliper(
        "fprof",
        "-d",
        "trial",
        "-s",
        f"{PERIOD_NS}ns",
        "--no-report",
        *python_workload(workspace, 1),
    )
    return int(SAMPLES // workspace.query("select samples from quality", "trial")[0]["samples"] + 1)


def large_diff(workspace: Workspace) -> None:
    command = python_workload(workspace, rounds_for_samples(workspace))
    for name in ("base", "new"):
        workspace.caliper(
            "fprof",
            "--name",
            name,
            "-s",
            f"{PERIOD_NS}ns",
            "--stack-size",
            16,
            "--no-report",
            *command,
        )
        # Frame-pointer chains: with stack copies, each of perf's files would take 8 GB.
        workspace.run(
            "perf",
            "record",
            "-q",
            "--no-bpf-event",
            "-g",
            "-e",
            "cpu-clock",
            "-c",
            PERIOD_NS,
            "-o",
            name + ".data",
            *command,
        )
    counts = [
        run["samples"] for run in json.loads(workspace.caliper("list", "--format", "json").stdout)
    ]
    heading(f"Diff of two runs of CPython, of {counts[0]:,} and {counts[1]:,} samples")
    peer = milliseconds(workspace, "perf", "diff", "base.data", "new.data")
    show(
        "caliper diff",
        milliseconds(workspace, "caliper", "diff", "new", "base"),
        "ms",
        peer=("perf diff", peer),
        at_most=peer / 4,
    )


def many_runs(workspace: Workspace) -> None:
    heading("Merging runs of CPython")
    workspace.caliper(
        "fprof",
        "-d",
        "many",
        "--repeat",
        100,
        "-s",
        "250us",
        "--no-report",
        "python3",
        "-c",
        "import asyncio, json, argparse, decimal",
    )
    times = {
        count: milliseconds(
            workspace,
            "caliper",
            "merge",
            "--no-report",
            "-d",
            "merged",
            *(f"many:{id + 1}" for id in range(count)),
        )
        for count in (25, 50, 100)
    }
    for count, time in times.items():
        show(f"{count} runs", time, "ms")
    show("100 runs against 25; linear is 4", times[100] / times[25], "x", at_most=4.4)


def thousand_runs(workspace: Workspace) -> None:
    heading("A project of 1,000 runs")
    workspace.caliper("fprof", "-d", "thousand", "--repeat", 1000, "--no-report", "true")
    for format in ("text", "json"):
        show(
            f"caliper list, as {format}",
            milliseconds(workspace, "caliper", "list", "--format", format, "thousand"),
            "ms",
            at_most=200,
        )

    # One group would be one row.
    with contextlib.closing(sqlite3.connect(workspace.path / "thousand")) as project, project:
        project.execute("UPDATE runs SET group_id = id")
    shutil.copy(BUILD / "tests/bench/drive-projects", workspace.installed)
    with importlib.import_module("gui.desktop").Desktop() as desktop:
        env = {**desktop.env, **workspace.env, "G_DEBUG": "", "NO_AT_BRIDGE": "1"}
        times = [workspace.run("drive-projects", "thousand", env=env).stdout for _ in range(5)]
    show("opened and painted in the Projects view", median(map(float, times)), "ms", at_most=200)


def main() -> None:
    with new_workspace() as workspace:
        large_diff(workspace)
        many_runs(workspace)
        thousand_runs(workspace)
