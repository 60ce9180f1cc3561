"""Samples land on the right functions, under the right callers."""

import re

import pytest
from bench.harness import WORKLOADS
from profiles import UNSAMPLED, Profile, about, measure


@pytest.fixture(scope="module")
def shape(shared_workspace):
    program = shared_workspace.compile("stack-shapes.c", "-ldl")
    return lambda *arguments, options=(): measure(shared_workspace, *options, program, *arguments)


def test_known_split(shape):
    profile = shape("split")
    own, total = profile.costs("self"), profile.total
    for function, share in ("half", 50), ("three_tenths", 30), ("fifth", 20):
        assert 100 * own[function] / total == pytest.approx(share, abs=2)
    assert total == about(1000)
    assert sum(own.get(name, 0) for name in UNSAMPLED) < total * 0.03
    assert not {"too-short", "kernel-not-sampled"} & set(profile.diagnostics())
    profile.assert_whole_stacks()


def test_recursion_that_fits_is_whole(shape):
    profile = shape("recursion", 20)
    totals = profile.costs("total")
    assert totals["leaf"] <= totals["descend"] <= totals["main"] <= profile.total
    profile.assert_whole_stacks()


def test_deep_recursion_is_marked_and_has_no_false_root(shape):
    profile = shape("recursion", 2000)
    totals = profile.costs("total")
    assert totals["[truncated]"] >= totals["leaf"] == about(100)
    assert "[truncated]" in profile.callers("descend")
    assert profile.quality["truncated"] >= 80
    assert "--stack-size" in profile.diagnostics()["stack-too-deep"]["remedy"]


def test_a_larger_copy_reaches_deeper(shape):
    assert shape("recursion", 45).quality["truncated"] >= 80
    shape("recursion", 45, options=["--stack-size", 63]).assert_whole_stacks()


def test_mutual_recursion_counts_once(shape):
    profile = shape("mutual")
    totals = profile.costs("total")
    assert totals["pong"] < totals["ping"] <= totals["main"] <= profile.total
    assert totals["ping"] == about(110)


def test_stacks_pass_through_the_vdso(shape):
    profile = shape("clock")
    in_vdso = profile.one("select self from modules where module = '[vdso]'")["self"]
    assert 0 < in_vdso <= profile.costs("total")["read_clock"]
    profile.assert_whole_stacks()


def test_signal_handler_has_the_interrupted_callers(shape):
    profile = shape("handler")
    totals = profile.costs("total")
    assert totals["main"] >= totals["interrupted"] >= totals["handler"] == about(100)
    profile.assert_whole_stacks()


def test_caller_that_ends_in_a_call(shape):
    profile = shape("noreturn")
    assert profile.callers("never_returns") == {"ends_in_call"}
    assert profile.callers("ends_in_call") == {"main"}


def test_generated_code_is_passed_by_its_frame_pointer(shape):
    profile = shape("generated")
    totals = profile.costs("total")
    assert totals["generated"] >= totals["leaf"] == about(100)
    assert profile.one("select total from modules where module = '[anonymous]'")["total"] > 0
    profile.assert_whole_stacks()


def test_libraries_at_one_address_are_kept_apart(shape, shared_workspace):
    libraries = [
        shared_workspace.compile("plugin.c", "-shared", "-fPIC", output=name)
        for name in ("one.so", "two.so")
    ]
    profile = shape("plugins", *libraries)
    rows = profile.query("select module, self from functions where function = 'work'")
    assert {row["module"]: row["self"] for row in rows} == {
        "one.so": about(150),
        "two.so": about(150),
    }


@pytest.mark.parametrize("flags", ["-static", "-no-pie", "-O0", "-fno-asynchronous-unwind-tables"])
def test_ways_of_building(workspace, flags):
    profile = measure(workspace, workspace.compile("lives.c", flags), "fork")
    totals = profile.costs("total")
    assert totals["main"] >= totals["in_parent"] + totals["in_child"] == about(250)
    profile.assert_whole_stacks()


def test_code_without_tables_is_cut_and_named(workspace):
    flags = ["-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fomit-frame-pointer"]
    profile = measure(workspace, workspace.compile("lives.c", *flags), "wait")
    assert profile.costs("self")["in_child"] == about(150)
    assert profile.costs("total")["[truncated]"] == about(250)
    assert "lives" in profile.diagnostics()["no-unwind-table"]["message"]


def plain_name(symbol):
    """Without clone suffixes, versions and parameters, which the tools show differently."""
    return re.split(r"[.@(]", symbol)[0]


def perf_shares(workspace):
    """Each named function's percentage of the samples that perf took of the workload."""
    script = "perf script -i perf.data --no-inline -F comm,ip,sym".split()
    report = workspace.run(*script, "--comms", "python3,g++,cc1plus,as").stdout.splitlines()
    shares = {}
    for line in report:
        name = plain_name(line.split(None, 2)[2])
        shares[name] = shares.get(name, 0) + 100 / len(report)
    shares.pop("[unknown]", None)
    return shares


@pytest.mark.parametrize("workload", WORKLOADS)
def test_real_programs_agree_with_perf(workspace, workload):
    # Both watch one execution, at periods that do not keep step, and only in user mode.
    perf = "perf record -q --no-bpf-event -N -o perf.data -e cpu-clock:u -c 230000 --".split()
    profile = Profile(workspace)
    workspace.run(*perf, *profile.command, "-s", "250us", *WORKLOADS[workload](workspace))
    profile.assert_whole_stacks()

    rows = workspace.query(
        "select function, self from functions where module not in ('[kernel]', '[no module]')",
        "--noinlines",
        profile.project,
    )
    sampled = sum(row["self"] for row in rows)
    ours = {}
    for row in rows:
        name = plain_name(row["function"])
        ours[name] = ours.get(name, 0) + 100 * row["self"] / sampled

    theirs = perf_shares(workspace)
    top = sorted(theirs, key=theirs.get, reverse=True)[:10]
    assert len(top) == 10
    for name in top:
        assert ours.get(name, 0) == pytest.approx(theirs[name], abs=2), name
    assert sum(name in ours for name in top) >= 8
