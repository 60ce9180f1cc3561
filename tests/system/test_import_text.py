"""Callgrind, Cachegrind and folded files, and bad input of every kind."""

import gzip
import re
import subprocess

import perf_files as made
import pytest
from import_support import codes, costs, load, pairs, put, totals

FOLDED = "main;parse;read 10\nmain;parse 5\nmain;operator new(unsigned long, é) 7\nmain;sys_[k] 1\n"
CALLGRIND = """\
# callgrind format
events: Ir Dr
fl=(1) a.c
fn=(1) main
1 10 1
cfn=(2) ping
calls=2 5
2 90 9
fn=(2)
5 40 4
cfi=(2) b.c
cfn=(3) pong
calls=3 8
+1 130 13
fl=(2)
fn=(3)
8 50 5
cfi=(1)
cfn=(2)
calls=1 5
* 80 8
totals: 100 10
"""
VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank-lines": lambda text: ("\n \n" + text.replace("\n", " \n\t\n")).encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "open-end": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def annotate(workspace, tool, path, *options):
    """The totals, and the figures of each function, of callgrind_annotate or cg_annotate."""
    text = workspace.run(tool, "--auto=no", "--show-percs=no", *options, path).stdout
    events = re.search("Events shown: *(.*)", text)[1].split()
    rows = {}
    for figures, name in re.findall(r"^((?: *[\d,.]+ )+) *(PROGRAM TOTALS|\S*?:.*)$", text, re.M):
        name = re.sub(r"^.*?:|'\d+| \[.*\]$", "", name)
        for event, figure in zip(events, figures.split()):
            rows[event, name] = rows.get((event, name), 0) + int(re.sub("[,.]", "", figure) or 0)
    return {event: rows.pop((event, "PROGRAM TOTALS")) for event in events}, rows


@pytest.mark.parametrize("text", [FOLDED, CALLGRIND], ids=["folded", "callgrind"])
def test_text_reads_the_same_however_it_was_saved(workspace, text):
    load(workspace, text.encode())
    expected = workspace.query("SELECT * FROM functions"), workspace.query("SELECT * FROM calls")
    for name, variant in VARIANTS.items():
        load(workspace, variant(text))
        assert (
            workspace.query("SELECT * FROM functions"),
            workspace.query("SELECT * FROM calls"),
        ) == expected, name
        assert codes(workspace) == set()


def test_folded_stacks(workspace):
    load(workspace, FOLDED.encode())
    assert workspace.query("SELECT samples, total FROM metrics") == [{"samples": 4, "total": 23}]
    assert costs(workspace, "samples", "total") == {
        "main": 23,
        "parse": 15,
        "read": 10,
        "operator new(unsigned long, é)": 7,
        "sys": 1,
    }
    assert pairs(workspace, "SELECT module, self FROM modules")["[kernel]"] == 1


def test_arcs_give_totals_and_callers_but_no_stacks(workspace):
    load(workspace, CALLGRIND.encode())
    assert costs(workspace, "Ir", "self") == {"main": 10, "ping": 40, "pong": 50}
    assert costs(workspace, "Ir", "total") == {"main": 100, "ping": 90, "pong": 90}
    assert pairs(workspace, "SELECT line, total FROM lines WHERE metric = 'Dr'")[2] == 9
    calls = pairs(workspace, "SELECT metric, caller, callee, value FROM calls")
    assert (calls["Ir", "main", "ping"], calls["calls", "main", "ping"]) == (90, 2)
    assert ("Ir", "ping", "pong") not in calls  # it would be above the whole

    report = workspace.caliper("report", "--tables", "hot-paths,call-tree,call-graph").stdout
    assert report.count("no flame graph or call tree") == 2 and "→ ping" in report
    assert "no flame graph" in workspace.caliper("export", "-o", "a.svg", status=2).stderr
    focused = workspace.query(
        "SELECT self, total FROM functions WHERE metric = 'Ir'", "--focus", "ping"
    )
    assert focused == [{"self": 40, "total": None}]

    workspace.caliper("merge", "1", "1")
    assert costs(workspace, "Ir", "total") == {"main": 200, "ping": 180, "pong": 180}
    assert costs(workspace, "calls", "self") == {"ping": 6, "pong": 6}
    assert "pong" in workspace.caliper("diff", "2", "1").stdout


