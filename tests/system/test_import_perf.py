"""Recordings that perf makes here, against `perf report`; and made-up ones for other hardware."""

import os
import re
import shutil
import signal
import struct
import subprocess
import time

import perf_files as made
import pytest
from import_support import codes, costs, load, pairs, put, totals
from perf_files import perf_report

OWN = {"main", "work", "heavy", "light", "even", "odd", "touch"}
CLOCK = "cpu-clock:u"
WORK = ["./callers", "4000000"]


def build(workspace, *flags):
    workspace.compile("callers.c", "-O1", "-fno-omit-frame-pointer", *flags)


def record(workspace, *options, name="perf.data", command=WORK):
    """Without perf's own copies of the binaries, and its second's wait for BPF programs."""
    events = [] if "-e" in options else ["-e", CLOCK]
    words = ["perf", "record", "-N", "--no-bpf-event", "--user-callchains", *events, *options]
    if name.endswith(".pipe"):
        put(workspace, name, workspace.run(*words, "-o", "-", *command, text=False).stdout)
    else:
        workspace.run(*words, "-o", name, *command)
    return workspace.path / name


def own_costs(workspace):
    sql = "SELECT metric, function, self FROM functions WHERE self AND module = 'callers'"
    return {
        key: cost for key, cost in pairs(workspace, sql, "--noinlines").items() if key[1] in OWN
    }


def check_against_perf(workspace, path):
    by_module = perf_report(workspace, path, "dso")
    assert {name: total for name, total in totals(workspace).items() if total} == {
        event: sum(cost for key, cost in by_module.items() if key[0] == event)
        for event, _ in by_module
    }
    ours = pairs(
        workspace, "SELECT metric, module, sum(self) FROM modules WHERE self GROUP BY 1, 2"
    )
    assert all(ours[key] == cost for key, cost in by_module.items() if not key[1].startswith("["))
    theirs = {
        (event, name[4:]): cost
        for (event, name), cost in perf_report(workspace, path, "sym").items()
    }
    assert (
        own_costs(workspace) == {key: cost for key, cost in theirs.items() if key[1] in OWN} != {}
    )


@pytest.mark.parametrize(
    "name, options",
    [
        ("flat.data", ["-c", "250000"]),
        ("chains.data", ["-g", "--buildid-mmap"]),
        ("dwarf.data", ["--call-graph", "dwarf"]),
        ("packed.data", ["--call-graph", "dwarf", "-z"]),
        ("chains.pipe", ["-g"]),
        ("events.data", ["-g", "-e", "page-faults:u,cpu-clock:u"]),
        ("group.data", ["-e", "{cpu-clock,page-faults}:Su"]),
    ],
)
def test_a_recording_agrees_with_perf(workspace, name, options):
    build(workspace, *(["-fomit-frame-pointer", "-no-pie"] if "dwarf" in options else []))
    path = record(workspace, *options, name=name, command=[*WORK, "touch"])
    load(workspace, path)
    check_against_perf(workspace, path)
    assert len(totals(workspace)) == (2 if "-e" in options else 1)

    if "-g" in options or "dwarf" in options:
        script = workspace.run(
            "perf", "script", "-i", path, "--no-inline", "-F", "event,period,ip,sym"
        )
        theirs = dict.fromkeys(["main", "heavy", "light", "even", "odd", "work"], 0)
        for words in (sample.split() for sample in script.stdout.split("\n\n") if CLOCK in sample):
            for function in theirs.keys() & set(words):
                theirs[function] += int(words[0])
        ours = costs(workspace, CLOCK, "total")
        assert {function: ours.get(function, 0) for function in theirs} == theirs
        assert ours["step"] > 0
    if "dwarf" in options:
        assert ours["_start"] >= ours["main"]
    if name == "flat.data":
        assert "no-stacks" in codes(workspace)


def test_data_addresses_have_their_variables(workspace):
    build(workspace)
    load(
        workspace,
        record(
            workspace, "-d", "-c", "1", "-e", "page-faults:u", command=["./callers", "1", "touch"]
        ),
    )
    faults = pairs(workspace, "SELECT object, self FROM data_objects")
    assert faults["global@table"] in (63, 64) and faults["other-memory@[anonymous]"] >= 640


