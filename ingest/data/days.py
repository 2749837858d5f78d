"""Finds the column that holds a row's time, and computes a join's overlap day by day.

Dates are matched by pattern and not by python-dateutil, since one notation must hold for a whole column.
"""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from itertools import accumulate
from typing import Literal, NamedTuple

from graph.model.data import Column, Stretch, Table, Thresholds, Window
from ingest.data import words
from ingest.data.database import Database, quoted
from ingest.data.naming import label_of
from ingest.data.words import mentions

Meaning = Literal["event", "created", "touched"]
Notation = Literal["year first", "year last", "month name", "compact", "epoch"]

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)(?:[-/.月](\d\d?)(?!\d)|月?$)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d(?= |$))")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = re.compile(rf"(?:(\d\d?)[-/ ])?({'|'.join(_MONTHS)})[a-z]*\.?[-/ ](?:(\d\d?),? )?(\d{{4}}|\d\d\b)", re.I)
_SPREADSHEET_DAY = re.compile(r"[345]\d{4}(\.\d+)?$")
_NUMBER = re.compile(r"-?\d+(\.\d+)?$")
_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:T?\d{1,6})?$")
_EPOCH = re.compile(r"([12]\d{9}(?:\d{3}){0,3})(?:\.\d+)?$")
_STRAY_SHARE = 0.01
_MIN_STRETCH_ROWS = 10
# Hundreds of stretches are tried, so one must fall this many standard deviations short to be more than chance.
_DEVIATIONS = 4


class TimeColumn(NamedTuple):
    column: Column
    meaning: Meaning
    notation: Notation
    sql: str
    """A value that is the same only within one day. `days_of` reads it, so no dialect has to parse a date."""

    def days_of(self, counts: Iterable[tuple[object, ...]]) -> dict[object, date]:
        texts = {row[0]: str(row[0]) for row in counts if row[0] is not None}
        readings = [
            {key: day for key, text in texts.items() if (day := _day(text, self.notation, month_first=month_first))}
            for month_first in (True, False)
        ]
        # 01/02 to 01/05 is four days or four months. The shorter reading is safe: it cannot verify a join wrongly.
        return max(readings, key=lambda days: (len(days), min(days.values()) - max(days.values()) if days else 0))


def time_columns_of(database: Database, table: Table) -> list[TimeColumn]:
    """Best first: when something happened, then when the row was made, then when it was last touched."""
    time_columns = [time_column for column in table.columns if (time_column := time_column_of(database, table, column))]
    usable = [each for each in time_columns if not _says(each.column, words.ATTRIBUTE_TIMES)]
    return sorted(usable, key=lambda time_column: ("event", "created", "touched").index(time_column.meaning))


def time_column_of(database: Database, table: Table, column: Column) -> TimeColumn | None:
    if column.kind in ("boolean", "other") or not (sample := database.sample(table, column)):
        return None
    named = column.kind == "time" or _says(column, words.TIMES) or re.search("(date|time|rq|sj)$", column.name.lower())
    notations: dict[Notation, re.Pattern[str]] = {
        "year first": _YEAR_FIRST,
        "year last": _YEAR_LAST,
        "month name": _MONTH_NAME,
    }
    if named:
        notations |= {"compact": _COMPACT, "epoch": _EPOCH}
    elif column.kind != "text" or all(len(each) < 8 for each in sample):
        return None
    value, text = database.value(column), f"cast({quoted(column.name)} as text)"
    if re.search("date|日期|rq$", column.name.lower()) and all(map(_SPREADSHEET_DAY.match, sample)):
        return TimeColumn(column, _meaning(column), "epoch", _floor(f"cast({value} as double precision) - 25569"))
    for notation, pattern in notations.items():
        fitting = [found for each in sample if (found := pattern.match(each))]
        if 2 * len(fitting) <= len(sample):
            continue
        sql = f"substr({text}, 1, {18 if notation == 'month name' else 10})"
        if notation == "epoch" and all(map(_NUMBER.match, sample)):
            sql = _floor(f"cast({value} as double precision) / {86_400 * 10 ** (len(fitting[0][1]) - 10)}")
        elif notation == "epoch":
            continue
        elif column.kind == "time" and database.dialect != "sqlite":
            sql = f"cast(cast({value} as date) as text)"
        return TimeColumn(column, _meaning(column), notation, sql)
    return None


