"""Each pane and filter of the Analyze view, worked by real input and checked against queries."""

import csv
import re
import shlex
from xml.etree import ElementTree

import pytest
from gui.accessible import wait_for
from gui.analyze_support import (
    SCORE,
    cell_text,
    choose,
    choose_level,
    clipboard,
    cost_text,
    expect,
    find_below_the_fold,
    find_row,
    line_of,
    open_page,
    row_of,
    save_as,
    starting,
    time_text,
)
from support import PROGRAMS

SOURCE = (PROGRAMS / "word-index.cpp").read_text()
HOT_LINE = line_of("word-index.cpp", "// the hottest line")


class Answers:
    """What `caliper query` says of the run under some filter options."""

    def __init__(self, workspace, *options):
        self.query = lambda sql: workspace.query(sql, *options)
        self.whole = self.query("SELECT total FROM metrics")[0]["total"]
        self.functions = self.query("SELECT * FROM functions ORDER BY self DESC, total DESC")

    def function(self, start):
        return next(row for row in self.functions if row["function"].startswith(start))

    def cells(self, row):
        return [cell_text(row["self"], self.whole), cell_text(row["total"], self.whole)]

    def check(self, table, n_rows=3):
        """The figures of the first rows of a table of functions."""
        wanted = [self.cells(row) for row in self.functions[:n_rows]]
        expect(lambda: [row_of(table, row)[:2] for row in range(min(n_rows, table.n_rows))], wanted)


@pytest.fixture(scope="module")
def measured(shared_workspace):
    shared_workspace.caliper("scgprof", shared_workspace.compile("word-index.cpp"))
    return shared_workspace


@pytest.fixture(scope="module")
def answers(measured):
    return Answers(measured)


@pytest.fixture
def window(launch, measured):
    measured.run("rm", "-rf", ".config")  # the choices that an earlier test made
    started = launch("profile.caliper", workspace=measured)
    started.find("text", "Disassembly")
    return started


def test_a_run_opens_on_its_summary_and_hottest_line(window, answers):
    top = window.find("table", "Top functions")
    answers.check(top)
    assert row_of(top, 0)[2:] == [SCORE, "word-index"]
    assert "selected" in top.cell(0, 0).states
    assert window.find("label", time_text(answers.query("SELECT wall FROM runs")[0]["wall"]))
    samples = answers.query("SELECT samples FROM quality")[0]["samples"]
    assert window.find("label", starting(f"{samples} samples"))
    assert row_of(window.find("tree table", "Hot paths"), 0)[2].startswith("search::score_all")

    line = answers.query("SELECT * FROM lines ORDER BY self DESC")[0]
    assert line["line"] == HOT_LINE
    source = window.find("text", "Source")
    wanted = f"Line {HOT_LINE}: self {cost_text(line['self'], answers.whole)}"
    expect(lambda: source.description, starting(wanted))
    assert source.text.rstrip() == SOURCE.rstrip()

    assert row_of(find_below_the_fold(window.find("page tab", "Summary"), "Processes"), 0)[3:5] == [
        "start",
        "exit 0",
    ]


def test_source_and_disassembly_follow_each_other(window):
    source, code = window.find("text", "Source"), window.find("text", "Disassembly")
    hottest = wait_for(lambda: code.description)
    assert re.search("^imul .*\n", code.text, re.MULTILINE)

    def is_on_screen(view):
        offset = view.get("Text", "CaretOffset")
        x, y, width, height = view.extents
        top, bottom = (
            view.call("Text", "GetOffsetAtPoint", "iiu", x + width - 20, edge, 0)
            for edge in (y + 1, y + height - 1)
        )
        return top <= offset <= bottom

    wait_for(lambda: is_on_screen(source) and is_on_screen(code), "the hot line to be in view")
    window.key("alt+6")
    source.wait_state("focused")
    window.key("Up")
    expect(lambda: source.description, starting(f"Line {HOT_LINE - 1}"))
    wait_for(lambda: code.description not in ("", hottest), "the instructions to follow")
    window.key("ctrl+j")
    expect(lambda: code.description, hottest)

    window.click(code)
    window.key("ctrl+End", "Up")
    wait_for(lambda: not source.description.startswith(f"Line {HOT_LINE}:"), "the line to follow")


