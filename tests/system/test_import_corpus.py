"""Public recordings from real hardware, if they are beside the project."""

import collections
import csv
import re

import pytest
from import_support import codes, costs, load, pairs, put, totals
from perf_files import perf_report
from support import ROOT

CORPUS = ROOT.parent / "shared" / "corpus"
INDEX = CORPUS / "INDEX.tsv"
ENTRIES = (
    list(csv.DictReader(INDEX.read_text().splitlines(), delimiter="\t")) if INDEX.exists() else []
)
RECORDINGS = [entry for entry in ENTRIES if entry["format"] == "perf.data"]

pytestmark = pytest.mark.skipif(not ENTRIES, reason="there is no corpus")


def load_corpus(workspace, name):
    path = put(workspace, name, (CORPUS / name).read_bytes())
    load(workspace, path)
    return path


@pytest.mark.parametrize("entry", RECORDINGS, ids=lambda entry: entry["file"])
def test_a_recording_has_its_samples_and_no_names_from_this_machine(workspace, entry):
    path = load_corpus(workspace, entry["file"])
    metrics = workspace.query("SELECT * FROM metrics")
    assert sum(metric["samples"] for metric in metrics) == int(entry["samples"])
    assert metrics[0]["samples"] > 0 and {metric["source"] for metric in metrics} == {"imported"}
    assert "cut-off" not in codes(workspace)

    # A library that happens to be of the very build that is here may have names.
    named = "SELECT DISTINCT module, path FROM functions JOIN modules USING (module)"
    for module, file in pairs(workspace, f"{named} WHERE function NOT LIKE '[%'").items():
        notes = workspace.run("readelf", "-n", file).stdout
        assert bytes.fromhex(re.search("Build ID: (.*)", notes)[1]) in path.read_bytes(), module

    if entry["counted_by"].startswith("perf"):
        ours = pairs(
            workspace, "SELECT metric, module, sum(self) FROM modules WHERE self GROUP BY 1, 2"
        )
        # Where the kernel was not mapped, perf does not call its samples the kernel's.
        is_mapped = b"[kernel.kallsyms]" in path.read_bytes()
        names = {
            "[no module]": "[unknown]",
            "[kernel]": "[kernel.kallsyms]" if is_mapped else "[unknown]",
        }
        sums = collections.Counter()
        for (metric, module), cost in ours.items():
            sums[metric, names.get(module, module)] += cost
        assert sums == perf_report(workspace, path, "dso")


def test_both_kinds_of_core_are_events(workspace):
    load_corpus(workspace, "perf.data.hybrid_topology")
    assert pairs(workspace, "SELECT metric, samples FROM metrics") == {
        "cpu_core/cycles:ppp/": 7,
        "cpu_atom/cycles:ppp/": 0,
    }


def test_load_latencies_agree_with_perf(workspace):
    path = load_corpus(workspace, "perf.data.weight_struct")
    levels = pairs(workspace, "SELECT level, loads FROM memory_levels")
    assert levels == {"l1": 4, "fill_buffer": 5, "l2": 1, "l3": 4}

    script = workspace.run("perf", "script", "-f", "-i", path, "-F", "weight").stdout
    weights = [int(word) for word in script.split()]
    for table in [
        "latency",
        "line_latency",
        "instruction_latency",
        "data_latency",
        "memory_levels",
    ]:
        columns = "sum(loads) n, sum(latency) sum, max(longest) max, sum(under_128) few"
        sql = f"SELECT {columns} FROM {table}"
        few = sum(64 <= weight < 128 for weight in weights)
        assert workspace.query(sql) == [
            {"n": 14, "sum": sum(weights), "max": max(weights), "few": few}
        ]
    assert re.search(
        r"Load latency by level.*Fill buffer +5 ", workspace.caliper("report").stdout, re.S
    )


@pytest.mark.parametrize(
    "name",
    ["branch-4.14", "branch_stack_hw_index", "branch_stack_spec", "callgraph_and_branch-3.8"],
)
def test_branches_agree_with_perf(workspace, name):
    path = load_corpus(workspace, f"perf.data.{name}")
    script = workspace.run("perf", "script", "-f", "-i", path, "--itrace=e", "-F", "brstack").stdout
    entries = [word.split("/") for word in script.split() if not word.startswith("0x0/0x0/")]
    rows = workspace.query("SELECT * FROM branches")
    assert sum(row["taken"] for row in rows) == len(entries) > 0
    assert sum(row["mispredicted"] or 0 for row in rows) == sum(e[2] == "M" for e in entries)
    if name == "branch-4.14":
        assert sum(row["mispredicted"] for row in rows) == 21
        counts = collections.Counter((entry[0], entry[1]) for entry in entries)
        assert sorted(row["taken"] for row in rows) == sorted(counts.values())
        assert "Mispredicted" in workspace.caliper("report").stdout

    workspace.caliper("merge", "--no-report", "1", "1")
    assert workspace.query("SELECT sum(taken) n FROM branches") == [{"n": 2 * len(entries)}]


def test_what_is_skipped_or_lost_is_counted(workspace):
    load_corpus(workspace, "perf.data.intel_pt-4.14")
    messages = pairs(workspace, "SELECT code, message FROM diagnostics")
    assert messages["trace-skipped"].startswith("2 pieces")
    assert pairs(workspace, "SELECT name, value FROM figures") == {"context-switches": 76}
    load_corpus(workspace, "perf.data.lost_samples-4.4")
    assert workspace.query("SELECT lost FROM quality") == [{"lost": 2}]
    load_corpus(workspace, "perf.data.throttle-3.8")
    assert "68 times" in pairs(workspace, "SELECT code, message FROM diagnostics")["throttled"]


@pytest.mark.parametrize(
    "name, event",
    [("multiple-event-types", "Time_(10ns)"), ("subposition-compression", "Instructions")],
)
def test_callgrind_files(workspace, name, event):
    load_corpus(workspace, f"callgrind.{name}.log")
    assert costs(workspace, event, "self") == {"main": 20, "func1": 100, "func2": 700}
    assert costs(workspace, event, "total") == {"main": 820, "func1": 400, "func2": 700}
    assert costs(workspace, "calls", "self") == {"func1": 1, "func2": 5}


def test_pprof_and_folded_files(workspace):
    load_corpus(workspace, "simple-crlf.txt")
    assert workspace.query("SELECT samples, total FROM metrics") == [{"samples": 5, "total": 14}]

    path = load_corpus(workspace, "large.cpu")
    assert pairs(workspace, "SELECT metric, samples FROM metrics") == {
        "cpu": 20430,
        "samples": 20430,
    }
    command = [
        "go",
        "tool",
        "pprof",
        "-top",
        "-nodefraction=0",
        "-symbolize=none",
        "-unit=ns",
        path,
    ]
    top = workspace.run(*command).stdout
    rows = re.findall(
        r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)ns +\S+% +(.*?)(?: \((?:partial-)?inline\))?$",
        top,
        re.M,
    )
    assert costs(workspace, "cpu", "self") == {name: int(own) for own, _, name in rows if int(own)}
    assert costs(workspace, "cpu", "total") == {name: int(total) for _, total, name in rows}
    assert totals(workspace)["cpu"] == sum(int(row[0]) for row in rows)
