import subprocess
import sys
from pathlib import Path

import pytest

from api.local import record
from api.local.record import Configuration
from tests.api.local.shells import CHECKOUT

TEAM_DATABASE = {"NEO4J_URI": "bolt://db.example", "NEO4J_PASSWORD": "hunter2"}
IMPORTS_OF_A_READ = """
import sys
before = set(sys.modules)
from api.local.record import resident_url
assert resident_url() is None
print(*sorted({name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))
"""


@pytest.fixture(autouse=True)
def code(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setattr(record, "CODE_ROOT", tmp_path)
    return tmp_path


def shell_with(variables: dict[str, str]) -> Configuration:
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        return Configuration.of_this_shell()


@pytest.mark.parametrize(
    ("started_with", "asked_with", "restarts"),
    [
        ({}, {}, False),
        ({}, {"NEO4J_PASSWORD": "meant for another tool", "NEO4J_URI": ""}, False),
        ({}, TEAM_DATABASE, True),
        (TEAM_DATABASE, TEAM_DATABASE, False),
        (TEAM_DATABASE, TEAM_DATABASE | {"NEO4J_PASSWORD": "rotated"}, True),
        (TEAM_DATABASE, {}, True),
        ({}, {"LOREBASE_MODEL": "a"}, True),
        ({"LOREBASE_MODEL": "a"}, {"LOREBASE_MODEL": "b"}, True),
        ({"LOREBASE_MODEL": "a"}, {}, False),
        ({}, {"LOREBASE_ADMIN_TOKEN": "t"}, True),
        ({}, {"LOREBASE_TOKEN": "t"}, False),
        ({"LOREBASE_ADMIN_TOKEN": "t"}, {}, False),
    ],
)
def test_which_shells_restart_the_service(
    started_with: dict[str, str], asked_with: dict[str, str], restarts: bool
) -> None:
    assert bool(shell_with(asked_with).difference_from(shell_with(started_with))) is restarts


def test_changed_code_restarts_the_service_but_new_bytecode_does_not(code: Path) -> None:
    (code / "cypher" / "__pycache__").mkdir(parents=True)
    (code / "cypher" / "search.cypher").write_text("RETURN 1")
    running = shell_with({})
    (code / "cypher" / "__pycache__" / "catalog.pyc").touch()
    assert shell_with({}).difference_from(running) is None
    (code / "cypher" / "search.cypher").write_text("RETURN 12")
    assert shell_with({}).difference_from(running) == "Lorebase's code changed"


def test_no_secret_is_recorded() -> None:
    assert "hunter2" not in repr(shell_with(TEAM_DATABASE | {"LOREBASE_ADMIN_TOKEN": "hunter2"}))


def test_finding_the_service_imports_no_library(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LOREBASE_HOME", str(tmp_path))
    imported = subprocess.check_output([sys.executable, "-c", IMPORTS_OF_A_READ], cwd=CHECKOUT, text=True)
    assert imported.split() == ["api", "graph"]
