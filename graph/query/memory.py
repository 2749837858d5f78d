"""What an agent is told before it asks: a brief, the index of reviewed statements, and the rules for one file."""

import posixpath
from collections.abc import Collection
from concurrent.futures import wait
from dataclasses import replace
from functools import partial

from graph.model.brief import Brief, Topic
from graph.model.ids import is_code_id, repo_of
from graph.model.memory import FileMemoryRequest, Layer, Memory, MemoryRequest, Sourced
from graph.model.origins import Source, yields_key
from graph.model.records import Claim, Relation, Statement
from graph.query.brief.answer import brief_of
from graph.query.changes.statements import statements_at
from graph.query.conditions import Situation, path_rules
from graph.query.context import ReadContext, in_background
from graph.query.limits import Limiter
from graph.query.statements import is_current, kind_of, shown_in, trust_order
from graph.snapshot.documents import Partition
from graph.text.path_patterns import may_match_in

_KINDS_FIRST = ("constraint", "lesson", "preference", "decision", "assumption")
_TOPICS: list[Topic] = ["modules", "entry_points", "commands", "fixes", "conventions"]
_BRIEF_ENTRIES = 10


def reviewed(context: ReadContext) -> list[Statement]:
    """The reviewed statements in focus, most important first. Flagged ones are included, and shown as flagged."""
    live, view = context.knowledge.live_statements(), context.view
    held = [each for each in live if view.is_in_focus(each.scopes) and is_accepted(context, each)]
    return sorted(filter(Situation.in_view(view).admits, held), key=_weight_order)


def is_accepted(context: ReadContext, statement: Statement) -> bool:
    """Whether a statement is current and reviewed. Waivers are left out, since each is about one change."""
    moment = context.knowledge.moment
    is_waiver = isinstance(statement, Claim) and bool(statement.waives)
    is_graded = statement.grade_at(moment) in ("verified", "asserted", "gap")
    return is_current(statement, moment) and is_graded and not is_waiver


def _weight_order(statement: Statement) -> tuple[object, ...]:
    kind = kind_of(statement)
    rank = _KINDS_FIRST.index(kind) if kind in _KINDS_FIRST else len(_KINDS_FIRST) + isinstance(statement, Claim)
    return not (isinstance(statement, Claim) and statement.blocking), rank, trust_order(statement), statement.id


def _is_personal(statement: Statement) -> bool:
    return any(scope.startswith("@") for scope in statement.scopes)


def impersonal(context: ReadContext) -> ReadContext:
    """For what a repo's other readers will see: no preference, and nothing of another repo or project.

    The view is narrowed, and not the result, since a preference could also show as the other side of a contradiction.
    """
    view = context.view
    reader = replace(view.caller, user="", repos=frozenset(filter(None, [view.focus])))
    return ReadContext(context.sources, view.seen_by(reader, view.focus))


def _source_names(context: ReadContext, statement: Statement) -> list[str]:
    return [
        source.name
        for source in context.knowledge.under(yields_key(statement.id), Source)
        if any(
            each.id == statement.id and not each.ended
            for one in source.harvests.values()
            for each in one.yields.values()
        )
    ]


def is_read_from(context: ReadContext, statement: Statement, file_names: Collection[str]) -> bool:
    return bool(file_names) and any(
        posixpath.basename(each) in file_names for each in _source_names(context, statement)
    )


def sourced(context: ReadContext, statement: Statement, *, evidence: bool = False) -> Sourced:
    shown = shown_in(context, statement, evidence=evidence)
    if shown.lesson:
        # Nobody reviews these.
        shown.lesson.ruled_out = []
    origin = (
        "the schema or the data" if statement.is_found else f"proposed by {statement.author or 'an unknown author'}"
    )
    return Sourced(**dict(shown), source=", ".join(_source_names(context, statement)[:2]) or origin)


