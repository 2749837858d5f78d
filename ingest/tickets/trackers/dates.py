"""Parses the dates of a table. The whole table settles the order of day and month; what stays ambiguous is refused.

python-dateutil guesses at each value alone, so it reads 01/02 and 13/02 of one column in different orders. It also
knows only English months, and no spreadsheet serial numbers.
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from graph.errors import BadInput
from graph.model.files import DateOrder
from ingest.tickets.trackers.rows import Source, shown

# Jira writes months in its user's language: English, German, French, Spanish, Portuguese and Italian, by their start.
_MONTH_STARTS = (
    "jan ene gen",
    "feb fev",
    "mar mrz",
    "apr avr abr",
    "may mai mag",
    "jun juin giu",
    "jul juil lug",
    "aug aou ago",
    "sep set",
    "oct okt out ott",
    "nov",
    "dec dez dic",
)
_MONTHS = {start: number for number, starts in enumerate(_MONTH_STARTS, 1) for start in starts.split()}
_CHINESE_MONTHS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_NO_DATE = re.compile(r"0|[-—–/]*|n/?a|null|none|nat|nan|无|(?:0000-00-00|0001-01-01).*")
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?:星期|周)[一二三四五六日天]")
_CLOCK = re.compile(
    r"t?(?<!\d)(?P<hour>\d\d?)[:时](?P<minute>\d\d)分?(?::?(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?秒?)?"
    r" ?(?:[ap]\.? ?m\b\.?|[上下]午)? ?(?P<zone>(?:z|utc|gmt)?(?: ?[+-]\d\d?(?::?\d\d)?)?)"
)
# Hours east of UTC. Abbreviations that several zones share are left to --timezone.
_ZONES = {"pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cdt": -5, "est": -5, "edt": -4, "brt": -3, "wet": 0, "west": 1}
_ZONES |= {"cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "msk": 3, "hkt": 8, "sgt": 8, "jst": 9}
_ZONES |= {"kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13}
_ZONE = re.compile(rf"\b(?:{'|'.join(_ZONES)})\b")
_SHARED_ZONE = re.compile(r"\b(?:cst|ist|bst)\b")
# JavaScript and Java name the zone after its offset: `GMT+0100 (Central European Time)`, `+01:00[Europe/Paris]`.
_ZONE_NAME = re.compile(r"(?:(?<=[+-]\d{4})|(?<=[+-]\d\d:\d\d)|(?<=\dz)) ?[(\[].*")
_HALF_DAY = re.compile(r"(?<![a-z])([ap])\.? ?m\b|([上下])午")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|\b(?:at|of|de)\b|[上下]午")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")


class _Spelling(NamedTuple):
    days: dict[DateOrder | None, date]  # under None if it has one meaning in any table
    clock: time


class Dates:
    def __init__(self, values: Iterable[str], source: Source, *, is_asian: bool, in_utc: bool) -> None:
        """`values` are all that the table has. Only an Asian table writes 24/03/15 for a day of 2024."""
        self._source = source
        self._is_asian = is_asian or source.options.date_order == "ymd"
        self._zone: tzinfo | None = UTC if in_utc else None
        if source.options.timezone and not in_utc:
            self._zone = ZoneInfo(source.options.timezone)
        spellings = {value: _spelling(_plain(value), self._is_asian) for value in set(values)}
        numeric = {value: each.days for value, each in spellings.items() if each and None not in each.days}
        fitting = set(_ORDERS).intersection(*numeric.values())
        if "dmy" in fitting and all(re.match(r"\d+\. ?\d+\.", value) for value in numeric):
            fitting.discard("mdy")  # No country puts the month first between full stops.
        # No order fits where a spreadsheet has rewritten some of the dates.
        self._orders = {source.options.date_order} if source.options.date_order else fitting or set(_ORDERS)

    def read(self, value: str, column: str) -> datetime | None:
        if _NO_DATE.fullmatch(text := _plain(value)):
            return None
        if not (spelling := _spelling(text, self._is_asian)):
            raise BadInput(f"{column}: {shown(value)} is no date that can be read; write it as 2024-03-15 14:30")
        days = sorted({day for order, day in spelling.days.items() if order is None or order in self._orders})
        if not days:
            raise BadInput(f"{column}: {shown(value)} is no date in the order {self._source.options.date_order}")
        if len(days) > 1:
            meanings = " or ".join(map(str, days))
            raise BadInput(f"{column}: {shown(value)} may be {meanings}; pass --date-order dmy, mdy or ymd")
        if spelling.clock.tzinfo is None and self._zone is None:
            if shared := _SHARED_ZONE.search(text):
                raise BadInput(f"{column}: several zones are called {shared[0].upper()}; name one with --timezone")
            self._source.note("times without a zone were read as UTC; --timezone names another")
        return datetime.combine(days[0], spelling.clock, spelling.clock.tzinfo or self._zone or UTC).astimezone(UTC)

    def is_date(self, value: str) -> bool:
        return _spelling(_plain(value), self._is_asian) is not None


def _plain(value: str) -> str:
    letters = unicodedata.normalize("NFKD", value[:100].casefold())
    return " ".join("".join(each for each in letters if not unicodedata.combining(each)).split())


def _spelling(text: str, is_asian: bool) -> _Spelling | None:
    try:
        if moment := _numeric_date(text):
            return _Spelling({None: moment.date()}, moment.timetz())
        text = _SHARED_ZONE.sub("", re.sub(r"\((\w+)\)$", r"\1", _ZONE_NAME.sub("", text)))
        clock = _CLOCK.search(text := _ZONE.sub(lambda zone: f"{_ZONES[zone[0]]:+03}:00", text))
        rest = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
        days = _days(_FILLER.sub(" ", _WEEKDAY.sub(" ", rest)).strip(" ,"), is_asian)
        return _Spelling(days, _clock(clock) if clock else time()) if days else None
    except ValueError:
        return None


def _numeric_date(text: str) -> datetime | None:
    """A spreadsheet's days, Unix seconds or milliseconds, or digits without separators."""
    if re.fullmatch(r"[3-6]\d{4}(?:[.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if re.fullmatch(r"[12]\d{9}(?:\.\d+)?|1\d{12}", text):
        return datetime.fromtimestamp(float(text) / (1000 if text.isdigit() and len(text) == 13 else 1), UTC)
    if found := re.fullmatch(r"((?:19[7-9]|20\d)\d{5})(?:[t ]?(\d{6}z?))?", text):
        return datetime.fromisoformat(f"{found[1]}T{found[2] or '00'}".upper())
    return None


def _clock(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if (half := _HALF_DAY.search(found.string)) and hour <= 12:
        hour = hour % 12 + 12 * ((half[1] or half[2]) in "p下")
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    zone = UTC if found["zone"] else None
    if offset := re.search(r"([+-])(\d\d?):?(\d\d)?$", found["zone"]):
        zone = timezone(timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)) * int(f"{offset[1]}1"))
    return time(hour, int(found["minute"]), int(found["second"] or 0), microsecond, zone)


