"""Grades a join from its figures and thresholds. The rules are pure, so a stored verdict can be recomputed."""

from collections.abc import Iterator

from graph.model.data import (
    Ground,
    JoinFigures,
    JoinGrade,
    MeasuredJoin,
    ReconciliationFigures,
    Thresholds,
    Verdict,
    Window,
)

Objection = tuple[JoinGrade, str]

_WORST_FIRST: tuple[JoinGrade, ...] = ("refused", "gap", "candidate")


def judge(measured: MeasuredJoin, thresholds: Thresholds) -> Verdict:
    """`verified` if nothing can be held against the join; else the worst objection's grade, with every objection."""
    figures, grounds = measured.figures, measured.join.grounds
    for side, key in (("parent", figures.parent), ("child", figures.child)):
        if not key.filled:
            return Verdict(grade="gap", reasons=[f"the {side} has no row with a key"])
    objections = [
        *_against_overlap(figures, thresholds),
        *_against_parent(figures, thresholds),
        *_against_window(figures.window, thresholds),
        *_against_grounds(figures, grounds, thresholds),
        *_against_prefix(figures),
        *_against_sample(figures, thresholds),
    ]
    if not objections:
        return Verdict(grade="verified", reasons=list(_in_favour(figures, grounds)))
    objections.sort(key=lambda objection: _WORST_FIRST.index(objection[0]))
    return Verdict(grade=objections[0][0], reasons=[reason for _, reason in objections])


def judge_reconciliation(figures: ReconciliationFigures) -> Verdict:
    """`verified` if every group agrees, `refused` if one does not, and `gap` if there was nothing to compare."""
    if not figures.groups:
        return Verdict(grade="gap", reasons=["neither table has a row to compare"])
    faults = (
        (figures.differing, "differ"),
        (figures.only_in_summary, "are only in the summary"),
        (figures.only_in_detail, "are only in the detail"),
    )
    reasons = [f"{count:,} of {figures.groups:,} groups {fault}" for count, fault in faults if count]
    if not reasons:
        return Verdict(grade="verified", reasons=[f"all {figures.groups:,} groups agree"])
    return Verdict(grade="refused", reasons=[*reasons, f"the largest difference is {figures.largest_difference:,.10g}"])


def is_stated(grounds: list[Ground]) -> bool:
    """Whether a declared key or a JOIN in code says so, which outranks any name."""
    return any(ground.kind in ("declared", "code") for ground in grounds)


def _against_sample(figures: JoinFigures, thresholds: Thresholds) -> Iterator[Objection]:
    if figures.child.filled < thresholds.min_rows:
        yield (
            "candidate",
            f"too few child rows have a key: {figures.child.filled}, and {thresholds.min_rows} are needed",
        )
    elif figures.placeholder_rows > 9 * figures.child.filled:
        yield "candidate", f"nearly every row holds a placeholder such as 0 or -1: {figures.placeholder_rows:,} do"


def _against_overlap(figures: JoinFigures, thresholds: Thresholds) -> Iterator[Objection]:
    needed = f"{_percent(thresholds.min_overlap)} is needed"
    others = figures.child.filled - figures.commonest_rows
    if figures.overlap < thresholds.min_overlap:
        grade: JoinGrade = "refused" if figures.overlap < thresholds.refuse_below else "candidate"
        yield grade, f"only {_percent(figures.overlap)} of the child's rows find a parent; {needed}"
    elif 2 * others < figures.child.filled and others:
        rest = (figures.matched_rows - figures.commonest_rows) / others
        if rest < thresholds.min_overlap:
            yield "candidate", f"one value carries the overlap: without it {_percent(rest)} find a parent; {needed}"


def _against_parent(figures: JoinFigures, thresholds: Thresholds) -> Iterator[Objection]:
    uniqueness = figures.parent_uniqueness
    if uniqueness < thresholds.min_parent_uniqueness:
        grade: JoinGrade = "refused" if uniqueness <= thresholds.refuse_below else "candidate"
        needed = _percent(thresholds.min_parent_uniqueness)
        yield (
            grade,
            f"the parent key is only {_percent(uniqueness)} unique, so the join multiplies rows; {needed} is needed",
        )


def _against_window(window: Window | None, thresholds: Thresholds) -> Iterator[Objection]:
    if window is None:
        return
    best, worst = window.best_day, window.worst
    if window.days < thresholds.min_window_days:
        span = f"{window.days} day{'s' * (window.days != 1)}"
        yield "gap", f"too short a sample: {window.column} spans {span}, and {thresholds.min_window_days} are needed"
    if worst.overlap < thresholds.min_overlap:
        stretch = f"{_percent(worst.overlap)} a day from {worst.first} to {worst.last}"
        if worst.overlap >= thresholds.refuse_below:
            yield "candidate", f"the overlap falls to {stretch}"
        elif best.overlap >= thresholds.min_overlap:
            yield (
                "refused",
                f"it agrees for a day and not for longer: {_percent(best.overlap)} on {best.first}, {stretch}",
            )
        else:
            yield "refused", f"the overlap falls to {stretch}"


def _against_grounds(figures: JoinFigures, grounds: list[Ground], thresholds: Thresholds) -> Iterator[Objection]:
    if is_stated(grounds):
        return
    names = [ground for ground in grounds if ground.kind == "names"]
    if not names:
        yield "candidate", "the names give no grounds, and no declared key or JOIN in code does"
    elif all(ground.weak for ground in names):
        yield "candidate", f"the names only hint at it ({names[0].detail})"
    if figures.child_uniqueness > thresholds.max_child_uniqueness:
        yield "candidate", "the child key is unique too, and a one-to-one join needs a declared key or a JOIN in code"
    for rival in figures.rivals:
        yield "candidate", f"{rival.parent} fits too: {rival.why}"


def _against_prefix(figures: JoinFigures) -> Iterator[Objection]:
    for other in figures.claimants:
        yield (
            "candidate",
            f"{other.child} fits too, without its prefix {other.prefix}, and two prefixes mean two kinds of id",
        )


def _in_favour(figures: JoinFigures, grounds: list[Ground]) -> Iterator[str]:
    yield f"{_percent(figures.overlap)} of {figures.child.filled:,} child rows find a parent"
    parent, child = _percent(figures.parent_uniqueness), _percent(figures.child_uniqueness)
    yield f"the parent key is {parent} unique, the child key {child}"
    labels = {"declared": "a declared key", "code": "a JOIN in code", "names": "the names"}
    for kind, label in labels.items():
        if ground := next((ground for ground in grounds if ground.kind == kind and not ground.weak), None):
            yield f"{label}: {ground.detail}" if ground.detail else label
    if figures.window:
        yield f"it holds from {figures.window.first} to {figures.window.last}, by {figures.window.column}"
    if figures.rewrite:
        yield f"only after rewriting the ids: {figures.rewrite.description}"
    if figures.placeholder_rows:
        yield f"{figures.placeholder_rows:,} rows hold a placeholder such as 0 or -1, and an inner join drops them"


def _percent(share: float) -> str:
    """Rounded down, so that a near miss never reads as the threshold."""
    return f"{int(share * 1000 + 1e-9) / 10:g}%"
