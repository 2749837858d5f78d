"""What can be checked of the manual without a service."""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
import typer
import yaml

from api.cli.main import app
from graph.model.ontology import Ontology
from tests.manual.pages import MANUAL, PAGES, ROOT, blocks, commands, inline, lorebase_commands, tokens

CLI = typer.main.get_command(app)


def visible(command=CLI, path=()):
    if not hasattr(command, "commands"):
        return {} if command.hidden else {path: command}
    return {key: leaf for name, each in command.commands.items() for key, leaf in visible(each, (*path, name)).items()}


def fault(words):
    """Why the CLI would refuse these arguments. Nothing is run."""
    for path, command in visible().items():
        if tuple(words[: len(path)]) == path:
            try:
                command.make_context(" ".join(path), words[len(path) :])
            except Exception as error:
                return f"{type(error).__name__}: {error}"
            return None
    return "no such command"


def spans(page):
    return [each.content for each in inline(page, "code_inline")]


def anchors(page):
    titles = [text.content for opening, text in pairwise(tokens(page)) if opening.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in titles}


def links(page):
    return [each.attrs.get("href") or each.attrs["src"] for each in inline(page, "link_open", "image")]


def test_every_command_is_in_the_manual():
    written = [text for page in MANUAL for text in (*map(str, lorebase_commands(page)), *spans(page))]
    names = [" ".join(("lorebase", *path)) for path in visible()]
    assert len(names) > 50
    assert [name for name in names if not any(f"{each} ".startswith(f"{name} ") for each in written)] == []


@pytest.mark.parametrize("page", PAGES)
def test_command_lines_parse(page):
    assert {str(each): why for each in lorebase_commands(page) if (why := fault(each.words[1:]))} == {}


@pytest.mark.parametrize("line", ["locat x", "locate", "locate x --deep", "locate x y", "review", "retract ID"])
def test_a_wrong_line_would_be_noticed(line):
    assert fault(line.split())


def test_flags_in_prose_exist():
    options = [option for command in (CLI, *visible().values()) for option in command.params]
    flags = {"--help"} | {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    own = {"lorebase", *CLI.commands}
    quoted = [(page, span) for page in PAGES for span in spans(page) if span.split()[0] in own]
    assert quoted
    assert [(page, span) for page, span in quoted if set(re.findall(r"--[a-z][a-z-]*", span)) - flags] == []


def test_scripts_exist():
    lines = [str(each) for page in MANUAL for block in blocks(page) for each in commands(*block)]
    text = "\n".join([*lines, *(span for page in MANUAL for span in spans(page))])
    modules = re.findall(r"python3? -m ((?:benchmarks|graph|tests)\.[\w.]+)", text)
    files = [f"{each.replace('.', '/')}.py" for each in modules] + re.findall(r"\bexamples/[\w/.]+", text)
    assert modules and [each for each in files if not (ROOT / each).exists()] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    def resolves(link):
        target = ((ROOT / page).parent / unquote(link.path)).resolve() if link.path else ROOT / page
        return target.exists() and (not link.fragment or unquote(link.fragment) in anchors(target))

    assert [each for each in links(page) if not urlsplit(each).scheme and not resolves(urlsplit(each))] == []


def test_the_readme_lists_every_page():
    assert set(MANUAL) - {each.partition("#")[0] for each in links("README.md")} == {"README.md"}


def test_pages_that_the_source_names_exist():
    sources = [*ROOT.glob("api/**/*.py"), *ROOT.glob("examples/**/*.yaml"), *ROOT.glob("*.yml")]
    named = {page for each in sources for page in re.findall(r"[Ss]ee (docs/[\w-]+\.md)", each.read_text())}
    assert named and named <= set(MANUAL)


def test_the_ontology_example_is_valid():
    (text,) = [text for _, text in blocks("docs/knowledge.md") if text.startswith("# ontology.yaml")]
    assert Ontology.model_validate(yaml.safe_load(text)).verbs["RUNS_ON"].single


def test_the_workflow_example_fits_the_action():
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    (text,) = [text for language, text in blocks("docs/ci.md") if language == "yaml"]
    (step,) = [each for each in yaml.safe_load(text) if each.get("id") == "lorebase"]
    assert set(step["with"]) <= set(action["inputs"])
    assert set(re.findall(r"lorebase\.outputs\.(\w+)", text)) <= set(action["outputs"])
