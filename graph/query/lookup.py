"""From what a caller typed to the one node or edge that it names."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from graph.errors import BadInput, NotFound
from graph.model.ids import is_code_id, proposal_key, repo_of
from graph.model.records import Concept, EdgeRef, Proposal, Tracked
from graph.model.ticket_names import sole_reference
from graph.query import ticket_keys
from graph.query.context import ReadContext
from graph.query.data.finding import tabular_named
from graph.query.tested import tested_intervals
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.walks import Route
from graph.text.path_kinds import C_ENDINGS
from graph.text.terms import name_key, units_of

_SHORT_COMMIT = re.compile(r"(?:(?P<repo>.+)@)?(?P<sha>[0-9a-f]{4,64})")


def look_up(context: ReadContext, asked: str) -> tuple[Document, str | None]:
    """The thing, and the id that was asked for if it has moved. The repo may be left out, or all but a unique name."""
    if exact := context.document(asked):
        _refuse_retracted(context, exact)
        return exact, None
    spellings = [asked, *(f"{repo}:{asked}" for repo in context.view.focused_steps)]
    found: list[tuple[Document, str | None]] = [(each, None) for name in spellings if (each := context.document(name))]
    found = found or [(each, name) for name in spellings if (each := _after_moves(context, name))]
    if not found:
        named = [each for corpus in context.corpora.values() for each in _by_name(corpus, asked)]
        found = [(each, None) for each in _without_prototypes(context, named)]
    found += [(each, None) for each in _concepts_named(context, asked)] if "/" not in asked else []
    found = _or_tabular(context, asked, found)
    found = found or [(each, None) for each in _tickets_named(context, asked)]
    if len(found) > 1:
        raise BadInput(f"{asked} names {len(found)} things; pass one id: {', '.join(each.id for each, _ in found[:8])}")
    if not found:
        raise _unknown(context, asked, spellings)
    _refuse_retracted(context, found[0][0])
    return found[0]


def named_exactly(corpus: Corpus, name: str) -> list[Document]:
    """The symbols whose qualified name is `name` or ends with it."""
    candidates = corpus.symbols_by_name.get(name.rpartition(".")[2].lower(), [])
    ending = f".{name}"
    return [each for each in candidates if each.qualname == name or each.qualname.endswith(ending)]


def _refuse_retracted(context: ReadContext, document: Document) -> None:
    record = context.knowledge.get(document.id)
    if record and record.status == "retracted":
        raise NotFound(f"{record.id} was retracted; see `lorebase history {record.id}`, or pass an earlier --known-at")
    if isinstance(record, Tracked) and not record.existed_at(context.view.as_at):
        raise NotFound(f"{record.id} was not written yet at that time; pass a later --at")


def _or_tabular(
    context: ReadContext, asked: str, found: list[tuple[Document, str | None]]
) -> list[tuple[Document, str | None]]:
    """Adds tables and columns of that name. They replace the SQL that defines them, but any other match wins."""
    tabular = [document for each in tabular_named(context, asked) if (document := context.document(each.id))]
    others = [each for each in found if not (each[0].qualname and each[0].path.lower().endswith(".sql"))]
    if tabular and others:
        context.notes.append(f"{asked} also names {', '.join(each.id for each in tabular[:3])}")
    return (others or [(each, None) for each in tabular]) if tabular else found


def _tickets_named(context: ReadContext, asked: str) -> list[Document]:
    """As a commit would name it: `#12`, `SHOP-12`, `owner/name#12` or its address."""
    if (reference := sole_reference(asked)) is None:
        return []
    scopes = {scope for each in context.view.timelines for scope in each.scopes if context.view.focus in (None, scope)}
    ids = [] if reference.project else [scope + reference.name for scope in sorted(scopes)]
    found = list(filter(None, map(context.document, ids)))
    return found or list(filter(None, map(context.document, context.knowledge.ids_under(ticket_keys.named(reference)))))


def _concepts_named(context: ReadContext, asked: str) -> list[Document]:
    """By `scope#Name`, or by the name alone among those in focus."""
    scope, _, name = asked.rpartition("#")
    concepts = context.knowledge.under(name_key(units_of(name)), Concept)
    named = [
        each for each in concepts if each.is_live and name.casefold() in map(str.casefold, [each.name, *each.aliases])
    ]
    chosen = [each for each in named if (each.scope == scope if scope else context.view.is_in_focus(each.scopes))]
    return [document for each in chosen if (document := context.document(each.id))]


def _after_moves(context: ReadContext, entity_id: str) -> Document | None:
    corpus = context.corpus_of(entity_id)
    return corpus.documents.get(corpus.history.follow(entity_id)) if corpus else None


def _by_name(corpus: Corpus, asked: str) -> list[Document]:
    if symbols := named_exactly(corpus, asked):
        return [each for each in symbols if each.qualname == asked and "." in asked] or symbols
    if short := _SHORT_COMMIT.fullmatch(asked):
        commits = [each for each in corpus.history.commits if each.past.sha.startswith(short["sha"])]
        return [each for each in commits if short["repo"] in (None, repo_of(each.id))]
    return []


def _without_prototypes(context: ReadContext, namesakes: list[Document]) -> list[Document]:
    """In C and C++, a name stands for a function's definition, which `USES` each of its declarations."""
    functions = {x.id: x for x in namesakes if x.kind == "function" and x.path.endswith(C_ENDINGS)}
    if len(functions) < 2:
        return namesakes
    adjacency = context.adjacency(Route(outward=["USES"], confidences=["certain"]))
    adjacency.load(functions)
    declared = {
        end
        for each in functions.values()
        for end, _ in adjacency.group(each.id, "out", "USES").edges
        if end != each.id and end in functions and functions[end].qualname == each.qualname
    }
    if declared:
        context.notes.append(f"this is its definition; it is declared as {', '.join(sorted(declared)[:3])}")
    return [each for each in namesakes if each.id not in declared]


