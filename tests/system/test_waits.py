"""cstack and overview, on programs that measure their own waits."""

import re

import pytest
from profiles import MS
from pytest import approx
from wait_support import assert_states_add_up, profile_of, thread_states, timed_waits

BUILDS = {
    "O0": ["-O0"],
    "O2": [],
    "frame-pointers": ["-fno-omit-frame-pointer"],
    "static": ["-static"],
}

OBJECTS = {
    "on_mutex": "mutex@big_lock",
    "on_member_mutex": "mutex@cache+0x8",
    "on_heap_mutex": "mutex@{heap}",
    "on_condition": "condition-variable@has_work",
    "on_rwlock": "rwlock@table_lock",
    "on_semaphore": "semaphore@tickets",
    "on_barrier": "barrier@meeting",
    "on_futex": "futex@own_futex",
    "on_join": "join@dawdler",
    "on_pipe": "pipe@waits fd {pipe}",
    "on_socket": "socket@waits fd {socket}",
    "on_connection": "socket@tcp to 127.0.0.1:{port}",
    "on_file": "file@{folder}/locked.txt",
    "on_poll": "poll-set@waits",
    "on_epoll": "poll-set@waits",
    "on_sleep": "sleep",
    "on_signal": "signal",
    "on_child": "child-process",
}


@pytest.fixture(scope="module", params=BUILDS)
def known(request, shared_workspace):
    program = shared_workspace.compile("waits.c", *BUILDS[request.param])
    return profile_of(shared_workspace, "cstack", program)


@pytest.fixture(scope="module")
def switching(shared_workspace):
    return shared_workspace.compile("switching.c")


def blocked_by_line(profile, *filters):
    sql = "select function, line, total from lines where metric = 'blocked' and total > 0"
    rows = profile.workspace.query(sql, *filters, profile.project)
    return {(row["function"], row["line"]): row["total"] for row in rows}


def test_each_wait_lands_on_its_object_and_line(known):
    facts = dict(line.split() for line in known.result.stderr.splitlines() if "caliper" not in line)
    waits = timed_waits(known)
    assert waits.keys() == OBJECTS.keys()
    for function, (line, time) in waits.items():
        name = OBJECTS[function].format(folder=known.workspace.path, **facts)
        found = blocked_by_line(known, "--only-object", name)
        assert found.get((function, line)) == approx(time, rel=0.05), name


def test_stacks_of_waits_are_whole(known):
    sql = "select function, total from functions where metric = 'blocked'"
    totals = {row["function"]: row["total"] for row in known.query(sql)}
    assert totals.get("[truncated]", 0) < totals["wait_for_one"] / 100
    for function in OBJECTS:
        assert known.callers(function) == {"wait_for_one"}


def test_states_add_up_to_each_lifetime(known):
    assert_states_add_up(known)


@pytest.mark.parametrize("lock", ["mutex@big_lock", "rwlock@table_lock"])
def test_holder_is_shown_with_what_it_did(known, lock):
    first = max(thread_states(known).items(), key=lambda item: item[1]["cpu"])[0]
    rows = known.query(f"select * from holders where object = '{lock}'")
    held = {row["holder_function"]: row["blocked"] for row in rows}
    waited = known.one(f"select blocked from waits where object = '{lock}'")["blocked"]

    assert {row["holder"] for row in rows} == {f"waits ({first})"}
    assert held["hold_asleep"] == approx(200 * MS, rel=0.3)
    assert held["hold_busily"] == approx(waited - 200 * MS, rel=0.3)


def test_short_waits_are_shared_out_without_bias(shared_workspace, switching):
    profile = profile_of(shared_workspace, "cstack", switching, "naps", 2000)
    found, waits = blocked_by_line(profile), timed_waits(profile)
    total = profile.one("select total from metrics where metric = 'blocked'")["total"]
    unseen = sum(time for (function, _), time in found.items() if function == "[no stack]")

    assert total == approx(sum(time for _, time in waits.values()), rel=0.05)
    for function, (line, time) in waits.items():
        assert -unseen - total / 20 < found[function, line] - time < total / 20
    assert unseen < total / 4
    assert_states_add_up(profile)


def test_rapid_switching_gives_no_impossible_stack(shared_workspace, switching):
    """The program fails if it sees an EINTR or a short write."""
    options = ["--wait-interval", "200us"]
    profile = profile_of(shared_workspace, "cstack", *options, switching, "stress", 2000)
    callers = {}
    for row in profile.query("select caller, callee from calls where metric = 'blocked'"):
        callers.setdefault(row["callee"], set()).add(row["caller"])

    for color in "red", "green", "blue":
        assert callers[f"{color}_inner"] == {f"{color}_middle"}
        assert callers[f"{color}_middle"] == {f"{color}_outer"}
        assert callers[f"{color}_outer"] == {"alternate"}
    possible = {"red_inner": "nanosleep", "green_inner": "select", "blue_inner": "take_turns"}
    for callee, its_callers in callers.items():
        for caller in its_callers & possible.keys():
            assert possible[caller] in callee
    assert_states_add_up(profile)


