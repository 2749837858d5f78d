"""Lists a repo's clues, and loads the most valuable of those that were asked for."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import islice

from graph.breadth_first import breadth_first
from graph.errors import BadInput, NotFound
from graph.govern.references import References
from graph.model.ids import commit_id, file_id, is_code_id
from graph.model.records import Claim, Concept, Proposal, Record
from graph.model.study import Lead, LeadKind, Studied, StudyRequest, studied_key
from graph.query.context import ReadContext
from graph.query.statement_text import one_line
from graph.query.tickets import fixes_of
from graph.snapshot.history import Lineage
from graph.text.path_patterns import matches, matches_any
from ingest.study.clues import Clue, present
from ingest.study.code import code_clues, contract_clues, state_clues
from ingest.study.history import HistoryLeads
from ingest.study.texts import chat_clues, document_clues, schema_clues

# `recall` searches documents and schemas as they are, so these are leads only for those who ask.
DEFAULT_KINDS: tuple[LeadKind, ...] = ("fix", "hotspot", "revert", "contract", "state", "chat", "code")
_BATCH = 25
_MOST_KNOWN = 5
# Less is left to learn about code of which something is recorded.
_KNOWN_FACTOR = 0.75


def answered_leads(context: ReadContext, repo: str) -> set[str]:
    return {each.lead for each in context.knowledge.under(studied_key(repo), Studied)}


def clues_of(
    context: ReadContext, repo: str, kinds: Iterable[LeadKind], asked: Collection[str] = ()
) -> dict[str, Clue]:
    """By id. `asked` are the ids of leads that were handed out."""
    history = cache(lambda: HistoryLeads(context, repo))
    finders: dict[LeadKind, Callable[[], Iterator[Clue]]] = {
        "chat": lambda: chat_clues(context, repo, answered_leads(context, repo), asked),
        "document": lambda: document_clues(context, repo),
        "schema": lambda: schema_clues(context, repo),
    }
    if repo in context.view.steps:
        finders |= {
            "fix": lambda: history().fixes(),
            "hotspot": lambda: history().hotspots(),
            "revert": lambda: history().reverts(),
            "contract": lambda: contract_clues(context, repo),
            "state": lambda: state_clues(context, repo),
            "code": lambda: code_clues(context, repo),
        }
    return {each.id: each for kind in kinds if kind in finders for each in finders[kind]()}


def selected(context: ReadContext, repo: str, clues: Iterable[Clue], request: StudyRequest) -> list[Clue]:
    chosen = list(clues)
    if request.only:
        ids = {each for wanted in request.only for each in _named(context, repo, chosen, wanted)}
        chosen = [each for each in chosen if each.id in ids]
    if request.since:
        commits = _merged_since(context, repo, request.since)
        files = {file for each in present(context, commits) for file in context.code(repo).history.touched(each)}
        chosen = [
            each
            for each in chosen
            if (each.commits[0] in commits if each.commits else not files.isdisjoint(map(_file, each.places)))
        ]
    return chosen


def best_leads(context: ReadContext, clues: Sequence[Clue], limit: int) -> tuple[list[Lead], list[Clue]]:
    """The leads of the highest value, and the clues that are left.

    Clues are loaded in the order of their ceilings, until none can beat the leads that were found.
    """
    waiting = sorted(clues, key=lambda each: (-each.ceiling, each.id))
    leads, empty = list[Lead](), set[str]()
    for place, clue in enumerate(waiting if limit else []):
        if len(leads) == limit and leads[-1].value >= clue.ceiling:
            break
        if place % _BATCH == 0:
            context.versions(each for one in waiting[place : place + _BATCH] for each in one.commits)  # One query.
        if lead := loaded(context, clue):
            leads = heapq.nsmallest(limit, [*leads, lead], key=lambda each: -each.value)
        else:
            empty.add(clue.id)
    gone = empty | {each.id for each in leads}
    return leads, [each for each in waiting if each.id not in gone]


def loaded(context: ReadContext, clue: Clue) -> Lead | None:
    if (lead := clue.load()) is None:
        return None
    keys = [*lead.about, *(each.source for each in lead.passages if each.source and not is_code_id(each.source))]
    records = {each.id: each for key in keys for each in context.knowledge.under(key, Record)}.values()
    known = (each for each in records if isinstance(each, Claim | Concept | Proposal) and each.is_live)
    lead.known = [one_line(each.title.removeprefix("added: "), 240) for each in islice(known, _MOST_KNOWN)]
    lead.value = min(lead.value, clue.ceiling) * (_KNOWN_FACTOR if lead.known else 1)
    return lead


def _file(place: str) -> str:
    return place.partition("::")[0]


def _named(context: ReadContext, repo: str, clues: Sequence[Clue], wanted: str) -> list[str]:
    """The ids of the clues at a path, or of a symbol, a commit or a pull request."""
    prefix, corpus = file_id(repo, ""), context.code(repo) if repo in context.view.steps else None
    names = {wanted}
    if thing := References(context, []).find(wanted):
        shas = (
            [thing.past.sha, *Lineage(corpus.history).brought_in(thing.past.sha)] if corpus and thing.past.sha else []
        )
        names |= {thing.id, *(commit_id(repo, each) for each in shas), *fixes_of(context, thing.id)}
        names |= {each.id for each in corpus.members(thing)} if corpus and thing.path else set()
    found = [
        each.id
        for each in clues
        if not names.isdisjoint([each.id, *each.places, *each.commits])
        or any(matches(wanted.removeprefix(prefix), _file(place).removeprefix(prefix)) for place in each.places)
    ]
    if not (found or thing or (corpus and matches_any(wanted, corpus.files))):
        raise NotFound(f"{repo} has no {wanted}; give a path from the repo's root, a symbol, a commit or a lead")
    return found


def _merged_since(context: ReadContext, repo: str, since: str) -> set[str]:
    """The ids of the commits that the head has and that one lacks. For a date, the head of that time counts."""
    if repo not in context.view.steps:
        raise BadInput(f"{repo} is no indexed repo, so it has no merges for --since")
    lineage = Lineage(context.code(repo).history)
    if (start := lineage.find(since)) is None:
        try:
            moment = datetime.fromisoformat(since)
        except ValueError:
            raise BadInput(f"{since} is no indexed commit of {repo}, and no date such as 2030-12-31") from None
        time, start = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), context.view.steps[repo].commit
        while start and lineage.commit(start).past.time >= time:
            start = next(iter(lineage.parents(start)), None)
    starts = [start] if start else []
    older = breadth_first(starts, lambda frontier: (each for sha in frontier.nodes for each in lineage.parents(sha)))
    return {commit_id(repo, sha) for sha in lineage.history.order.keys() - {*starts, *(sha for _, sha in older)}}
