"""Many runs in a project: groups, keeping order, sharing, merging and comparing."""

import json
import os
import sqlite3

import pytest

WORK = 40000


@pytest.fixture(scope="module")
def builds(shared_workspace):
    """The groups "before" and "after", whose hot() does four times the work at other addresses."""
    shared_workspace.compile("stages.c", output="old")
    shared_workspace.compile("stages.c", "-DHOT_PERCENT=400", "-DPADDING", output="new")
    for name, program in (("before", "./old"), ("after", "./new")):
        shared_workspace.caliper(
            "fprof", "--name", name, "--repeat", 5, "-s", "200us", "--no-report", program, WORK
        )
    return shared_workspace


@pytest.fixture
def project(builds, workspace):
    """A copy to change."""
    workspace.run("cp", builds.path / "profile.caliper", ".")
    return workspace


def runs(workspace, columns, *where):
    return [tuple(row.values()) for row in workspace.query(f"select {columns} from runs", *where)]


def total(workspace, run):
    return workspace.query("select total from metrics", run)[0]["total"]


def diff(workspace, *arguments, **options):
    return json.loads(workspace.caliper(*arguments, "--format", "json", **options).stdout)


def test_a_group_gives_its_mean(builds):
    assert runs(builds, "distinct group_id, name") == [(1, "before"), (6, "after")]
    mean = sum(total(builds, id) for id in range(1, 6)) / 5
    assert total(builds, "before") == pytest.approx(mean, rel=1e-4)
    assert total(builds, "profile.caliper:group-1") == total(builds, "before")
    assert total(builds, "fprof") == total(builds, "latest") == total(builds, 10)


def test_repeats_get_the_same_input_and_know_their_commit(workspace):
    workspace.run("git", "init", "-q")
    workspace.run("git", *"-c user.name=a -c user.email=a@b commit -qm x --allow-empty".split())
    with workspace.write("input", "line\n").open() as file:
        result = workspace.caliper("fprof", "--repeat", 3, "--no-report", "cat", stdin=file)
    assert result.stdout == "line\n" * 3
    ((commit,),) = runs(workspace, "distinct git_commit")
    assert workspace.run("git", "rev-parse", "HEAD").stdout.startswith(commit)


@pytest.mark.parametrize(
    "command", ["fprof --repeat 3 cat", "compare --measurement fprof --max-pairs 2 cat cat"]
)
def test_a_series_ends_when_its_piped_input_is_used_up(workspace, command):
    reading, writing = os.pipe()
    os.write(writing, b"line\n")
    os.close(writing)
    with open(reading) as pipe:
        workspace.caliper("fprof", "-d", "unread", "--repeat", 2, "true", stdin=pipe)
        result = workspace.caliper(*command.split(), stdin=pipe, status=None)
    assert result.returncode != 0 and "used up" in result.stderr
    assert len(runs(workspace, "id")) == 1


def test_a_run_that_is_cut_short_leaves_its_group(workspace):
    script = "echo >> count; [ $(wc -l < count) != 3 ] || kill -TERM $$"
    workspace.caliper("fprof", "--repeat", 5, "--name", "x", "sh", "-c", script, status=143)
    assert runs(workspace, "group_id, name") == [(1, "x"), (1, "x"), (3, "x (cut short)")]


def test_labels_and_baseline(project):
    project.caliper("runs", "rename", "before", "first try")
    project.caliper("runs", "note", 6, 7, "a note")
    project.caliper("runs", "folder", "after", "tuning")
    assert "has no baseline" in project.caliper("diff", "after", status=2).stderr
    project.caliper("runs", "baseline", "first try")
    assert runs(project, "distinct name, note, folder, baseline") == [
        ("first try", None, None, 1),
        ("after", "a note", "tuning", 0),
        ("after", None, "tuning", 0),
    ]
    assert diff(project, "diff", "after") == diff(project, "diff", "after", "first try")


