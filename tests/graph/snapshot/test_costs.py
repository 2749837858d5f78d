"""What reads cost in queries and in memory, and that they wait for nothing but their own data."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from api.checkout.place import checkout_marks
from api.turns import Turns
from graph.model.access import Caller
from graph.model.check import CheckRequest
from graph.model.impact import ImpactRequest
from graph.model.reads import BrowseRequest, LocateRequest, ReadRequest, ResolveRequest, TraverseRequest
from graph.model.recall import RecallRequest
from graph.query.contracts.crossings import system_of
from graph.query.impact import likeliest
from graph.query.impact.runners.commands import runner_of
from graph.query.impact.runners.project import Project
from graph.snapshot import cache
from graph.store.database import Database

ME = Caller("me", "me")
FILES = {
    "till/prices.py": "def net(gross):\n    return gross / 1.2\n\n\ndef total(xs):\n    return sum(map(net, xs))\n",
    "till/receipt.py": "from till.prices import total\n\n\ndef receipt(items):\n    return f'{total(items)}'\n",
    "till/cards.py": "from till.receipt import receipt\n\n\nclass Card:\n    def pay(self): ...\n\n\n"
    "class Gift(Card):\n    def pay(self):\n        return receipt([])\n\n\ndef settle(card: Card):\n    card.pay()\n",
    "tests/test_cards.py": "from till.cards import settle\n\n\n"
    "def test_settle():\n    def run():\n        settle(None)\n\n    run()\n",
    "README.md": "# Till\n\nThe total of a receipt is net of tax.\n",
}
DIFF = """--- a/till/prices.py
+++ b/till/prices.py
@@ -5,2 +5,2 @@
 def total(xs):
