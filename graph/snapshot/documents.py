"""A Document is the part of a version that ranking needs. A Partition groups documents that share term statistics."""

import sys
from array import array
from collections.abc import Sequence
from enum import StrEnum
from itertools import count
from typing import NamedTuple

from graph.model.records import Record
from graph.snapshot.memo import cached_property
from graph.store.facts import Content
from graph.store.timelines import record_of
from graph.text.hashing import digest


class Vocabulary(dict[str, int]):
    """Numbers terms as it meets them. It only grows, so all positions of a timeline share one."""

    def __missing__(self, term: str) -> int:
        number = self[term] = len(self)
        return number


class Past(NamedTuple):
    """What a commit or an incident adds to a document."""

    sha: str
    time: int
    parents: Sequence[str]
    touched: Sequence[str]
    moves: Sequence[str]
    symbols: Sequence[str] = ()
    tests: Sequence[str] = ()
    causes: Sequence[str] = ()  # read them with `History.causes_of`
    blamed: str | None = None  # "wholly", "partly", or None if blame has not run
    by_ticket: bool = False  # an incident that its commit's message does not tell of
    author: str = ""


class Body(str):
    """A record as JSON. It is parsed once, and the result is freed with the last snapshot that has this version."""

    @cached_property
    def record(self) -> Record:
        return record_of(self)


_LEAD_CHARS = 256
_NO_BODY = Body()
_serials = count()
_NO_PAST = Past("", 0, (), (), ())


class Document(NamedTuple):
    id: str
    kind: str
    name: str
    partition: str
    term_ids: bytes
    counts: bytes
    length: int
    path: str
    qualname: str
    is_test: bool
    summary_key: str
    unresolved: int
    blob: str | None
    skip: str | None
    error_lines: Sequence[int]
    past: Past
    text_hash: str
    body: Body  # of a record on a knowledge timeline
    keys: Sequence[str]
    signature: str
    lead: str  # the first line of the docstring of a file or a symbol
    serial: int  # a cache key for this version, unique within the process
    phrasing_keys: Sequence[str] = ()  # like `summary_key`, for a statement's phrasings
    has_language: bool = False  # of a file: whether a parser read it
    origin_marks: Sequence[str] = ()

    @property
    def vector_keys(self) -> Sequence[str]:
        return (self.summary_key, *self.phrasing_keys) if self.summary_key else ()

    @property
    def record(self) -> Record:
        """Of a document that has a body. It is shared, so never change it in place."""
        return self.body.record

    @classmethod
    def of(cls, entity_id: str, content: Content, vocabulary: Vocabulary) -> "Document":
        counts, summary = content.get("terms", {}), content.get("summary")
        return cls(
            id=entity_id,
            kind=sys.intern(content["kind"]),
            name=content["name"],
            partition=sys.intern(content["shelf"]),
            term_ids=array("i", map(vocabulary.__getitem__, counts)).tobytes(),
            counts=bytes(counts.values()),
            length=sum(counts.values()),
            path=sys.intern(content.get("path", "")),
            qualname=content.get("qualname", ""),
            is_test=content.get("is_test", False),
            summary_key="" if summary is None else digest(summary),
            unresolved=content.get("unresolved", 0),
            blob=content.get("blob"),
            skip=content.get("skip"),
            error_lines=content.get("error_lines") or (),
            past=_past_of(content) if "sha" in content else _NO_PAST,
            text_hash=content.get("text_hash", ""),
            body=Body(content["body"]) if "body" in content else _NO_BODY,
            keys=content.get("keys") or (),
            signature=content.get("signature") or "",
            lead="" if "sha" in content else (content.get("doc") or "").partition("\n")[0][:_LEAD_CHARS],
            serial=next(_serials),
            phrasing_keys=tuple(map(digest, content.get("asked_as", ()))),
            has_language=bool(content.get("language")),
            origin_marks=content.get("origin_marks") or (),
        )


def _past_of(content: Content) -> Past:
    return Past(
        sha=content["sha"],
        time=content["time"],
        parents=content.get("parents") or (),
        touched=tuple(map(sys.intern, content.get("touched", ()))),
        moves=content.get("moves") or (),
        symbols=tuple(map(sys.intern, content.get("symbols", ()))),
        tests=content.get("tests") or (),
        causes=content.get("causes") or (),
        blamed=content.get("blamed"),
        author=sys.intern(content.get("author") or ""),
    )


class Partition(StrEnum):
    SYMBOL = "symbol"
    TEST_SYMBOL = "testsymbol"
    SOURCE_FILE = "sourcefile"
    TEST_FILE = "testfile"
    OTHER_FILE = "otherfile"
    CONTRACT = "contract"
    COMMIT = "commit"
    INCIDENT = "incident"
    TICKET = "ticket"
    CLAIM = "claim"
    CONCEPT = "concept"
    RELATION = "relation"
    SECTION = "section"
    TABLE = "table"
    UNSEARCHED = "unsearched"


STATEMENTS = (Partition.CLAIM, Partition.CONCEPT, Partition.RELATION)
