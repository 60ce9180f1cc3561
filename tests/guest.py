"""An arm64 machine under QEMU, whose PMU is emulated. tests/pmu/build-guest.sh makes it."""

import atexit
import base64
import functools
import os
import shlex
import subprocess
import threading
from pathlib import Path
from typing import Any, Optional

from support import Workspace

FOLDER = os.environ.get("CALIPER_GUEST")
LONGEST_COMMAND = 300


class Guest(Workspace):
    """The home folder of an ordinary user there, with the test programs built already."""

    def __init__(self, folder: Path) -> None:
        # With -icount, an instruction takes one cycle and one nanosecond, however busy the host is.
        self.qemu = subprocess.Popen(
            "qemu-system-aarch64 -M virt -accel tcg -cpu cortex-a57 -icount shift=0,sleep=off "
            "-m 1024 -nic none -display none -serial stdio -no-reboot -kernel vmlinuz "
            "-initrd initrd -append".split() + ["console=ttyAMA0 quiet loglevel=0 panic=-1"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        atexit.register(self.qemu.kill)
        self.path = Path("/home")
        self._await("@ready")

    def _await(self, mark: str) -> str:
        watchdog = threading.Timer(LONGEST_COMMAND, self.qemu.kill)
        watchdog.start()
        said = ""
        try:
            for line in self.qemu.stdout or ():
                if mark in line:
                    return line[line.index(mark) :].rstrip("\r\n")
                said += line
        finally:
            watchdog.cancel()
        raise RuntimeError(f"The guest ended: {said}")

    def run(
        self, *argv: object, status: Optional[int] = 0, **options: Any
    ) -> "subprocess.CompletedProcess[str]":
        command = "G_DEBUG=fatal-warnings " + shlex.join(map(str, argv))
        encoded = base64.b64encode(command.encode()).decode()
        print(options.get("user", "user"), encoded, file=self.qemu.stdin, flush=True)
        _, code, *streams = self._await("@result").split(" ")
        output, errors = (base64.b64decode(stream).decode(errors="replace") for stream in streams)
        assert status in (None, int(code)), f"status {code}: {errors}"
        return subprocess.CompletedProcess(command, int(code), output, errors)

    def compile(self, source: str, *flags: str, compiler: str = "", output: str = "") -> Path:
        return self.path / Path(source).stem

    def configure(self, paranoid: int = 2, yama: int = 0) -> "Guest":
        settings = f"kernel.perf_event_paranoid={paranoid}", f"kernel.yama.ptrace_scope={yama}"
        self.run("sysctl", "-w", *settings, user="root")
        return self


@functools.cache
def boot() -> Guest:
    assert FOLDER, "run ./dev test pmu"
    return Guest(Path(FOLDER))
