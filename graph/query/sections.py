"""The sections of documents that a read may show."""

from collections.abc import Iterable

from graph.model.documents import Section
from graph.model.ids import file_id, is_code_id, repo_of
from graph.model.origins import Source, source_id
from graph.model.records import Statement
from graph.query.context import ReadContext
from graph.store.progress import followed_steps


def sections_mentioning(context: ReadContext, entity_id: str) -> list[Section]:
    """The sections that mention an id: certain mentions first, then sections that mention the fewest other things."""
    found, order = [], {}
    for section in context.knowledge.under(entity_id, Section):
        if entity_id in (targets := section.targets):
            found.append(section)
            order[section.id] = targets[entity_id] != "certain", len(targets), section.address
    return sorted(holding(context, found), key=lambda each: order[each.id])


def holding(context: ReadContext, sections: Iterable[Section]) -> list[Section]:
    """The sections whose text is in the read's commit. Sections are read from the head, and may lag behind it."""
    live = [each for each in sections if each.is_live]
    files = {each.id: context.document(file_id(each.scope, each.name)) for each in live if each.is_file}
    unsure = {
        each.id: file
        for each in live
        if (file := files.get(each.id)) and file.text_hash not in _hashes_read(context, each.document)
    }
    blobs = context.blobs(list(unsure.values()))
    return [
        each
        for each in live
        if not each.is_file or (each.text in blobs[unsure[each.id].id].text if each.id in unsure else files[each.id])
    ]


def absent_sections(context: ReadContext, ids: Iterable[str]) -> set[str]:
    sections = [each for each in map(context.knowledge.get, ids) if isinstance(each, Section)]
    return {each.id for each in sections} - {each.id for each in holding(context, sections)}


def sections_in(context: ReadContext, scope: str, name: str) -> list[Section]:
    """A document's sections, in its order."""
    sections = holding(context, context.knowledge.under(source_id(scope, name), Section))
    text = source_text(context, scope, name) if sections else ""
    return sorted(sections, key=lambda each: (first_line(each, text), each.anchor))


def id_of(context: ReadContext, address: str) -> str:
    """The id of the section at `docs/guide.md#anchor`. Anything else comes back as it is."""
    name, is_address, anchor = address.rpartition("#")
    scopes = {scope for each in context.view.timelines for scope in each.scopes if context.view.focus in (None, scope)}
    found = [
        section
        for scope in (sorted(scopes) if is_address else [])
        for section in context.knowledge.under(source_id(scope, name.removeprefix(f"{scope}:")), Section)
        if section.anchor == anchor.lower()
    ]
    return found[0].id if len(found) == 1 else address


def sections_quoted_by(context: ReadContext, statement: Statement) -> list[Section]:
    """Where a concept is defined or a decision is recorded. Their mentions lead on to the code."""
    found: dict[str, Section] = {}
    for source, quote in ((each.source, each.quote) for each in statement.evidence if each.source and each.quote):
        document = source_id(repo_of(source), source.partition(":")[2]) if is_code_id(source) else source
        found |= {each.id: each for each in context.knowledge.under(document, Section) if quote[:200] in each.text}
    return holding(context, found.values())


def source_text(context: ReadContext, scope: str, name: str) -> str:
    source = context.knowledge.get(source_id(scope, name))
    if isinstance(source, Source) and source.text is not None:
        return source.text
    file = context.document(file_id(scope, name))
    return context.blobs([file])[file.id].text if file else ""


def first_line(section: Section, text: str) -> int:
    """The section's first line in `text`, counted from 1, or 0 if it is not there."""
    place = f"\n{text}".find(f"\n{section.text}")
    return text.count("\n", 0, place) + 1 if place >= 0 else 0


def note_unread(context: ReadContext) -> ReadContext:
    """Adds a note while the documents of a head are still being read."""
    heads = {} if context.view.as_at else context.view.at_heads().focused_steps

    def read(steps: list[tuple[str, str, int]]) -> dict[tuple[str, str, int], bool]:
        """Returns only the finished Steps, since an unfinished one must not be cached."""
        followed = followed_steps(context.store.database, [repo for _, repo, _ in steps])
        return {each: True for each in steps if followed[each[1]] >= each[2]}

    keys = {repo: ("documents read", repo, step.number) for repo, step in heads.items()}
    done = context.sources.corpora.values(keys.values(), read)
    for repo in (repo for repo, key in keys.items() if key not in done):
        context.notes.append(f"the documents of {repo} are still being read; see `lorebase status`")
    return context


def _hashes_read(context: ReadContext, document: str) -> list[str]:
    source = context.knowledge.get(document)
    return (
        [each.read for name, each in source.harvests.items() if name == "document"]
        if isinstance(source, Source)
        else []
    )
