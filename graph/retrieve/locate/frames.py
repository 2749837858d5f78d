"""Clues from a report's tracebacks, and from its links to lines."""

import posixpath
import re
from collections.abc import Sequence
from itertools import islice

from graph.ids import repo_of
from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document
from graph.retrieve.locate.clues import Clues
from graph.retrieve.locate.compiled_frames import compiled_file, compiled_symbols
from graph.retrieve.locate.mentions import best_files
from graph.retrieve.locate.report import Report
from graph.retrieve.reading import Reading
from graph.retrieve.stacks.frame import Frame
from graph.store.blobs import Blob

_MOST_FRAMES = 30
_LIBRARY = re.compile(r"(?:.*/)?(?:site-packages|dist-packages|node_modules|[Ll]ib/python[\d.]*)/(.+)")
_LINKED_LINE = re.compile(r"#L(\d{1,7})")
_NODE_PACKAGE = re.compile(r"(?:@[^/]+/)?([^/]+)/")


def note_frames(reading: Reading, clues: Clues, report: Report) -> None:
    for stack in report.stacks:
        ours = ((frame, file) for frame in dict.fromkeys(stack) if (file := _file_of(clues.corpus, frame)))
        placed = list(islice(ours, _MOST_FRAMES))
        blobs = reading.blobs([file for _, file in placed])
        depth = 0
        for frame, file in placed:
            symbol = _symbol_of(clues.corpus, frame, file, blobs[file.id])
            where = f"{frame.function or 'line'}{f':{frame.line}' if frame.line else ''}"
            reason = f"traceback: {where}, " + (
                f"{depth} above the innermost frame here" if depth else "innermost frame here"
            )
            clues.note("traceback", symbol or file, 1 / (1 + depth / 2), reason)
            clues.note("innermost", symbol or file, float(not depth), reason)
            _remember_line(clues, frame, file, symbol, blobs[file.id])
            depth += not file.is_test


def has_frame(corpus: Corpus, frames: Sequence[Frame]) -> bool:
    return any(_file_of(corpus, each) for each in frames)


def note_linked_lines(reading: Reading, clues: Clues, report: Report) -> None:
    links = list(_LINKED_LINE.finditer(report.text))[:_MOST_FRAMES]
    for link in links:
        path = report.text[max(link.start() - 300, 0) : link.start()]
        files, shared = best_files(clues.corpus.files_by_name.get(posixpath.basename(path), []), path)
        if len(files) == 1 and (shared > 1 or "/" not in files[0].path):
            frame, blob = Frame(path, int(link[1]), ""), reading.blobs(files)[files[0].id]
            symbol = _symbol_of(clues.corpus, frame, files[0], blob)
            clues.note("linked_line", symbol or files[0], 1, f"the report links to line {frame.line}")
            _remember_line(clues, frame, files[0], symbol, blob)


def _file_of(corpus: Corpus, frame: Frame) -> Document | None:
    """Every library has a `utils.py`, so a file name alone is not enough."""
    if frame.platform != "script":
        return compiled_file(corpus, frame)
    files, shared = best_files(corpus.files_by_name.get(posixpath.basename(frame.path), []), frame.path)
    if library := _LIBRARY.fullmatch(frame.path):
        inside = library[1]
        # A Python package's folder lies in its repo. A Node package's folder is the repo.
        if "node_modules/" in frame.path and (package := _NODE_PACKAGE.match(inside)):
            ours = _file_of(corpus, frame._replace(path=inside[package.end() :]))
            is_namesake = ours and repo_of(ours.id).lower() == package[1].lower()
            if ours and (is_namesake or (shared > 1 and _defines(corpus, ours, frame.function))):
                return ours
        files = [each for each in files if shared > inside.count("/")]
        files = [each for each in files if shared > 1 or _defines(corpus, each, frame.function)]
    elif shared < 2 or len(files) > 1:
        exact = [each for each in files if f"/{frame.path}".endswith(f"/{each.path}") and not frame.function]
        given_alone = files if "/" not in frame.path else []
        candidates = files or _compiled_from(corpus, frame.path)
        files = [each for each in candidates if _defines(corpus, each, frame.function)] or exact or given_alone
    return files[0] if len(files) == 1 else None


def _compiled_from(corpus: Corpus, path: str) -> list[Document]:
    stem, extension = posixpath.splitext(posixpath.basename(path))
    sources = (".ts", ".tsx") if extension in (".js", ".mjs", ".cjs") else ()
    return [each for source in sources for each in corpus.files_by_name.get(stem + source, [])]


def _defines(corpus: Corpus, file: Document, function: str) -> list[Document]:
    return [each for each in corpus.symbols_by_path.get(file.path, []) if each.name == function]


def _named(corpus: Corpus, frame: Frame, file: Document) -> list[Document]:
    is_script = frame.platform == "script"
    return _defines(corpus, file, frame.function) if is_script else compiled_symbols(corpus, frame, file)


def _symbol_of(corpus: Corpus, frame: Frame, file: Document, blob: Blob) -> Document | None:
    """By name first: the report's line numbers may be those of another version."""
    if frame.function:
        named = _named(corpus, frame, file)
        return min(named, key=lambda each: _distance(blob.outline[each.qualname], frame.line or 0), default=None)
    symbols = {each.qualname: each for each in corpus.symbols_by_path.get(file.path, []) if each.kind != "field"}
    return next((symbols[name] for name in blob.symbols_at(frame.line or 0) if name in symbols), None)


def _remember_line(clues: Clues, frame: Frame, file: Document, symbol: Document | None, blob: Blob) -> None:
    # A function that the file no longer has says that the line is of another version.
    is_outdated = frame.function and blob.outline
    ranges = blob.outline[symbol.qualname] if symbol else [] if is_outdated else [(1, len(blob.lines))]
    if frame.line and ranges and not _distance(ranges, frame.line):
        for document in filter(None, (symbol, file)):
            clues.lines.setdefault(document.id, frame.line)


def _distance(ranges: Sequence[Sequence[int]], line: int) -> int:
    return min(max(first - line, line - last, 0) for first, last in ranges)


def place_of(corpus: Corpus, frame: Frame) -> Document | None:
    """By name alone, for an old report: its symbol where that is unique in its file, or else the file."""
    file = _file_of(corpus, frame)
    named = _named(corpus, frame, file) if file else []
    return named[0] if len(named) == 1 else file
