"""Runs of tests/programs/usage.c, for the tests of traps and usage."""

import os
import subprocess

import pytest
from profiles import Profile
from support import hand_over

MOUNT = "[ -d /sys/kernel/tracing/events ] || mount -t tracefs none /sys/kernel/tracing"


def build_program(workspace):
    """Static, so that no loader reads files or faults on its behalf."""
    return workspace.compile("usage.c", "-static")


class Measured(Profile):
    def __init__(self, workspace, measurement=None, *arguments):
        super().__init__(workspace)
        self.options = ["--no-report", "-d", self.project]
        if measurement:
            self.result = workspace.caliper(measurement, *self.options, *arguments)

    def figures(self, section):
        rows = self.query(f"select name, value from figures where section = '{section}'")
        return {row["name"]: row["value"] for row in rows}

    def total(self, metric):
        return self.one(f"select total from metrics where metric = '{metric}'")["total"]

    def costs(self, column, metric="page-faults"):
        rows = self.query(
            f"select function, sum({column}) as cost from functions "
            f"where metric = '{metric}' group by 1"
        )
        return {row["function"]: row["cost"] for row in rows}


def as_root_with_tracepoints(workspace, measurement, *arguments):
    """In a mount namespace of its own, which leaves the machine as it is."""
    private = ["unshare", "--mount", "sh", "-c"]
    if os.geteuid() != 0 or subprocess.run([*private, MOUNT], capture_output=True).returncode:
        pytest.skip("tracepoints need root and tracefs")
    run = Measured(workspace)
    command = [*private, f'{MOUNT}; exec "$@"', "sh", "caliper", measurement, *run.options]
    run.result = workspace.run(*command, *arguments, user=0, group=0)
    for path in workspace.path.glob(run.project + "*"):
        hand_over(path)
    return run
