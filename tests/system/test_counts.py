"""fcount, cgprof and fcover, on programs whose calls are known."""

import json
import os
import platform
import re
import signal
import subprocess
from collections import Counter

import pytest

from support import PROGRAMS

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="patches x86-64 code")

ROUNDS = 50000
N = 4 * ROUNDS
ARCS = {
    ("work", "tiny"): N,
    ("calls_at_once", "tiny"): N,
    ("calls_pointer", "tiny_too"): N,
    ("work", "reads_global"): N,
    ("loops_around_call", "reads_global"): N,
    ("work", "loops_to_entry"): N,
    ("work", "calls_at_once"): N,
    ("work", "calls_pointer"): N,
    ("work", "loops_around_call"): N,
    ("work", "recurses"): N,
    ("recurses", "recurses"): 3 * N,
    ("work", "interprets"): N,
    ("work", "has_cold_part"): N,
    ("has_cold_part", "rare"): N // 10,
}
CALLS = sum((Counter({callee: n}) for (_, callee), n in ARCS.items()), Counter(work=4, main=1))


def measure(workspace, measurement, *command, **options):
    return workspace.caliper(measurement, "--no-report", *command, **options)


def counts(workspace, where="1", metric="calls", *arguments):
    sql = f"SELECT function, sum(self) AS n FROM functions WHERE metric = '{metric}' AND {where}"
    rows = workspace.query(sql + " GROUP BY function", *arguments)
    return {row["function"]: row["n"] for row in rows}


def arcs(workspace):
    rows = workspace.query("SELECT caller, callee, value FROM calls WHERE metric = 'calls'")
    return {(row["caller"], row["callee"]): row["value"] for row in rows}


def only(found, wanted):
    return {key: found.get(key) for key in wanted}


def problems(workspace):
    sql = "SELECT code FROM diagnostics WHERE severity != 'note' AND code LIKE '%count%'"
    return {row["code"] for row in workspace.query(sql)}


@pytest.mark.parametrize(
    "build",
    [
        *(
            f"{compiler} {level}"
            for compiler in ["gcc", "clang"]
            for level in ["-O0", "-O2", "-Os"]
        ),
        "gcc -O2 -fcf-protection -no-pie -fno-pie",
        "gcc -Os -static",
        "clang -Os -fcf-protection -fuse-ld=lld",
    ],
)
def test_counts_and_arcs_are_exact(workspace, build):
    compiler, *flags = build.split()
    program = workspace.compile("counted.c", *flags, compiler=compiler)
    image, output = program.read_bytes(), workspace.run(program, ROUNDS).stdout

    assert measure(workspace, "fcount", program, ROUNDS).stdout == output
    assert only(counts(workspace), CALLS) == CALLS
    assert measure(workspace, "cgprof", program, ROUNDS).stdout == output
    assert only(counts(workspace), CALLS) == CALLS
    assert only(arcs(workspace), ARCS) == ARCS
    assert program.read_bytes() == image


@pytest.mark.parametrize("measurement", ["fcount", "cgprof", "fcover"])
def test_awkward_entries_are_counted_or_listed(workspace, measurement):
    program = workspace.compile("awkward-entries.c")
    names = """short_loop far_loop loop_into_entry loop_with_call marked_loop compares_global last
               jumps_at_once tail_called passes_flags takes_flags comes_back""".split()
    wanted = {**dict.fromkeys(names, 10000), "plain": 25000}

    assert measure(workspace, measurement, program).stdout == workspace.run(program).stdout
    found = counts(workspace, metric="reached" if measurement == "fcover" else "calls")
    assert only(found, wanted) == (dict.fromkeys(wanted, 1) if measurement == "fcover" else wanted)
    left = workspace.query("SELECT function FROM not_counted WHERE module = 'awkward-entries'")
    assert {row["function"] for row in left} == {"table_to_entry", "one_byte"}
    assert found.get("one_byte") is None and found.get("table_to_entry") is None
    assert "too short to hold a jump" in workspace.caliper("report").stdout


