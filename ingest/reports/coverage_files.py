"""Reads coverage: coverage.py's data file and JSON, LCOV, Go's profiles, and JaCoCo's and Cobertura's XML."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import PurePath
from xml.etree.ElementTree import ParseError

from defusedxml.ElementTree import fromstring

from graph.model.coverage import CoverageUpload, CoveredFile, places_in
from graph.model.files import ReadOptions
from graph.model.index import Skipped
from ingest.sources.reader import Content, Reader, Upload
from ingest.text.decoding import decode

HEAD_BYTES = 65_536
# A path, a context, and the lines that ran in it. A file that was measured and never ran has no lines.
Ran = tuple[str, str, Iterable[int]]
_GO_BLOCK = re.compile(r"(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)")
_LAST_LINE = 2_000_000


def is_data_file(head: bytes) -> bool:
    """Whether it begins as coverage.py's database does."""
    return head.startswith(b"SQLite format 3\0") and b"coverage_schema" in head


def _data_file(data: bytes) -> Iterator[Ran]:
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(data)
        if database.execute("SELECT 1 FROM sqlite_master WHERE type = 'view'").fetchone():
            raise ValueError("it has views, which coverage.py never writes")
        paths = dict(database.execute("SELECT id, path FROM file"))
        contexts = dict(database.execute("SELECT id, context FROM context"))
        yield from ((path, "", ()) for path in paths.values())
        for file, context, bits in database.execute("SELECT file_id, context_id, numbits FROM line_bits"):
            yield paths[file], contexts[context], places_in(int.from_bytes(bits, "little"))
        # With branch coverage it keeps arcs. A negative end stands for entering or leaving a function.
        for file, context, *ends in database.execute("SELECT file_id, context_id, fromno, tono FROM arc"):
            yield paths[file], contexts[context], [each for each in ends if each > 0]


def _json(text: str, _: str) -> Iterator[Ran]:
    for path, file in json.loads(text)["files"].items():
        yield path, "", file["executed_lines"]
        for line, contexts in file.get("contexts", {}).items():
            yield from ((path, each, [int(line)]) for each in contexts)


def _lcov(text: str, label: str) -> Iterator[Ran]:
    path, context = None, label
    for kind, _, value in (each.strip().partition(":") for each in text.splitlines()):
        if kind == "TN":
            context = value or label
        elif kind == "SF":
            yield (path := value), context, ()
        elif kind == "end_of_record":
            path = None
        elif kind == "DA" and path:
            line, count = value.split(",")[:2]
            yield path, context, [int(line)] if float(count) > 0 else ()
    if path:
        raise ValueError("its last record is cut off")


def _go(text: str, label: str) -> Iterator[Ran]:
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if block := _GO_BLOCK.fullmatch(line):
            yield block[1], label, [int(block[2])] if int(block[4]) else ()
        elif line and not line.startswith("mode:"):
            raise ValueError(f"line {number} is no block of a profile")


def _xml(text: str, label: str) -> Iterator[Ran]:
    root = fromstring(text.lstrip())
    # A report sums its sessions, so only that of a single session tells what one test ran.
    sessions = {each.get("id", "") for each in root.iter("sessioninfo")}
    if len(sessions) == 1 and not label:
        (label,) = sessions
    for package in root.iter("package"):
        for file in package.findall("sourcefile"):
            lines = [int(each.attrib["nr"]) for each in file.iter("line") if int(each.get("ci", 0))]
            yield f"{package.get('name')}/{file.get('name')}", label, lines
        for file in package.findall("classes/class"):
            lines = [int(each.attrib["number"]) for each in file.iter("line") if float(each.get("hits", 0))]
            yield file.attrib["filename"], label, lines


_FORMATS: dict[str, Callable[[str, str], Iterator[Ran]]] = {
    r'\{(?=.*"show_contexts"|.*"executed_lines")\s*"(?:meta|files)"': _json,
    r"(?:#[^\n]*\s+|TN:[^\n]*\s+)*+SF:": _lcov,
    r"mode: (?:set|count|atomic)\s": _go,
    r"(?:<[?!][^>]*>\s*)*+<(?:report\b.*<(?:sessioninfo|package|group)\b|coverage\b[^>]*\bline-rate=)": _xml,
}


def _format_of(data: bytes) -> Callable[[str, str], Iterator[Ran]] | None:
    head = data[:HEAD_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").decode("latin-1")
    return next((read for start, read in _FORMATS.items() if re.match(start, head, re.DOTALL)), None)


def _ran_in(file: Content) -> Iterator[Ran]:
    if is_data_file(file.data[:HEAD_BYTES]):
        return _data_file(file.data)
    if not (read := _format_of(file.data)):
        raise ValueError("it is in none of the formats of coverage.py, LCOV, Go, JaCoCo and Cobertura")
    if not isinstance(text := decode(file.data), str):
        raise ValueError(text.reason)
    # A format without contexts tells of one test if its file is named after that test.
    name = PurePath(file.name).stem
    return read(text, name if re.search(r"(?i)(?:test|spec|example|fuzz).{2}|.(?:test|spec)|(?-i:IT$)", name) else "")


def _test_of(context: str) -> str:
    """Without pytest-cov's phase, a case's parameters, and the label of the whole run, which goes first."""
    return re.sub(r"\|(?:setup|run|teardown)$|\[.*", "", context, flags=re.DOTALL).rpartition("|")[2]


def _read(files: Sequence[Content], _: ReadOptions) -> Iterator[Upload | Skipped]:
    contexts: dict[str, int] = {}
    # By path and line, a bit for each context.
    hits: defaultdict[str, defaultdict[int, int]] = defaultdict(lambda: defaultdict(int))
    names = []
    for file in files:
        own: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        try:
            for path, context, lines in _ran_in(file):
                own[path.replace("\\", "/"), context].update(map(int, lines))
            if not own:
                raise ValueError("it measured no file")
            if any(not 0 <= line <= _LAST_LINE for lines in own.values() for line in lines):
                raise ValueError("a line's number is out of range")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ParseError, sqlite3.Error) as error:
            yield Skipped(path=file.name, reason=f"not a readable coverage report: {str(error)[:200]}")
            continue
        names.append(file.name)
        for (path, context), lines in own.items():
            bit, by_line = 1 << contexts.setdefault(_test_of(str(context or "")), len(contexts)), hits[path]
            for line in lines:
                by_line[line] |= bit
    sets: dict[int, int] = {}
    covered = [
        CoveredFile(path=path, lines=[(line, sets.setdefault(bits, len(sets))) for line, bits in sorted(lines.items())])
        for path, lines in sorted(hits.items())
    ]
    if covered:
        upload = CoverageUpload(contexts=list(contexts), sets=list(map(places_in, sets)), files=covered)
        yield Upload("ingest/coverage", upload, reports=names)


COVERAGE = Reader(
    "coverage",
    (".lcov", ".coverprofile"),
    lambda file: is_data_file(file.data[:HEAD_BYTES]) or _format_of(file.data) is not None,
    _read,
)
