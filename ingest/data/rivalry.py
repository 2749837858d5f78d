"""Adjusts each join's figures in the light of the database's other joins."""

from collections import defaultdict
from collections.abc import Callable

from graph.model.data import Claimant, End, MeasuredJoin, Rival, Stretch, Thresholds
from graph.model.join_verdicts import is_stated, judge

Pair = tuple[End, End]


def weigh_samples(joins: dict[Pair, MeasuredJoin], thresholds: Thresholds) -> None:
    """Uses a table's neighbours to tell whether it is only a short sample.

    Customers that one import created on one day are no short sample, if months of orders refer to them. The lines of
    one day's orders are a short sample, although they have no time column.
    """
    timed = [(pair, each, each.figures.window) for pair, each in joins.items() if each.figures.window]
    lasting = {
        parent.table
        for (_, parent), each, window in timed
        if window.days >= thresholds.min_window_days
        and each.figures.overlap >= thresholds.min_overlap
        and any(not ground.weak and ground.kind != "proposed" for ground in each.join.grounds)
    }
    short = {child.table: window for (child, _), _, window in timed if window.days < thresholds.min_window_days}
    for (child, parent), each in joins.items():
        figures = each.figures
        if figures.window and figures.window.days < thresholds.min_window_days and child.table in lasting:
            figures.window = None
        elif not figures.window and parent.table in short and not lasting & {child.table, parent.table}:
            window = short[parent.table]
            whole = Stretch(first=window.first, last=window.last, rows=figures.child.filled, overlap=figures.overlap)
            column = f"{parent.table}.{window.column}"
            figures.window = window.model_copy(update={"column": column, "best_day": whole, "worst": whole})


def name_rivals(joins: dict[Pair, MeasuredJoin], ranks: dict[Pair, tuple[int, ...]], thresholds: Thresholds) -> None:
    """Notes the rivals of each join that rests on names alone: a declared key, a JOIN in code, or as good a name."""
    alive = {pair: each for pair, each in joins.items() if judge(each, thresholds).grade != "refused"}
    parents: defaultdict[End, list[End]] = defaultdict(list)
    for child, parent in alive:
        parents[child].append(parent)
    for (child, parent), measured in alive.items():
        if is_stated(measured.join.grounds):
            continue
        for other in parents[child]:
            rival = alive[child, other]
            if other == parent or rival.figures.parent_uniqueness < thresholds.min_parent_uniqueness:
                continue
            if is_stated(rival.join.grounds):
                # Code may take a short cut to a table that itself extends the parent.
                if (other, parent) not in alive:
                    measured.figures.rivals.append(Rival(parent=other, why="a declared key or a JOIN in code says so"))
            elif _is_as_good(rival, measured, thresholds) and ranks.get((child, other), ()) >= ranks.get(
                (child, parent), ()
            ):
                measured.figures.rivals.append(Rival(parent=other, why="the names do not tell them apart"))


def weigh_prefixes(
    joins: dict[Pair, MeasuredJoin], named_by: Callable[[End, str], list[End]], thresholds: Thresholds
) -> None:
    """Without their prefixes, `PO-0001` and `WO-0001` both fit any key that counts from 1, and one at most is it.

    `named_by` gives the keys of the tables that a child's prefix stands for.
    """
    claims: defaultdict[End, list[tuple[tuple[bool, bool, bool, bool], Claimant]]] = defaultdict(list)
    for (child, parent), each in joins.items():
        prefix, grounds = each.figures.rewrite.dropped if each.figures.rewrite else "", each.join.grounds
        if prefix and judge(each, thresholds).grade != "refused":
            named = named_by(child, prefix)
            is_own = any(key.table == parent.table for key in named)
            if named and not is_own and all(rival.parent != named[0] for rival in each.figures.rivals):
                each.figures.rivals.append(Rival(parent=named[0], why=f"the values start with {prefix}"))
            is_firm = any(ground.kind == "names" and not ground.weak for ground in grounds)
            support = (is_own, is_stated(grounds), is_own or not named, is_firm)
            claims[parent].append((support, Claimant(child=child, prefix=prefix)))
    for parent, claimants in claims.items():
        for support, own in claimants:
            others = [each for theirs, each in claimants if each.prefix != own.prefix and theirs >= support]
            joins[own.child, parent].figures.claimants = sorted(others, key=lambda each: str(each.child))


def _is_as_good(rival: MeasuredJoin, measured: MeasuredJoin, thresholds: Thresholds) -> bool:
    named = any(ground.kind == "names" and not ground.weak for ground in rival.join.grounds)
    # A key that fits as it is written beats one that fits only when rewritten.
    direct = measured.figures.rewrite or not rival.figures.rewrite
    return bool(named and direct and rival.figures.overlap >= thresholds.min_overlap)
