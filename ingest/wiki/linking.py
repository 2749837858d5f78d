"""Gives each mention of a section its target, by the code and the other sections as they are now."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import Any

from graph.ids import is_code_id
from graph.retrieve.corpus import Corpus
from graph.retrieve.knowledge import Knowledge
from graph.wire.origins import source_id
from graph.wire.wiki import Mention, Section, label_key, section_id
from ingest.wiki.names import Named, Names
from ingest.wiki.paths import ENDINGS, stem_of


class Linker:
    def __init__(self, knowledge: Knowledge, code: Corpus) -> None:
        self._knowledge = knowledge
        self._code = code
        self._names = Names(code)

    def relinked(self, sections: Iterable[Section]) -> Iterator[Section]:
        """Those whose links are no longer right, with the right ones."""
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

    def _find(self, section: Section, mention: Mention) -> Named | None:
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

    def _labelled(self, section: Section, label: str) -> Named | None:
        ids = self._knowledge.ids_under(label_key(section.scope, label.lower()))
        return Named(ids[0], "certain") if len(ids) == 1 else None

    def _page(self, section: Section, written: str) -> Named | None:
        """A name that begins with a slash starts at the folder of `conf.py`, which is one of those above."""
        folders = [posixpath.dirname(section.name)]
        while written.startswith("/") and folders[-1].strip("/"):
            folders.append(posixpath.dirname(folders[-1]))
        paths = [posixpath.normpath(posixpath.join(each, written.lstrip("/"))) for each in reversed(folders)]
        names = (path + ending for path in paths for ending in (*ENDINGS, ".txt"))
        return next(filter(None, (self._section(section.scope, name, "") for name in names)), None)

    def _link(self, section: Section, written: str) -> Named | None:
        path, _, anchor = written.partition("#")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(section.name), path)) if path else section.name
        name = beside.lstrip("/") if path.startswith("/") else beside
        for each in (name, *(name + ending for ending in ENDINGS)):
            if found := self._section(section.scope, each, anchor):
                return found
        if path and section.is_file and (file := self._code.files.get(name)):
            return Named(file.id, "certain")
        # MyST writes a label as a link.
        return None if path and anchor else self._labelled(section, path or anchor)

    def _section(self, scope: str, name: str, anchor: str) -> Named | None:
        if anchor:
            found = self._knowledge.get(section_id(scope, name, anchor.lower()))
            return Named(found.id, "certain") if found and found.is_live else None
        first = (each for each in self._knowledge.under(source_id(scope, name), Section) if each.is_first)
        return next((Named(each.id, "certain") for each in first), None)


def names_of_file(path: str) -> set[str]:
    """What a mention of it may end with."""
    folder, name = posixpath.split(path)
    return {stem_of(name).rpartition(".")[2], *([posixpath.basename(folder)] if name == "__init__.py" else [])}
