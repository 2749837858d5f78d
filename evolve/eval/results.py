"""What `eval` found: each arm's figures, as data, as text and as an SVG chart."""

from collections.abc import Iterator, Sequence
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, tostring

from pydantic import BaseModel, Field

from evolve.eval.arms import ARMS, PRODUCT, order_of
from evolve.eval.metrics import METRICS, Estimate, Ranks, measure, ranks_of
from evolve.eval.saved import Saved
from graph.model.index import Skipped

REFERENCE = "code"
Level = Literal["file", "function"]

_MOST_SKIPPED = 10
_FEW_CASES = 30

_PANELS = (("file", "acc@1"), ("file", "acc@5"), ("function", "acc@10"))
_LEFT, _TOP, _PANEL, _ROW = 110, 40, 250, 26
_PER_POINT = 2


class CaseResult(BaseModel):
    id: str
    repo: str
    recurring: bool = Field(description="An earlier fix had changed one of its functions, or files if it names none.")
    ranks: dict[Level, dict[str, Ranks]] = Field(description="Per arm, where each gold answer came.")


class ArmResult(BaseModel):
    metrics: dict[str, Estimate]
    gain: dict[str, Estimate] = Field(description=f"Over the arm `{REFERENCE}`, on the same cases.")


class Group(BaseModel):
    name: str = Field(description="`all`, `recurring`, `unseen`, or a repo.")
    level: Level
    cases: int
    arms: dict[str, ArmResult]


class Results(BaseModel):
    groups: list[Group]
    cases: list[CaseResult]
    skipped: list[Skipped]
    notes: list[str]
    chart: str | None = None


def case_result(saved: Saved) -> CaseResult:
    gold, orders = saved.listing.gold, {arm.name: order_of(saved, arm) for arm in ARMS}
    ranks: dict[Level, dict[str, Ranks]] = {
        "file": {arm: ranks_of(gold.files, each.files) for arm, each in orders.items()}
    }
    if gold.functions:
        ranks["function"] = {arm: ranks_of(gold.functions, each.symbols) for arm, each in orders.items()}
    return CaseResult(id=saved.id, repo=saved.repo, recurring=gold.is_recurring, ranks=ranks)


def groups_of(cases: Sequence[CaseResult]) -> list[Group]:
    repos = sorted({each.repo for each in cases})
    members = [
        ("all", cases),
        ("recurring", [each for each in cases if each.recurring]),
        ("unseen", [each for each in cases if not each.recurring]),
        *((repo, [each for each in cases if each.repo == repo]) for repo in repos if len(repos) > 1),
    ]
    levels: tuple[Level, ...] = ("file", "function")
    return [
        _group(name, level, ranked)
        for name, group in members
        for level in levels
        if (ranked := [each.ranks[level] for each in group if level in each.ranks])
    ]


def _group(name: str, level: Level, cases: Sequence[dict[str, Ranks]]) -> Group:
    measured = measure({arm: [each[arm] for each in cases] for arm in cases[0]}, against=REFERENCE)
    arms = {arm: ArmResult(metrics=each.values, gain=each.gains) for arm, each in measured.items()}
    return Group(name=name, level=level, cases=len(cases), arms=arms)


def results_text(results: Results) -> str:
    lines = [line for each in results.groups if each.name in ("all", "recurring", "unseen") for line in _table(each)]
    lines += [f"{arm.name}: {arm.summary}" for arm in ARMS]
    lines.append("In brackets: 95% intervals. Recurring: an earlier fix had changed the same function (or file).")
    if len(results.cases) < _FEW_CASES:
        lines.append(f"note: with only {len(results.cases)} cases, the figures and their intervals say little")
    lines += [f"note: {each}" for each in results.notes]
    lines += skipped_lines(results.skipped, _MOST_SKIPPED)
    return "\n".join([*lines, f"chart: {results.chart}"])


def skipped_lines(skipped: Sequence[Skipped], most: int) -> list[str]:
    more = [f"skipped {len(skipped) - most:,} more; --json lists them"] if skipped[most:] else []
    return [*(f"skipped {each.path}: {each.reason}" for each in skipped[:most]), *more]


def _table(group: Group) -> Iterator[str]:
    yield _row(f"{group.level}s, {group.name}: {group.cases:,} cases", [each.replace("acc", "Acc") for each in METRICS])
    for name, arm in group.arms.items():
        yield _row(f"  {name}", [estimate_text(metric, arm.metrics[metric]) for metric in METRICS])
    gain = group.arms[PRODUCT.name].gain
    yield _row(f"  {PRODUCT.name} minus {REFERENCE}", [estimate_text(metric, gain[metric], "+") for metric in METRICS])
    yield ""


def _row(heading: str, cells: list[str]) -> str:
    return (f"{heading:34}" + "".join(f"{each.replace('mrr', 'MRR'):22}" for each in cells)).rstrip()


def estimate_text(metric: str, estimate: Estimate, sign: str = "") -> str:
    return estimate.text(sign, digits=3 if metric == "mrr" else 1)


def chart_svg(groups: Sequence[Group]) -> str:
    whole = {each.level: each for each in groups if each.name == "all"}
    panels = [(group, metric) for level, metric in _PANELS for group in whole.values() if group.level == level]
    arms = list(whole["file"].arms)
    width, height = _LEFT + _PANEL * len(panels), _TOP + _ROW * len(arms) + 30
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height))
    svg.set("style", "font: 13px sans-serif")
    _add(svg, "rect", width=width, height=height, fill="white")
    for row, arm in enumerate(arms):
        _add(svg, "text", x=10, y=_TOP + _ROW * row + 14).text = arm
    for column, (group, metric) in enumerate(panels):
        left = _LEFT + _PANEL * column
        _add(svg, "text", x=left, y=24).text = f"{group.level} {metric.capitalize()}, {group.cases:,} cases"
        for row, arm in enumerate(arms):
            estimate, top = group.arms[arm].metrics[metric], _TOP + _ROW * row
            low, high = (left + _PER_POINT * each for each in (estimate.low, estimate.high))
            colour = "#2b7bba" if arm == PRODUCT.name else "#b9c4cc"
            _add(svg, "rect", x=left, y=top, width=_PER_POINT * estimate.value, height=18, fill=colour)
            _add(svg, "line", x1=low, x2=high, y1=top + 9, y2=top + 9, stroke="black")
            _add(svg, "text", x=high + 5, y=top + 14).text = f"{estimate.value:.1f}"
    _add(svg, "text", x=_LEFT, y=height - 10, fill="#555").text = "Per cent of cases. Lines are 95% intervals."
    return tostring(svg, encoding="unicode") + "\n"


def _add(parent: Element, tag: str, **attributes: float | str) -> Element:
    return SubElement(
        parent, tag, {name: each if isinstance(each, str) else f"{each:g}" for name, each in attributes.items()}
    )
