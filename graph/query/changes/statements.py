"""The statements that a change touches, and which of them block it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graph.breadth_first import Frontier, breadth_first
from graph.model.check import HIDDEN_RULE, Place, RuleOutcome, TouchedIncident, TouchedStatement
from graph.model.ids import is_code_id, repo_of
from graph.model.knowledge import Shown
from graph.model.records import Claim, Relation, Statement
from graph.query.changes.edits import Edit, Touch
from graph.query.conditions import Situation, path_rules, structural_rules
from graph.query.context import ReadContext
from graph.query.knowledge import Knowledge
from graph.query.statements import is_current, shown, shown_in, subjects_of, trust_order

_KINDS_FIRST = ("constraint", "decision", "assumption")


class _Reach(NamedTuple):
    id: str
    via: str
    touch: Touch
    path: str  # where the change lies, for conditions
    can_block: bool = True


class Decision(NamedTuple):
    """What a claim's ban or assertion says of a change."""

    outcome: RuleOutcome
    touch: Touch
    via: str


class NewUse(NamedTuple):
    """Code that a change begins to call, use or extend. Its rules are worth reading, but its own lines are the same."""

    id: str
    via: str
    place: Place


def touched_statements(
    context: ReadContext,
    situation: Situation,
    edits: Sequence[Edit],
    change: str,
    *,
    incidents: Sequence[TouchedIncident],
    uses: Iterable[NewUse],
    decide: Callable[[Claim], Decision | None],
) -> list[TouchedStatement]:
    """The statements that the edits touch, blocking ones first.

    `context` is of the present even if the diff is against an older commit, since today's rules apply to it.
    """
    knowledge = context.knowledge
    pending = [*_code(context, edits), *_by_path(context, edits), *_by_likeness(context, edits)]
    pending += [_Reach(each.id, "", Touch(each.place), each.place.path) for each in incidents]
    found = {statement.id: (statement, reach) for statement, reach in _statements(knowledge, situation, pending)}
    used = [_Reach(each.id, each.via, Touch(each.place, is_direct=False), each.place.path) for each in uses]
    for statement, reach in _statements(knowledge, situation, used):
        if reach.can_block and not (isinstance(statement, Claim) and statement.forbids):
            found.setdefault(statement.id, (statement, reach._replace(can_block=False)))
    outcomes: dict[str, RuleOutcome] = {}
    for claim in structural_rules(context):
        decision = decide(claim)
        if decision and (claim.forbids or decision.outcome == "broken"):
            found[claim.id] = claim, _Reach(claim.id, decision.via, decision.touch, decision.touch.place.path)
        elif claim.forbids:
            found.pop(claim.id, None)
        outcomes |= {claim.id: decision.outcome} if decision else {}
    listed = sorted(found.values(), key=_order)
    touched = [_shown(knowledge, statement, reach, change, outcomes.get(statement.id)) for statement, reach in listed]
    return _blocking_first(touched)


def with_hidden_rules(
    readable: Sequence[TouchedStatement], every: Sequence[TouchedStatement]
) -> list[TouchedStatement]:
    """The `readable` statements, blocking or waived as they are in `every`.

    A blocking claim that the caller may not read is shown as a placeholder with only its file and line.
    """
    waived = {each.id for each in every if each.waived_by}
    lifted = {"blocks": False, "waived_by": "a waiver that this token may not read"}
    listed = [each.model_copy(update=lifted) if each.blocks and each.id in waived else each for each in readable]
    named = {each.id for each in readable if each.blocks}
    hidden = {(each.place.path, each.place.line): each for each in every if each.blocks and each.id not in named}
    return _blocking_first([*listed, *(_stand_in(hidden[place]) for place in sorted(hidden))])


def _stand_in(hidden: TouchedStatement) -> TouchedStatement:
    return TouchedStatement(
        id=HIDDEN_RULE,
        form="claim",
        kind="constraint",
        scopes=[],
        text="A blocking rule that this token may not read covers this change. "
        "Ask a reviewer with wider access to check the same diff, which shows the rule and how to waive it.",
        grade="asserted",
        status="active",
        via="a change here",
        place=hidden.place,
        confidence=hidden.confidence,
        blocks=True,
    )


