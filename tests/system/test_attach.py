"""Measuring processes that are already running, and for a set time."""

import json
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from profiles import MS, Profile, process_state, wait_until
from pytest import approx
from wait_support import assert_states_add_up, profile_of, running, thread_states


@pytest.fixture(scope="module")
def switching(shared_workspace):
    return shared_workspace.compile("switching.c")


@pytest.fixture
def stuck(shared_workspace, switching):
    """A thread that spins with a lock, one that waits for it, two idle ones, and the first."""
    with running(shared_workspace, switching, "stuck", 2) as process:
        wait_until(lambda: is_starved(process.pid))
        yield process


def is_starved(pid):
    calls = [(task / "syscall").read_text() for task in Path(f"/proc/{pid}/task").iterdir()]
    return any(call.split()[2:4] == ["0x80", "0x2"] for call in calls)


def cpu_time(pid):
    """By the process's own clock, which includes the threads that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 1000 * MS // os.sysconf("SC_CLK_TCK")


def start_attached(profile, *arguments, **options):
    """The collector, once its run has begun."""
    caliper = profile.workspace.start(*profile.command, *arguments, **options)
    names = Path(f"/proc/{caliper.pid}/task")
    wait_until(lambda: any(name.read_text() == "keeper\n" for name in names.glob("*/comm")))
    return caliper


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


@pytest.mark.parametrize("measurement", ["fprof", "scgprof", "cstack", "overview"])
def test_attaching_measures_the_existing_threads(shared_workspace, stuck, measurement):
    before = cpu_time(stuck.pid)
    profile = profile_of(shared_workspace, measurement, "-e", "400ms", stuck.pid)
    used = cpu_time(stuck.pid) - before
    run = profile.one("select * from runs")
    churn = profile.one("select total from functions where metric = 'cpu' and function = 'churn'")

    assert stuck.poll() is None
    assert run["command"].endswith("switching stuck 2") and run["exit_code"] is None
    assert run["wall"] >= 400 * MS
    assert churn["total"] == approx(run["user"] + run["system"], rel=0.1, abs=30 * MS)
    assert 0 < churn["total"] < used + 20 * MS
    assert profile.callers("churn") == {"hold_for_ever"}
    profile.assert_whole_stacks()


def test_attached_waits_have_objects_and_holders(shared_workspace, stuck):
    profile = profile_of(shared_workspace, "cstack", "-e", "1", stuck.pid)
    holder = profile.query("select * from holders")[0]

    assert (holder["object"], holder["function"]) == ("mutex@shared_lock", "starve")
    assert holder["holder"].startswith("holder (") and holder["holder_function"] == "churn"
    assert len(thread_states(profile)) == 5
    assert_states_add_up(profile)


def test_traps_attaches(workspace):
    script = "print('ready', flush=True)\nwhile True: b'x' * 50_000_000"
    with running(workspace, "python3", "-c", script) as python:
        profile = profile_of(workspace, "traps", "-e", "300ms", python.pid)
    assert profile.query("select * from data_objects")[0]["kind"] == "heap"


def test_a_long_sleep_counts_for_the_attached_time(shared_workspace, switching):
    with running(shared_workspace, switching, "sleep", 15) as sleeper:
        wait_until(lambda: process_state(sleeper.pid) == "S")
        profile = profile_of(shared_workspace, "cstack", "-e", "3", sleeper.pid)
    wait = profile.one("select * from waits")
    wall = profile.one("select wall from runs")["wall"]

    assert wall >= 3000 * MS
    assert (wait["object"], wait["blocked"]) == ("sleep", approx(wall, rel=0.02))
    assert "too-short" not in profile.diagnostics()


@pytest.mark.parametrize("is_replaced", [False, True])
def test_program_that_was_deleted_keeps_its_names(workspace, is_replaced):
    program = workspace.compile("switching.c")
    with running(workspace, program, "stuck", 0) as process:
        program.unlink()
        if is_replaced:
            workspace.compile("lives.c", output=program.name)
        profile = profile_of(workspace, "cstack", "-e", "300ms", process.pid)
    assert profile.callers("churn") == {"hold_for_ever"}
    assert profile.callers("await_order")
    profile.assert_whole_stacks()


def test_short_threads_agree_with_the_kernel(shared_workspace, switching):
    profile = Profile(shared_workspace)
    profile.command[1] = "overview"
    with running(shared_workspace, switching, "short", 1000) as process:
        before = cpu_time(process.pid)
        with start_attached(profile, process.pid, preexec_fn=few_descriptors) as caliper:
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "ready\n"
            caliper.terminate()
        assert caliper.returncode == 0 and process.poll() is None
        used = cpu_time(process.pid) - before
    costs = profile.query("select function, total from functions where metric = 'cpu'")
    totals = {row["function"]: row["total"] for row in costs}

    cpu = profile.one("select total from metrics where metric = 'cpu'")["total"]
    assert cpu == approx(used, rel=0.05)
    assert totals["work_briefly"] + totals["[too short to sample]"] == approx(2000 * MS, rel=0.15)
    assert len(thread_states(profile)) == 1001


def test_attaching_amid_new_threads_counts_nothing_twice(shared_workspace, switching):
    with running(shared_workspace, switching, "endless") as process:
        profile = profile_of(shared_workspace, "cstack", "-e", "500ms", process.pid)
    brief = [thread for thread in thread_states(profile).values() if thread["name"] == "brief"]
    run = profile.one("select * from runs")
    sampled = "select total from functions where metric = 'cpu' and function = 'work_briefly'"

    assert len(brief) > 4
    assert 0 < profile.one(sampled)["total"] < run["user"] + run["system"] + 20 * MS


def test_too_few_descriptors_leave_threads_out_and_say_so(shared_workspace, switching):
    with running(shared_workspace, switching, "idle", 100) as process:
        options = {"preexec_fn": few_descriptors}
        profile = profile_of(shared_workspace, "cstack", "-e", "200ms", process.pid, **options)
    message = profile.diagnostics()["threads-left-out"]["message"]
    assert message.startswith(f"Only {len(thread_states(profile))} of the 101 threads")
    assert profile.callers("await_order")


def test_several_processes_are_measured_until_the_last_ends(workspace):
    script = "echo ready; read line; sleep 0.2"
    profile = Profile(workspace)
    profile.command[1] = "cstack"
    with running(workspace, "sh", "-c", script) as one, running(
        workspace, "sh", "-c", script
    ) as two:
        with start_attached(profile, one.pid, two.pid, one.pid) as caliper:
            for process in one, two:
                assert caliper.poll() is None
                process.stdin.close()
                process.wait(60)
            assert caliper.wait(60) == 0
    attached = profile.query("select distinct pid from process_tree where origin = 'attach'")

    assert sorted(row["pid"] for row in attached) == sorted([one.pid, two.pid])
    sleeps = [thread for thread in thread_states(profile).values() if thread["name"] == "sleep"]
    assert [thread["blocked"] > 190 * MS for thread in sleeps] == [True, True]


def test_repeats_attach_again(shared_workspace, stuck):
    profile = profile_of(shared_workspace, "fprof", "-e", "50ms", "--repeat", 3, stuck.pid)
    assert profile.one("select count(*) n, count(distinct group_id) groups from runs") == {
        "n": 3,
        "groups": 1,
    }


def test_duration_leaves_a_launched_program_running(workspace):
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "capture_output": False}
    command = ["sh", "-c", "exec sleep 100 2>&-"]
    profile = profile_of(workspace, "cstack", "-e", "300ms", *command, **streams)
    pid = int(re.search(r"left running, as process (\d+)", profile.result.stderr)[1])
    try:
        assert process_state(pid) == "S"
    finally:
        os.kill(pid, signal.SIGKILL)
    assert profile.status == "complete"
    assert profile.one("select wall from runs")["wall"] >= 300 * MS


def test_snapshot_prints_every_stack_and_stores_nothing(shared_workspace, stuck):
    text = shared_workspace.caliper("cstack", "-e", "0", stuck.pid).stdout
    headings = dict(re.findall(r"Thread \d+ \((\w+)\): (.*)", text))
    holder = re.search(r"Thread (\d+) \(holder\)", text)[1]

    assert text.count("Thread ") == 5
    assert headings == {
        "switching": "blocked on pipe@switching fd 0",
        "idle": "blocked on condition-variable@never",
        "holder": "running",
        "starved": f"blocked on mutex@shared_lock, held by thread {holder}",
    }
    assert not (shared_workspace.path / "profile.caliper").exists()

    stacks = json.loads(shared_workspace.caliper("-e0", "--format", "json", stuck.pid).stdout)
    functions = [frame["function"] for frame in stacks[f"thread-{holder}"]]
    assert functions[functions.index("churn") + 1] == "hold_for_ever"
    assert stacks[f"thread-{stuck.pid}"][-1]["function"] == "_start"


def test_snapshot_that_may_not_read_memory_says_why(shared_workspace, stuck):
    deny = shared_workspace.compile("deny-perf.c", "-DDENIED=SYS_process_vm_readv")
    result = shared_workspace.run(deny, "caliper", "cstack", "-e", "0", stuck.pid)

    assert "blocked on pipe@switching fd 0" in result.stdout and "await_order" not in result.stdout
    assert "process_vm_readv" in result.stderr


def test_snapshot_of_a_stopped_process(shared_workspace, stuck):
    stuck.send_signal(signal.SIGSTOP)
    tasks = [task.name for task in Path(f"/proc/{stuck.pid}/task").iterdir()]
    wait_until(lambda: all(process_state(tid) == "T" for tid in tasks))
    text = shared_workspace.caliper("cstack", "-e", "0", stuck.pid).stdout

    assert "hold_for_ever" in text and "await_order" in text
    assert process_state(stuck.pid) == "T"


def refusal(workspace, *arguments):
    message = workspace.caliper(*arguments, status=125).stderr
    assert not (workspace.path / "profile.caliper").exists()
    return message


def test_process_that_is_gone_is_refused(workspace):
    with workspace.start("true") as ended:
        wait_until(lambda: process_state(ended.pid) == "Z")
        assert f"Process {ended.pid} has ended" in refusal(workspace, ended.pid)
    assert f"There is no process {ended.pid}" in refusal(workspace, "cstack", ended.pid)
    assert "There is no process" in refusal(workspace, "cstack", "9" * 30)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_somebody_elses_process_is_refused(workspace):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as roots:
        assert "belongs to the user root" in refusal(workspace, "fprof", roots.pid)


def test_misuse_is_refused(shared_workspace, stuck):
    tid = min(set(os.listdir(f"/proc/{stuck.pid}/task")) - {str(stuck.pid)})
    for arguments, message in [
        ([tid], f"Its process is {stuck.pid}"),
        ([stuck.pid, "-e", "1"], "Options go before the PIDs"),
        (["--env", "A=1", stuck.pid], "not for a PID"),
        (["fprof", "-e", "0", stuck.pid], "cstack -e 0 PID"),
        (["cstack", "-e", "0", "true"], "cstack -e 0 PID"),
        (["-e", "1", "--repeat", "2", "true"], "leaves the program running"),
    ]:
        assert message in refusal(shared_workspace, *arguments)
