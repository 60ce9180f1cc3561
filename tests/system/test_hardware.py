"""The counters, on this machine's PMU if it has one. `./dev test pmu` uses an emulated one.

An emulated instruction takes one cycle, and the emulation counts nothing else.
"""

import json

import guest
import pytest
from pytest import approx

MILLION = 1_000_000


@pytest.fixture(scope="module")
def machine(shared_workspace):
    chosen = guest.boot().configure() if guest.FOLDER else shared_workspace
    if not json.loads(chosen.caliper("info", "--format", "json", "cycles").stdout)[0]["available"]:
        assert not guest.FOLDER
        pytest.skip("no hardware counters")
    chosen.compile("known-counts.c")
    return chosen


def by_name(machine, table):
    return {row["name"]: row for row in machine.query(f"select * from {table}")}


def measure(machine, *words):
    return machine.caliper(words[0], "--no-report", "--source", "hardware", *words[1:])


def assert_split(machine, metric):
    rows = machine.query(f"select * from functions where metric = '{metric}'")
    own, total = ({row["function"]: row[key] for row in rows} for key in ("self", "total"))
    both = own["heavy"] + own["light"]
    assert both > 0.9 * sum(own.values())
    assert own["heavy"] / both == approx(0.75, abs=0.02 if guest.FOLDER else 0.08)
    assert total["_start"] >= total["main"] >= total["split"] >= both


def test_instructions_are_counted_over_threads_children_and_execs(machine):
    measure(
        machine,
        "ecount",
        "-m",
        "CPU_CYCLES,instructions",
        "./known-counts",
        "family",
        100 * MILLION,
    )
    count = by_name(machine, "figures")["instructions"]
    assert (count["source"], count["coverage"]) == ("hardware", 100)
    assert count["value"] == approx(400 * MILLION, rel=0.001)
    assert by_name(machine, "cpu_metrics")["cpi"]["value"] == (
        approx(1, abs=0.001) if guest.FOLDER else approx(1, abs=0.9)
    )


def test_more_events_than_counters_take_turns(machine):
    # Each spelling of the raw event is an event of its own.
    code = "8" if "aarch64" in machine.run("uname", "-m").stdout else "c0"
    names = ["r" + "0" * zeros + code for zeros in range(14)]
    result = machine.caliper(
        "ecount", "-m", ",".join(names), "./known-counts", "split", 800 * MILLION
    )
    figures = by_name(machine, "figures")
    for name in names:
        assert figures[name]["value"] == approx(800 * MILLION, rel=0.02 if guest.FOLDER else 0.2)
    assert min(figures[name]["coverage"] for name in names) < 70
    assert "≈" in result.stdout and "Estimated from" in result.stdout


def test_cycle_samples_have_whole_stacks(machine):
    measure(machine, "cycles", "./known-counts", "split", 400 * MILLION)
    assert_split(machine, "cycles")
    [metric] = machine.query("select * from metrics")
    assert metric["total"] == approx(by_name(machine, "figures")["cycles"]["value"], rel=0.05)


def test_several_events_at_once(machine):
    events = "cycles@500009,instructions@1000003"
    measure(machine, "fprof", "--event", events, "./known-counts", "split", 400 * MILLION)
    assert_split(machine, "cycles")
    totals = {row["metric"]: row["total"] for row in machine.query("select * from metrics")}
    assert totals["instructions"] == approx(400 * MILLION, rel=0.01)


def test_sets_are_followed_over_time(machine):
    measure(machine, "cpu", "--cpu-aggregation", 4, "./known-counts", "split", 600 * MILLION)
    cpi = by_name(machine, "cpu_metrics")["cpi"]
    assert cpi["intervals"] >= 2 and cpi["minimum"] <= cpi["mean"] <= cpi["maximum"]
    assert cpi["mean"] == approx(cpi["value"], rel=0.01 if guest.FOLDER else 0.5)


def test_a_trace_follows_new_threads(machine):
    words = "--event", "cycles@1000003", "-m", "instructions", "--stack-size", 4
    measure(machine, "pmu_trace", *words, "./known-counts", "family", 100 * MILLION)
    rows = machine.query(
        "select tid, sum(delta) as total from trace where metric = 'instructions' group by tid"
    )
    assert sorted(row["total"] / MILLION for row in rows) == approx([100, 100, 200], rel=0.15)


@pytest.mark.skipif(guest.FOLDER is not None, reason="the emulation has no caches or predictor")
@pytest.mark.parametrize(
    "measurement, kind", [("dcache", "matrix"), ("dtlb", "stride"), ("branch", "choice")]
)
def test_misses_are_where_they_were_planted(machine, measurement, kind):
    machine.compile("planted.c")
    result = machine.caliper(
        measurement, "--source", "hardware", "./planted", kind, "long", status=None
    )
    if result.returncode == 125:
        pytest.skip(result.stderr)
    rows = machine.query(f"select * from functions where metric = '{measurement}-misses'")
    assert max(rows, key=lambda row: row["self"])["function"] == f"{kind}_bad"
