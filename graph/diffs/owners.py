"""Which indexed symbols the lines of a change lie in. A line that the index lacks goes by its indentation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby, takewhile
from operator import attrgetter
from typing import NamedTuple

from graph.diffs.patching import Row

_NAME = attrgetter("name")


class _Span(NamedTuple):
    name: str
    first: int
    last: int


def assign_owners(rows: Sequence[Row], outline: Mapping[str, Sequence[Sequence[int]]]) -> None:
    indexed = {row.number: row for row in rows if row.number}
    spans: defaultdict[int, list[_Span]] = defaultdict(list)
    for span in (_Span(name, first, last) for name, ranges in outline.items() for first, last in ranges):
        for number in range(span.first, span.last + 1):
            spans[number].append(span)
    at = written = 0
    for is_indexed, group in groupby(rows, key=lambda row: row.number is not None):
        run = list(group)
        if is_indexed:
            for row in run:
                at += 1
                written = at if row.text.strip() else written
                row.owners = tuple(map(_NAME, spans[at]))
            continue
        around = [each.name for each in spans[at] if each.last > at]
        ended = [each for each in spans[written] if each.last <= at]
        for row in run:
            ended = [each for each in ended if _continues(row, each, indexed[each.first])]
            row.owners = (*around, *(each.name for each in ended if row.text.strip()))
        for row in _decorators(run):
            row.owners += tuple(each.name for each in spans[at + 1] if each.first == at + 1)


def innermost(names: Sequence[str]) -> list[str]:
    """By name and not by size: the field that `self.x = 1` defines lies in a method, and both count."""
    return [name for name in names if not any(other.startswith(f"{name}.") for other in names)]


def _continues(row: Row, span: _Span, head: Row) -> bool:
    if not row.text.strip() or _depth(row) > _depth(head):
        return True
    return head.is_changed and _depth(row) == _depth(head) and span.name.rpartition(".")[2] in row.text


def _decorators(run: Sequence[Row]) -> list[Row]:
    """Those at the end of new lines belong to the definition that follows."""
    block = list(takewhile(lambda row: row.text.strip(), reversed(run)))[::-1]
    depth = min(map(_depth, block), default=0)
    heads = [at for at, row in enumerate(block) if _depth(row) == depth and row.text.lstrip()[0] not in ")]}#"]
    marks = list(takewhile(lambda at: block[at].text.lstrip().startswith("@"), reversed(heads)))
    # `@Override void run() {}` is a definition of its own.
    whole = [at for at in marks if block[at].text.rstrip().endswith(("}", ";"))]
    marks = [at for at in marks if at > max(whole, default=-1)]
    return block[marks[-1] :] if marks else []


def _depth(row: Row) -> int:
    text = row.text.expandtabs()
    return len(text) - len(text.lstrip())
