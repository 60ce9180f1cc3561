"""Memory usage, system usage and event totals agree with what the program is known to do."""

import contextlib
import os
import sqlite3
import subprocess

import pytest
from profiles import MS, wait_until
from pytest import approx
from usage_support import Measured, as_root_with_tracepoints, build_program

MB = 1 << 20


@pytest.fixture(scope="module")
def program(shared_workspace):
    return build_program(shared_workspace)


def test_peak_is_known_however_brief(shared_workspace, program):
    run = Measured(shared_workspace, "fprof", "--memory-usage=1h", program, "spike")
    figures = run.figures("memory")
    assert figures["peak-resident"] == approx(65.5 * MB, abs=2 * MB)
    assert run.one("select readings from gauges where name = 'resident'")["readings"] <= 1

    totals = [value for name, value in figures.items() if name.endswith("-total")]
    assert sum(totals) == approx(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"), rel=0.1)


def test_shared_pages_count_for_each_process_but_once_in_proportion(shared_workspace, program):
    run = Measured(shared_workspace)
    command = ["caliper", "fprof", *run.options, "--memory-usage=10ms", program, "share"]
    highest = "select coalesce(max(value), 0) as value from readings where gauge = 'proportional'"
    with shared_workspace.start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as caliper:
        assert caliper.stdout.readline() == "ready\n"
        wait_until(
            lambda: shared_workspace.query(highest, f"{run.project}:1")[0]["value"] > 60 * MB
        )
    peaks = {row["name"]: row["peak"] for row in run.query("select * from gauges")}
    assert peaks["resident"] == approx(103 * MB, abs=3 * MB)
    assert peaks["shared"] == approx(82 * MB, abs=3 * MB)
    assert peaks["proportional"] == approx(61 * MB, abs=2 * MB)


def test_io_of_children_that_have_ended_is_exact(shared_workspace, program):
    figures = Measured(shared_workspace, "fprof", "--system-usage", program, "children").figures(
        "system"
    )
    assert (figures["written-bytes"], figures["write-calls"]) == (2_100_000, 2100)
    # The kernel's own reading of the program's headers counts.
    assert figures["read-bytes"] < 2000 and figures["read-calls"] <= 3


def test_io_of_an_orphan_counts(shared_workspace, program):
    options = ["--system-usage=io", "--wait-for-children"]
    run = Measured(shared_workspace, "fprof", *options, "sh", "-c", f"{program} nap write &")
    assert run.figures("system")["written-bytes"] == 700_000
    assert "running" not in run.figures("system")


def test_run_status_adds_up_to_the_threads_life(shared_workspace, program):
    run = Measured(shared_workspace, "fprof", "--system-usage", program, "nap", "hop")
    figures = run.figures("system")
    life = figures["running"] + figures["runnable"] + figures["waiting"]
    assert figures["waiting"] >= 290 * MS
    assert life == approx(run.one("select wall from runs")["wall"], rel=0.15)
    assert figures["voluntary-switches"] >= 50
    assert figures["migrations"] >= int(run.result.stdout)

    calls = run.figures("system_calls")
    assert max(calls, key=lambda name: calls[name] or 0) == "clock_nanosleep"


def test_root_has_every_system_call(shared_workspace, program):
    run = as_root_with_tracepoints(
        shared_workspace, "fprof", "--system-usage", program, "children", "nap"
    )
    rows = run.query("select * from figures where section = 'system_calls'")
    calls = {row["name"]: row for row in rows}
    assert calls["write"]["count"] == 2100
    assert calls["clock_nanosleep"]["count"] == 50
    assert 300 * MS <= calls["clock_nanosleep"]["value"] <= run.one("select wall from runs")["wall"]
    assert [row["value"] for row in rows] == sorted((row["value"] for row in rows), reverse=True)


def test_options_are_kept_in_the_specification(shared_workspace):
    options = ["--memory-usage=begin:timed:end:2", "--system-usage"]
    run = Measured(shared_workspace, "fprof", *options, "true")
    with contextlib.closing(sqlite3.connect(shared_workspace.path / run.project)) as project:
        (specification,) = project.execute("select specification from runs").fetchone()
    assert "begin:timed:end:2" in specification and "system-usage" in specification


@pytest.mark.parametrize(
    "option, cause",
    [
        ("--memory-usage=end", "while the program runs"),
        ("--memory-usage=0", "less than a millisecond"),
        ("--memory-usage=often", "not one of"),
        ("--system-usage=io:disk", "not one of"),
    ],
)
def test_bad_values_are_refused(shared_workspace, option, cause):
    result = shared_workspace.caliper("fprof", option, "true", status=None)
    assert result.returncode != 0 and cause in result.stderr
