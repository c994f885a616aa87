import re
from pathlib import Path

from aerostrata.reference import pages

ROOT = Path(__file__).parents[1]


def test_generated_pages_are_up_to_date():
    for name, text in pages().items():
        assert (ROOT / "docs" / name).read_text() == text, f"run `make docs`: {name} is stale"


def test_links_lead_somewhere_and_every_page_is_linked():
    linked = set()
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
            linked.add((page.parent / target).resolve())
    assert {page.resolve() for page in (ROOT / "docs").glob("*.md")} <= linked
