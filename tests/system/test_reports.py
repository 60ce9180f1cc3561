"""Reports and queries of a stored run, and what the command says to bad input."""

import csv
import html.parser
import io
import json
import sqlite3

import pytest

NAME = '=1+1, <b>"bold"</b> \x1b[31m'


@pytest.fixture(scope="module")
def measured(shared_workspace):
    shared_workspace.compile("stages.c")
    shared_workspace.caliper("scgprof", "--name", NAME, "-s", "250us", "./stages", 200000)
    return shared_workspace


def report(workspace, *options):
    return json.loads(workspace.caliper("report", "--format", "json", *options).stdout)


def test_text_report_has_every_section(measured):
    text = measured.caliper("report").stdout
    for title in ("Run", "Processes", "Threads", "Modules", "Functions", "Hot call paths"):
        assert f"\n{title}\n---" in text
    assert "← main" in text and "→ hot" in text
    assert "/* the hot line */" in text
    assert "timer" in text
    assert "\x1b" not in text


def test_formats_agree_with_sql(measured):
    expected = measured.query("select function, self, total from functions order by self desc")[0]
    first = report(measured)["functions"][0]
    text = measured.caliper("report", "--format", "csv", "--tables", "functions").stdout
    row = next(csv.DictReader(io.StringIO(text)))

    assert expected["function"] == first["function"] == row["function"] == "hot"
    assert expected["self"] == first["cpu_self"] == int(row["cpu_self"])


def test_tables_add_up(measured):
    (metric,) = measured.query("select * from metrics")
    assert (metric["metric"], metric["unit"], metric["source"]) == ("cpu", "ns", "timer")
    assert metric["samples"] == measured.query("select samples from quality")[0]["samples"]
    for table in ("processes", "threads", "modules", "files", "functions"):
        rows = measured.query(f"select sum(self) as sum from {table} where metric = 'cpu'")
        assert rows == [{"sum": metric["total"]}]
    assert measured.query(
        "select value = (select total from functions where function = callee) as same"
        " from calls where caller = 'main' and callee = 'hot'"
    ) == [{"same": 1}]


def test_cutoffs(measured):
    def listed(cutoff):
        return report(measured, "--summary-cutoff", cutoff)["functions"]

    assert [row["function"] for row in listed("20,100,0")] == ["hot"]
    assert len(listed("20")) == 5, "an empty field keeps the default minimum"
    assert len(listed("0,10,0")) == 1
    assert len(listed("0")) == len(measured.query("select * from functions"))
    assert "more rows are under the cutoff" in measured.caliper("report", "--summ=20").stdout


def test_sorting(measured):
    by_total = [row["cpu_total"] for row in report(measured, "--sort-by", "total,cpu")["functions"]]
    by_name = [row["function"] for row in report(measured, "--sort-by", "name")["functions"]]
    assert by_total == sorted(by_total, reverse=True) and by_total[0] > 0
    assert by_name == sorted(by_name, key=str.lower)


def test_details(measured):
    def hot_rows(table, *options):
        return [row for row in report(measured, *options)[table] if row["function"] == "hot"]

    (hot,) = measured.query("select self from functions where function = 'hot'")
    instructions = hot_rows("instructions", "-r", "instr")
    assert sum(row["cpu_self"] for row in instructions) == hot["self"]
    whole = hot_rows("instructions", "-ra", "--context-lines", "all")
    assert any(row["instruction"].startswith("ret") for row in whole)
    assert any("hot (unsigned" in row["text"] for row in hot_rows("lines", "--context-lines", "2"))
    assert "lines" not in report(measured, "-r", "none")


def test_filters(measured):
    def functions(*options):
        rows = measured.query("select function, self from functions", *options)
        return {row["function"]: row["self"] for row in rows}

    whole = functions()
    assert functions("--focus", "hot") == {"hot": whole["hot"]}
    assert functions("--skip-functions", "hot")["main"] == whole["main"] + whole["hot"]
    assert not any("stage" in name for name in functions("--skip-functions", "hot:stage*"))
    assert "hot" not in functions("--stop-functions", "main")
    assert "_start" in whole and "_start" not in functions("--my-code")
    assert functions("--time", "-100ms").get("hot", 0) + functions("--time", "0.1-")["hot"] == (
        whole["hot"]
    )


def test_names_stay_text(measured):
    class Page(html.parser.HTMLParser):
        tags, text = set(), ""

        def handle_starttag(self, tag, attributes):
            self.tags.add(tag)

        def handle_data(self, data):
            self.text += data

    page = Page()
    page.feed(measured.caliper("report", "--format", "html").stdout)
    assert '<b>"bold"</b>' in page.text and not page.tags & {"b", "script", "link", "img"}
    assert json.loads(measured.caliper("list", "--format", "json").stdout)[0]["name"] == NAME
    listed = measured.caliper("list", "--format", "csv").stdout
    assert next(csv.DictReader(io.StringIO(listed)))["name"] == "'" + NAME


def test_decimal_comma_locale_changes_no_data(measured):
    measured.run("mkdir", "locales")
    measured.run("localedef", "-i", "de_DE", "-f", "UTF-8", "locales/de_DE.UTF-8")
    german = {**measured.env, "LOCPATH": str(measured.path / "locales"), "LANG": "de_DE.UTF-8"}
    assert "100,0%" in measured.caliper("report", env=german).stdout
    for format in ("csv", "json"):
        query = ("query", "--format", format, "--time=-0.25", "select self / 7.0 from functions")
        assert measured.caliper(*query, env=german).stdout == measured.caliper(*query).stdout


