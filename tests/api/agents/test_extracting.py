import json

import pytest

from graph.errors import NotFound

ORDERS = """from enum import Enum


class OrderStatus(Enum):
    NEW = "new"
    PAID = "paid"


def pay(order, amount):
    if amount > 5000:
        raise ValueError("too much for one payment")
    if order.status == OrderStatus.NEW:
        # Mark it first, because the bank may call back before it answers.
        order.status = OrderStatus.PAID
"""
SETTINGS = "@dataclass\nclass Settings:\n    retries: int = 3\n"


@pytest.fixture
def till(lore, repo):
    repo.commit({"shop/orders.py": ORDERS, "settings.py": SETTINGS, "tests/test_it.py": SETTINGS})
    lore.index(repo)
    return repo


def waiting(lore, repo):
    return {each["id"] for each in lore.ask("review/list", repo, limit=100)["items"]}


def test_the_best_are_proposed_and_a_second_run_changes_nothing(lore, till):
    assert not waiting(lore, till)
    preview = lore.ask("extract/code", till, preview=True)
    assert sorted(each["kind"] for each in preview["candidates"]) == ["defaults", "guards", "reasons", "states"]
    assert not waiting(lore, till)
    first = lore.ask("extract/code", till, limit=2)
    assert first["candidates"] == preview["candidates"][:2]
    assert (first["candidates"][0]["kind"], sum(first["left"].values())) == ("states", 2)
    again = lore.ask("extract/code", till, limit=2)
    assert (again["revision"], again["candidates"]) == (first["revision"], [])

    card, other = (each["id"] for each in first["candidates"])
    assert lore.recalled(till, "OrderStatus") == []
    lore.ask("review/approve", id=card)
    lore.ask("review/reject", id=other, reason="plain")
    assert lore.recalled(till, "order status") == [card]
    assert lore.ask("extract/code", till, limit=2)["candidates"] == preview["candidates"][2:]


def test_changed_code_replaces_only_its_own_claim(lore, till):
    ids = {each["kind"]: each["id"] for each in lore.ask("extract/code", till)["candidates"]}
    lore.ask("review/approve", id=ids["guards"])
    till.commit({"shop/orders.py": "import os\n" + ORDERS.replace("5000", "9000"), "settings.py": None})
    lore.index(till)
    (new,) = lore.ask("extract/code", till)["candidates"]
    assert "amount > 9000" in new["text"]
    assert ids["defaults"] not in waiting(lore, till)
    lore.ask("review/approve", id=new["id"])
    assert lore.statement(ids["guards"])["status"] == "superseded"
    assert lore.statement(new["id"])["evidence"][0]["lines"] == [11, 12]
    assert waiting(lore, till) == {ids["states"], ids["reasons"]}


def test_paths_and_kinds_choose(lore, till):
    done = lore.cli("extract", "code", ".", "--kind", "guards,defaults", "--json", cwd=till.path / "shop")
    assert [each["about"] for each in json.loads(done.stdout)["candidates"]] == [
        f"{till.path.name}:shop/orders.py::pay"
    ]
    assert "defaults to `3`" in lore.text("extract/code", till, paths=["settings.py"])
    assert len(waiting(lore, till)) == 2
    with pytest.raises(NotFound, match="no indexed file under shops"):
        lore.ask("extract/code", till, paths=["shops"])