def test_the_table_drills_from_processes_to_instructions(window, measured, answers):
    table = open_page(window, "Functions", "table", "Costs")
    answers.check(table)
    choose_level(window, "Processes")
    for column, name in ((1, "word-index"), (1, "scorer"), (2, "word-index")):
        expect(lambda: table.cell(0, column).name, name)
        window.click(table.cell(0, column), count=2)
    window.find("push button", starting("Remove filter: Thread scorer"))
    for name in ("word-index.cpp", SCORE):
        expect(lambda: table.cell(0, 2).name, name)
        window.click(table.cell(0, 2), count=2)

    scorer = Answers(measured, "--only-thread", "scorer")
    line = scorer.query("SELECT * FROM lines ORDER BY self DESC")[0]
    expect(lambda: row_of(table, 0)[:3], [*scorer.cells(line), str(HOT_LINE)])
    window.click(table.cell(0, 2), count=2)
    expect(lambda: table.cell(0, 2).name, starting("0x"))
    address = table.cell(0, 2).name
    window.click(table.cell(0, 2))
    expect(lambda: window.find("text", "Disassembly").description, starting(f"Address {address}"))

    window.press("All")
    expect(lambda: table.cell(0, 2).name, "word-index")
    window.key("alt+Left")
    expect(lambda: table.cell(0, 2).name, address)


def test_the_table_sorts_searches_copies_and_saves(window, measured, answers):
    table = open_page(window, "Functions", "table", "Costs")
    answers.check(table)
    header = table.extents
    window.click(table, at=(0.3, 8 / header[3]))
    heaviest = max(row["total"] for row in answers.functions)
    expect(lambda: row_of(table, 0)[1], cell_text(heaviest, answers.whole))

    window.key("ctrl+f")
    window.type("BUILD_index")
    expect(lambda: table.n_rows, 1)
    wanted = answers.function("search::build_index")
    assert row_of(table, 0)[:3] == [*answers.cells(wanted), "search::build_index"]
    window.click(table.cell(0, 2), button=3)
    choose(window, "Save as CSV…")
    (saved,) = csv.DictReader(save_as(window, measured.path / "rows.csv").decode().splitlines())
    assert (saved["function"], int(saved["cpu_total"])) == (wanted["function"], wanted["total"])

    window.click(table.cell(0, 2))
    window.key("ctrl+c")
    window.fill(window.find("text", "Search"), "no such function")
    window.find("label", "No Matches")
    window.key("Escape")
    assert f"\t{wanted['total']}\t" in clipboard(window)


def test_call_trees_open_on_the_hot_path(window, answers):
    total, score = (
        cell_text(answers.function("search::score<")[cost], answers.whole)
        for cost in ("total", "self")
    )
    tree = open_page(window, "Call Tree", "tree table", "Call tree")
    first = find_row(tree, 2, "search::score_all")
    assert tree.cell(first + 1, 2).name == "search::score_all"
    window.click(window.find("check box", "Fold recursion"))
    expect(lambda: row_of(tree, first + 1)[:3], [total, score, SCORE])

    window.press("Bottom-Up")
    expect(lambda: row_of(tree, 0)[:2], [score, SCORE])
    assert row_of(tree, 1)[:2] == [score, "search::score_all"]
    window.click(tree.cell(0, 1))
    window.key("Left")
    expect(lambda: row_of(tree, 1)[0], cell_text(answers.functions[1]["self"], answers.whole))

    # A row off the hot path has its callers worked out when it is opened.
    closed = next(row for row in range(1, 9) if not tree.cell(row, 1).name.startswith("["))
    n_rows = tree.n_rows
    window.click(tree.cell(closed, 1))
    window.key("Right")
    wait_for(lambda: tree.n_rows > n_rows, "the row to open")


def test_callers_and_callees(window, answers):
    calls = answers.query("SELECT * FROM calls WHERE callee LIKE 'search::score<%'")
    value = cell_text(calls[0]["value"], answers.whole)
    window.press("Calls")
    callers = window.find("table", "Callers")
    expect(lambda: row_of(callers, 0)[:2], [value, "search::score_all"])
    window.click(callers.cell(0, 1), count=2)
    callees = window.find("table", "Callees")
    assert row_of(callees, find_row(callees, 1, SCORE))[0] == value

    graph = open_page(window, "Call Graph", "chart", "Call graph")
    total = cost_text(answers.function("search::score_all")["total"], answers.whole)
    expect(lambda: graph.description, starting(f"search::score_all: {total}"))
    window.key("alt+5")
    graph.wait_state("focused")
    window.key("Down", "Return")
    expect(lambda: row_of(callers, 0)[:2], [value, "search::score_all"])
    window.press("Back")
    expect(lambda: graph.description, starting("search::score_all:"))