def _days(text: str, is_asian: bool) -> dict[DateOrder | None, date]:
    if chinese := re.fullmatch(r"(\d+) ?年 ?(\d+) ?月 ?(\d+) ?[日号]?", text):
        return _valid({None: (chinese[1], chinese[2], chinese[3])})
    parts = re.split(r"[-/., ]+", text.rstrip("."))
    if len(parts) != 3:
        return {}
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        return _valid({None: (first, _month(second) or second, third)})
    if month := _month(first) or _month(second):
        return _valid({None: (third, month, first if first.isdigit() else second)})
    readings: dict[DateOrder | None, tuple[str, str, str]] = {
        "dmy": (third, second, first),
        "mdy": (third, first, second),
    }
    if is_asian or "-" in text:
        readings["ymd"] = (first, second, third)
    return _valid(readings)


def _month(word: str) -> str | None:
    if word.endswith("月"):
        return str(_CHINESE_MONTHS.index(word[:-1]) + 1) if word[:-1] in _CHINESE_MONTHS else word[:-1]
    number = _MONTHS.get(word[:4]) or _MONTHS.get(word[:3])
    return str(number) if number and word.isalpha() else None


def _valid(readings: dict[DateOrder | None, tuple[str, str, str]]) -> dict[DateOrder | None, date]:
    days = {}
    for order, (year, month, day) in readings.items():
        with suppress(ValueError, OverflowError):
            full_year = int(year) + (0 if len(year) != 2 else 2000 if int(year) < 70 else 1900)
            if 1970 <= full_year < 2200:
                days[order] = date(full_year, int(month), int(day))
    return days