@pytest.fixture(scope="module")
def life(shared_workspace):
    for name in ["libone.so", "libtwo.so"]:
        shared_workspace.compile("counted-plugin.c", "-shared", "-fPIC", output=name)
    shared_workspace.compile("counted-life.cpp", "-fnon-call-exceptions", output="life")
    return shared_workspace


@pytest.mark.parametrize("measurement", ["fcount", "cgprof"])
@pytest.mark.parametrize(
    "case, ticks", [("unwinding", 200), ("family", 6000303), ("crowd", 600000), ("plugins", 30)]
)
def test_programs_live_as_they_would(life, measurement, case, ticks):
    assert measure(life, measurement, "./life", case).stdout == life.run("./life", case).stdout
    assert counts(life)["tick"] == ticks
    assert not problems(life)


def test_each_thread_and_process_has_its_own_counts(life):
    measure(life, "fcount", "--module-default", "none", "./life", "family")
    assert len(life.query("SELECT * FROM processes")) == 7
    assert {row["module"] for row in life.query("SELECT module FROM modules")} == {"life"}
    last = life.query("SELECT tid FROM threads WHERE self > 3000000")[-1]["tid"]
    assert counts(life, "1", "calls", "--only-thread", last)["tick"] in (3000100, 3000101)


def test_libraries_are_counted_from_before_their_relocation(life):
    measure(life, "cgprof", "./life", "plugins")
    names = ["resolver", "constructor", "chosen", "plugin_run"]
    for module, loads in [("libone.so", 20), ("libtwo.so", 10)]:
        found = counts(life, f"module = '{module}'")
        found["resolver"] = found.get("resolver") or found["indirect"]
        assert only(found, names) == dict.fromkeys(names, loads)
    sql = "SELECT value FROM calls WHERE metric = 'calls' AND callee = 'tick' ORDER BY 1"
    assert [row["value"] for row in life.query(sql)] == [10, 20]

    measure(life, "fcount", "--module-exclude", "libone", "./life", "plugins")
    assert counts(life)["plugin_run"] == 10


@pytest.mark.parametrize("measurement", ["fcount", "cgprof"])
def test_signal_handlers_count_and_unwind_through_stubs(life, measurement):
    ticks, cut_backtraces = map(int, measure(life, measurement, "./life", "signals").stdout.split())
    assert (counts(life)["tick"], cut_backtraces) == (ticks, 0)


def test_counts_survive_a_crash(life):
    measure(life, "fcount", "./life", "crash", status=128 + signal.SIGKILL)
    assert counts(life)["tick"] == 1234


def test_program_outlives_the_collector(life):
    command = ["caliper", "cgprof", "-d", "killed.caliper", "./life", "outlives"]
    with life.start(*command, stdout=subprocess.PIPE) as collector:
        collector.stdout.readline()
        collector.kill()
        collector.wait()
        life.write("go", "")
        assert collector.stdout.read() == life.run("./life", "family").stdout


def test_program_that_needs_the_segment_register_gets_it(life):
    assert measure(life, "fcount", "./life", "segment").stdout == "42\n"
    assert problems(life) == {"counting-stopped"}


def test_surroundings_are_untouched(workspace):
    script = "env; ls /proc/self/fd; grep -E 'Sig[BIC]|TracerPid' /proc/self/status"
    command = ["sh", "-c", script]
    assert measure(workspace, "fcount", *command).stdout == workspace.run(*command).stdout
    assert {"env", "ls", "grep"} <= {
        r["process"] for r in workspace.query("SELECT * FROM processes")
    }


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a file of another user")
def test_set_user_id_program_keeps_its_privileges(workspace):
    program = workspace.path / "id"
    subprocess.run(["install", "-m", "4755", "-o", "daemon", "/usr/bin/id", program], check=True)
    command = ["sh", "-c", "./id -un; true"]
    assert measure(workspace, "fcount", *command).stdout == workspace.run(*command).stdout
    assert problems(workspace) == {"program-not-counted"}


