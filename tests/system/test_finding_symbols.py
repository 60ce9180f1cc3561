"""Debug files, binaries and source that are somewhere else, on this machine or on a server."""

import json
import os
import re
from pathlib import Path

import pytest
from debug_server import BUILD_ID, debug_server, stripped_program

WORK = 60000


def measure(workspace, *options):
    workspace.caliper("scgprof", "--no-report", *options, "./stages", WORK)


def hottest(workspace, *options):
    """The hottest function and its hottest line's text, as a report gives them."""
    tables = json.loads(workspace.caliper("report", "--format=json", *options).stdout)
    function = max(
        (row for row in tables["functions"] if row["module"] == "stages"),
        key=lambda row: row["cpu_self"],
    )["function"]
    lines = [row for row in tables["lines"] if row["function"] == function and row["cpu_self"]]
    return function, max(lines, key=lambda row: row["cpu_self"])["text"] if lines else None


def is_known(workspace, *options):
    function, text = hottest(workspace, *options)
    return function == "hot" and "the hot line" in (text or "")


def codes(workspace):
    rows = workspace.query("select code from diagnostics where message like '%stages%'")
    return {row["code"] for row in rows}


@pytest.mark.parametrize(
    "option, place",
    [
        ("--debug-file-path", f".build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}.debug"),
        ("--debug-file-path", "stages.debug"),
        ("--module-search-path", "stages"),
    ],
)
def test_folders_serve_while_measuring_and_afterwards(workspace, option, place):
    stripped_program(workspace)
    workspace.run("install", "-D", "stripped-off", f"store/{place}")
    measure(workspace, option, "/:store")
    assert is_known(workspace) and not codes(workspace)

    measure(workspace)
    assert hottest(workspace)[0].startswith("stages+0x") and codes(workspace) == {"missing-symbols"}
    assert is_known(workspace, option, "store")
    assert not is_known(workspace)


def test_another_build_is_never_used(workspace):
    stripped_program(workspace)
    measure(workspace)
    workspace.compile("stages.c", "-DPADDING", f"-Wl,--build-id=0x{BUILD_ID}")
    workspace.run("mkdir", "store")
    workspace.compile("stages.c", "-DPADDING", output="store/stages")
    assert hottest(workspace, "--module-search-path", "store")[0].startswith("stages+0x")


@pytest.mark.parametrize("built_in", ["/build/tree", "."])
def test_source_that_has_moved(workspace, built_in):
    workspace.compile("stages.c", f"-ffile-prefix-map={workspace.path}={built_in}")
    workspace.run("install", "-pD", "stages.c", "moved/stages.c")
    measure(workspace, "--source-path-map", f"/build/tr=/nowhere:{built_in}=moved")
    assert is_known(workspace)
    (row,) = workspace.query("select file from functions where function = 'hot'")
    assert row["file"] == f"{workspace.path}/moved/stages.c"

    measure(workspace)
    assert hottest(workspace) == ("hot", None) and codes(workspace) == {"unreadable-source"}
    workspace.caliper("fetch-symbols", "--server=none", f"--source-path-map={built_in},moved")
    assert is_known(workspace) and not codes(workspace)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_fetching_updates_a_stored_group(workspace, is_deleted):
    with debug_server({BUILD_ID: stripped_program(workspace)}) as server:
        workspace.env["DEBUGINFOD_URLS"] = server.url
        measure(workspace, "--repeat", 2, "--name", "both")
        before = workspace.query("select total, samples from metrics", "both")
        assert not is_known(workspace) and server.requests == []

        if is_deleted:
            workspace.run("rm", "stages")
        assert (
            "Run 2 has gained names or source for stages"
            in workspace.caliper("fetch-symbols", "both").stderr
        )
        assert server.requests.count(f"/buildid/{BUILD_ID}/debuginfo") == 1

    assert is_known(workspace, "1") and is_known(workspace, "2") and not codes(workspace)
    assert workspace.query("select total, samples from metrics", "both") == before
    assert workspace.query("select caller from calls where callee = 'hot'") == [{"caller": "main"}]
    assert "imul" in workspace.caliper("report", "-r", "instruction", "--context-lines=all").stdout
    if not is_deleted:
        measure(workspace)
        assert is_known(workspace)


