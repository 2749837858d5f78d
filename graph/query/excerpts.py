"""The lines of a file that bear most on a question."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from graph.model.reads import Line
from graph.text.terms import weight_of

if TYPE_CHECKING:  # The CLI imports this module, and would wait most of a second for the driver.
    from graph.store.blobs import Ranges

_MOST_LINES_WEIGHED = 1500
_MOST_LINE_CHARS = 200


def best_lines(lines: Sequence[str], ranges: "Ranges", weights: Mapping[str, float], *, count: int) -> list[Line]:
    """Up to `count` lines in their order; the first lines with text where none has a term."""
    numbers = [number for number in line_numbers(lines, ranges) if lines[number - 1].strip()]
    if len(numbers) > _MOST_LINES_WEIGHED:
        telling = sorted(weights, key=lambda term: (-weights[term], term))[:8]
        has_telling = re.compile("|".join(map(re.escape, telling))).search
        numbers = [number for number in numbers if has_telling(lines[number - 1].lower())] or numbers
    gains = {n: weight_of(lines[n - 1][:_MOST_LINE_CHARS], weights) for n in numbers[:_MOST_LINES_WEIGHED]}
    return numbered(lines, sorted(sorted(gains, key=lambda number: -gains[number])[:count]))


def line_numbers(lines: Sequence[str], ranges: "Ranges") -> list[int]:
    return sorted({number for first, last in ranges for number in range(max(first, 1), min(last, len(lines)) + 1)})


def numbered(lines: Sequence[str], numbers: Iterable[int]) -> list[Line]:
    return [Line(number=number, text=shortened(lines[number - 1].rstrip(), _MOST_LINE_CHARS)) for number in numbers]


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
