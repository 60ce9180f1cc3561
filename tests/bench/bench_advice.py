"""Whether each advised fix really is faster, and how long advice takes for a large run."""

from advice_cases import CASES, FALSE_SHARING, Case, Programs
from bench.harness import heading, measure, median, show
from support import BUILD, new_workspace

TRIES = 5
LEAST_GAIN = 1.1


def gain(programs: Programs, case: Case) -> float:
    commands = [programs.command(*side) for side in (case.planted, case.fixed)]
    pairs = [[measure(programs.workspace, *each) for each in commands] for _ in range(TRIES)]
    assert case.saves
    return median(getattr(slow, case.saves) / getattr(fast, case.saves) for slow, fast in pairs)


def main() -> None:
    with new_workspace() as workspace:
        heading("Advice for a run of 1 M samples and 50,000 functions")
        generator = workspace.write("generate-run", "")
        generator.write_bytes((BUILD / "tests/bench/generate-run").read_bytes())
        generator.chmod(0o755)
        workspace.run(generator, "large.caliper", 1_000_000, 50_000, 64)
        tries = [measure(workspace, "caliper", "advise", "large.caliper") for _ in range(TRIES)]
        show("caliper advise", median(each.wall for each in tries), "s", at_most=0.5)
        show("its CPU time", median(each.cpu for each in tries), "s")

        heading("The planted program's time over that of its fixed twin")
        programs = Programs(workspace)
        for case in [*CASES, FALSE_SHARING]:
            if case.saves:
                label = f"{case.rule} {case.planted[0].compiler}".strip()
                label += " (CPU time)" if case.saves == "cpu" else ""
                show(label, gain(programs, case), "x", at_least=LEAST_GAIN)
