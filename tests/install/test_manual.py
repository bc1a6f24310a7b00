"""The manual against itself and against the product: links, commands, options and settings."""

import re
from pathlib import Path

from django.core.management import get_commands, load_command_class
from django.core.management.base import BaseCommand

import commands
from commands.client.command_line import parser_of
from flintbook.overview import own_commands
from tests.support.server import ROOT

PAGES = {
    page: page.read_text() for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}
MANUAL = "\n".join(text for page, text in PAGES.items() if page.name != "CHANGELOG.md")
# The two ways in which the source names a variable.
SETTING = r'"FLINTBOOK_([A-Z_]*[A-Z])"|\bnumber\("([A-Z_]+)"'


def prose(page):
    return re.sub(r"^```.*?^```", "", PAGES[page], flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            yield page, (page.parent / file).resolve() if file else page, anchor


def parser(name):
    if name in commands.NAMES:
        return parser_of(name)
    return load_command_class(get_commands()[name], name).create_parser("flintbook", "")


def options(parser):
    return set(re.findall(r"--[a-z-]+", parser.format_usage()))


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page, target, anchor in links()
        if not target.is_file() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page_and_every_image_is_shown():
    assert {target for page, target, _ in links() if page.name == "README.md"} >= set(ROOT.glob("docs/*.md"))
    assert {target for _, target, _ in links() if target.suffix == ".png"} == set(ROOT.glob("docs/**/*.png"))


def test_the_reference_has_every_command():
    listed = set(re.findall(r"^\| `(\w+)", PAGES[ROOT / "docs/commands.md"], flags=re.MULTILINE))
    assert own_commands().keys() - listed == set()


def test_the_manual_has_every_option_and_its_examples_use_no_others():
    taken = {name: options(parser(name)) for name in own_commands()}
    djangos = options(BaseCommand().create_parser("flintbook", ""))
    assert set().union(*taken.values()) - djangos - set(re.findall(r"--[a-z-]+", MANUAL)) == set()
    taken["help"] = {"--commands"}
    for name, rest in re.findall(r"(?:^|`)flintbook (\w+)([^`#\n]*)", MANUAL, flags=re.MULTILINE):
        assert name in {*taken, *get_commands(), "help", "COMMAND"}
        assert set(re.findall(r"--[a-z-]+", rest)) <= taken.get(name, set()), (name, rest)


def test_the_manual_and_the_product_have_the_same_settings():
    source = "\n".join(map(Path.read_text, [*ROOT.glob("flintbook/*.py"), *ROOT.glob("builds/**/*.py")]))
    read = {"".join(name) for name in re.findall(SETTING, source)} | {"SPARK_MASTER", "SPARK_SECRET", "SPARK_SETTINGS"}
    table = PAGES[ROOT / "docs/administration.md"].partition("## Settings")[2].partition("\n## ")[0]
    described = set(re.findall(r"`([A-Z_]*[A-Z])`", table)) | set(re.findall(r"FLINTBOOK_([A-Z_]*[A-Z])", MANUAL))
    assert described == read
