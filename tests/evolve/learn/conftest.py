import json
from contextlib import contextmanager

import pytest
from typer.testing import CliRunner

from api.cli.evolve import ServedMemory
from api.cli.main import app
from api.cli.scratch import InProcess
from evolve.learn.tasks import FEWEST_TASKS
from tests.evolve.learn.made import rare_word

FRONT = "".join(f"def greet_{rare_word(n)}(guest):\n    return guest\n\n\n" for n in range(FEWEST_TASKS + 5))


def report(number):
    """It names one file, and the fix goes to another."""
    return f"Fix crash of greet_{rare_word(number)} in desk/front.py\n\nIt fails to return the guest"


@pytest.fixture(scope="session")
def hotel(lore, new_repo):
    repo = new_repo()
    repo.name = repo.path.name
    files = {"desk/front.py": FRONT, "desk/keys.py": "def cut(key):\n    return key\n"}
    repo.commit(files | {"desk/boiler.py": "def heat():\n    return 0\n"}, "Start")
    repo.fixes = [
        repo.commit({"desk/boiler.py": f"def heat():\n    return {number + 1}\n"}, report(number))
        for number in range(FEWEST_TASKS)
    ]
    lore.index(repo)
    return repo


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture
def evolve(lore, work, monkeypatch):
    """The command, in this process. It replays in the tests' store, since a second Neo4j would double their time."""

    @contextmanager
    def start(_):
        yield InProcess(lore.service)

    monkeypatch.setattr("api.cli.evolve.scratch_product", start)
    monkeypatch.setenv("LOREBASE_URL", lore.url)
    for name in ("URL", "MODEL", "KEY"):
        monkeypatch.delenv(f"LOREBASE_LLM_{name}", raising=False)

    def run(repo, *more, as_json=True):
        arguments = ["evolve", repo.path, "--work", work, *more, *["--json"] * as_json]
        printed = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout
        return json.loads(printed) if as_json else printed

    return run


@pytest.fixture
def twin(lore, hotel, repo):
    """The same code under a name of its own, of which nothing was learned yet."""
    repo.name, repo.path, repo.fixes = repo.path.name, hotel.path, hotel.fixes
    lore.index(hotel, name=repo.name)
    repo.memory = ServedMemory(lore.client, repo.name)
    return repo
