"""The manual's links, and the snippets that the C++ tests do not run."""

import re
import subprocess
from functools import cache

import pytest
import stridewise as sw
from snippets import BLOCK, PAGES, ROOT, snippets

OTHERS = [s for s in snippets() if s.source or s.language not in ("cpp", "c")]


@pytest.mark.parametrize("snippet", OTHERS, ids=lambda snippet: snippet.name)
def test_snippet(snippet):
    if snippet.source:
        assert "".join(snippet.code.split()) in "".join(snippet.source.read_text().split())
    elif snippet.language == "python":
        exec(compile(snippet.code, snippet.page, "exec"), {})
    else:
        usage = subprocess.run([ROOT / "dev"], capture_output=True, text=True, check=True).stdout
        for line in snippet.code.splitlines():
            program, command = line.partition("#")[0].split(maxsplit=1)
            assert program == "./dev"
            assert f"\n  {command.strip()} " in usage


@pytest.mark.parametrize("page", PAGES[1:], ids=lambda page: page.name)
def test_the_site_and_the_readme_have_the_page(page):
    for index in ("docs/site/Doxyfile", "README.md"):
        assert f"docs/{page.name}" in (ROOT / index).read_text()


@pytest.mark.parametrize("op", sw.list_ops())
def test_an_op_is_explained_in_its_header_and_by_help(op):
    schema, summary, facts, _ = getattr(sw, op).__doc__.split("\n\n")
    assert schema == sw.schema(op)
    assert re.fullmatch(r"Computes in: .*(int|float|complex).*\nError bound: [\d.]+ ULP.*", facts)
    assert re.search(rf"{re.escape(summary)}[^;{{]* {op}\(", headers())


@cache
def headers():
    """On one line, without the starts of comments."""
    text = " ".join(path.read_text() for path in ROOT.glob("api/include/stridewise/*.h"))
    return " ".join(text.replace("///", " ").split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert anchor in ["", *anchors_of(target)], path
        # Doxygen's anchors are global, so a second such heading would lead the site's link astray.
        assert not anchor or sum(anchors_of(each).count(anchor) for each in PAGES) == 1, anchor


@cache
def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def test_the_chart_and_the_performance_page_agree():
    chart = (ROOT / "docs/peers.svg").read_text()
    drawn = re.findall(r'"end">([^<]+)</text>.*?"end">([\d.]+)x<', chart, re.DOTALL)
    page = (ROOT / "docs/performance.md").read_text()
    assert drawn == re.findall(r"^\| ([^|]+) \|[^|]*\|[^|]*\| ([\d.]+) \| [\d.]+ \|$", page, re.M)
    assert drawn
