"""The ids and keys of tables, columns and joins, and which stored table a name in SQL means."""

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import quote

from graph.text.hashing import digest

JOINS = "JOINS"
ALL_JOINS = "#joins"
_DEFAULT_SCHEMA = re.compile(r"(?i)^(?:[^.]+\.)?(?:public|main|dbo)\.(?=[^.]+$)")
_COLUMN_ID = re.compile(r"([^#:@]+)#column/(.+)\.[^.]+")


def plain(table: str) -> str:
    """Without a default schema."""
    return _DEFAULT_SCHEMA.sub("", table)


def folded(table: str) -> str:
    return plain(table).casefold()


def table_id(scope: str, table: str) -> str:
    return f"{scope}#table/{_escaped(folded(table))}"


def column_id(table: str, column: str) -> str:
    """`table` is an id."""
    return f"{table.replace('#table/', '#column/', 1)}.{_escaped(column.casefold()).replace('.', '%2E')}"


def tables_of(ids: Iterable[str]) -> list[str]:
    """The tables that are among some ids, or have a column among them."""
    found = (f"{match[1]}#table/{match[2]}" if (match := _COLUMN_ID.fullmatch(each)) else each for each in ids)
    return list(dict.fromkeys(each for each in found if re.match("[^#:@]+#table/", each)))


def table_key(table: str) -> str:
    """The key of every table of that name, in any schema and scope, retracted or not."""
    return f"#table {table.rpartition('.')[2].casefold()}"


def column_key(column: str) -> str:
    return f"#column {column.casefold()}"


def origin_key(scope: str, origin: str) -> str:
    """The key of every table and join that an origin speaks of."""
    return f"#origin {scope} {digest(origin)}"


def join_key(pairs: Iterable[tuple[str, str]]) -> str:
    """The same in either direction, so that swapping the sides does not get around a retraction."""
    return f"#join {digest(*sorted(sorted(pair) for pair in pairs))}"


def joins_key(table: str) -> str:
    """The key of every join of a table, retracted or not."""
    return f"#joins {table}"


def may_mean(asked: str, known: str) -> bool:
    """`orders` and `sales.orders` may be one table. `sales.orders` and `archive.orders` are two."""
    one, other = f".{folded(asked)}", f".{folded(known)}"
    return one.endswith(other) or other.endswith(one)


class TableNames:
    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_key: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        self._by_key[table_key(name)].setdefault(folded(name), name)

    def find(self, asked: str) -> str | None:
        """The same name, or else the only one that differs by a schema."""
        namesakes = self._by_key.get(table_key(asked), {})
        near = [each for each in namesakes.values() if may_mean(asked, each)]
        return namesakes.get(folded(asked)) or (near[0] if len(near) == 1 else None)


def _escaped(name: str) -> str:
    """Escapes : and @, among others, since an id that contains them is taken for a code id."""
    return re.sub(r"[%:@#\x00-\x1f]", lambda match: quote(match[0]), name)