def _blocking_first(statements: Sequence[TouchedStatement]) -> list[TouchedStatement]:
    return sorted(statements, key=lambda each: (not each.blocks, each.outcome != "broken", not each.waived_by))


def statements_at(context: ReadContext, situation: Situation, places: Sequence[str]) -> list[Shown]:
    """The statements that a change to each of these ids would touch, in the order of the ids."""
    knowledge, found = context.knowledge, dict[str, Shown]()
    for place in dict.fromkeys(stated for each in places for stated in context.stated_as(each)):
        if knowledge.has(place) or knowledge.document(place):
            path = document.path if (document := context.document(place)) else ""
            here = replace(situation, repo=repo_of(place)) if is_code_id(place) else situation
            start = _Reach(place, "", Touch(Place(path=path, line=1)), path)
            for statement, reach in sorted(_statements(knowledge, here, [start]), key=_order):
                if statement.id not in found:
                    found[statement.id] = shown_in(context, statement).model_copy(update={"via": reach.via})
    return list(found.values())


def _statements(knowledge: Knowledge, situation: Situation, pending: list[_Reach]) -> list[tuple[Statement, _Reach]]:
    found: dict[str, tuple[Statement, _Reach]] = {}
    seen = set()
    for reach in pending:
        if (key := (reach.id, reach.path, reach.can_block, reach.touch.confidence)) in seen:
            continue
        seen.add(key)
        if isinstance(statement := knowledge.get(reach.id), Statement):
            here = replace(situation, path=reach.path or None)
            if not is_current(statement, knowledge.moment) or not here.admits(statement):
                continue
            if reach.id not in found or _strength(reach) > _strength(found[reach.id][1]):
                found[reach.id] = statement, reach
        if reach.can_block:
            pending.extend(_onward(knowledge, reach))
    return [each for each in found.values() if _is_worth_listing(each[0])]


def _code(context: ReadContext, edits: Sequence[Edit]) -> Iterator[_Reach]:
    for edit in edits:
        # Statements follow their code to the head, where it may have another id.
        corpus = context.corpus_of(edit.id_of())
        for then, touch in [*edit.touched.items(), *_removed_already(context, edit)]:
            before = edit.former_ids.get(then, then)
            ids = dict.fromkeys([then, before, corpus.history.follow(before) if corpus else before])
            yield from (_Reach(each, "", touch, path) for each in ids for path in _paths(edit))


def _removed_already(context: ReadContext, edit: Edit) -> Iterator[tuple[str, Touch]]:
    """The head's symbols that a diff removes, when it was applied to a commit that already lacks them."""
    file = context.document(edit.former_ids.get(edit.id_of(), edit.id_of())) if edit.fit == "applied" else None
    removed = [(row, set(re.findall(r"[\w$]+", row.text))) for row in edit.rows if file and not row.in_new]
    for symbol in context.code(edit.repo).members(file) if file else ():
        naming = (row for row, words in removed if symbol.name in words)
        if symbol.qualname not in edit.blob.outline and (row := next(naming, None)):
            yield symbol.id, Touch(edit.place_of(row))


def _by_path(context: ReadContext, edits: Sequence[Edit]) -> Iterator[_Reach]:
    for claim in path_rules(context):
        for edit in edits:
            touch = edit.touched[edit.id_of()]
            yield from (_Reach(claim.id, f"applies to {path}", touch, path) for path in _paths(edit))


def _by_likeness(context: ReadContext, edits: Sequence[Edit]) -> Iterator[_Reach]:
    """Matches unknown files by their text: one may be a file with blocking rules, under another name."""
    unknown = [each for each in edits if each.fit == "unknown"]
    if not unknown or (repo := unknown[0].repo) not in context.view.steps:
        return
    guarded = [each for each in map(context.document, _guarded_ids(context.knowledge, repo)) if each and each.path]
    blobs = context.blobs(guarded)
    for path in sorted({each.path for each in guarded}):
        members = [each.id for each in guarded if each.path == path]
        for edit in (each for each in unknown if each.resembles(blobs[members[0]])):
            touch = Touch(Place(path=edit.path, line=1), "possible", is_direct=False)
            yield from (_Reach(each, "", touch, path) for each in members)