def test_delete_drops_only_what_it_alone_used(project):
    def count_blobs():
        database = sqlite3.connect(project.path / "profile.caliper")
        assert database.execute("pragma integrity_check").fetchone() == ("ok",)
        return database.execute("select count(*) from blobs").fetchone()[0]

    before, report = count_blobs(), project.caliper("report", "-ra", "before").stdout
    project.caliper("runs", "delete", "after", "missing", status=2)
    assert len(runs(project, "id")) == 10
    project.caliper("runs", "delete", "after", 10)
    assert 0 < count_blobs() < before
    assert project.caliper("report", "-ra", "before").stdout == report
    project.caliper("runs", "delete", "before")
    assert count_blobs() == 0
    assert "run 11 " in project.caliper("fprof", "true").stderr


def test_move_and_copy(project):
    expected = total(project, "after")
    project.caliper("runs", "copy", "after", "other")
    project.caliper("runs", "move", "after", "other")
    assert runs(project, "group_id", "other") == [(1,)] * 5
    assert runs(project, "distinct name") == [("before",)]
    assert total(project, "other:after") == expected
    assert "already" in project.caliper("runs", "move", 1, "./profile.caliper", status=2).stderr
    assert len(runs(project, "id")) == 5


def test_a_move_onto_an_older_copy_loses_nothing(project):
    project.caliper("runs", "copy", 1, 2, "other")
    project.caliper("runs", "note", "other:2", "there")
    project.caliper("runs", "note", 1, 2, "here")
    project.caliper("runs", "copy", 1, 2, "other")
    project.caliper("runs", "move", 1, 2, "other")
    assert runs(project, "note", "other") == [("here",), ("there\nhere",)]

    # A copy of the file from when the run was half done.
    project.caliper("fprof", "-d", "live", "cp", "live", "backup")
    project.caliper("runs", "move", "live:1", "backup")
    assert runs(project, "status", "backup") == [("interrupted",), ("complete",)]


def unpacked(workspace, name):
    """All that a project holds, compressed or not."""
    database = sqlite3.connect(workspace.path / name)
    rows = database.execute("select data from blobs union all select data from chunks")
    packed = b"".join(data for data, in rows)
    content = workspace.run("zstd", "-d", input=packed, text=False).stdout
    return content + (workspace.path / name).read_bytes()


def test_share(workspace):
    workspace.compile("stages.c")
    workspace.caliper("fprof", "--env", "TOKEN=hunter2", workspace.path / "stages", WORK)
    secrets = [b"the hot line", b"hunter2", workspace.path.name.encode()]

    def share(name, *options):
        said = workspace.caliper("runs", "share", "-o", name, *options, "latest").stderr
        assert total(workspace, name) == total(workspace, "latest")
        return "includes source" in said, [
            secret in unpacked(workspace, name) for secret in secrets
        ]

    assert share("all") == (True, [True, True, True])
    assert share("no-source", "--no-source") == (False, [False, True, True])
    assert share("no-host", "--no-host") == (True, [True, False, False])
    assert runs(workspace, "host, kernel", "no-host") == [(None, None)]
    assert "stages.c:" in workspace.caliper("report", "-ri", "no-host").stdout
    assert "exists" in workspace.caliper("runs", "share", "-o", "all", 1, status=2).stderr


def test_a_share_without_host_details_has_no_user_name(workspace):
    paths = [
        "-I/home/carol/include",
        "../../home/carol/src",
        "/export/home/carol",
        "/home/carol/.cache/files/home/carol/app",
        "/scratch/nobody/data",
    ]
    workspace.caliper("fprof", "true", *paths, "/opt/nobody-else/homes/x")
    workspace.caliper("runs", "share", "-o", "shared", "--no-host", "latest")
    assert b"carol" not in unpacked(workspace, "shared")
    ((command,),) = runs(workspace, "command", "shared")
    assert command.count("nobody") == 1 and command.endswith(" /opt/nobody-else/homes/x")


