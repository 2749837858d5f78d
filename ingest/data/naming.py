"""What the names and comments of one table say: what its rows are, and what each column is a key of."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from graph.model.data import Column, Table
from ingest.data.words import (
    COPIES,
    GENERIC,
    LAYERS,
    MARKERS,
    MEASURES,
    NO_KEYS,
    PEOPLE,
    PINYIN_MARKERS,
    PREPOSITIONS,
    STAGING,
    TABLE_ENDINGS,
    Words,
    abbreviates,
    is_chinese,
    is_initials,
    mentions,
    same,
    singular,
    words_of,
)

_CLAUSE_END = re.compile(r"[,，。;；:：(（\[【\n]|\.(?:\s|$)| - ")
_LEAD_IN = re.compile(r"^(?:关联的?|所属的?|对应的?|引用|(?:the|an?)\s+)", re.IGNORECASE)
_OF = re.compile(r"(id|code|key|number) of (?:the |an? )?(.+)", re.IGNORECASE)
# What a comment says of any key: two columns that are both the "primary key" have nothing in common.
_BOILERPLATE = re.compile(
    r".*\b(?:primary|foreign|unique|surrogate|auto\w*|[pf]k)\b.*|^(?:外键|fk)(?:id)?$"
    r"|^(?:自增长?|唯一|主键|业务|逻辑|物理|系统|内部)+(?=主键|id|标识|编号|编码)",
    re.IGNORECASE,
)
_GLUED = ("uuid", "number", "code", "key", "num", "id", "no", "bianhao", "bianma", "daima", "hao")


class NameParse(NamedTuple):
    """`billing_address_id` is the stem (billing, address) and a marker of the family `id`."""

    stem: Words
    marker: str | None


class Field(NamedTuple):
    column: Column
    words: Words
    readings: tuple[NameParse, ...]

    @property
    def is_keylike(self) -> bool:
        return any(each.marker for each in self.readings) or "".join(self.words[-1:]) in PREPOSITIONS

    @property
    def is_generic(self) -> bool:
        return "".join(self.words) in GENERIC

    @property
    def is_measure(self) -> bool:
        labels = (self.column.name, label_of(self.column.comment))
        return not self.is_keylike and any(mentions(label, MEASURES) for label in labels)


class Names:
    """The parsed names of one table and its columns."""

    def __init__(self, table: Table, *, shared_prefix: str = "") -> None:
        self.table = table
        self.schema, _, bare = table.name.rpartition(".")
        self.words = words_of(bare)
        titles = [self.words, words_of(label_of(table.comment))]
        if shared_prefix and self.words[:1] == (shared_prefix,):
            titles.append(self.words[1:])
        self.entities = list(dict.fromkeys(each for title in titles for each in _entities(title) if each))
        prefix = _column_prefix(table, self.words)
        self.fields = {column.name: _field(column, prefix) for column in table.columns}
        self.own_keys = [field for field in self.fields.values() if self._is_own(field)]

    @property
    def is_staging(self) -> bool:
        return "".join(self.words[:1]) in STAGING

    @cached_property
    def is_copy(self) -> bool:
        return len(self.words) > 1 and (
            mentions(" ".join(self.words), COPIES) or re.fullmatch(r"\d{4,}", self.words[-1]) is not None
        )

    @cached_property
    def holds_people(self) -> bool:
        return any("".join(each[-size:]) in PEOPLE for each in self.entities for size in (1, 2))

    def leads(self, field: Field) -> bool:
        """Whether the column is where a table's key usually is: declared, first, or second after a surrogate key."""
        name, fields = field.column.name, list(self.fields.values())
        if (name,) in (self.table.primary_key, *self.table.unique_keys) or field is fields[0]:
            return True
        return field is fields[1] and any(not each.stem for each in fields[0].readings) and field.column.kind == "text"

    def is_unique_by_chance(self, field: Field) -> bool:
        """In a small table of only numbers, an undeclared id column may be unique by chance and be no key."""
        declared = (field.column.name,) in (self.table.primary_key, *self.table.unique_keys)
        described = any(each.kind == "text" for each in self.table.columns)
        return not declared and not described and (self.table.rows or 0) < 20

    def _is_own(self, field: Field) -> bool:
        """`id`, `customer_id` or `cust_no` in `customers`; `account_id` in `billing_accounts`, if it comes first."""
        first = field.column is self.table.columns[0]
        for stem, marker in field.readings:
            if marker and not stem:
                return True
            for entity in self.entities:
                if same(stem, entity) and (marker or first):
                    return True
                if marker and (abbreviates(stem, entity) or (first and entity[-len(stem) :] == stem)):
                    return True
        return False


