"""`import`: loads an archive into an empty store. Nothing is visible until the last transaction."""

import logging
from collections import defaultdict
from functools import partial
from typing import IO, Any

from graph.errors import BadInput, Conflict, Unavailable
from graph.model.admin import Imported
from graph.model.ids import is_code_id
from graph.store.backup.archive import Line, Summary, check_archive, read_archive
from graph.store.backup.exporting import NOT_KEPT
from graph.store.database import Database, KeyTaken, OutOfMemory, Transaction
from graph.store.imports import abandon, import_lease, wipe
from graph.store.leases import Lease
from graph.store.migrate import current_format, migrate_from
from graph.store.schema import unique_keys

_NAME = "the file"
_ROWS_PER_BATCH = 5000
_CHARS_PER_BATCH = 8_000_000
# Whatever makes the rest visible, or changes who may ask, waits for the last transaction.
_LAST = frozenset({"Repo", "Timeline", "Token"})
_SCALARS = (str, int, float, bool)
_log = logging.getLogger(__name__)


def import_archive(database: Database, file: IO[bytes]) -> Imported:
    summary = check_archive(file, _NAME)
    if summary.format > current_format():
        raise BadInput(
            f"the file has format {summary.format}, and this Lorebase reads up to format {current_format()}; "
            "upgrade Lorebase. The store was not changed"
        )
    with import_lease(database) as lease:
        revision, imported = lease.writing(lambda tx: tx.run("backup.begin_import"))[0]
        if revision and (revision, imported) != (summary.revision, summary.sha256):
            raise Conflict(
                f"this store is at revision {revision}, and `import` needs an empty one; "
                "set LOREBASE_HOME to a new folder, or give the service a new database"
            )
        if not revision:
            _restore(database, lease, file, summary)
    return Imported(revision=summary.revision, records=summary.records, format=summary.format, changed=not revision)


def _restore(database: Database, lease: Lease, file: IO[bytes], summary: Summary) -> None:
    loader = _Loader(lease)
    try:
        wipe(lease)
        loader.load(file)
        migrate_from(database, lease, summary.format)
        lease.writing(partial(loader.publish, summary))
    except Exception:
        try:
            abandon(lease)
        except Unavailable as error:
            _log.warning("the next command takes back the import that failed: %s", error)
        raise


class _Loader:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._labels = unique_keys().keys() - set(NOT_KEPT)
        self._nodes: defaultdict[tuple[str, ...], list[Any]] = defaultdict(list)
        self._last: defaultdict[tuple[str, ...], list[Any]] = defaultdict(list)
        self._versions: list[Any] = []
        self._edges: list[Any] = []
        self._records: set[str] = set()
        self._entities: set[str] = set()
        self._ledger: dict[str, int] = {}

    def load(self, file: IO[bytes]) -> None:
        number = chars = 0
        try:
            for number, line in enumerate(read_archive(file, _NAME), 1):
                chars += self._take(line)
                if number % _ROWS_PER_BATCH == 0 or chars > _CHARS_PER_BATCH:
                    self._flush()
                    chars = 0
            self._flush()
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError, KeyTaken) as error:
            raise BadInput(f"the file is not as `export` writes it, by record {number:,}: {error!r}") from error
        if not self._ledger:
            raise BadInput("the file is not as `export` writes it: it has no Ledger")

    def publish(self, summary: Summary, tx: Transaction) -> None:
        for labels, rows in self._last.items():
            tx.run("backup.add_nodes", labels=list(labels), rows=rows)
        tx.run("backup.link_steps")
        tx.run("backup.end_import", state=self._ledger | {"imported": summary.sha256})

    def _take(self, line: Line) -> int:
        """Queues a line for writing, and returns its approximate size."""
        properties = line["properties"]
        size = sum(map(_size, properties.values()))
        if "edge" in line:
            self._add_end(line["source"])
            self._add_end(line["target"])
            self._edges.append([_name(line["edge"]), line["source"], line["target"], properties])
        elif "version" in line:
            self._versions.append([line["version"], properties])
        elif (labels := tuple(map(_name, line["node"]))) == ("Ledger",):
            revision = int(properties["revision"])
            self._ledger = {"revision": revision, "sealed_after": int(properties.get("sealed_after", revision))}
            self._ledger["redaction"] = int(properties.get("redaction", 0))
        elif self._labels.isdisjoint(labels) or "Ledger" in labels:
            raise ValueError(f"no node is labelled {labels}")
        else:
            (self._nodes if _LAST.isdisjoint(labels) else self._last)[labels].append(properties)
            self._records.update([properties["id"]] if "Version" in labels else ())
            self._entities.update([properties["id"]] if "Entity" in labels else ())
        return size

    def _add_end(self, entity_id: str) -> None:
        """A bare node. It gets its label and properties, or goes into the past, once the store is open."""
        if entity_id not in self._entities and (is_code_id(entity_id) or entity_id in self._records):
            self._entities.add(entity_id)
            self._nodes["Entity",].append({"id": entity_id})

    def _flush(self) -> None:
        for labels, rows in self._nodes.items():
            self._write("backup.add_nodes", rows, labels=list(labels))
        self._write("backup.add_versions", self._versions)
        self._write("backup.add_edges", self._edges)
        self._nodes.clear()
        self._versions, self._edges = [], []

    def _write(self, query: str, rows: list[Any], **parameters: object) -> None:
        try:
            found = self._lease.writing(lambda tx: tx.run(query, rows=rows, **parameters)) if rows else []
        except OutOfMemory:
            if len(rows) == 1:
                raise
            self._write(query, rows[: len(rows) // 2], **parameters)
            self._write(query, rows[len(rows) // 2 :], **parameters)
            return
        if found and found[0]["count"] != len(rows):
            raise ValueError("an edge or a version lacks its entity")


def _name(value: object) -> str:
    if not (isinstance(value, str) and 0 < len(value) <= 200 and value.isprintable()):
        raise ValueError("a label or a type is no name")
    return value


def _size(value: object) -> int:
    """Raises for what Neo4j cannot keep in a property."""
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, list) and len({*map(type, value)}) <= 1 and all(isinstance(each, _SCALARS) for each in value):
        return sum(map(_size, value))
    if isinstance(value, _SCALARS):
        return 8
    raise TypeError(f"a property is a {type(value).__name__}")
