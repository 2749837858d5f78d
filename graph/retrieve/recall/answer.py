"""`recall`: whole bundles for a question inside a budget, or a refusal."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from graph.render.statements import passage_text, statement_text, token_count
from graph.retrieve.browse import browse
from graph.retrieve.documents import Document
from graph.retrieve.reading import Reading
from graph.retrieve.recall.bundles import Bundle, Bundler
from graph.retrieve.recall.conditions import Situation
from graph.retrieve.recall.conversation import Conversation
from graph.retrieve.recall.entries import Entry, enter
from graph.retrieve.recall.folders import asked_file, folder_rules
from graph.retrieve.recall.pending import pending
from graph.retrieve.shelves import Shelf
from graph.retrieve.showing import formula_of
from graph.wire.knowledge import Passage, Shown
from graph.wire.reads import BrowseRequest, Node
from graph.wire.recall import Anchor, Recalled, RecallRequest

_NEAR_MISSES = 5


class Group(NamedTuple):
    members: Sequence[Shown | Passage]
    after: str | None = None  # the statement that it must not be shown without
    joins: bool = False  # whether it is then a part of that statement's bundle


def recall(reading: Reading, request: RecallRequest) -> Recalled:
    situation = Situation.in_view(reading.view, version=request.version, path=request.path)
    conversation = Conversation(reading, request.conversation)
    referent, text = conversation.referent(request.text)
    entries = enter(reading, request, text, referent, situation)
    anchors = [*entries.chosen, *asked_file(reading, situation, text, entries.chosen)]
    bundler = Bundler(reading, situation, entries.scores, expired=request.candidates)
    bundles = bundler.bundles([each.document for each in anchors if each.document.shelf != Shelf.SECTION])
    bundles += folder_rules(reading, situation, anchors, entries.scores)
    waiting = pending(reading, text, bundler.subjects, situation) if request.candidates else []
    if not (anchors or waiting):
        return reading.complete(_refusal(reading, request, entries.near))
    if not any(each.is_named for each in anchors):
        reading.notes.append("the question names nothing known; what is shown only resembles it")
    if anchors:
        conversation.remember(anchors[0].document)
    answer = Recalled(
        anchored=True,
        anchors=[Anchor(**_node(each.document).model_dump(), how=each.how) for each in anchors[: request.limit]],
    )
    weighed = bundles[: 3 * request.limit + 20]
    groups = [Group(_shown(bundler, each, situation), each.after) for each in weighed]
    answer.dropped = len(bundles) - len(weighed)
    groups = _with_passages(groups, anchors)
    # Whoever asks for candidates wants them more than a passage that stands alone.
    place = max(
        (at + 1 for at, each in enumerate(groups) if each.after or each.members[0].form != "section"), default=0
    )
    _fill(answer, [*groups[:place], *(Group([each]) for each in waiting), *groups[place:]], request)
    answer.filtered = len(bundler.filtered)
    return reading.complete(answer)


def _refusal(reading: Reading, request: RecallRequest, nearest: Sequence[Document]) -> Recalled:
    near = [_node(each) for each in nearest[:_NEAR_MISSES]]
    if len(near) < _NEAR_MISSES and reading.corpora:
        aside = Reading(reading.sources, reading.view)
        items = browse(aside, BrowseRequest(text=request.text, kind="symbol", limit=_NEAR_MISSES, vectors=False)).items
        near += [Node(id=each.id, kind=each.kind, name=each.name) for each in items]
    return Recalled(anchored=False, near_misses=near[:_NEAR_MISSES])


def _shown(bundler: Bundler, bundle: Bundle, situation: Situation) -> list[Shown]:
    group = [bundler.shown(each) for each in bundle.statements]
    for each in group:
        each.via = bundle.via
        if mappings := each.card.get("mappings"):
            each.card["mappings"] = [
                m for m in mappings if "version" not in m or situation.is_in(m["version"]) is not False
            ]
    return group


def _with_passages(groups: Sequence[Group], anchors: Sequence[Entry]) -> list[Group]:
    """A passage follows its decision. One on its own keeps its rank, unless the question named something with rules."""
    ranks = {each.document.id: rank for rank, each in enumerate(anchors)}
    has_rules = any(each.is_named and (each.has_rules or each.document.path) for each in anchors)
    merged = list(groups)
    for rank, entry in enumerate(anchors):
        leads = [each.members[0].id for each in merged]
        if entry.passage and entry.document.id in leads:
            merged.insert(leads.index(entry.document.id) + 1, Group([entry.passage], entry.document.id, joins=True))
        elif entry.passage and entry.passage.id == entry.document.id:
            ahead = [at + 1 for at, each in enumerate(merged) if each.joins or ranks.get(leads[at], rank) < rank]
            merged.insert(len(merged) if has_rules else max(ahead, default=0), Group([entry.passage]))
    return merged


def _fill(answer: Recalled, groups: Sequence[Group], request: RecallRequest) -> None:
    lists = {"claim": answer.claims, "concept": answer.concepts, "relation": answer.relations}
    lists |= {"table": answer.tables, "column": answer.tables}
    taken: set[str] = set()
    counts = Counter[str]()
    for members, after, joins in groups:
        new = list({each.id: each for each in members if each.id not in taken}.values())
        cost = sum(token_count(statement_text(each) if isinstance(each, Shown) else passage_text(each)) for each in new)
        added = Counter("table" if each.form == "column" else each.form for each in new)
        too_many = any(counts[form] + count > request.limit for form, count in added.items())
        if too_many or (after and after not in taken) or answer.tokens + cost > request.max_tokens:
            answer.dropped += not joins
            continue
        answer.tokens += cost
        counts += added
        taken |= {each.id for each in new}
        for each in new:
            if isinstance(each, Shown):
                lists[each.form].append(each)
            else:
                answer.passages.append(each)
        if new and joins:
            next(each for each in answer.bundles if after in each).append(new[0].id)
        elif new:
            answer.bundles.append([each.id for each in new])


def _node(document: Document) -> Node:
    return Node(id=document.id, kind=document.kind, name=document.name, formula=formula_of(document))
