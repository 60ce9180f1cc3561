"""The marks of caliper_control.h."""

import shutil

import pytest
from pytest import approx
from support import ROOT

MS = 1_000_000
STEPS = {"warm_up": 61, "read_input": 82, "parse_one": 120, "background": 153}
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-pedantic", "-Werror"]


def about(milliseconds):
    return approx(milliseconds * MS, rel=0.2, abs=15 * MS)


@pytest.fixture(scope="module")
def marked(shared_workspace):
    shutil.copy(ROOT / "resources" / "include" / "caliper_control.h", shared_workspace.path)
    shared_workspace.compile("marked.c")
    return shared_workspace


def steps(workspace, *arguments):
    rows = workspace.query("SELECT * FROM functions WHERE metric = 'cpu'", *arguments)
    return {row["function"]: row["total"] for row in rows if row["function"] in STEPS}


def only(*names):
    return {name: about(STEPS[name]) for name in names}


def regions(workspace, metric="cpu"):
    rows = workspace.query(f"SELECT * FROM regions WHERE metric = '{metric}'")
    return {row["region"]: row for row in rows}


def codes(workspace):
    return {row["code"] for row in workspace.query("SELECT code FROM diagnostics")}


@pytest.mark.parametrize(
    "build",
    [
        "gcc -std=c99 -static",
        "gcc -DCALIPER_NO_MARKS -include errno.h -D_POSIX_C_SOURCE=200809L",
        "clang -std=c11",
        "g++ -Wold-style-cast -xc++",
        "clang++ -Wold-style-cast -xc++",
    ],
)
def test_header_builds_cleanly_and_does_nothing_unmeasured(marked, build):
    marked.run(*build.split(), *STRICT, "-pthread", "marked.c", "-o", "strict")
    assert marked.run("./strict").stdout == "42\n"


def test_regions_are_listed_filter_and_merge(marked):
    report = marked.caliper("cstack", "./marked").stdout
    assert report.startswith("42\n") and "\nRegions\n" in report
    found = regions(marked)
    assert {name: (row["count"], row["self"]) for name, row in found.items()} == {
        "load": (1, about(202)),
        "parse": (3, about(120)),
        "enabled": (3, about(120)),
        "never ended": (1, about(153)),
        "TRG(1)": (1, about(61)),
        "TRG(2)": (1, about(202)),
    }
    assert regions(marked, "blocked")["load"]["self"] >= 45 * MS
    assert found["load"]["elapsed"] >= 252 * MS

    assert steps(marked) == only(*STEPS)
    assert steps(marked, "--only-region", "load") == only("read_input", "parse_one")
    assert steps(marked, "--only-region", "parse:never*") == only("parse_one", "background")
    assert "matches" in marked.caliper("report", "--only-region", "none", status=2).stderr

    marked.caliper("merge", "latest", "latest")
    assert regions(marked)["parse"]["count"] == 6
    assert steps(marked, "--only-region", "parse") == {"parse_one": about(240)}


@pytest.mark.parametrize("option", ["--user-regions", "--user-regions rum-sum"])
def test_only_enabled_stretches_are_kept(marked, option):
    marked.caliper("fprof", *option.split(), "./marked")
    assert steps(marked) == only("parse_one")
    assert marked.query("SELECT samples FROM quality")[0]["samples"] == approx(120, rel=0.2)


def test_marks_of_a_child_are_taken_when_asked_for(marked):
    marked.caliper("fprof", "sh", "-c", "./marked; true")
    assert not regions(marked) and "marks-not-heard" in codes(marked)
    marked.caliper("fprof", "--user-regions", "default", "sh", "-c", "./marked; true")
    assert regions(marked)["parse"]["count"] == 3
    assert steps(marked) == only(*STEPS)


def test_what_cannot_work_says_so(marked):
    marked.caliper("fprof", "--user-regions", "true")
    assert "never-enabled" in codes(marked)
    assert "no one moment" in marked.caliper("fcount", "--user-regions", "true", status=125).stderr
    assert "neither" in marked.caliper("fprof", "--user-regions=x", "true", status=125).stderr


def test_a_stale_variable_harms_no_file(marked):
    other = marked.write("other", "precious")
    assert marked.run("./marked", env={"CALIPER_MARKS": str(other)}).stdout == "42\n"
    assert other.read_text() == "precious"