def test_threads_that_share_a_core_are_preempted(shared_workspace, switching):
    profile = profile_of(shared_workspace, "cstack", switching, "share")
    threads = thread_states(profile)
    delays = [line.split() for line in profile.result.stdout.splitlines()]

    assert len(delays) == 2
    for tid, delay in delays:
        thread = threads[int(tid)]
        assert thread["preempted"] == approx(int(delay), rel=0.05)
        assert thread["preempted"] > thread["cpu"] / 2
        assert thread["blocked"] < thread["lifetime"] / 100
    preempted = "select total from functions where metric = 'preempted' and function = 'compute'"
    assert profile.one(preempted)["total"] > 0.8 * sum(int(delay) for _, delay in delays)


@pytest.mark.parametrize("options", [[], ["-s", "1ms"]])
def test_cpu_time_is_right_whichever_period_overview_uses(shared_workspace, switching, options):
    """Where the timer is dear, the switching makes it coarse, unless a period is asked for."""
    script = f"{switching} stress 1000 & {switching} share; wait"
    profile = profile_of(shared_workspace, "overview", *options, "sh", "-c", script)
    compute = profile.one(
        "select total from functions where metric = 'cpu' and function = 'compute'"
    )
    is_coarse = "coarse-sampling" in profile.diagnostics()

    assert not (options and is_coarse)
    assert compute["total"] == approx(600 * MS, rel=0.3 if is_coarse else 0.15)


def test_idle_workers_come_last(shared_workspace, switching):
    script = f"sleep 0.5 | {switching} stuck 20"
    profile = profile_of(shared_workspace, "overview", "sh", "-c", script)
    waits = profile.query("select object, idle, threads, blocked from waits")
    order = [row["object"] for row in waits]
    pool = waits[order.index("condition-variable@never")]

    assert (pool["idle"], pool["threads"]) == (1, 20)
    assert pool["blocked"] == max(row["blocked"] for row in waits)
    assert order.index("mutex@shared_lock") < order.index("condition-variable@never")


def test_unreadable_process_has_durations_and_a_reason(shared_workspace, switching):
    profile = profile_of(shared_workspace, "cstack", switching, "private", 300)
    _, time = timed_waits(profile)["main"]
    unknown = profile.one("select * from waits where object = 'unknown'")

    assert (unknown["function"], unknown["blocked"]) == ("[no stack]", approx(time, rel=0.05))
    assert "undumpable" in profile.diagnostics()["waits-unreadable"]["message"]


def test_without_memory_reads_waits_keep_their_objects(workspace):
    deny = workspace.compile("deny-perf.c", "-DDENIED=SYS_process_vm_readv")
    result = workspace.run(deny, "caliper", "cstack", "sleep", "0.5")

    assert "process_vm_readv" in result.stderr
    assert "Waits are timed by the kernel" in result.stdout
    (sleep,) = workspace.query("select blocked from waits where object = 'sleep'")
    assert sleep["blocked"] > 475 * MS


def test_overview_is_the_default_and_has_everything(workspace):
    report = workspace.caliper(workspace.compile("waits.c")).stdout
    metrics = [row["metric"] for row in workspace.query("select metric from metrics")]
    figures = {row["name"]: row["value"] for row in workspace.query("select * from figures")}
    blocked = workspace.query("select total from metrics where metric = 'blocked'")[0]["total"]

    assert re.search(r"Measurement +overview", report)
    assert metrics == ["cpu", "blocked", "preempted", "wall"]
    for text in "hold_busily", "mutex@big_lock", "Event totals", "System usage", "Memory over time":
        assert text in report
    assert figures["waiting"] == approx(blocked, rel=0.05)
    assert figures["flock"] > 380 * MS
    assert figures["context-switches"] > len(OBJECTS)


@pytest.mark.parametrize("script", ["%s", "(%s); true"])
def test_states_add_up_in_a_pipe_that_preempts_its_writer(workspace, script):
    """The two ends of the subshell's pipe also share one timer, which overview makes coarse."""
    pipe = "dd if=/dev/zero bs=512 count=100000 status=none | gzip > /dev/null"
    assert_states_add_up(profile_of(workspace, "overview", "sh", "-c", script % pipe))
