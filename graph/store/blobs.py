"""Files' redacted text and parse results, kept by blob hash and extractor version."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from msgspec import Raw, msgpack

from graph.store.database import Database
from graph.wire.sources import Pack, lines_of

Ranges = Sequence[Sequence[int]]
_KEYS_PER_READ = 500
_KEYS_REMEMBERED = 200_000


def blob_key(repo: str, *, reader: str, sha: str, language: str | None) -> str:
    return f"{repo}/{reader}/{sha}.{language or 'text'}"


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

    @cached_property
    def lines(self) -> list[str]:
        return lines_of(self.text)

    def text_of(self, qualname: str) -> str:
        return "\n".join(chain.from_iterable(self.lines[first - 1 : last] for first, last in self.outline[qualname]))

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
        rows = []
        for key, data in sorted(blobs.items()):
            parse = msgpack.decode((each := Pack.decode(data)).parse)
            row = {"key": key, "repo": repo, "skip": each.skip, "parse": parse and pack(json.dumps([2, *parse]))}
            rows.append(row | {"text": pack(each.text), "outline": pack(json.dumps(each.outline))})
        self._database.write("sources.add_blobs", rows=rows)
        self._remember(blobs)

    def get(self, keys: Iterable[str]) -> dict[str, Blob]:
        return {
            key: Blob(unpack(text), json.loads(unpack(outline)), skip)
            for key, text, outline, skip in self._database.read("sources.blobs", keys=list(set(keys)))
        }

    def tree_at(self, timeline: str, position: int) -> dict[str, str]:
        """The blob key of each file that has one."""
        return dict(self._database.read("sources.tree", timeline=timeline, position=position)[0]["files"])

    def packs(self, keys: Iterable[str]) -> Iterator[tuple[str, Pack]]:
        wanted = sorted(set(keys))
        for start in range(0, len(wanted), _KEYS_PER_READ):
            for key, *parts in self._database.read("sources.packs", keys=wanted[start : start + _KEYS_PER_READ]):
                yield key, _pack_of(*parts)

    def forget(self) -> None:
        self._present = set()

    def _remember(self, keys: Iterable[str]) -> None:
        if len(self._present) > _KEYS_REMEMBERED:
            self._present = set()
        self._present.update(keys)


def _pack_of(text: bytes, outline: bytes, parse: bytes | None, skip: str | None) -> Pack:
    fields = json.loads(unpack(parse))[1:] if parse else None
    return Pack(unpack(text), skip, json.loads(unpack(outline)), Raw(msgpack.encode(fields)))


def pack(text: str) -> bytes:
    return zlib.compress(text.encode(), 1)


def unpack(data: bytes) -> str:
    return zlib.decompress(data).decode()
