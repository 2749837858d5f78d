"""Stores documents: their sections, and the statements of glossaries and decision records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from graph.govern.changes import Changes
from graph.govern.dependants import flag_referrers
from graph.govern.extraction import SourceUpdater
from graph.model.documents import Mention, Section, awaits_key, section_id
from graph.model.extraction import MAX_FINDINGS, Extraction, Finding
from graph.model.ids import code_timeline
from graph.model.index import Skipped
from graph.model.origins import source_id
from graph.query.excerpts import shortened
from graph.query.knowledge import Knowledge
from graph.snapshot.corpus import Corpus
from ingest.documents.decisions import decision_findings
from ingest.documents.glossary import concept_findings
from ingest.documents.inline import plain, references
from ingest.documents.linking import Linker, names_of_file
from ingest.documents.page import Page, Part
from ingest.versions import DOCUMENTS

_MOST_SECTIONS = 2000
_MOST_MENTIONS = 300
_LEAD_CHARS = 300
_SILENT = ("field", "label", "module")

EXTRACTOR = "document"
VERSION = str(DOCUMENTS)


def _sections_of(page: Page, scope: str, *, is_file: bool) -> list[Section]:
    sections: list[Section] = []
    scanner = _Mentions(page.targets)
    tops = {page.title, *(each.headings[0] for each in page.parts if each.level == 1)}
    for part in page.parts[: _MOST_SECTIONS + 1]:
        mentions = list(dict.fromkeys(scanner.of(part)))[:_MOST_MENTIONS]
        if not part.heading and all(each.kind in _SILENT for each in part.blocks):
            continue
        labels = [*part.labels, *(each.text for each in part.blocks if each.kind == "label")]
        headings = list(part.headings)
        section = Section(
            form="section",
            id=section_id(scope, page.name, part.anchor),
            scopes=[scope],
            scope=scope,
            name=page.name,
            is_file=is_file,
            anchor=part.anchor,
            headings=headings if headings and headings[0] in tops else [page.title, *headings],
            text=page.text_of(part.start, part.end),
            lead=shortened(" ".join(plain(each.text[:1000]) for each in part.prose[:3]), _LEAD_CHARS),
            is_first=not sections,
            labels=sorted({each.lower()[:200] for each in labels}),
            mentions=mentions,
        )
        sections.append(section)
    return sections


class _Mentions:
    """Reads a page's parts in order, since `currentmodule` and a class apply to the parts that follow."""

    def __init__(self, targets: Mapping[str, str]) -> None:
        self._targets = targets
        self._module = self._class = ""

    def of(self, part: Part) -> Iterator[Mention]:
        for block in [*filter(None, [part.heading]), *part.blocks]:
            if block.kind == "module":
                self._module, self._class = "" if block.text == "None" else block.text[:200], ""
                if self._module and block.cells != ("currentmodule",):
                    yield Mention(written=self._module, way="role")
            elif block.kind == "object":
                yield self._mention(block.text, "role", self._module)
                named = block.text.split(".")
                self._class = ".".join(named if named[-1][:1].isupper() else named[:-1])
            elif block.kind not in ("code", "label"):
                for way, written in references(block.text, self._targets):
                    context = ".".join(filter(None, [self._module, self._class])) if way == "role" else ""
                    yield self._mention(written, way, context)

    def _mention(self, written: str, way: str, context: str) -> Mention:
        return Mention.model_validate({"written": written, "way": way} | ({"context": context} if context else {}))


class Read(NamedTuple):
    extraction: Extraction
    sections: list[Section]
    cuts: list[str]  # what was left out, in words


def read_documents(texts: Mapping[str, str], scope: str, *, are_files: bool) -> list[Read]:
    """Decision records that replace one another must come together. A replaced one comes out first."""
    pages = {name: Page.of(name, text) for name, text in texts.items()}
    decisions = decision_findings(list(pages.values()))
    return [
        _read(pages[name], scope, decisions.get(name), None if are_files else texts[name])
        for name in dict.fromkeys([*decisions, *pages])
    ]


