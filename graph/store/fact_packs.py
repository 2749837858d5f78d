"""All that one file or commit states over a run of Steps, as the properties of one FactPack node.

Three properties are zlib-compressed MessagePack, so that a reader unpacks only what it needs:
- `contents`: a map for the owner and for each of its symbols, with the fields of `facts.StoredVersion`;
- `terms`: for each of those, in the same order, a map from a search term to its count;
- `links`: a list for each edge, with the fields of `facts.Edge`.
"""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import msgpack

from graph.store.facts import OPEN, Edge, StoredVersion, version_key

Pack = Mapping[str, Any]
# Fields of the owner's content that Cypher reads. `_COPIED` are properties as well, and `_MOVED` are properties only.
_COPIED = ("bundle", "path", "blob")
_MOVED = ("ports", "ports_of", "surface", "surface_of")
_PACKED_APART = frozenset({"terms", *_MOVED})
_BUCKET_CHARS = 1000
_COMMIT = re.compile(r"([^:@]+@)(?:fix-)?(\w{1,12})")


def encode(value: object) -> bytes:
    return zlib.compress(msgpack.encode(value), 1)


def decode(data: bytes) -> Any:
    return msgpack.decode(zlib.decompress(data))


def bucket_of(entity_id: str) -> str:
    """A key that an id shares with its owning file or commit, to find its pack by. Several owners may share one."""
    if commit := _COMMIT.match(entity_id):
        return commit[1] + commit[2]
    return entity_id.partition("::")[0].rstrip(":")[:_BUCKET_CHARS]


def packed(
    owner: str, versions: Sequence[Mapping[str, Any]], links: Iterable[Edge], *, timeline: str, frm: int, to: int = OPEN
) -> dict[str, Any]:
    """The properties of a FactPack, without its seal."""
    own = next((each for each in versions if each["id"] == owner), {})
    return {
        "key": version_key(owner, frm),
        "owner": owner,
        "bucket": bucket_of(owner),
        "timeline": timeline,
        "frm": frm,
        "to": to,
        **{name: own[name] for name in (*_COPIED, *_MOVED) if name in own},
        "contents": encode([{name: each[name] for name in each if name not in _PACKED_APART} for each in versions]),
        "terms": encode([each.get("terms", {}) for each in versions]),
        "links": encode(sorted(links, key=lambda edge: (edge.source, edge.type, edge.target, edge.confidence))),
    }


def versions_in(pack: Pack) -> list[StoredVersion]:
    """With the terms, ports and surface, where those properties were read."""
    versions = decode(pack["contents"])
    if pack.get("terms"):
        for version, terms in zip(versions, decode(pack["terms"]), strict=True):
            version["terms"] = terms
    if moved := {name: pack[name] for name in _MOVED if pack.get(name)}:
        next(each for each in versions if each["id"] == pack["owner"]).update(moved)
    return list(versions)


def links_in(pack: Pack) -> set[Edge]:
    return set(map(Edge._make, decode(pack["links"])))