-    return sum(map(net, xs))
+    return sum(xs)
"""


@pytest.fixture(scope="module")
def till(lore, new_repo):
    repo = new_repo()
    repo.commit(FILES)
    lore.index(repo)
    lore.claim(repo, "A gift card once printed its receipt twice.", kind="lesson")
    lore.await_vectors(repo)
    return repo


@pytest.mark.parametrize(
    ("command", "kind", "fields", "most"),
    [
        # One to open, one to enter by the vector index, and one for a whole walk.
        ("browse", BrowseRequest, {"text": "receipt total"}, 2),
        ("recall", RecallRequest, {"text": "Is the total of a receipt net of tax?"}, 2),
        # One more walk, up from the classes that the report names, and one more entry, among the lessons.
        ("locate", LocateRequest, {"text": "receipt() shows a wrong total for a Gift"}, 5),
        ("resolve", ResolveRequest, {"id": "total"}, 2),
        ("traverse", TraverseRequest, {"id": "total", "via": ["CALLS"], "direction": "in"}, 2),
        ("traverse", TraverseRequest, {"id": "total", "hops": 2}, 2),
        ("traverse", TraverseRequest, {"id": "total", "hops": 10}, 2),
        ("impact", ImpactRequest, {"id": "total"}, 2),
        ("impact", ImpactRequest, {"id": "Gift.pay", "hops": 10}, 2),
        # One more for what was erased, which the new code must not bring back.
        ("check", CheckRequest, {"diff": DIFF}, 3),
    ],
)
def test_a_warm_read_takes_few_queries(lore, till, monkeypatch, command, kind, fields, most):
    request, read = kind(checkout=checkout_marks(till.path), **fields), getattr(lore.service, command)
    sessions, open_session = [], Database._session

    def counting(database, *arguments):
        # Not those of the service's work in the background.
        if threading.current_thread().name.startswith(("MainThread", "read_")):
            sessions.append(1)
        return open_session(database, *arguments)

    first = read(ME, request)
    monkeypatch.setattr(Database, "_session", counting)
    again = read(ME, request)
    assert lore.service.reflected(request.checkout, again)
    assert again == first
    assert 0 < len(sessions) <= most


def test_old_snapshots_are_freed_without_the_garbage_collector(lore, repo):
    repo.commit(FILES)
    lore.index(repo)
    name, snapshots = repo.path.name, []
    lore.ask("retract", repo, id=f"{name}:till/prices.py::net", reason="It is no fact.")
    gc.disable()
    try:
        for number in range(8):
            repo.commit({"till/rate.py": f"def rate():\n    return {number}\n"})
            lore.index(repo)
            lore.ask("locate", repo, text="the rate of a receipt is wrong", vectors=False)
            lore.ask("impact", repo, id="total")
            context = lore.service.context(ME, ReadRequest(repo=name))
            snapshots.append([weakref.ref(each) for each in (context.indexed(name), context.code(name))])
        assert [each() for pair in snapshots[:4] for each in pair] == [None] * 8
    finally:
        gc.enable()


def test_an_edit_keeps_the_joined_contracts_and_the_table_of_tests_until_it_touches_them(lore, repo):
    def derived(files):
        repo.commit(files)
        context = lore.service.context(ME, ReadRequest(repo=(name := lore.index(repo).repo)))
        return system_of(context), likeliest.TestTable.of(Project(context, name), runner_of("a.py"))

    routes = "from flask import Flask\n\napp = Flask(__name__)\n\n\n@app.get('/{}')\ndef listed(): ...\n"
    system, table = derived(FILES | {"web.py": routes.format("cards"), "tests/checks.py": "def test_odd(): ...\n"})
    assert derived({"till/rate.py": "def rate(): ...\n"}) == (system, table)
    assert derived({"web.py": routes.format("gifts")})[0] is not system
    _, wider = derived({"pytest.ini": "[pytest]\npython_files = *.py\n"})
    assert [[test.name for test in each.tests] for each in (table, wider)] == [
        ["test_settle"],
        ["test_odd", "test_settle"],
    ]


def test_the_texts_of_old_commits_leave_the_cache(lore, repo, monkeypatch):
    monkeypatch.setattr(cache, "_SNAPSHOTS_PER_SWEEP", 1)
    repo.commit(FILES)
    name, texts = repo.path.name, []
    for number in range(6):
        repo.commit({"till/rate.py": f"def rate():\n    return {number}\n"})
        lore.index(repo)
        lore.ask("locate", repo, text="the rate of a receipt is wrong", vectors=False)
        context = lore.service.context(ME, ReadRequest(repo=name))
        files = [context.code(name).files[each] for each in ("till/rate.py", "till/receipt.py")]
        texts.append([weakref.ref(each) for each in context.blobs(files).values()])
    del context
    assert [rate() is not None for rate, _ in texts] == [False] * 3 + [True] * 3
    assert all(receipt() for _, receipt in texts)


def test_a_cold_read_and_a_write_hold_up_no_other_read(lore, till, repo, monkeypatch):
    repo.commit({"a.py": "def a(): pass\n"})
    lore.index(repo)
    store, waiting, may_go_on = lore.service.store, threading.Barrier(3), threading.Event()
    changes = store.versions.changes

    def wait(*_):
        waiting.wait(120)
        assert may_go_on.wait(120)

    def slow_changes(timeline, **positions):
        # In any thread: if one in the background gets here first, the cold read waits for that one.
        if timeline == f"code:{repo.path.name}":
            wait()
        return changes(timeline, **positions)

    monkeypatch.setattr(store.versions, "changes", slow_changes)
    lore.service.context(ME, ReadRequest()).sources.corpora.clear()
    with ThreadPoolExecutor(2, "cold") as pool:
        cold = pool.submit(lore.service.resolve, ME, ResolveRequest(repo=repo.path.name, id="a"))
        write = pool.submit(store.ledger.exclusively, wait)
        try:
            waiting.wait(120)
            assert lore.ask("resolve", till, id="total")["name"] == "total"
            assert not (cold.done() or write.done())
        finally:
            may_go_on.set()
    assert cold.result().name == "a"


def test_a_read_waits_for_its_turn_but_not_for_a_read_that_outlasts_its_own(monkeypatch):
    def read(turns):
        with turns.taken():
            return True

    with ThreadPoolExecutor(1) as pool:
        with (turns := Turns(1)).taken():
            assert pool.submit(read, turns).result(120)
        monkeypatch.setattr("api.turns._TURN_SECONDS", 600)
        with turns.taken(), pytest.raises(TimeoutError):
            (waiting := pool.submit(read, turns)).result(0.2)
        assert waiting.result(120)
