"""Clues from what a report names: paths, modules and symbols."""

import math
import posixpath
import re
from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from more_itertools import map_reduce

from graph.query.bug_report import Report
from graph.query.locate.clues import Clues
from graph.query.lookup import named_exactly
from graph.query.mentions import best_files, named_files, possible_identifiers
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document

_MODULE_SUFFIXES, _PACKAGE_FILES = (".py", ".rs"), ("__init__.py", "mod.rs")
# As in `Pool::take`, `pool->take` and `Pool#take`.
_MEMBER_SIGN = re.compile(r"(?<=\w)(?:::|->|#)(?=[A-Za-z_])")
_MOST_NAMESAKES = 20
# In these languages a file bears its class's name.
_CLASS_FILE_SUFFIXES = (".java", ".kt", ".scala", ".cs", ".php", ".swift", ".vue", ".svelte")
NAMED = ("named_in_title", "named_in_prose", "named_in_code")


def note_mentions(clues: Clues, report: Report) -> None:
    parts = report.parts
    outside_traces = "\n".join(parts[each] for each in ("prose", "code", "error")).replace("\\", "/")
    for files, certainty in named_files(clues.corpus, outside_traces):
        _note_all(clues, "named_path", files, certainty, "the report names this file")
    texts = (report.title, parts["prose"], f"{parts['code']}\n{parts['error']}")
    for signal, text in zip(NAMED, texts, strict=True):
        for name, certainty in possible_identifiers(_MEMBER_SIGN.sub(".", text)).items():
            _note_name(clues, signal, name, certainty)


def _note_name(clues: Clues, signal: str, name: str, strength: float) -> None:
    parts = name.split(".")
    for end in range(len(parts), 0, -1):
        modules = _modules(clues.corpus, parts[:end]) if end > 1 else []
        # A sample of code imports modules that have nothing to do with the bug.
        if signal != "named_in_code":
            _note_all(clues, "named_module", modules, strength * end / len(parts), f"the report names {name}")
        if symbols := _symbols(clues.corpus, parts[:end]) or _class_files(clues.corpus, parts[:end]):
            share = 1.0 if end == len(parts) or not symbols[0].qualname else 0.5
            _note_all(clues, signal, symbols, strength * share, f"the report names {'.'.join(parts[:end])}")
        if modules:
            return


def _class_files(corpus: Corpus, parts: Sequence[str]) -> list[Document]:
    namesakes = [each for end in _CLASS_FILE_SUFFIXES for each in corpus.files_by_name.get(parts[-1] + end, ())]
    return best_files(namesakes, "/".join(parts) + namesakes[0].name[len(parts[-1]) :])[0] if namesakes else []


def _modules(corpus: Corpus, parts: Sequence[str]) -> list[Document]:
    packages = corpus.derived("packages by name", partial(_packages, corpus)).get(parts[-1], ())
    files = (file for end in _MODULE_SUFFIXES for file in corpus.files_by_name.get(parts[-1] + end, ()))
    tails = tuple("/" + "/".join(parts) + end for end in (*_MODULE_SUFFIXES, *(f"/{x}" for x in _PACKAGE_FILES)))
    return sorted((each for each in (*files, *packages) if _module_path(each).endswith(tails)), key=attrgetter("path"))


def _packages(corpus: Corpus) -> dict[str, list[Document]]:
    """The files that stand for their folders, by the folder's name."""
    files = (file for name in _PACKAGE_FILES for file in corpus.files_by_name.get(name, ()))
    return map_reduce(files, lambda each: posixpath.basename(posixpath.dirname(each.path)))


def _module_path(file: Document) -> str:
    """A crate's name leaves out its `src`, and has `_` where its folder has `-`."""
    path = f"/{file.path}"
    return path.replace("/src/", "/").replace("-", "_") if path.endswith(".rs") else path


def _symbols(corpus: Corpus, parts: Sequence[str]) -> list[Document]:
    """The symbols with the last name, narrowed by the class or the folder that the name before it may be."""
    symbols = _called(corpus, parts[-1]) if parts[-1].lower() in corpus.symbols_by_name else []
    if len(parts) > 1:
        owner = parts[-2].lower()
        members = [each for each in symbols if f".{each.qualname.lower()}".endswith(f".{owner}.{parts[-1].lower()}")]
        return members or [each for each in symbols if owner in re.split("[/.]", each.path.lower())] or symbols
    return symbols


def _called(corpus: Corpus, name: str) -> list[Document]:
    """The symbols of that name.

    Cached, since thousands are called `name` or `get` and most reports have those words.
    """
    known = corpus.derived("symbols that a word means", dict[str, list[Document]])
    if name not in known and (symbols := named_exactly(corpus, name)):
        known[name] = [each for each in symbols if not each.is_test] or [
            each for each in symbols if each.kind == "test"
        ]
    return known.get(name, [])


def _note_all(clues: Clues, signal: str, documents: Sequence[Document], strength: float, reason: str) -> None:
    if len(documents) <= _MOST_NAMESAKES:
        for document in documents:
            clues.note(signal, document, strength / math.sqrt(len(documents)), reason)