def store_documents(
    reads: Sequence[Read],
    gone: Sequence[str],
    scope: str,
    changes: Changes,
    updater: SourceUpdater,
    *,
    postponed: set[str] | None = None,
) -> None:
    """With `postponed`, the sections of other documents that need new links are added to it, and left as they are."""
    _store_statements([each.extraction for each in reads], gone, updater)
    stale: set[str] = set()
    for read in reads:
        name = read.extraction.name
        updater.skipped += [Skipped(path=name, reason=each) for each in read.cuts]
        if (source := changes.get(source_id(scope, name))) and source.is_live:
            stale |= _replace_sections(changes, scope, name, read.sections)
    for name in gone:
        stale |= _replace_sections(changes, scope, name, [])
    if postponed is not None:
        postponed |= stale.difference(changes.records)
        stale.intersection_update(changes.records)
    relink(sorted(stale), scope, changes)


def relink(ids: Iterable[str], scope: str, changes: Changes) -> None:
    code = changes.code.indexed(scope) if scope in changes.code.view.steps else Corpus(code_timeline(scope))
    for section in list(Linker(changes, code).relinked(live_sections(changes, ids))):
        changes.put(section, direct=True)


def live_sections(knowledge: Knowledge, ids: Iterable[str]) -> list[Section]:
    return [each for each in map(knowledge.get, ids) if isinstance(each, Section) and each.is_live]


def _read(page: Page, scope: str, decision: Finding | None, text: str | None) -> Read:
    sections = _sections_of(page, scope, is_file=text is None)
    # The terms of a decision record are those of one proposal, which may not have been accepted.
    findings = [decision] if decision else concept_findings(page)
    limits = (("sections", page.parts[1:], _MOST_SECTIONS), ("terms", findings, MAX_FINDINGS))
    cuts = [
        f"only the first {most:,} of its {len(all_):,} {what} were read" for what, all_, most in limits if all_[most:]
    ]
    extraction = Extraction(
        name=page.name,
        title=page.title.strip() or None,
        text=text,
        extractor=EXTRACTOR,
        version=VERSION,
        findings=findings[:MAX_FINDINGS],
    )
    return Read(extraction, sections[:_MOST_SECTIONS], cuts)


def _store_statements(extractions: Sequence[Extraction], gone: Sequence[str], updater: SourceUpdater) -> None:
    """A statement that only moved to another file is kept.

    A term that was reworded as it moved is refused while the old file holds its name, so it is tried again once that
    file is forgotten.
    """
    updater.take(extractions)
    for name in gone:
        updater.forget(name, EXTRACTOR)
    if gone and updater.counts.refused:
        unchanged, updater.counts.refused, updater.skipped = updater.counts.unchanged, 0, []
        updater.take(extractions)
        updater.counts.unchanged = unchanged


def _replace_sections(changes: Changes, scope: str, name: str, sections: Sequence[Section]) -> set[str]:
    """Returns the sections, of any document, whose links may have to change."""
    old = {each.id: each for each in changes.under(source_id(scope, name), Section)}
    sections = [each for each in sections if not ((known := changes.get(each.id)) and known.is_withdrawn)]
    stale = set()
    for section in sections:
        if before := old.get(section.id):
            linked = {(each.written, each.way, each.context): each for each in before.mentions}
            mentions = [linked.get((each.written, each.way, each.context), each) for each in section.mentions]
            section = section.model_copy(update={"mentions": mentions})
        if before is None or section.model_dump() != before.model_dump():
            stale.add(changes.put(section, direct=True).id)
    gone = sorted(old.keys() - {each.id for each in sections})
    for each in gone:
        changes.update(old[each], direct=True, status="superseded", status_reason="its document no longer has it")
    flag_referrers(changes, gone, "is gone")
    if moved := _addresses(old.values()) ^ _addresses(sections):
        names = names_of_file(name).union(label for _, label in moved)
        keys = [source_id(scope, name), *(awaits_key(scope, each) for each in names), *(each for each, _ in moved)]
        stale.update(each for key in keys for each in changes.ids_under(key))
    return stale


def _addresses(sections: Iterable[Section]) -> set[tuple[str, str]]:
    """Every way in which a link can reach the sections: an anchor, a label, or being a document's first section."""
    return {(each.id, label) for each in sections for label in (*each.labels, "#first" if each.is_first else "#")}
