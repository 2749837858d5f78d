"""The commands that put reviewed knowledge before an agent that has not asked."""

from collections.abc import Callable
from dataclasses import replace

from graph.access import Caller
from graph.errors import BadInput
from graph.ids import digest
from graph.render.exports.skills import skill_files
from graph.render.exports.wiki import wiki_files
from graph.render.memory import add_reminders
from graph.render.page import basis
from graph.retrieve.memory.files import known_of_file
from graph.retrieve.memory.index import code_paths, memory
from graph.retrieve.memory.reviewed import impersonal, is_read_from, reviewed, sourced
from graph.retrieve.reading import Reading
from graph.wire.memory import Exported, FileMemory, FileMemoryRequest, Memory, MemoryRequest
from graph.wire.reads import ReadRequest
from graph.wire.records import Statement


class Memories:
    def __init__(self, reading: Callable[[Caller, ReadRequest], Reading]) -> None:
        self._open = reading

    def _reading(self, caller: Caller, request: ReadRequest) -> Reading:
        """Nobody asked for this, so it is of one repo or project alone, where a search also enters by every project."""
        reading = self._open(caller, request)
        return Reading(reading.sources, replace(reading.view, focus_is_named=True))

    def index(self, caller: Caller, request: MemoryRequest) -> Memory:
        return memory(self._reading(caller, request), request)

    def of_file(self, caller: Caller, request: FileMemoryRequest) -> FileMemory:
        reading = self._reading(caller, request)
        if (scope := reading.view.focus) is None:
            return FileMemory(scope=None, revision=reading.view.revision)
        statements = known_of_file(reading, scope, request)
        answer = reading.complete(FileMemory(scope=scope))
        add_reminders(answer, statements, request)
        return answer

    def wiki(self, caller: Caller, request: ReadRequest) -> Exported:
        reading, statements, answer = self._export(caller, request, "wiki")
        shown = [sourced(reading, each, evidence=True) for each in statements]
        answer.files = wiki_files(shown, title=reading.view.focus or "", basis=basis(answer), owner=answer.owner)
        return answer

    def skills(self, caller: Caller, request: ReadRequest) -> Exported:
        reading, statements, answer = self._export(caller, request, "skills")
        statements = [each for each in statements if not is_read_from(reading, each, ("SKILL.md", "skill.md"))]
        if copies := answer.statements - len(statements):
            answer.notes.append(f"left out, since they were read from a SKILL.md: {copies:,}")
        places = {each.id: code_paths(each) or [one.path for one in each.conditions if one.path] for each in statements}
        answer.files = skill_files([sourced(reading, each) for each in statements], places, owner=answer.owner)
        answer.statements = len(statements)
        return answer

    def _export(self, caller: Caller, request: ReadRequest, form: str) -> tuple[Reading, list[Statement], Exported]:
        reading = impersonal(self._reading(caller, request))
        if reading.view.focus is None:
            raise BadInput("this is no indexed checkout, so name a repo or a project with --repo")
        statements = reviewed(reading)
        owner = f"{form} {digest(reading.view.focus)[:8]}"
        return reading, statements, reading.complete(Exported(owner=owner, statements=len(statements), files=[]))
