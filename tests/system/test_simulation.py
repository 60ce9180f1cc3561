"""Misses under Valgrind's simulation land where they were planted."""

import os
import re
import shutil
import signal
import socket
import subprocess

import pytest
from support import PROGRAMS

SIMULATED = ["--source", "simulated"]
GEOMETRY = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]


@pytest.fixture(scope="module")
def built(shared_workspace):
    shared_workspace.compile("planted.c")
    shared_workspace.compile("known-counts.c")
    return shared_workspace


def line_of(mark):
    lines = (PROGRAMS / "planted.c").read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if line.endswith(f"/* {mark} */"))


def totals(workspace):
    return {row["metric"]: row["total"] for row in workspace.query("select * from metrics")}


def costs(workspace, metric, column="self"):
    rows = workspace.query(f"select function, {column} from functions where metric = '{metric}'")
    return {row["function"]: row[column] for row in rows}


@pytest.mark.parametrize(
    "measurement, kind",
    [
        ("dcache", "matrix"),
        ("dtlb", "stride"),
        ("icache", "body"),
        ("itlb", "spread"),
        ("branch", "choice"),
    ],
)
def test_misses_land_where_they_were_planted(built, measurement, kind):
    result = built.caliper(measurement, *SIMULATED, "./planted", kind)
    assert "some 100 times slower" in result.stderr.splitlines()[0]
    assert "Simulated" in result.stdout.splitlines()[2]
    for table in "metrics", "figures", "cpu_metrics":
        assert built.query(f"select distinct source from {table}") == [{"source": "simulated"}]

    metric = f"{measurement}-misses"
    total, own = totals(built)[metric], costs(built, metric)
    top = built.query(f"select * from lines where metric = '{metric}' order by self desc")[0]
    assert (top["function"], top["line"]) == (f"{kind}_bad", line_of(measurement))
    assert top["self"] >= 0.9 * total
    assert own[f"{kind}_good"] < 0.07 * total
    callers = built.query(f"select * from calls where callee = '{kind}_bad'")
    values = {row["metric"]: row["value"] for row in callers if row["caller"] == "main"}
    assert (values[metric], values["calls"]) == (own[f"{kind}_bad"], 1)

    if measurement == "dtlb":
        # 4,096 pages are too many for the second level too.
        assert costs(built, "dtlb-walks")["stride_bad"] >= 32 * 4096
    if measurement == "itlb":
        assert costs(built, "itlb-l2-hits")["spread_bad"] > 0.9 * own["spread_bad"]
    if measurement == "branch":
        worst = built.query("select * from branches")[0]
        assert worst["line"] == line_of("branch")
        assert worst["taken"] == pytest.approx(150_000, rel=0.01)
        assert worst["rate"] == pytest.approx(50, abs=1)


def test_totals_are_those_of_callgrind(built):
    # Valgrind's options and folder are not in the program's environment, so the runs are alike.
    built.caliper("ecount", *SIMULATED, "./planted", "matrix")
    built.run(
        *("valgrind", "--tool=callgrind", "--cache-sim=yes", "--branch-sim=yes", *GEOMETRY),
        *("--callgrind-out-file=plain.out", "./planted", "matrix"),
    )
    text = (built.path / "plain.out").read_text()
    names, values = (re.search(f"^{key}: (.*)", text, re.M)[1] for key in ("events", "totals"))
    theirs = dict(zip(names.split(), map(int, values.split())))
    ours = totals(built)
    assert ours["instructions"] == theirs["Ir"]
    assert ours["dcache-misses"] == theirs["D1mr"] + theirs["D1mw"]
    assert ours["icache-misses"] == theirs["I1mr"]
    assert ours["branch-misses"] == theirs["Bcm"] + theirs["Bim"]

    [ratio] = built.query("select value from cpu_metrics where name = 'dcache-mpki'")
    assert ratio["value"] == pytest.approx(1000 * ours["dcache-misses"] / theirs["Ir"])


def test_threads_children_and_execs_count_once(built):
    built.caliper("ecount", *SIMULATED, "-m", "Instructions", "./known-counts", "family", 400_000)
    own = costs(built, "instructions")
    assert own["heavy"] == pytest.approx(4 * 300_000, abs=100)
    assert own["light"] == pytest.approx(4 * 100_000, abs=100)
    assert len(built.query("select distinct pid from processes")) == 2


def test_status_and_output_are_the_programs(built):
    result = built.caliper(
        "branch", *SIMULATED, "--no-report", "sh", "-c", "echo hello; exit 3", status=3
    )
    assert result.stdout == "hello\n"


