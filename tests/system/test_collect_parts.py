"""Measuring a part of a run: pauses, chosen processes, modes, depths, and varied periods."""

import contextlib
import os
import shutil
import sqlite3

import pytest
from profiles import MS, UNSAMPLED, Profile, measure
from pytest import approx
from support import AS_ROOT, hand_over
from wait_support import profile_of, running, thread_states

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="samples the kernel")


def about(milliseconds):
    return approx(milliseconds * MS, rel=0.15, abs=25 * MS)


@pytest.fixture(scope="module")
def parts(shared_workspace):
    return shared_workspace.compile("parts.c")


@pytest.fixture(scope="module", params=["perf", "timers"])
def run(request, shared_workspace):
    prefix = [shared_workspace.compile("deny-perf.c")] if request.param == "timers" else []

    def run(measurement, *arguments, **options):
        profile = Profile(shared_workspace)
        profile.command[:2] = [*prefix, "caliper", measurement]
        profile.result = shared_workspace.run(*profile.command, *arguments, **options)
        return profile

    return run


def cpu_by_function(profile, column="self"):
    sql = f"select function, {column} from functions where metric = 'cpu'"
    return {row["function"]: row[column] for row in profile.query(sql)}


def test_paused_time_is_not_cpu_time(run, parts):
    profile = run("fprof", "--start-paused", parts, "pauses")
    totals = cpu_by_function(profile, "total")
    assert "unwanted" not in totals
    assert totals["wanted"] == about(300)
    assert sum(totals.get(row, 0) for row in UNSAMPLED) < 50 * MS
    assert profile.diagnostics()["paused"]["message"].count(" to ") == 2
    assert "kill -s RTMIN+1" in profile.result.stderr


def test_paused_time_is_no_wait(run, parts):
    profile = run("cstack", "--start-paused", parts, "pauses")
    least, most = map(int, profile.result.stdout.split())
    threads = sorted(thread_states(profile).items())
    walls = [thread["cpu"] + thread["blocked"] + thread["preempted"] for _, thread in threads]

    for wall in walls[:2]:
        assert least * 0.95 < wall < most * 1.05
    assert walls[2:] == [0, 0]
    assert profile.costs("total").get("unwanted", 0) < 20 * MS


def test_duration_counts_from_the_end_of_the_delay(shared_workspace, parts):
    with running(shared_workspace, parts, "endless") as process:
        profile = profile_of(shared_workspace, "cstack", "--delay=0.3", "-e0.2", process.pid)
    wall = profile.one("select wall from runs")["wall"]
    (thread,) = thread_states(profile).values()
    early = shared_workspace.query("select * from functions", "--time=-290ms", profile.project)

    assert wall >= 500 * MS
    assert 180 * MS < thread["cpu"] + thread["preempted"] < wall - 280 * MS
    assert early == []


def test_a_run_that_ends_in_its_delay_says_so(run, parts):
    profile = run("overview", "--delay", "1h", parts, "nest")
    assert profile.query("select * from functions") == []
    assert "nothing-measured" in profile.diagnostics()
    assert "too-short" not in profile.diagnostics()


@pytest.fixture(scope="module")
def family(shared_workspace, parts):
    """The command of five processes: first, its fork, second, its fork, and third."""
    for name in ("first", "second", "third"):
        hand_over(shutil.copy(parts, shared_workspace.path / name))
    return ["./first", "one", "./second", "two", "./third", "three"]


def cpu_by_process(profile):
    sql = "select process, sum(self) as cpu from threads where metric = 'cpu' group by 1"
    return {row["process"]: row["cpu"] for row in profile.query(sql)}


@pytest.mark.parametrize(
    "rules, expected",
    [
        (["root"], {"first": 80}),
        (["root-forks"], {"first": 140}),
        (["th*:nothing"], {"third": 80}),
        (["some:(regexp,arg1,exec)^t[w]o$"], {"second": 80}),
        (["(arg0)./third", "(fork)sec*"], {"second": 60, "third": 80}),
        (["all", "(track)second"], {"first": 140, "third": 80}),
        (["all", "(ignore)second", "third"], {"first": 140}),
        (["(track)first", "default"], {"first": 140, "second": 140, "third": 80}),
    ],
)
def test_processes_are_chosen_with_their_own_totals(shared_workspace, family, rules, expected):
    profile = measure(shared_workspace, *[f"-p{rule}" for rule in rules], *family)
    assert cpu_by_process(profile) == {name: about(time) for name, time in expected.items()}
    assert ("some-processes" in profile.diagnostics()) == (len(expected) < 3)


