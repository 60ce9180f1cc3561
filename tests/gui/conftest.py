import contextlib

import pytest
from gui.desktop import Desktop, Window


@pytest.fixture(scope="session")
def desktop():
    with Desktop() as running:
        yield running


@pytest.fixture
def launch(desktop, workspace):
    """launch(*arguments) starts the window. Any GTK warning or critical then fails the test."""
    with contextlib.ExitStack() as windows:

        def start(*arguments, desktop=desktop, workspace=workspace, **options):
            window = Window(desktop, workspace, *arguments, **options)
            windows.callback(window.close)
            return window

        yield start
