import contextlib

import pytest
from gui.desktop import Desktop, Window


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    item.failed = (yield).get_result().failed


@pytest.fixture(scope="session")
def desktop():
    with Desktop() as running:
        yield running


@pytest.fixture
def launch(desktop, workspace, request):
    """launch(*arguments) starts the window. Any GTK warning or critical then fails the test."""
    with contextlib.ExitStack() as windows:

        def start(*arguments, desktop=desktop, workspace=workspace, **options):
            window = Window(desktop, workspace, *arguments, **options)
            windows.callback(window.close)
            windows.callback(lambda: request.node.failed and window.explain())
            return window

        yield start
