"""The report of a run: what became of each candidate, how well the prompts did, and what was spent."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from graph.model.index import Skipped
from graph.query.excerpts import shortened
from graph.text.terminal import printable
from ingest.llm.asking import Spending

Fate = Literal["proposed", "known", "malformed", "unquoted", "bad_verb", "refused", "vetoed"]
_FATES: dict[Fate, str] = {
    "proposed": "proposed",
    "known": "known or decided already",
    "malformed": "malformed",
    "unquoted": "with a quote that is not in the source",
    "bad_verb": "with a verb that is not allowed",
    "refused": "refused by a check",
    "vetoed": "vetoed",
}
_MOST_LINES = 20


class ReportLine(BaseModel):
    anchor: str
    sort: str
    text: str
    fate: Fate = "proposed"
    reason: str | None = None
    id: str | None = None
    verb_allowed: bool | None = Field(default=None, description="Null unless the model chose a verb.")
    verified: bool = Field(default=False, description="The code graph or the data bore it out. No review can.")
    join: tuple[str, str] | None = None
    second_try: bool = False


class Share(BaseModel):
    count: int
    of: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def share(self) -> float | None:
        return self.count / self.of if self.of else None

    def __str__(self) -> str:
        return f"{self.count:,} of {self.of:,}" + (f" ({self.share:.0%})" if self.of else "")


class Estimate(BaseModel):
    likely: Spending
    most: Spending = Field(description="If every reply is as long as it may be, and every anchor is sent back.")
    cached: int = Field(description="Anchors whose first reply is cached, and which count as free.")

    def __str__(self) -> str:
        cached = f"; {self.cached:,} anchors are cached" if self.cached else ""
        return f"estimate: likely {self.likely}; at worst about {self.most}{cached}"


class Planned(BaseModel):
    id: str
    kind: str
    risks: list[str]


class Report(BaseModel):
    repo: str
    revision: int
    model: str
    state: Literal["estimated", "previewed", "stored"]
    prompts: dict[str, int] = Field(description="The version of each.")
    components: list[str] = Field(description="Those that were on.")
    anchors: list[Planned]
    read: int = 0
    read_before: int
    left: int
    estimate: Estimate
    spent: Spending
    cached_calls: int = 0
    entries: list[ReportLine] = []
    sent_back: int = 0
    unreadable_reviews: int = 0
    ended: int = 0
    failed: list[Skipped] = []
    stopped_by: str | None = None
    notes: list[str] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def candidates(self) -> int:
        return len(self.entries)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def fates(self) -> dict[str, int]:
        counts = Counter(each.fate for each in self.entries)
        return {fate: counts[fate] for fate in _FATES}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verified(self) -> Share:
        return Share(count=sum(each.verified for each in self.entries), of=len(self.entries))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def allowed_verb(self) -> Share:
        judged = [each.verb_allowed for each in self.entries if each.verb_allowed is not None]
        return Share(count=sum(judged), of=len(judged))


def report_text(report: Report) -> str:
    lines = [*(_plan(report) if report.state == "estimated" else _outcome(report))]
    passed = [(report.read_before, "were read before (--again)"), (report.left, "more lie further down (--limit)")]
    if said := [f"{count:,} {words}" for count, words in passed if count]:
        lines.append(f"other anchors: {', '.join(said)}")
    lines += _some([f"failed {each.path}: {each.reason}" for each in report.failed])
    then = "run it again to go on" if report.spent.calls else "no call was made"
    lines += [f"stopped: {report.stopped_by}; {then}"] if report.stopped_by else []
    return printable("\n".join([*lines, *(f"note: {note}" for note in report.notes)]))


def _plan(report: Report) -> Iterator[str]:
    yield f"{report.model} would read {len(report.anchors):,} anchors of {report.repo}; nothing was sent"
    yield from _some([f"- {each.id} [{', '.join([each.kind, *each.risks])}]" for each in report.anchors])
    yield str(report.estimate)


def _outcome(report: Report) -> Iterator[str]:
    state = "preview only, nothing was stored" if report.state == "previewed" else f"revision {report.revision}"
    yield f"{report.model} read {report.read:,} of {len(report.anchors):,} anchors of {report.repo} ({state})"
    prompts = ", ".join(f"{name} v{version}" for name, version in report.prompts.items())
    yield f"prompts: {prompts}; components: {', '.join(report.components) or 'none'}"
    fates = ", ".join(f"{report.fates[fate]:,} {words}" for fate, words in _FATES.items() if report.fates[fate])
    yield f"{report.candidates:,} candidates" + f": {fates}" * bool(fates)
    yield f"verified by code or data: {report.verified}; relations with an allowed verb: {report.allowed_verb}"
    counts = {
        "candidates were sent back once": report.sent_back,
        "reviews could not be read in full, and what they left out counts as no veto": report.unreadable_reviews,
        "earlier findings were withdrawn or flagged": report.ended,
    }
    yield from (f"{count:,} {words}" for words, count in counts.items() if count)
    yield f"spent: {report.spent}; {report.cached_calls:,} replies came from the cache"
    proposed = [each for each in report.entries if each.fate == "proposed"]
    yield from _some([_line(each) for each in proposed])
    if proposed and report.state == "stored":
        yield "see `lorebase review list`"


def _line(entry: ReportLine) -> str:
    verdict = f"\n  the data: {entry.reason}" if entry.join and entry.reason else ""
    return f"- {entry.id} [{entry.sort}] {shortened(entry.text, 160)}{verdict}"


def _some(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], *[f"and {rest:,} more; use --json"] * (rest > 0)]