def test_fetching_that_fails_or_is_cancelled_changes_nothing(workspace):
    debug_file = stripped_program(workspace)
    measure(workspace)
    before = (workspace.path / "profile.caliper").read_bytes()
    assert "No server is set" in workspace.caliper("fetch-symbols", status=2).stderr

    def fetch(server, **options):
        workspace.run("rm", "-rf", ".cache")
        return workspace.caliper("fetch-symbols", "--server", server.url, **options).stderr

    with debug_server({}) as server:
        assert "Nothing for stages: no server has this build" in fetch(server)
    assert "Connection refused" in fetch(server, status=2)
    with debug_server({BUILD_ID: Path("/bin/true").read_bytes()}) as server:
        assert "not this build" in fetch(server, status=2)
    with debug_server({BUILD_ID: debug_file}) as server:
        server.may_finish.clear()
        fetching = workspace.start("caliper", "fetch-symbols", "--server", server.url)
        assert server.is_halfway.wait(60)
        fetching.terminate()
        fetching.wait()
        assert (workspace.path / "profile.caliper").read_bytes() == before
        server.may_finish.set()
        workspace.caliper("fetch-symbols", "--server", server.url)
    assert is_known(workspace)


@pytest.mark.parametrize(
    "option, cause",
    [
        ("--debug-file-path=/:gone", "“gone” is not a folder"),
        ("--source-path-map=/only", "not of the form FROM=TO"),
        ("--kernel-path=/bin/true", "not the running kernel"),
        ("--kernel-path=/etc/passwd", "neither an uncompressed vmlinux nor"),
    ],
)
def test_bad_places_are_refused(workspace, option, cause):
    assert cause in workspace.caliper("fprof", option, "true", status=125).stderr


def kernel_build_id():
    notes = Path("/sys/kernel/notes")
    found = notes.exists() and re.search(
        rb"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0(.{20})", notes.read_bytes(), re.S
    )
    return found and found[1].hex()


@pytest.mark.skipif(os.geteuid() != 0 or not kernel_build_id(), reason="needs root's kernel stacks")
@pytest.mark.parametrize("file", ["vmlinux", "kallsyms"])
def test_kernel_path(workspace, file):
    """Both files rename one function of the running kernel; the image is linked elsewhere."""
    listing = Path("/proc/kallsyms").read_text()
    address = {line.split()[2]: int(line[:16], 16) for line in listing.splitlines()}
    if not address.get("do_syscall_64"):
        pytest.skip("the kernel hides its addresses")
    start = address["do_syscall_64"]
    size = min(other for other in address.values() if other > start) - start
    workspace.write("kallsyms", listing.replace(" do_syscall_64\n", " renamed\n"))
    workspace.write(
        "vmlinux.s",
        f".globl _stext\n_stext: .skip {start - address['_stext']}\n.type renamed, @function\n"
        f"renamed: .rept {size}\nnop\n.endr\n.size renamed, {size}\n",
    )
    link = f"-Wl,-e,_stext,-Ttext=0x7000000,--build-id=0x{kernel_build_id()}"
    workspace.compile("vmlinux.s", "-nostdlib", "-static", link)

    as_root = {"user": 0, "group": 0}
    copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=500000"]
    workspace.caliper("fprof", "--no-report", "--kernel-path", file, *copy, **as_root)
    sql = "select function, file from functions where module = '[kernel]'"
    rows = json.loads(workspace.caliper("query", "--format=json", sql, **as_root).stdout)
    files = {row["function"]: row["file"] for row in rows}
    assert "do_syscall_64" not in files and len(files) > 3
    assert files["renamed"] == (f"{workspace.path}/vmlinux.s" if file == "vmlinux" else None)
