"""Measures a program and reads the run back, for the tests of collection."""

import itertools
import time
from pathlib import Path

from pytest import approx

MS = 1_000_000
UNSAMPLED = ("[kernel, not sampled]", "[too short to sample]", "[lost samples]")
KERNEL_HIDDEN = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) >= 2
_numbers = itertools.count()


def about(milliseconds):
    """A CPU time, give or take the sampling and a busy hypervisor."""
    return approx(milliseconds * MS, rel=0.15, abs=10 * MS)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def process_state(pid):
    """The letter that ps shows, or None if there is no such process."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return None


class Profile:
    """A project of its own for one run."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.project = f"run{next(_numbers)}.caliper"
        self.command = ["caliper", "scgprof", "--no-report", "-d", self.project]

    def query(self, sql):
        return self.workspace.query(sql, self.project)

    def one(self, sql):
        (row,) = self.query(sql)
        return row

    def costs(self, column):
        rows = self.query(f"select function, sum({column}) as cost from functions group by 1")
        return {row["function"]: row["cost"] for row in rows}

    def callers(self, function):
        rows = self.query(f"select caller from calls where callee = '{function}'")
        return {row["caller"] for row in rows}

    def diagnostics(self):
        return {row["code"]: row for row in self.query("select * from diagnostics")}

    @property
    def total(self):
        return self.one("select total from metrics")["total"]

    @property
    def quality(self):
        return self.one("select * from quality")

    @property
    def status(self):
        return self.one("select status from runs")["status"]

    def assert_whole_stacks(self):
        quality = self.quality
        assert quality["samples"] > 0
        assert quality["truncated"] <= max(2, quality["samples"] / 100)


def measure(workspace, *arguments, **options):
    profile = Profile(workspace)
    profile.result = workspace.run(*profile.command, *arguments, **options)
    return profile
