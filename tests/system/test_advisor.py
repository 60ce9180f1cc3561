"""The engine: which runs it reads, its options, users' rules, and explaining a diff."""

import csv
import io
import json

import pytest
from advice_cases import Build, Programs, advise, marked_lines

CPU = Build("cpu.c")
FAST = "overview -s 250us"
QUIET = ("--advice-classes", "general,cpu,memory,io")  # whatever the load of the machine
RULE = """[Rule]
Title=Mine
Class=io
Metric=cpu
Certainty=80%
Description={function:name} takes {share:share}: {cost:time}.

[Query]
SELECT function, file, line, charged AS cost FROM own_lines WHERE metric = 'cpu'
"""


@pytest.fixture(scope="module")
def programs(shared_workspace):
    programs = Programs(shared_workspace)
    programs.measure(FAST, CPU, "strlen-in-loop planted", "--name", "slow")
    return programs


@pytest.fixture
def measured(programs):
    return programs.workspace


def rules(advice):
    return [each["rule"] for each in advice]


def own_advice(workspace, text, name="mine.ini"):
    """The advice of one rule, and what was said about it. The built-in rules must still run."""
    workspace.write(name, "").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = workspace.caliper("advise", "--format", "json", "--rule-files", name, "slow")
    advice = json.loads(result.stdout)["advice"]
    assert "strlen-in-loop" in rules(advice)
    return [each for each in advice if each["rule"] == "mine"], result.stderr


def test_the_json_has_every_part(measured):
    (advice,) = advise(measured, *QUIET, "slow")
    in_strlen = (
        "select sum(value) as time from library_calls where family = 'length' and metric = 'cpu'"
    )
    assert (advice["rule"], advice["class"]) == ("strlen-in-loop", "cpu")
    assert advice["function"] == "strlen_in_loop"
    assert ("cpu.c", advice["line"]) in marked_lines("strlen-in-loop")
    assert 70 < advice["index"] <= 85
    assert advice["saving"] == measured.query(in_strlen, "slow")[0]["time"]
    assert all(advice[part] for part in ("description", "improvement", "explanation"))
    assert "measure again" in advice["measurement"]


def test_the_tables_agree_with_the_profile(measured):
    (sums,) = measured.query(
        """select (select sum(value) from library_calls where metric = 'cpu' and via = 'strlen')
            as called,
        (select sum(self) from functions where metric = 'cpu' and function glob '__strlen*') as own,
        (select sum(cpu) from tasks) as of_tasks, (select sum(cpu) from activity) as of_slices,
        cpu, samples * period as sampled from run""",
        "slow",
    )
    assert sums["called"] == pytest.approx(sums["own"], rel=0.02)
    assert sums["of_tasks"] == sums["cpu"]
    assert sums["of_slices"] == pytest.approx(sums["sampled"], rel=0.02)
    assert measured.query("select system from run", "--time", "1ms-", "slow") == [{"system": None}]


def test_every_format_and_the_report_have_the_advice(measured):
    title = "A string is measured again and again"
    for command in ("advise", "report"):
        assert title in measured.caliper(command, "slow").stdout
        assert title in measured.caliper(command, "--format", "html", "slow").stdout
    table = measured.caliper("advise", "--format", "csv", "slow").stdout
    assert next(csv.DictReader(io.StringIO(table)))["title"] == title


def test_options_choose_advice_and_texts(measured):
    measured.write("mine.ini", RULE)
    both = ("--rule-files", "default,mine.ini", "slow")
    assert rules(advise(measured, *QUIET, *both)) == ["strlen-in-loop", "mine"]
    assert rules(advise(measured, "--advice-classes", "IO", *both)) == ["mine"]
    assert rules(advise(measured, "--advice-cutoff", "0,1", *both)) == ["strlen-in-loop"]
    assert advise(measured, "--advice-cutoff", "86", *both) == []
    brief = advise(measured, "--advice-details", "improvement", *both)[0]
    assert brief["improvement"] and not brief["description"] and not brief["explanation"]
    for option, value in [
        ("cutoff", "101"),
        ("cutoff", "5,0"),
        ("classes", "gpu"),
        ("details", "x"),
    ]:
        error = measured.caliper("advise", f"--advice-{option}", value, status=2).stderr
        assert f"--advice-{option}" in error and value in error


def test_a_rule_is_read_as_windows_saves_it(measured):
    (advice,), said = own_advice(measured, "\ufeff" + RULE.replace("\n", " \r\n"))
    assert advice["description"].startswith("strlen_in_loop takes ") and said == ""
    assert (advice["title"], advice["class"]) == ("Mine", "io")


def test_values_from_the_run_are_not_read_as_templates(measured):
    hostile = RULE.replace("SELECT function,", "SELECT '{cost} %s <b>' || char(27) AS function,")
    (advice,), _ = own_advice(measured, hostile.replace(":name", ""))
    assert advice["description"].startswith("{cost} %s <b>\x1b takes")
    for form, forbidden in [("text", "\x1b"), ("html", "<b>")]:
        shown = measured.caliper("advise", "--format", form, "--rule-files", "mine.ini", "slow")
        assert "{cost} %s" in shown.stdout and forbidden not in shown.stdout


