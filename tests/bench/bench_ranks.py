"""Merging the files of a job of 1,000 ranks."""

from bench.harness import heading, measure, show
from support import new_workspace

RANKS = 1000


def main() -> None:
    heading(f"Merging {RANKS:,} rank files")
    with new_workspace() as workspace:
        workspace.compile("stages.c")
        for rank in range(RANKS):
            job = {**workspace.env, "PMI_RANK": str(rank), "PMI_SIZE": str(RANKS)}
            workspace.caliper("overview", "-s", "50us", "./stages", 8000, env=job)

        def merge(count: int) -> float:
            files = [f"profile-{rank}.caliper" for rank in range(count)]
            seconds = min(
                measure(workspace, "caliper", "merge", "-d", "job", *files).wall for _ in range(3)
            )
            return 1000 * seconds / count

        few = merge(RANKS // 10)
        show(f"for each of {RANKS // 10} files, with the report", few, "ms")
        show(f"for each of {RANKS:,}", merge(RANKS), "ms", at_most=1.25 * few)