def test_callgrind_agrees_with_its_own_reader(workspace):
    workspace.compile("callers.c", "-O1")
    options = [
        "--dump-instr=yes",
        "--cache-sim=yes",
        "--collect-jumps=yes",
        "--callgrind-out-file=out",
    ]
    workspace.run("valgrind", "--tool=callgrind", *options, "./callers", "800")
    load(workspace, "out")
    whole, own = annotate(workspace, "callgrind_annotate", "out", "--threshold=100")
    ours = totals(workspace)
    stated = [
        int(word) for word in (workspace.path / "out").read_text().split("totals:")[1].split()
    ]
    assert [ours[event] for event in whole] == stated and codes(workspace) == set()
    for event in ["Ir", "D1mr"]:
        assert costs(workspace, event, "self") == {
            name: cost for (e, name), cost in own.items() if e == event and cost
        }

    counts, total = costs(workspace, "calls", "self"), costs(workspace, "Ir", "total")
    assert [counts[name] for name in ["main", "heavy", "even", "odd", "work"]] == [
        1,
        10,
        40,
        30,
        60,
    ]
    text = workspace.run("callgrind_annotate", "--inclusive=yes", "--threshold=100", "out").stdout
    for name in ["main", "heavy", "light", "even", "odd", "work"]:
        assert total[name] == int(
            re.search(rf"([\d,]+) .*callers.c:{name}\s", text)[1].replace(",", "")
        )

    assert workspace.query("SELECT text FROM lines WHERE text NOT NULL") == []
    load(workspace, "out", "--keep-source")
    assert "sink += i;" in pairs(workspace, "SELECT text, line FROM lines")

    data = (workspace.path / "out").read_bytes()
    assert "cut off" in load(workspace, data[: len(data) // 2])
    assert 0 < totals(workspace)["Ir"] < ours["Ir"]


def test_cachegrind_agrees_with_its_own_reader(workspace):
    workspace.compile("callers.c", "-O1")
    workspace.run(
        "valgrind",
        "--tool=cachegrind",
        "--branch-sim=yes",
        "--cachegrind-out-file=out",
        "./callers",
        "800",
    )
    load(workspace, "out")
    whole, own = annotate(workspace, "cg_annotate", "out")
    assert totals(workspace) == whole and codes(workspace) == set()
    assert costs(workspace, "Bc", "self")["work"] == own["Bc", "work"] > 0


def packed_zeros():
    """A recording whose compressed records hold gigabytes of one record."""
    block = subprocess.run(
        ["zstd", "-c"], input=made.record(68, bytes(32760)) * 2048, capture_output=True
    ).stdout
    return made.piped(made.attributes(), [made.record(81, block)] * 100)


GOOD = [made.sample(1, 1)]
START = len(made.piped(made.attributes(), GOOD))
BAD = {
    "empty": (lambda: b"", "it is empty (byte 0)"),
    "blank": (lambda: b"\n\n", "it is empty but for"),
    "prose": (lambda: b"Dear reader,\nhello\n", "not a perf.data"),
    "picture": (lambda: b"\x89PNG\r\n\x1a\n" + bytes(99), "not a perf.data"),
    "big-endian": (lambda: b"2ELIFREP" + bytes(99), "big-endian"),
    "header": (
        lambda: made.filed(made.attributes(), GOOD)[:50],
        "header is damaged or cut off (byte 50)",
    ),
    "no-sample": (
        lambda: made.filed(made.attributes(), GOOD)[:-5],
        "before its first sample (byte 216)",
    ),
    "zero-size": (
        lambda: made.piped(made.attributes(), GOOD + [bytes(8)] + GOOD),
        f"0 bytes long (byte {START})",
    ),
    "short-sample": (
        lambda: made.piped(made.attributes(), GOOD + [made.record(9, bytes(8))]),
        f"16 bytes (byte {START})",
    ),
    "endless-chain": (
        lambda: made.piped(
            made.attributes(made.BASIC | made.CALLCHAIN),
            [made.sample(1, 1, 1, made.words(2**61))],
        ),
        "do not fit",
    ),
    "huge-period": (
        lambda: made.piped(made.attributes(), [made.sample(1, 1, 2**63)]),
        "limit of 2^62",
    ),
    "bad-zstd": (
        lambda: made.piped(made.attributes(), [made.record(81, b"x" * 16)]),
        "compressed record is damaged",
    ),
    "zstd-bomb": (packed_zeros, "limit of 4,096 times"),
    "no-count": (lambda: b"a;b 1\na;c\n", "space and a count (line 2, byte 6)"),
    "negative": (lambda: b"a;b -1\n", "“-1” is not a plain whole number"),
    "thousands": (lambda: b"a;b 1.000\n", "“1.000” is not a plain whole number"),
    "differential": (lambda: b"a;b 1 2\na;c 3 4\n", "two counts"),
    "deep": (lambda: b"a;" * 100001 + b"a 1\n", "limit of 100,000 frames"),
    "long-line": (lambda: gzip.compress(b"a" * (40 << 20), 1), "limit of 16 MiB"),
    "zero-byte": (lambda: b"a;b 1\n" * 1000 + b"a\0b 1\n", "zero byte in it (byte 6001)"),
    "cut-gzip": (lambda: gzip.compress(FOLDED.encode())[:-9], "packed data ends early"),
    "no-events": (
        lambda: b"version: 1\nfn=f\n1 2\n",
        "before the line “events:” (line 3, byte 16)",
    ),
    "bad-cost": (lambda: b"events: Ir\nfn=f\n1 2x\n", "“2x” is not a number (line 3, byte 16)"),
    "more-costs": (lambda: b"events: Ir\nfn=f\n1 2 3\n", "more costs than"),
    "undefined": (lambda: b"events: Ir\nfn=(7)\n1 2\n", "(7) was never defined"),
    "cut-pprof": (lambda: b"\x0a\x02\x08\x01\x32\x00\x32\x09ab", "middle of a field (byte 6)"),
    "no-location": (
        lambda: b"\x0a\x02\x08\x01\x32\x00\x32\x01a\x12\x04\x08\x05\x10\x01",
        "location is missing (byte 9)",
    ),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_is_refused_and_changes_nothing(workspace, name):
    make, message = BAD[name]
    put(workspace, "bad", make())
    error = workspace.caliper("import", "bad", status=2).stderr
    assert message in error and "“bad”" in error and "byte" in error
    assert not (workspace.path / "profile.caliper").exists()


def test_a_failed_import_leaves_a_project_as_it_was(workspace):
    load(workspace, FOLDED.encode())
    before = (workspace.path / "profile.caliper").read_bytes()
    put(workspace, "bad", FOLDED.encode() * 999 + b"oops\n")
    for name, message in [
        ("bad", "line 3997"),
        ("absent", "No such file"),
        (".", "folder"),
        ("profile.caliper", "database"),
    ]:
        assert message in workspace.caliper("import", name, status=2).stderr
    assert (workspace.path / "profile.caliper").read_bytes() == before
