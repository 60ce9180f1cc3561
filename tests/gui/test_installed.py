"""The window, installed in a prefix that the desktop knows nothing of."""

import subprocess

from gui.steps import run_command, tab
from support import BUILD


def test_the_installed_window_measures_the_example(launch, workspace):
    install = ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet"]
    subprocess.run([*install, "--destdir", workspace.path], check=True, umask=0o22)
    prefix = next(workspace.path.rglob("bin/caliper-gui")).parent.parent
    subprocess.run(
        ["glib-compile-schemas", prefix / "share/glib-2.0/schemas"], check=True, umask=0o22
    )

    window = launch(env={"PATH": f"{prefix}/bin:/usr/bin:/bin"})
    run_command(window, "caliper-example 0.1")
    tab(window, "Analyze: caliper-example")
