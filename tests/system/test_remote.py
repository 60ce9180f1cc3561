"""Measuring on another machine, through a real sshd."""

import json
import os
import signal
import subprocess

import pytest
from profiles import process_state, wait_until
from remote import client_of, far_machine

ENDLESS = "echo $$; while :; do :; done"


@pytest.fixture(scope="module")
def far():
    with far_machine() as machine:
        machine.compile("stages.c")
        yield machine


@pytest.fixture
def near(far, workspace):
    with client_of(far, workspace):
        yield workspace


def waiting_runs(far):
    return list(far.path.glob(".local/state/opencaliper/remote/*.caliper"))


def start_endless(near):
    command = ["caliper", "fprof", "--host", "far", "--no-report", "sh", "-c", ENDLESS]
    measuring = near.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    return measuring, int(measuring.stdout.readline())


def test_runs_come_home_with_their_source(near, far):
    result = near.caliper("fprof", "--host=far", "--repeat=2", "--name=twice", "./stages", 40000)
    assert "the hot line" in result.stdout and "Stored 2 runs" in result.stderr
    runs = near.query("select distinct group_id, name, directory from runs")
    assert runs == [{"group_id": 1, "name": "twice", "directory": str(far.path)}]
    assert waiting_runs(far) == []


def test_arguments_input_output_and_status_are_the_programs(near):
    words = ["", "a b", "$HOME", "`id`", "it's", '"', "\\", "*", "-n", "new\nline", "!é;", "\udcff"]
    script = 'cat; printf "<%s>" "$X" "$@"; echo oops >&2; exit 7'
    command = ["--host", "far", "--no-report", "--env", "X=$y z", "sh", "-c", script, "sh", *words]
    result = near.caliper(*command, input="in ", status=7, errors="surrogateescape")
    assert result.stdout == "in <$y z>" + "".join(f"<{word}>" for word in words)
    assert result.stderr.startswith("oops\n")


def test_the_program_has_the_signals_and_descriptors_of_plain_ssh(near):
    probe = "grep Sig[IB] /proc/self/status; ls /proc/self/fd"
    measured = near.caliper("fprof", "--host", "far", "--no-report", "sh", "-c", probe).stdout
    assert measured == near.run("ssh", "far", probe).stdout


def test_ctrl_c_ends_the_program_and_keeps_the_run(near):
    measuring, pid = start_endless(near)
    measuring.send_signal(signal.SIGINT)
    assert "Stored as run 1" in measuring.communicate(timeout=60)[1]
    assert process_state(pid) is None
    assert near.query("select status from runs") == [{"status": "complete"}]


def test_a_lost_connection_keeps_the_run_there(near, far):
    measuring, pid = start_endless(near)
    try:
        os.kill(int((near.path / "pids").read_text().split()[0]), signal.SIGKILL)
        message = measuring.communicate(timeout=60)[1]
        assert "connection to far was lost" in message and measuring.returncode == 125
        assert "caliper runs fetch --host far" in message
        wait_until(lambda: "Stored" in near.caliper("runs", "fetch", "--host", "far").stderr)
    finally:
        os.kill(pid, signal.SIGKILL)
    assert near.query("select status from runs") == [{"status": "complete"}]
    assert "No finished run" in near.caliper("runs", "fetch", "--host", "far").stderr


def test_fetching_leaves_a_series_that_is_still_being_measured(near, far):
    command = "caliper fprof --host far --no-report --repeat 10000 echo".split()
    with near.start(*command, stdout=subprocess.PIPE) as measuring:
        try:
            assert measuring.stdout.read(2) == "\n\n"
            for _ in range(4):
                fetched = near.caliper("runs", "fetch", "-d", "other", "--host", "far")
                assert "No finished run" in fetched.stderr
        finally:
            measuring.terminate()
            measuring.communicate(timeout=60)


@pytest.mark.parametrize(
    "options, status, cause",
    [
        ("--host down true", 125, "Cannot log in to down: ssh: connect to host"),
        ("--host locked true", 125, "Permission denied"),
        ("--host=-oProxyCommand=touch true", 125, "Cannot log in to -oProxyCommand"),
        ("--host far --remote-caliper absent true", 125, "far has no “absent”"),
        ("--host far --remote-caliper false true", 125, "does not answer as OpenCaliper"),
        ("--host far --remote-caliper ./later true", 125, "is version 9.0"),
        ("--host far ./absent", 127, "On far: "),
        ("--host far --debug-file-path bin true", 125, "“bin” is not a folder"),
    ],
)
def test_failures_name_their_cause(near, far, options, status, cause):
    far.write("later", "#!/bin/sh\necho welcome\necho OpenCaliper link 9 9.0\n").chmod(0o755)
    assert cause in near.caliper("fprof", *options.split(), status=status).stderr


def test_capabilities_are_those_of_the_far_machine(near, far):
    def capabilities(workspace, *options):
        return json.loads(workspace.caliper("info", "--format=json", *options).stdout)

    far.write("denied", '#!/bin/sh\nexec ./deny-perf caliper "$@"\n').chmod(0o755)
    far.compile("deny-perf.c")
    assert capabilities(near, "--host", "far")[0] == capabilities(far)[0]
    assert "seccomp" in capabilities(near, "--host=far", "--remote-caliper=./denied")[0]["detail"]