def test_the_flame_graph(window, measured, answers):
    flame = open_page(window, "Flame Graph", "chart", "Flame graph")
    expect(lambda: flame.description, f"All: {cost_text(answers.whole, answers.whole)}")
    window.key("ctrl+f")
    window.type("score_all")
    matched = cost_text(answers.function("search::score_all")["total"], answers.whole)
    window.find("label", f"Matches: {matched}")

    window.press("Bottom-Up")
    window.press("Root on Top")
    score = f"{SCORE}: {cost_text(answers.function('search::score<')['self'], answers.whole)}"
    second_row = (0.05, 27 / flame.extents[3])
    wait_for(lambda: window.click(flame, at=second_row) or flame.description == score, score)
    window.key("Down")
    expect(lambda: flame.description, starting("search::score_all: "))
    window.find("label", "search::score_all")

    reset = window.find("push button", "Reset Zoom").wait_state("sensitive", False)
    window.key("Return")
    reset.wait_state("sensitive")
    window.key("BackSpace")
    expect(lambda: flame.description, score)
    window.key("Escape")
    reset.wait_state("sensitive", False)
    window.click(flame, at=second_row, count=2)
    reset.wait_state("sensitive")

    window.click(window.find("check box", "Fold recursion"))
    reset.wait_state("sensitive", False)
    wait_for(lambda: window.click(flame, at=second_row) or flame.description == score, score)
    window.key("Down", "Down")
    expect(lambda: flame.description, re.compile(r"operator\(\): "))

    window.press("Save the Flame Graph")
    choose(window, "Save as SVG…")
    picture = ElementTree.fromstring(save_as(window, measured.path / "flame.svg"))
    assert any(title.text.startswith("search::score<") for title in picture.findall(".//{*}title"))
    window.press("Save the Flame Graph")
    choose(window, "Save as PNG…")
    assert save_as(window, measured.path / "flame.png").startswith(b"\x89PNG")


def check_filter(window, measured, answers, table, chip):
    """The view agrees with a query that has its filter, and removing the chip undoes that."""
    button = window.find("push button", starting(f"Remove filter: {chip}"))
    window.press("Analyze Menu")
    choose(window, "Copy Filters as Options")
    filtered = Answers(measured, *shlex.split(clipboard(window)))
    assert filtered.functions != answers.functions
    filtered.check(table)
    expect(lambda: table.n_rows, len(filtered.functions))
    window.click(button)
    expect(lambda: table.n_rows, len(answers.functions))
    answers.check(table)


def test_filters_from_menus(window, measured, answers):
    table = open_page(window, "Functions", "table", "Costs")
    for item, chip in (
        ("Focus on This Function", f"Focus on {SCORE}"),
        ("Hide This Function", f"Hide {SCORE}"),
        ("Only This Module", "Module word-index"),
    ):
        window.click(table.cell(find_row(table, 2, SCORE), 2), button=3)
        choose(window, item)
        check_filter(window, measured, answers, table, chip)

    window.press("My Code Only")
    mine = Answers(measured, "--my-code")
    expect(lambda: table.n_rows, len(mine.functions))
    window.click(table.cell(find_row(table, 2, "search::rank"), 2))
    check_filter(window, measured, answers, table, "My code only")
    window.click(window.find("text", "Source"), button=3)
    choose(window, "Hide What It Calls")
    check_filter(window, measured, answers, table, "Stop at search::rank")
    window.press("Analyze Menu")
    choose(window, "Hide Inlined Functions")
    check_filter(window, measured, answers, table, "No inlined functions")

    window.press("Back")
    window.find("push button", "Remove filter: No inlined functions")
    window.press("Forward")
    window.wait_gone("push button", starting("Remove filter"))


def test_the_timeline_filters_by_time_and_thread(window, measured, answers):
    table = open_page(window, "Functions", "table", "Costs")
    timeline = window.find("chart", "Timeline")
    expect(lambda: timeline.description, starting("3 threads, from 0.0"))
    window.drag(window.point(timeline, (0.5, 0.5)), window.point(timeline, (0.2, 0.5)))
    check_filter(window, measured, answers, table, "")

    window.click(timeline, at=(0.05, 0.53), count=2)
    check_filter(window, measured, answers, table, "Thread scorer")

    whole = timeline.description
    window.press("Zoom In")
    wait_for(lambda: timeline.description != whole, "the timeline to zoom")
    window.press("Show the Whole Run")
    expect(lambda: timeline.description, whole)


def test_a_filter_that_leaves_nothing_says_so(window, measured):
    table = open_page(window, "Functions", "table", "Costs")
    window.click(table.cell(find_row(table, 2, SCORE), 2))
    window.key("ctrl+shift+f")
    window.find("push button", starting("Remove filter: Focus"))
    timeline = window.find("chart", "Timeline")
    window.click(timeline, at=(0.05, 0.5))
    timeline.wait_state("focused")
    window.key("Down", "Return")
    for page in "12345":
        window.key(f"alt+{page}")
        window.find("page tab list", "Panes").find("label", "Nothing Passes the Filter")
    window.press("Remove All")
    window.find("chart", "Call graph")
