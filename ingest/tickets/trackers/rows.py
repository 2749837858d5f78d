"""What the readers of all trackers share: a row with its place, the parts of their JSON, and their web addresses."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasGenerator,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)
from pydantic.alias_generators import to_camel

from graph.errors import BadInput
from graph.model.files import ReadOptions
from graph.model.index import Skipped
from graph.model.ticket import Comment, Delivery, Secrecy, TicketKind, Tracker
from graph.text.redaction import redact

T = TypeVar("T")
_NAMING = {"tracker", "project", "key", "kind"}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,30}m")

_ADDRESS = re.compile(r"@[\w-]+\.[\w.-]+")

_FORGE_ADDRESS = re.compile(
    r"https?://([^/\s]+)/((?:[\w.-]+/){1,20}?[\w.-]+?)(/-)?/(issues|work_items|merge_requests|pull)/(\d+)(?:[/#?]|$)"
)


class LeftOut(BadInput):
    """A row with nothing wrong in it that is not to be stored, such as the event of a push."""


class Row(NamedTuple):
    place: str  # `row 3`, `line 7`, or empty if it is the whole file
    fields: dict[str, Any]


@dataclass
class Source:
    """One file, with what its user says of it and what went wrong in it."""

    name: str
    options: ReadOptions
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults: int = 0
    notices: list[Delivery] = field(default_factory=list)  # they name what is not to be shown, and hold no text
    has_rows: bool = False

    def skip(self, place: str, reason: str, *, is_fault: bool = True) -> None:
        path = f"{self.name}: {place}" if place else self.name
        self.skipped.append(Skipped(path=clean(path), reason=redact(clean(reason))[:500]))
        self.faults += is_fault

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def secrecy(self, is_confidential: object) -> Secrecy | None:
        """Confidential text is withheld unless the user releases it, since a repo's readers see all its tickets."""
        return None if not is_confidential else "released" if self.options.confidential else "withheld"

    def notice(self, ticket: Delivery, **fields: object) -> None:
        self.notices.append(Delivery.model_validate(ticket.model_dump(include=_NAMING) | fields))

    def admit(self, ticket: Delivery) -> Delivery:
        """The ticket without its withheld comments. The service gets a notice of those, as it may hold another copy."""
        if ticket.visibility in ("withheld", "deleted"):
            self.notice(ticket, visibility=ticket.visibility, updated=ticket.updated)
            name = f"#{ticket.key}" if ticket.key.isdigit() else ticket.key
            raise LeftOut(withheld(name) if ticket.visibility == "withheld" else f"{name} was deleted in its tracker")
        secret = [each for each in ticket.comments if each.visibility == "withheld"]
        named = [
            Comment(id=each.id, updated=each.updated, text="", visibility="withheld") for each in secret if each.id
        ]
        if named:
            self.notice(ticket, visibility="unknown", comments=named)
        ticket.comments = [each for each in ticket.comments if each.visibility != "withheld"]
        return ticket

    def each(self, rows: Iterable[Row], read: Callable[[Row], T | None]) -> Iterator[T]:
        for row in rows:
            self.has_rows = True
            try:
                if (result := read(row)) is not None:
                    yield result
            except ValidationError as error:
                self.skip(row.place, _faults(error))
            except BadInput as error:
                self.skip(row.place, str(error), is_fault=not isinstance(error, LeftOut))
            except RecursionError:
                self.skip(row.place, "it is nested too deeply")


def withheld(what: str) -> str:
    return f"{what} is confidential; --confidential stores it for all who may read the repo"


def shown(value: str) -> str:
    """A value to quote in a message. It is redacted before it is shortened, or half a secret could remain."""
    return repr(redact(clean(value[:5000]))[:60])


def clean(text: str) -> str:
    """Text that can be stored, normalized so that it is the same however it was typed or pasted."""
    text = text.encode(errors="replace").decode().replace("\0", "\ufffd")
    text = unicodedata.normalize("NFC", _COLOUR_CODE.sub("", text)).replace("\xa0", " ")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _faults(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")
        for fault in error.errors(include_input=False)[:3]
    )


class Shape(BaseModel):
    """The base of the models that parse trackers' JSON. It accepts snake_case and camelCase keys."""

    model_config = ConfigDict(
        alias_generator=AliasGenerator(validation_alias=lambda name: AliasChoices(name, to_camel(name))),
        coerce_numbers_to_str=True,
        # A CLI call reads one format, and need not build the others.
        defer_build=True,
    )

    def spelt(self, name: str) -> str | None:
        """A field's text. An explicit null gives "", and a field that the source leaves out gives None."""
        return (getattr(self, name) or "") if name in self.model_fields_set else None


def one_of(*paths: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*(AliasPath(*path.split(".")) for path in paths)))


def all_under(*names: str) -> Any:
    return Field([], validation_alias=AliasChoices(*names))


def person(who: Any) -> str | None:
    if isinstance(who, dict):
        names = ("login", "username", "account", "displayName", "name", "realname")
        who = next(filter(None, map(who.get, names)), None)
    return _ADDRESS.sub("", who).strip() or None if isinstance(who, str) else None


def _spelt_iso(time: Any) -> Any:
    if not isinstance(time, str):
        return time
    # Go, and so `gh`, writes a missing time as the year 1. GitLab's webhooks put a space before the zone.
    return None if time.startswith("0001-") else re.sub(r" (?=[+-]\d\d:?\d\d$)", "", time.replace(" UTC", "Z")) or None


def _in_utc(time: datetime | None) -> datetime | None:
    if time and not 1970 <= time.year < 9000:
        raise ValueError(f"{time.year} is no year of a ticket")
    return time and (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC))


def _listed(items: Any) -> Any:
    """GitHub gives a count under the same name where it does not give the list, and GraphQL wraps it."""
    if isinstance(items, dict):
        return items.get("nodes") or []
    return [] if items is None or isinstance(items, int) else items


def name_of(thing: Any) -> Any:
    return thing.get("name") or thing.get("title") or thing.get("value") or "" if isinstance(thing, dict) else thing


Time = Annotated[datetime | None, BeforeValidator(_spelt_iso), AfterValidator(_in_utc)]
Person = Annotated[str | None, BeforeValidator(person)]
Name = Annotated[str, BeforeValidator(name_of)]
Many = Annotated[list[T], BeforeValidator(_listed)]


class ForgeAddress(NamedTuple):
    tracker: Tracker | None  # None where a host of the team's own does not tell
    project: str
    key: str
    kind: TicketKind


def forge_address(url: str) -> ForgeAddress | None:
    if not (found := _FORGE_ADDRESS.match(url)):
        return None
    host, project, dash, part, key = found.groups()
    tracker: Tracker | None = "github" if part == "pull" or "github" in host else None
    if dash or part == "merge_requests" or "gitlab" in host:
        tracker = "gitlab"
    return ForgeAddress(tracker, project, key, "pull" if part in ("pull", "merge_requests") else "issue")
