"""Clues from a report's stack traces, and from its links to lines."""

import posixpath
import re
from collections.abc import Sequence
from itertools import islice

from graph.model.ids import repo_of
from graph.query.bug_report import Report
from graph.query.context import ReadContext
from graph.query.locate.clues import Clues
from graph.query.mentions import best_files, shared_parts
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.blobs import Blob
from graph.text.path_kinds import HEADER_ENDINGS
from graph.text.stacks.frame import Frame
from graph.text.stacks.jvm import ANONYMOUS

# Folders that any project has.
_COMMON = frozenset({"src", "source", "lib", "include", "internal", "pkg", "crates", "util", "utils"})
_SOURCE_ROOT = re.compile(r"(?:.*/)?(?:kotlin|scala|groovy|src)/(.+\.(?:kt|scala|groovy))")
_SUFFIXES = {"dotnet": (".cs",), "rust": (".rs",), "native": (".cc", ".cpp", ".cxx", *HEADER_ENDINGS)}

_MOST_FRAMES = 30
_LIBRARY = re.compile(
    r"(?:.*/)?(?:site-packages|dist-packages|node_modules|[Ll]ib/python[\d.]*|gems/[^/]+-\d[^/]*|lib/ruby/[\d.]+"
    r"|vendor/[^/]+/[^/]+(?=/.+\.php$))/(.+)"
)
_LINKED_LINE = re.compile(r"#L(\d{1,7})")
_NODE_PACKAGE = re.compile(r"(?:@[^/]+/)?([^/]+)/")


def note_frames(context: ReadContext, clues: Clues, report: Report) -> None:
    for stack in report.stacks:
        ours = ((frame, file) for frame in dict.fromkeys(stack) if (file := _file_of(clues.corpus, frame)))
        placed = list(islice(ours, _MOST_FRAMES))
        blobs = context.blobs([file for _, file in placed])
        depth = 0
        for frame, file in placed:
            symbol = _symbol_of(clues.corpus, frame, file, blobs[file.id])
            where = f"{frame.function or 'line'}{f':{frame.line}' if frame.line else ''}"
            reason = f"traceback: {where}, " + (
                f"{depth} above the innermost frame here" if depth else "innermost frame here"
            )
            clues.note("traceback", symbol or file, 1 / (1 + depth / 2), reason)
            _remember_line(clues, frame, file, symbol, blobs[file.id])
            depth += not file.is_test


def note_linked_lines(context: ReadContext, clues: Clues, report: Report) -> None:
    links = list(_LINKED_LINE.finditer(report.text))[:_MOST_FRAMES]
    for link in links:
        path = report.text[max(link.start() - 300, 0) : link.start()]
        files, shared = best_files(clues.corpus.files_by_name.get(posixpath.basename(path), []), path)
        if len(files) == 1 and (shared > 1 or "/" not in files[0].path):
            frame, blob = Frame(path, int(link[1]), ""), context.blobs(files)[files[0].id]
            symbol = _symbol_of(clues.corpus, frame, files[0], blob)
            clues.note("linked_line", symbol or files[0], 1, f"the report links to line {frame.line}")
            _remember_line(clues, frame, files[0], symbol, blob)


def has_frame(corpus: Corpus, frames: Sequence[Frame]) -> bool:
    return any(_file_of(corpus, each) for each in frames)


def place_of(corpus: Corpus, frame: Frame) -> Document | None:
    """By name alone, for an old report: its symbol where that is unique in its file, or else the file."""
    file = _file_of(corpus, frame)
    named = _named(corpus, frame, file) if file else []
    return named[0] if len(named) == 1 else file


def _compiled_file(corpus: Corpus, frame: Frame) -> Document | None:
    if frame.is_runtime:
        return None
    if not frame.path:
        files = _by_name(corpus, frame)
    else:
        path = re.sub(r"^(?:\.\./)+", "", posixpath.normpath(frame.path))
        namesakes = corpus.files_by_name.get(posixpath.basename(path), [])
        files, _ = best_files([each for each in namesakes if _may_be(corpus, frame, path, each)], path)
        if len(files) > 1:
            files = [each for each in files if _agreement(corpus, frame, each)]
    return files[0] if len(files) == 1 else None


def _compiled_symbols(corpus: Corpus, frame: Frame, file: Document) -> list[Document]:
    """The file's symbols with the frame's function name whose enclosing types agree best with the frame's."""
    named = [(_shared_names(frame, each), each) for each in corpus.symbols_by_path.get(file.path, [])]
    most = max((count for count, _ in named), default=0)
    best = [each for count, each in named if count == most > 0]
    if not best and frame.scope and frame.function.lstrip("~") == frame.scope[-1]:
        # The compiler wrote this constructor or destructor.
        return _compiled_symbols(corpus, frame._replace(function=frame.scope[-1], scope=frame.scope[:-1]), file)
    if not best and file.path.endswith(".kt") and (accessor := re.fullmatch(r"[gs]et([A-Z])(\w*)", frame.function)):
        return _compiled_symbols(corpus, frame._replace(function=accessor[1].lower() + accessor[2]), file)
    return best


