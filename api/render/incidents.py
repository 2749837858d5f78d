"""Past bugs in text: each part as a quote with its source, and each gap by name."""

from collections.abc import Iterator, Sequence

from more_itertools import map_reduce

from graph.model.incidents import NOT_IN_CHECKOUT, IncidentCard, Quote, Story
from graph.model.reads import Answer, IncidentHit, Rationale, Resolved
from graph.query.excerpts import shortened
from graph.query.paging import Block, code_lines, short_id

EDGE_TITLES = {
    "SURFACED_AT": "Surfaced at",
    "CAUSED_AT": "Caused at",
    "INTRODUCED_BY": "Introduced by",
    "FIXED_AT": "Fixed at",
    "CHECKED_BY": "Regression test",
}
_LABELS = {"exception": "not affected", "check": "how to check", "account": "its author wrote"}
_ON_A_CARD = ("version", "environment", "symptom", "conditions", "exception", "cause", "fix", "check")
_IN_A_LIST = ("symptom", "conditions", "exception", "cause")
_MOST_LINES_IN_A_LIST = 5


def card_blocks(answer: Resolved, card: IncidentCard) -> Iterator[Block]:
    """The story is one block, so that cutting the answer to size never separates a cause from its conditions."""
    lines = [*_standing(card), *_quotes(answer, card, [*_ON_A_CARD, *([] if card.cause else ["account"])])]
    lines += [f"gap: {', '.join(card.gaps)} (no text labels a passage so)"] if card.gaps else []
    by_reason: dict[str, list[str]] = {}
    for kind, why in card.edge_gaps.items():
        by_reason.setdefault(why, []).append(EDGE_TITLES[kind].lower())
    lines += [f"gap: {', '.join(titles)} ({why})" for why, titles in by_reason.items()]
    lines += [f"the lesson {each} awaits review" for each in card.proposed_lessons]
    yield Block("What happened", "stories", 0.1, _indented(lines))
    for rank, each in enumerate(card.tickets, 1):
        why = "about more than this fix" if each.confidence == "certain" else each.confidence
        doubt = "" if each.quoted else f" ({why}, so not quoted)"
        yield Block("Told in", "tickets", rank / 2, f"  {each.id}{doubt} {_one_line(each.title, 100)}")


def text_blocks(card: IncidentCard) -> Iterator[Block]:
    for each in card.texts:
        lines = [*each.text.splitlines(), *([f"… the rest is in `resolve {each.id}`"] if each.cut else [])]
        yield from (Block(each.id, f"lines of {each.id}", 2 + n / 5, f"  | {line}") for n, line in enumerate(lines))


def rationale_text(answer: Answer, why: Rationale) -> str:
    more = why.line_count - len(why.lines)
    lines = [*code_lines(why.lines), *([f"      and {more:,} more lines"] if more else [])]
    parts = [*_IN_A_LIST, "fix", *([] if why.story.cause else ["account"])]
    told = [*_standing(why.story), *_quotes(answer, why.story, parts, why), *_tickets(why.story, why.title)]
    return "\n".join(filter(None, [f"{_heading(answer, why)}; it added:", *lines, _indented(told)]))


def incident_text(answer: Answer, hit: IncidentHit, remark: str) -> str:
    lines = [remark]
    if story := hit.story:
        lines = [*_standing(story), remark, *_quotes(answer, story, _IN_A_LIST, hit), *_tickets(story, hit.title)]
    return f"{_heading(answer, hit)}\n{_indented([each for each in lines if each])}".rstrip()


def some_ids(answer: Answer, ids: Sequence[str], *, most: int = 2) -> str:
    return by_file([short_id(answer, each) for each in ids[:most]]) + (", …" if ids[most:] else "")


def by_file(ids: Sequence[str]) -> str:
    """Names each file once, as in `a.py::f, g; b.py::h`."""
    files = map_reduce(ids, lambda each: each.partition("::")[0] if "::" in each else (each,))
    return "; ".join(", ".join([first, *(x.partition("::")[2] for x in rest)]) for first, *rest in files.values())


def _heading(answer: Answer, past: IncidentHit | Rationale) -> str:
    return f"- {short_id(answer, past.id)} {past.date} {shortened(past.title, 100)}"


def _standing(story: Story) -> list[str]:
    lacking = [NOT_IN_CHECKOUT] if story.lacking else []
    return [*lacking, *([f"superseded: {story.superseded}"] if story.superseded else [])]


def _tickets(story: Story, title: str) -> list[str]:
    """A title is given only where it says something new."""
    said = (title, story.symptom and story.symptom.text)
    named = [
        each.id if each.title in said or each.kind == "pull_request" else f'{each.id} "{_one_line(each.title, 100)}"'
        for each in story.tickets
        if each.quoted
    ]
    return [f"told in: {', '.join(named[:3])}"] if named else []


def _quotes(
    answer: Answer, story: Story, parts: Sequence[str], under: IncidentHit | Rationale | None = None
) -> Iterator[str]:
    """A passage that tells several parts is given once. Under a commit's heading, what repeats that is left out."""
    labels: dict[str, list[str]] = {}
    quotes: dict[str, Quote] = {}
    for part in parts:
        if (quote := getattr(story, part)) and not (under and quote.text in under.title[:99]):
            labels.setdefault(quote.text, []).append(_LABELS.get(part, part))
            quotes.setdefault(quote.text, quote)
    for text, quote in quotes.items():
        source = "" if under and quote.source.endswith(under.commit) else f" ({short_id(answer, quote.source)})"
        names = ", ".join(labels[text])
        if under and text.count("\n") >= _MOST_LINES_IN_A_LIST:
            yield f"{names}: too long for a list; resolve {short_id(answer, under.id)}"
        else:
            yield f'{names}: "{text}{" …" if quote.cut else ""}"{source}'


def _indented(lines: Sequence[str]) -> str:
    """Indents a quote's later lines further, so that they cannot be mistaken for a label or a heading."""
    return "\n".join("  " + "\n    | ".join(each.splitlines()) for each in lines)


def _one_line(text: str, most: int) -> str:
    return shortened(" ".join(text.split()), most)
