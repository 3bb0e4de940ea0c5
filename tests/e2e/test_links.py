"""The manual's links lead somewhere, and its contents lead to every page."""

import re

from harness.process import REPOSITORY

README = REPOSITORY / "README.md"
CHANGELOG = REPOSITORY / "CHANGELOG.md"
DOCS = REPOSITORY / "docs"
MANUAL = sorted(DOCS.rglob("*.md"))
# People have links to these.
RELEASED_PAGES = (
    "api architecture audit cattle cli configuration connecting convert explain fuzzing install "
    "kubernetes-rules metrics operations page performance placement preemption reliability rules "
    "security serve simulate snapshots testing"
)


def links(page):
    """Yields the file and the anchor of each link within the repository."""
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_has_its_target():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in [README, CHANGELOG, REPOSITORY / "charts/lodestone/README.md", *MANUAL]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_contents_link_every_page():
    contents = DOCS / "README.md"
    assert set(MANUAL) - {target for target, _ in links(contents)} == {contents}


def test_released_pages_keep_their_addresses():
    assert [name for name in RELEASED_PAGES.split() if not (DOCS / f"{name}.md").exists()] == []
