"""Feeds a replay the tickets of a project, each only as far as it was written by the time of the next case."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from pathlib import Path

from more_itertools import chunked

from evolve.eval.replay import REPO, Due, Product
from graph.model.ticket import MAX_DELIVERIES, Delivery, TicketUpload
from graph.model.ticket_history import as_of
from graph.model.ticket_names import forge_project, local_name


class TicketFeed:
    def __init__(self, home: Path, deliveries: Sequence[Delivery], cases: Sequence[Due]) -> None:
        self._home = home
        self._cases = cases
        self._fed_until = home / "tickets-fed-until"
        self._duplicates = [
            {each.key, link.key} for each in deliveries for link in each.links if link.verb == "duplicate_of"
        ]
        self._tickets: defaultdict[tuple[str | None, str], list[Delivery]] = defaultdict(list)
        for each in deliveries:
            self._tickets[forge_project(each), local_name(each)].append(each)
        self._sent: dict[tuple[str | None, str], Delivery] = {}

    def home_for_first_case(self) -> Path:
        """The scratch home. One that already holds later tickets is deleted, since a store cannot forget them."""
        if self._fed_until.exists() and self._fed_until.read_text() > _position(self._cases[0]):
            shutil.rmtree(self._home)
        return self._home

    def catch_up(self, product: Product, due: Due) -> None:
        """A case's own tickets and their duplicates are held back until it has been asked."""
        if not self._tickets:
            return
        self._fed_until.write_text(_position(due))
        withheld = self._with_duplicates(
            {key for each in self._cases if each[:3] >= due[:3] for key in each.case.withheld}
        )
        moment, news = datetime.fromtimestamp(due.time, UTC), {}
        for name, deliveries in self._tickets.items():
            if (
                deliveries[0].key not in withheld
                and (then := as_of(deliveries, moment))
                and then != self._sent.get(name)
            ):
                news[name] = then
        send(product, list(news.values()))
        self._sent |= news

    def _with_duplicates(self, keys: Collection[str]) -> set[str]:
        found = set(keys)
        while more := {key for pair in self._duplicates if pair & found for key in pair} - found:
            found |= more
        return found


def send(product: Product, deliveries: Sequence[Delivery]) -> None:
    for batch in chunked(deliveries, MAX_DELIVERIES):
        upload = TicketUpload(repo=REPO, deliveries=batch)
        product.post("ingest/tickets", upload.model_dump_json(exclude_defaults=True))


def _position(due: Due) -> str:
    return f"{due.time:012} {due.commit} {due.id}"
