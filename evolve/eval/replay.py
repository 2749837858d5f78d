"""Replays one repo's cases in time order, through the product's own `index` and signals."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from evolve.eval.baseline import PlainBm25
from evolve.eval.cases import Case, gold_of
from evolve.eval.saved import Listing, Saved
from graph.errors import NotFound, Unavailable
from graph.model.options import MAX_TEXT_CHARS
from graph.model.reads import LocateRequest, ReadRequest
from graph.query.boilerplate import read_report
from graph.query.context import ReadContext
from graph.query.locate.gather import gather
from graph.store.steps import Step
from ingest.git.checkout import Checkout
from ingest.index.push import Push
from ingest.versions import extractor_of, reader_version

# A scratch home holds one repo.
REPO = "repo"


class Product(Protocol):
    """What a replay needs of a running Lorebase. `api` implements it, since this package may not import `api`."""

    def post(self, command: str, body: str) -> str:
        """Runs a command of the service, from JSON to JSON."""

    def context(self, request: ReadRequest) -> ReadContext: ...

    def align(self, step: Step) -> None:
        """Makes the semantic layer that of the Step's own files."""

    def await_vectors(self) -> None: ...


# Runs a Lorebase of its own in the given home.
StartProduct = Callable[[Path], AbstractContextManager[Product]]


class Due(NamedTuple):
    """A case that is still to be replayed. These sort by the time of their base commit."""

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
        self.product.align(self.product.context(request).view.steps[REPO])
        self.product.await_vectors()
        return saved_case(due.case, self.product.context(request), self._baseline)

    def _is_indexed(self, request: LocateRequest) -> bool:
        with suppress(NotFound):
            step = self.product.context(request).view.steps[REPO]
            return step.commit == request.at and step.extractor == extractor_of(reader_version())
        return False


def saved_case(case: Case, context: ReadContext, baseline: PlainBm25) -> Saved:
    request = LocateRequest(text=case.text[:MAX_TEXT_CHARS])
    gold = gold_of(case, context, REPO)
    (features,) = gather(context, read_report(context, request.text), vectors=True, limit=request.limit).features
    if failures := [each for each in context.notes if each.startswith("vectors")]:
        raise Unavailable(failures[0])
    plain_files, plain_symbols = baseline.rank(context, context.code(REPO), request.text)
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