def memory(context: ReadContext, request: MemoryRequest) -> Memory:
    context = context if "user" in request.layers else impersonal(context)
    folder = posixpath.normpath(f"/{request.folder}").strip("/")
    # With a context of its own, since it may outlast this read. It then warms the cache for the next.
    brief = in_background(partial(_brief, ReadContext(context.sources, context.view), request, folder))

    def layer_of(statement: Statement) -> Layer | None:
        layer = None if isinstance(statement, Relation) else _layer(statement, context.view.focus, folder)
        return layer if layer in request.layers and not is_read_from(context, statement, request.loaded) else None

    placed = [(layer_of(each), each) for each in reviewed(context)]
    later = set() if request.about_code else {x.id for layer, x in placed if layer == "folder" and _can_wait(x)}
    placed = [(layer, each) for layer, each in placed if each.id not in later]
    limited = Limiter(request.limit)
    layers = {
        layer: [sourced(context, each) for each in limited(layer, [each for at, each in placed if at == layer])]
        for layer in request.layers
    }
    flagged = sum(layer is not None and each.status == "needs_review" for layer, each in placed)
    answer = Memory(scope=context.view.focus, folder=folder, layers=layers, left_out=limited.left_out, flagged=flagged)
    answer.about_code = len(later)
    context.complete(answer)
    answer.notes = context.notes  # Gaps in the history do not bear on it.
    if context.view.focus not in context.view.steps or wait([brief], request.brief_seconds).done:
        answer.brief = brief.result()
    else:
        answer.notes.append("the brief of this repo was not ready in time; `resolve .` gives it")
    if answer.scope is None:
        answer.commit, answer.commits = None, {}
        answer.notes = ["this is no indexed checkout, so only your own preferences are listed; use --repo"]
    return answer


def _can_wait(statement: Statement) -> bool:
    """Whether it is soon enough to tell an agent when it edits that code."""
    return isinstance(statement, Claim) and not statement.blocking and bool(code_paths(statement))


def _brief(context: ReadContext, request: MemoryRequest, folder: str) -> Brief | None:
    """Of the folder if it holds product code, and otherwise of the whole repo."""
    if (repo := context.view.focus) is None or repo not in context.view.steps or "project" not in request.layers:
        return None
    corpus = context.code(repo)
    has_code = any(
        x.partition == Partition.SOURCE_FILE for x in corpus.files.values() if x.path.startswith(f"{folder}/")
    )
    return brief_of(context, repo, f"{folder}/" if has_code else "", _TOPICS, limit=_BRIEF_ENTRIES)


def rules_in(context: ReadContext, repo: str, folder: str) -> list[Statement]:
    """The reviewed claims about the code in a folder. For the root, all of the repo's."""
    wanted = ("folder",) if folder else ("folder", "project")
    claims = (each for each in reviewed(context) if isinstance(each, Claim) and repo in each.scopes)
    return [each for each in claims if _layer(each, repo, folder) in wanted]


def code_paths(statement: Statement, repo: str | None = None) -> list[str]:
    """The files that a claim is about."""
    about = statement.about if isinstance(statement, Claim) else []
    ends = [end for edge in statement.edges if edge.id in about for end in (edge.source, edge.target)]
    own = (each for each in [*about, *ends] if is_code_id(each) and repo in (None, repo_of(each)))
    return [each.partition(":")[2].partition("::")[0] for each in own if each.startswith(f"{repo_of(each)}:")]


def _layer(statement: Statement, scope: str | None, folder: str) -> Layer | None:
    """The layer that a statement is listed in. If the repo is unknown, only personal statements are listed."""
    if scope is None:
        return "user" if statement.scopes and all(each.startswith("@") for each in statement.scopes) else None
    patterns = [each.path for each in statement.conditions if each.path]
    paths = code_paths(statement, scope)
    if not all(may_match_in(each, folder) for each in patterns):
        return None
    if paths and folder and not any(each.startswith(f"{folder}/") for each in paths):
        return None
    return "user" if _is_personal(statement) else "folder" if patterns or paths else "project"


def known_of_file(context: ReadContext, repo: str, request: FileMemoryRequest) -> list[Sourced]:
    situation = Situation.of(version=None, repo=repo, path=request.path)
    linked = statements_at(context, situation, _places(context, repo, situation.path or ""))
    found = {each.id: each for each in path_rules(context)} | {
        each.id: context.knowledge.get(each.id) for each in linked
    }
    statements = (each for each in found.values() if isinstance(each, Statement) and situation.admits(each))
    return [
        sourced(context, each)
        for each in sorted(statements, key=_weight_order)
        if is_accepted(context, each) and not is_read_from(context, each, request.loaded)
    ]


def _places(context: ReadContext, repo: str, path: str) -> list[str]:
    """The file, its symbols and their past bugs."""
    if repo not in context.view.steps or path not in (code := context.code(repo)).files:
        return []
    ids = [each.id for each in (code.files[path], *code.members(code.files[path]))]
    return [*ids, *(fix.id for each in ids for fix in code.history.fixes.get(each, ()))]
