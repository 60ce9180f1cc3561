"""Runs the built programs as an ordinary user would."""

import atexit
import contextlib
import functools
import json
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator, Optional

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CALIPER_BUILD", ROOT / "build")).resolve()
PROGRAMS = ROOT / "tests" / "programs"
PRODUCTS = [
    "app/cli/caliper",
    "app/gui/caliper-gui",
    "app/gui/gschemas.compiled",
    "resources/caliper-example",
]


AS_ROOT = {"user": 0, "group": 0}


def ordinary_user() -> dict[str, Any]:
    """Arguments that make subprocess drop root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(path: Path) -> None:
    """Gives a file or folder to the ordinary user."""
    if user := ordinary_user():
        os.chown(path, user["user"], user["group"])


class Workspace:
    """A folder of the ordinary user's, with the built programs on its PATH."""

    def __init__(self, path: Path, installed: Path) -> None:
        self.path = path
        self.installed = installed
        self.env = {
            "PATH": f"{installed}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(path),
            "LANG": "C.UTF-8",
            "G_DEBUG": "fatal-warnings",
        }
        hand_over(path)

    def _process_options(self, options: dict[str, Any]) -> dict[str, Any]:
        defaults = {"cwd": self.path, "env": self.env, "stdin": subprocess.DEVNULL, "text": True}
        return {**defaults, **ordinary_user(), **options}

    def start(self, *argv: object, **options: Any) -> "subprocess.Popen[str]":
        return subprocess.Popen([str(word) for word in argv], **self._process_options(options))

    def run(
        self, *argv: object, status: Optional[int] = 0, **options: Any
    ) -> "subprocess.CompletedProcess[str]":
        """Runs a command to its end, and checks its exit status unless that is None."""
        options = self._process_options({"capture_output": True, "timeout": 300, **options})
        if "input" in options:
            del options["stdin"]
        result = subprocess.run([str(word) for word in argv], **options)
        assert status in (None, result.returncode), f"status {result.returncode}: {result.stderr}"
        return result

    def caliper(self, *arguments: object, **options: Any) -> "subprocess.CompletedProcess[str]":
        return self.run("caliper", *arguments, **options)

    def query(self, sql: str, *arguments: object) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = json.loads(
            self.caliper("query", "--format", "json", sql, *arguments).stdout
        )
        return rows

    def write(self, name: str, text: str) -> Path:
        path = self.path / name
        path.write_text(text)
        hand_over(path)
        return path

    def compile(self, source: str, *flags: str, compiler: str = "", output: str = "") -> Path:
        """Builds a source file of the workspace, copied from tests/programs if it is not there."""
        if not (self.path / source).exists():
            for original in [PROGRAMS / source, *PROGRAMS.glob("*.h")]:
                self.write(original.name, original.read_text())
        program = self.path / (output or Path(source).stem)
        compiler = compiler or ("g++" if source.endswith(".cpp") else "gcc")
        self.run(compiler, "-O2", "-g", "-pthread", source, *flags, "-o", program)
        return program


@functools.cache
def installed_programs() -> Path:
    """A copy of the built programs, where the ordinary user can reach them."""
    folder = Path(tempfile.mkdtemp(prefix="caliper-bin-"))
    atexit.register(shutil.rmtree, folder)
    folder.chmod(0o755)
    for product in PRODUCTS:
        if (BUILD / product).exists():
            shutil.copy(BUILD / product, folder)
    shutil.copytree(BUILD / "po", folder / "locale")
    return folder


@contextlib.contextmanager
def new_workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="caliper-test-") as folder:
        yield Workspace(Path(folder), installed_programs())
