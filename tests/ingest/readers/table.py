"""Every reader of users' files and text, called as the product calls it, with valid samples by their names."""

import io
import json
import zipfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from api.agents.config import Config
from api.inputs import decoded, structured_file
from evolve.eval.cases import read_cases
from evolve.eval.questions.gold import calibrated
from graph.errors import BadInput
from graph.model.files import ReadOptions
from graph.model.govern import Ingested
from graph.model.sources import lines_of
from graph.query.bug_report import Report
from graph.text.diffs.unified import read_diff
from graph.text.fingerprints import code_of
from graph.text.redaction import redact
from graph.text.spoken_secrets import redact_spoken
from graph.text.stacks.parse import read_stacks
from ingest.code.languages import language_of
from ingest.code.resolver import Resolver
from ingest.data.duck import FlatFiles
from ingest.data.schemas.following import in_mapper
from ingest.data.schemas.reading import read_schema
from ingest.documents.storing import read_documents
from ingest.files import File, ingest_files
from ingest.git.content import readable_text
from ingest.reports.junit import read_junit
from ingest.study.facts import spans_in
from ingest.text.decoding import Skip
from tests.ingest.code.trees import sent
from tests.ingest.readers import samples


class Reader(NamedTuple):
    read: Callable[[str, bytes], object]
    samples: Mapping[str, str]
    lines: Callable[[object], Iterable[int]] = lambda _: ()  # those that a result points at, from 1
    examples: int = 40


def ingested(name, data, beside=None):
    """All that `ingest` would store, and what it skips."""
    stored = []

    def keep(*things):
        stored.extend(things)
        return Ingested(revision=0, read=0, skipped=[], changes=[], notes=[])

    def store(upload):
        request = _sent(upload.request)
        for source in [*getattr(request, "extractions", ()), *getattr(request, "metrics", ())]:
            source.text = source.text.rstrip("\n")  # It is kept as it was written.
        return keep(request)

    files = {path: text.encode() for path, text in (beside or {}).items()} | {name: data}
    result = ingest_files(
        [File(*each) for each in files.items()],
        ReadOptions(),
        store_reports=lambda reports: keep(*(case for each in reports for case in read_junit(each.text))),
        store_tickets=lambda deliveries: keep(*map(_sent, deliveries)),
        store_traces=lambda upload: keep(_sent(upload)),
        store=store,
    )
    assert all(each.reason for each in _sent(result).skipped)
    return [*stored, *result.skipped]


def workbook_with(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (samples.WORKBOOK | parts).items():
            archive.writestr(name, data)
    return out.getvalue()


def _sent(model):
    """What a reader accepts must also pass the wire."""
    return type(model).model_validate(json.loads(model.model_dump_json(exclude_unset=True)))


def _indexed_text(name, data):
    if isinstance(text := readable_text(data, language_of(name)), Skip):
        raise BadInput(text.reason)
    return text


def _document(name, data):
    text = _indexed_text(name, data)
    (read,) = read_documents({name: text}, "shop", are_files=True)
    quotes = [one.quote for each in read.extraction.findings for one in each.statement.evidence]
    assert all(each in text for each in (*quotes, *(section.text for section in read.sections)))
    return read


def _code(name, data):
    """Not through `packed`, which would hide a fault behind a skip."""
    parsed = sent(_indexed_text(name, data), language_of(name))
    return parsed, Resolver().update({name: parsed})[name]


def _code_lines(result):
    parsed, links = result
    ranges = (line for symbol in parsed.symbols for each in symbol.ranges for line in each)
    return [
        *ranges,
        *parsed.error_lines,
        *(each.line for each in (links.ports.ends if links.ports else ()) if each.line),
    ]


def _code_facts(name, data):
    lines = lines_of(_indexed_text(name, data))
    return [(kind, lines[first - 1].strip()) for kind, first, _ in spans_in(lines, code_of(lines, name))]


def _mapper(name, data):
    statements = list(in_mapper("shop", name, _indexed_text(name, data)))
    return statements, read_schema(statements, [])


def _report(name, data):
    report = Report.of(decoded(data, name))
    return report.parts, report.weights.tolist(), read_stacks(report.text)


def _secrets(name, data):
    text = decoded(data, name)
    assert redact(text).count("\n") == text.count("\n")
    return redact_spoken(text, after="What is the password?").split()


def _on_disk(read):
    def from_file(name, data):
        with TemporaryDirectory() as folder:
            (path := Path(folder, name)).write_bytes(data)
            return read(path)

    return from_file


def _delimited(path):
    with closing(FlatFiles([path], timeout=60)) as database:
        return database.tables(), database.rows(f"from {path.stem}")


def _settings(path):
    config = Config(path, allows_comments=True)
    config.get(("servers",), dict)
    config.put(("servers", "lorebase"), {"command": "lorebase"})
    config.drop(("servers", "lorebase"))
    return config.get((), dict)


READERS = {
    "tickets in CSV": Reader(ingested, samples.TICKET_TABLES),
    "tickets in JSON": Reader(ingested, samples.TICKET_OBJECTS, examples=100),
    "tickets in xlsx": Reader(
        lambda name, data: ingested("a.xlsx", workbook_with({name: data})), samples.SHEET, examples=30
    ),
    "JUnit": Reader(ingested, samples.JUNIT),
    "OTLP": Reader(ingested, samples.OTLP),
    "documents": Reader(_document, samples.DOCUMENTS, examples=80),
    "skills and rules": Reader(ingested, samples.FOR_AGENTS),
    "chats": Reader(ingested, samples.CHATS),
    "SQL": Reader(ingested, samples.SQL),
    "dbt": Reader(partial(ingested, beside=samples.DBT), samples.DBT, examples=25),
    "dbt with metrics on models": Reader(
        partial(ingested, beside=samples.DBT_ON_MODELS),
        {"models/rides.yml": samples.DBT_ON_MODELS["models/rides.yml"]},
        examples=10,
    ),
    "MyBatis": Reader(_mapper, samples.MAPPER, lambda result: (each.line for each in result[0]), examples=30),
    "delimited data": Reader(_on_disk(_delimited), samples.DATA, examples=6),
    "code": Reader(_code, samples.CODE, _code_lines, examples=150),
    "manifests and contracts": Reader(_code, samples.MANIFESTS, _code_lines, examples=100),
    "code facts": Reader(_code_facts, samples.RULES, examples=60),
    "diffs": Reader(lambda name, data: read_diff(decoded(data, name)), samples.DIFFS),
    "bug reports": Reader(_report, samples.REPORTS),
    "secrets": Reader(_secrets, samples.SECRETS),
    "proposals": Reader(_on_disk(lambda path: structured_file(str(path))), samples.PROPOSALS),
    "gold questions": Reader(
        _on_disk(lambda path: calibrated(structured_file(str(path)), path.name, None)), samples.QUESTIONS
    ),
    "eval cases": Reader(_on_disk(read_cases), samples.CASES),
    "clients' settings": Reader(_on_disk(_settings), samples.SETTINGS),
}
