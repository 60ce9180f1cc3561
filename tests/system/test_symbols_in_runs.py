"""Names and snapshots as a user meets them, in measured runs."""

import shutil

import pytest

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
