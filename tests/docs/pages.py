"""The pages of the manual, and the code in them."""

import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    for token in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
        yield token
        yield from token.children or ()


def blocks(page, *languages):
    return [token for token in tokens(page) if token.type == "fence" and token.info in languages]


def commands(block):
    lines = block.content.replace("\\\n", " ").splitlines()
    return [line.strip() for line in lines if words_of(line)]


def words_of(line):
    return shlex.split(line, comments=True)


def inline(pattern, pages=PAGES):
    """The distinct spans of code, in sentences and tables, that start like this."""
    spans = (token.content for page in pages for token in tokens(page) if token.type == "code_inline")
    return list(dict.fromkeys(span for span in spans if re.match(pattern, span)))


def is_for_a_clone(line):
    """Such a line needs the source, and nothing that an earlier line of its page has made."""
    return words_of(line)[0] in ("python", "pip")
