"""Anchors in what people wrote: the parts of documents and of chats."""

from collections.abc import Iterator, Sequence
from functools import partial

from graph.ids import file_id
from graph.retrieve.chats import turns_of
from graph.retrieve.locate.mentions import possible_identifiers
from graph.retrieve.lookup import named_exactly
from graph.retrieve.reading import Reading
from graph.retrieve.wiki import holding, source_text
from graph.wire.modelling import Passage
from graph.wire.origins import Chat, Source
from graph.wire.wiki import Section, sections_key
from ingest.model.served.risks import risk_of_text
from ingest.model.served.spots import ANCHOR_CHARS, Content, Spot, passage, pieces

_MOST_NAMES = 20
_LEAST_SECTION_BYTES = 40
_OPENING_CHARS = 600


def document_spots(reading: Reading, repo: str) -> Iterator[Spot]:
    """A decision record that was superseded lays down nothing."""
    knowledge = reading.knowledge
    for section in sorted(
        holding(reading, knowledge.under(sections_key(repo), Section)), key=lambda each: each.address
    ):
        source = knowledge.get(section.document)
        harvests = source.harvests.values() if isinstance(source, Source) else ()
        has_ended = any(each.ended for harvest in harvests for each in harvest.yields.values())
        if has_ended or len(section.text.partition("\n")[2].strip().encode()) < _LEAST_SECTION_BYTES:
            continue
        for number, text in enumerate(pieces(section.text, "\n\n"), 1):
            name = f"{repo}:{section.address}" + f"#{number}" * (number > 1)
            risk = risk_of_text("".join(section.headings[-1:]), text)
            yield Spot(name, section.name, risk, partial(_section, reading, section, text))


def _section(reading: Reading, section: Section, text: str) -> Content:
    """The document's opening tells a proposal, a draft or a rejected record from a rule."""
    source = file_id(section.scope, section.name) if section.is_file else section.document
    passages = [passage(f"{section.name}: {section.title}", text, source)]
    if not section.is_first:
        opening = source_text(reading, section.scope, section.name).partition(text)[0][:_OPENING_CHARS]
        passages.insert(0, Passage(name="how the document begins", text=opening, quotable=False))
    sure = (each for each in section.mentions if each.target and each.confidence == "certain" and each.written in text)
    things = [(each.written, each.target) for each in sure if each.target and reading.corpus_of(each.target)]
    return Content(passages, dict(things[:_MOST_NAMES]))


def chat_spots(reading: Reading, repo: str) -> Iterator[Spot]:
    """The reader's own chats. A chat grows at its end, so its earlier pieces stay as they were read."""
    chats = {each.conversation: each for each in reading.knowledge.live(Chat) if each.scope == repo and each.text}
    for _, chat in sorted(chats.items()):
        for run in _runs(turns_of(reading.knowledge, chat)):
            first = run[0]
            for number, text in enumerate(pieces("\n\n".join(each.text or "" for each in run), "\n\n"), 1):
                load = partial(_chat, reading, repo, first.title, text, first.id)
                yield Spot(f"{first.id}#{number}", first.name, risk_of_text("", text), load, paths=[chat.conversation])


def _runs(turns: Sequence[Chat]) -> list[list[Chat]]:
    """As many turns in a row as fit into one anchor."""
    runs: list[list[Chat]] = []
    size = ANCHOR_CHARS
    for turn in turns:
        if (size := size + len(turn.text or "") + 2) > ANCHOR_CHARS:
            runs.append([])
            size = len(turn.text or "")
        runs[-1].append(turn)
    return runs


def _chat(reading: Reading, repo: str, title: str, text: str, source: str) -> Content:
    """It may be about the code that it names beyond doubt."""
    names = [name for name, certainty in possible_identifiers(text).items() if certainty == 1]
    found = {name: named_exactly(reading.code(repo), name) for name in names} if repo in reading.view.steps else {}
    things = [(name, symbols[0].id) for name, symbols in found.items() if len(symbols) == 1]
    return Content([passage(title, text, source)], dict(things[:_MOST_NAMES]))
