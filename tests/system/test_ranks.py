"""Parallel jobs: a file for each rank, and their merge."""

import socket

import pytest
from profiles import about

# Shared memory only, so that the job opens no connection beyond its launcher's on loopback.
MPIRUN = "mpirun -np 4 --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo".split()


def test_the_slow_rank_of_a_real_job_is_pointed_out(workspace):
    workspace.compile("ranks.c", compiler="mpicc")
    assert workspace.run(*MPIRUN, "caliper", "overview", "./ranks").stdout == ""
    files = [f"profile-{rank}.caliper" for rank in range(4)]
    report = workspace.caliper("merge", "-d", "profile.caliper", *reversed(files)).stdout
    assert f"Rank 2, on {socket.gethostname()}, stands out" in report and "in solve," in report

    (solve,) = workspace.query(
        "select * from rank_spread where function = 'solve' and metric = 'cpu'"
    )
    assert (solve["minimum"], solve["maximum"]) == (about(150), about(600))
    assert (solve["mean"], solve["maximum_rank"]) == (about(262), 2)
    for rank, file in enumerate(files):
        sql = "select self from functions where function = 'solve' and metric = 'cpu'"
        assert workspace.query(sql, "--only-process", f"rank-{rank}") == workspace.query(sql, file)
        (total,) = workspace.query("select total from metrics where metric = 'cpu'", file)
        sql = f"select self as total from ranks where rank = {rank} and metric = 'cpu'"
        assert workspace.query(sql) == [total]
    walls = [workspace.query("select wall from runs", file)[0]["wall"] for file in files]
    assert workspace.query("select wall from runs") == [{"wall": max(walls)}]


@pytest.mark.parametrize(
    "variables, project, expected",
    [
        (
            {"SLURM_PROCID": "3", "SLURM_STEP_NUM_TASKS": "8"},
            "r%r-%h",
            f"r3-{socket.gethostname()}",
        ),
        ({"PMI_RANK": "1", "PMI_SIZE": "2"}, "./shared", "shared-1"),
        ({"SLURM_PROCID": "0", "SLURM_NTASKS": "8"}, "100%%-5%.caliper", "100%-5%.caliper"),
    ],
)
def test_each_rank_has_its_own_file(workspace, variables, project, expected):
    workspace.caliper("fprof", "-d", project, "true", env={**workspace.env, **variables})
    assert [path.name for path in workspace.path.iterdir()] == [expected]


def test_equal_ranks_are_not_blamed(workspace):
    workspace.compile("stack-shapes.c")
    for rank in "012":
        variables = {**workspace.env, "PMI_RANK": rank, "PMI_SIZE": "3"}
        workspace.caliper("fprof", "./stack-shapes", "split", env=variables)
    files = [path.name for path in workspace.path.glob("profile-*")]
    assert "No rank stands out" in workspace.caliper("merge", *files).stdout