def test_samples_in_stubs_keep_their_stacks(workspace):
    measure(workspace, "cgprof", "-s", "200us", workspace.compile("counted.c"), 1000000)
    quality = workspace.query("SELECT * FROM quality")[0]
    assert quality["truncated"] <= 2 + quality["samples"] / 200
    sampled = workspace.query("SELECT caller, callee FROM calls WHERE metric = 'cpu'")
    assert {(r["caller"], r["callee"]) for r in sampled if r["caller"] == "work"} <= set(ARCS)
    assert re.search(r"→ recurses +4,?000,?000 ", workspace.caliper("report").stdout)


def test_coverage_is_rolled_up_and_joined(workspace):
    program = workspace.compile("counted.c")
    measure(workspace, "fcover", program, ROUNDS)
    wanted = {**dict.fromkeys(CALLS, 1), "never_called": 0}
    assert counts(workspace, "file LIKE '%counted.c'", "reached") == wanted
    rows = workspace.query("SELECT * FROM coverage WHERE level = 'file'")
    assert [(row["reached"], row["unreached"]) for row in rows] == [(len(CALLS), 1)]
    assert re.search(r"\n +never_called +no ", workspace.caliper("report").stdout)
    assert "never_called" not in workspace.caliper("report", "-r", "file").stdout

    measure(workspace, "fcover", program, 0, "more")
    assert only(counts(workspace, "1", "reached"), ["tiny", "never_called"]) == {
        "tiny": 0,
        "never_called": 1,
    }
    workspace.caliper("merge", "1", "2")
    assert counts(workspace, "file LIKE '%counted.c'", "reached") == dict.fromkeys(wanted, 1)


def test_join_adds_up_coverage_and_lcov_has_it(workspace):
    program = workspace.compile("counted.c")
    lines = program.with_suffix(".c").read_text().splitlines()

    def exported():
        workspace.caliper("export", "--format", "lcov", "-o", "out.info")
        return set((workspace.path / "out.info").read_text().splitlines())

    measure(workspace, "fcover", "--join", program, 0, "more")
    line = lines.index("tiny (int x)") + 1
    assert {f"SF:{program}.c", f"FN:{line},tiny", "FNDA:0,tiny", "FNH:3"} <= exported()
    for rounds in 10, 0:
        measure(workspace, "fcover", "--join", program, rounds)
    assert {"FNDA:1,tiny", "FNDA:1,never_called", f"FNH:{len(CALLS) + 1}"} <= exported()

    measure(workspace, "fcount", program, 1)
    assert "fcover" in workspace.caliper("export", "-o", "out.info", status=2).stderr


def test_diff_of_counts_needs_no_repeats(workspace):
    program = workspace.compile("counted.c")
    for rounds in [1000, 1000, 1200]:
        measure(workspace, "fcount", program, rounds)
    same, more = (
        json.loads(workspace.caliper("diff", "--format", "json", run, "1").stdout) for run in "23"
    )
    assert (same["verdict"], more["verdict"]) == ("no-change", "slower")
    (rare,) = (row for row in more["functions"] if row["function"] == "rare")
    assert (rare["base"], rare["new"], rare["verdict"]) == (400, 480, "slower")


def test_diff_does_not_call_an_uncounted_function_gone(workspace):
    source = "__attribute__((noipa)) void f(void) { %s }\nint main(void) { f(); return 0; }"
    for number, body in enumerate(['__asm__ ("nop; nop; nop; nop");', ""]):
        workspace.write("shrinks.c", source % body)
        program = workspace.compile(
            "shrinks.c", "-Os", "-fno-reorder-functions", "-fcf-protection=none"
        )
        measure(workspace, "fcount", program)
        assert counts(workspace)["f"] == [1, None][number]
    changes = json.loads(workspace.caliper("diff", "--format", "json", "2", "1").stdout)
    assert "f" not in {row["function"] for row in changes["functions"]}


