"""What only the emulated machine can show: the arm64 build, and a kernel set otherwise."""

import guest
import pytest
from pytest import approx

MILLISECOND = 1_000_000


@pytest.fixture
def machine():
    yield guest.boot().configure()
    guest.boot().configure()


def costs(machine, metric, column="total"):
    rows = machine.query(f"select function, {column} from functions where metric = '{metric}'")
    return {row["function"]: row[column] for row in rows}


def test_arm_events_encode_as_libpfm4_says(machine):
    result = machine.run("test-counters", "-p", "/counters/encodings", status=None)
    assert result.returncode == 0, result.stdout


def test_events_that_the_core_lacks_are_refused_and_not_read_as_zero(machine):
    for words in ["dcache"], ["ecount", "-m", "l2cache"], ["ecount", "-m", "dtlb-misses"]:
        errors = machine.caliper(*words, "true", status=125).stderr
        assert "This processor does not count it" in errors or "has no meaning" in errors


@pytest.mark.parametrize("paranoid", [2, 3])
def test_overview(machine, paranoid):
    machine.configure(paranoid=paranoid, yama=1)
    report = machine.caliper("overview", "-r", "all", "./known-counts", "split", 400_000_000).stdout
    totals = costs(machine, "cpu")
    assert totals["heavy"] == approx(300 * MILLISECOND, rel=0.05)
    assert totals["light"] == approx(100 * MILLISECOND, rel=0.1)
    assert totals["_start"] >= totals["main"] >= totals["heavy"] + totals["light"]
    assert "b.ne" in report

    figures = {row["name"]: row for row in machine.query("select * from figures")}
    if paranoid == 2:
        assert figures["instructions"]["value"] == approx(400_000_000, rel=0.001)
    else:
        assert "timers in the program" in report
        assert "paranoid is 3" in figures["hardware"]["reason"]


def test_counters_are_refused_at_paranoid_3(machine):
    machine.configure(paranoid=3)
    assert "paranoid is 3" in machine.caliper("cycles", "true", status=125).stderr


@pytest.mark.parametrize("paranoid", [2, 3])
def test_waits_have_their_objects_and_callers(machine, paranoid):
    machine.configure(paranoid=paranoid, yama=1)
    machine.caliper("cstack", "--no-report", "--wait-interval", "20ms", "./waits")
    objects = {row["object"] for row in machine.query("select object from waits")}
    assert {"big_lock", "has_work", "tickets"} <= {
        name.rpartition("@")[2] for name in objects if name
    }
    blocked = costs(machine, "blocked")

    # The kernel tells no link register, so three waits in leaf functions lose their callers.
    assert blocked["[truncated]"] < 3.3 * blocked["on_mutex"]
    for function in "on_mutex", "on_condition", "on_pipe", "on_epoll", "on_sleep":
        assert blocked[function] > 100 * MILLISECOND, function


def test_yama_limits_attaching_to_samples(machine):
    machine.configure(yama=1)
    script = "./known-counts split 900000000 & sleep 0.05; caliper overview -e 200ms $!; kill $!"
    machine.run("sh", "-c", script)
    assert costs(machine, "cpu")["split"] > 50 * MILLISECOND


@pytest.mark.parametrize("shape, function", [("clock", "read_clock"), ("handler", "in_handler")])
def test_stacks_pass_through_the_vdso_and_signal_frames(machine, shape, function):
    machine.caliper("scgprof", "--no-report", "./stack-shapes", shape)
    totals = costs(machine, "cpu")
    assert totals.get("[truncated]", 0) <= totals[function] / 50


def test_a_watchpoint(machine):
    machine.caliper("fprof", "--no-report", "--dbrp", "watched", "./known-counts", "access", 20)
    own = costs(machine, "accesses", "self")
    assert (own["writer"], own["reader"]) == (60, 20)
