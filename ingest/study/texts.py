"""Leads from stored texts: the reader's own chats, the sections of documents, and the schemas of tables."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import pairwise

from graph.model.documents import Section, sections_key
from graph.model.ids import file_id
from graph.model.origins import Chat
from graph.model.study import Lead, Passage
from graph.model.tables import Column, Table
from graph.query.context import ReadContext
from graph.query.excerpts import shortened
from graph.query.sections import holding, source_text
from graph.text.phrasing import some
from ingest.study.clues import Clue, code_passage, lead_id, present

_TEXT_CHARS = 6000
_EARLIER_TURNS = 2
_LEAST_SECTION_BYTES = 80
_TEXT_VALUE = 0.3


def chat_clues(context: ReadContext, repo: str, answered: Collection[str], asked: Collection[str]) -> Iterator[Clue]:
    """A run of turns, so that the reader sees what was taken back later. Its id ends in its last turn's number.

    A run ends where an `answered` or `asked` one did, so that a chat may grow while a lead is out.
    """
    chats: defaultdict[str, list[Chat]] = defaultdict(list)
    for each in context.knowledge.live(Chat):
        if each.scope == repo and each.text:
            chats[lead_id("chat", context.view.caller.user, each.conversation, each.turn is None)].append(each)
    for prefix, turns in chats.items():
        turns.sort(key=lambda each: each.turn or 0)
        start = size = 0
        for end, turn in enumerate(turns, 1):
            name, size = f"{prefix}-{turn.turn or 0}", size + len(turn.text or "")
            if name in answered or name in asked or size >= _TEXT_CHARS or end == len(turns):
                value = _chat_value(turns[max(start - 1, 0) : end])
                load = partial(_chat, name, value, turns, start, end)
                files = [path for each in turns[start:end] for path in each.files]
                yield Clue(name, "chat", value, load, [turn.conversation, *(x.id for x in turns[start:end]), *files])
                start, size = end, 0


def _chat_value(turns: Sequence[Chat]) -> float:
    """A turn after which the agent changed the same files again is likely a correction, whatever its words."""
    has_rework = any({*before.files} & {*after.files} for before, after in pairwise(turns))
    return 0.9 if has_rework else 0.65 if turns[1:] else 0.4


def _chat(name: str, value: float, turns: Sequence[Chat], start: int, end: int) -> Lead:
    def told(turn: Chat, most: int) -> str:
        changed = f"\n(the agent then changed {some(turn.files, 6)})" if turn.files else ""
        return shortened(turn.text or "", most) + changed

    parts = {
        "earlier turns": [told(each, 300) for each in turns[max(start - _EARLIER_TURNS, 0) : start]],
        "the turns to judge": [told(each, 5 * _TEXT_CHARS) for each in turns[start:end]],
        f"later turns ({len(turns) - end}), which may take something back": [told(x, 150) for x in turns[end:][:20]],
    }
    # A quote from any turn may cite the first, so that all proposals from one chat are found together.
    passages = [Passage(title=title, text="\n".join(x), source=turns[0].id) for title, x in parts.items() if x]
    return Lead(id=name, kind="chat", value=value, title=turns[0].conversation, passages=passages)


def document_clues(context: ReadContext, repo: str) -> Iterator[Clue]:
    for section in holding(context, context.knowledge.under(sections_key(repo), Section)):
        if len(section.text.partition("\n")[2].strip().encode()) >= _LEAST_SECTION_BYTES:
            name = lead_id("document", section.address, section.text)
            places = [section.name, section.address, section.id]
            yield Clue(name, "document", _TEXT_VALUE, partial(_section, context, name, section), places)


def _section(context: ReadContext, name: str, section: Section) -> Lead:
    source = file_id(section.scope, section.name) if section.is_file else section.document
    passages = [Passage(title=section.address, text=shortened(section.text, _TEXT_CHARS), source=source)]
    if not section.is_first:
        # The opening tells a draft or a rejected record from a rule.
        opening = source_text(context, section.scope, section.name).partition(section.text)[0][:400]
        passages.insert(0, Passage(title="how the document begins", text=opening.strip()))
    sure = (each.target for each in section.mentions if each.target and each.confidence == "certain")
    about = [each.id for each in present(context, sure) if each.path][:5]
    return Lead(id=name, kind="document", value=_TEXT_VALUE, title=section.title, about=about, passages=passages)


def schema_clues(context: ReadContext, repo: str) -> Iterator[Clue]:
    tables = [each for each in context.knowledge.live(Table) if each.scope == repo and each.is_defined]
    for table in tables:
        name = lead_id("schema", table.id, *table.columns)
        load = partial(_table, context, name, table, tables)
        yield Clue(name, "schema", _TEXT_VALUE, load, [table.id, table.name, *table.defined_at])


def _table(context: ReadContext, name: str, table: Table, tables: Sequence[Table]) -> Lead:
    columns = (each for each in map(context.knowledge.get, table.columns) if isinstance(each, Column) and each.is_live)
    lines = [x.title + (f"; values: {some(x.facts.values, 20)}" if x.facts.values else "") for x in columns]
    passages = [Passage(title=f"table {table.title}", text=shortened("\n".join(lines), _TEXT_CHARS))]
    users = [each for each in present(context, sorted(table.used_by)) if not each.is_test]
    passages += [code_passage(context, "used in", each, 1200) for each in users[:2]]
    if others := [f"{each.name} ({', '.join(each.primary_key)})" for each in tables if each is not table]:
        passages.append(Passage(title="other tables, with their keys", text=some(others, 40)))
    return Lead(id=name, kind="schema", value=_TEXT_VALUE, title=table.name, about=[table.id], passages=passages)
