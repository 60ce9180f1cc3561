"""-w and its kin. Only the tests' own processes are looked at."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from profiles import MS, Profile, wait_until
from pytest import approx
from support import AS_ROOT, hand_over
from wait_support import running

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
NAME = f"busy{os.getpid()}"
CPUS = sorted(os.sched_getaffinity(0))

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="measures the whole system")


@pytest.fixture(scope="module")
def program(shared_workspace):
    shared_workspace.compile("parts.c", output=NAME)
    return f"./{NAME}"


@pytest.fixture
def busy(shared_workspace, program):
    with running(shared_workspace, "taskset", "-c", CPUS[0], program, "endless") as process:
        yield process.pid


def measure_system(workspace, *options, measurement="fprof"):
    profile = Profile(workspace)
    profile.command[1] = measurement
    workspace.run(*profile.command, "-e", "0.4", *options, **AS_ROOT)
    hand_over(workspace.path / profile.project)
    return profile


def functions_of(profile, pid):
    sql = "select function from functions"
    rows = profile.workspace.query(sql, "--only-process", pid, profile.project)
    return {row["function"] for row in rows}


def processes(profile):
    return {row["process"] for row in profile.query("select * from threads")}


@pytest.mark.skipif(PARANOID <= 0, reason="anybody may")
def test_an_ordinary_user_is_told_the_cause_and_the_remedy(workspace):
    (line,) = workspace.caliper("overview", "-w", status=125).stderr.splitlines()
    assert f"perf_event_paranoid is {PARANOID}" in line and "perf_event_paranoid=0" in line
    assert not list(workspace.path.glob("*.caliper"))


@needs_root
def test_overview_gives_stacks_and_the_machines_usage(shared_workspace, busy):
    profile = measure_system(shared_workspace, "-w", "-p", NAME, measurement="overview")
    assert processes(profile) == {NAME}
    assert profile.callers("nest") == {"nest", "main"}
    profile.assert_whole_stacks()
    assert "waits" in profile.diagnostics()["sources-left-out"]["message"]
    assert profile.one("select value from figures where name = 'user-time'")["value"] > 0
    assert profile.query("select * from lines where text != ''") == []


@needs_root
def test_source_is_kept_on_request(shared_workspace, busy):
    profile = measure_system(shared_workspace, "-w", "-p", NAME, "--keep-source")
    assert profile.query("select * from lines where text like '%SPIN%'")


@needs_root
def test_a_program_that_starts_meanwhile_has_its_cpu_time(shared_workspace, program):
    profile = Profile(shared_workspace)
    command = [*profile.command, "--scope", "system", "-p", NAME]
    with shared_workspace.start(*command, stderr=subprocess.DEVNULL, **AS_ROOT) as caliper:
        try:
            wait_until(lambda: "keeper" in thread_names(caliper.pid))
            shared_workspace.run(program, "both-modes")
        finally:
            caliper.send_signal(signal.SIGINT)
    hand_over(shared_workspace.path / profile.project)
    assert caliper.returncode == 0
    totals = profile.costs("total")

    # On an overloaded machine samples are lost, and any of them may have been the program's.
    lost = profile.quality["lost"] * MS
    assert totals["main"] == approx(300 * MS, abs=90 * MS + lost)
    assert totals["work_in_kernel"] == approx(150 * MS, abs=50 * MS + lost)


def thread_names(pid):
    return [path.read_text().strip() for path in Path(f"/proc/{pid}/task").glob("*/comm")]


@needs_root
@pytest.mark.skipif(len(CPUS) < 2, reason="needs another CPU")
def test_only_the_given_cpus_are_measured(shared_workspace, busy):
    assert processes(measure_system(shared_workspace, "--cpus", CPUS[0], "-p", NAME)) == {NAME}
    assert processes(measure_system(shared_workspace, "--cpus", CPUS[1], "-p", NAME)) == set()


@needs_root
def test_the_cgroup_that_the_test_is_in(shared_workspace, busy):
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    paths = {controller: path for _, controller, path in lines}
    cgroup = paths.get("perf_event", paths.get(""))
    result = shared_workspace.caliper(
        "fprof", "-e1ms", "-pnone", "--cgroup", cgroup, "-dtry.caliper", status=None, **AS_ROOT
    )
    if "CONFIG_CGROUP_PERF" in result.stderr:
        pytest.skip("this kernel cannot")
    profile = measure_system(shared_workspace, "--cgroup", cgroup, "-p", NAME)
    assert "nest" in functions_of(profile, busy)


@needs_root
def test_coarser_attribution(shared_workspace, busy):
    by_process = measure_system(shared_workspace, "--scope", "system,attr-proc")
    assert "[no stack]" in functions_of(by_process, busy)
    assert "nest" not in functions_of(by_process, busy)
    assert processes(measure_system(shared_workspace, "--scope=system,attr-none")) == {
        "[all processes]"
    }


@needs_root
@pytest.mark.parametrize("excluded", [True, False])
def test_caliper_leaves_itself_out(shared_workspace, busy, excluded):
    profile = Profile(shared_workspace)
    options = ["-w", "-e0.4", "-s100us", "-pcaliper", f"-p{NAME}", f"--exclude-caliper={excluded}"]
    with shared_workspace.start(*profile.command, *options, **AS_ROOT) as caliper:
        pass
    hand_over(shared_workspace.path / profile.project)
    assert bool(profile.query(f"select * from threads where pid = {caliper.pid}")) != excluded


@needs_root
@pytest.mark.parametrize(
    "arguments, message",
    [
        ("cstack -w", "Use overview, fprof or scgprof"),
        ("fprof --cpus 9999", "no CPU 9999"),
        ("fprof --cgroup no/such", "There is no cgroup"),
    ],
)
def test_what_cannot_be_measured_is_refused(workspace, arguments, message):
    assert message in workspace.caliper(*arguments.split(), status=125, **AS_ROOT).stderr