def span_of(rows: Counter[date]) -> int:
    """How many days the rows cover. A few stray dates, such as 1970-01-01, do not count."""
    days = sorted(rows)
    totals = list(accumulate(rows[day] for day in days))
    stray = int(totals[-1] * _STRAY_SHARE)
    first, last = bisect_left(totals, stray + 1), bisect_left(totals, totals[-1] - stray)
    # Where the ends are many days with few rows each, they are history and not strays.
    return max((days[last] - days[first]).days + 1, len(days))


def window_of(column: str, rows: Counter[date], orphans: Counter[date], thresholds: Thresholds) -> Window:
    days = sorted(rows)
    shares = [max(0.0, 1 - orphans[day] / rows[day]) for day in days]
    totals = [
        list(accumulate(each, initial=0.0))
        for each in (shares, map(rows.__getitem__, days), (1 / rows[day] for day in days))
    ]

    def stretch(start: int, end: int) -> Stretch:
        share, count, _ = (each[end] - each[start] for each in totals)
        return Stretch(
            first=days[start], last=days[end - 1], rows=round(count), overlap=min(1, round(share / (end - start), 6))
        )

    def falls_short(start: int, end: int) -> bool:
        share, count, weight = (each[end] - each[start] for each in totals)
        deviation = math.sqrt(thresholds.min_overlap * (1 - thresholds.min_overlap) * weight)
        return (
            count >= _MIN_STRETCH_ROWS
            and share < thresholds.min_overlap * (end - start) - _DEVIATIONS * deviation - 1e-6
        )

    ordinals = [day.toordinal() for day in days]
    ends = (bisect_left(ordinals, first + thresholds.min_window_days) for first in ordinals)
    # A stretch that the data's end cuts short is covered by an earlier, whole one.
    whole = [
        (start, end)
        for start, end in enumerate(ends)
        if not start or ordinals[start] + thresholds.min_window_days <= ordinals[-1] + 1
    ]
    failing = [stretch(*each) for each in whole if falls_short(*each)]
    best = max(range(len(days)), key=lambda index: (shares[index], rows[days[index]]))
    return Window(
        column=column,
        first=days[0],
        last=days[-1],
        days=span_of(rows),
        best_day=stretch(best, best + 1),
        worst=min(failing, key=lambda each: each.overlap, default=stretch(0, len(days))),
    )


def _floor(number: str) -> str:
    """Not every build of SQLite has floor()."""
    return f"round({number} - 0.4999999)"


def _says(column: Column, words: frozenset[str]) -> bool:
    return mentions(column.name, words) or mentions(label_of(column.comment), words)


def _meaning(column: Column) -> Meaning:
    if _says(column, words.TOUCHED) or re.match("modif|updat|last", column.name.lower()):
        return "touched"
    return "created" if _says(column, words.CREATED) or column.name.lower().startswith("creat") else "event"


def _day(text: str, notation: Notation, *, month_first: bool) -> date | None:
    try:
        if notation == "epoch":
            return date(1970, 1, 1) + timedelta(days=float(text))
        parts: tuple[str, ...] | None
        if notation == "month name":
            found = _MONTH_NAME.match(text)
            parts = found and (found[4], str(_MONTHS.index(found[2].lower()) + 1), found[1] or found[3] or "1")
        elif notation == "year last":
            found = _YEAR_LAST.match(text)
            parts = found and (found.group(3, 1, 2) if month_first else found.group(3, 2, 1))
        else:
            found = (_COMPACT if notation == "compact" else _YEAR_FIRST).match(text)
            parts = found and found.groups("1")
        if not parts:
            return None
        year, month, day = map(int, parts)
        return date(year + 2000 * (len(parts[0]) == 2), month, day)
    except (ValueError, OverflowError):
        return None
