"""Resolves each mention in a section to a symbol, a file or another section. An ambiguous name gets no link."""

import builtins
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from more_itertools import map_reduce

from graph.model.documents import Mention, Section, label_key, section_id
from graph.model.ids import is_code_id
from graph.model.origins import source_id
from graph.model.records import Confidence
from graph.query.knowledge import Knowledge
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.text.path_kinds import is_foreign
from ingest.documents.paths import ENDINGS, stem_of

_BUILT_IN = frozenset(dir(builtins))
_SEVERAL_WORDS = re.compile(r"[^\W_]_+[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_PACKAGE_FILES = ("__init__", "mod", "index")


class _Target(NamedTuple):
    id: str
    confidence: Confidence


class _CodeNames:
    """Finds the one symbol or file that a name in a document means."""

    def __init__(self, code: Corpus) -> None:
        self._code = code
        # A manual names the same things again and again.
        self._candidates = code.derived("meanings of qualified names", dict[tuple[str, ...], list[Document]])
        self._named = code.derived("symbols of exactly a name", dict[str, list[Document]])

    def find(self, mention: Mention, page: str) -> _Target | None:
        """`page` is the path of the document, or empty."""
        written = mention.written
        if mention.way == "code" and (found := self._file(written, page)):
            return found
        if "/" in written:
            return None
        parts = re.split(r"\.|::|#", written.removesuffix("()"))
        context = mention.context.split(".") if mention.context else []
        for length in range(len(context), 0, -1):
            # Only the module and the classes in it are looked in, and not the packages above.
            if found := self._qualified([*context[:length], *parts], page):
                return found
            if not context[length - 1][:1].isupper():
                break
        return self._qualified(parts, page) if parts[1:] else self._bare(parts[0], mention, page)

    def _file(self, written: str, page: str) -> _Target | None:
        path, _, inner = written.partition("::")
        if "." not in path:
            return None
        files, beside = self._code.files, posixpath.normpath(posixpath.join(posixpath.dirname(page), path))
        exact = (files.get(beside) if page else None) or files.get(posixpath.normpath(path).lstrip("/"))
        namesakes = self._code.files_by_name.get(posixpath.basename(path), [])
        endings = [each for each in namesakes if f"/{each.path}".endswith(f"/{path}")]
        if not (file := exact or (endings[0] if len(endings) == 1 and _is_own(endings[0]) else None)):
            return None
        target = f"{file.id}::{inner.replace('::', '.')}" if inner else file.id
        # A manual's `settings.py` is its reader's, whichever file of that name the repo has.
        is_sure = "/" in path or (exact and len(endings) == 1)
        return _Target(target, "certain" if is_sure else "possible") if target in self._code.documents else None

    def _qualified(self, parts: Sequence[str], page: str) -> _Target | None:
        if (key := tuple(parts)) not in self._candidates:
            self._candidates[key] = self._find_candidates(parts)
        return _one(self._candidates[key], page, "certain")

    def _find_candidates(self, parts: Sequence[str]) -> list[Document]:
        if symbols := [each for each in self._symbols_named(parts[-1]) if self._fits(parts, each)]:
            return [each for each in symbols if _full_name(each)[-len(parts) :] == list(parts)] or symbols
        endings = (f"/{'/'.join(parts)}.py", f"/{'/'.join(parts)}/__init__.py")
        packages = self._code.derived("packages by name", self._packages)
        files = [*self._code.files_by_name.get(f"{parts[-1]}.py", []), *packages.get(parts[-1], [])]
        return [each for each in files if f"/{each.path}".endswith(endings) and self._is_ours(parts, each)]

    def _packages(self) -> dict[str, list[Document]]:
        """Each `__init__.py`, by the name of its folder."""
        files = self._code.files_by_name.get("__init__.py", [])
        return dict(map_reduce(files, lambda each: posixpath.basename(posixpath.dirname(each.path))))

    def _fits(self, parts: Sequence[str], symbol: Document) -> bool:
        """A package exports what its modules define, so the written path may leave some of them out."""
        own = symbol.qualname.split(".")
        if len(parts) <= len(own):
            return own[-len(parts) :] == list(parts)
        module = iter(_full_name(symbol)[: -len(own)])
        is_inside = parts[-len(own) :] == own and all(each in module for each in parts[: -len(own)])
        return is_inside and self._is_ours(parts, symbol)

    def _is_ours(self, parts: Sequence[str], found: Document) -> bool:
        """`json.loads` is Python's, although the repo has a `shop/json.py`."""
        if parts[0] not in sys.stdlib_module_names or not found.path.endswith(".py"):
            return True
        return found.path.removeprefix("src/").removesuffix(".py").split("/")[0] == parts[0]

    def _bare(self, name: str, mention: Mention, page: str) -> _Target | None:
        if name in _BUILT_IN or name.startswith("__"):
            return None
        called = self._symbols_named(name)
        # A constructor has the name of its class.
        symbols = [each for each in called if not f".{each.qualname}".endswith(f".{name}.{name}")]
        if mention.way == "role":
            return _one([each for each in symbols if each.qualname == name], page, "certain")
        if not (found := _one(symbols, page, "certain")):
            return None
        symbol, is_compound = self._code.documents[found.id], _SEVERAL_WORDS.search(name)
        is_call = mention.written.endswith("()") and symbol.kind == "function"
        if mention.way == "prose" or not is_compound:
            is_class = symbol.kind == "class" and name[0].isupper()
            return _Target(found.id, "possible") if is_class or (is_call and symbol.qualname == name) else None
        # A field's name is often a key, an option or a column too.
        return _Target(found.id, "possible") if symbol.kind == "field" and symbol.qualname != name else found

    def _symbols_named(self, name: str) -> list[Document]:
        if name not in self._named:
            namesakes, member = self._code.symbols_by_name.get(name.lower(), []), f".{name}"
            self._named[name] = [each for each in namesakes if each.qualname == name or each.qualname.endswith(member)]
        return self._named[name]


def _one(candidates: Sequence[Document], page: str, confidence: Confidence) -> _Target | None:
    """Of several, a document means the only one in its own folder."""
    cases = [each for each in candidates if each.kind == "test"]
    own = [each for each in candidates if _is_own(each)] or cases
    own = [each for each in own if not each.path.endswith((".pyi", ".d.ts"))] or own
    if len(own) == 1:
        return _Target(own[0].id, confidence)
    folder = posixpath.dirname(page)
    near = [each for each in own if folder and each.path.startswith(f"{folder}/")]
    return _Target(near[0].id, "possible") if len(near) == 1 else None


def _is_own(document: Document) -> bool:
    return not document.is_test and not is_foreign(document.path)


def _full_name(document: Document) -> list[str]:
    module = re.split(r"[/.]", posixpath.splitext(document.path)[0])
    inner = document.qualname.split(".") if document.qualname else []
    # A file that is named after its class, as in Java, adds nothing to the name.
    is_silent = module[-1] in _PACKAGE_FILES or (module[-1:] == inner[:1] and not document.path.endswith(".py"))
    return [*(module[:-1] if is_silent else module), *inner]


class Linker:
    def __init__(self, knowledge: Knowledge, code: Corpus) -> None:
        self._knowledge = knowledge
        self._code = code
        self._names = _CodeNames(code)

    def relinked(self, sections: Iterable[Section]) -> Iterator[Section]:
        """The sections whose links are out of date, with corrected links."""
        for section in sections:
            mentions = [self._linked(section, each) for each in section.mentions]
            if mentions != section.mentions:
                yield section.model_copy(update={"mentions": mentions})

    def _linked(self, section: Section, mention: Mention) -> Mention:
        fields: dict[str, Any] = {"written": mention.written, "way": mention.way}
        fields |= {"context": mention.context} if mention.context else {}
        if (found := self._find(section, mention)) and found.id != section.id:
            fields |= {"target": found.id} | ({"confidence": "possible"} if found.confidence == "possible" else {})
        elif moved := self._moved(mention):
            fields |= {"target": moved, "confidence": "possible", "is_outdated": True}
        return Mention(**fields)

    def _find(self, section: Section, mention: Mention) -> _Target | None:
        if mention.way == "label":
            return self._labelled(section, mention.written)
        if mention.way == "page":
            return self._page(section, mention.written)
        if mention.way == "link":
            return self._link(section, mention.written)
        return self._names.find(mention, section.name if section.is_file else "")

    def _moved(self, mention: Mention) -> str | None:
        if not (target := mention.target) or not is_code_id(target):
            return None
        if target in self._code.documents:
            return target if mention.is_outdated else None
        return now if (now := self._code.history.follow(target)) in self._code.documents else None

    def _labelled(self, section: Section, label: str) -> _Target | None:
        ids = self._knowledge.ids_under(label_key(section.scope, label.lower()))
        return _Target(ids[0], "certain") if len(ids) == 1 else None

    def _page(self, section: Section, written: str) -> _Target | None:
        """A name that begins with a slash starts at the folder of `conf.py`, which is one of those above."""
        folders = [posixpath.dirname(section.name)]
        while written.startswith("/") and folders[-1].strip("/"):
            folders.append(posixpath.dirname(folders[-1]))
        paths = [posixpath.normpath(posixpath.join(each, written.lstrip("/"))) for each in reversed(folders)]
        names = (path + ending for path in paths for ending in (*ENDINGS, ".txt"))
        return next(filter(None, (self._section(section.scope, name, "") for name in names)), None)

    def _link(self, section: Section, written: str) -> _Target | None:
        path, _, anchor = written.partition("#")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(section.name), path)) if path else section.name
        name = beside.lstrip("/") if path.startswith("/") else beside
        for each in (name, *(name + ending for ending in ENDINGS)):
            if found := self._section(section.scope, each, anchor):
                return found
        if path and section.is_file and (file := self._code.files.get(name)):
            return _Target(file.id, "certain")
        # MyST writes a label as a link.
        return None if path and anchor else self._labelled(section, path or anchor)

    def _section(self, scope: str, name: str, anchor: str) -> _Target | None:
        if anchor:
            found = self._knowledge.get(section_id(scope, name, anchor.lower()))
            return _Target(found.id, "certain") if found and found.is_live else None
        first = (each for each in self._knowledge.under(source_id(scope, name), Section) if each.is_first)
        return next((_Target(each.id, "certain") for each in first), None)


def names_of_file(path: str) -> set[str]:
    """The words with which a mention of the file may end."""
    folder, name = posixpath.split(path)
    return {stem_of(name).rpartition(".")[2], *([posixpath.basename(folder)] if name == "__init__.py" else [])}
