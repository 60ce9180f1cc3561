"""The program runs as it would unmeasured, and however the run ends there is a profile."""

import contextlib
import os
import pty
import select
import signal
import socket
import subprocess

import pytest
from profiles import Profile, about, measure, process_state, wait_until
from support import ordinary_user

STARTED, PROGRESS, FINISHING, FINISHED, FAILED, STOP, KILL = range(7)


@pytest.fixture(scope="module")
def lives(shared_workspace):
    return shared_workspace.compile("lives.c")


@contextlib.contextmanager
def waiting(profile, *arguments, **options):
    """The collector, once its program has said that it is ready."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with profile.workspace.start(*profile.command, *arguments, **pipes, **options) as caliper:
        assert caliper.stdout.readline() == "ready\n"
        yield caliper


class Channel:
    def __init__(self):
        self.ours, self.theirs = socket.socketpair()
        self.ours.settimeout(60)
        self.lines = self.ours.makefile()

    @contextlib.contextmanager
    def start(self, profile, *command):
        fd = self.theirs.fileno()
        with self.ours, self.lines, self.theirs:
            with waiting(profile, "--control-fd", fd, *command, pass_fds=[fd]) as caliper:
                yield caliper

    def send(self, kind):
        self.ours.sendall(f"1 ({kind}, 0, 0, 0, 0, 0, 0, 0, b'')\n".encode())

    def receive(self, kind):
        """The numbers of the next such message: run, pid, elapsed, samples and lost."""
        for line in self.lines:
            fields = [int(field) for field in line[3:].split(", ")[:6]]
            if fields[0] == kind:
                return fields[1:]
        raise EOFError


def assert_first_part_kept(profile):
    assert profile.status == "complete"
    own = profile.costs("self")
    assert own["in_parent"] == about(100)
    assert "in_child" not in own


def test_exit_status_is_the_programs(workspace):
    assert measure(workspace, "sh", "-c", "exit 42", status=42).status == "complete"


def test_crash_gives_a_profile(shared_workspace, lives):
    profile = measure(shared_workspace, lives, "crash", status=128 + signal.SIGSEGV)
    assert_first_part_kept(profile)
    assert "signal 11" in profile.one("select status from process_tree")["status"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_to_the_collector_is_forwarded(shared_workspace, lives, number):
    profile = Profile(shared_workspace)
    restore = {"preexec_fn": lambda: signal.signal(number, signal.SIG_DFL)}
    with waiting(profile, lives, "wait", **restore) as caliper:
        caliper.send_signal(number)
        assert caliper.wait(60) == 128 + number
    assert_first_part_kept(profile)


def test_program_that_signals_its_group_is_not_signalled_twice(workspace):
    script = "trap 'echo caught' TERM; kill 0; sleep 0.2"
    profile = measure(workspace, "sh", "-c", script, start_new_session=True)
    assert profile.result.stdout == "caught\n"


class Terminal:
    """An interactive shell, with job control."""

    def __init__(self, workspace):
        self.master, slave = pty.openpty()
        self.seen = ""
        shell = "env --default-signal setsid -c bash --norc -i".split()
        self.shell = workspace.start(*shell, stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)

    def type(self, keys, until):
        os.write(self.master, keys.encode())
        while until not in self.seen:
            assert select.select([self.master], [], [], 60)[0], self.seen
            self.seen += os.read(self.master, 4096).decode(errors="replace")
        self.seen = self.seen.partition(until)[2]

    def close(self):
        os.close(self.master)
        self.shell.wait(60)


@pytest.fixture
def terminal(shared_workspace):
    with contextlib.closing(Terminal(shared_workspace)) as opened:
        yield opened


def test_ctrl_c_gives_a_profile(shared_workspace, lives, terminal):
    profile = Profile(shared_workspace)
    terminal.type(f"{' '.join(profile.command)} {lives} wait\n", until="ready")
    terminal.type("\x03", until="Stored")
    terminal.type("echo status=$?\n", until="status=130")
    assert_first_part_kept(profile)


def test_ctrl_z_and_fg(shared_workspace, lives, terminal):
    profile = Profile(shared_workspace)
    terminal.type(f"{' '.join(profile.command)} {lives} wait\n", until="ready")
    terminal.type("\x1a", until="Stopped")
    terminal.type("fg\n", until="wait")
    terminal.type("\n", until="Stored")
    assert profile.costs("self")["in_child"] == about(150)


def test_hangup_finishes_the_run(shared_workspace, lives):
    profile = Profile(shared_workspace)
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    with waiting(profile, lives, "wait", **restore) as caliper:
        caliper.send_signal(signal.SIGHUP)
        caliper.wait(60)
    assert_first_part_kept(profile)


def test_stop_leaves_the_program_running(shared_workspace, lives):
    profile, channel = Profile(shared_workspace), Channel()
    with channel.start(profile, lives, "wait"):
        pid = channel.receive(STARTED)[1]
        wait_until(lambda: channel.receive(PROGRESS)[3] > 50)
        channel.send(STOP)
        assert channel.receive(FINISHED)[1] == pid
        wait_until(lambda: process_state(pid) == "S")
    assert_first_part_kept(profile)
    assert profile.total == about(100)


def test_losing_the_channel_finishes_the_run(shared_workspace, lives):
    profile, channel = Profile(shared_workspace), Channel()
    with channel.start(profile, lives, "wait"):
        channel.ours.shutdown(socket.SHUT_RDWR)
        wait_until(lambda: profile.status == "complete")
    assert_first_part_kept(profile)


def test_kill_ends_all_that_was_launched_and_nothing_else(shared_workspace, lives):
    profile, channel = Profile(shared_workspace), Channel()
    bystander = 'exec 3<&0; cat <&3 & echo $! > bystander; exec "$@"'
    profile.command[:0] = ["sh", "-c", bystander, "sh"]
    script = f"exec 3<&0; (setsid cat <&3 &); {lives} wait; exit"
    with channel.start(profile, "sh", "-c", script) as caliper:
        channel.send(KILL)
        assert caliper.wait(60) == 128 + signal.SIGKILL
        pids = {row["pid"] for row in profile.query("select pid from process_tree")}
        assert len(pids) == 4
        assert [process_state(pid) for pid in pids] == [None] * 4
        assert process_state(int((shared_workspace.path / "bystander").read_text())) in ("R", "S")
    assert_first_part_kept(profile)


def test_killed_collector_leaves_an_interrupted_run(shared_workspace, lives):
    profile = Profile(shared_workspace)
    with waiting(profile, lives, "wait") as caliper:
        stored = "select * from functions where function = 'in_parent'"
        wait_until(lambda: shared_workspace.query(stored, f"{profile.project}:1"))
        caliper.kill()
    assert profile.status == "interrupted"
    assert profile.costs("self")["in_parent"] > 0


@pytest.mark.parametrize(
    "probe",
    [
        "grep -E '^(Sig(Blk|Ign)|Umask|NoNewPrivs|Cpus_allowed:)' /proc/self/status",
        "cat /proc/self/limits",
        "ls /proc/self/fd",
        "printenv",
    ],
)
@pytest.mark.parametrize(
    "setting",
    ["exec", "ulimit -Sn 100; exec 7>&1 <&- env --ignore-signal=CHLD,INT --block-signal=USR1"],
)
def test_program_sees_no_difference(workspace, probe, setting):
    collector = " ".join(Profile(workspace).command)
    plain = workspace.run("sh", "-c", f"{setting} {probe}").stdout
    assert workspace.run("sh", "-c", f"{setting} {collector} {probe}").stdout == plain


def test_directory_and_environment(workspace):
    (workspace.path / "elsewhere").mkdir()
    workspace.write("elsewhere/greet", 'echo "$WHO in $(pwd) as $0"\n').chmod(0o755)
    profile = measure(workspace, "--directory", "elsewhere", "--env", "WHO=a=b", "./greet")
    assert profile.result.stdout == f"a=b in {workspace.path}/elsewhere as ./greet\n"


@pytest.mark.parametrize(
    "program, status, cause",
    [
        ("./absent", 127, "No such file"),
        ("absent", 127, "not found"),
        ("local-script", 127, "./local-script"),
        ("./plain", 126, "Permission denied"),
        ("/tmp", 126, "Is a directory"),
        ("./local-script", 126, "bad interpreter"),
    ],
)
def test_program_that_cannot_run_leaves_no_project(workspace, program, status, cause):
    workspace.write("plain", "true\n")
    workspace.write("local-script", "#!/no/such/shell\n").chmod(0o755)
    profile = measure(workspace, program, status=status)
    assert cause in profile.result.stderr
    assert len(profile.result.stderr.splitlines()) == 1
    assert not (workspace.path / profile.project).exists()


def test_failed_exec_leaves_no_run(workspace):
    workspace.write("garbage", "\0\1\2").chmod(0o755)
    profile = measure(workspace, "true")
    result = workspace.run(*profile.command, "./garbage", status=126)
    assert "Exec format error" in result.stderr
    assert profile.status == "complete"


def test_bad_project_never_starts_the_program(workspace):
    workspace.write("notes.txt", "These are not profiles. " * 10)
    workspace.caliper("fprof", "-d", "notes.txt", "touch", "ran", status=125)
    assert not (workspace.path / "ran").exists()


def test_denied_profiling_names_the_cause(workspace):
    deny = workspace.compile("deny-perf.c")
    result = workspace.run(deny, "caliper", "traps", "touch", "ran", status=125)
    assert "seccomp" in result.stderr
    assert not (workspace.path / "ran").exists()
    assert not (workspace.path / "profile.caliper").exists()
    assert "seccomp" in workspace.run(deny, "caliper", "info").stdout
    assert "seccomp" not in workspace.caliper("info").stdout


def test_unreadable_program_gets_a_diagnostic(workspace):
    program = workspace.compile("lives.c")
    program.chmod(0o111)
    profile = measure(workspace, program, "spin")
    assert "privileged-program" in profile.diagnostics()
    assert profile.total == about(150)


@pytest.mark.skipif(not ordinary_user(), reason="needs root")
def test_root_gets_kernel_frames_under_their_callers(shared_workspace, lives):
    profile = Profile(shared_workspace)
    shared_workspace.run(*profile.command, lives, "system", user=0, group=0)
    os.chown(shared_workspace.path / profile.project, ordinary_user()["user"], -1)
    if "kernel-not-sampled" in profile.diagnostics():
        pytest.skip("even root may not sample this kernel")
    assert profile.costs("total")["system_calls"] == about(400)
    assert profile.one("select self from modules where module = '[kernel]'")["self"] == about(300)
    profile.assert_whole_stacks()
