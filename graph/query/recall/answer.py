"""`recall`: whole bundles for a question inside a budget, the closest statements, or a refusal."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from more_itertools import unique_everseen

from graph.model.ids import created_id, proposal_key
from graph.model.knowledge import Passage, Shown
from graph.model.parts import ClaimBody, ConceptBody
from graph.model.reads import BrowseRequest, Node
from graph.model.recall import Anchor, CodeNote, Recalled, RecallRequest
from graph.model.records import Claim, Concept, Proposal
from graph.query.brief.questions import with_briefs
from graph.query.browse import browse
from graph.query.conditions import Situation, path_rules
from graph.query.context import ReadContext
from graph.query.recall.anchors import Conversation, asks_only_for, named_concepts
from graph.query.recall.bundles import Bundle, Bundler
from graph.query.recall.code_notes import notes_on
from graph.query.recall.entries import Entries, EntryPoint, enter
from graph.query.recall.relevance import COVERED, SURE_OF_RULE, SURE_OF_TOPIC
from graph.query.recall.text import note_text
from graph.query.statement_text import passage_text, statement_text, token_count
from graph.query.statements import as_unreviewed, formula_of, shown, subjects_of
from graph.snapshot.documents import STATEMENTS, Document, Partition
from graph.text.terms import count_terms, name_terms

T = TypeVar("T")
_NEAR_MISSES = 5
_MOST_EXPLAINED = 2
_GUESSES_FIRST = 3


class Group(NamedTuple):
    members: Sequence[Shown | Passage]
    after: str | None = None  # the statement that it must not be shown without
    joins: bool = False  # whether it is then a part of that statement's bundle


def recall_or_brief(context: ReadContext, request: RecallRequest) -> Recalled:
    """The team's own meaning of a word, such as "churn", comes before that of the brief."""
    concepts = [each.document for each in named_concepts(context, request.text)]
    if concepts and asks_only_for(request.text, concepts):
        return recall(context, request)
    return with_briefs(context, request, recall)


def recall(context: ReadContext, request: RecallRequest) -> Recalled:
    situation = Situation.in_view(context.view, version=request.version, path=request.path)
    conversation = Conversation(context, request.conversation)
    referent, text = conversation.referent(request.text)
    entries = enter(context, request.model_copy(update={"text": text}), situation, referent)
    notes, explained = _code_notes(context, entries)
    anchors = [*entries.chosen, *explained]
    bundler = Bundler(context, situation, entries.scores, expired=request.candidates)
    bundles = bundler.bundles(
        [each.document for each in entries.chosen if each.document.partition != Partition.SECTION]
    )
    bundles += _folder_rules(context, situation, entries.chosen, entries.scores)
    subjects = {*bundler.subjects, *(each.id for each in entries.code)}
    waiting = pending(context, text, subjects, situation) if request.candidates else []
    if anchors or entries.code:
        conversation.remember(anchors[0].document if anchors else entries.code[0])
    answer = Recalled(
        anchored=bool(anchors or waiting),
        anchors=[Anchor(**_node(each.document).model_dump(), how=each.how) for each in anchors[: request.limit]],
    )
    weighed = bundles[: 3 * request.limit + 20]
    answer.dropped = len(bundles) - len(weighed)
    groups = [Group(_shown(bundler, each, situation), each.after) for each in weighed]
    # The budget goes to the team's statements first, and last to text that nobody reviewed.
    _fill(answer, [*_with_passages(groups, anchors), *(Group([each]) for each in waiting)], request)
    shown = {each.id for bundle in bundles for each in bundle.statements}
    records = filter(None, (context.knowledge.get(each.id) for each in entries.unconfirmed if each.id not in shown))
    close = [_shown(bundler, Bundle([each], "the question"), situation)[0] for each in records][: request.limit]
    passages = [Group([each.passage]) for each in anchors if each.passage and each.passage.id == each.document.id]
    # Where notes or passages are the answer, guesses must leave them room.
    guesses = _GUESSES_FIRST if passages or (notes and anchors) else len(close)
    answer.unconfirmed = _fitting(answer, close[:guesses], statement_text, request)
    answer.code_notes = _fitting(answer, notes[: request.limit], note_text, request)
    _fill(answer, passages, request)
    answer.unconfirmed += _fitting(answer, close[guesses:], statement_text, request)
    unsure = [
        each.model_copy(update={"caution": ", ".join(filter(None, [each.caution, "an unconfirmed match"]))})
        for each in entries.unsure_passages
    ]
    answer.passages += _fitting(answer, unsure, passage_text, request)
    answer.filtered = len(bundler.filtered)
    if not answer.anchored:
        answer.near_misses = _near_misses(context, request, [*entries.code, *entries.near])
    return context.complete(answer)


