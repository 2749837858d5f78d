"""`memory`: what an agent should know before it asks anything, by user, project and folder."""

import posixpath

from graph.ids import is_code_id, repo_of
from graph.path_patterns import may_match_in
from graph.retrieve.limits import Limiter
from graph.retrieve.memory.reviewed import impersonal, is_personal, is_read_from, reviewed, sourced
from graph.retrieve.reading import Reading
from graph.wire.memory import Layer, Memory, MemoryRequest
from graph.wire.records import Claim, Relation, Statement


def memory(reading: Reading, request: MemoryRequest) -> Memory:
    reading = reading if "user" in request.layers else impersonal(reading)
    folder = posixpath.normpath(f"/{request.folder}").strip("/")

    def layer_of(statement: Statement) -> Layer | None:
        layer = None if isinstance(statement, Relation) else _layer(statement, reading.view.focus, folder)
        return layer if layer in request.layers and not is_read_from(reading, statement, request.loaded) else None

    placed = [(layer_of(each), each) for each in reviewed(reading)]
    limited = Limiter(request.limit)
    layers = {
        layer: [sourced(reading, each) for each in limited(layer, [each for at, each in placed if at == layer])]
        for layer in request.layers
    }
    flagged = sum(layer is not None and each.status == "needs_review" for layer, each in placed)
    answer = Memory(scope=reading.view.focus, folder=folder, layers=layers, left_out=limited.left_out, flagged=flagged)
    reading.complete(answer)
    answer.notes = reading.notes  # Gaps in the history do not bear on it.
    if answer.scope is None:
        answer.commit, answer.commits = None, {}
        answer.notes = ["this is no indexed checkout, so only your own preferences are listed; use --repo"]
    return answer


def code_paths(statement: Statement, repo: str | None = None) -> list[str]:
    """The files that a claim is about."""
    about = statement.about if isinstance(statement, Claim) else []
    ends = [end for edge in statement.edges if edge.id in about for end in (edge.source, edge.target)]
    own = (each for each in [*about, *ends] if is_code_id(each) and repo in (None, repo_of(each)))
    return [each.partition(":")[2].partition("::")[0] for each in own if each.startswith(f"{repo_of(each)}:")]


def _layer(statement: Statement, scope: str | None, folder: str) -> Layer | None:
    """Where no repo is known, another one's rules would pass for this one's."""
    if scope is None:
        return "user" if statement.scopes and all(each.startswith("@") for each in statement.scopes) else None
    patterns = [each.path for each in statement.conditions if each.path]
    paths = code_paths(statement, scope)
    if not all(may_match_in(each, folder) for each in patterns):
        return None
    if paths and folder and not any(each.startswith(f"{folder}/") for each in paths):
        return None
    return "user" if is_personal(statement) else "folder" if patterns or paths else "project"
