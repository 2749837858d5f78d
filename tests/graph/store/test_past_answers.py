"""A past answer of any read never changes, notes and errors included, whatever is written or under way later."""

import json
import random
from contextlib import contextmanager

import pytest

from api.service import Service
from graph.errors import LorebaseError
from graph.model.access import Caller
from graph.model.govern import ApproveRequest, ProposeRequest
from graph.store.progress import NO_STEP, set_followed
from tests.ingest.trackers.samples import github_issue

DIFF = "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-def total():\n+def total(tax):\n"
READS = [
    ("recall", {"text": "How is the total of the cart rounded?", "candidates": True}),
    ("recall", {"text": "购物车 total"}),
    ("browse", {"text": "rounded total", "vectors": False}),
    ("locate", {"text": "The total is wrong", "vectors": False}),
    *((command, {"id": "total"}) for command in ("resolve", "traverse", "history", "impact")),
    ("resolve", {"id": "#7"}),
    ("resolve", {"id": "total", "at": "1990-01-01"}),
    ("check", {"diff": DIFF}),
    ("memory/file", {"path": "cart.py"}),
    *((command, {}) for command in ("memory", "wiki", "skills", "review/gaps", "contracts", "tables", "joins")),
]


def answers(lore, repo, revision):
    found = []
    for command, fields in READS:
        try:
            found.append(lore.ask(command, repo, known_at=revision, **fields))
        except LorebaseError as error:
            found.append(str(error))
    return found


def rule(repo, number):
    text = f"The total is rounded to {number} places."
    return {"op": "add_claim", "kind": "constraint", "text": text, "about": [f"{repo.path.name}:cart.py::total"]}


@contextmanager
def unfinished_work(settings, repo):
    """A write whose vectors are missing, and documents that are still being read."""
    writer, caller = Service(settings), Caller("ada", "ada")
    try:
        with writer.vectors.deferring():
            proposed = writer.governance.propose(caller, ProposeRequest(operations=[rule(repo, 99)]))
            writer.governance.approve(caller, ApproveRequest(id=proposed.id))
        writer.store.database.writing(lambda tx: set_followed(tx, repo=repo.path.name, number=NO_STEP))
        yield
    finally:
        writer.close()


@pytest.mark.parametrize("seed", [1, 2])
def test_no_past_answer_changes(lore, settings, repo, seed):
    def index(number):
        files = {"cart.py": f"def total():\n    return {number}\n", f"docs/{number}.md": "# Cart\n\n`total` rounds.\n"}
        repo.commit(files, f"Fix the rounding, for {number}. Fixes #7")
        lore.index(repo)

    def ticket(number):
        issue = github_issue(title=f"Wrong total {number}", updated_at=f"2024-03-{number + 1:02}T10:00:00Z")
        lore.ask("ingest", repo, files=[{"name": "issue.json", "text": json.dumps(issue)}])

    def retract(number):
        lore.ask("retract", id=lore.apply(repo, rule(repo, number))["id"], reason="wrong")

    def propose(number):
        lore.propose(repo, rule(repo, number))

    writes = [index, ticket, retract, lambda number: lore.apply(repo, rule(repo, number))]
    random.Random(seed).shuffle(writes)
    repo.commit({"cart.py": "def total():\n    return 0\n"})
    lore.index(repo)
    past = {}
    for number, write in enumerate([propose, *writes, propose], 1):
        write(number)
        lore.await_vectors(repo)
        revision = lore.ask("status")["revision"]
        past[revision] = answers(lore, repo, revision)
    with unfinished_work(settings, repo):
        for revision in reversed(past):
            assert answers(lore, repo, revision) == past[revision]