def test_merge(project):
    result = project.caliper("merge", "--name", "both", "before", 6)
    assert "different builds" not in result.stderr, "the programs have different names"
    assert total(project, "both") == sum(total(project, id) for id in range(1, 7))
    assert project.query("select process from processes order by 1", "both") == [
        {"process": "new"},
        {"process": "old"},
    ]
    project.caliper("merge", "--group-by", "none", "-d", "apart", "profile.caliper:before")
    assert len(project.query("select * from processes", "apart")) == 5

    report = project.caliper("report", "-ra", "both").stdout
    project.caliper("runs", "delete", "before", "after")
    assert project.caliper("report", "-ra", "both").stdout == report


def test_merge_flags_mixed_builds(workspace):
    for percent in (100, 200):
        workspace.compile("stages.c", f"-DHOT_PERCENT={percent}")
        workspace.caliper("fprof", "./stages", WORK)
    assert "different builds of stages" in workspace.caliper("merge", 1, 2).stderr
    assert len(workspace.query("select * from functions where function = 'hot'")) == 1


def test_diff_of_groups(builds):
    forward = diff(builds, "diff", "after", "before")
    backward = diff(builds, "diff", "before", "after")
    hot = forward["functions"][0]
    assert hot["function"] == "hot" and 2 < hot["new"] / hot["base"] < 8
    assert (hot["new"], hot["base"]) == (
        backward["functions"][0]["base"],
        backward["functions"][0]["new"],
    )
    assert forward["verdict"] != "faster" and backward["verdict"] != "slower"
    assert all(
        row["presence"] is None for row in forward["functions"] if "stage" in row["function"]
    )

    shares = diff(builds, "diff", "--shares", "after", "before")["functions"]
    assert sum(row["new"] for row in shares) == pytest.approx(100)


def test_one_run_a_side_is_unknown(builds):
    result = builds.caliper("diff", 6, 1, "--format", "json", "--fail-above", "5%", status=2)
    assert "--repeat" in result.stderr
    single = json.loads(result.stdout)
    assert {single["verdict"]} | {row["verdict"] for row in single["functions"]} == {"unknown"}


def test_compare(builds):
    commands = (f"./old {WORK}", f"./new {WORK} && echo noise")
    result = diff(
        builds, "compare", "-d", "pairs", "-s", "200us", "--fail-above", 5, *commands, status=1
    )
    assert (result["verdict"], result["paired"]) == ("slower", 1)
    assert (result["functions"][0]["function"], result["functions"][0]["verdict"]) == (
        "hot",
        "slower",
    )
    assert diff(builds, "diff", "pairs:new", "pairs:base") == result
    assert (
        diff(builds, "diff", "--fail-above", "5%", "pairs:base", "pairs:new")["verdict"] == "faster"
    )
    assert "Slower" in builds.caliper("diff", "--format", "html", "pairs:new", "pairs:base").stdout


def test_compare_refuses_a_failing_command(workspace):
    assert "same work" in workspace.caliper("compare", "true", "false", status=2).stderr
    assert "not a command" in workspace.caliper("compare", "true", "'", status=2).stderr


def test_trend(builds):
    rows = json.loads(builds.caliper("runs", "trend", "hot", "--format", "json").stdout)
    for row, name in zip(rows, ("before", "after"), strict=True):
        (hot,) = builds.query("select total from functions where function = 'hot'", name)
        assert (row["name"], row["runs"]) == (name, 5)
        assert row["mean"] == pytest.approx(hot["total"], rel=1e-4)


def test_sixteen_writers_all_land(builds):
    writers = [
        builds.start(
            "caliper", "fprof", "-d", "crowded", "--no-report", "--name", n, "./old", 20000
        )
        for n in range(16)
    ]
    assert [writer.wait() for writer in writers] == [0] * 16
    stored = runs(builds, "name, status, samples > 0", "crowded")
    assert sorted(stored) == sorted((str(n), "complete", 1) for n in range(16))
