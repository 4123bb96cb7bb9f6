"""The manual's commands are ones that the program takes, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from paddle_uas.cli import _parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("pretrained/*/README.md"))]
COMMAND = re.compile(r"(?:^|[{;] |do |^ +)(?:paddle-uas |python tools/(?=\w+\.py))([^;|\n]+)", re.MULTILINE)


def commands(page):
    for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL):
        for line in COMMAND.findall(block):
            name, *words = shlex.split(line, comments=True)
            yield [name.removesuffix(".py").removesuffix("_data"), *words]


def test_every_command_parses():
    found = [words for page in PAGES for words in commands(page)]
    assert len(found) > 60
    for words in found:
        assert _parse(words).run


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