def with_query(sql):
    return RULE[: RULE.index("SELECT")] + sql


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} AS cost FROM n"
BROKEN = {
    "no such table: nowhere": with_query("SELECT * FROM nowhere"),
    "syntax error": with_query("SELEC 1"),
    "no column “cost”": with_query("SELECT 'f' AS function"),
    "no column “function”": with_query("SELECT 0 AS cost WHERE 0"),
    "stopped after 2": with_query(ENDLESS.format("max(i)")),
    "more than 100000 rows": with_query(ENDLESS.format("i")),
    "one SELECT": with_query("VACUUM INTO 'leaked'"),
    "can only read": with_query("ATTACH 'leaked' AS other"),
    "no such function: readfile": with_query("SELECT readfile('cpu.c') AS cost"),
    "needs one line [Query]": RULE.replace("[Query]", ""),
    "has no Description": RULE.replace("Description", "Improvement"),
    "key “Certanty”": RULE.replace("Certainty", "Certanty"),
    "Certainty: “0.8”": RULE.replace("80%", "0.8"),
    "Class: “disk”": RULE.replace("=io", "=disk"),
    "“hours”": RULE.replace(":time", ":hours"),
    "starts with no measurement": RULE.replace("Class", "Measure=rm -r\nClass"),
    "not UTF-8": RULE.replace("Mine", "Größe").encode("latin-1"),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_rule_is_named_with_its_cause(measured, cause):
    advice, said = own_advice(measured, BROKEN[cause])
    assert advice == []
    assert said.count("mine.ini") == 1 and cause in said
    assert not (measured.path / "leaked").exists()


def test_the_users_folder_adds_and_replaces_rules(measured):
    env = {**measured.env, "XDG_CONFIG_HOME": str(measured.path / "own")}
    measured.run("mkdir", "-p", "own/opencaliper/rules")
    measured.write("own/opencaliper/rules/strlen-in-loop.ini", RULE)
    assert "1. Mine" in measured.caliper("advise", "slow", env=env).stdout
    assert "A string is measured" not in measured.caliper("report", "slow", env=env).stdout


def test_a_folder_of_somebody_elses_cannot_bring_rules(measured):
    measured.run("mkdir", "foreign")
    measured.write("foreign/mine.ini", RULE)
    measured.write("foreign/.caliperinit", "rule_files = mine.ini\n")
    shown = measured.caliper("advise", "../profile.caliper:slow", cwd=measured.path / "foreign")
    assert "Mine" not in shown.stdout and "A string is measured" in shown.stdout


def test_runs_of_the_newest_build_are_drawn_on_together(workspace):
    programs = Programs(workspace)
    source = Build("memory.c")
    programs.measure(FAST, source, "page-fault-churn planted")
    (first,) = advise(workspace, *QUIET)
    assert first["command"].startswith("caliper traps ")

    workspace.run("sh", "-c", first["command"])
    assert [(each["rule"], each["run"]) for each in advise(workspace, *QUIET)] == [
        ("page-faults", 2)
    ]
    assert rules(advise(workspace, *QUIET, "1")) == ["page-fault-churn"]

    programs.measure(FAST, source, "copying planted")
    assert rules(advise(workspace, *QUIET)) == ["copying"]
    assert set(rules(advise(workspace, *QUIET, "2", "3"))) == {"copying", "page-faults"}
    assert len(advise(workspace, *QUIET, "--analysis-focus", "all")) == 2

    workspace.compile("memory.c", "-O1", output=programs.built[source].name)
    programs.measure(FAST, source, "clearing planted")
    assert rules(advise(workspace, *QUIET, "1", "2", "3", "4")) == ["clearing"]
    assert "3 runs of older builds" in workspace.caliper("advise", "1", "2", "3", "4").stderr


def test_a_run_without_cpu_time_is_not_called_sound(workspace):
    workspace.caliper("traps", "true")
    assert "Measure with overview" in workspace.caliper("advise").stderr


def test_the_focus_picks_one_program_of_a_run(programs):
    workspace = programs.workspace
    one = programs.command(CPU, "strlen-in-loop planted")
    other = programs.command(Build("memory.c"), "copying planted 2")
    script = f"{' '.join(one)}; {' '.join(other)}"
    workspace.caliper(*FAST.split(), "-d", "both", "sh", "-c", script)
    focus = ("--analysis-focus", "executable:" + other[0].rsplit("/")[-1])
    assert rules(advise(workspace, *QUIET, *focus, "both")) == ["copying"]
    error = workspace.caliper("advise", "--analysis-focus", "absent", "both", status=2).stderr
    assert "“absent”" in error


def test_a_diff_explains_a_regression_and_no_improvement(programs):
    workspace = programs.workspace
    programs.measure(FAST, CPU, "strlen-in-loop fixed", "--name", "quick")

    def explained(*runs):
        result = workspace.caliper("diff", "--format", "json", *QUIET, *runs)
        return json.loads(result.stdout)["advice"]

    (advice,) = explained("slow", "quick")
    assert advice["rule"] == "strlen-in-loop"
    assert advice["description"].startswith("The base did not get this advice.")
    assert explained("quick", "slow") == explained("slow", "slow") == []


def test_a_regression_that_no_rule_knows_still_gets_its_line(programs):
    sides = [programs.command(Build("system.c"), f"plain-work planted {x}") for x in (0.05, 0.5)]
    options = ("-d", "pairs", "--format", "json", "--measurement", "fprof", *QUIET)
    result = programs.workspace.caliper("compare", *options, *map(" ".join, sides))
    (advice,) = json.loads(result.stdout)["advice"]
    assert (advice["rule"], advice["function"]) == ("regression", "work")
    assert ("cases.h", advice["line"]) in marked_lines("work")
