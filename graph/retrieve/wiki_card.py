"""What `resolve` shows of documents and their sections."""

from graph.ids import repo_of
from graph.retrieve.chats import chat_text
from graph.retrieve.excerpts import shortened
from graph.retrieve.reading import Reading
from graph.retrieve.wiki import first_line, sections_in, sections_mentioning, sections_quoted_by, source_text
from graph.wire.origins import Chat, Source
from graph.wire.reads import Line, Resolved, ResolveRequest, SectionHit
from graph.wire.records import Statement
from graph.wire.wiki import Section

_TEXT_LINES = {"summary": 12, "detail": 80, "evidence": 400}
# A paragraph is often one line.
_LINE_CHARS = 1200


def add_wiki(reading: Reading, answer: Resolved, request: ResolveRequest) -> None:
    record = reading.knowledge.get(answer.id)
    mentioning = sections_mentioning(reading, answer.id)
    answer.mentioned_in = [_hit(each, answer.id) for each in mentioning[: request.limit]]
    answer.mention_count = len(mentioning)
    if isinstance(record, Section):
        _add_section(reading, answer, record, _TEXT_LINES[request.depth])
        own = [each for each in map(reading.knowledge.get, record.targets) if isinstance(each, Section)]
    elif isinstance(record, Source):
        text = (
            chat_text(reading.knowledge, record)
            if isinstance(record, Chat)
            else source_text(reading, record.scope, record.name)
        )
        answer.path, answer.status = record.name, record.status
        _add_lines(reading, answer, text, 1, _TEXT_LINES[request.depth])
        own = sections_in(reading, record.scope, record.name)
    elif isinstance(record, Statement):
        own = sections_quoted_by(reading, record)
    else:
        own = sections_in(reading, repo_of(answer.id), answer.path) if answer.kind == "file" and answer.path else []
    answer.sections, answer.section_count = [_hit(each) for each in own[: request.limit]], len(own)


def _add_section(reading: Reading, answer: Resolved, section: Section, most_lines: int) -> None:
    first = first_line(section, source_text(reading, section.scope, section.name))
    answer.path, answer.text, answer.status = section.name, section.text, section.status
    answer.address, answer.headings, answer.mentions = section.address, section.headings, section.mentions
    if first:
        answer.ranges = [(first, first + section.text.count("\n"))]
    else:
        reading.notes.append(f"{section.name} does not have this text at the commit asked about")
    if section.status_reason:
        reading.notes.append(f"{section.status}: {section.status_reason}")
    _add_lines(reading, answer, section.text, first or 1, most_lines)


def _add_lines(reading: Reading, answer: Resolved, text: str, first: int, most: int) -> None:
    lines = text.split("\n")
    answer.excerpt = [Line(number=n, text=shortened(line, _LINE_CHARS)) for n, line in enumerate(lines[:most], first)]
    if len(lines) > most:
        reading.notes.append(f"the excerpt has the first {most} of {len(lines):,} lines; raise --depth")


def _hit(section: Section, target: str = "") -> SectionHit:
    return SectionHit(
        id=section.id,
        address=section.address,
        title=section.title,
        lead=section.lead,
        confidence=section.targets.get(target, "certain"),
    )
