"""The manual against the program: its commands, flags, JSON keys and links.

Commands in `sh` blocks run as a reader would paste them. Those in other blocks need a GPU, a
cluster or much time, so only their flags and values are read.
"""

import json
import re
import shlex
from pathlib import Path

import pytest
from manual_stand_ins import STAND_INS

REPOSITORY = Path(__file__).resolve().parents[1]
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
LAUNCHER_FLAGS = {"bind-to", "kill-on-bad-exit"}  # of mpirun and srun
CALL = re.compile(r"(?:^| |build/)tomolith ([a-z]+ .*)")


def calls_of(page, are_run):
    blocks = BLOCK.findall(page.read_text())
    kinds = {"sh"} if are_run else {"", "text", "console", "bash"}
    text = "".join(text for kind, text in blocks if kind in kinds)
    return [line for line in text.replace("\\\n", " ").splitlines() if CALL.search(line)]


def words_of(line):
    return shlex.split(CALL.search(line)[1], comments=True)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--([a-z][a-z-]*)", text))


@pytest.fixture(scope="module")
def helps(lasting_tomolith):
    names = re.findall(r"^  (\w+)  ", lasting_tomolith.run("--help").stdout, re.MULTILINE)
    commands = [[name] for name in names] + [["simulate", "oct"]]
    return "".join(lasting_tomolith.run(*words, help=True).stdout for words in commands)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if calls_of(page, True)], ids=lambda page: page.name
)
def test_commands_run_and_their_summaries_are_described(tomolith, helps, page):
    described = set(re.findall(r"`([\w-]+)`", (REPOSITORY / "docs/commands.md").read_text()))
    if page.name in STAND_INS:
        STAND_INS[page.name](tomolith.folder)
    shell = f'PATH=.:$PATH; tomolith() {{ {shlex.join(tomolith.command())} "$@" --json; }}; '
    for line in calls_of(page, True):
        done = tomolith.finish(["bash", "-c", shell + line.replace("build/", "")])
        assert done.returncode == 0, f"{line}: {done.stderr}"
        summary, words = json.loads(done.stdout), words_of(line)
        assert set(summary.get("scans", [summary])[0]) - flags_in(helps) - described == set()
        if "-o" in words:
            outputs = list(
                tomolith.folder.glob(words[words.index("-o") + 1].format(name="*", time="*"))
            )
            assert outputs
            assert all(output.stat().st_size > 0 for output in outputs)


def test_other_commands_are_understood(tomolith):
    shown = [line for page in PAGES for line in calls_of(page, False)]
    assert shown
    for line in shown:
        tomolith.run(*words_of(line), help=True)


def test_flags_in_the_text_exist(helps):
    prose = "".join(BLOCK.sub("", page.read_text()) for page in PAGES)
    spans = re.findall(r"`([^`]+)`", prose)
    named = flags_in(" ".join(span for span in spans if span.startswith(("--", "tomolith "))))
    assert "center" in named
    assert named - flags_in(helps) - LAUNCHER_FLAGS == set()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        (page.parent / name if name else page, anchor)
        for page in PAGES
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text())
    ]
    assert [file for file, _ in links if not file.exists()] == []
    assert [(file, at) for file, at in links if at and at not in anchors_of(file)] == []
    assert {file for file, _ in links} >= set(PAGES[1:])
