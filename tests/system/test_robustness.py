"""Kills, full disks, vanishing projects and damaged files lose no run and crash nothing.

CALIPER_ROUNDS=200 makes each random test that long; CALIPER_SEED picks other moments and damage.
"""

import contextlib
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time

import pytest
from profiles import process_state, wait_until

PROJECT = "profile.caliper"
SEED = int(os.environ.get("CALIPER_SEED", 1))
TABLES = "metrics processes threads modules diagnostics objects figures gauges sources code chunks"
AWKWARD_VALUES = [
    None,
    -1,
    0,
    1,
    2,
    70000,
    2**31,
    2**32 - 1,
    2**63 - 1,
    1 - 2**63,
    "",
    b"\xff%s",
]
READERS = [
    "report -r all 1",
    "report --format html 1",
    "report --tables call-tree,threads,processes,modules group-1",
    "advise 1",
    "diff group-1 3",
    "merge 1 2",
    "export --format pprof -o exported 1",
    "runs share --no-host -o shared 1",
    "runs trend",
    "list",
]


def rounds(usual):
    return range(int(os.environ.get("CALIPER_ROUNDS", usual)))


@pytest.fixture(scope="module")
def original(shared_workspace):
    """A project with a group of two runs, and one more."""
    shared_workspace.compile("stages.c")
    for count in (2, 1):
        shared_workspace.caliper("overview", "-s", "100us", "--repeat", count, "./stages", 10000)
    return shared_workspace.path / PROJECT


@pytest.fixture
def project(original, workspace):
    workspace.run("cp", original, original.parent / "stages", ".")
    return workspace.path / PROJECT


def connect(path):
    return contextlib.closing(sqlite3.connect(path, isolation_level=None))


def contents(path):
    """All rows of each run, by its id, from a sound file."""
    with connect(path) as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
        runs = {row[0]: [row] for row in database.execute("select * from runs")}
        for table in TABLES.split():
            for row in database.execute(f"select * from {table} order by run, id"):
                runs[row[0]].append(row)
    return runs


def assert_survived(workspace, before, may_go=()):
    """Each earlier run is as it was, and each new one opens. Returns the runs."""
    workspace.caliper("list")  # rolls back, as the user, what was half written
    after = contents(workspace.path / PROJECT)
    for id, rows in before.items():
        assert after.get(id) == rows or (id in may_go and id not in after)
    for id in after.keys() - before.keys():
        workspace.caliper("report", id)
    assert not workspace.query("select id from runs where status = 'running'")
    return after


def kill_at_random(process, chance, longest, journal):
    """Half of the kills wait for a transaction, which a blind one would seldom hit."""
    time.sleep(chance.uniform(0, longest))
    if chance.random() < 0.5:
        while process.poll() is None and not journal.exists():
            pass
        time.sleep(chance.uniform(0, 0.002))
    process.kill()
    process.wait()


@pytest.mark.parametrize("measurement", ["overview", "fcount"])
def test_killed_while_collecting(workspace, project, measurement):
    chance, runs = random.Random(SEED), contents(project)
    for _ in rounds(5):
        command = ["caliper", measurement, "--no-report", "--repeat", 20, "./stages", 4000]
        caliper = workspace.start(*command, stdout=subprocess.PIPE, start_new_session=True)
        try:
            kill_at_random(caliper, chance, 0.3, workspace.path / f"{PROJECT}-journal")
            # A program that was left stopped would hold the pipe open.
            caliper.communicate(timeout=60)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(caliper.pid, signal.SIGKILL)
        runs = assert_survived(workspace, runs)


def test_killed_while_attached(workspace, project):
    chance, runs = random.Random(SEED), contents(project)
    with workspace.start("sh", "-c", "while :; do sleep 0.01; done") as program:
        try:
            for _ in rounds(3):
                caliper = workspace.start("caliper", "overview", "-e", "300ms", program.pid)
                kill_at_random(caliper, chance, 0.3, workspace.path / f"{PROJECT}-journal")
                wait_until(lambda: process_state(program.pid) in ("R", "S"))
                runs = assert_survived(workspace, runs)
        finally:
            program.kill()


@pytest.mark.parametrize("command", ["merge 1 2 3", "runs delete 1 2", "runs move 1 2 other"])
def test_killed_while_editing(workspace, original, project, command):
    chance, before, other = random.Random(SEED), contents(project), workspace.path / "other"
    for _ in rounds(5):
        caliper = workspace.start("caliper", *command.split(), stdout=subprocess.DEVNULL)
        kill_at_random(caliper, chance, 0.02, workspace.path / f"{PROJECT}-journal")
        after = assert_survived(workspace, before, may_go=() if "merge" in command else (1, 2))
        assert (1 in after) == (2 in after)
        assert not workspace.query("select id from runs where status != 'complete'")
        if "move" in command and 1 not in after:
            sql = "select * from functions"
            assert workspace.query(sql, "other:2") == workspace.query(sql, f"{original}:2")
        for leftover in workspace.path.glob(f"{other.name}*"):
            leftover.unlink()
        (workspace.path / f"{PROJECT}-journal").unlink(missing_ok=True)
        shutil.copyfile(original, project)


def with_full_disk(workspace, project, *arguments, **options):
    """No file can grow past the project's size."""
    limit = ["env", "--ignore-signal=XFSZ", "prlimit", f"--fsize={project.stat().st_size}"]
    return workspace.run(*limit, "caliper", *arguments, **options)


