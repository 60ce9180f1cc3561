"""Page faults and switches land where the program is known to cause them."""

import pytest
from profiles import KERNEL_HIDDEN
from pytest import approx
from usage_support import Measured, as_root_with_tracepoints, build_program


@pytest.fixture(scope="module")
def program(shared_workspace):
    return build_program(shared_workspace)


def by_object(run, metric="page-faults"):
    rows = run.query(f"select object, self from data_objects where metric = '{metric}'")
    return {row["object"]: row["self"] for row in rows}


def test_faults_by_data_object(shared_workspace, program):
    run = Measured(shared_workspace, "traps", program, "kinds")
    faults = by_object(run)
    assert faults["global@big_table"] == 300
    assert faults[f"mapped-file@{shared_workspace.path}/mapped.bin"] == 100
    assert faults["other-memory@[shared memory]"] == 150
    assert faults["heap@[anonymous mappings]"] == approx(505, abs=10)
    assert faults["heap"] == approx(200, abs=5)
    assert faults["stack"] == approx(110, abs=15)
    assert run.costs("self")["touch"] == approx(1250, abs=1)


def test_a_forked_child_has_its_parents_memory(shared_workspace, program):
    run = Measured(shared_workspace, "traps", "sh", "-c", f"{program} kinds; {program} fork kinds")
    faults = by_object(run)
    assert faults["global@big_table"] == 600
    assert faults["stack"] == approx(230, abs=40)


def test_callers_are_exact_at_a_low_rate(shared_workspace, program):
    total = Measured(shared_workspace, "traps", program, "callers").costs("total")
    assert (total["touch_one"], total["touch_three"]) == (10, 30)


def test_a_storm_of_faults_is_all_accounted_for(shared_workspace, program):
    run = Measured(shared_workspace, "traps", program, "storm")
    own, total = run.costs("self"), run.costs("total")
    lost = own.get("[lost samples]", 0)
    assert own["touch"] + lost == approx(400_000, abs=100)
    assert lost <= 400 or "lost-samples" in run.diagnostics()
    assert total["touch_three"] / (total["touch_one"] + total["touch_three"]) == approx(
        0.75, abs=0.08
    )


def test_total_is_the_kernels_with_faults_taken_in_it(shared_workspace, program):
    run = Measured(shared_workspace, "traps", program, "in-kernel")
    # The program's own count has the faults from before its exec, and lacks those of its exit.
    assert run.total("page-faults") == approx(int(run.result.stdout), abs=80)
    if KERNEL_HIDDEN:
        assert run.costs("self")["[kernel, not sampled]"] == approx(430, abs=30)
        assert "faults-in-kernel" in run.diagnostics()


def test_major_faults(shared_workspace, program):
    run = Measured(shared_workspace, "traps", program, "storage")
    if int(run.result.stdout) == 0:
        pytest.skip("the file system is in memory")
    cold = f"mapped-file@{shared_workspace.path}/cold.bin"
    assert by_object(run, "major-faults")[cold] == int(run.result.stdout)
    assert by_object(run)[cold] == 20


def test_switches_and_migrations(shared_workspace, program):
    run = Measured(shared_workspace, "traps", "--system-usage=cpu", program, "nap", "hop")
    figures = run.figures("system")
    switches = figures["voluntary-switches"] + figures["involuntary-switches"]
    assert run.total("context-switches") == approx(switches, abs=3)
    assert switches >= 50
    assert int(run.result.stdout) <= run.total("migrations") <= switches


def test_root_has_stacks_of_switches_and_system_calls(shared_workspace, program):
    run = as_root_with_tracepoints(shared_workspace, "traps", program, "nap", "in-kernel")
    assert run.costs("total", "system-calls")["nap"] == 50
    assert run.costs("total", "context-switches")["nap"] >= 50
    assert run.costs("total")["read"] == approx(400, abs=5)
    assert run.total("interrupts") >= 0
