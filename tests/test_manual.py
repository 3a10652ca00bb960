"""The commands in the manual's `sh` blocks run as they stand, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[1]
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def commands_of(page):
    lines = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)).splitlines()
    words = [shlex.split(line, comments=True) for line in lines]
    return [line[1:] for line in words if line and line[0].endswith("tomolith")]


@pytest.mark.parametrize("page", list(filter(commands_of, PAGES)), ids=lambda page: page.name)
def test_commands_run(tomolith, page):
    for words in commands_of(page):
        tomolith.run(*words)
        if "-o" in words:
            outputs = list(tomolith.folder.glob(words[words.index("-o") + 1].format(name="*")))
            assert outputs
            assert all(output.stat().st_size > 0 for output in outputs)


def test_links_lead_to_files():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