def test_processes_and_switches(workspace):
    build(workspace)
    script = "./callers 1000000; sleep 0.01; ./callers 1000000"
    path = record(workspace, "--switch-events", command=["sh", "-c", script])
    load(workspace, path)
    check_against_perf(workspace, path)
    assert len(workspace.query("SELECT DISTINCT pid FROM processes WHERE process = 'callers'")) == 2
    events = workspace.run("perf", "script", "-i", path, "--show-switch-events").stdout
    switches = pairs(workspace, "SELECT name, value FROM figures")["context-switches"]
    assert switches == events.count("SWITCH OUT") > 0


def test_a_pipe_is_read_as_it_comes(workspace):
    build(workspace)
    workspace.run(
        "sh", "-c", f"perf record -e {CLOCK} -o - ./callers 4000000 | tee copy | caliper import -"
    )
    check_against_perf(workspace, workspace.path / "copy")


@pytest.mark.parametrize("name", ["perf.data", "no-ids.pipe"])
def test_only_the_recorded_build_gives_names(workspace, name):
    build(workspace, "-no-pie")
    path = record(workspace, "-g", name=name)
    load(workspace, path)
    right, modules = own_costs(workspace), pairs(workspace, "SELECT module, self FROM modules")
    assert right and workspace.query("SELECT text FROM lines WHERE text NOT NULL") == []
    load(workspace, path, "--keep-source")
    assert "sink += i;" in pairs(workspace, "SELECT text, line FROM lines")

    (workspace.path / "old").mkdir()
    shutil.copy(workspace.path / "callers", workspace.path / "old")
    build(workspace, "-Dwork=other", "-no-pie")
    path.touch()
    assert "recorded build" in load(workspace, path)
    assert not {"work", "other", "main"} & costs(workspace, CLOCK, "total").keys()
    assert pairs(workspace, "SELECT module, self FROM modules") == modules

    if name == "perf.data":
        workspace.caliper("fetch-symbols", "--server", "none", "--module-search-path", "old")
        assert own_costs(workspace) == right
        load(workspace, path, "--module-search-path", "old")
        assert own_costs(workspace) == right


def test_a_killed_recording_gives_what_it_has(workspace):
    build(workspace)
    path = workspace.path / "perf.data"
    words = [
        "perf",
        "record",
        "-e",
        CLOCK,
        "-g",
        "--user-callchains",
        "-m",
        "4",
        "-o",
        path,
        "./callers",
        "100000000000",
    ]
    perf = workspace.start(*words, start_new_session=True, stderr=subprocess.DEVNULL)
    while perf.poll() is None and (not path.exists() or path.stat().st_size < 60000):
        time.sleep(0.01)
    os.killpg(perf.pid, signal.SIGKILL)
    perf.wait()

    data, count = path.read_bytes(), 0
    offset, size = struct.unpack_from("<QQ", data, 40)
    assert size == 0
    while offset + 8 <= len(data):
        kind, _, size = struct.unpack_from("<IHH", data, offset)
        offset += size
        count += kind == 9 and offset <= len(data)
    assert "cut off" in load(workspace, path)
    assert pairs(workspace, "SELECT metric, samples FROM metrics") == {CLOCK: count}
    assert "work" in costs(workspace, CLOCK, "total") and "cut-off" in codes(workspace)


def test_imported_runs_merge_and_diff(workspace):
    build(workspace)
    load(workspace, record(workspace, "-g"), "--name", "base")
    load(workspace, record(workspace, "-g", command=["./callers", "12000000"]), "--name", "new")
    sides = [costs(workspace, CLOCK, "total", name)["main"] for name in ("base", "new")]
    assert "step" in workspace.caliper("diff", "new", "base").stdout
    workspace.caliper("merge", "base", "new")
    assert costs(workspace, CLOCK, "total")["main"] == sum(sides)


