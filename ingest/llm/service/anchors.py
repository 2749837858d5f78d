"""Chooses the anchors of a run: the likeliest to be misjudged first, and none that is unchanged since it was read."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from graph.errors import NotFound
from graph.model.llm import Anchor, AnchorKind, Anchors, AnchorsRequest, Berth
from graph.model.origins import source_id
from graph.query.context import ReadContext
from graph.query.excerpts import shortened
from graph.query.recall.anchors import distinct, named_concepts
from graph.query.sections import note_unread
from graph.query.statements import is_current
from graph.text.hashing import digest
from graph.text.phrasing import some
from ingest.llm.service.candidates import Content, Location, source_of
from ingest.llm.service.sources import (
    chat_locations,
    code_locations,
    contract_locations,
    document_locations,
    fix_locations,
    schema_locations,
)

_FINDERS: dict[AnchorKind, Callable[[ReadContext, str], Iterator[Location]]] = {
    "code": code_locations,
    "contract": contract_locations,
    "document": document_locations,
    "fix": fix_locations,
    "chat": chat_locations,
    "schema": schema_locations,
}
_IN_CODE = ("code", "contract", "fix")
_MOST_CONCEPTS = 10


def choose_anchors(context: ReadContext, request: AnchorsRequest) -> Anchors:
    order = _in_order(context, request)
    answer = Anchors(anchors=[], read_before=0, left=len(order), notes=[])
    for kind, location in order:
        if len(answer.anchors) == request.limit:
            break
        answer.left -= 1
        content = location.load()
        stamp = f"{request.recipes[kind]} {digest(*(each.text for each in content.passages if each.quotable))}"
        berth = Berth(
            source=location.source,
            text=location.text,
            extractor=f"model/{kind}/{digest(location.id)[:12]}",
            stamp=stamp,
        )
        if not request.again and _was_read(context, request.repo, berth):
            answer.read_before += 1
        else:
            answer.anchors.append(_anchor(context, kind, location, content, berth))
    if cut := [each.id for each in answer.anchors if any(passage.cut for passage in each.passages)]:
        answer.notes.append(f"these are too long to be shown whole: {some(cut, 2)}")
    answer.notes += dict.fromkeys(note_unread(context).notes)
    return answer


def _in_order(context: ReadContext, request: AnchorsRequest) -> list[tuple[AnchorKind, Location]]:
    """The kinds take turns, since their scores do not compare. What shows no risk comes after all that does."""
    repo, lists = request.repo, []
    for kind in (each for each in request.recipes if repo in context.view.steps or each not in _IN_CODE):
        locations = [each for each in _FINDERS[kind](context, repo) if not _is_retracted(context, repo, each)]
        lists.append([(kind, each) for each in sorted(locations, key=lambda each: -each.risk.score)])
    for wanted in request.only:
        if not any(_is_chosen(location, repo, [wanted]) for each in lists for _, location in each):
            raise NotFound(f"{repo} has no anchor at {wanted}; give a path from the repo's root, or an id")
    chosen = [[pair for pair in each if not request.only or _is_chosen(pair[1], repo, request.only)] for each in lists]
    turns = [pair for turn in zip_longest(*chosen) for pair in turn if pair]
    return sorted(turns, key=lambda pair: not pair[1].risk.score)


def _is_chosen(location: Location, repo: str, only: Sequence[str]) -> bool:
    names = [location.id, location.id.removeprefix(f"{repo}:"), location.source, *location.paths]
    for wanted in (each.removeprefix("./").rstrip("/") for each in only):
        starts = tuple(wanted + joint for joint in ("/", "::", "#", " →", *["."] * ("::" in wanted)))
        if wanted in (".", "") or any(name == wanted or name.startswith(starts) for name in names):
            return True
    return False


def _is_retracted(context: ReadContext, repo: str, location: Location) -> bool:
    source = context.knowledge.get(source_id(repo, location.source))
    return source is not None and source.status == "retracted"


def _was_read(context: ReadContext, repo: str, berth: Berth) -> bool:
    source = source_of(context, repo, berth)
    extracted = source.harvests.get(berth.extractor) if source else None
    return extracted is not None and extracted.version == berth.stamp


def _anchor(context: ReadContext, kind: AnchorKind, location: Location, content: Content, berth: Berth) -> Anchor:
    """A flagged card is not listed, so that the model writes it anew."""
    named = distinct(found for each in content.passages for found in named_concepts(context, each.text))
    records = filter(None, (context.knowledge.get(each.document.id) for each in named))
    cards = [each for each in records if each.status == "active" and is_current(each, context.view.moment)]
    return Anchor(
        id=location.id,
        kind=kind,
        risks=location.risk.names,
        passages=content.passages,
        things=content.things,
        about=content.about,
        incident=content.incident,
        concepts=[shortened(each.title, 200) for each in cards[:_MOST_CONCEPTS]],
        berth=berth,
    )
