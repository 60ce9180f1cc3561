"""A run keeps showing the code that was measured, whatever happens to the program."""

import os
import re

from gui.accessible import wait_for
from gui.analyze_support import choose, expect, starting

PROGRAM = """
int main (void)
{
  volatile unsigned long value = 1;

  for (long i = 0; i < 200000000; i++)
    value = value * 3 + MARK;
  return 0;
}
"""
STALE = re.compile("changed after the program was built")


def build(workspace, mark):
    workspace.write("loop.c", PROGRAM.replace("MARK", mark))
    return workspace.compile("loop.c")


def test_an_old_run_shows_old_source_and_instructions(launch, workspace):
    def check():
        window = launch("profile.caliper")
        assert "0x1234" in window.find("text", "Source").text
        assert "0x1234" in window.find("text", "Disassembly").text
        assert not window.find_all("label", STALE)
        return window

    workspace.caliper("scgprof", build(workspace, "0x1234"))
    program = build(workspace, "0x5678")
    check().close()

    program.unlink()
    (workspace.path / "loop.c").unlink()
    window = check()
    window.press("Open in Editor")
    window.find("label", re.compile("There is no file .*loop.c"))
    window.key("Escape")
    window.wait_gone("alert")


def test_inlined_code_is_linked_to_the_line_that_calls_it(launch, workspace):
    workspace.write(
        "inlined.c",
        "static inline __attribute__ ((always_inline)) void spin (void)\n"
        "{ for (volatile long i = 0; i < 200000000; i++); }\n"
        "int main (void) {\n"
        "  spin ();\n"
        "}\n",
    )
    workspace.caliper("scgprof", workspace.compile("inlined.c"))
    window = launch("profile.caliper")
    source, code = window.find("text", "Source"), window.find("text", "Disassembly")
    expect(lambda: source.description, starting("Line 2: self"))
    window.key("alt+6")
    source.wait_state("focused")
    window.key("Down", "Down")
    expect(lambda: code.description, re.compile(": self 0 .*total"))
    window.key("Down")
    expect(lambda: source.description, starting("Line 5"))
    expect(lambda: code.description, re.compile("^[^:]*$"))
    window.key("Up")
    expect(lambda: code.description, re.compile(": self 0 .*total"))


def test_source_newer_than_the_binary_is_flagged(launch, workspace):
    program = build(workspace, "0x1234")
    later = program.stat().st_mtime + 60
    os.utime(workspace.write("loop.c", PROGRAM.replace("MARK", "0x5678")), (later, later))
    workspace.caliper("scgprof", program)
    assert launch("profile.caliper").find("label", STALE)


def test_the_editor_gets_the_file_and_line_and_settings_last(launch, workspace):
    workspace.caliper("scgprof", build(workspace, "1"))
    folder = ".config/opencaliper"
    workspace.run("mkdir", "-p", folder)
    workspace.write(f"{folder}/settings.ini", "[Window]\neditor-command='touch %f.line%l'\n")
    window = launch("profile.caliper")
    source = window.find("text", "Source")
    expect(lambda: source.description, starting("Line "))
    line = re.search(r"\d+", source.description)[0]
    window.key("ctrl+e")
    wait_for((workspace.path / f"loop.c.line{line}").exists, "the editor to start")

    panes = window.find("page tab list", "Panes")
    width = panes.extents[2]
    x, y = window.point(panes, (1, 0.5))
    window.drag((x, y), (x - 100, y))
    wait_for(lambda: panes.extents[2] == width - 100, "the pane to narrow")
    window.press("Analyze Menu")
    choose(window, "Timeline")
    window.wait_gone("chart", "Timeline")
    window.close()

    window = launch("profile.caliper")
    expect(lambda: window.find("page tab list", "Panes").extents[2], width - 100)
    assert not window.find_all("chart", "Timeline")
