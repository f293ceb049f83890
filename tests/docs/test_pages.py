"""No block escapes the tests, and every link leads somewhere."""

import re
import subprocess
from urllib.parse import unquote

import pytest

from support.manual import BLOCKS, PAGES, REPO, blocks, tokens


def test_every_block_is_run_or_says_why_not():
    assert [str(block) for block in blocks(None)] == [], "see tests/support/manual.py"
    assert {key for block in BLOCKS for key in block.notes} <= {"exits", "after", "tested by", "not run"}
    assert len(blocks("not run")) == 2, "run the block if that can be done, or else count it here"


@pytest.mark.parametrize("block", blocks("tested by"), ids=str)
def test_the_test_that_a_block_names_exists(block):
    path, _, name = block.notes["tested by"].partition("::")
    assert f"def {name or 'test_'}" in (REPO / path).read_text()


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    headings = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [*PAGES, REPO / "examples/README.md"], ids=lambda page: str(page.relative_to(REPO)))
def test_links_resolve(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    links = [child.attrs.get("href") or child.attrs["src"] for child in inline if child.type in ("link_open", "image")]
    assert [link for link in links if "://" not in link and not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    readme = (REPO / "README.md").read_text()
    assert [
        page.name for page in PAGES if page.name != "README.md" and f"({page.relative_to(REPO)}" not in readme
    ] == []


def test_pages_that_the_code_names_exist():
    pattern = r"(^|[^/[:alnum:]])docs/[a-z/-]+\.md(#[a-z-]+)?"
    found = subprocess.check_output(["git", "grep", "-IohE", pattern, "--", ":!*.md"], cwd=REPO, text=True)
    assert [link for link in re.findall(r"docs/\S+", found) if not resolves(REPO / "README.md", link)] == []
