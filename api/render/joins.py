"""The text form of `tables`, `joins` and `check --sql`."""

from collections import Counter

from graph.model.joins import Joins, ListedJoin, SqlChecked, Tables
from graph.query.paging import Block, page
from graph.query.statement_text import one_line


def tables_text(answer: Tables, budget: int) -> str:
    blocks = [Block("", "headings", 0, f"{answer.total:,} tables")]
    for rank, table in enumerate(answer.tables, 1):
        size = f"{len(table.columns)} columns" + ("" if table.rows is None else f", {table.rows:,} rows")
        comment = f": {one_line(table.comment, 100)}" if table.comment else ""
        blocks.append(Block(table.repo, "tables", rank, f"- {table.name} [{size}]{comment}"))
    return page(answer, blocks, budget)


def joins_text(answer: Joins, budget: int) -> str:
    counts = ", ".join(f"{count:,} {grade}" for grade, count in Counter(each.grade for each in answer.joins).items())
    blocks = [Block("", "headings", 0, f"joins: {counts or 'none'}")]
    is_mixed = len({each.repo for each in answer.joins}) > 1
    blocks += [Block("", "joins", rank, _join(each, is_mixed)) for rank, each in enumerate(answer.joins, 1)]
    return page(answer, blocks, budget)


def sql_checked_text(answer: SqlChecked, budget: int) -> str:
    counts = ", ".join(f"{count:,} {name}" for name, count in Counter(each.outcome for each in answer.joins).items())
    blocks = [Block("", "headings", 0, f"{'Passed' if answer.passed else 'Blocked'}: {counts or 'it joins no tables'}")]
    for rank, join in enumerate(answer.joins, 1):
        outcome = "flagged as unverified" if join.outcome == "flagged" else join.outcome
        known = ", ".join(filter(None, [join.grade if join.grade != join.outcome else None, join.id]))
        text = f"- {outcome}: {join.on}{f' [{known}]' * bool(known)}\n  {one_line(join.reason, 500)}"
        blocks.append(Block("", f"{join.outcome} joins", rank, text))
    return page(answer, blocks, budget)


def _join(join: ListedJoin, with_repo: bool) -> str:
    marks = [join.grade, *([join.status] if join.status != "active" else []), *([join.repo] if with_repo else [])]
    lines = [f"- {join.child} -> {join.parent} [{', '.join(marks)}] {join.id}", one_line("; ".join(join.reasons), 600)]
    return "\n  ".join([*lines, *([f"join on: {join.on}"] if join.on else [])])
