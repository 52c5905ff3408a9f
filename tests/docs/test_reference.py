"""The manual's links lead somewhere, and its reference leaves nothing out."""

import re
from urllib.parse import unquote

from typer.main import get_command

import unguess as ug
from tests.docs.pages import PAGES, ROOT, each_page, inline, tokens
from unguess.cli import app

COMMANDS = get_command(app).commands


def anchors(page):
    found = list(tokens(page))
    headings = (found[place + 1].content for place, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link and picture."""
    for token in tokens(page):
        address = token.attrs.get("href") or token.attrs.get("src")
        if address and not re.match(r"\w+:", address):
            file, _, anchor = unquote(address).partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


@each_page
def test_links_resolve(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = {file for file, _ in links(ROOT / "README.md")}
    assert [page.name for page in ROOT.glob("docs/*.md") if page not in linked] == []


def code_in(*pages):
    return "\n".join(inline("", pages))


def unmentioned(names, text):
    return sorted(name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))


def test_the_reference_has_every_command():
    assert unmentioned([f"unguess {name}" for name in COMMANDS], code_in(ROOT / "docs/commands.md")) == []


def test_the_manual_has_every_option():
    # Of a pair such as --priors/--no-priors, only the one that changes something need be there.
    options = [option for command in COMMANDS.values() for option in command.params]
    names = {(option.secondary_opts or option.opts)[0] for option in options}
    assert unmentioned({name for name in names if name.startswith("--")}, code_in(*PAGES)) == []


def test_the_reference_has_every_public_name_and_no_other():
    assert set(re.findall(r"\bug\.(\w+)", code_in(ROOT / "docs/python.md"))) == set(ug.__all__)