LIBRARIES = [made.mapping(f"/far/lib{name}.so", (i + 1) << 20) for i, name in enumerate("abc")]
A, B, C = (0x100010, 0x200010, 0x300010)


def folded(workspace):
    text = workspace.caliper("export", "--format", "folded").stdout
    return set(re.sub(r"\[unnamed code in lib(.)\.so\]", r"\1", text).splitlines())


@pytest.mark.parametrize("layout", [made.filed, made.piped])
@pytest.mark.parametrize("size", [64, 96, 200])
def test_periods_add_up_with_any_size_of_attributes(workspace, layout, size):
    unknown = [made.record(50, bytes(16)), made.record(500)]
    samples = [made.sample(A, 1, 1), made.sample(A, 2, 2), made.sample(B, 3, 1000)]
    message = load(workspace, layout(made.attributes(size=size), LIBRARIES + unknown + samples))
    assert folded(workspace) == {"a 3", "b 1000"}
    assert "2 records of unknown types" in message


def test_records_are_taken_in_the_order_of_time(workspace):
    end_of_round = made.record(68)
    first = [LIBRARIES[0], made.sample(A, 10, 1), made.sample(A, 30, 20), end_of_round]
    second = [made.mapping("/far/libz.so", 1 << 20, time=20), end_of_round]
    load(workspace, made.filed(made.attributes(), first + second))
    assert folded(workspace) == {"a 1", "z 20"}


def test_call_stacks_from_branch_records(workspace):
    calls = made.words(2, B, A, 0, C, B, 0)
    in_kernel = made.words(2, made.KERNEL_CONTEXT, 2**63)
    samples = [
        made.sample(A, 1, 5, made.words(0) + calls),
        made.sample(2**63, 2, 7, in_kernel + calls, made.KERNEL),
    ]
    event = made.attributes(made.BASIC | made.CALLCHAIN | made.BRANCHES, made.CALL_STACK)
    load(workspace, made.filed(event, LIBRARIES + samples))
    assert folded(workspace) == {"c;b;a 5", "c;b;a;[unnamed kernel code]_[k] 7"}
    assert workspace.query("SELECT * FROM branches") == []


def test_a_precise_address_replaces_that_of_the_chain(workspace):
    chain = made.words(3, made.USER_CONTEXT, B, C)
    event = made.attributes(made.BASIC | made.CALLCHAIN)
    load(workspace, made.piped(event, [*LIBRARIES, made.sample(A, 1, 9, chain)]))
    assert folded(workspace) == {"c;a 9"}


def test_only_loads_have_a_latency_and_only_hits_a_level(workspace):
    load_op, store_op, hit, miss, l2, remote_ram = 2, 4, 2 << 5, 4 << 5, 0x20 << 5, 0x1D << 33
    accesses = [
        (7, load_op | hit | l2),
        (8, load_op | miss | l2),
        (1024, load_op | hit | remote_ram),
        (50, store_op | hit | l2),
    ]
    samples = [made.sample(A, 1, 1, made.words(*access)) for access in accesses]
    load(
        workspace,
        made.piped(
            made.attributes(made.BASIC | made.WEIGHT | made.DATA_SOURCE), LIBRARIES + samples
        ),
    )
    assert pairs(workspace, "SELECT level, latency FROM memory_levels") == {
        "l2": 7,
        "unknown": 8,
        "remote_ram": 1024,
    }
    (row,) = workspace.query("SELECT under_8, under_16, under_1024, from_1024, l2, l1 FROM latency")
    assert list(row.values()) == [1, 1, 0, 1, 1, 0]


def test_a_cut_anywhere_gives_the_samples_before_it(workspace):
    samples = [made.sample(A, i + 1) for i in range(3)]
    whole = made.filed(made.attributes(), LIBRARIES + samples)
    for missing in [1, 8, 39, 40, 41, 75]:
        assert f"byte {len(whole) - (missing + 39) // 40 * 40}." in load(
            workspace, whole[:-missing]
        )
        assert totals(workspace) == {"cycles": (120 - missing) // 40}
