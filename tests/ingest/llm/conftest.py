import json
import os

import pytest
from typer.testing import CliRunner

from api.cli.main import app
from tests.ingest.llm.endpoint import running_model

ORDERS = """from enum import Enum


class OrderStatus(Enum):
    PENDING = "pending"
    SHIPPED = "shipped"


def parse_limits(policy):
    if "limits" not in policy:
        return default_limits()
    return policy["limits"]


def default_limits():
    return [100]


def get_id(left, right):
    return left + right
"""
CLAIM = {"text": "A policy without limits gets the default ones.", "quote": 'if "limits" not in policy:'}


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
    indexed(lore, repo, {"orders.py": ORDERS, "tests/test_orders.py": "def test_status():\n    assert True\n"})
    repo.parse = f"{repo.name}:orders.py::parse_limits"
    return repo


@pytest.fixture(scope="session")
def untouched(lore, new_repo):
    """For the tests that store nothing."""
    repo = indexed(lore, new_repo(), {"orders.py": ORDERS})
    repo.parse = f"{repo.name}:orders.py::parse_limits"
    return repo


def waiting(lore, repo):
    return {
        each["id"]: each for each in lore.ask("review/list", repo)["items"] if "by model/" in (each["reason"] or "")
    }


def fates(report):
    return [each["fate"] for each in report["entries"]]