def test_it_needs_no_perf_events(built):
    built.compile("deny-perf.c")
    built.run("./deny-perf", "caliper", "dcache", "./planted", "matrix")
    assert costs(built, "dcache-misses")["matrix_bad"] >= 512 * 512


def test_clang_with_a_library_beside_it(workspace):
    workspace.write("part.c", "int part (int n) { return n + 1; }")
    workspace.write("whole.c", "int part (int); int main (void) { return part (-1); }")
    workspace.compile("part.c", "-shared", output="libpart.so")
    workspace.compile("whole.c", "-L.", "-lpart", "-Wl,-rpath,$ORIGIN", compiler="clang")
    workspace.caliper("ecount", *SIMULATED, "./whole")
    [module] = workspace.query("select distinct path from modules where module = 'whole'")
    assert module["path"] == str(workspace.path / "whole")
    files = workspace.query(
        "select distinct file from functions where function in ('main', 'part')"
    )
    assert {row["file"].rpartition("/")[2] for row in files} == {"whole.c", "part.c"}


def test_an_unknown_instruction_is_reported(workspace):
    if "x86_64" not in workspace.run("uname", "-m").stdout:
        pytest.skip("needs x86-64")
    workspace.write("wide.c", 'int main (void) { __asm__ ("vpxord %zmm0, %zmm0, %zmm0"); }')
    result = workspace.caliper(
        "dcache", *SIMULATED, workspace.compile("wide.c"), status=128 + signal.SIGILL
    )
    assert "Valgrind does not know" in result.stderr


def test_a_program_that_a_signal_ends_keeps_its_figures(built):
    built.write(
        "forever.c", '#include <stdio.h>\nint main (void) { puts ("up"); fflush (0); for (;;); }'
    )
    built.compile("forever.c")
    process = built.start(
        "caliper", "ecount", *SIMULATED, "--no-report", "./forever", stdout=subprocess.PIPE
    )
    assert process.stdout.readline() == "up\n"
    process.terminate()
    process.communicate(timeout=120)
    assert costs(built, "instructions")["main"] > 0


@pytest.mark.parametrize(
    "options, kept",
    [
        (["--ibrp", "matrix_g*"], {"matrix_good"}),
        (["--ibrp", "matrix_bad", "--opcode-match", "load"], {"matrix_bad"}),
    ],
)
def test_code_filters(built, options, kept):
    built.caliper("dcache", *SIMULATED, *options, "./planted", "matrix")
    assert set(costs(built, "data-accesses")) == kept
    if "load" in options:
        assert totals(built)["data-accesses"] == pytest.approx(512 * 512, abs=4)


@pytest.mark.parametrize(
    "words, cause",
    [
        (["overview", "true"], "overview is never simulated"),
        (["ecount", "-m", "cycles", "true"], "cannot give “cycles”"),
        (["ecount", "-m", "instructions,page-faults", "true"], "cannot give “page-faults”"),
        (["dcache", "--dcache-data-profile", "true"], "cannot do --dcache-data-profile"),
        (["dcache", "1"], "Only a program that caliper starts"),
    ],
)
def test_what_cannot_be_simulated_is_refused(workspace, words, cause):
    assert cause in workspace.caliper(words[0], *SIMULATED, *words[1:], status=125).stderr
    assert not (workspace.path / "profile.caliper").exists()


def test_without_valgrind(workspace):
    env = {**workspace.env, "PATH": str(workspace.installed)}
    result = workspace.caliper("dcache", *SIMULATED, shutil.which("true"), env=env, status=125)
    assert "Install Valgrind" in result.stderr


def test_stop_keeps_the_figures_and_leaves_the_program_running(built):
    built.write(
        "lasting.c", '#include <stdio.h>\nint main (void) { puts ("up"); fflush (0); for (;;); }'
    )
    ours, theirs = socket.socketpair()
    with ours, theirs:
        process = built.start(
            *("caliper", "ecount", *SIMULATED, "--no-report", "--control-fd", theirs.fileno()),
            built.compile("lasting.c"),
            stdout=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
        )
        assert process.stdout.readline() == "up\n"
        ours.shutdown(socket.SHUT_WR)
        assert any("profile.caliper" in line for line in ours.makefile())
    pid = built.query("select pid from processes")[0]["pid"]
    try:
        assert costs(built, "instructions")["main"] > 0
    finally:
        os.kill(pid, signal.SIGKILL)
        process.communicate(timeout=120)
