"""Each built-in rule finds its planted problem, on the right line, and not in the fixed twin."""

import os
import re
from pathlib import Path

import perf_files
import pytest
from advice_cases import CASES, Build, Programs, advise, marked_lines
from support import ROOT

BUILD_ID = bytes(range(20))
TESTED_APART = {"busy-machine", "false-sharing"}
WAITS_FOR_DISK = """select 1 from run where (select sum(blocked) from wait_sites
    where inner_family = 'sync') > max(2e7, (wall - preempted) / 5)"""


@pytest.fixture(scope="module")
def programs(shared_workspace):
    return Programs(shared_workspace)


def without_load(advice):
    """Whether the machine is busy is no part of the programs."""
    return [each for each in advice if each["rule"] != "busy-machine"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.rule + case.planted[0].compiler)
def test_a_rule_tells_the_planted_problem_from_its_fix(programs, case):
    workspace = programs.workspace
    scale = f" {case.scale}" if case.scale else ""
    programs.measure(case.measure, case.planted[0], case.planted[1] + scale)
    if case.rule == "syncing" and not workspace.query(WAITS_FOR_DISK):
        pytest.skip("this file system does not wait for a disk")
    report = workspace.caliper("advise", "--format", "json", "latest")
    best = without_load(advise(workspace, "latest"))[:3]
    found = [each for each in best if each["rule"] == case.rule]

    assert found, report.stdout + str(workspace.query("select * from run"))
    assert report.stderr == ""
    if case.marker:
        assert (Path(found[0]["file"]).name, found[0]["line"]) in marked_lines(case.marker)
    assert not re.search(r"\{\w|–", found[0]["description"])

    programs.measure(case.measure_fixed or case.measure, case.fixed[0], case.fixed[1] + scale)
    assert case.rule not in [
        each["rule"] for each in advise(workspace, "--advice-cutoff", "0", "latest")
    ]


def test_every_rule_has_a_case_and_a_row_in_the_manual():
    rules = {path.stem for path in (ROOT / "resources/rules").iterdir()}
    manual = (ROOT / "docs/advisor.md").read_text().split("## The built-in rules")[1].split("##")[0]
    assert rules == {case.rule for case in CASES} | TESTED_APART
    assert rules == set(re.findall(r"^\| `([a-z-]+)` \|", manual, re.M))


def test_sound_code_gets_no_advice(programs):
    programs.measure("overview -s 250us", Build("system.c"), "plain-work planted")
    assert without_load(advise(programs.workspace, "latest")) == []


def test_the_figures_are_those_of_the_program(programs):
    programs.measure("overview -s 250us", Build("system.c"), "tiny-writes planted 0.5")
    advice = without_load(advise(programs.workspace, "latest"))[0]
    assert "200000 writes of 1.0 bytes" in advice["description"]
    assert 0 < advice["saving"] <= programs.workspace.query("select cpu from run")[0]["cpu"]


def test_a_busy_machine_is_told_from_a_quiet_one(programs):
    workspace = programs.workspace
    command = programs.command(Build("system.c"), "plain-work planted 1000")
    others = [workspace.start(*command) for _ in range(3 * (os.cpu_count() or 1))]
    try:
        programs.measure("overview", Build("system.c"), "plain-work planted 0.5")
    finally:
        for other in others:
            other.kill()
            other.wait()
    assert "busy-machine" in [each["rule"] for each in advise(workspace, "latest")]

    # No test can make the machine quiet, so the twin is this run without the others' time.
    quiet = "import sqlite3; db = sqlite3.connect('profile.caliper', isolation_level=None); "
    workspace.run("python3", "-c", quiet + "db.execute('update runs set other_work = 0')")
    assert "busy-machine" not in [each["rule"] for each in advise(workspace, "latest")]


@pytest.mark.parametrize("is_shared", [True, False])
def test_false_sharing_in_a_recording_of_loads(programs, is_shared):
    workspace = programs.workspace
    program = workspace.compile("system.c", f"-Wl,--build-id=0x{BUILD_ID.hex()}", output="sharing")
    listing = workspace.run("objdump", "-d", "--disassemble=count_own_events", program).stdout
    address = int(re.search(r"^ *(\w+):.*\block ", listing, re.M)[1], 16)
    load, hit, l1, l3, modified_elsewhere = 2, 2 << 5, 8 << 5, 0x40 << 5, 0x10 << 19
    access = (180, load | hit | l3 | modified_elsewhere) if is_shared else (5, load | hit | l1)
    start = 0x500000
    records = [perf_files.built_mapping(str(program), start, BUILD_ID)] + [
        perf_files.sample(start + address, time, 1, perf_files.words(*access))
        for time in range(1, 201)
    ]
    fields = perf_files.BASIC | perf_files.WEIGHT | perf_files.DATA_SOURCE
    recording = workspace.write("loads.data", "")
    recording.write_bytes(perf_files.piped(perf_files.attributes(fields), records))
    workspace.caliper("import", recording)

    found = [
        (each["rule"], (Path(each["file"]).name, each["line"]))
        for each in advise(workspace, "latest")
    ]
    assert found == [("false-sharing", line) for line in marked_lines("false-sharing") if is_shared]
