"""Where perf_event_open is denied, timers in a preloaded library take the samples."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from profiles import MS, Profile, process_state, wait_until
from pytest import approx
from support import ordinary_user

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
LOST = "[lost samples]"


def about(milliseconds):
    """A CPU time. On a busy machine a thread can run for a while between the kernel's ticks."""
    return approx(milliseconds * MS, rel=0.15, abs=40 * MS)


class Denied:
    """Measures under a seccomp filter that denies perf events, as a container's does."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.filter = workspace.compile("deny-perf.c")
        self.touchy = workspace.compile("touchy.c", "-Wl,-z,now")
        self.lives = workspace.compile("lives.c")

    def profile(self, measurement="scgprof"):
        profile = Profile(self.workspace)
        profile.command[:2] = [self.filter, "caliper", measurement]
        return profile

    def measure(self, *arguments, measurement="scgprof", **options):
        profile = self.profile(measurement)
        profile.result = self.workspace.run(*profile.command, *arguments, **options)
        return profile

    def refusal(self, *arguments):
        profile = self.measure(*arguments, status=125)
        assert not (self.workspace.path / profile.project).exists()
        assert "seccomp" in profile.result.stderr and "PERFMON" in profile.result.stderr
        return profile.result.stderr


@pytest.fixture(scope="module")
def denied(shared_workspace):
    return Denied(shared_workspace)


def told(profile):
    """The figures that the program printed, by their names."""
    lines = [line.split() for line in profile.result.stdout.splitlines()]
    return {words[0]: int(words[-1]) for words in lines if words[-1].isdigit()}


def totals(profile, metric):
    rows = profile.query(f"select function, total from functions where metric = '{metric}'")
    return {row["function"]: row["total"] for row in rows}


def tree(profile):
    return profile.query("select process, origin, self, command from process_tree")


def test_a_known_split_is_found(denied):
    profile = denied.measure(denied.touchy, "split")
    truth, found = told(profile), profile.costs("total")
    assert profile.quality["samples"] >= 400  # 1,000, unless the kernel ticks at only 100 Hz
    for name, time in truth.items():
        assert found[name] / profile.total == approx(time / sum(truth.values()), abs=0.05)
    run = profile.one("select user, system from runs")
    assert profile.total == approx(run["user"] + run["system"], rel=0.01)
    assert profile.callers("large") <= {"split", "main"}
    profile.assert_whole_stacks()


def test_system_calls_are_never_cut_short(denied):
    profile = denied.measure(denied.touchy, "pipes", measurement="overview")
    assert told(profile) == {"interrupted": 0, "short": 0}
    assert totals(profile, "cpu")["pipes"] == about(400)


@pytest.mark.parametrize("measurement", ["overview", "fprof", "scgprof", "cstack"])
def test_each_measurement_has_stacks_and_says_why_it_used_timers(denied, measurement):
    profile = denied.measure(denied.lives, "threads", measurement=measurement)
    assert totals(profile, "cpu")["named_worker"] == about(300)
    assert {"left", "right"} <= {row["thread"] for row in profile.query("select * from threads")}
    profile.assert_whole_stacks()

    label = profile.diagnostics()["timers-used"]
    assert "seccomp" in label["message"] and "Timers" in label["message"]
    assert "PERFMON" in label["remedy"]
    report = denied.workspace.caliper("report", profile.project).stdout
    assert "timers in the program took the samples" in report
    if measurement == "overview":
        assert "needs perf events" in report


def test_info_shows_sampling_as_limited(denied):
    def sampling(*before):
        text = denied.workspace.run(*before, "caliper", "info", "--format", "csv").stdout
        return next(line for line in text.splitlines() if line.startswith("CPU sampling"))

    assert "limited" in sampling(denied.filter) and "seccomp" in sampling(denied.filter)
    assert "limited" not in sampling()


def test_time_in_the_kernel_goes_to_its_caller(denied):
    profile = denied.measure(denied.lives, "system")
    assert profile.costs("total")["system_calls"] == about(400)


def test_short_threads_are_accounted_for(denied):
    profile = denied.measure(denied.lives, "brief")
    run = profile.one("select user, system from runs")
    assert profile.total == approx(run["user"] + run["system"], rel=0.05)
    assert profile.costs("self")["[too short to sample]"] > 200 * MS
    assert "too-short" in profile.diagnostics()


def test_forks_and_execs(denied):
    forked = denied.measure(denied.lives, "fork")
    assert [(row["origin"], row["self"]) for row in tree(forked)] == [
        ("start", about(100)),
        ("fork", about(150)),
    ]
    daemon = denied.measure("--wait-for-children", denied.lives, "daemon")
    assert daemon.costs("total")["daemonize"] == about(150)
    from_thread = denied.measure(denied.lives, "thread-exec")
    assert (tree(from_thread)[-1]["origin"], tree(from_thread)[-1]["self"]) == ("exec", about(150))
    for profile in forked, daemon, from_thread:
        profile.assert_whole_stacks()


def test_every_way_of_starting_a_program_is_followed(denied):
    profile = denied.measure(denied.touchy, "children")
    prefix = f"{denied.touchy} child "
    ways = {row["command"].removeprefix(prefix): row["self"] for row in tree(profile)}
    for way in "execve vfork execle execlp fexecve posix_spawn system popen".split():
        assert ways[way] == about(100)
    assert profile.costs("total")["work"] > 500 * MS
    profile.assert_whole_stacks()


def test_the_library_stays_out_of_the_stacks(denied):
    profile = denied.measure(denied.touchy, "children", measurement="cstack")
    rows = profile.query("select * from functions where module like '%caliper%'")
    assert [row for row in rows if row["total"] != row["self"]] == []
    assert totals(profile, "blocked")["main"] > 700 * MS


def test_a_new_pid_namespace_is_left_alone(denied):
    command = ["unshare", "--user", "--pid", "--fork", denied.touchy, "child"]
    if denied.workspace.run(*command, status=None).returncode != 0:
        pytest.skip("users may not make namespaces")
    profile = denied.measure(*command, measurement="overview")
    assert "ld.so" not in profile.result.stderr
    assert totals(profile, "cpu")[LOST] == about(100)
    assert "namespace" in profile.diagnostics()["unexplained-time"]["message"]


def test_libraries_that_come_and_go(denied):
    workspace = denied.workspace
    shapes = workspace.compile("stack-shapes.c")
    first = workspace.compile("plugin.c", "-shared", "-fPIC", output="first.so")
    second = shutil.copy(first, first.with_name("second.so"))
    profile = denied.measure(shapes, "plugins", first, second)
    modules = {row["module"]: row["self"] for row in profile.query("select * from modules")}
    assert (modules["first.so"], modules["second.so"]) == (about(150), about(150))
    profile.assert_whole_stacks()
    denied.measure(shapes, "generated").assert_whole_stacks()


def test_the_program_sees_what_it_would_unmeasured(denied):
    workspace = denied.workspace
    workspace.write("own.c", "int nothing;")
    own = workspace.compile("own.c", "-shared", "-fPIC", output="own.so")
    script = "env | sort; ls /proc/self/fd; grep -c own.so /proc/self/maps; trap; kill -TERM $$"
    for shell, extra in ("sh", {}), ("sh", {"LD_PRELOAD": own}), ("bash", {"LD_PRELOAD": own}):
        command = ["env", shell, "-c", script]
        env = {**workspace.env, **extra}
        plain = workspace.run(*command, env=env, status=-signal.SIGTERM)
        profile = denied.measure(*command, env=env, status=128 + signal.SIGTERM)
        assert profile.result.stdout == plain.stdout
        assert "ld.so" not in profile.result.stderr


def test_threads_that_block_every_signal_are_sampled(denied):
    profile = denied.measure(denied.touchy, "pool")
    costs = profile.costs("total")
    assert (costs["posix_worker"], costs["c11_worker"]) == (about(100), about(100))
    assert profile.callers("posix_worker") == profile.callers("c11_worker")


def test_a_program_with_a_handler_gets_only_its_own_signals(denied):
    assert denied.measure(denied.touchy, "handlers").costs("total")["work"] == about(200)


@pytest.mark.parametrize("deed, code", [("take", "signal-taken"), ("block", "unexplained-time")])
def test_time_without_the_signal_is_shown_as_lost(denied, deed, code):
    profile = denied.measure(denied.touchy, deed)
    assert profile.costs("self")[LOST] == about(200)
    assert "SIGURG" in profile.diagnostics()[code]["message"]


def test_nearly_full_stacks_survive(denied):
    profile = denied.measure(denied.touchy, "stacks")
    assert profile.costs("total")["fill_stack"] == about(100)
    assert profile.costs("total")["work"] == about(300)


def test_sanitized_and_cpp_programs(denied):
    source = """#include "spin.h"
        #include <thread>
        NOINLINE void in_thread () { SPIN (150); }
        int main () { std::thread (in_thread).join (); }"""
    denied.workspace.write("sanitized.cpp", source)
    profile = denied.measure(denied.workspace.compile("sanitized.cpp", "-fsanitize=address"))
    assert profile.costs("total")["in_thread()"] == about(150)


def test_waits_have_their_lengths_objects_and_holders(denied):
    profile = denied.measure(denied.workspace.compile("waits.c"), measurement="cstack")
    blocked = totals(profile, "blocked")
    waits = {name: time for name, time in told(profile).items() if name.startswith("on_")}
    assert len(waits) > 15
    del waits["on_child"]  # its child sleeps in that function too
    for name, time in waits.items():
        assert blocked[name] == approx(time, rel=0.15), name
    assert profile.query("select * from waits where kind = 'mutex' and object like '%big_lock'")
    assert "hold_asleep" in json.dumps(profile.query("select * from holders"))


def test_short_waits_add_up_to_the_schedulers_count(denied):
    profile = denied.measure(denied.touchy, "waits", measurement="cstack")
    truth, blocked = told(profile), totals(profile, "blocked")
    rows = profile.query("select metric, total from metrics")
    metrics = {row["metric"]: row["total"] for row in rows}
    assert metrics["blocked"] == approx(sum(truth.values()), rel=0.1)
    assert metrics["wall"] == approx(profile.one("select wall from runs")["wall"], rel=0.1)
    share = blocked["doze"] / (blocked["doze"] + blocked["nap"])
    assert share == approx(truth["doze"] / sum(truth.values()), abs=0.2)


def test_a_wait_in_a_library_that_no_sample_saw(denied):
    denied.workspace.write("rest.c", "#include <unistd.h>\nint rest () { return !usleep (3e5); }")
    library = denied.workspace.compile("rest.c", "-shared", "-fPIC", output="rest.so")
    profile = denied.measure(denied.touchy, "plugin", library, measurement="cstack")
    assert totals(profile, "blocked")["main"] == about(300)
    assert "too-short" not in profile.diagnostics()


def test_programs_that_cannot_be_served_are_refused_or_named(denied):
    workspace = denied.workspace
    static = workspace.compile("lives.c", "-static", output="static")
    assert "linked statically" in denied.refusal(static, "spin")

    profile = denied.measure("sh", "-c", f"{static} spin; {denied.lives} spin")
    assert str(static) in profile.diagnostics()["unsampled-program"]["message"]
    assert profile.costs("self")[LOST] == about(150)
    assert profile.costs("total")["in_child"] == about(150)

    loader = next(
        word for word in workspace.run("ldd", denied.lives).stdout.split() if "/ld-" in word
    )
    copy = shutil.copy(loader, workspace.path / "other-loader")
    other = workspace.compile("lives.c", f"-Wl,--dynamic-linker={copy}", output="other")
    assert "another C library" in denied.refusal(other, "spin")

    header = bytearray(denied.lives.read_bytes())
    header[4] = 1  # ELFCLASS32
    other.write_bytes(header)
    assert "32-bit" in denied.refusal(other)


@pytest.mark.skipif(not ordinary_user(), reason="needs root")
def test_a_setuid_program_is_refused(denied):
    program = shutil.copy(denied.lives, denied.workspace.path / "setuid")
    os.chown(program, ordinary_user()["user"] - 1, -1)
    os.chmod(program, 0o4755)
    assert "gains privileges" in denied.refusal(program, "spin")


def test_attaching_is_refused(denied):
    with denied.workspace.start("cat", **PIPES) as target:
        assert "start the program with caliper" in denied.refusal(target.pid)


def test_a_program_that_dies_in_the_loader_is_not_a_silently_empty_run(denied):
    workspace = denied.workspace
    gone = workspace.compile("plugin.c", "-shared", "-fPIC", output="gone.so")
    program = workspace.compile("lives.c", "-Wl,--no-as-needed", str(gone), output="needy")
    gone.unlink()
    assert "timers-not-started" in denied.measure(program, status=127).diagnostics()


def test_a_program_that_overwrites_the_shared_memory_leaves_a_run(denied):
    profile = denied.measure(denied.touchy, "scribble", measurement="overview", status=None)
    assert profile.status == "complete"


def test_a_paused_collector_counts_its_losses(denied):
    profile = denied.profile()
    script = "echo ready; read go; for i in $(seq 600); do env true; done; echo done; read go"
    with denied.workspace.start(*profile.command, "sh", "-c", script, **PIPES) as caliper:
        assert caliper.stdout.readline() == "ready\n"
        caliper.send_signal(signal.SIGSTOP)
        wait_until(lambda: process_state(caliper.pid) == "T")
        print(file=caliper.stdin, flush=True)
        assert caliper.stdout.readline() == "done\n"
        caliper.send_signal(signal.SIGCONT)
        caliper.communicate("\n")
    assert caliper.returncode == 0
    if os.cpu_count() <= 8:  # more CPUs have a larger buffer
        assert "lost-events" in profile.diagnostics()


def test_the_program_outlives_a_killed_collector(denied):
    script = f"echo ready; read go; {denied.touchy} children; {denied.lives} threads; echo $?"
    command = [*denied.profile().command, "sh", "-c", script]
    with denied.workspace.start(*command, **PIPES, stderr=subprocess.PIPE) as caliper:
        assert caliper.stdout.readline() == "ready\n"
        caliper.kill()
        caliper.wait()
        assert caliper.communicate("\n") == ("0\n", "")
