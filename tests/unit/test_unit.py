"""Runs each case of the C unit tests, so that one command counts them all."""

import subprocess
from pathlib import Path

import pytest
from support import BUILD


def cases():
    for source in sorted(Path(__file__).parent.glob("test-*.c")):
        program = BUILD / "tests" / "unit" / source.stem
        listing = subprocess.run([program, "-l"], capture_output=True, text=True, check=True)
        for line in listing.stdout.splitlines():
            case = line.removeprefix("# ")
            if case.startswith("/"):
                yield pytest.param(program, case, id=case)


@pytest.mark.parametrize("program, case", cases())
def test_unit(program, case):
    result = subprocess.run([program, "-p", case], capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    if "# SKIP" in result.stdout:
        pytest.skip(result.stdout.partition("# SKIP")[2].splitlines()[0])
