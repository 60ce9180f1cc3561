"""The manual."""

import re

from support import ROOT


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_manual_has_no_broken_link_and_no_lost_page():
    pages = sorted(ROOT.glob("docs/*.md"))
    for page in [*ROOT.glob("*.md"), *pages]:
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, path)
    contents = (ROOT / "README.md").read_text().partition("## Documentation")[2]
    assert [page.name for page in pages if f"(docs/{page.name})" not in contents] == []
    for source in ROOT.glob("app/gui/**/*.c"):
        for path, anchor in re.findall(r'"([\w-]+\.md)#([\w-]+)"', source.read_text()):
            assert anchor in anchors(ROOT / "docs" / path), source


def test_the_tutorial_does_what_it_says(workspace):
    """Its commands, on a tenth of the work."""
    source = (ROOT / "resources/examples/log-report.c").read_text()
    workspace.write("log-report.c", source.replace("BATCHES = 120", "BATCHES = 12"))
    outputs = []
    text = (ROOT / "docs/tutorial.md").read_text()
    for kind, block in re.findall(r"^```(sh|diff)\n(.*?)^```", text, re.M | re.S):
        command = ["patch", "log-report.c"] if kind == "diff" else ["sh", "-e"]
        outputs.append(workspace.run(*command, input=block).stdout)
    measured, _, compared = outputs
    assert "while (page < end" in measured
    assert re.search(r"find_page .*faster", compared)
