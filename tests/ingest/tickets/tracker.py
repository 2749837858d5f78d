"""Deliveries for tests, dated in the days on which `GitRepo` commits."""

from datetime import timedelta

from tests.repos import FIRST_DATE
from tests.service import name_of


def day(number):
    return (FIRST_DATE + timedelta(days=number)).isoformat()


def issue(key, title="Totals are wrong", *, closed=None, **fields):
    ending = {"state": "closed", "closed": day(closed), "updated": day(closed)} if closed is not None else {}
    start = {"tracker": "github", "key": str(key), "kind": "issue", "title": title, "state": "open"}
    return start | {"created": day(0), "updated": day(0)} | ending | fields


def pull(key, title="Round the total", *, merged=None, **fields):
    ending = {"state": "merged", "merged": day(merged), "updated": day(merged)} if merged is not None else {}
    return issue(key, title, kind="pull") | ending | fields


def deliver(lore, repo, *deliveries):
    return lore.ask("ingest/tickets", repo, deliveries=list(deliveries))


def ends(lore, repo, start, via, direction="out", **fields):
    """The far end of each edge, with its confidence. A commit is given by its hash, and the rest without the repo."""
    name = name_of(repo)
    walk = lore.ask("traverse", repo, id=name + start, via=via, direction=direction, hops=1, **fields)
    far = "target" if direction == "out" else "source"
    return {edge[far].removeprefix(name).removeprefix("@"): edge["confidence"] for edge in walk["edges"]}


def card(lore, repo, name, **fields):
    return lore.ask("resolve", repo, id=name, **fields)["ticket"]


def total(expression):
    return {"cart.py": f"def total(prices):\n    return {expression}\n"}
