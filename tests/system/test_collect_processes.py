"""Threads and children are followed, and all their CPU time is accounted for."""

import re
import shutil
import signal
import subprocess

import pytest
from profiles import KERNEL_HIDDEN, MS, Profile, about, measure, process_state, wait_until

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


@pytest.fixture(scope="module")
def lives(shared_workspace):
    return shared_workspace.compile("lives.c")


@pytest.fixture(scope="module")
def life(shared_workspace, lives):
    return lambda *arguments, options=(): measure(shared_workspace, *options, lives, *arguments)


def tree(profile):
    return profile.query("select process, pid, origin, status, self, command from process_tree")


def kernel_total(profile):
    row = profile.one("select user, system from runs")
    return row["user"] + row["system"]


def test_threads_have_their_names_and_times(life):
    profile = life("threads")
    times = {row["thread"]: row["self"] for row in profile.query("select * from threads")}
    assert (times["left"], times["right"]) == (about(150), about(150))
    assert profile.callers("in_child") == {"named_worker"}
    profile.assert_whole_stacks()


def test_fork(life):
    profile = life("fork")
    parent, child = tree(profile)
    assert (parent["origin"], parent["status"], parent["self"]) == ("start", "exit 0", about(100))
    assert (child["origin"], child["self"]) == ("fork", about(150))
    assert child["status"] in ("exit 7", None)  # only new kernels tell
    assert child["command"] == parent["command"]
    assert profile.callers("in_child") == {"forks"}
    profile.assert_whole_stacks()


def test_vfork(life):
    profile = life("vfork")
    assert tree(profile)[1]["self"] == about(150)
    assert profile.costs("total")["main"] == about(150)


def test_daemon_is_waited_for_on_request(life):
    profile = life("daemon", options=["--wait-for-children"])
    rows = tree(profile)
    assert [row["origin"] for row in rows] == ["start", "fork", "fork"]
    assert (rows[2]["status"], rows[2]["self"]) == ("exit 5", about(150))
    profile.assert_whole_stacks()


def test_run_ends_with_the_root(shared_workspace):
    profile = Profile(shared_workspace)
    script = "exec 3<&0; (read line <&3; echo alive) & exit 3"
    with shared_workspace.start(*profile.command, "sh", "-c", script, **PIPES) as caliper:
        assert caliper.wait(60) == 3
        caliper.stdin.close()
        assert caliper.stdout.read() == "alive\n"
    assert profile.status == "complete"


def test_children_that_nobody_waits_for_still_count(life):
    profile = life("unwaited")
    assert profile.total == about(450)
    assert "unexplained-time" not in profile.diagnostics()


def test_samples_split_at_an_exec(shared_workspace):
    first = shared_workspace.compile("lives.c", "-no-pie", output="first")
    second = shared_workspace.compile("lives.c", "-no-pie", "-O1", output="second")
    profile = measure(shared_workspace, first, "exec", second)
    before, after = tree(profile)
    assert (before["process"], before["self"]) == ("first", about(100))
    assert (after["process"], after["self"], after["pid"]) == ("second", about(150), before["pid"])
    assert (after["origin"], after["command"]) == ("exec", f"{second} spin")
    rows = profile.query(
        "select module, function from functions where function like 'in\\_%' escape '\\'"
    )
    assert {("first", "in_parent"), ("second", "in_child")} == {tuple(r.values()) for r in rows}


def test_exec_from_another_thread(life):
    profile = life("thread-exec")
    before, after = tree(profile)
    assert (after["origin"], after["status"], after["self"]) == ("exec", "exit 0", about(150))
    profile.assert_whole_stacks()


def test_a_file_is_one_module_in_every_process(shared_workspace, lives):
    profile = measure(shared_workspace, "sh", "-c", f"{lives} spin; {lives} spin; exit")
    assert profile.one("select self from modules where module = 'lives'")["self"] == about(300)


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_program_that_goes_while_it_runs(shared_workspace, lives, fate):
    program = shutil.copy(lives, lives.with_name(fate))
    profile = Profile(shared_workspace)
    with shared_workspace.start(*profile.command, program, "wait", **PIPES) as caliper:
        caliper.stdout.readline()
        program.unlink()
        if fate == "replaced":
            shutil.copy("/bin/true", program)
    assert profile.costs("self")["in_child"] == about(150)
    assert profile.callers("in_child") <= {"waits", "main"}
    profile.assert_whole_stacks()


def test_time_in_system_calls_shows(life):
    profile = life("system")
    assert profile.total == about(400)
    assert profile.one("select self from modules where module = '[kernel]'")["self"] == about(300)
    if KERNEL_HIDDEN:
        assert profile.costs("self")["[kernel, not sampled]"] == about(300)
        assert "perf_event_paranoid" in profile.diagnostics()["kernel-not-sampled"]["remedy"]


def test_short_threads_show_and_the_offered_rate_catches_them(life):
    profile = life("brief")
    assert profile.total == pytest.approx(kernel_total(profile), rel=0.05)
    assert profile.costs("self")["[too short to sample]"] > 200 * MS

    period = re.search(r"-s (\w+)", profile.diagnostics()["too-short"]["remedy"])[1]
    closer = life("brief", options=["-s", period, "--stack-size", 8])
    own = closer.costs("self")
    assert own["brief_worker"] + own.get("[lost samples]", 0) > 200 * MS


def test_losses_are_counted_and_no_thread_goes_missing(shared_workspace, lives):
    profile = Profile(shared_workspace)
    with shared_workspace.start(*profile.command, lives, "crowd", **PIPES) as caliper:
        caliper.stdout.readline()
        caliper.send_signal(signal.SIGSTOP)
        wait_until(lambda: process_state(caliper.pid) == "T")
        caliper.stdin.write("\n")
        caliper.stdin.flush()
        caliper.stdout.readline()
        caliper.send_signal(signal.SIGCONT)
    assert profile.one("select count(*) as n from threads where self > 0")["n"] >= 200
    assert profile.total == pytest.approx(kernel_total(profile), rel=0.05)
    assert profile.costs("self")["[lost samples]"] > 0
    assert {"lost-samples", "unexplained-time"} & set(profile.diagnostics())


def test_collector_in_a_time_namespace_keeps_up(shared_workspace, lives):
    shifted = "unshare --map-root-user --time --monotonic=-10 --fork".split()
    if shared_workspace.run(*shifted, "true", status=None).returncode != 0:
        pytest.skip("no time namespaces")
    profile = Profile(shared_workspace)
    shared_workspace.run(*shifted, *profile.command, lives, "threads")
    assert profile.costs("self")["in_child"] == about(300)


def test_little_locked_memory_gives_smaller_buffers(shared_workspace, lives):
    limited = ["sh", "-c", 'ulimit -l 64 && exec "$@"', "sh"]
    first, second = Profile(shared_workspace), Profile(shared_workspace)
    with shared_workspace.start(*limited, *first.command, lives, "wait", **PIPES) as caliper:
        caliper.stdout.readline()
        shared_workspace.run(*limited, *second.command, lives, "spin")
    for profile in first, second:
        assert "ulimit -l" in profile.diagnostics()["small-buffers"]["remedy"]
        assert profile.costs("self")["in_child"] > 0