def callgrind_calls(path, module):
    """The calls of each named function of a module."""
    calls, caller_module, callee_module, callee = Counter(), "", "", ""
    for line in path.read_text().splitlines():
        key, _, value = line.partition("=")
        if key == "ob":
            caller_module = value
        elif key == "cob":
            callee_module = value
        elif key == "cfn":
            callee = value.split("'")[0]
        elif key == "calls":
            if module in (callee_module or caller_module) and not callee.startswith("0x"):
                calls[callee] += int(value.split()[0])
            callee_module = ""
    return calls


def test_sqlite_agrees_with_callgrind(workspace):
    command, sql = ["sqlite3", ":memory:"], (PROGRAMS / "workload.sql").read_text()
    oracle = [
        "valgrind",
        "-q",
        "--tool=callgrind",
        "--compress-strings=no",
        "--callgrind-out-file=out",
    ]
    output = workspace.run(*oracle, *command, input=sql).stdout
    expected = callgrind_calls(workspace.path / "out", "libsqlite3")

    assert measure(workspace, "fcount", *command, input=sql).stdout == output
    assert len(expected) > 300
    assert only(counts(workspace, "module LIKE 'libsqlite3%'"), expected) == expected


@pytest.mark.parametrize(
    "module, command",
    [
        ("sqlite3", ["sh", "-c", "sqlite3 :memory: < workload.sql"]),
        ("python3", ["python3", "-m", "ast", "/usr/lib/python3/dist-packages/pytest/__init__.py"]),
        ("cc1plus", ["g++", "-O2", "-S", "-o", "-", "small.cpp"]),
    ],
)
def test_large_programs_are_counted_and_unchanged(workspace, module, command):
    workspace.write("workload.sql", (PROGRAMS / "workload.sql").read_text())
    workspace.write("small.cpp", "#include <map>\nint f(std::map<int,int>&m){return m[1]++;}")
    output = workspace.run(*command).stdout

    assert measure(workspace, "cgprof", *command).stdout == output
    assert not problems(workspace)
    assert measure(workspace, "fcover", "--module-default", "all", *command).stdout == output
    rows = workspace.query(
        f"SELECT * FROM coverage WHERE level = 'module' AND name LIKE '%{module}%'"
    )
    assert sum(row["reached"] for row in rows) > 500
    for row in rows:
        assert (row["not_counted"] or 0) * 99 <= row["reached"] + row["unreached"]


@pytest.mark.parametrize("measurement", ["fcount", "cgprof"])
def test_counting_needs_no_perf_events(life, measurement):
    deny = life.compile("deny-perf.c")
    result = life.run(deny, "caliper", measurement, "--no-report", "./life", "family")
    assert result.stdout == life.run("./life", "family").stdout
    assert counts(life)["tick"] == 6000303
    assert not problems(life)


def test_simulation_gives_the_same_measurements(workspace):
    program, scale = workspace.compile("counted.c"), 500
    command = ["--source", "simulated", program, ROUNDS // scale]
    calls = {name: n // scale if n > scale else n for name, n in CALLS.items()}

    measure(workspace, "fcount", *command)
    assert only(counts(workspace), calls) == calls
    measure(workspace, "cgprof", *command)
    assert only(arcs(workspace), ARCS) == {arc: n // scale for arc, n in ARCS.items()}
    assert counts(workspace, "1", "instructions")["interprets"] > 10 * calls["interprets"]
    measure(workspace, "fcover", *command)
    wanted = {**dict.fromkeys(CALLS, 1), "never_called": 0}
    assert counts(workspace, "file LIKE '%counted.c'", "reached") == wanted
    assert {row["module"] for row in workspace.query("SELECT module FROM modules")} == {"counted"}
