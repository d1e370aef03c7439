"""Every `console` block of the docs shows what its commands print, when run in examples/data."""

import re
import shlex
import shutil

import pytest
from conftest import ROOT

BLOCK = re.compile(r"```console\n(.*?)```", re.DOTALL)
MANUAL = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [page for page in MANUAL if BLOCK.search(page.read_text())]


def is_complete(command):
    """Whether it ends with no quote open and no backslash."""
    try:
        shlex.split(command.removesuffix("\n"))
    except ValueError:
        return False
    return True


def examples(block):
    for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        lines = example.splitlines(keepends=True)
        count = next(n for n in range(1, len(lines) + 1) if is_complete("".join(lines[:n])))
        yield "".join(lines[:count]), "".join(lines[count:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_are_true(tenon, page):
    shutil.copytree(ROOT / "examples" / "data", tenon.folder, dirs_exist_ok=True)
    for block in BLOCK.findall(page.read_text()):
        assert block.startswith("$ ")
        for command, expected in examples(block):
            result = tenon.shell(command, status=None)
            assert result.out + result.err == expected, command


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_and_source_paths_lead_somewhere(page):
    text = page.read_text()
    links = [page.parent / link for link in re.findall(r"\]\(([^):#]+)[)#]", text)]
    sources = [ROOT / path for path in re.findall(r"`(src/[\w/.]+)`", text)]
    assert [path for path in links + sources if not path.exists()] == []


def anchors(page):
    """Those that GitHub gives the page's headings."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_to_sections_name_a_heading(page):
    links = re.findall(r"\]\(([^):#]*)#([^)]+)\)", page.read_text())
    missing = [
        (name, anchor)
        for name, anchor in links
        if anchor not in anchors(page.parent / (name or page.name))
    ]
    assert missing == []


def test_the_contents_list_every_page():
    contents = ROOT / "docs" / "README.md"
    listed = set(re.findall(r"\]\(([\w-]+\.md)", contents.read_text()))
    assert {page.name for page in contents.parent.glob("*.md")} - listed == {contents.name}
