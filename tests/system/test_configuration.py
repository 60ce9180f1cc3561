"""Option files, .caliperinit, CALIPER_OPTS, users' measurements, and the options of reports."""

import json
import re
import sqlite3

import pytest
from support import ROOT, hand_over

THREADS = """
#include "spin.h"
#include <pthread.h>
#include <string.h>
static char text[1 << 20];
NOINLINE static void *left (void *unused) { SPIN (120); return 0; }
NOINLINE static void right (void) {
  for (long end = thread_microseconds () + 120000; thread_microseconds () < end;) {
    memset (text, 1, sizeof text);
    __asm__ volatile ("" : : "r" (text) : "memory");
  }
  SPIN (60);
}
int main (void) { pthread_t t; pthread_create (&t, 0, left, 0); right (); pthread_join (t, 0); }
"""


@pytest.fixture(scope="module")
def measured(shared_workspace):
    shared_workspace.write("spin.h", (ROOT / "tests/programs/spin.h").read_text())
    shared_workspace.write("two.c", THREADS)
    shared_workspace.caliper("fprof", "--no-report", shared_workspace.compile("two.c"))
    return shared_workspace


@pytest.fixture
def visitor(workspace):
    """Works in a folder that is not the home directory."""
    home = workspace.path / "home"
    home.mkdir()
    hand_over(home)
    workspace.env["HOME"] = str(home)
    return workspace


def report(workspace, *options):
    return json.loads(workspace.caliper("report", "--format", "json", *options).stdout)


def newest(workspace, *project):
    return workspace.query("select * from runs order by id desc limit 1", *project)[0]


def test_each_layer_overrides_the_one_before(visitor):
    def period(*options, **variables):
        visitor.caliper("./mine.ini", *options, "true", env={**visitor.env, **variables})
        return re.search(r"sampling-spec=(\w+)", specification(visitor))[1]

    visitor.write(
        "mine.ini", "[Measurement]\nSources=cpu-clock\nTables=facts\n[Options]\nsampling-spec=2ms"
    )
    assert period() == "2ms"
    visitor.write("home/.caliperinit", "sampling_spec = '3ms'\n[fprof]\nsampling_spec = 9ms\n")
    assert period() == "3ms"
    assert period("--read-init-file", "False") == "2ms"
    assert period(CALIPER_OPTS="-s 4ms --fail-above 5%") == "4ms"
    visitor.write("options", "--sampling 5ms")
    assert period("-f", "options", CALIPER_OPTS="-s 4ms") == "5ms"
    assert period("-f", "options", "-s6ms") == "6ms"
    assert period("-s6ms", "-f", "options") == "5ms"


def specification(workspace):
    with sqlite3.connect(f"file:{workspace.path}/profile.caliper?mode=ro", uri=True) as project:
        return project.execute("select specification from runs order by id desc").fetchone()[0]


@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_an_option_file_is_only_words(workspace, start, newline):
    lines = ["fprof  # what to measure", "--name 'a b' --no-report", "", "echo $HOME `id` '#' *"]
    (workspace.path / "job").write_bytes((start + newline.join(lines)).encode())
    assert workspace.caliper("-f", "job").stdout == "$HOME `id` # *\n"
    assert newest(workspace).items() >= {"name": "a b", "measurement": "fprof"}.items()
    assert workspace.caliper("-f", "job", "echo", "other").stdout == "other\n"


@pytest.mark.parametrize(
    "text, cause",
    [
        ("-f job", "include each other"),
        ("--name 'open", "job: A quotation is not closed"),
        ("--nonsense", "job: “fprof” has no option --nonsense"),
        ("-s fast", "job: --sampling-spec"),
        ("-f gone", "Cannot read “gone”"),
        ("x" * (2 << 20), "larger than 1 MiB"),
    ],
    ids=["loop", "quote", "option", "value", "missing", "large"],
)
def test_a_bad_option_file_is_named(workspace, text, cause):
    workspace.write("job", text)
    assert cause in workspace.caliper("fprof", "-f", "job", "true", status=125).stderr
    assert not (workspace.path / "profile.caliper").exists()


