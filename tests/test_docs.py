import re
from pathlib import Path

import pytest

import corpus
from tests import reference as python
from tests.cli import reference as commands

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("module", [commands, python], ids=["commands", "python"])
def test_the_reference_is_current(module):
    assert module.PAGE.read_text() == module.reference(), f"run `python -m {module.__name__}`"


def test_every_class_that_a_public_call_returns_is_public():
    sources = (file for name in ("corpus", "workers") for file in (ROOT / name).rglob("*.py"))
    ours = {name for file in sources for name in re.findall(r"\nclass (\w+)", file.read_text())}
    returned = set(re.findall(r"\w+", " ".join(re.findall(r"\) -> (.*)", python.reference()))))
    assert "IngestSummary" in ours & returned
    assert ours & returned <= set(dir(corpus))


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in (ROOT / "docs").glob("*.md")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
