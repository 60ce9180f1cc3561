import signal

import pytest
from support import new_workspace


@pytest.fixture
def workspace():
    with new_workspace() as fresh:
        yield fresh


@pytest.fixture(scope="module")
def shared_workspace():
    """For a file whose tests only read what one fixture measured."""
    with new_workspace() as fresh:
        yield fresh


def pytest_configure():
    # A shell's background job ignores these, and so would every program that the tests start.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None:
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
    )
    print(
        f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else "")
    )