def assert_rescued(workspace, result):
    (path,) = set(re.findall(r"/[^\s“]*rescued-[\w-]+\.caliper", result.stderr))
    assert workspace.query("select status from runs", path) == [{"status": "complete"}]
    assert workspace.query("select * from functions where function = 'hot'", path)


def test_full_disk(workspace, project):
    before = contents(project)
    for _ in range(20):  # until the free parts of the pages are used
        result = with_full_disk(workspace, project, "fprof", "./stages", 40000, status=None)
        if "Cannot use the project" in result.stderr:
            break
    if result.returncode == 0:
        assert_rescued(workspace, result)
    else:
        assert result.returncode == 125 and not result.stdout, "the program was not started"
    after = assert_survived(workspace, before)
    failed = with_full_disk(workspace, project, "merge", 1, 2, 3, status=2)
    assert "Cannot use the project" in failed.stderr
    assert assert_survived(workspace, after) == after


def test_read_only_project(workspace, project):
    content, report = project.read_bytes(), workspace.caliper("report").stdout
    project.chmod(0o400)
    assert "read-only" in workspace.caliper("fprof", "touch", "ran", status=125).stderr
    for command in ("merge 1 2", "runs delete 1", "runs note 1 text", "runs move 1 other"):
        assert "read-only" in workspace.caliper(*command.split(), status=2).stderr
    assert workspace.caliper("report").stdout == report
    assert project.read_bytes() == content and not (workspace.path / "ran").exists()


@pytest.mark.parametrize("mishap", ["rm -r kept", "mv kept moved", "chmod 500 kept"])
def test_project_lost_while_it_is_written(workspace, project, mishap):
    before = contents(project)
    workspace.run("sh", "-c", f"mkdir kept && cp {PROJECT} kept")
    script = f"./stages 40000; {mishap}"
    assert_rescued(
        workspace, workspace.caliper("fprof", "-d", f"kept/{PROJECT}", "sh", "-c", script)
    )
    for left in workspace.path.glob(f"*/{PROJECT}"):
        assert contents(left).items() >= before.items()
        left.parent.chmod(0o700)


def test_project_overwritten_while_it_is_written(workspace, original, project):
    """As by restoring a backup, in which the id of the run being measured is another run's."""
    script = f"./stages 40000; cp {original} new"
    result = workspace.caliper("fprof", "-d", "new", "sh", "-c", script, status=125)
    assert "overwritten" in result.stderr
    assert contents(workspace.path / "new") == contents(original)


def damage_bytes(chance, content):
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 3, 20])):
        content[chance.randrange(len(content))] = chance.choice([0, 1, 127, chance.randrange(256)])
    return bytes(content)


def damage_file(chance, path):
    content = path.read_bytes()
    start = chance.randrange(len(content))
    end = start + 4096
    tail = chance.choice([b"", damage_bytes(chance, content[start:end]) + content[end:]])
    path.write_bytes(content[:start] + tail)


def damage_cells(chance, path):
    with connect(path) as database, contextlib.suppress(sqlite3.IntegrityError):
        table = chance.choice(["runs", "runs", *TABLES.split()])
        columns = [row[1] for row in database.execute(f"pragma table_info({table})")]
        some = f"id % 2 = {chance.randrange(2)}"
        if chance.random() < 0.1:
            database.execute(f"delete from {table} where {some}")
        for column in chance.sample(columns[1:], 2):
            value = chance.choice(AWKWARD_VALUES)
            database.execute(f'update {table} set "{column}" = ? where {some}', [value])


def damage_packed(chance, path):
    """Inside the compression, whose checksum would otherwise find it first."""

    def zstd(content, *options):
        return subprocess.check_output(["zstd", "-cq", *options], input=content)

    table, rows = chance.choice([("chunks", "where run = 1")] * 3 + [("blobs", "")])
    with connect(path) as database:
        row, data = chance.choice(list(database.execute(f"select rowid, data from {table} {rows}")))
        content = damage_bytes(chance, zstd(data, "-d"))
        packed = zstd(content, f"--stream-size={len(content)}")
        database.execute(f"update {table} set data = ? where rowid = ?", [packed, row])


@pytest.mark.parametrize("damage", [damage_file, damage_cells, damage_packed])
def test_damage_is_refused_or_partly_shown(workspace, original, project, damage):
    chance = random.Random(SEED)
    for round in rounds(12):
        shutil.copyfile(original, project)
        damage(chance, project)
        for command in chance.sample(READERS, 4):
            (workspace.path / "shared").unlink(missing_ok=True)
            result = workspace.caliper(*command.split(), status=None, errors="replace")
            assert result.returncode in (0, 2), f"round {round}, {command}: {result.stderr}"
            assert result.returncode == 0 or result.stderr.startswith("caliper: ")


def test_the_readers_take_a_sound_project(workspace, project):
    for command in READERS:
        workspace.caliper(*command.split())


@pytest.mark.parametrize(
    "loss",
    [
        "delete from chunks where section = 'samples'",
        "update modules set id = id + 1000 where id = 2",
    ],
)
def test_lost_rows_give_no_wrong_figures(workspace, project, loss):
    with connect(project) as database:
        database.execute(loss)
    assert "damaged" in workspace.caliper("report", 1, status=2).stderr
