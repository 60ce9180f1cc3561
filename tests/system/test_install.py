"""What "meson install" leaves."""

import re
import subprocess
import xml.etree.ElementTree as xml

import pytest
from support import BUILD

APP = "org.opencaliper.Caliper"


@pytest.fixture(scope="module")
def prefix(shared_workspace):
    install = ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet"]
    subprocess.run([*install, "--destdir", shared_workspace.path], check=True, umask=0o22)
    return next(shared_workspace.path.rglob("bin/caliper")).parent.parent


def test_the_installed_programs_do_the_main_job(shared_workspace, prefix):
    environment = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(shared_workspace.path)}
    shared_workspace.run("caliper", "overview", "caliper-example", 0.1, env=environment)
    (row,) = shared_workspace.query("select distinct file from lines where function = 'find_page'")
    source = shared_workspace.path / row["file"].lstrip("/")
    assert source.parent == prefix / "share/opencaliper" and source.is_file()


def test_the_desktop_files_are_valid(shared_workspace, prefix):
    share = prefix / "share"
    metainfo = share / f"metainfo/{APP}.metainfo.xml"
    run = shared_workspace.run
    assert run("desktop-file-validate", share / f"applications/{APP}.desktop").stdout == ""
    run("appstreamcli", "validate", "--no-net", metainfo)
    version = xml.parse(metainfo).find("releases/release").get("version")
    assert run("caliper", "--version").stdout.split()[1] == version
    for file in f"icons/hicolor/scalable/apps/{APP}.svg", f"glib-2.0/schemas/{APP}.gschema.xml":
        assert (share / file).is_file()


def test_a_project_is_known_by_its_content(workspace, prefix):
    workspace.run("mkdir", "data")
    workspace.run("cp", "-r", prefix / "share/mime", "data")
    workspace.env["XDG_DATA_HOME"] = f"{workspace.path}/data"
    workspace.run("update-mime-database", "data/mime")
    workspace.caliper("fprof", "-d", "nameless", "true")
    found = workspace.run("gio", "info", "-a", "standard::content-type", "nameless").stdout
    assert "application/x-opencaliper-project" in found


def test_the_manual_page_has_every_option(shared_workspace, prefix):
    page = (prefix / "share/man/man1/caliper.1").read_text().replace("\\-", "-")
    for command in "overview", "diff", "merge":
        options = re.findall(r" (--[a-z-]+)", shared_workspace.caliper(command, "--help").stdout)
        assert options and all(option in page for option in options)


@pytest.mark.parametrize(
    "line, expected",
    [
        ("caliper scg", ["scgprof"]),
        ("caliper runs ren", ["rename"]),
        ("caliper diff --fail", ["--fail-above"]),
        ("caliper fprof -s 1ms --rep", ["--repeat", "--report-details"]),
        ("caliper fprof -s 1ms caliper-ex", ["caliper-example"]),
        ("caliper report pro", ["profile.caliper"]),
    ],
)
def test_completion(workspace, prefix, line, expected):
    workspace.write("profile.caliper", "")
    script = f"""
        . /usr/share/bash-completion/bash_completion
        . {prefix}/share/bash-completion/completions/caliper
        COMP_LINE=$1 COMP_POINT=${{#1}} COMP_WORDS=($1)
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _caliper caliper
        echo "${{COMPREPLY[@]}}"
    """
    assert workspace.run("bash", "-c", script, "bash", line).stdout.split() == expected
