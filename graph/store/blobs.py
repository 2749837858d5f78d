"""Files' packs, kept by blob hash and extractor version."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from operator import methodcaller
from typing import Any

from more_itertools import chunked
from msgspec import Raw, msgpack

from graph.errors import LorebaseError
from graph.model.sources import Pack, lines_of
from graph.store.database import Database
from graph.store.leases import Lease
from graph.text.fingerprints import code_of

Ranges = Sequence[Sequence[int]]
_KEYS_PER_READ = 500
_OLD_PER_BATCH = 100
_KEYS_REMEMBERED = 200_000


def blob_key(repo: str, *, reader: str, sha: str, language: str | None) -> str:
    return f"{repo}/{reader}/{sha}.{language or 'text'}"


def blob_prefix(key: str) -> str:
    """What all keys of the same repo begin with."""
    return key[: key.index("/") + 1]


def blob_sha(key: str) -> str:
    return key.split("/")[2].partition(".")[0]


def blob_language(key: str) -> str | None:
    language = key.split("/")[2].partition(".")[2]
    return None if language == "text" else language


@dataclass(frozen=True)
class Blob:
    text: str
    outline: Mapping[str, Ranges]  # each symbol's line ranges, from 1 and inclusive
    skip: str | None = None
    _code: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, pack: Pack) -> "Blob":
        return cls(pack.text, pack.outline, pack.skip)

    @cached_property
    def lines(self) -> list[str]:
        return lines_of(self.text)

    def code(self, path: str) -> list[str]:
        """Its lines without comments and docstrings, as the file at `path`."""
        if path not in self._code:
            self._code[path] = code_of(self.lines, path)
        return self._code[path]

    def text_of(self, qualname: str) -> str:
        return "\n".join(chain.from_iterable(self.lines[first - 1 : last] for first, last in self.outline[qualname]))

    def owners(self) -> list[str]:
        """By line number, the innermost symbol that encloses the line, or an empty name."""
        owners = [""] * (len(self.lines) + 1)
        spans = ((first, last, qualname) for qualname, ranges in self.outline.items() for first, last in ranges)
        for first, last, qualname in sorted(spans, key=lambda each: (each[0] - each[1], len(each[2]))):
            owners[first : last + 1] = [qualname] * len(owners[first : last + 1])
        return owners

    def symbols_at(self, line: int) -> list[str]:
        """The symbols that enclose a line, innermost first."""
        spans = [
            (last - first, -len(qualname), qualname)
            for qualname, ranges in self.outline.items()
            for first, last in ranges
            if first <= line <= last
        ]
        return [qualname for *_, qualname in sorted(spans)]


class Blobs:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Only an import deletes blobs, so an update need not ask again about each file of its tree.
        self._present: set[str] = set()

    def missing(self, keys: Iterable[str]) -> set[str]:
        if not (asked := set(keys) - self._present):
            return set()
        missing = set(self._database.read("sources.missing_blobs", keys=sorted(asked))[0]["keys"])
        self._remember(asked - missing)
        return missing

    def add(self, repo: str, blobs: Mapping[str, bytes]) -> None:
        """Stores encoded packs. A key that is known keeps what it has."""
        rows = [{"key": key, "repo": repo, "pack": data} for key, data in sorted(blobs.items())]
        self._database.write_idempotent("sources.add_blobs", rows=rows)
        self._remember(blobs)

    def get(self, keys: Iterable[str]) -> dict[str, Blob]:
        return {key: Blob.of(each) for key, each in self.packs(keys)}

    def tree_at(self, timeline: str, position: int) -> dict[str, str]:
        """The blob key of each file that has one."""
        return dict(self._database.read("sources.tree", timeline=timeline, position=position)[0]["files"])

    def packs(self, keys: Iterable[str]) -> Iterator[tuple[str, Pack]]:
        for batch in chunked(sorted(set(keys)), _KEYS_PER_READ):
            found = self._database.read("sources.packs", keys=batch)
            yield from ((key, _stored(key, data)) for key, data in found)

    def forget(self) -> None:
        self._present = set()

    def _remember(self, keys: Iterable[str]) -> None:
        if len(self._present) > _KEYS_REMEMBERED:
            self._present = set()
        self._present.update(keys)


def _stored(key: str, data: bytes) -> Pack:
    try:
        return Pack.decode(data)
    except (TypeError, ValueError) as error:
        raise LorebaseError(f"the stored file {key} is damaged. Run: lorebase verify") from error


def convert_blobs(database: Database, lease: Lease) -> None:
    """The migration to format 5. Earlier blobs have a text, an outline and a parse, the last two as JSON."""
    after = ""
    while page := database.read("sources.old_blobs", after=after, limit=_OLD_PER_BATCH):
        rows = []
        for key, text, outline, parse, skip in page:
            # One that was edited by hand stays as it is, for `verify` to name.
            with suppress(TypeError, ValueError, KeyError, zlib.error):
                # A parse began with the number of its format, and all formats had the same fields.
                fields = _old_parse(unpack(parse))[1:] if parse else None
                converted = Pack(unpack(text), skip, json.loads(unpack(outline)), Raw(msgpack.encode(fields)))
                rows.append([key, converted.encode()])
        lease.writing(methodcaller("run", "sources.convert_blobs", rows=rows))
        after = page[-1]["key"]


def _old_parse(encoded: str) -> Any:
    """A manifest's escapes could leave half a surrogate pair in it, which MessagePack cannot hold."""
    return json.loads(json.dumps(json.loads(encoded), ensure_ascii=False).encode(errors="replace"))


def pack(text: str) -> bytes:
    return zlib.compress(text.encode(), 1)


def unpack(data: bytes) -> str:
    return zlib.decompress(data).decode()
