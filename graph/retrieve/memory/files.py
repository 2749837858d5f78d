"""The rules and lessons for one file, which need not exist yet."""

from graph.retrieve.check.statements import statements_at
from graph.retrieve.memory.reviewed import is_accepted, is_read_from, sourced, weight_order
from graph.retrieve.reading import Reading
from graph.retrieve.recall.conditions import Situation
from graph.retrieve.recall.folders import path_rules
from graph.wire.memory import FileMemoryRequest, Sourced
from graph.wire.records import Statement


def known_of_file(reading: Reading, repo: str, request: FileMemoryRequest) -> list[Sourced]:
    situation = Situation.of(version=None, repo=repo, path=request.path)
    linked = statements_at(reading, situation, _places(reading, repo, situation.path or ""))
    found = {each.id: each for each in path_rules(reading)} | {
        each.id: reading.knowledge.get(each.id) for each in linked
    }
    statements = (each for each in found.values() if isinstance(each, Statement) and situation.admits(each))
    return [
        sourced(reading, each)
        for each in sorted(statements, key=weight_order)
        if is_accepted(reading, each) and not is_read_from(reading, each, request.loaded)
    ]


def _places(reading: Reading, repo: str, path: str) -> list[str]:
    """The file, its symbols and their past bugs."""
    if repo not in reading.view.steps or path not in (code := reading.code(repo)).files:
        return []
    ids = [each.id for each in (code.files[path], *code.members(code.files[path]))]
    return [*ids, *(fix.id for each in ids for fix in code.history.fixes.get(each, ()))]
