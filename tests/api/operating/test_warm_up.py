"""What the service does after a start, so that the first requests need not."""

import json

import pytest

from api.warm_up import WarmUp
from graph.model.access import SERVICE
from graph.model.reads import ReadRequest
from graph.store.database import Database
from graph.store.plans import PlanKey


@pytest.fixture
def saved(lore, tmp_path, monkeypatch):
    monkeypatch.setenv("LOREBASE_HOME", str(tmp_path))
    monkeypatch.setattr("api.warm_up._IDLE_SECONDS", 0)
    monkeypatch.setattr(lore.service.store.database, "plan_keys", {})
    return tmp_path / "queries.json"


def test_the_next_start_loads_the_newest_repo_and_plans_the_same_queries(lore, repo, saved, monkeypatch):
    repo.commit({"till.py": "def unusual_name(): pass\n"})
    lore.index(repo)
    lore.ask("resolve", repo, id="unusual_name")
    store, planned, plan = lore.service.store, set(), Database.plan
    used, revision = set(store.database.plan_keys), store.ledger.revision()
    WarmUp(lore.service, is_busy=lambda: False).save()
    assert "unusual_name" not in saved.read_text()
    assert repo.path.name not in saved.read_text()

    store.database.plan_keys.clear()
    lore.service.context(SERVICE, ReadRequest()).sources.corpora.clear()
    monkeypatch.setattr(Database, "plan", lambda database, key: (plan(database, key), planned.add(key)))
    WarmUp(lore.service, is_busy=lambda: False).run()
    assert used <= planned | store.database.plan_keys.keys()
    assert any(each.follows_write for each in planned)
    assert store.ledger.revision() == revision
    monkeypatch.setattr(store.versions, "changes", None)
    assert lore.service.context(SERVICE, ReadRequest()).code(repo.path.name).files.keys() == {"till.py"}


@pytest.mark.parametrize("text", ["CREATE ()", "MATCH what an earlier release could"])
def test_planning_writes_nothing_and_passes_over_a_bad_query(lore, saved, text):
    saved.write_text(json.dumps([PlanKey(text, (("name", "str"),), follows_write=True)]))
    WarmUp(lore.service, is_busy=lambda: False).run()
    assert not lore.service.store.database.query("MATCH (node) WHERE size(labels(node)) = 0 RETURN node", {})


def test_a_damaged_list_is_replaced(lore, saved):
    saved.write_text('[["MATCH')
    warm_up = WarmUp(lore.service, is_busy=lambda: False)
    warm_up.run()
    warm_up.save()
    assert any("Ledger" in text for text, *_ in json.loads(saved.read_text()))
