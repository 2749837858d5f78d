import json
import os

import pytest
from typer.testing import CliRunner

from api.cli.main import app
from tests.ingest.llm.endpoint import running_model

ORDERS = """def parse_limits(policy):
    if "limits" not in policy:
        raise KeyError("a policy needs limits")
    return policy["limits"]
"""
# Each gives one lead.
FILES = {"orders.py": ORDERS, **{f"rates{number}.py": f"DEFAULT_RATE = {number}\n" for number in range(3)}}
CLAIM = {"text": "A policy without limits is refused.", "quotes": ['if "limits" not in policy:']}


@pytest.fixture
def model(monkeypatch, tmp_path):
    for name in [each for each in os.environ if each.startswith(("LOREBASE_LLM_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LOREBASE_HOME", str(tmp_path / "home"))
    with running_model() as running:
        monkeypatch.setenv("LOREBASE_LLM_URL", running.url)
        monkeypatch.setenv("LOREBASE_LLM_MODEL", "small")
        yield running


@pytest.fixture
def cli(lore, model, monkeypatch):
    """In this process, since the SDK takes a second to import. Our errors are raised."""
    monkeypatch.setenv("LOREBASE_URL", lore.url)
    monkeypatch.setenv("LOREBASE_TOKEN", lore.token)
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def extract(cli):
    return lambda repo, *more: json.loads(cli("extract", "model", "--repo", repo.path.name, "--json", *more).stdout)


def indexed(lore, repo, files):
    repo.name = repo.path.name
    repo.commit(files)
    lore.index(repo)
    return repo


@pytest.fixture
def orders(lore, repo):
    indexed(lore, repo, FILES)
    repo.parse = f"{repo.name}:orders.py::parse_limits"
    return repo


@pytest.fixture(scope="session")
def untouched(lore, new_repo):
    """For the tests that store nothing."""
    repo = indexed(lore, new_repo(), {"orders.py": ORDERS})
    repo.parse = f"{repo.name}:orders.py::parse_limits"
    return repo


def waiting(lore, repo):
    return {each["id"]: each for each in lore.ask("review/list", repo)["items"]}


def fates(report):
    return [each["fate"] for each in report["entries"]]
