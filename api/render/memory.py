"""The brief, the index and a file's reminders as text. An entry is whole, with its conditions, or left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from api.render.markup import on_one_line
from graph.model.brief import Brief
from graph.model.memory import FileMemory, FileMemoryRequest, Memory, Reminder, Sourced, TaskMemoryRequest
from graph.query.brief.text import brief_parts
from graph.query.excerpts import shortened
from graph.query.paging import basis
from graph.query.statement_text import marks_of, statement_text
from graph.text.hashing import digest
from graph.text.marks import as_data
from graph.text.phrasing import some
from graph.text.terminal import printable

_INTRODUCTION = "An index of reviewed knowledge. `resolve` an id for the rest of it."
_MOST_ENTRY_CHARS = 700
_MOST_REASON_CHARS = 150
_MOST_SUBJECTS = 3
_ROOM_FOR_CUTS = 130
_ROOM_FOR_FLAG = _MOST_REASON_CHARS + 40


def memory_text(answer: Memory, budget: int) -> str:
    folder = shortened(on_one_line(answer.folder), 100)
    headings = {"user": "## You", "project": "## Project", "folder": f"## In {folder}/" if folder else "## In folders"}
    head = f"# Project memory: {basis(answer)}"
    foot = [f"note: {shortened(each, 150)}" for each in answer.notes[:2]]
    if answer.about_code:
        foot.insert(0, f"left out: {answer.about_code:,} about single files, which come when you edit those")
    room = budget - len(as_data("\n\n".join([head, _INTRODUCTION, *headings.values(), *foot]))) - _ROOM_FOR_CUTS
    # What people reviewed matters more, so the brief is sure of only a third of the room.
    reserved = _cost(_brief_text(answer.brief, room // 3)) + 1 if answer.brief else 0
    room -= reserved
    kept: dict[str, list[str]] = {name: [] for name in answer.layers}
    cut = Counter(answer.left_out)
    # The layers take turns, so that a long one cannot crowd out another.
    for row in zip_longest(*answer.layers.values()):
        for name, each in ((name, each) for name, each in zip(answer.layers, row, strict=True) if each):
            # The mark of a flag must not be what makes an entry too long.
            line, most = _entry(each), _MOST_ENTRY_CHARS + _ROOM_FOR_FLAG * (each.status == "needs_review")
            if (cost := _cost(line)) <= min(room, most):
                kept[name].append(line)
                room -= cost
            else:
                cut[name] += 1
    if cut:
        foot.insert(0, f"cut to fit: {', '.join(f'{n:,} {name}' for name, n in cut.items())}; `recall` finds them")
    elif not (any(kept.values()) or answer.about_code):
        foot.insert(0, "Nothing reviewed applies here.")
    sections = ("\n".join([headings[name], *lines]) for name, lines in kept.items() if lines)
    brief = _brief_text(answer.brief, room + reserved) if answer.brief else ""
    introduction = _INTRODUCTION if any(kept.values()) else ""
    return as_data("\n\n".join(filter(None, [head, brief, introduction, *sections, "\n".join(foot)])))


def _brief_text(brief: Brief, room: int) -> str:
    """The topics that fit, each whole. The commands are the last to go."""
    place = shortened(on_one_line(brief.path), 100)
    heading = f"## Brief of {place or 'the repo'}, from its files and history; `resolve {place or '.'}` has more"
    parts, kept = brief_parts(brief, gaps=False), set()
    room -= len(heading) + 2
    for topic in sorted(parts, key=lambda each: each != "commands"):
        if (cost := _cost(parts[topic])) <= room:
            kept.add(topic)
            room -= cost
    return printable("\n".join([heading, *(parts[each] for each in parts if each in kept)])) if kept else ""


def _cost(line: str) -> int:
    return len(as_data(line)) - len(as_data("")) + 1


def gist(statement: Sourced) -> str:
    """A statement on one line, with its conditions."""
    first, _, steps = statement.text.partition("\n")
    is_pointer = statement.kind == "skill" and first.startswith("Skill ") and steps
    return on_one_line(" | ".join([first if is_pointer else statement.text, *_limits(statement)]))


def sourced_text(statement: Sourced) -> str:
    return f"{statement_text(statement)}\n  source: {on_one_line(statement.source)}"


def add_reminders(
    answer: FileMemory, statements: Sequence[Sourced], request: FileMemoryRequest | TaskMemoryRequest
) -> None:
    if isinstance(request, FileMemoryRequest):
        heading = f"Rules and lessons for {shortened(on_one_line(request.path), 200)}"
    else:
        heading = "Statements that may bear on this task; judge whether each applies"
    answer.heading = printable(f"{heading}: {basis(answer)}")
    told, room = set(request.told), request.max_chars
    for statement in statements:
        if (key := digest(statement.id, gist(statement), _said(statement))) in told:
            continue
        text = sourced_text(statement)
        if len(text) > request.max_chars:
            text = f"- {statement.id} [{marks_of(statement)}] is too long to show here; `resolve` it"
        if len(text) <= room and not answer.cut:
            answer.reminders.append(Reminder(id=statement.id, key=key, text=printable(text)))
            room -= len(text) + 1
        else:
            answer.cut += 1


def _said(statement: Sourced) -> object:
    """A statement's content without its grade and checks, which change with new commits."""
    return statement.model_dump(
        include={"text": True, "card": True, "lesson": {"symptom", "trigger", "reason", "remedy"}}
    )


def _entry(statement: Sourced) -> str:
    about = [] if statement.form == "concept" else statement.about
    parts = [gist(statement), *([f"about: {some(about, _MOST_SUBJECTS)}"] if about else [])]
    return on_one_line(f"- {statement.id} [{marks_of(statement)}] {' | '.join(parts)} ({statement.source})")


def _limits(statement: Sourced) -> Iterator[str]:
    yield from (f"only if: {each}" for each in statement.conditions)
    yield from (f"not if: {each}" for each in statement.exceptions)
    if statement.status == "needs_review":
        yield f"needs review: {shortened(statement.status_reason or '', _MOST_REASON_CHARS)}"
    yield from (f"contested by {each.id}" for each in statement.contested_by)
    yield from (f"expires {statement.card[name]}" for name in ("expires", "held_until") if name in statement.card)
    if statement.lesson and statement.lesson.superseded:
        yield "the fix that it was learned from no longer stands"
