"""`ingest`: gives each file to the reader of its format. It runs in the CLI, or in the service."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from graph.errors import BadInput
from graph.marks import EXPORTED, seal_of, without_blocks
from graph.wire.extraction import Extraction, ExtractionUpload
from graph.wire.files import ReadOptions, SentFile
from graph.wire.govern import Ingested
from graph.wire.index import FindingCounts, Skipped
from graph.wire.tickets import MAX_DELIVERIES, Delivery
from graph.wire.traces import TraceUpload
from ingest.chats.folders import Destination
from ingest.sources.formats import READERS
from ingest.sources.reader import Content, Reader, Upload
from ingest.text.decoding import Skip, decode
from ingest.traces.otlp import Span, is_otlp, read_spans, sightings_of
from ingest.trackers.reading import read_tickets

_UPLOAD_CHARS = 15_000_000
_SOURCES_PER_UPLOAD = 50
_MARKED_BYTES = 2_000_000

StoreReports = Callable[[list[SentFile]], Ingested]
StoreTraces = Callable[[TraceUpload], Ingested]
StoreUpload = Callable[[Upload], Ingested]
StoreTickets = Callable[[list[Delivery]], Ingested]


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
    """Raises BadInput only if there were faults and nothing else. Without `store`, READERS read no file."""
    reports, deliveries, spans, faults = [], [], list[Span](), 0
    notices: list[Delivery] = []
    unread = Ingested(revision=0, read=0, skipped=[], changes=[], notes=[])
    claimed: defaultdict[Reader, list[Content]] = defaultdict(list)
    for name, content, source in map(_without_own_text, files):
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
    # First, so that no batch stores what a later one withholds.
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


def batches(deliveries: Iterable[Delivery]) -> Iterator[list[Delivery]]:
    """One at least, each of a size that the service takes."""
    batch: list[Delivery] = []
    size = 0
    for delivery in deliveries:
        if len(batch) == MAX_DELIVERIES or size > _UPLOAD_CHARS:
            yield batch
            batch, size = [], 0
        batch.append(delivery)
        size += len(delivery.body or "") + sum(len(each.text) + 200 for each in delivery.comments)
    yield batch


def combined(results: Sequence[Ingested]) -> Ingested:
    counts = [each.tickets for each in results if each.tickets]
    numbers = [name for name, value in counts[0] if isinstance(value, int)] if counts else []
    totals = {name: sum(getattr(each, name) for each in counts) for name in numbers}
    found = [each.findings for each in results if each.findings]
    findings = {name: sum(getattr(each, name) for each in found) for name in FindingCounts.model_fields}
    return Ingested(
        revision=max(each.revision for each in results),
        read=sum(each.read for each in results),
        skipped=[one for each in results for one in each.skipped],
        commit=next(filter(None, (each.commit for each in results)), None),
        changes=[one for each in results for one in each.changes],
        notes=list(dict.fromkeys(one for each in results for one in each.notes)),
        tickets=counts[0].model_copy(update=totals) if counts else None,
        tables=sum(each.tables for each in results),
        findings=FindingCounts(**findings) if found else None,
    )


def _without_own_text(file: File) -> File:
    """What Lorebase exported would otherwise return as new knowledge, also after a retraction."""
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
        if len(batch) == _SOURCES_PER_UPLOAD or sum(len(each.text or "") for each in batch) > _UPLOAD_CHARS / 3:
            yield Upload("ingest/sources", ExtractionUpload(extractions=batch))
            batch = []
        batch.append(extraction)
    if batch:
        yield Upload("ingest/sources", ExtractionUpload(extractions=batch))


def _report(content: bytes, options: ReadOptions) -> str | None:
    starts_as_xml = content[:4096].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
    if options.format == "junit" or (options.format is None and starts_as_xml):
        return text if isinstance(text := decode(content), str) else ""
    return None


def _nothing_read(skipped: Sequence[Skipped]) -> str:
    lines = [f"{each.path}: {each.reason}" for each in skipped[:5]]
    lines += [f"and {len(skipped) - 5:,} more"] if skipped[5:] else []
    return lines[0] if len(lines) == 1 else "\n  ".join(["nothing could be read:", *lines])
