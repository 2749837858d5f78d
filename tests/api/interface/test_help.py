"""What the command says of itself. None of it needs a service."""

import re
from importlib.metadata import version

import pytest
import typer
from typer.testing import CliRunner

from api.cli.main import app

CLI = typer.main.get_command(app)
GROUPS = {name: each for name, each in CLI.commands.items() if hasattr(each, "commands")}


def output(*words, **env):
    done = CliRunner().invoke(app, words, prog_name="lorebase", env=env)
    assert done.exit_code == 0, done.output
    return done.output


def test_help_lists_each_command_once_under_a_task():
    text = output("--help")
    listed = re.findall(r"(?m)^  ([a-z]+)  ", text)
    assert sorted(listed) == sorted(name for name, each in CLI.commands.items() if not each.hidden)
    assert listed[:2] == ["init", "locate"]
    assert "Start here:" in text and "Commands:" not in text


@pytest.mark.parametrize("group", ["", *GROUPS])
def test_no_summary_is_cut_off(group):
    text = " ".join(output(*group.split(), "--help").split())
    for name, command in GROUPS.get(group, CLI).commands.items():
        sentence = re.match(r"(?s).*?\.(?=\s|$)", command.help)[0]
        assert command.hidden or f"{name} {sentence}" in text


def test_version():
    assert output("--version") == f"lorebase {version('lorebase')}\n"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("loc", "locate"),
        ("review app", "approve"),
        ("locate x --kn", "--known-at"),
        ("resolve x --depth ev", "evidence"),
    ],
)
def test_the_shell_completes(line, offered):
    asked = {"COMP_WORDS": f"lorebase {line}", "COMP_CWORD": str(len(line.split()))}
    assert output(_LOREBASE_COMPLETE="complete_bash", **asked).split() == [offered]
