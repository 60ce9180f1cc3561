"""The panes for waits, data objects and usage, worked by real input and checked against queries."""

import re

import pytest
from gui.accessible import wait_for
from gui.analyze_support import (
    cell_text,
    choose,
    cost_text,
    expect,
    find_below_the_fold,
    find_row,
    line_of,
    open_page,
    row_of,
    starting,
    time_text,
)

LOCK = "mutex@cache_lock"
WAITING, HOLDING, TOUCHING = (
    line_of("photo-cache.c", mark)
    for mark in ("the long wait", "under the lock", "touches the global")
)


@pytest.fixture(scope="module")
def measured(shared_workspace):
    program = shared_workspace.compile("photo-cache.c")
    shared_workspace.caliper("overview", program)
    shared_workspace.caliper("traps", "-d", "traps.caliper", program)
    return shared_workspace


@pytest.fixture
def window(launch, measured):
    started = launch("profile.caliper", workspace=measured)
    started.find("text", "Disassembly")
    return started


def totals(workspace, *options):
    return {
        row["metric"]: row["total"] for row in workspace.query("SELECT * FROM metrics", *options)
    }


def blocked_on_lock(workspace):
    return workspace.query(f"SELECT blocked FROM waits WHERE object = '{LOCK}'")[0]["blocked"]


def size_text(size):
    return f"{size / 1e6:.1f} MB"


def pane_titles(window):
    tabs = window.find("page tab list", "Panes").children
    return [tab.name for tab in tabs if "showing" in tab.states]


def choose_metric(window, name):
    window.click(window.find("combo box", "Metric"))
    choose(window, starting(f"{name} ("))


def test_the_summary_divides_the_time_and_leads_to_the_top_wait(window, measured):
    whole, busy = totals(measured), totals(measured, "--no-idle")
    for label in (
        f"Running {time_text(whole['cpu'])}",
        f"Preempted {time_text(whole['preempted'])}",
        f"Blocked {time_text(busy['blocked'])}",
        f"Idle {time_text(whole['blocked'] - busy['blocked'])}",
    ):
        window.find("label", label)
    assert pane_titles(window)[5:] == ["Waits", "Usage"]

    top = window.find("table", "Top waits")
    wanted = [cell_text(blocked_on_lock(measured), whole["blocked"]), LOCK, "find_photo"]
    expect(lambda: row_of(top, 0), [*wanted, str(WAITING)])
    window.click(top.cell(0, 1), count=2)
    window.find("push button", f"Remove filter: {LOCK}")
    window.find("table", "Waiters")


def test_a_lock_shows_its_waiter_beside_its_holder(window, measured):
    waits = measured.query("SELECT * FROM waits")
    whole, on_lock = totals(measured)["blocked"], blocked_on_lock(measured)

    def check(table, idle):
        wanted = [[cell_text(w["blocked"], whole), w["object"]] for w in waits if w["idle"] == idle]
        expect(lambda: [row_of(table, row)[:2] for row in range(table.n_rows)], wanted)

    objects = open_page(window, "Waits", "table", "Waits")
    check(objects, idle=0)
    window.click(window.find("toggle button", starting("Idle: ")), at=(0.1, 0.5))
    idle = window.find("table", "Idle waits")
    check(idle, idle=1)
    assert row_of(idle, 0)[1:] == ["condition-variable@has_work", "4", "wait_for_work"]

    window.click(objects.cell(0, 1))
    chip = window.find("push button", f"Remove filter: {LOCK}")
    source = window.find("text", "Source")
    expect(lambda: source.description, starting(f"Line {WAITING}: "))
    check(objects, idle=0)

    first = row_of(window.find("table", "Waiters"), 0)
    assert first[1:3] + first[4:] == ["find_photo", str(WAITING), "rebuild_index", str(HOLDING)]
    assert first[3].startswith("indexer (")
    waiter, holder = window.find("table", "Waiter’s stack"), window.find("table", "Holder’s stack")
    assert find_row(waiter, 0, "serve") == find_row(waiter, 0, "find_photo") + 1
    window.click(holder.cell(find_row(holder, 0, "rebuild_index"), 0))
    expect(lambda: source.description, starting(f"Line {HOLDING}"))

    tree = open_page(window, "Call Tree", "tree table", "Call tree")
    roots = measured.query(
        "SELECT total FROM functions WHERE metric = 'blocked' ORDER BY total DESC",
        f"--only-object={LOCK}",
    )
    expect(lambda: row_of(tree, 0)[0], cell_text(roots[0]["total"], on_lock))
    window.click(chip)
    window.find("label", time_text(whole))


