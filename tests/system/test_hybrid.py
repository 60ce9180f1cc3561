"""Both kinds of core of a hybrid processor count, with a stand-in for their PMUs."""

import os

import pytest
from pytest import approx

CPUS = sorted(os.sched_getaffinity(0))[:2]
pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


@pytest.fixture(scope="module")
def hybrid(shared_workspace):
    workspace = shared_workspace
    workspace.compile("known-counts.c")
    library = workspace.compile("hybrid-pmu.c", "-shared", "-fPIC", "-ldl")
    for name, cpu in zip(("cpu_core", "cpu_atom"), CPUS):
        workspace.run("mkdir", "-p", f"pmus/{name}")
        workspace.write(f"pmus/{name}/cpus", f"{cpu}\n")
        workspace.write(f"pmus/{name}/type", f"{1000 + cpu}\n")
    workspace.env.update(LD_PRELOAD=str(library), FAKE_PMUS=str(workspace.path / "pmus"))
    return workspace


def on_each(hybrid, words, *work):
    script = "; ".join(f"taskset -c {cpu} ./known-counts {each}" for cpu, each in zip(CPUS, work))
    hybrid.run("taskset", "-c", "%d,%d" % (*CPUS,), "caliper", *words, "sh", "-c", script)


def test_the_time_on_the_other_kind_is_not_taken_for_multiplexing(hybrid):
    words = "ecount", "-m", "cycles,instructions,task-clock"
    on_each(hybrid, words, "split 600000000", "split 200000000")
    figures = {row["name"]: row for row in hybrid.query("select * from figures")}
    assert figures["cycles"]["value"] == approx(figures["task-clock"]["value"], rel=0.01)
    assert figures["cycles"]["coverage"] > 99
    [cpi] = hybrid.query("select value from cpu_metrics where name = 'cpi'")
    assert cpi["value"] == approx(1, abs=0.01)


def test_samples_come_from_both_kinds(hybrid):
    on_each(hybrid, ["cycles", "--event", "@1000003"], "split 400000000", "split 400000000")
    rows = hybrid.query("select self from processes where process = 'known-counts'")
    assert len(rows) == 2 and all(row["self"] > 10_000_000 for row in rows)


def test_misses_are_charged_to_data(hybrid):
    words = "dcache", "--dcache-data-profile", "--event", "@10", "--stack-size", 1
    on_each(hybrid, words, "faults 1000", "faults 1000")
    rows = hybrid.query("select * from data_objects where metric = 'dcache-misses'")
    top = max(rows, key=lambda row: row["self"])
    assert top["object"] == "heap@[anonymous mappings]" and 2000 < top["self"] < 4200
