"""What all finders of leads share: a Clue, which is a lead that is not loaded yet, and excerpts of code and prose."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from graph.model.study import Lead, LeadKind, Passage
from graph.query.context import ReadContext
from graph.query.excerpts import line_numbers, shortened
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.text.hashing import digest
from graph.text.path_kinds import is_beside_product, is_supporting
from ingest.code.languages import is_code, is_test_path

GAP = "⋮"
_LINE_CHARS = 200
_WHOLE_LINES, _NEAR_LINES, _HEAD_LINES = 30, 8, 4
# Trailers, checklists and the comments of a template say nothing about a change.
_BOILERPLATE = re.compile(
    r"(?im)<!--(?s:.*?)(?:-->|\Z)|^[ \t]*(?:[-*] +\[[ x]\].*|(?:[\w-]+-by|change-id|git-svn-id):.*|[-=_*]{3,}[ \t]*$)"
)


class Clue(NamedTuple):
    """Listing clues reads no text, so that a large history costs little until its leads are asked for."""

    id: str
    kind: LeadKind
    ceiling: float  # its lead's value is no higher
    load: Callable[[], Lead | None]  # None if a closer look shows that it is no lead
    places: Sequence[str] = ()  # ids and paths by which a user can select it
    commits: Sequence[str] = ()  # the ids of the commits that it shows


def lead_id(kind: LeadKind, *parts: object) -> str:
    """A lead that was answered comes back when one of its parts changes."""
    return f"{kind}-{digest(*parts)[:10]}"


def is_product(corpus: Corpus, path: str) -> bool:
    """Whether it is the repo's own code, and neither a test nor an example."""
    is_aside = is_test_path(path) or is_supporting(path) or is_beside_product(path)
    return is_code(path) and not is_aside and corpus.origin_of(path) == "own"


def prose(text: str, most: int) -> str:
    """A message or a ticket without boilerplate and blank lines. A long one loses its middle, where logs are."""
    lines = (each.rstrip() for each in _BOILERPLATE.sub("", text).split("\n"))
    text = "\n".join(filter(None, lines))
    return text if len(text) <= most else f"{text[: 2 * most // 3]}\n{GAP}\n{text[-most // 3 :]}"


def present(context: ReadContext, ids: Iterable[str]) -> list[Document]:
    return list(filter(None, map(context.document, dict.fromkeys(ids))))


def name_of(place: Document) -> str:
    return f"{place.path}::{place.qualname}" if place.qualname else place.path


def lines_of(context: ReadContext, place: Document) -> dict[int, str]:
    """The lines of a file or a symbol by number. A symbol's include the comment right above it."""
    blob = context.blobs([place])[place.id]
    ranges = list(blob.outline.get(place.qualname, ())) if place.qualname else [(1, len(blob.lines))]
    for first, _ in list(ranges):
        above = first
        while above > 1 and blob.lines[above - 2].lstrip().startswith(("#", "//", "/*", "*")):
            above -= 1
        ranges.append((above, first))
    return {number: blob.lines[number - 1] for number in line_numbers(blob.lines, ranges)}


def excerpt(lines: dict[int, str], most: int, *, around: Collection[int] = ()) -> str:
    """As many lines as fit, from the start. Of long code with `around`, the first few and those near one of these."""
    written = [number for number, line in lines.items() if line.strip()]
    indent = min((len(lines[each]) - len(lines[each].lstrip()) for each in written), default=0)
    texts = {each: shortened(lines[each][indent:].rstrip(), _LINE_CHARS) for each in written}
    centres = sorted(around)[:50] or written[:1]
    distances = {number: min(abs(number - centre) for centre in centres) for number in written}
    # The doc comment and the signature tell what is evident already.
    distances |= {number: min(distances[number], _NEAR_LINES // 2) for number in written[:_HEAD_LINES]}
    chosen = set()
    for number in sorted(written, key=distances.__getitem__):
        if (most := most - len(texts[number]) - 1) < 0 or (
            around and written[_WHOLE_LINES:] and distances[number] > _NEAR_LINES
        ):
            break
        chosen.add(number)
    shown = [GAP]
    for number in written:
        shown += [texts[number]] if number in chosen else [GAP] * (shown[-1] != GAP)
    return "\n".join(shown[1:] if written and written[0] in chosen else shown)


def code_passage(context: ReadContext, title: str, place: Document, most: int, around: Collection[int] = ()) -> Passage:
    text = excerpt(lines_of(context, place), most, around=around)
    return Passage(title=f"{title}: {name_of(place)}", text=text, source=place.id)