def names_of(tables: list[Table]) -> dict[str, Names]:
    """A first word that every table has, such as `wp_`, says nothing about any of them."""
    firsts = {words_of(table.name.rpartition(".")[2])[:1] for table in tables}
    prefix = "".join(firsts.pop()) if len(firsts) == 1 and len(tables) > 1 else ""
    return {table.name: Names(table, shared_prefix=prefix) for table in tables if table.columns}


def label_of(comment: str | None) -> str:
    """The name with which a comment starts, if it does."""
    label = _LEAD_IN.sub("", _CLAUSE_END.split((comment or "").strip())[0]).strip()
    label = f"{found[2]} {found[1]}" if (found := _OF.fullmatch(label)) else label
    return label if len(words_of(label)) <= (12 if is_chinese(label) else 3) else ""


def _entities(words: Words) -> Iterator[Words]:
    """`dim_customer_info`, then `customer_info`, then `customer`."""
    yield words
    while len(words) > 1 and words[0] in LAYERS:
        yield (words := words[1:])
    while size := next((n for n in (3, 2, 1) if len(words) > n and "".join(words[-n:]) in TABLE_ENDINGS), 0):
        yield (words := words[:-size])
    if len(words) == 1 and is_initials(words[0]):
        yield (re.sub(r"(?<=..)(?:jb)?(?:xxb?|zb|b)$", "", words[0]),)
    elif len(words) == 1:
        yield (singular(re.sub(r"^(?:dim|fact|tbl)(?=.{4})", "", words[0])),)


def _column_prefix(table: Table, title: Words) -> str:
    """The `o` of `o_id, o_total`, or the `f` of `fid, fname`: what every column starts with, and that is no word."""
    split = [words_of(column.name) for column in table.columns]
    if len(split) < 2 or not all(split):
        return ""
    first = split[0][0]
    if all(len(words) > 1 and words[0] == first for words in split):
        is_word = first in title or (len(first) > 2 and abbreviates((first,), title[-1:])) or is_chinese(first)
        return first if len(first) <= 3 and not is_word else ""
    return "f" if len(split) > 3 and all(words[0][0] == "f" for words in split) else ""


def _field(column: Column, prefix: str) -> Field:
    whole = words_of(column.name)
    words = tuple(filter(None, (whole[0].removeprefix(prefix), *whole[1:]))) if whole else ()
    # `kh_bh, kh_mc`: the prefix is the table's own name, and other tables repeat it.
    label = words_of(_BOILERPLATE.sub("", label_of(column.comment)))
    spellings = [label] if _spells_out(label, words) else [words, label, *([whole] if len(prefix) > 1 else [])]
    readings = (reading for spelling in spellings if spelling for reading in _readings(spelling))
    return Field(column, words, tuple(dict.fromkeys(readings)))


def _spells_out(label: Words, name: Words) -> bool:
    """Whether a Chinese comment spells out the column's pinyin name, which is ambiguous without it."""
    return is_chinese("".join(label)) and same(label, name)


def _readings(words: Words) -> list[NameParse]:
    if any(word in MARKERS for word in words):
        words = tuple(word for word in words if not word.isdigit())
    found = [
        NameParse(words[:-size], MARKERS[ending])
        for size in (2, 1)
        if len(words) >= size and (ending := "".join(words[-size:])) in MARKERS and (size == 1 or is_chinese(ending))
    ]
    if len(words) > 1 and words[0] in ("id", "fk", "pk", "cod"):
        found.append(NameParse(words[1 : -1 if found and len(words) > 2 else None], "id"))
    if not found and len(words) > 2 and words[-2] == "id":
        found.append(NameParse((words[-1], *words[:-2]), "id"))
    if found:
        # 工单号 is 工单 and 号, never 工 and 单号.
        return [each for each in found if len(each.stem) != 1 or not is_chinese(each.stem[0])] or found
    last = words[-1]
    for marker in (*_GLUED, *sorted(PINYIN_MARKERS if is_initials(last) else ())):
        if last.endswith(marker) and len(stem := last.removesuffix(marker)) > 1 and last not in NO_KEYS:
            found.append(NameParse((*words[:-1], singular(stem)), MARKERS[marker]))
    return found or [NameParse(words, None)]