def test_waits_are_only_those_of_the_chosen(run, family):
    profile = run("overview", "-p", "second", *family)
    assert {row["process"] for row in profile.query("select * from threads")} == {"second"}
    assert cpu_by_process(profile) == {"second": approx(140 * MS, abs=45 * MS)}
    assert (
        profile.one("select blocked from waits where kind = 'child-process'")["blocked"] > 60 * MS
    )


def test_choosing_nothing_is_a_warning(shared_workspace, parts):
    profile = measure(shared_workspace, "-p", "other", parts, "nest")
    assert profile.diagnostics().keys() == {"no-process-chosen"}


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("fprof -p custom:choose", "Python function"),
        ("fprof -p (regexp)a(b", "--process: "),
        ("fprof -p (loud)a", "“loud” is not one of: measure"),
        ("fprof -p (track", "not closed"),
        ("fprof -p a[b", "not closed"),
        ("fprof -p /bin/ls", "(arg0)/bin/ls"),
        ("fprof -s 500000", "as in -s 250us"),
        ("fprof -s 1ms,80%", "from 0 to 50"),
        ("fprof --event-defaults PLM=user:threshold=2", "threshold is part of an event"),
        ("fprof --delay 1 --start-paused", "either"),
        ("traps -p root", "--only-process"),
        ("traps --delay 1", "no delay or pause"),
        ("fprof -w", "take no program"),
        ("fprof --scope pset", "use --cpus"),
        ("fprof --cpus 3-1", "not a list of CPUs"),
    ],
)
def test_bad_choices_are_refused(workspace, arguments, message):
    assert message in workspace.caliper(*arguments.split(), "true", status=125).stderr


def test_frame_depth_keeps_the_innermost_frames(shared_workspace, parts):
    profile = measure(shared_workspace, "--frame-depth", 5, parts, "nest")
    totals = profile.costs("total")
    assert totals["[truncated]"] == approx(totals["nest"], rel=0.1)
    assert profile.callers("nest") == {"nest", "[truncated]"}
    assert not any(code.startswith("stack-") for code in profile.diagnostics())


def test_user_mode_alone(shared_workspace, parts):
    profile = measure(shared_workspace, "--event-defaults", "PLM=user", parts, "both-modes")
    assert profile.total == about(150)
    assert "one-mode" in profile.diagnostics()


@needs_root
def test_kernel_mode_alone_and_without_its_frames(shared_workspace, parts):
    options = ["--event-defaults", "PLM=kernel", "--kernel-stack", "False"]
    profile = measure(shared_workspace, *options, parts, "both-modes", **AS_ROOT)
    hand_over(shared_workspace.path / profile.project)
    assert profile.total == about(150)
    assert profile.one("select self from modules where module = 'libc.so.6'")["self"] == about(150)


def test_a_program_that_keeps_to_milliseconds_is_not_misreported(shared_workspace, parts):
    for measurement in ("fprof", "fprof", "overview"):
        profile = profile_of(shared_workspace, measurement, parts, "in-step")
        totals = cpu_by_function(profile, "total")
        share = totals["short_phase"] / (totals["short_phase"] + totals["long_phase"])
        assert share == approx(float(profile.result.stdout), abs=0.07)


@pytest.mark.parametrize(
    "options, nominal, variation",
    [([], 1, 0.05), (["-s2ms,20%", "-s4ms,"], 4, 0.2), (["-s2ms", "-s,0"], 2, 0)],
)
def test_each_run_draws_its_period(workspace, options, nominal, variation):
    workspace.caliper("fprof", "--no-report", "--repeat", 5, *options, "true")
    with contextlib.closing(sqlite3.connect(workspace.path / "profile.caliper")) as project:
        periods = {row[0] for row in project.execute("select period from metrics")}
    assert (len(periods) > 1) == (variation > 0)
    for period in periods:
        assert variation / 5 - 1e-6 <= abs(period / (nominal * MS) - 1) <= variation + 1e-6


def test_prim_cutoff_ends_the_waits(shared_workspace):
    profile = profile_of(shared_workspace, "cstack", shared_workspace.compile("waits.c"))
    report = ["report", "--tables", "waits", profile.project, "--prim-cutoff"]
    n_waits = len(profile.query("select * from waits"))
    assert f"{n_waits - 2} more rows" in shared_workspace.caliper(*report, "99,100,2").stdout
    assert "more rows" not in shared_workspace.caliper(*report, "0").stdout
