"""The migration to format 5: the Version nodes of each file or commit become packs, in one transaction.

It leaves every node and edge where it is. Reads find them there, and `govern.present` then moves the past away.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, cast

from graph.store.database import Database, OutOfMemory, Transaction
from graph.store.fact_packs import packed
from graph.store.facts import OPEN, Content, Interval, is_code_timeline, version_key
from graph.store.leases import Lease
from graph.store.nodes import version_row
from graph.store.seals import Sums, seal_of, sealed
from graph.store.timelines import record_of
from graph.store.writes import create_nodes

Old = dict[str, Any]  # the properties of a Version of format 4
_OWNERS_PER_BATCH = 200
_NO_CONTENT = frozenset({"timeline", "to", "timeline_key", "frm_key", "to_key", "digest", "summary_key", "seal"})
_log = logging.getLogger(__name__)


def repack(database: Database, lease: Lease) -> None:
    if database.latest("repacking.is_needed")[0]["found"]:
        _log.info("migrating the store to format 5")
        database.write("repacking.create_index")
        database.write("ledger.await_indexes")
        moves = defaultdict(list)
        for (row,) in database.read("repacking.moves"):
            moves[row[-1]].append(Interval(*row))
        after = ""
        while owners := [each for (each,) in database.read("repacking.owners", after=after, limit=_OWNERS_PER_BATCH)]:
            _repack_some(lease, owners, moves)
            after = owners[-1]
    database.write("repacking.drop_index")


def _repack_some(lease: Lease, owners: Sequence[str], moves: dict[str, list[Interval]]) -> None:
    try:
        lease.writing(partial(_convert, owners=owners, moves=moves))
    except OutOfMemory:
        if len(owners) == 1:
            raise
        _repack_some(lease, owners[: len(owners) // 2], moves)
        _repack_some(lease, owners[len(owners) // 2 :], moves)


def _convert(tx: Transaction, *, owners: Sequence[str], moves: dict[str, list[Interval]]) -> None:
    code: defaultdict[str, list[Old]] = defaultdict(list)
    edges: defaultdict[str, list[Interval]] = defaultdict(list)
    records = []
    for owner, labels, versions, links in tx.run("repacking.owned", owners=list(owners)):
        edges[owner] += map(Interval._make, links)
        for version in versions:
            if _is_placed(version) and is_code_timeline(version["timeline"]):
                code[owner].append(version)
            else:
                records.append(_record(version, min(set(labels) - {"Entity"}, default="Entity")))
    packs = [pack for owner in code for pack in _packs(owner, code[owner], [*edges[owner], *moves.get(owner, ())])]
    sums = Sums()
    for pack in packs:
        sums.count(pack["timeline"], pack["frm"], "opened_packs", [pack["owner"]])
        if pack["to"] != OPEN:
            sums.count(pack["timeline"], pack["to"], "closed_packs", [pack["owner"]])
    tx.run("repacking.clear", owners=list(owners))
    create_nodes(tx, (["FactPack"], packs), (["Version"], records))
    sums.add_to_tallies(tx)


def _packs(owner: str, versions: Sequence[Old], edges: Iterable[Interval]) -> Iterator[dict[str, Any]]:
    """One for each run of Steps in which nothing of the owner changed."""
    links = [each for each in edges if _is_placed(each._asdict())]
    contents = [(each["frm"], each["to"], _content(each), _is_edited(each)) for each in versions]
    cuts = {position for each in contents for position in each[:2]}
    for frm, to in pairwise(sorted(cuts.union(*((each.frm, each.to) for each in links)))):
        if held := [(content, is_edited) for start, end, content, is_edited in contents if start <= frm < end]:
            holding = {each.edge for each in links if each.frm <= frm < each.to}
            pack = packed(owner, [each for each, _ in held], holding, timeline=versions[0]["timeline"], frm=frm, to=to)
            yield _sealed("FactPack", pack, is_edited=any(is_edited for _, is_edited in held))


def _record(version: Old, label: str) -> dict[str, Any]:
    try:
        content, place = _content(version), {name: version[name] for name in ("timeline", "frm", "to")}
        row = version_row(record_of(version["body"]), cast(Content, content), **place)
    except (KeyError, TypeError, ValueError):
        # It was edited by hand. It stays as it is, for `verify` to name.
        return version | {"key": version_key(repr(sorted(version.items())), 0), "label": label}
    return _sealed("Version", row, is_edited=_is_edited(version)) if "seal" in version else row


def _content(version: Old) -> dict[str, Any]:
    content = {name: value for name, value in version.items() if name not in _NO_CONTENT}
    return content | ({"terms": dict(Counter(version["terms"].split()))} if "terms" in version else {})


def _is_placed(fact: Old) -> bool:
    return (type(fact.get("timeline")), type(fact.get("frm")), type(fact.get("to"))) == (str, int, int)


def _is_edited(version: Old) -> bool:
    return "seal" in version and version["seal"] != seal_of(["Version"], version)


def _sealed(label: str, properties: dict[str, Any], *, is_edited: bool) -> dict[str, Any]:
    """Adds the checksum. If the old node was edited by hand, a wrong one, so that `verify` still reports the edit."""
    row = sealed(label, properties)
    return row | {"seal": row["seal"] ^ is_edited}
