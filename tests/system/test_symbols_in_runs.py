"""Names and snapshots as a user meets them, in measured runs."""

import shutil

import pytest
from profiles import measure
from support import PROGRAMS

ROUNDS = 100_000_000
HOTTEST_LINE = "select function, file, line, text from lines order by self desc limit 1"


def shares(workspace, *run):
    rows = workspace.query(
        "select function, 1.0 * total / (select sum(self) from functions) share from functions",
        *run,
    )
    return {row["function"]: row["share"] for row in rows}


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("layout", ["-pie", "-no-pie", "-static"])
def test_every_linker_gives_the_same_profile(workspace, linker, layout):
    if not shutil.which(f"ld.{linker}"):
        pytest.skip(f"{linker} is not installed")
    program = workspace.compile("symbols.c", f"-fuse-ld={linker}", layout)
    workspace.caliper("scgprof", program, ROUNDS)
    found = shares(workspace)
    assert min(found[name] for name in ("main", "churn", "stir")) > 0.7
    assert workspace.query(HOTTEST_LINE)[0]["file"] == str(workspace.path / "symbols-inline.h")


@pytest.mark.parametrize("build_id", ["sha1", "none", "0x1234abcd"])
def test_a_run_keeps_its_own_source_and_code(workspace, build_id):
    def measure():
        program = workspace.compile("symbols.c", f"-Wl,--build-id={build_id}")
        workspace.caliper("scgprof", program, ROUNDS)

    def report(run):
        return workspace.caliper("report", "-r", "all", run).stdout

    measure()
    before = report(1)
    assert "value >> 7" in before

    header = workspace.path / "symbols-inline.h"
    header.write_text(header.read_text().replace("value >> 7", "value >> 9"))
    measure()
    header.unlink()
    (workspace.path / "symbols").unlink()
    assert report(1) == before
    assert "value >> 9" in report(2) and "value >> 7" not in report(2)


def test_generated_code_keeps_its_names(workspace):
    if not shutil.which("node", path=workspace.env["PATH"]):
        pytest.skip("node is not installed")
    script = workspace.write(
        "fib.js",
        "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
        "while (process.cpuUsage().user < 800000) fib(27);\n"
        "require('fs').unlinkSync(`/tmp/perf-${process.pid}.map`);\n",
    )
    workspace.caliper("fprof", "node", "--perf-basic-prof", script)
    assert (
        "fib" in workspace.query("select function from functions order by self desc")[0]["function"]
    )


@pytest.mark.parametrize("namespaces", [["--mount"], ["--mount", "--pid", "--fork"]])
def test_program_in_other_namespaces(workspace, namespaces):
    """Its files are on a file system that only it sees, over another build at the same path."""
    unshare = ["unshare", "--map-root-user", *namespaces]
    if workspace.run(*unshare, "true", status=None).returncode != 0:
        pytest.skip("an ordinary user cannot make namespaces here")
    workspace.compile("symbols.c", output="inner")
    workspace.run("mkdir", "box")
    workspace.compile("stages.c", output="box/app")
    script = f"mount -t tmpfs none box && cp inner box/app && exec box/app {ROUNDS * 2}"
    workspace.caliper("scgprof", *unshare, "sh", "-c", script)
    found = shares(workspace)
    assert min(found[name] for name in ("main", "churn", "stir")) > 0.7
    assert "hot" not in found


def test_a_program_started_by_a_relative_path_from_a_folder_that_it_leaves(workspace):
    workspace.run("mkdir", "sub")
    workspace.compile("symbols.c", output="sub/app")
    workspace.caliper("fprof", "sh", "-c", f"cd sub && ../sub/./app {ROUNDS} && cd /")
    assert shares(workspace)["churn"] > 0.7


def test_a_parallel_build_is_all_there(workspace):
    workspace.write("Makefile", "all: " + " ".join(f"unit{n}.o" for n in range(40)) + "\n")
    for n in range(40):
        workspace.write(
            f"unit{n}.c", "#include <stdio.h>\nint f (int x) { return puts (0) + x; }\n"
        )
    workspace.caliper("scgprof", "make", "-j4", "CFLAGS=-O2 -w")
    names = workspace.query("select process from process_tree where metric = 'cpu'")
    assert sum(row["process"].endswith("cc1") for row in names) >= 40
    assert len(workspace.query("select 1 from modules where module = 'cc1'")) == 1
    (run,) = workspace.query("select user + system as cpu, total from runs, metrics")
    assert run["total"] == pytest.approx(run["cpu"], rel=0.1)
    assert shares(workspace).get("[unknown code]", 0) < 0.01


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"], ["-ldflags=-s -w", "-buildmode=pie"]])
def test_go_has_whole_stacks_and_lines_even_when_stripped(shared_workspace, flags):
    shared_workspace.write("symbols.go", (PROGRAMS / "symbols.go").read_text())
    shared_workspace.run("go", "build", *flags, "-o", "app", "symbols.go")
    profile = measure(shared_workspace, "./app", "twice", status=None)
    profile.assert_whole_stacks()
    assert shares(shared_workspace, profile.project)["main.churn"] > 0.8
    assert profile.callers("main.churn") == {"main.main"}
    assert "runtime.goexit" in profile.callers("runtime.main")
    assert "value>>7" in profile.query(HOTTEST_LINE)[0]["text"]
