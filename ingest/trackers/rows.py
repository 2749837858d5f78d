"""What the readers share: a row with its place, and the rule that a bad one is named while the rest lands."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from graph.errors import BadInput
from graph.redaction import redact
from graph.wire.files import ReadOptions
from graph.wire.index import Skipped
from graph.wire.tickets import Comment, Delivery, Secrecy

T = TypeVar("T")
_NAMING = {"tracker", "project", "key", "kind"}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,30}m")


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

    def skip(self, place: str, reason: str, *, is_fault: bool = True) -> None:
        path = f"{self.name}: {place}" if place else self.name
        self.skipped.append(Skipped(path=clean(path), reason=redact(clean(reason))[:500]))
        self.faults += is_fault

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def secrecy(self, is_confidential: object) -> Secrecy | None:
        """Whoever may read a repo here may read all its tickets, whatever the tracker allowed them."""
        return None if not is_confidential else "released" if self.options.confidential else "withheld"

    def notice(self, ticket: Delivery, **fields: object) -> None:
        self.notices.append(Delivery.model_validate(ticket.model_dump(include=_NAMING) | fields))

    def admit(self, ticket: Delivery) -> Delivery:
        """Without its withheld comments. The service is told of those, since it may get or have another copy."""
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
    """A value for a message. Cutting first could leave half a secret."""
    return repr(redact(clean(value[:5000]))[:60])


def clean(text: str) -> str:
    """Without what no store can hold, and the same however it was typed or pasted."""
    text = text.encode(errors="replace").decode().replace("\0", "\ufffd")
    text = unicodedata.normalize("NFC", _COLOUR_CODE.sub("", text)).replace("\xa0", " ")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _faults(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")
        for fault in error.errors(include_input=False)[:3]
    )
