"""Writes perf.data files for what this machine cannot record, and reads what perf makes of one."""

import collections
import re
import struct
from pathlib import Path
from typing import Iterable

from support import Workspace

IP, TID, TIME, ADDR, CALLCHAIN, PERIOD, BRANCHES = 1, 2, 4, 8, 0x20, 0x100, 0x800
WEIGHT, DATA_SOURCE = 0x4000, 0x8000
BASIC = IP | TID | TIME | PERIOD
KERNEL, USER = 1, 2
CALL_STACK = 1 << 11
USER_CONTEXT, KERNEL_CONTEXT = 2**64 - 512, 2**64 - 128
PID = 4242


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def record(kind: int, body: bytes = b"", misc: int = USER) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def attributes(fields: int = BASIC, branch_filter: int = 0, size: int = 96) -> bytes:
    """Cycles, with a task and a time on every record."""
    start = struct.pack("<IIQQQQQ", 0, size, 0, 1000, fields, 0, 1 << 18)
    return (start + bytes(24) + words(branch_filter)).ljust(size, b"\0")[:size]


def mapping(path: str, start: int, time: int = 0, misc: int = USER, offset: int = 0) -> bytes:
    name = path.encode() + bytes(8 - len(path) % 8)
    task = struct.pack("<II", PID, PID)
    return record(1, task + words(start, 0x100000, offset) + name + task + words(time), misc)


def built_mapping(path: str, start: int, build_id: bytes) -> bytes:
    """Executable code, from the file that has this build ID."""
    name = path.encode() + bytes(8 - len(path) % 8)
    task, identity = struct.pack("<II", PID, PID), struct.pack("<I20sII", 20, build_id, 5, 2)
    body = task + words(start, 0x100000, 0) + identity + name + task + words(0)
    return record(10, body, USER | 1 << 14)


def sample(ip: int, time: int, period: int = 1, rest: bytes = b"", misc: int = USER) -> bytes:
    return record(9, words(ip, PID << 32 | PID, time, period) + rest, misc)


def piped(event: bytes, records: Iterable[bytes]) -> bytes:
    return b"PERFILE2" + words(16) + record(64, event + words(1)) + b"".join(records)


def filed(event: bytes, records: Iterable[bytes]) -> bytes:
    data, entry = b"".join(records), event + words(0, 0)
    sections = words(104, len(entry), 104 + len(entry), len(data), 0, 0)
    return b"PERFILE2" + words(104, len(entry)) + sections + bytes(32) + entry + data


def perf_report(
    workspace: Workspace, path: Path, key: str
) -> "collections.Counter[tuple[str, str]]":
    """The sums of the periods by event and by KEY, as `perf report` has them."""
    plain = ["--stdio", "--no-children", "--no-group", "--no-branch-stack", "--itrace=e"]
    columns = ["-g", "none", "-F", f"period,{key}", "-t", "\t"]
    # perf 6.1 now and then crashes on the pipe layout.
    for _ in range(3):
        result = workspace.run("perf", "report", "-f", "-i", path, *plain, *columns, status=None)
        if result.returncode >= 0:
            break
    assert result.returncode == 0, result.stderr
    sums: "collections.Counter[tuple[str, str]]" = collections.Counter()
    event = ""
    for line in result.stdout.splitlines():
        if match := re.match(r"# Samples: .* of events? '(.*)'", line):
            event = match[1]
        elif line.strip() and not line.startswith("#"):
            period, name = line.split("\t")[:2]
            sums[event, name.strip()] += int(period)
    return sums
