"""`recall`: whole bundles for a question inside a budget, or a refusal."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from graph.model.ids import created_id, file_id, proposal_key
from graph.model.knowledge import Passage, Shown
from graph.model.parts import ClaimBody, ConceptBody
from graph.model.reads import BrowseRequest, Node
from graph.model.recall import Anchor, Recalled, RecallRequest
from graph.model.records import Claim, Concept, Proposal
from graph.query.browse import browse
from graph.query.conditions import Situation, path_rules
from graph.query.context import ReadContext
from graph.query.recall.anchors import COVERED, Conversation
from graph.query.recall.bundles import Bundle, Bundler
from graph.query.recall.entries import EntryPoint, enter
from graph.query.statement_text import passage_text, statement_text, token_count
from graph.query.statements import as_unreviewed, formula_of, shown, subjects_of
from graph.snapshot.documents import Document, Partition
from graph.text.terms import count_terms, name_terms

_ASKS_FOR_RULES = re.compile(r"(?i)\b(?:rules?|conventions?|guidelines?)\b|规则|规范|约定|注意")

_NEAR_MISSES = 5


class Group(NamedTuple):
    members: Sequence[Shown | Passage]
    after: str | None = None  # the statement that it must not be shown without
    joins: bool = False  # whether it is then a part of that statement's bundle


def recall(context: ReadContext, request: RecallRequest) -> Recalled:
    situation = Situation.in_view(context.view, version=request.version, path=request.path)
    conversation = Conversation(context, request.conversation)
    referent, text = conversation.referent(request.text)
    entries = enter(context, request, text, referent, situation)
    anchors = [*entries.chosen, *_asked_file(context, situation, text, entries.chosen)]
    bundler = Bundler(context, situation, entries.scores, expired=request.candidates)
    bundles = bundler.bundles([each.document for each in anchors if each.document.partition != Partition.SECTION])
    bundles += _folder_rules(context, situation, anchors, entries.scores)
    waiting = pending(context, text, bundler.subjects, situation) if request.candidates else []
    if not (anchors or waiting):
        return context.complete(_refusal(context, request, entries.near))
    if not any(each.is_named for each in anchors):
        context.notes.append("the question names nothing known; what is shown only resembles it")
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
    return context.complete(answer)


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


def _asked_file(
    context: ReadContext, situation: Situation, text: str, others: Sequence[EntryPoint]
) -> Iterator[EntryPoint]:
    """A question for the rules is about the file that the asker works on."""
    if situation.path and _ASKS_FOR_RULES.search(text):
        taken = {each.document.id for each in others}
        files = (context.document(file_id(repo, situation.path)) for repo in context.view.focused_steps)
        yield from (EntryPoint(each, "--path", is_named=True) for each in files if each and each.id not in taken)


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


def _refusal(context: ReadContext, request: RecallRequest, nearest: Sequence[Document]) -> Recalled:
    near = [_node(each) for each in nearest[:_NEAR_MISSES]]
    if len(near) < _NEAR_MISSES and context.corpora:
        aside = ReadContext(context.sources, context.view)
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


def _with_passages(groups: Sequence[Group], anchors: Sequence[EntryPoint]) -> list[Group]:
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