def _may_be(corpus: Corpus, frame: Frame, path: str, file: Document) -> bool:
    ends_file, ends_path = _ends_with(file.path, path), _ends_with(path, file.path)
    if frame.platform == "jvm":
        # The path is the package. Only Java's folders have to spell all of it.
        return ends_file or bool((inside := _SOURCE_ROOT.fullmatch(file.path)) and _ends_with(path, inside[1]))
    shared = file.path.split("/")[-shared_parts(path, file.path) : -1]
    shares_folder, agreement = not _COMMON.issuperset(shared), _agreement(corpus, frame, file)
    if frame.library:
        return ends_file and (_is_library(frame.library, file, path) or (shares_folder and agreement > 1))
    if frame.platform == "dotnet" and not (ends_path and shares_folder) and not _is_namespace_of(frame, file):
        return False
    if not (ends_file or ends_path):
        return agreement > 1 or (shares_folder and agreement > 0)
    has_no_name = not (frame.function and corpus.symbols_by_path.get(file.path))
    is_installed = path.startswith(("/usr/include/", "/usr/local/include/", "/usr/lib/"))
    return shares_folder or (not is_installed and (has_no_name or agreement > 0))


def _by_name(corpus: Corpus, frame: Frame) -> list[Document]:
    """The files for a frame without a path, as from a release build, found by its function's name."""
    named = corpus.symbols_by_name.get(frame.function.lower(), [])
    named = [each for each in named if each.path.endswith(_SUFFIXES[frame.platform]) and _is_called(frame, each)]
    files = [corpus.files[path] for path in dict.fromkeys(each.path for each in named)]
    if frame.platform == "dotnet":
        return [each for each in files if _agreement(corpus, frame, each) > 1 and _is_namespace_of(frame, each)]
    if frame.platform == "native":
        ours = [each for each in files if frame.scope[0].lower() in _words(f"{repo_of(each.id)}/{each.path}".lower())]
        # A header may only declare it.
        return [each for each in ours if posixpath.splitext(each.path)[1].startswith(".c")] or ours
    files = [each for each in files if frame.scope and _is_crate_of(frame.scope[0], each)]
    return [each for each in files if _words(each.path.removesuffix(".rs")) & set(frame.scope[1:])] or files


def _is_library(name: str, file: Document, inside: str) -> bool:
    """The package is the repo, or a folder of it: ripgrep's `crates/searcher` is published as `grep-searcher`."""
    folder = posixpath.basename(file.path.removesuffix(inside).rstrip("/")) or repo_of(file.id)
    package, folder = (re.sub(r"\.v\d+$|!", "", each).lower().replace("_", "-") for each in (name, folder))
    return package == folder or (package.endswith(f"-{folder}") and file.path != inside)


def _is_crate_of(crate: str, file: Document) -> bool:
    inside = file.path[max(f"/{file.path}".rfind("/src/"), 0) :]
    return _is_library(crate, file, inside)


def _is_namespace_of(frame: Frame, file: Document) -> bool:
    """Symbols have no namespace, but a project's folder is named after it, with or without the company."""
    namespace = [each.lower() for each in frame.scope[:-1]]
    folders = posixpath.dirname(file.path).lower()
    words = _words(f"{repo_of(file.id).lower()}/{folders}")
    if namespace[:1] in (["system"], ["microsoft"]):
        return words.issuperset(namespace[:3])
    project = next((each for each in folders.split("/") if each not in _COMMON), "")
    return not namespace or namespace[0] in words or ".".join([*namespace[1:], ""]).startswith(f"{project}.")


def _agreement(corpus: Corpus, frame: Frame, file: Document) -> int:
    """1 if the file has the function, and more if it has it in the same type."""
    symbols = _compiled_symbols(corpus, frame, file)
    return max((_shared_names(frame, each) for each in symbols if _is_called(frame, each)), default=0)


def _is_called(frame: Frame, symbol: Document) -> bool:
    """One name ends the other: a frame adds namespaces, and some leave out the type."""
    return _shared_names(frame, symbol) == min(len(frame.scope) + 1, len(_names(symbol)))


def _shared_names(frame: Frame, symbol: Document) -> int:
    pairs = list(zip(reversed([*frame.scope, frame.function]), reversed(_names(symbol)), strict=False))
    return next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))


def _names(symbol: Document) -> Sequence[str]:
    return [ANONYMOUS if each.startswith(f"{ANONYMOUS} ") else each for each in symbol.qualname.split(".")]


def _words(path: str) -> set[str]:
    return set(re.split(r"[/.-]", path))


def _ends_with(path: str, tail: str) -> bool:
    return f"/{path}".endswith(f"/{tail}")


def _file_of(corpus: Corpus, frame: Frame) -> Document | None:
    """Every library has a `utils.py`, so a file name alone is not enough."""
    if frame.platform != "script":
        return _compiled_file(corpus, frame)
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
    return _defines(corpus, file, frame.function) if is_script else _compiled_symbols(corpus, frame, file)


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
