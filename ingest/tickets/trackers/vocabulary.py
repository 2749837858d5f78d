"""What a tracker's words mean: the names of its columns, statuses and resolutions, from vocabulary.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import get_args

from graph.model.ticket import Resolution, TicketState, Tracker


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    text = unicodedata.normalize("NFKD", name[:200]).casefold()
    return "".join(filter(str.isalnum, re.sub(r"\(utc\)|\(s\)|/s\b", "", text))) or text.strip()


WORDS: dict[str, dict[str, list[str]]] = {
    part: {name: list(map(plain, words)) for name, words in lists.items()}
    for part, lists in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items()
}


_RESOLUTION_OF: dict[str, Resolution] = {
    name: meaning for meaning in get_args(Resolution) for name in WORDS["resolutions"][meaning]
}
_ENDED_NAMES = frozenset(WORDS["statuses"]["ended"])
_STATE_OF: dict[str, TicketState] = dict.fromkeys(
    [*WORDS["statuses"]["closed"], *_ENDED_NAMES, *_RESOLUTION_OF], "closed"
)
_STATE_OF |= dict.fromkeys(WORDS["statuses"]["open"], "open")
# ZenTao exports a choice as its label and its code: `已解决(#fixed)`.
_CODE = re.compile(r"\(#([\w,]*)\)$")


def without_code(value: str) -> str:
    return _CODE.sub("", value).strip()


def state_of(status: str) -> TicketState | None:
    return next((_STATE_OF[each] for each in _spellings(status) if each in _STATE_OF), None)


def resolution_of(resolution: str, status: str) -> Resolution | None:
    """A status such as Rejected outranks the Done that Jira's simple workflows give to every ending."""
    for name in (*_spellings(resolution), *_spellings(status)):
        if name in _RESOLUTION_OF:
            return _RESOLUTION_OF[name]
    return "fixed" if _ENDED_NAMES.intersection(_spellings(resolution)) else None


def _spellings(value: str) -> list[str]:
    return [plain(each) for each in (*_CODE.findall(value), without_code(value))]


_TICKET_KEYS = [*WORDS["keys"]["jira"], *WORDS["keys"]["other"]]
_NAMES = WORDS["columns"] | {"key": [*_TICKET_KEYS, *WORDS["columns"]["key"]]}
_RANKS = {name: (field, rank) for field, names in _NAMES.items() for rank, name in enumerate(names)}
_DATE_NAMES = [name for field in ("created", "updated", "closed", "reopened") for name in _NAMES[field]]
_DATE_COLUMN = re.compile(rf"(?:(?:date|time)(?:of)?)?({'|'.join(_DATE_NAMES)})(?:at|on|date|time|timestamp|ts|utc)*")
# Azure DevOps: a field's reference name, and the title at each level of a tree.
_AZURE = re.compile(r"^(?:System|Microsoft\.VSTS\.\w+)\.|(?<=^Title) \d+$")
# A row may leave the best of these empty and fill the next. An id of another column would be another ticket's.
_ONE_NAME_ONLY = ("key", "title")
_TICKET_COLUMNS = frozenset({"body", "steps", "status", "resolution", "created", "closed", "commits"})


@lru_cache(maxsize=4096)
def _rank(column: str) -> tuple[str, int] | None:
    """A column's field, and how good a name for it this is. `Date opened (GMT)` counts as `opened`."""
    if known := _RANKS.get(plain(column := _AZURE.sub("", column))):
        return known
    dated = _DATE_COLUMN.fullmatch(plain(re.split("[(（]", column)[0]))
    return _RANKS[dated[1]] if dated else None


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    columns: dict[str, list[int]]  # each field's, best first

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Header":
        found = sorted((known, at) for at, name in enumerate(cells) if (known := _rank(name)))
        columns: dict[str, list[int]] = {}
        best: dict[str, int] = {}
        for (field, rank), at in found:
            if best.setdefault(field, rank) == rank or field not in _ONE_NAME_ONLY:
                columns.setdefault(field, []).append(at)
        if any(plain(name).endswith("workitemtype") for name in cells):
            columns.pop("reopened", None)  # In Azure DevOps, a work item is activated when work on it begins.
        return cls(cells, columns)

    def holds_tickets(self, *, trusting: bool) -> bool:
        """A table of albums has an id and a title too. With `trusting`, the user says that these are tickets."""
        has_key, typical = "key" in self.columns, len(_TICKET_COLUMNS.intersection(self.columns))
        is_sure = trusting or self._is_named("key", _TICKET_KEYS)
        if self._is_named("title", ("name", "名称")) or "title" not in self.columns:
            has_text = not self.columns.keys().isdisjoint({"title", "body", "steps"})
            return has_text and has_key and (is_sure or {"body", "status"} <= {*self.columns})
        return is_sure or has_key + typical >= 2

    @property
    def tracker(self) -> Tracker:
        present = set(map(plain, self.names))
        if {"bug编号", "bug标题"} <= present or {"bug編號", "bug標題"} <= present:
            return "zentao"
        if present.intersection([*WORDS["keys"]["jira"], *WORDS["marks"]["jira"]]):
            return "jira"
        if present.intersection(WORDS["marks"]["zentao"]):
            return "zentao"
        if present.intersection(WORDS["marks"]["tapd"]) and {"id", "标题"} <= present:
            return "tapd"
        return "gitlab" if present.intersection(WORDS["marks"]["gitlab"]) else "table"

    def _is_named(self, field: str, names: Collection[str]) -> bool:
        return field in self.columns and plain(self.names[self.columns[field][0]]) in names
