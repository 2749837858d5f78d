"""Reads the content that code and records had at any position of their timeline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, cast

from cypher.catalog import queries
from graph.model.ids import code_timeline, is_code_id, repo_of
from graph.store.database import Database
from graph.store.fact_packs import bucket_of, decode, links_in, versions_in
from graph.store.facts import Bundle, Content, Edge, Identity, StoredVersion, is_code_timeline


class Changes(NamedTuple):
    removed: list[str]
    added: Iterable[StoredVersion]  # with their terms; to be read once


class Span(NamedTuple):
    """A version, and the position at which it ends."""

    version: StoredVersion
    timeline: str
    to: int


class Versions:
    """`at` maps each timeline that a read may see to its position."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def changes(self, timeline: str, *, base: int, position: int) -> Changes:
        """What turns the versions at `base` into those at `position`, which may be earlier. Nothing is at 0."""
        after, until = sorted((base, position))
        appeared, vanished = ("opened", "closed") if position > base else ("closed", "opened")
        old_nodes = self._between(vanished, timeline, after, until) if base else []
        new_nodes = self._between(appeared, timeline, after, until, terms=True)
        new: Iterable[StoredVersion] = (each for node in new_nodes for each in _versions_of(node))
        if not (old := {(each["id"], each["frm"]) for node in old_nodes for each in _versions_of(node)}):
            return Changes([], new)
        # A pack repeats the symbols of its file that did not change.
        listed = {(each["id"], each["frm"]): each for each in new}
        removed = [entity_id for entity_id, _ in old - listed.keys()]
        return Changes(removed, [each for key, each in listed.items() if key not in old])

    def link_changes(self, timeline: str, *, base: int, position: int) -> tuple[Iterator[Edge], Iterator[Edge]]:
        """The edges of the files that differ between two positions: as they are at `base`, and at `position`."""
        after, until = sorted((base, position))
        opened, closed = self._database.read("versions.file_links", timeline=timeline, after=after, until=until)[0]
        old, new = (closed, opened) if position > base else (opened, closed)
        return chain.from_iterable(map(links_in, old)), chain.from_iterable(map(links_in, new))

    def opened(self, timeline: str, *, after: int, until: int) -> Iterator[Span]:
        """The versions that began in that range, without their terms. One that several packs hold comes with each."""
        for node in self._between("opened", timeline, after, until, alive_at=after):
            yield from (Span(each, timeline, node["to"]) for each in _versions_of(node) if each["frm"] > after)

    def touched(self, timeline: str, *, after: int, until: int) -> Iterator[StoredVersion]:
        """The versions of records that began or ended in that range."""
        for which in ("opened", "closed"):
            for node in self._between(which, timeline, after, until, alive_at=after):
                yield from _versions_of(node)

    def touched_code(self, timeline: str, *, after: int, until: int) -> set[str]:
        """The ids in the packs that began or ended in that range, with the sources of their links."""
        ids: set[str] = set()
        for which in ("opened", "closed"):
            for pack in self._between(which, timeline, after, until, alive_at=after, links=True):
                ids.update((each["id"] for each in versions_in(pack)), (edge.source for edge in links_in(pack)))
        return ids

    def at(self, ids: Iterable[str], at: Mapping[str, int]) -> dict[str, StoredVersion]:
        """Without their terms. An id that has no version there is left out."""
        if not (wanted := set(ids)):
            return {}
        code = set(filter(is_code_id, wanted))
        buckets = {(bucket_of(each), at.get(code_timeline(repo_of(each)), 0)) for each in code}
        packs, records = self._database.read("versions.at", packs=list(buckets), records=list(wanted - code), at=at)[0]
        return {each["id"]: each for node in (*packs, *records) for each in _versions_of(node) if each["id"] in wanted}

    def bundles(self, files: Sequence[str], position: int) -> dict[str, Bundle]:
        """By id, what files of one repo state at a position, without search terms."""
        asked = [[bucket_of(each), each] for each in files]
        packs = self._database.read("versions.of_files", files=asked, position=position)[0]["packs"] if files else []
        return {pack["owner"]: _bundle_of(pack) for pack in packs}

    def history(self, entity_id: str, at: Mapping[str, int]) -> list[Span]:
        """Every version that had begun by then, oldest first. One that still held then has some later end."""
        if is_code_id(entity_id):
            nodes = self._database.read("versions.packs_of", bucket=bucket_of(entity_id), at=at)
        else:
            nodes = self._database.read("versions.of_record", id=entity_id, at=at)
        spans = {
            each["frm"]: Span(each, node["timeline"], node["to"])
            for (node,) in nodes
            for each in _versions_of(node)
            if each["id"] == entity_id
        }
        return list(spans.values())

    def ports(self, repo: str, position: int) -> dict[str, str]:
        """By path, the JSON of each file that has ports."""
        return dict(sorted(self._database.read("versions.ports", repo=repo, position=position)[0]["rows"]))

    def surfaces(self, repo: str, position: int) -> dict[str, str]:
        return dict(sorted(self._database.read("versions.surfaces", repo=repo, position=position)[0]["rows"]))

    def _between(self, which: str, timeline: str, after: int, until: int, **options: int) -> list[dict[str, Any]]:
        text = queries()[f"versions.{which}"].replace(
            "_LABEL_", "FactPack" if is_code_timeline(timeline) else "Version"
        )
        place = {"timeline": timeline, "after": after, "until": until}
        found = self._database.query(text, place | {"alive_at": until, "terms": False, "links": False} | options)
        return [node for (node,) in found]


def _bundle_of(pack: dict[str, Any]) -> Bundle:
    bundle = Bundle(edges=links_in(pack))
    for each in versions_in(pack):
        label = {"file": "File", "contract": "Contract"}.get(each["kind"], "Symbol")
        identity = Identity(label, each["id"], each.get("qualname") or each["name"], pack["owner"])
        bundle.versions[identity] = cast(Content, {name: each[name] for name in each.keys() - {"id", "frm"}})  # type: ignore[literal-required]
    return bundle


def _versions_of(node: dict[str, Any]) -> list[StoredVersion]:
    """Of a FactPack or a Version."""
    if "contents" in node:
        return versions_in(node)
    return [cast(StoredVersion, node | {"terms": decode(node["terms"]) if node["terms"] else {}})]
