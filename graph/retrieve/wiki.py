"""The sections of documents that a read may show."""

from collections.abc import Iterable

from graph.ids import file_id, is_code_id, repo_of
from graph.retrieve.reading import Reading
from graph.store.followed import followed_steps
from graph.wire.origins import Source, source_id
from graph.wire.records import Statement
from graph.wire.wiki import Section


def sections_mentioning(reading: Reading, entity_id: str) -> list[Section]:
    """Those that surely mean it first, and then those that speak of the fewest other things."""
    found = [each for each in reading.knowledge.under(entity_id, Section) if entity_id in each.targets]
    order = {each.id: (each.targets[entity_id] != "certain", len(each.targets), each.address) for each in found}
    return sorted(holding(reading, found), key=lambda each: order[each.id])


def holding(reading: Reading, sections: Iterable[Section]) -> list[Section]:
    """Those that the read's commit has, word for word. Sections follow the head, and may lag behind it."""
    live = [each for each in sections if each.is_live]
    files = {each.id: reading.document(file_id(each.scope, each.name)) for each in live if each.is_file}
    unsure = {
        each.id: file
        for each in live
        if (file := files.get(each.id)) and file.text_hash not in _hashes_read(reading, each.document)
    }
    blobs = reading.blobs(list(unsure.values()))
    return [
        each
        for each in live
        if not each.is_file or (each.text in blobs[unsure[each.id].id].text if each.id in unsure else files[each.id])
    ]


def absent_sections(reading: Reading, ids: Iterable[str]) -> set[str]:
    sections = [each for each in map(reading.knowledge.get, ids) if isinstance(each, Section)]
    return {each.id for each in sections} - {each.id for each in holding(reading, sections)}


def sections_in(reading: Reading, scope: str, name: str) -> list[Section]:
    """A document's sections, in its order."""
    sections = holding(reading, reading.knowledge.under(source_id(scope, name), Section))
    text = source_text(reading, scope, name) if sections else ""
    return sorted(sections, key=lambda each: (first_line(each, text), each.anchor))


def id_of(reading: Reading, address: str) -> str:
    """The id of the section at `docs/guide.md#anchor`. Anything else comes back as it is."""
    name, is_address, anchor = address.rpartition("#")
    scopes = {scope for each in reading.view.timelines for scope in each.scopes if reading.view.focus in (None, scope)}
    found = [
        section
        for scope in (sorted(scopes) if is_address else [])
        for section in reading.knowledge.under(source_id(scope, name.removeprefix(f"{scope}:")), Section)
        if section.anchor == anchor.lower()
    ]
    return found[0].id if len(found) == 1 else address


def sections_quoted_by(reading: Reading, statement: Statement) -> list[Section]:
    """Where a concept is defined or a decision is recorded. Their mentions lead on to the code."""
    found: dict[str, Section] = {}
    for source, quote in ((each.source, each.quote) for each in statement.evidence if each.source and each.quote):
        document = source_id(repo_of(source), source.partition(":")[2]) if is_code_id(source) else source
        found |= {each.id: each for each in reading.knowledge.under(document, Section) if quote[:200] in each.text}
    return holding(reading, found.values())


def source_text(reading: Reading, scope: str, name: str) -> str:
    source = reading.knowledge.get(source_id(scope, name))
    if isinstance(source, Source) and source.text is not None:
        return source.text
    file = reading.document(file_id(scope, name))
    return reading.blobs([file])[file.id].text if file else ""


def first_line(section: Section, text: str) -> int:
    """From 1, or 0 if the text lacks it."""
    place = f"\n{text}".find(f"\n{section.text}")
    return text.count("\n", 0, place) + 1 if place >= 0 else 0


def note_unread(reading: Reading) -> Reading:
    """Says so while a head's documents are still being read."""
    heads = {} if reading.view.as_at else reading.view.focused_steps

    def read(steps: list[tuple[str, str, int]]) -> dict[tuple[str, str, int], bool]:
        """Only that they have been read is cached, since that lasts."""
        followed = followed_steps(reading.store.database, [repo for _, repo, _ in steps])
        return {each: True for each in steps if followed[each[1]] >= each[2]}

    keys = {repo: ("documents read", repo, step.number) for repo, step in heads.items()}
    done = reading.sources.corpora.values(keys.values(), read)
    for repo in (repo for repo, key in keys.items() if key not in done):
        reading.notes.append(f"the documents of {repo} are still being read; see `lorebase status`")
    return reading


def _hashes_read(reading: Reading, document: str) -> list[str]:
    source = reading.knowledge.get(document)
    return (
        [each.read for name, each in source.harvests.items() if name == "document"]
        if isinstance(source, Source)
        else []
    )