@pytest.mark.parametrize(
    "sql",
    [
        "vacuum into 'copy'",
        "attach 'copy' as other",
        "create table t (x)",
        "delete from runs",
        "pragma writable_schema = on",
        "select load_extension('x')",
        "select 1; select 2",
        "",
    ],
)
def test_queries_only_read(measured, sql):
    assert measured.caliper("query", sql, status=2).stderr.count("\n") == 1
    assert not (measured.path / "copy").exists()


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        ("fprof --bogus true", 125, "no option --bogus"),
        ("fprof -s", 125, "needs a value"),
        ("fprof -s fast true", 125, "“fast” is not a time"),
        ("fprof -s 1ns true", 125, "not between"),
        ("fprof --env X true", 125, "NAME=VALUE"),
        ("fprof -o nowhere/out true", 125, "No such file"),
        ("fprof -o profile.caliper true", 125, "is a project"),
        ("fprof -d nowhere/p true", 125, "Cannot create"),
        ("fprof -d stages.c true", 125, "not an OpenCaliper project"),
        ("fprof", 125, "missing"),
        ("fporf true", 2, "“fporf” is no command"),
        ("report --s 1", 2, "could be any of"),
        ("report --format xml", 2, "text, csv, json"),
        ("report --summary-cutoff 200", 2, "percentages"),
        ("report --sort-by self,cycles", 2, "no metric “cycles”"),
        ("report --focus nothing", 2, "matches “nothing”"),
        ("report --time 2s-1s", 2, "ends before"),
        ("report -o /dev/full", 2, "No space left"),
        ("report 99", 2, "no run"),
        ("report gone.caliper:1", 2, "“gone.caliper”: No such file"),
        ("report stages", 2, "not an OpenCaliper project"),
        ("query select*from(other)", 2, "The tables are"),
    ],
)
def test_bad_input(measured, arguments, status, cause):
    message = measured.caliper(*arguments.split(), status=status).stderr
    assert cause in message and message.count("\n") == 1
    assert len(measured.query("select * from runs")) == 1


def altered_copy(workspace, name, sql):
    workspace.run("cp", "profile.caliper", name)
    with sqlite3.connect(workspace.path / name) as database:
        database.executescript(sql)
    database.close()
    return (workspace.path / name).read_bytes()


@pytest.mark.parametrize(
    "sql, cause",
    [
        ("pragma user_version = 99", "newer version"),
        ("pragma application_id = 7", "not an OpenCaliper project"),
    ],
)
def test_foreign_databases_are_left_alone(measured, sql, cause):
    before = altered_copy(measured, "foreign", sql)
    assert cause in measured.caliper("report", "foreign", status=2).stderr
    assert cause in measured.caliper("fprof", "-d", "foreign", "true", status=125).stderr
    assert (measured.path / "foreign").read_bytes() == before


@pytest.mark.parametrize(
    "sql",
    [
        "update chunks set data = substr(data, 1, 20) where section = 'samples'",
        "delete from chunks where section = 'nodes'",
        "delete from threads",
        "delete from blobs",
        "update modules set kind = 'other'",
        "drop table metrics",
        "drop table chunks; create view chunks as select 1 run, 1 id, 1 section, 1 data",
    ],
)
def test_damage_is_named(measured, sql):
    altered_copy(measured, "damaged", sql)
    assert "is damaged" in measured.caliper("report", "damaged", status=2).stderr


def test_read_only_project_with_a_killed_writer(measured):
    measured.run("mkdir", "sealed")
    writer = sqlite3.connect(measured.path / "profile.caliper", isolation_level=None)
    writer.executescript("pragma cache_size = 1; begin; update chunks set data = zeroblob(99999)")
    measured.run("cp", "profile.caliper", "profile.caliper-journal", "sealed")
    writer.close()
    measured.run("chmod", "-R", "a-w", "sealed")
    try:
        assert report(measured, "sealed/profile.caliper") == report(measured)
        refusal = measured.caliper("fprof", "-d", "sealed/profile.caliper", "true", status=125)
        assert "read-only" in refusal.stderr
    finally:
        measured.run("chmod", "-R", "u+w", "sealed")


def test_full_disk(workspace):
    if workspace.run("unshare", "-rm", "true", status=None).returncode != 0:
        pytest.skip("there are no user namespaces to mount a small disk in")
    script = """
        mkdir small && mount -t tmpfs -o size=4m none small
        caliper fprof -d small/p --no-report --name first true
        caliper fprof -d small/p --no-report sh -c 'cat /dev/zero > small/filler; true'
        caliper fprof -d small/p touch started; echo "status $?"
        rm small/filler && cp small/p kept
    """
    result = workspace.run("unshare", "-rm", "sh", "-c", script)

    assert result.stdout == "status 125\n" and not (workspace.path / "started").exists()
    assert result.stderr.count("the disk is full") == 2
    rescued = result.stderr.split("The run is safe in “")[1].split("”")[0]
    assert workspace.query("select status from runs", rescued) == [{"status": "complete"}]
    assert report(workspace, "kept:first")["status"] == "complete"