def test_a_directory_can_only_change_how_reports_look(visitor):
    visitor.write("home/.caliperinit", "name = mine\ntables = metrics\nfull_names = True\n")
    visitor.write(
        ".caliperinit",
        "tables = facts\napplication = touch\narguments = planted\noutput_file = planted\n"
        "database = planted\nenv = LD_PRELOAD=./planted\ncsv = planted\nunheard_of = 1\n",
    )
    result = visitor.caliper("fprof", "--format", "json", "true")
    assert "facts" in json.loads(result.stdout) and "metrics" not in json.loads(result.stdout)
    assert result.stderr.count("can set only how reports look") == 6
    assert ".caliperinit:8: “unheard_of” is ignored" in result.stderr
    assert newest(visitor)["name"] == "mine"
    assert "Something is missing" in visitor.caliper("fprof", status=125).stderr
    assert not (visitor.path / "planted").exists()


def test_the_home_file_can_name_the_program_and_is_not_code(visitor):
    visitor.write("home/.caliperinit", "application = 'echo'\narguments = 'one \"two 2\"'\n")
    assert visitor.caliper("fprof", "--no-report").stdout == "one two 2\n"
    visitor.write("home/.caliperinit", "# settings\nimport os\n")
    assert ".caliperinit:2: This is not NAME" in visitor.caliper("fprof", status=125).stderr


def test_a_measurement_of_ones_own(workspace):
    workspace.run("mkdir", "-p", ".config/opencaliper/measurements")
    file = ".config/opencaliper/measurements/quick.ini"
    workspace.write(file, "[Measurement]\nDescription=Just so\nSources=cpu-clock;\nTables=metrics;")
    assert re.search("quick +Just so", workspace.caliper("--help").stdout)
    tables = json.loads(workspace.caliper("quick", "--format=json", "true").stdout)
    assert "metrics" in tables and "functions" not in tables
    assert newest(workspace, "quick")["measurement"] == "quick"

    workspace.write(file, "[Measurement]\nSources=cpu-clock\nTables=facts\n[Options]\nenv=A=b")
    assert "quick.ini: “env” is not" in workspace.caliper("quick", "true", status=125).stderr


def test_every_option_of_hp_caliper_is_as_the_table_says(workspace):
    rows = re.findall(r"^\| (`-.*?) \| (.*) \|$", (ROOT / "docs/hp-caliper.md").read_text(), re.M)
    commands = ["fprof", "report", "merge", "diff", "advise", "query"]
    helps = "".join(workspace.caliper(command, "--help").stdout for command in commands)
    assert len(rows) > 20
    for names, effect in rows:
        for name in re.findall(r"`(--[\w-]+)", names):
            if effect.startswith("Refused"):
                error = workspace.caliper("fprof", name, "1", "true", status=125).stderr
                assert re.search(f"{name} is not available. \\w", error)
            else:
                assert re.search(f"{name}\\b", helps), name


def modules_listed(workspace, *options):
    rows = report(workspace, "--summary-cutoff", "0", *options)["functions"]
    return {row["module"] for row in rows} & {"two", "libc.so.6"}


def test_module_options_hide_functions_and_keep_costs(measured):
    assert modules_listed(measured) == {"two", "libc.so.6"}
    libc = measured.query("select path from modules where module = 'libc.so.6'")[0]["path"]
    for name in ("libc", "none:so.6", libc, libc.replace("libc.so.6", ""), "/lib/"):
        assert modules_listed(measured, "--module-exclude", name) == {"two"}, name
    assert modules_listed(measured, "--module-exclude", "lib:/usr") == {"two", "libc.so.6"}
    assert modules_listed(measured, "--module-def=none", "--module-inc=libc") == {"libc.so.6"}
    assert report(measured, "--module-exclude", "libc")["modules"] == report(measured)["modules"]


def test_functions_by_thread_and_by_module(measured):
    tables = report(measured, "--threads", "all", "--per-module-data", "True")
    whole = {row["function"]: row["cpu_self"] for row in tables["functions"]}
    by_thread = {row["function"]: row for row in tables["thread_functions"] if row["cpu_self"]}
    assert by_thread["left"]["tid"] != by_thread["right"]["tid"]
    assert by_thread["left"]["cpu_self"] == whole["left"]

    modules = [row["module"] for row in tables["module_functions"]]
    assert modules == sorted(modules, key=modules.index) and {"two", "libc.so.6"} <= set(modules)
    assert "Functions of each thread" in measured.caliper("report", "--threads=a").stdout


def test_csv_is_short_for_format_and_file(measured):
    measured.caliper("report", "--csv", "out.csv")
    expected = measured.caliper("report", "--format", "csv").stdout
    assert (measured.path / "out.csv").read_text() == expected
