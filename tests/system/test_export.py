"""Exports, as the tools that they are for read them, and as they come back in."""

import collections
import json
import re
from xml.etree import ElementTree

import pytest
from import_support import costs, load, pairs, totals

FILTERS = [[], ["--focus", "even", "--noinlines"], ["--my-code"]]
OWN = ["main", "heavy", "light", "even", "odd", "work"]


@pytest.fixture(scope="module")
def measured(shared_workspace):
    shared_workspace.compile("callers.c", "-O1")
    shared_workspace.caliper("scgprof", "-s", "250us", "--no-report", "./callers", "8000000")
    return shared_workspace


@pytest.mark.parametrize("options", FILTERS, ids=" ".join)
@pytest.mark.parametrize("name", ["a.folded", "a.pb.gz", "callgrind.out.a"])
def test_import_gives_back_what_was_exported(measured, name, options):
    measured.caliper("export", "-o", name, *options, "1")
    load(measured, name)
    metric = "samples" if name.endswith("folded") else "cpu"
    assert totals(measured) == {metric: totals(measured, "1", *options)["cpu"]}
    for column in ["self", "total"]:
        assert costs(measured, metric, column) == costs(measured, "cpu", column, "1", *options)
    if metric == "cpu":
        assert pairs(measured, "SELECT metric, unit FROM metrics") == pairs(
            measured, "SELECT metric, unit FROM metrics", "1"
        )
        lines = "SELECT function, line, self FROM lines WHERE self AND file LIKE '%callers.c'"
        assert pairs(measured, lines) == pairs(measured, lines, "1", *options) != {}


def test_pprof_shows_our_figures(measured):
    measured.caliper("export", "--format", "pprof", "-o", "out", "1")
    result = measured.run("go", "tool", "pprof", "-top", "-nodefraction=0", "-unit=ns", "out")
    assert f"of {totals(measured, '1')['cpu']}ns total" in result.stdout and result.stderr == ""
    pattern = r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)ns +\S+% +(.*?)(?: \((?:partial-)?inline\))?$"
    rows = re.findall(pattern, result.stdout, re.M)
    assert {name: int(own) for own, _, name in rows if int(own)} == costs(
        measured, "cpu", "self", "1"
    )
    assert {name: int(total) for _, total, name in rows} == costs(measured, "cpu", "total", "1")


@pytest.mark.parametrize("column, inclusive", [("self", "no"), ("total", "yes")])
def test_callgrind_annotate_shows_our_figures(measured, column, inclusive):
    measured.caliper("export", "--format", "callgrind", "-o", "out", "1")
    options = [f"--inclusive={inclusive}", "--threshold=100", "--auto=no"]
    result = measured.run("callgrind_annotate", *options, "out")
    assert result.stderr == ""
    assert re.search(rf"^{totals(measured, '1')['cpu']:,} .*PROGRAM TOTALS", result.stdout, re.M)
    ours = costs(measured, "cpu", column, "1")
    for name in ours.keys() & {*OWN, "step"}:
        assert re.search(rf"^ *{ours[name]:,} .*callers.c:{name}\s", result.stdout, re.M), name


def test_speedscope_has_the_same_stacks(measured):
    file = json.loads(measured.caliper("export", "--format", "speedscope", "1").stdout)
    (profile,) = file["profiles"]
    assert (profile["type"], profile["unit"]) == ("sampled", "nanoseconds")
    assert profile["endValue"] == sum(profile["weights"]) == totals(measured, "1")["cpu"]
    sums = collections.Counter()
    for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
        sums[";".join(file["shared"]["frames"][frame]["name"] for frame in stack)] += weight
    lines = measured.caliper("export", "--format", "folded", "1").stdout.splitlines()
    assert {f"{stack} {weight}" for stack, weight in sums.items()} == set(lines)
    assert len(profile["samples"]) > len(sums)  # in the order of time


def test_odd_names_stay_text(workspace):
    names = ['<b>&"x"\\', "(3) fn=x", "a b 12", "é"]
    load(workspace, (";".join(names) + " 5\n").encode())
    titles = ElementTree.fromstring(
        workspace.caliper("export", "--format", "svg").stdout
    ).itertext()
    assert any(title.startswith(names[0]) for title in titles)
    file = json.loads(workspace.caliper("export", "--format", "speedscope").stdout)
    assert [frame["name"] for frame in file["shared"]["frames"]] == names
    for form in ["folded", "pprof", "callgrind"]:
        workspace.caliper("export", "--format", form, "-o", "out", "1")
        load(workspace, "out")
        assert costs(workspace, "samples", "total") == dict.fromkeys(names, 5)


def test_arcs_and_counts_survive_a_callgrind_file(workspace):
    workspace.compile("callers.c", "-O1")
    workspace.run("valgrind", "--tool=callgrind", "--callgrind-out-file=out", "./callers", "800")
    load(workspace, "out")
    workspace.caliper("export", "-o", "callgrind.out.2")
    load(workspace, "callgrind.out.2")
    for sql in [
        "SELECT metric, module, function, file, self || ' ' || total FROM functions",
        "SELECT metric, caller, callee, sum(value) FROM calls GROUP BY 1, 2, 3",
    ]:
        assert pairs(workspace, sql) == pairs(workspace, sql, "1")

    assert "only each function's own cost" in workspace.caliper("export", "-o", "a.folded").stderr
    load(workspace, "a.folded")
    assert costs(workspace, "samples", "total") == costs(workspace, "Ir", "self", "1")


def test_a_merge_and_each_of_several_metrics(workspace):
    workspace.compile("callers.c", "-O1")
    workspace.caliper(
        "overview", "--repeat", "2", "--no-report", "sh", "-c", "./callers 999999; sleep 0.02"
    )
    workspace.caliper("merge", "--no-report", "--name", "sum", "1", "2")
    ours = totals(workspace, "sum")
    for form in ["pprof", "callgrind"]:
        workspace.caliper("export", "--format", form, "-o", "out", "sum")
        load(workspace, "out")
        assert totals(workspace) == ours
    for metric, total in ours.items():
        file = json.loads(
            workspace.caliper("export", "--format", "speedscope", "--metric", metric, "sum").stdout
        )
        assert sum(profile["endValue"] for profile in file["profiles"]) == total


def test_mistakes_are_named(measured):
    for arguments, message in [
        ([], "Choose a --format"),
        (["--format", "doc"], "speedscope"),
        (["--format", "svg", "--metric", "nope"], "no metric “nope”"),
        (["--format", "svg", "-o", "profile.caliper"], "would be lost"),
        (["--format", "svg", "-o", "/dev/full"], "No space"),
    ]:
        assert message in measured.caliper("export", *arguments, "1", status=2).stderr
