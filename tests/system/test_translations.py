"""People read German; scripts and projects get the same in every locale."""

import contextlib
import gettext
import re
import sqlite3
import subprocess
from xml.etree import ElementTree

import pytest
from support import BUILD, ROOT

TEMPLATE = ROOT / "po/opencaliper.pot"
CATALOGUE = ROOT / "po/de.po"


def output_of(*argv):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def catalogue():
    with open(BUILD / "po/de/LC_MESSAGES/opencaliper.mo", "rb") as file:
        return gettext.GNUTranslations(file)


@pytest.fixture(scope="module")
def german(shared_workspace):
    shared_workspace.run("mkdir", "locales")
    shared_workspace.run("localedef", "-i", "de_DE", "-f", "UTF-8", "locales/de_DE.UTF-8")
    locale = {"LOCPATH": str(shared_workspace.path / "locales"), "LANG": "de_DE.UTF-8"}
    return {**shared_workspace.env, **locale, "LANGUAGE": "de"}


@pytest.fixture(scope="module")
def measured(shared_workspace, german):
    """Two runs that a German made, of a program with no debug information, and their merge."""
    shared_workspace.compile("stages.c", "-g0")
    shared_workspace.caliper("overview", "-s", "250us", "./stages", 100000, env=german)
    shared_workspace.caliper("overview", "-s", "250us", "./stages", 200000, env=german)
    shared_workspace.caliper("merge", "1", "2", env=german)
    return shared_workspace


def test_the_template_is_up_to_date():
    made = output_of(ROOT / "po/make-template.sh").splitlines()
    assert made == TEMPLATE.read_text().splitlines(), "run ./dev translations"


def test_every_message_is_translated():
    """msgcmp fails for a message that is missing, untranslated or fuzzy."""
    output_of("msgcmp", CATALOGUE, TEMPLATE)


def test_formats_are_sound():
    output_of("msgfmt", "--check", "-o", "/dev/null", CATALOGUE)


def test_placeholders_and_options_are_kept(catalogue):
    kept = re.compile(r"\{[\w:]+\}|(?<!\w)--[a-z]+(?:-[a-z]+)*|\[[a-z]+ [a-z, ]+\]")
    messages = {key: text for key, text in catalogue._catalog.items() if isinstance(key, str)}

    assert sum("{cost:time}" in english for english in messages) > 20
    for english, text in messages.items():
        assert sorted(kept.findall(english)) == sorted(kept.findall(text)), text


def test_mnemonics_are_unique_in_each_menu(catalogue):
    menus = [
        element
        for template in ROOT.glob("resources/ui/**/*.ui")
        for element in ElementTree.parse(template).iter()
        if element.tag in ("menu", "submenu")
    ]

    assert menus
    for menu in menus:
        labels = [
            catalogue.gettext(label.text)
            for path in ("item", "submenu", "section/item", "section/submenu")
            for label in menu.findall(f"{path}/attribute[@name='label']")
        ]
        keys = re.findall("_(.)", " ".join(labels).lower())
        assert len(keys) == len(set(keys)), labels


def test_help_is_german(shared_workspace, german):
    text = shared_workspace.caliper("fprof", "--help", env=german).stdout
    assert "Welche Funktionen und Quellzeilen die CPU beanspruchen" in text
    assert "Diese Hilfe zeigen" in text
    assert "Takte pro Instruktion" in shared_workspace.caliper("info", "all", env=german).stdout


def test_a_report_is_german(measured, german):
    result = measured.caliper("report", "2", env=german)
    assert "\nFunktionen\n---" in result.stdout
    assert "Weiche Seitenfehler" in result.stdout
    assert re.search(r"stages hat für seinen Code in \d+,\d% der Stichproben", result.stderr)
    assert "In Lauf 1: stages hat für" in measured.caliper("report", "3", env=german).stderr


def test_advice_is_german(measured, german):
    text = measured.caliper("advise", "2", env=german).stdout
    assert "Es gibt keine Debug-Informationen" in text
    assert "der CPU-Zeit" in text and "{" not in text


@pytest.mark.parametrize("format", ["text", "json"])
def test_errors_are_german(shared_workspace, german, format):
    result = shared_workspace.caliper("fprof", "--format", format, "absent", env=german, status=127)
    assert "„absent“ kann nicht ausgeführt werden: Befehl nicht gefunden" in result.stderr


def test_a_diagnostic_of_several_messages_is_german(measured, german):
    measured.compile("deny-perf.c")
    command = "./deny-perf caliper overview -d timers.caliper ./stages 50000"
    said = measured.run(*command.split(), env=german).stderr
    assert "Containern. Stattdessen haben Timer" in said and "stammt vom Scheduler" in said


def test_a_project_keeps_no_german(measured, catalogue):
    with contextlib.closing(sqlite3.connect(measured.path / "profile.caliper")) as project:
        stored = "\n".join(project.iterdump())
    words = {word for text in catalogue._catalog.values() for word in text.split()}

    assert re.search(r"stages has no debug information for its code in \d+\.\d%", stored)
    assert "Minor page faults" in stored
    assert not [word for word in words if re.search("[äöüß„]", word) and word in stored]
    assert not re.search("Stichprobe|Seitenfehler|Lauf", stored)


@pytest.mark.parametrize(
    "english, shown",
    [
        ("Thread 7 was seen to go. Try fprof.", "Thread 7 was seen to go. Try fprof."),
        ("Try fprof. Measure as root.", "Versuchen Sie fprof. Messen Sie als root."),
        ("Estimated from 12.5% of the time.", "Geschätzt aus 12,5% der Zeit."),
        (
            "2 programs were not counted, such as new.",
            "2 Programme wurden nicht gezählt, etwa new.",
        ),
        ("This machine cannot sample “no change”.", "kann „no change“ nicht abtasten."),
        (
            "“x” cannot be measured. This kernel has no perf events. Use Linux 5.4 or later.",
            "Dieser Kernel hat keine perf-Ereignisse. Benutzen Sie Linux 5.4 oder neuer.",
        ),
    ],
)
def test_stored_messages_are_translated_and_names_are_not(measured, german, english, shown):
    measured.run("cp", "profile.caliper", "edited.caliper")
    with contextlib.closing(sqlite3.connect(measured.path / "edited.caliper")) as project, project:
        project.execute("UPDATE diagnostics SET message = ?", [english])
    assert shown in measured.caliper("report", "edited.caliper:1", env=german).stderr


@pytest.mark.parametrize("format", ["csv", "json"])
@pytest.mark.parametrize(
    "command", ["report 2", "report 3", "advise 2", "diff 2 1", "list", "runs trend", "info all"]
)
def test_scripts_get_the_same_in_every_locale(measured, german, command, format):
    words = [*command.split(), "--format", format]
    plain = measured.caliper(*words).stdout
    assert plain and measured.caliper(*words, env=german).stdout == plain


def test_sql_sees_the_same_in_every_locale(measured, german):
    failure = measured.caliper("query", "select * from absent", status=None).stderr
    tables = failure.partition("The tables are: ")[2].strip().split(", ")

    assert "diagnostics" in tables
    for table in tables:
        query = ("query", "--format", "csv", f"select * from {table}", "2")
        assert measured.caliper(*query, env=german).stdout == measured.caliper(*query).stdout
    query = "select code from diagnostics where message like '%has no debug information%'"
    assert "missing-debug-info" in measured.caliper("query", query, "2", env=german).stdout
