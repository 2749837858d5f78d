"""Replays one repo's cases in time order, through the product's own `index` and the signals of its `locate`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from evolve.eval.baseline import PlainBm25
from evolve.eval.cases import Case
from evolve.eval.gold import gold_of
from evolve.eval.product import Product
from evolve.eval.saved import Listing, Saved
from graph.errors import NotFound, Unavailable
from graph.retrieve.locate.gather import gather
from graph.retrieve.locate.report import Report
from graph.retrieve.reading import Reading
from graph.wire.options import MAX_TEXT_CHARS
from graph.wire.reads import LocateRequest
from ingest.git.checkout import Checkout
from ingest.push import Push
from ingest.versions import extractor_of, reader_version

# A scratch home holds one repo.
REPO = "repo"


class Due(NamedTuple):
    """Cases sort by the time of their base commit."""

    time: int
    commit: str
    id: str
    case: Case
    checkout: Checkout


def index(product: Product, checkout: Checkout, commit: str) -> None:
    """Blame feeds no signal of `locate`, and would take most of the time."""
    push = Push(checkout, repo=REPO, commit=commit, post=product.post, report=lambda _: None)
    push.run(head="keep", deep=True, marks=[], blame=0)


class Replay:
    def __init__(self, product: Product) -> None:
        self.product = product
        self._baseline = PlainBm25()

    def run(self, due: Due) -> Saved:
        request = LocateRequest(text=due.case.text[:MAX_TEXT_CHARS], repo=REPO, at=due.commit)
        if not self._is_indexed(request):
            index(self.product, due.checkout, due.commit)
        self.product.align(self.product.reading(request).view.steps[REPO])
        self.product.await_vectors()
        return self._saved(due.case, self.product.reading(request), request)

    def _is_indexed(self, request: LocateRequest) -> bool:
        with suppress(NotFound):
            step = self.product.reading(request).view.steps[REPO]
            return step.commit == request.at and step.extractor == extractor_of(reader_version())
        return False

    def _saved(self, case: Case, reading: Reading, request: LocateRequest) -> Saved:
        gold = gold_of(case, reading, REPO)
        report = Report.of(request.text, among=reading.corpora.values())
        (features,) = gather(reading, report, vectors=True, limit=request.limit).features
        if failures := [each for each in reading.notes if each.startswith("vectors")]:
            raise Unavailable(failures[0])
        plain_files, plain_symbols = self._baseline.rank(reading, reading.code(REPO), request.text)
        listing = Listing(
            gold=gold,
            files=_names([each.id for each in features.files]),
            symbols=_names([each.id for each in features.symbols]),
            plain_files=plain_files,
            plain_symbols=plain_symbols,
        )
        return Saved(case.id, case.repo, listing, features.tables)


def _names(ids: Sequence[str]) -> list[str]:
    return [each.removeprefix(f"{REPO}:") for each in ids]