def _code_notes(context: ReadContext, entries: Entries) -> tuple[list[CodeNote], list[EntryPoint]]:
    """The notes on the code that a question names, best first, and the code whose notes answer it.

    Beside a statement that answers, and for code that only a plain word names, a note must fit well.
    """
    asked_for = [each.document for each in entries.chosen if each.document.path]
    is_answered = not asked_for and any(each.document.partition in STATEMENTS for each in entries.chosen)
    codes = entries.code or ([] if is_answered or entries.chosen else entries.plain)
    scored = []
    for code in codes[:_MOST_EXPLAINED]:
        found = notes_on(context, code, entries.question, only_sharing=not entries.code)
        is_wanted = code in asked_for or (entries.code and not is_answered)
        scored += [(score, note, code) for score, note in found if is_wanted or score >= SURE_OF_RULE]
    if not asked_for:
        scored.sort(key=lambda each: -each[0])
    sure = {code.id: code for score, _, code in scored if score >= SURE_OF_TOPIC and code not in asked_for}
    notes = unique_everseen((note for _, note, _ in scored), key=lambda each: each.text)
    return list(notes), [EntryPoint(each, "its name") for each in sure.values()]


def _fitting(answer: Recalled, items: Sequence[T], text: Callable[[T], str], request: RecallRequest) -> list[T]:
    """Those that fit whole in what is left of the budget."""
    kept = []
    for each in items:
        if answer.tokens + (cost := token_count(text(each))) <= request.max_tokens:
            answer.tokens += cost
            kept.append(each)
    return kept


def pending(context: ReadContext, text: str, subjects: Collection[str], situation: Situation) -> list[Shown]:
    """Unreviewed statements that are about the subjects or have most of the question's words. They have no vectors."""
    terms, knowledge = count_terms(text).keys(), context.knowledge
    found = []
    for proposal in (each for each in knowledge.live(Proposal) if context.view.is_in_focus(each.scopes)):
        for draft in filter(situation.admits, _drafts(proposal)):
            coverage = len(terms & name_terms(draft.title)) / max(len(terms), 2)
            is_about = any(each in subjects for each in subjects_of(draft))
            is_named = isinstance(draft, Concept) and frozenset() < name_terms(draft.name) <= terms
            if is_about or is_named or coverage >= COVERED:
                found.append((-coverage - is_about - is_named, draft.id, draft))
    return [as_unreviewed(shown(knowledge, draft)) for *_, draft in sorted(found)]


def _drafts(proposal: Proposal) -> Iterator[Claim | Concept]:
    for number, operation in enumerate(proposal.operations):
        body = getattr(operation, "by", operation)
        for form, stated, stored in (("claim", ClaimBody, Claim), ("concept", ConceptBody, Concept)):
            if isinstance(body, stated):
                fields: dict[str, Any] = {"form": form} | {name: getattr(body, name) for name in stated.model_fields}
                own_id = created_id(proposal.id.removeprefix(proposal_key("")), form, number)
                yield stored.model_construct(**fields, id=own_id, scopes=proposal.scopes)


def _folder_rules(
    context: ReadContext, situation: Situation, anchors: Sequence[EntryPoint], relevance: Mapping[str, float]
) -> list[Bundle]:
    """The path rules for the files among the anchors: the most relevant first, then those of the nearest folder."""
    paths = [each.document.path for each in anchors if each.document.kind == "file"]
    found = []
    for claim in path_rules(context) if paths else ():
        depth = max(len(each.path or "") for each in claim.conditions)
        path = next((each for each in paths if replace(situation, path=each).admits(claim)), None)
        if path:
            order = (-round(relevance.get(claim.id, 0), 1), claim.kind != "constraint", -depth, claim.id)
            found.append((order, Bundle([claim], f"applies to {path}")))
    return [bundle for _, bundle in sorted(found, key=lambda each: each[0])]


def _near_misses(context: ReadContext, request: RecallRequest, nearest: Sequence[Document]) -> list[Node]:
    near = {each.id: _node(each) for each in nearest[:_NEAR_MISSES]}
    if len(near) < _NEAR_MISSES and context.corpora:
        aside = ReadContext(context.sources, context.view)
        items = browse(aside, BrowseRequest(text=request.text, kind="symbol", limit=_NEAR_MISSES, vectors=False)).items
        near |= {each.id: Node(id=each.id, kind=each.kind, name=each.name) for each in items}
    return list(near.values())[:_NEAR_MISSES]


def _shown(bundler: Bundler, bundle: Bundle, situation: Situation) -> list[Shown]:
    group = [bundler.shown(each) for each in bundle.statements]
    for each in group:
        each.via = bundle.via
        if mappings := each.card.get("mappings"):
            each.card["mappings"] = [
                m for m in mappings if "version" not in m or situation.is_in(m["version"]) is not False
            ]
    return group


def _with_passages(groups: Sequence[Group], anchors: Sequence[EntryPoint]) -> list[Group]:
    """Puts each passage that belongs to a statement, such as the rest of a decision record, after that statement."""
    merged = list(groups)
    for entry in anchors:
        leads = [each.members[0].id for each in merged]
        if entry.passage and entry.document.id in leads:
            merged.insert(leads.index(entry.document.id) + 1, Group([entry.passage], entry.document.id, joins=True))
    return merged


def _fill(answer: Recalled, groups: Sequence[Group], request: RecallRequest) -> None:
    lists = {"claim": answer.claims, "concept": answer.concepts, "relation": answer.relations}
    lists |= {"table": answer.tables, "column": answer.tables}
    taken = {each for bundle in answer.bundles for each in bundle}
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
