"""The manual's pages, and the examples in them."""

import shlex
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


@cache
def tokens(page):
    """Of blocks, and of the text within them."""
    found = MarkdownIt().enable("table").parse(page.read_text())
    return [own for token in found for own in (token, *(token.children or ()))]


def blocks(page, *languages):
    code = [token for token in tokens(page) if token.type in ("fence", "code_block")]
    return [token for token in code if token.info in languages or not languages]


def example(page, language, number=0):
    return blocks(ROOT / "docs" / page, language)[number].content


def lines_of(script):
    """The words of each line of a shell block."""
    return [words for line in script.replace("\\\n", " ").splitlines() if (words := shlex.split(line, comments=True))]


def voxtune_lines(script):
    """The arguments of each call of voxtune in a shell block."""
    lines = [words[2:] if words[:2] == ["uv", "run"] else words for words in lines_of(script)]
    return [words[1:] for words in lines if words[0] == "voxtune"]