def _guarded_ids(knowledge: Knowledge, repo: str) -> list[str]:
    """The code from which a change reaches a blocking claim."""

    def onward(frontier: Frontier[str]) -> Iterator[str]:
        for each in frontier.nodes:
            if isinstance(statement := knowledge.get(each), Statement):
                ways = _ways(statement)
                yield from filter(None, [*ways["about"], *ways["derived from"]])
                yield from (link.id for link in knowledge.under(each, Relation))

    reached = breadth_first((each.id for each in knowledge.live(Claim) if each.blocking), onward)
    return sorted(each for _, each in reached if is_code_id(each) and repo_of(each) == repo)


def _paths(edit: Edit) -> list[str]:
    """The old, new and former paths of a file, so that moving it out of a folder does not escape the folder's rules."""
    former = edit.former_ids.get(edit.id_of(), "").partition(":")[2]
    return [path for path in dict.fromkeys([edit.old_path, edit.new_path, former]) if path]


def _onward(knowledge: Knowledge, reach: _Reach) -> Iterator[_Reach]:
    name = reach.id.partition(":")[2] or reach.id
    if isinstance(link := knowledge.get(reach.id), Relation):
        ends = (each for each in (link.source, link.target) if not is_code_id(each))
        yield from (reach._replace(id=each, via=link.sentence) for each in ends)
    for statement in knowledge.under(reach.id, Statement):
        if isinstance(statement, Relation) and not is_code_id(reach.id):
            continue
        ways = _ways(statement)
        if way := next((way for way, ids in ways.items() if reach.id in ids), None):
            via = f"{way} {name}" + (f" ({reach.via.partition(' (')[0]})" if reach.via else "")
            yield reach._replace(id=statement.id, via=via, can_block=way in ("about", "derived from"))


def _ways(statement: Statement) -> Mapping[str, Sequence[str | None]]:
    edges = (each for each in statement.edges if each.id in statement.derived_from)
    return {
        "about": subjects_of(statement),
        "derived from": [*statement.derived_from, *(end for each in edges for end in (each.source, each.target))],
        "learned from": statement.learned_from if isinstance(statement, Claim) else [],
        "checked by": statement.checked_by,
        "quotes": [each.source for each in statement.evidence if each.source and "::" in each.source],
    }


def _strength(reach: _Reach) -> tuple[bool, bool, bool]:
    return reach.can_block, reach.touch.confidence == "certain", reach.touch.is_direct


def _is_worth_listing(statement: Statement) -> bool:
    """Relations are only followed, not listed. A waiver is shown with the claim that it waives."""
    return not isinstance(statement, Relation) and not (isinstance(statement, Claim) and statement.waives)


def _order(found: tuple[Statement, _Reach]) -> tuple[object, ...]:
    statement, reach = found
    is_rule = isinstance(statement, Claim) and statement.kind in _KINDS_FIRST
    return not is_rule, [not each for each in _strength(reach)], trust_order(statement), statement.id


def _shown(
    knowledge: Knowledge, statement: Statement, reach: _Reach, change: str, outcome: RuleOutcome | None
) -> TouchedStatement:
    fields = dict(shown(knowledge, statement)) | {"via": reach.via}
    result = TouchedStatement(**fields, place=reach.touch.place, confidence=reach.touch.confidence, outcome=outcome)
    if isinstance(statement, Claim) and statement.blocking and reach.can_block and outcome != "kept":
        waivers = (each for each in knowledge.under(statement.id, Claim) if each.waives == change)
        standing = (each for each in waivers if each.status == "active" and is_current(each, knowledge.moment))
        result.waived_by = next((each.id for each in standing if statement.id in each.about), None)
        result.blocks = result.waived_by is None
    return result
