"""What the tests of import and export share."""

from pathlib import Path
from typing import Any

from support import Workspace, hand_over


def put(workspace: Workspace, name: str, content: bytes) -> Path:
    path = workspace.path / name
    path.write_bytes(content)
    hand_over(path)
    return path


def load(workspace: Workspace, source: "Path | str | bytes", *options: object) -> str:
    """Imports a file, or some bytes, as the latest run. Returns the messages."""
    path = put(workspace, "input", source) if isinstance(source, bytes) else source
    return workspace.caliper("import", "--no-report", *options, path).stderr


def pairs(workspace: Workspace, sql: str, *arguments: object) -> dict[Any, Any]:
    """The last column of a query, by the others."""
    rows = [tuple(row.values()) for row in workspace.query(sql, *arguments)]
    return {row[0] if len(row) == 2 else row[:-1]: row[-1] for row in rows}


def totals(workspace: Workspace, *arguments: object) -> dict[Any, Any]:
    return pairs(workspace, "SELECT metric, total FROM metrics", *arguments)


def costs(workspace: Workspace, metric: str, column: str, *arguments: object) -> dict[Any, Any]:
    """The self or total cost of each function that has any."""
    chosen = f"metric = '{metric}' AND {column} > 0"
    sql = f"SELECT function, sum({column}) FROM functions WHERE {chosen} GROUP BY 1"
    return pairs(workspace, sql, *arguments)


def codes(workspace: Workspace) -> set[str]:
    return {row["code"] for row in workspace.query("SELECT code FROM diagnostics")}