def test_each_state_has_its_costs_and_idle_waits_can_be_hidden(window, measured):
    table = open_page(window, "Functions", "table", "Costs")

    def check(metric, *options):
        sql = f"SELECT max(self) AS most FROM functions WHERE metric = '{metric}'"
        heaviest = measured.query(sql, *options)[0]["most"]
        expect(lambda: row_of(table, 0)[0], cell_text(heaviest, totals(measured, *options)[metric]))

    # A function with none of the metric on show still has its source.
    search = window.find("text", "Search")
    window.fill(search, "wait_for_work")
    expect(lambda: table.n_rows, 1)
    window.click(table.cell(0, 2))
    expect(lambda: window.find("text", "Disassembly").text, re.compile("pthread_cond_wait"))
    window.fill(search, "")

    for metric in ("preempted", "blocked", "wall"):
        choose_metric(window, metric)
        check(metric)
    window.press("Hide Idle")
    window.find("push button", "Remove filter: No idle waits")
    check("wall", "--no-idle")

    flame = open_page(window, "Flame Graph", "chart", "Flame graph")
    window.fill(search, "find_photo")
    sql = "SELECT total FROM functions WHERE metric = 'wall' AND function = 'find_photo'"
    found = cost_text(measured.query(sql)[0]["total"], totals(measured, "--no-idle")["wall"])
    window.find("label", f"Matches: {found}")
    assert "showing" in flame.states


def test_a_lane_tells_the_time_in_each_state(window, measured):
    for state in ("Running", "Preempted", "Blocked", "Idle"):
        window.find("label", state)
    timeline = window.find("chart", "Timeline")
    wait_for(lambda: timeline.description, "the lanes")
    window.click(timeline, at=(0.05, 0.53))
    expect(lambda: timeline.description, re.compile("^(server|indexer) "))
    tid = re.search(r"\d+", timeline.description)[0]
    blocked = time_text(totals(measured, f"--only-thread={tid}")["blocked"])
    assert re.search(f"Running .*, Preempted .*, Blocked {blocked}, Idle 0", timeline.description)


def test_usage_charts_memory_and_lists_the_figures(window, measured):
    figures = measured.query("SELECT * FROM figures")
    peak = size_text(next(row for row in figures if row["name"] == "peak-resident")["value"])
    window.find("label", peak.replace(" ", "\N{NO-BREAK SPACE}"))

    chart = open_page(window, "Usage", "chart", "Memory over time")
    last = measured.query("SELECT * FROM readings WHERE gauge = 'resident' ORDER BY time DESC")[0]
    window.click(chart)
    chart.wait_state("focused")
    window.key("End")
    wanted = f"{time_text(last['time'])}\nResident: "
    expect(lambda: chart.description, starting(wanted))

    page = window.find("page tab", "Usage")
    highest = measured.query("SELECT peak FROM gauges WHERE name = 'resident'")[0]["peak"]
    assert row_of(window.find("table", "Memory over time"), 0)[3] == size_text(highest)
    assert row_of(find_below_the_fold(page, "Memory"), 0) == [peak, "Peak resident", "kernel"]
    for section, title in (
        ("system", "System usage"),
        ("system_calls", "System calls"),
        ("events", "Event totals"),
    ):
        rows = [row for row in figures if row["section"] == section]
        assert find_below_the_fold(page, title).n_rows == len(rows)
    running = next(row for row in figures if row["section"] == "system")
    assert row_of(find_below_the_fold(page, "System usage"), 0)[0] == time_text(running["value"])


def test_page_faults_by_data_object(launch, measured):
    window = launch("traps.caliper", workspace=measured)
    objects = open_page(window, "Data", "table", "Data objects")
    assert pane_titles(window)[5:] == ["Data"]
    whole = totals(measured, "traps.caliper")["page-faults"]
    faults = totals(measured, "--only-object=global@thumbnails", "traps.caliper")["page-faults"]
    row = find_row(objects, 1, "global@thumbnails")
    assert row_of(objects, row)[0] == f"{faults} {100 * faults / whole:.1f}%"

    window.click(objects.cell(row, 1))
    window.find("push button", "Remove filter: global@thumbnails")
    lines = window.find("table", "Lines")
    expect(lambda: row_of(lines, 0)[1:], ["draw_thumbnail", "photo-cache.c", str(TOUCHING)])
    expect(lambda: window.find("text", "Source").description, starting(f"Line {TOUCHING}: "))
