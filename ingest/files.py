"""`ingest`: finds the files that it was given, and hands each to the reader of its format.

It runs in the CLI, or in the service.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from graph.errors import BadInput
from graph.model.extraction import Extraction, ExtractionUpload
from graph.model.files import MAX_FILE_BYTES, ReadOptions, SentFile
from graph.model.govern import Ingested
from graph.model.index import Skipped
from graph.model.limits import IGNORE_FILE
from graph.model.ticket import Delivery
from graph.model.traces import TraceUpload
from graph.text.marks import EXPORTED, seal_of, without_blocks
from ingest.chats.transcripts import CHATS
from ingest.data.schemas.files import DBT_READER, SQL_READER
from ingest.documents.agent_files.files import RULES, SKILLS
from ingest.documents.sending import DOCUMENTS
from ingest.git.checkout import Checkout
from ingest.git.ignoring import left_out_by
from ingest.git.paths import path_text
from ingest.reports.coverage_files import COVERAGE
from ingest.reports.otlp import Span, is_otlp, read_spans, sightings_of
from ingest.sources.batches import UPLOAD_CHARS, StoreTickets, batches, combined
from ingest.sources.destination import Destination
from ingest.sources.reader import Content, Reader, Upload
from ingest.text.decoding import Skip, decode
from ingest.tickets.trackers.reading import read_tickets
from ingest.tickets.trackers.xml_exports import is_xml_export

# The formats that `ingest` reads besides tickets, test reports and traces. The first to claim a file reads it.
READERS: list[Reader] = [COVERAGE, SQL_READER, DBT_READER, CHATS, SKILLS, RULES, DOCUMENTS]

_SOURCES_PER_UPLOAD = 50
_MARKED_BYTES = 2_000_000

StoreReports = Callable[[list[SentFile]], Ingested]
StoreTraces = Callable[[TraceUpload], Ingested]
StoreUpload = Callable[[Upload], Ingested]

_TRACKER_ENDINGS = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".xls", ".xml")
_ENDINGS = tuple(dict.fromkeys([*_TRACKER_ENDINGS, *(ending for each in READERS for ending in each.endings)]))
_TOO_LARGE = Skip(f"it is larger than {MAX_FILE_BYTES:,} bytes; split it")


class File(NamedTuple):
    name: str
    content: bytes | Skip
    source: str | None = None  # the name to keep it under, if that is another


def sent_files(files: Iterable[SentFile]) -> Iterator[File]:
    for file in files:
        try:
            yield File(file.name, file.content()) if file.name else File("a file", Skip("it has no name"))
        except ValueError:
            yield File(file.name, Skip("its `base64` is not base64"))


def ingest_files(
    files: Iterable[File],
    options: ReadOptions,
    *,
    store_reports: StoreReports,
    store_tickets: StoreTickets,
    store_traces: StoreTraces,
    store: StoreUpload | None = None,
    destination: Callable[[], Destination] = lambda: Destination(None, is_named=True),
) -> Ingested:
    """Reads the files, and stores what they hold. Without `store`, the files that READERS claim are ignored.

    Raises BadInput only if there were faults and nothing could be read.
    """
    reports, deliveries, spans, faults = [], [], list[Span](), 0
    notices: list[Delivery] = []
    unread = Ingested(revision=0, read=0, skipped=[], changes=[], notes=[])
    claimed: defaultdict[Reader, list[Content]] = defaultdict(list)
    for name, content, source in map(_without_exported_text, files):
        in_checkout = source is not None and not PurePath(source).is_absolute()
        if isinstance(content, Skip):
            unread.skipped.append(Skipped(path=name, reason=content.reason))
            faults += 1
        elif reader := _reader_of(whole := Content(name, content, source or name, in_checkout, destination), options):
            claimed[reader] += [whole] if store else []
        elif options.format == "otlp" or (options.format is None and is_otlp(content[:4096])):
            found, fault = read_spans(text) if isinstance(text := decode(content), str) else ([], text.reason)
            spans += found
            unread.skipped += [Skipped(path=name, reason=fault)] if fault else []
            faults += bool(fault)
        elif (report := _report(content, options)) is not None:
            reports.append(SentFile(name=name, text=report))
        else:
            read = read_tickets(name, content, **options.model_dump())
            deliveries += read.deliveries
            notices += read.notices
            unread.skipped += read.skipped
            unread.notes += read.notes
            faults += read.faults
    outputs = [each for reader, contents in claimed.items() for each in reader.read(contents, options)]
    unread.notes += [each for each in outputs if isinstance(each, str)]
    unread.skipped += (failures := [each for each in outputs if isinstance(each, Skipped)])
    uploads = [each for each in outputs if isinstance(each, Upload)]
    uploads += _source_uploads([each for each in outputs if isinstance(each, Extraction)])
    has_others = bool(reports or spans or uploads)
    # Notices go first, so that no batch stores what a later one withholds.
    deliveries[:0] = notices
    if (faults or failures) and not (deliveries or has_others):
        raise BadInput(_nothing_read(unread.skipped))
    results = [store_tickets(batch) for batch in batches(deliveries)] if deliveries or not has_others else []
    results += map(store, uploads) if store else []
    results += [store_traces(TraceUpload(sightings=sightings_of(spans), spans=len(spans)))] if spans else []
    try:
        results += [store_reports(reports)] if reports else []
    except BadInput as error:
        if not results:
            raise
        unread.skipped += [Skipped(path=each.name, reason=str(error)) for each in reports]
    return combined([unread, *results])


def _without_exported_text(file: File) -> File:
    """Drops text that Lorebase exported, which would otherwise return as new knowledge, even after a retraction."""
    if isinstance(file.content, Skip) or b"orebase" not in file.content[:_MARKED_BYTES].replace(b"\0", b""):
        return file
    if not isinstance(text := decode(file.content), str):
        return file
    if seal_of(text):
        return file._replace(content=Skip(f"it was {EXPORTED}"))
    return file if (rest := without_blocks(text)) == text else file._replace(content=rest.encode())


def _reader_of(content: Content, options: ReadOptions) -> Reader | None:
    if options.format:
        return next((each for each in READERS if each.format == options.format), None)
    return next((each for each in READERS if each.claims(content)), None)


def _source_uploads(extractions: Iterable[Extraction]) -> Iterator[Upload]:
    batch: list[Extraction] = []
    for extraction in extractions:
        if len(batch) == _SOURCES_PER_UPLOAD or sum(len(each.text or "") for each in batch) > UPLOAD_CHARS / 3:
            yield Upload("ingest/sources", ExtractionUpload(extractions=batch))
            batch = []
        batch.append(extraction)
    if batch:
        yield Upload("ingest/sources", ExtractionUpload(extractions=batch))


def _report(content: bytes, options: ReadOptions) -> str | None:
    starts_as_xml = content[:4096].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
    if options.format == "junit" or (options.format is None and starts_as_xml):
        text = text if isinstance(text := decode(content), str) else ""
        return None if options.format is None and is_xml_export(text) else text
    return None


def _nothing_read(skipped: Sequence[Skipped]) -> str:
    lines = [f"{each.path}: {each.reason}" for each in skipped[:5]]
    lines += [f"and {len(skipped) - 5:,} more"] if skipped[5:] else []
    if any(".csv: line" in each.path.lower() for each in skipped):
        lines[-1] += " (if these are not tickets, pass --format data)"
    return lines[0] if len(lines) == 1 else "\n  ".join(["nothing could be read:", *lines])


def folder_files(folder: Path) -> Iterator[File]:
    is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    is_empty = True
    for file in _without_export_readme(_committed(folder) if is_bare else _on_disk(folder)):
        is_empty = False
        yield file
    if is_empty:
        raise BadInput(f"{_name(folder)} has no file that ends in {', '.join(_ENDINGS)}")


def source_name(path: Path) -> str:
    """The name under which a file is stored. It is the same from any folder, and in a checkout on any machine."""
    path = Path(os.path.normpath(path.absolute()))
    root = next((each for each in path.parents if (each / ".git").exists()), None)
    return _name(Path(root.name, path.relative_to(root)) if root else path)


def _without_export_readme(files: Iterator[File]) -> Iterator[File]:
    """A README that is the only document among exported files describes the export, and not the project."""
    readmes, endings = [], set()
    for file in files:
        if (path := PurePath(file.name.lower())).name == "readme.md":
            readmes.append(file)
        else:
            endings.add(path.suffix)
            yield file
    if readmes[1:] or not endings or not endings.issubset(_TRACKER_ENDINGS):
        yield from readmes


def _is_wanted(path: PurePath) -> bool:
    """Excel keeps a `~$` file beside an open workbook."""
    return path.suffix.lower() in _ENDINGS and not any(part.startswith((".", "~$")) for part in path.parts)


def _on_disk(folder: Path) -> Iterator[File]:
    failures: list[OSError] = []
    for parent, subfolders, names in os.walk(folder, onerror=failures.append):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name != "node_modules")
        for path in (Path(parent, name) for name in sorted(names) if _is_wanted(PurePath(name))):
            try:
                content = _TOO_LARGE if path.stat().st_size > MAX_FILE_BYTES else path.read_bytes()
                yield File(_name(path), content, source_name(path))
            except OSError as error:
                failures.append(error)
    yield from (
        File(_name(Path(each.filename or folder)), Skip(f"cannot read it: {each.strerror}")) for each in failures
    )


def _committed(folder: Path) -> Iterator[File]:
    checkout = Checkout.open(folder)
    commit = checkout.commit(None)
    is_left_out = left_out_by(checkout.content(commit, IGNORE_FILE))
    entries = [each for each in checkout.tree(commit) if _is_wanted(PurePath(each.path)) and not is_left_out(each.path)]
    with checkout.objects() as objects:
        for entry in entries:
            if entry.skip or not (info := objects.info(entry.sha)):
                yield File(entry.path, Skip(entry.skip or "this clone lacks its content"))
            else:
                yield File(entry.path, _TOO_LARGE if info.size > MAX_FILE_BYTES else objects.read(entry.sha) or b"")


def _name(path: Path) -> str:
    return path_text(os.fsencode(path))
