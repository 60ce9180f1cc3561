"""Importing recordings, names and storing included, beside samply, perf and Hotspot's parser."""

import shutil
from pathlib import Path
from typing import Optional

from bench.harness import WORKLOADS, Timing, heading, measure, median, show
from support import Workspace, new_workspace

MB = 1e6
ROUNDS = 3
SAMPLES = 1_000_000
PERIOD = 20_000  # nanoseconds
RECORD = "perf record -q -N -o perf.data --no-bpf-event --user-callchains -e cpu-clock:u".split()
IMPORT = "caliper import --no-report perf.data".split()
PERF_REPORT = "perf report -i perf.data --stdio --no-inline".split()


def typical(workspace: Workspace, *argv: object) -> Timing:
    timings = []
    for _ in range(ROUNDS):
        (workspace.path / "profile.caliper").unlink(missing_ok=True)
        timings.append(measure(workspace, *argv))
    wall, cpu = median(t.wall for t in timings), median(t.cpu for t in timings)
    return Timing(0, wall, cpu, max(t.peak_bytes for t in timings))


def time_import(workspace: Workspace, title: str) -> Timing:
    timing = typical(workspace, *IMPORT)
    (quality,) = workspace.query("SELECT samples FROM quality")
    size = (workspace.path / "perf.data").stat().st_size / MB
    heading(f"Import: {title}, {quality['samples']:,} samples, {size:.0f} MB")
    return timing


def show_beside(ours: Timing, name: str, peer: Timing, share: float, *, memory: bool) -> None:
    show("time", ours.wall, "s", peer=(name, peer.wall), at_most=peer.wall * share)
    show("CPU time", ours.cpu, "s", peer=(name, peer.cpu))
    theirs = peer.peak_bytes / MB
    limit = theirs * share if memory else None
    show("peak memory", ours.peak_bytes / MB, "MB", peer=(name, theirs), at_most=limit)


def frame_pointer_stacks(workspace: Workspace) -> None:
    program = workspace.compile("wander.c", "-fno-omit-frame-pointer")

    # The kernel throttles so high a rate, so a trial finds how many samples a second really gives.
    measure(workspace, *RECORD, "-g", "-c", PERIOD, program, 2)
    measure(workspace, *IMPORT)
    rate = workspace.query("SELECT samples FROM quality")[0]["samples"] / 2
    measure(workspace, *RECORD, "-g", "-c", PERIOD, program, 1.1 * SAMPLES / rate)
    ours = time_import(workspace, "frame-pointer stacks")

    if samply := shutil.which("samply"):
        copy = shutil.copy(samply, workspace.path)  # where the ordinary user can run it
        peer = typical(workspace, copy, "import", "--save-only", "-o", "out.json.gz", "perf.data")
        show_beside(ours, "samply", peer, 1 / 2, memory=True)
    else:
        show("time", ours.wall, "s")
        show("peak memory", ours.peak_bytes / MB, "MB")
        print("  No peer: samply is not on PATH. conda-forge and cargo have it.")


def hotspot_parser() -> Optional[Path]:
    places = ["lib/*/libexec", "lib*/libexec", "libexec"]
    found = (path for place in places for path in Path("/usr").glob(f"{place}/hotspot-perfparser"))
    return next(found, None)


def dwarf_stacks(workspace: Workspace, name: str) -> None:
    measure(workspace, *RECORD, "--call-graph", "dwarf", "-F", 4000, *WORKLOADS[name](workspace))
    ours = time_import(workspace, f"DWARF stacks of {name}")
    peers = {"perf": typical(workspace, *PERF_REPORT)}
    if parser := hotspot_parser():
        peers["Hotspot"] = typical(workspace, parser, "--input", "perf.data", "--max-frames", 1024)
    else:
        print("  Hotspot's parser is not installed.")

    faster = min(peers, key=lambda peer: peers[peer].wall)
    show_beside(ours, faster, peers[faster], 1 / 3, memory=False)
    for slower in peers.keys() - {faster}:
        show("time, beside the slower peer", ours.wall, "s", peer=(slower, peers[slower].wall))


def main() -> None:
    with new_workspace() as workspace:
        frame_pointer_stacks(workspace)
    for name in WORKLOADS:
        with new_workspace() as workspace:
            dwarf_stacks(workspace, name)
