"""A real sshd on loopback, run by the ordinary user, and ssh settings that call it "far"."""

import contextlib
import os
import pwd
import shutil
import socket
from pathlib import Path

import pytest
from profiles import wait_until
from support import BUILD, new_workspace, ordinary_user


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def give_account(workspace):
    """Makes the workspace the home of an account with a shell, for programs given the result."""
    entry = pwd.getpwuid(ordinary_user().get("user", os.getuid()))
    line = f"tester:x:{entry.pw_uid}:{entry.pw_gid}::{workspace.path}:/bin/sh\n"
    return {
        "LD_PRELOAD": "libnss_wrapper.so",
        "NSS_WRAPPER_PASSWD": str(workspace.write("passwd", line)),
        # With no group "tty", sshd does not try to hand terminals to it.
        "NSS_WRAPPER_GROUP": str(workspace.write("group", f"tester:x:{entry.pw_gid}:\n")),
    }


@contextlib.contextmanager
def far_machine():
    """Gives the workspace that is the home folder there."""
    root = Path("/") if Path("/usr/sbin/sshd").exists() else BUILD / "sshd"
    if not (root / "usr/sbin/sshd").exists():
        pytest.skip("there is no sshd")
    with new_workspace() as far:
        # Newer versions are several programs.
        helpers = {"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"}
        settings = ["StrictModes=no", "PidFile=none", "PasswordAuthentication=no"]
        for setting, name in helpers.items():
            if (root / "usr/lib/openssh" / name).exists():
                settings.append(
                    f"{setting}={shutil.copy(root / 'usr/lib/openssh' / name, far.path)}"
                )
        for key in "host", "user":
            far.run("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key)
        far.port = free_port()
        settings += [
            f"ListenAddress=127.0.0.1:{far.port}",
            f"HostKey={far.path}/host",
            f"AuthorizedKeysFile={far.path}/user.pub",
            f"SetEnv=PATH={far.env['PATH']}",
        ]
        command = [
            shutil.copy(root / "usr/sbin/sshd", far.path),
            "-DE",
            far.path / "log",
            "-f",
            "/dev/null",
        ]
        environment = {**far.env, **give_account(far)}
        with far.start(*command, *(f"-o{line}" for line in settings), env=environment) as server:
            try:
                log = far.path / "log"
                wait_until(lambda: log.exists() and "listening" in log.read_text())
                yield far
            finally:
                server.terminate()


def reach(workspace, far):
    """Lets the workspace's ssh log in to "far", be refused by "locked", and not find "down"."""
    workspace.write(
        "ssh_config",
        f"Host far\nIdentityFile {far.path}/user\nHost down\nPort {workspace.closed_port}\n"
        f"Host *\nHostName 127.0.0.1\nPort {far.port}\nUser tester\nIdentitiesOnly yes\n"
        f"IdentityFile {workspace.path}/none\nStrictHostKeyChecking no\n"
        "UserKnownHostsFile /dev/null\nBatchMode yes\n",
    )
    workspace.run("mkdir", "bin")
    ssh = shutil.which("ssh")
    script = f'#!/bin/sh\necho $$ >> "$HOME/pids"\nexec {ssh} -F "$HOME/ssh_config" "$@"\n'
    workspace.write("bin/ssh", script).chmod(0o755)
    workspace.env["PATH"] = f"{workspace.path}/bin:{workspace.env['PATH']}"


@contextlib.contextmanager
def client_of(far, workspace):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        workspace.closed_port = unheard.getsockname()[1]
        reach(workspace, far)
        yield workspace