def _unknown(context: ReadContext, asked: str, spellings: list[str]) -> NotFound:
    where = ", ".join(f"{repo} at {step.commit[:12]}" for repo, step in context.view.focused_steps.items())
    if (checkout := context.view.checkout) and checkout[0] in context.view.focused_steps:
        where += f" as it is in {checkout[1]}/" if context.overlay or checkout[0] != checkout[1] else ""
    where = "; ".join([where or "what is stored", *context.view.notes])
    if isinstance(proposal := context.knowledge.get(proposal_key(asked)), Proposal):
        state = "awaits review" if proposal.is_live else "is a proposal that was decided"
        return NotFound(f"{asked} {state}; see `lorebase review show {asked}`")
    for entity_id in filter(is_code_id, spellings):
        if entity_id in context.hidden:
            return NotFound(f"{entity_id} was retracted; see `lorebase history`")
        if context.overlay and entity_id in context.overlay.removed_ids:
            return NotFound(
                f"{entity_id} is not in the working copy; see it with --at {context.overlay.step.commit[:12]}"
            )
        spans = context.store.versions.history(entity_id, context.view.at)
        position = max((each.to - 1 for each in spans if each.to <= context.view.at[each.timeline]), default=0)
        if position and (step := context.store.steps.numbered(repo_of(entity_id), position)):
            return NotFound(f"{entity_id} is not in {where}; it was last seen with --at {step.commit[:12]}")
    near = [each for corpus in context.corpora.values() for each in _near_misses(corpus, asked)][:5]
    return NotFound(
        f"no {asked} in {where}; " + (f"did you mean {', '.join(near)}" if near else "try `lorebase browse`")
    )


def _near_misses(corpus: Corpus, asked: str) -> list[str]:
    file, _, qualname = asked.rpartition("::")
    if file in corpus.documents:
        siblings = {each.qualname: each.id for each in corpus.symbols_by_path.get(corpus.documents[file].path, [])}
        if close := get_close_matches(qualname[:200], siblings):
            return [siblings[name] for name in close]
    namesakes = corpus.symbols_by_name.get(qualname.rpartition(".")[2].lower(), [])
    return [each.id for each in [*corpus.files_by_name.get(re.split("[:/]", asked)[-1], []), *namesakes]]


class EdgeInterval(NamedTuple):
    edge: EdgeRef
    confidence: str
    timeline: str
    frm: int
    to: int
    via: str | None


def edge_intervals(context: ReadContext, edge_id: str, source: str | None = None) -> list[EdgeInterval]:
    """The intervals in which an edge existed, oldest first. Without `source`, the edge's source must be in the view."""
    corpora = [*map(context.code, context.view.steps), *context.knowledge.corpora.values()] if source is None else []
    sources = (
        [source] if source else [each for corpus in corpora for each in corpus.edge_sources.get(edge_id[:-16], ())]
    )
    found = context.store.edges.intervals(sources, context.view.at, context.overlay)
    for case in sources:
        found += tested_intervals(context, case, edge_id, own=[each for each in found if each.source == case])
    intervals = (EdgeInterval(EdgeRef.between(each.type, each.source, each.target), *each[3:]) for each in found)
    return [each for each in intervals if each.edge.id == edge_id]


def present_edge(context: ReadContext, edge_id: str, source: str | None = None) -> EdgeInterval | None:
    """The edge if it holds in the view and was not retracted."""
    current = (each for each in edge_intervals(context, edge_id, source) if context.view.at[each.timeline] < each.to)
    hidden = set(context.hidden)
    return next((each for each in current if hidden.isdisjoint((edge_id, each.edge.source, each.edge.target))), None)
