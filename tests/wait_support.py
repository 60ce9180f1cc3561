"""What the tests of waits and of attaching share."""

import contextlib
import sqlite3
import subprocess

from profiles import MS, Profile
from pytest import approx


def profile_of(workspace, measurement, *arguments, **options):
    profile = Profile(workspace)
    profile.command[1] = measurement
    profile.result = workspace.run(*profile.command, *arguments, **options)
    return profile


def timed_waits(profile):
    """What TIMED printed, as {function: (line, nanoseconds in all)}."""
    waits = {}
    for text in profile.result.stdout.splitlines():
        function, line, time = text.split()
        waits[function] = int(line), waits.get(function, (0, 0))[1] + int(time)
    return waits


def thread_states(profile):
    """For each thread's number: its name, lifetime, and cpu, blocked and preempted time."""
    lifetime = 'coalesce("end", (select wall from runs)) - coalesce(start, 0)'
    lifetimes = f"select tid, name, {lifetime} from threads"
    with contextlib.closing(sqlite3.connect(profile.workspace.path / profile.project)) as project:
        threads = {}
        for tid, name, lifetime in project.execute(lifetimes):
            # An exec starts a new row.
            empty = {"lifetime": 0, "cpu": 0, "blocked": 0, "preempted": 0}
            threads.setdefault(tid, empty)["name"] = name
            threads[tid]["lifetime"] += lifetime
    for row in profile.query("select * from threads where metric != 'wall'"):
        threads[row["tid"]][row["metric"]] += row["self"]
    return threads


def assert_states_add_up(profile):
    threads = thread_states(profile).values()
    assert threads
    for thread in threads:
        states = thread["cpu"] + thread["blocked"] + thread["preempted"]
        assert states == approx(thread["lifetime"], rel=0.02, abs=2 * MS), thread


@contextlib.contextmanager
def running(workspace, *command, **options):
    """A process that has said that it is ready, and ends when its input does."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with workspace.start(*command, **pipes, **options) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()
