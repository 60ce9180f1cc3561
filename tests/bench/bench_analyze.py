"""How quickly the Analyze view opens, filters, sorts and draws, and starts beside Hotspot."""

import importlib
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from bench.bench_collect import perf_record
from bench.harness import heading, measure, median, python_workload, show
from bench.screen import Screen, look_alike
from support import BUILD, Workspace, new_workspace

TRIES = 3
SCREEN = (1920, 1080)
TICK = 0.01
QUIET = 4
GIVE_UP = 60
MILLION_SECONDS = 58  # at 50 us, with some to spare for the kernel, which is not sampled


def samples_in(workspace: Workspace, project: str) -> int:
    return int(workspace.query("SELECT samples FROM quality", project)[0]["samples"])


def drive(
    workspace: Workspace, env: dict[str, str], project: str
) -> tuple[dict[str, float], float]:
    """The milliseconds of each step, and the peak memory in MB."""
    with tempfile.NamedTemporaryFile("w+", dir=workspace.path) as output:
        Path(output.name).chmod(0o666)
        timing = measure(
            workspace, "sh", "-c", 'exec drive-analyze "$0" >"$1"', project, output.name, env=env
        )
        steps: dict[str, float] = {}
        for name, value in (line.split("\t") for line in output):
            steps[name] = max(float(value), steps.get(name, 0))
    return steps, timing.peak_bytes / 1e6


def show_view(
    workspace: Workspace, env: dict[str, str], project: str, opening: int, step: int, memory: int
) -> None:
    tries = [drive(workspace, env, project) for _ in range(TRIES)]
    steps = {name: median(each[name] for each, _ in tries) for name in tries[0][0]}
    stall = max((name for name in steps if name.startswith("stall")), key=lambda name: steps[name])

    show("first usable view", steps["open"], "ms", at_most=opening)
    for name, value in steps.items():
        if name.startswith(("filter", "sort", "pane")):
            show(name, value, "ms", at_most=None if name.startswith("pane") else step)
    show("flame graph redraw", steps["redraw"], "ms", at_most=16)
    show(f"worst main-loop {stall}", steps[stall], "ms", at_most=50)
    show("peak memory", median(peak for _, peak in tries), "MB", at_most=memory)


def launch_time(workspace: Workspace, env: dict[str, str], *argv: str) -> float:
    """Seconds until a viewer's window looks as it finally will. This treats any viewer alike."""
    with Screen(env["DISPLAY"], SCREEN) as screen:
        started = changed = time.monotonic()
        pictures = [(started, screen.glance())]
        with workspace.start(*argv, env=env, stderr=subprocess.DEVNULL) as viewer:
            while time.monotonic() - changed < QUIET and changed - started < GIVE_UP:
                time.sleep(TICK)
                if (picture := screen.glance()) != pictures[-1][1]:
                    changed = time.monotonic()
                    pictures.append((changed, picture))
            assert viewer.poll() is None and len(pictures) > 1, f"{argv[0]} showed nothing"
            viewer.terminate()
    final = pictures[-1][1]
    return next(when for when, picture in pictures if look_alike(picture, final)) - started


def show_launch(workspace: Workspace, env: dict[str, str], workload: list[str]) -> None:
    ours = median(launch_time(workspace, env, "caliper-gui", "small.caliper") for _ in range(TRIES))
    workspace.run(*perf_record(4000).split(), *workload)
    theirs = median(launch_time(workspace, env, "hotspot", "perf.data") for _ in range(TRIES))
    show("launch to usable view", ours, "s", peer=("Hotspot", theirs), at_most=theirs / 3)


def record(workspace: Workspace, project: str, period: str, rounds: int) -> int:
    """Measures CPython, and returns the number of samples."""
    workspace.caliper("scgprof", "-d", project, "-s", period, *python_workload(workspace, rounds))
    return samples_in(workspace, project)


def record_a_million(workspace: Workspace, project: str) -> int:
    """Samples follow CPU time, so the workload is given that much of it, however fast it runs."""
    limited = ["prlimit", f"--cpu={MILLION_SECONDS}", *python_workload(workspace, 100_000)]
    workspace.caliper("scgprof", "-d", project, "-s", "50us", *limited, status=None)
    return samples_in(workspace, project)


def main() -> None:
    # The window tests' helpers have no type annotations, so they are kept from the type checker.
    desktop = importlib.import_module("gui.desktop").Desktop(SCREEN)
    with desktop, new_workspace() as workspace:
        for program in ("drive-analyze", "generate-run"):
            shutil.copy(BUILD / "tests/bench" / program, workspace.installed)
        env = {**desktop.env, **workspace.env, "G_DEBUG": "", "NO_AT_BRIDGE": "1"}
        desktop.xdotool("mousemove", 100, 700)  # where neither viewer has a tooltip

        per_round = record(workspace, "trial.caliper", "250us", 2) / 2
        rounds = max(round(10_000 / per_round), 1)
        heading(
            f"Analyze: CPython, {record(workspace, 'small.caliper', '250us', rounds):,} samples"
        )
        show_launch(workspace, env, python_workload(workspace, rounds))

        count = record_a_million(workspace, "real.caliper")
        heading(f"Analyze: CPython, {count:,} samples")
        show_view(workspace, env, "real.caliper", opening=500, step=100, memory=200)

        workspace.run("generate-run", "large.caliper", 10_000_000, 100_000, 2000)
        heading("Analyze: generated, 10,000,000 samples, 100,000 functions, 2,000 threads")
        show_view(workspace, env, "large.caliper", opening=2000, step=500, memory=1000)
