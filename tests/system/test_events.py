"""Choosing events, and what works without hardware counters."""

import json

import pytest
from support import PROGRAMS


@pytest.fixture(scope="module")
def built(shared_workspace):
    shared_workspace.compile("known-counts.c")
    return shared_workspace


def look_up(workspace, *words):
    return json.loads(workspace.caliper("info", "--format", "json", *words).stdout)


def has_counters(workspace):
    return look_up(workspace, "cycles")[0]["available"]


def own_costs(workspace, metric):
    rows = workspace.query(f"select * from functions where metric = '{metric}' and self > 0")
    return {row["function"]: row["self"] for row in rows}


def test_the_kernels_events_are_totalled(built):
    built.caliper(
        "ecount", "-m", "PAGE_FAULTS,minor-faults,task-clock", "./known-counts", "faults", 500
    )
    rows = {row["name"]: row for row in built.query("select * from figures")}
    assert 1000 <= rows["minor-faults"]["value"] <= rows["page-faults"]["value"] < 1200
    assert (rows["task-clock"]["unit"], rows["minor-faults"]["coverage"]) == ("ns", 100)
    assert "hardware" not in rows


def test_several_events_are_sampled_at_once(built):
    built.caliper(
        *("fprof", "-s", "50,0,page-faults", "-s", "200000,0,cpu-clock", "--stack-size", 2),
        *("./known-counts", "faults", 2000),
    )
    assert [row["metric"] for row in built.query("select * from metrics")] == ["page-faults", "cpu"]
    faults = own_costs(built, "page-faults")
    assert 3700 <= faults["fault"] <= 4100 <= sum(faults.values()) + 100
    times = own_costs(built, "cpu")
    assert max(times, key=times.get) == "fault"


def test_a_trace_has_each_threads_deltas_in_order(built):
    built.caliper(
        *("pmu_trace", "--event", "page-faults@100", "-m", "minor-faults,task-clock"),
        *("./known-counts", "faults", 2000),
    )
    rows = built.query("select * from trace where metric = 'minor-faults' and function = 'fault'")
    for tid in {row["tid"] for row in rows}:
        own = [row for row in rows if row["tid"] == tid]
        assert [row["time"] for row in own] == sorted(row["time"] for row in own)
        assert all(99 <= row["delta"] <= 101 for row in own)
    assert len({row["tid"] for row in rows}) == 2 and len(rows) > 10


def test_samples_are_chosen_by_code(built):
    built.caliper("fprof", "--ibrp", "light", "./known-counts", "split", 1_000_000_000)
    assert set(own_costs(built, "cpu")) == {"light"}
    result = built.caliper("fprof", "--opcode-match", "fsqrt", "./known-counts", "split", 10**8)
    assert "No sample was in the code" in result.stderr


def marked_line(mark):
    lines = (PROGRAMS / "known-counts.c").read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if f"/* {mark} */" in line)


def watch(workspace, data):
    result = workspace.caliper("fprof", "--dbrp", data, "./known-counts", "access", 20, status=None)
    if "cannot be watched on this machine" in result.stderr:
        pytest.skip("no debug registers")
    assert result.returncode == 0, result.stderr
    rows = workspace.query("select line, self from lines where self > 0 and file like '%counts.c'")
    return {row["line"]: row["self"] for row in rows}, result.stderr


def test_a_watchpoint_counts_accesses_by_line(built):
    assert watch(built, "watched")[0] == {marked_line("the write"): 60, marked_line("the read"): 20}
    assert watch(built, "watched:write")[0] == {marked_line("the write"): 60}
    assert watch(built, "wide+72/8")[0] == {marked_line("the write") + 2: 60}
    lines, errors = watch(built, "wide")
    assert not lines and "of the 128 bytes" in errors


@pytest.mark.parametrize(
    "words, message",
    [
        (["ecount", "-m", "instrutions"], "Did you mean instructions?"),
        (["ecount", "-m", "cycles@0"], "not a number of events"),
        (["cpu", "-m", "sysbus"], "Use cpubus"),
        (["fprof", "--event", "stall"], "goes with -m"),
        (["fprof", "--dbrp", "nothing"], "no symbol for a global"),
        (["fprof", "--ibrp", "0x20-0x10"], "neither a function nor a range"),
        (["traps", "--ibrp", "main"], "choose among the samples"),
        (["fprof", "--omr", "1"], "--opcode-match"),
    ],
)
def test_mistakes_are_refused_before_the_start(workspace, words, message):
    assert message in workspace.caliper(*words, "touch", "started", status=125).stderr
    assert not (workspace.path / "started").exists()


@pytest.mark.parametrize(
    "words, alternative",
    [
        (["cpu"], "ecount"),
        (["cycles"], "fprof"),
        (["alat"], "dcache"),
        (["pmu_trace"], "cpu-clock"),
        (["ecount", "-m", "cycles"], "overview"),
        (["dcache", "--source", "hardware"], "traps"),
    ],
)
def test_without_counters_the_nearest_alternative_is_named(workspace, words, alternative):
    if has_counters(workspace):
        pytest.skip("this machine has counters")
    errors = workspace.caliper(*words, "touch", "started", status=125).stderr
    assert "no hardware counters" in errors and alternative in errors
    assert not (workspace.path / "started").exists()


def test_info_searches_and_explains(workspace):
    found = {row["name"] for row in look_up(workspace, "TLB", "data")}
    assert {"dtlb", "dtlb-misses", "dtlb-mpki"} <= found and "itlb-misses" not in found
    parts = {row["name"]: row for row in look_up(workspace, "-r", "L1Dcache")}
    assert parts["dcache-mpki"]["definition"] == "1000 * dcache-misses / instructions"
    assert parts["dcache-misses"]["available"]
    assert "Did you mean brpred?" in workspace.caliper("info", "brprd", status=2).stderr

    sets = {row["name"] for row in look_up(workspace, "all") if row["kind"] == "set"}
    assert sets == set(
        "overview cpi stall dispersal l1icache l1dcache l2cache l2icache l2dcache l3cache tlb fp "
        "brpath brpred c2c snoop memreq queues cpubus sysbus replay cspec dspec "
        "threadswitch".split()
    )


def test_a_set_of_the_users_own_is_followed_over_time(built):
    folder = ".config/opencaliper/event-sets"
    built.run("mkdir", "-p", folder)
    built.write(
        f"{folder}/mine.ini",
        "[Metric busy]\nShare=task-clock / cpu-clock\n[Set mine]\nTitle=Mine\nMetrics=busy\n",
    )
    built.caliper("cpu", "-m", "mine", "--cpu-aggregation", 2, "./known-counts", "split", 10**9)
    [row] = built.query("select * from cpu_metrics")
    assert row["value"] == pytest.approx(100, abs=3) and row["intervals"] >= 2
    assert row["minimum"] <= row["mean"] <= row["maximum"] and row["low90"] <= row["high90"]

    built.write(f"{folder}/mine.ini", "[Metric busy]\nShare=task-clock / (\n")
    assert (
        "mine.ini: [Metric busy]" in built.caliper("cpu", "-m", "mine", "true", status=125).stderr
    )
    (built.path / folder / "mine.ini").unlink()
