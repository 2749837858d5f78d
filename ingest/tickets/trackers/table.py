"""The rows of a table as tickets: the exports of any tracker, and a team's own spreadsheet."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from graph.errors import BadInput
from graph.model.ticket import Comment, Delivery, TicketEvent, TicketKind, TicketLink, TicketState, Tracker
from graph.text.hashing import digest
from ingest.tickets.trackers.dates import Dates
from ingest.tickets.trackers.grids import Sheet
from ingest.tickets.trackers.markup import html_text, starts_as_html, wiki_text
from ingest.tickets.trackers.rows import Row, Source, clean, forge_address, person, shown
from ingest.tickets.trackers.vocabulary import Header, plain, resolution_of, state_of, without_code

_JIRA_KEY = re.compile(r"[A-Za-z]\w*-\d+")
_KEY = re.compile(r"(?=\D*\d)[^\W_][\w./#-]{0,80}|(?:[A-Z]+|Bug|Issue|Ticket) \d+")
_GROUPED = re.compile(r"\d{1,3}(?:[,'’ ]\d{3})+")
_EXPONENT = re.compile(r"(\d)[.,](\d+)E\+?(\d{1,3})", re.IGNORECASE)

_DATES = ("created", "updated", "closed", "merged", "reopened")
_SECTIONS = {"steps": "Steps to reproduce", "expected": "Expected", "actual": "Actual", "trace": "Error"}
_FIX_NOTES = {"cause": "Root cause", "remedy": "Fix"}
_COMMIT = re.compile(r"\b[0-9a-f]{7,64}\b")
_NO = ("no", "n", "false", "0", "none", "否", "无")
_PULLS = ("pr", "mr", "pull", "pullrequest", "mergerequest")
_MOST_NOTES = 5


def _plain_key(cell: str) -> str:
    key = without_code(unicodedata.normalize("NFKC", cell[:200])).removeprefix("=").strip("'\" \t").lstrip("#!")
    if found := _EXPONENT.fullmatch(key):
        if len(found[2]) != int(found[3]):
            raise BadInput(f"a spreadsheet has rounded an id to {key}; export it again, with that column as text")
        return found[1] + found[2]
    if _GROUPED.fullmatch(key):
        return re.sub(r"\D", "", key)
    key = re.sub(r"^(\d+)[.,]00?$", r"\1", key)
    if not _KEY.fullmatch(key):
        raise BadInput(f"{shown(cell)} is no id" if key else "it has no id")
    return key.upper() if _JIRA_KEY.fullmatch(key) else key


def _named_key(cell: str) -> str | None:
    """The key of another ticket, from a column that may hold 0 or a remark where there is none."""
    try:
        key = _plain_key(cell)
    except BadInput:
        return None
    return None if key == "0" else key


@dataclass(frozen=True)
class _Cells:
    header: Header
    cells: list[str]

    def all(self, field: str) -> list[str] | None:
        """None if the table has no such column, which is not to say that the ticket has no such thing."""
        columns = [at for at in self.header.columns.get(field, []) if at < len(self.cells)]
        return [self.cells[at] for at in columns if self.cells[at]] if columns else None

    def one(self, field: str) -> str:
        return next(iter(self.all(field) or []), "")

    def listed(self, field: str, separators: str) -> list[str] | None:
        if (cells := self.all(field)) is None:
            return None
        # A spreadsheet in a European language writes version 2.9 as 2,9.
        cells = [re.sub(r"^(\d+),(\d+)$", r"\1.\2", each) for each in cells] if field == "versions" else cells
        parts = (without_code(part.strip()) for cell in cells for part in re.split(f"[{separators}\n]", cell))
        return sorted(set(filter(None, parts)))


def read_sheets(sheets: list[Sheet], source: Source, *, tracker: Tracker | None) -> Iterator[Delivery]:
    trackers = {tuple(each.header.names): each.header for each in sheets}
    detected = {columns: tracker or header.tracker for columns, header in trackers.items()}
    kinds = [detected[tuple(each.header.names)] for each in sheets]
    rows = [
        Row(line.place, {"cells": _Cells(header, line.cells), "tracker": kind})
        for (header, lines), kind in zip(sheets, kinds, strict=True)
        for line in lines
    ]
    column_names = " ".join(name for columns in trackers for name in columns)
    dates = Dates(
        (value for row in rows for value in _date_values(row.fields["cells"])),
        source,
        is_asian=re.search("[\u3040-\u9fff]", column_names) is not None,
        in_utc="(utc)" in column_names.lower(),
    )
    if rows and not any(field in header.columns for header in trackers.values() for field in _DATES):
        source.note("no column of dates was found, so these tickets have none; name one Created or Closed")
    reader = _Reader(source, dates)
    return source.each(rows, lambda row: reader.delivery(row.place, **row.fields))


def _date_values(cells: _Cells) -> Iterator[str]:
    for field in _DATES:
        yield from cells.all(field) or []
    yield from (each.partition(";")[0] for each in cells.all("comments") or [] if each.count(";") >= 2)


class _Reader:
    def __init__(self, source: Source, dates: Dates) -> None:
        self._source, self._dates = source, dates
        self._seen: dict[tuple[object, ...], tuple[str, Delivery]] = {}

    def delivery(self, place: str, cells: _Cells, tracker: Tracker) -> Delivery:
        address = forge_address(cells.one("url"))
        if tracker == "table" and address and address.tracker:
            tracker = address.tracker
        times = {field: self._time(cells, field) for field in _DATES}
        body = _body(cells, tracker)
        title = cells.one("title") or clean(body or "").partition("\n")[0][:200]
        key = address.key if address and address.tracker == tracker else self._key(cells, tracker, title, times)
        if not title:
            raise BadInput("it has neither a title nor a description")
        marks = cells.all("confidential")
        secrecy = self._source.secrecy(any(plain(each) not in _NO for each in marks or []))
        kind = address.kind if address and address.tracker == tracker else _kind(cells)
        state = self._state(cells, kind, times)
        delivery = Delivery(
            tracker=tracker,
            project=address.project if address and address.tracker == tracker else _project(cells, tracker, key),
            key=key,
            kind=kind,
            visibility=secrecy or (None if marks is None else "open"),
            url=cells.one("url") if cells.one("url").startswith("http") else None,
            title=title,
            body=body,
            author=person(without_code(cells.one("author"))),
            state=state,
            resolution=resolution_of(cells.one("resolution"), cells.one("status")) if state == "closed" else None,
            category=_category(cells, tracker),
            labels=cells.listed("labels", ",;|，；、"),
            versions=cells.listed("versions", ",;|，；、"),
            environment=_environment(cells, tracker),
            created=times["created"],
            updated=times["updated"],
            closed=times["closed"] if state != "open" else None,
            merged=times["merged"] if state == "merged" else None,
            base_branch=cells.one("base_branch") or None,
            merge_commit=next(iter(_commits(cells, "merge_commit")), None) if state == "merged" else None,
            commits=_commits(cells, "commits"),
            comments=[*self._comments(cells, tracker), *_fix_notes(cells, tracker, times["closed"])],
            events=_events(times),
            links=list(_links(cells)),
        )
        self._refuse_duplicate_id(place, self._source.admit(delivery))
        return delivery

    def _time(self, cells: _Cells, field: str) -> datetime | None:
        columns = (at for at in cells.header.columns.get(field, []) if at < len(cells.cells))
        # A column named Resolved or Closed may say only whether it is.
        filled = (at for at in columns if plain(cells.cells[at]) not in {*_NO, "yes", "y", "true", "是"})
        return next(filter(None, (self._dates.read(cells.cells[at], cells.header.names[at]) for at in filled)), None)

    def _key(self, cells: _Cells, tracker: Tracker, title: str, times: dict[str, datetime | None]) -> str:
        if "key" not in cells.header.columns:
            self._source.note("a table has no ids, so a ticket whose title or date of creation changes is a new one")
            return "t" + digest(title, times["created"])[:10]
        key = _plain_key(cells.one("key"))
        if tracker == "tapd" and len(key) == 19:
            key = key[-9:].lstrip("0")
        category = _category(cells, tracker)
        # These two number their bugs, stories and tasks apart.
        if tracker in ("zentao", "tapd") and category in ("Story", "Task"):
            return f"{category.lower()}-{key}"
        return key

    def _state(self, cells: _Cells, kind: TicketKind, times: dict[str, datetime | None]) -> TicketState | None:
        status = cells.one("status")
        if kind == "pull" and (times["merged"] or plain(status) in ("merged", "已合并")):
            return "merged"
        if state := state_of(cells.one("stage")) or state_of(status):
            return state
        if times["closed"] or resolution_of(cells.one("resolution"), ""):
            return "closed"
        if status and len(self._source.notes) < _MOST_NOTES:
            self._source.note(
                f"the status {shown(status)} is not known as open or closed, so its tickets have no state"
            )
        return None

    def _comments(self, cells: _Cells, tracker: Tracker) -> Iterator[Comment]:
        comments = cells.all("comments") or []
        if tracker == "jira" and comments and self._source.secrecy(True) == "withheld":
            self._source.note(
                "this export does not mark restricted comments, so its comments were left out; ingest Jira's JSON, "
                "or pass --confidential to store them for all who may read the repo"
            )
            return
        for cell in comments:
            date, *rest = cell.split(";", 2)
            if len(rest) == 2 and self._dates.is_date(date):
                created = self._dates.read(date, "a comment's date")
                yield Comment(author=person(rest[0]), created=created, text=_text(rest[1], tracker))
            elif not cell.isdigit():  # Some tables count them.
                yield Comment(text=_text(cell, tracker))

    def _refuse_duplicate_id(self, place: str, delivery: Delivery) -> None:
        """Two rows of one id would be merged, which is right only for two exports of one ticket."""
        first_place, first = self._seen.setdefault((delivery.project, delivery.kind, delivery.key), (place, delivery))
        if first.title != delivery.title and (first.created != delivery.created or first.updated == delivery.updated):
            raise BadInput(f"its id {delivery.key} is that of another ticket, at {first_place}")


def _project(cells: _Cells, tracker: Tracker, key: str) -> str | None:
    return key.rpartition("-")[0] if tracker == "jira" and _JIRA_KEY.fullmatch(key) else cells.one("project") or None


def _kind(cells: _Cells) -> TicketKind:
    is_pull = "base_branch" in cells.header.columns and plain(cells.header.names[0]).startswith("mr")
    return "pull" if is_pull or cells.one("merged") or plain(cells.one("category")) in _PULLS else "issue"


def _category(cells: _Cells, tracker: Tracker) -> str | None:
    if category := without_code(cells.one("category")):
        return category
    key_column = next(iter(cells.header.columns.get("key", [])), None)
    is_of_bugs = key_column is not None and re.match("bug|defect|缺陷", plain(cells.header.names[key_column]))
    is_bug = is_of_bugs or "flaw" in cells.header.columns or tracker in ("zentao", "tapd")
    return "Bug" if is_bug else None


def _text(cell: str, tracker: Tracker) -> str:
    if tracker in ("zentao", "tapd") or (tracker in ("table", "jira") and starts_as_html(cell)):
        return html_text(cell)
    return wiki_text(cell) if tracker == "jira" else cell.strip()


def _body(cells: _Cells, tracker: Tracker) -> str | None:
    if all(cells.all(field) is None for field in ("body", *_SECTIONS)):
        return None
    parts = {field: text for field in ("body", *_SECTIONS) if (text := _text(cells.one(field), tracker))}
    main = parts.pop("body", None) or parts.pop("steps", "")
    return "\n\n".join([main, *(f"{_SECTIONS[field]}:\n{text}" for field, text in parts.items())]).strip()


def _environment(cells: _Cells, tracker: Tracker) -> str | None:
    parts = cells.all("environment")
    return None if parts is None else "\n".join(_text(without_code(each).strip(","), tracker) for each in parts)


def _fix_notes(cells: _Cells, tracker: Tracker, closed: datetime | None) -> Iterator[Comment]:
    """The root cause and the remedy, as comments: they were written with the fix, so the reporter did not know them."""
    texts = {label: cells.one(field) for field, label in _FIX_NOTES.items()}
    resolution = cells.one("resolution").strip("- ")  # Bugzilla writes `---` for none.
    if tracker == "table" and not (resolution_of(resolution, "") or state_of(resolution)):
        texts["Resolution"] = resolution
    yield from (Comment(created=closed, text=f"{label}: {text}") for label, text in texts.items() if text)


def _commits(cells: _Cells, field: str) -> list[str]:
    return list(dict.fromkeys(_COMMIT.findall(" ".join(cells.all(field) or []).lower())))


def _events(times: dict[str, datetime | None]) -> list[TicketEvent]:
    return [TicketEvent(kind="reopened", time=times["reopened"])] if times["reopened"] else []


def _links(cells: _Cells) -> Iterator[TicketLink]:
    for key in filter(None, map(_named_key, cells.listed("original", ",;") or [])):
        yield TicketLink(verb="duplicate_of", key=key, kind="issue")
    for each in cells.listed("pulls", ",; ") or []:
        if (address := forge_address(each)) and address.kind == "pull":
            yield TicketLink(verb="closed_by", project=address.project, key=address.key, kind="pull")
        elif (number := _named_key(each)) and number.isdigit():
            yield TicketLink(verb="closed_by", key=number, kind="pull")
