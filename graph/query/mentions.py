"""The files and identifiers that a text names."""

import re
from collections.abc import Iterator, Sequence

from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document

_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,9}(?!\w)", re.ASCII)


_DOTTED = re.compile(r"[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*)*", re.ASCII)


_LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]|\w\.\w")


_INSIDE_NAME = re.compile(r"[\w.-]", re.ASCII)


_MOST_MENTIONS = 2000


def shared_parts(written: str, path: str) -> int:
    """How many trailing parts of `path` the text `written` ends with."""
    parts = path.split("/")
    for count in range(len(parts), 0, -1):
        tail = "/".join(parts[-count:])
        if written.endswith(tail) and not _INSIDE_NAME.match(written[-len(tail) - 1 : -len(tail)]):
            return count
    return 0


def best_files(files: Sequence[Document], written: str) -> tuple[list[Document], int]:
    """The files that share the most trailing parts with `written`, and the number of those parts."""
    shared = [shared_parts(written, each.path) for each in files]
    most = max(shared, default=0)
    best = [each for each, count in zip(files, shared, strict=True) if count == most > 0]
    return [each for each in best if each.path.count("/") + 1 == most] or best, most


def named_files(corpus: Corpus, text: str) -> Iterator[tuple[list[Document], float]]:
    """Works back from each extension, since a path may hold spaces, and Chinese puts none around it."""
    endings = dict.fromkeys(text[max(0, match.end() - 300) : match.end()] for match in _EXTENSION.finditer(text))
    for written in list(endings)[:_MOST_MENTIONS]:
        last = written.rpartition("/")[2][-80:]
        namesakes = [each for start in range(len(last)) for each in corpus.files_by_name.get(last[start:], ())]
        files, shared = best_files(namesakes, written)
        if files:
            in_other_folder = shared == 1 and written[: -len(files[0].name)].endswith("/")
            yield files, 0.2 if in_other_folder else 1.0


def possible_identifiers(text: str) -> dict[str, float]:
    """Each word that may be an identifier, and how sure its spelling or its surroundings make that."""
    names: dict[str, float] = {}
    for match in _DOTTED.finditer(text):
        name, before, after = match[0], text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]
        if before in ("/", "\\") or len(name) > 200:
            continue
        marked = after in ("(", "`") or before in ("`", "@", ".") or _LOOKS_LIKE_CODE.search(name)
        certainty = 1.0 if marked else 0.5 if name[0].isupper() else 0.15
        if len(name) > 2 and (name in names or len(names) < _MOST_MENTIONS):
            names[name] = max(certainty, names.get(name, 0))
    return names
