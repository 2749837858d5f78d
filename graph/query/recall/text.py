"""The text form of `recall` and `history`."""

from collections.abc import Iterator

from more_itertools import map_reduce

from graph.model.ids import is_code_id
from graph.model.incidents import NOT_IN_CHECKOUT
from graph.model.reads import Node
from graph.model.recall import Anchor, CodeNote, Recalled, VersionHistory
from graph.query.brief.text import briefs_lines
from graph.query.excerpts import shortened
from graph.query.paging import Block, page, short_id
from graph.query.statement_text import one_line, passage_text, statement_text

_HASH_CHARS = 12


def recalled_text(answer: Recalled, _: int) -> str:
    """The token budget has chosen whole bundles already, and a second cut could halve one."""
    statements = [*answer.concepts, *answer.tables, *answer.relations, *answer.claims]
    texts = {each.id: statement_text(each) for each in statements}
    texts |= {each.id: passage_text(each) for each in answer.passages}
    passages = {each.id for each in answer.passages}
    lines = [] if answer.briefs and not answer.bundles else [_verdict(answer)]
    lines += [texts[each] for bundle in answer.bundles if bundle[0] not in passages for each in bundle]
    if answer.unconfirmed:
        lines += ["Unconfirmed matches; judge whether each applies:", *map(statement_text, answer.unconfirmed)]
    for code, notes in map_reduce(answer.code_notes, lambda each: each.about).items():
        lines += [
            f"Comments and past of {short_id(answer, code)} (`resolve` has its callers and more):",
            *map(note_text, notes),
        ]
    joined = {each for bundle in answer.bundles for each in bundle[1:]}
    if alone := [texts[each.id] for each in answer.passages if each.id not in joined]:
        lines += ["From documents:", *alone]
    lines += _pointers(answer, is_empty=not (texts or answer.code_notes or answer.dropped or answer.filtered))
    if answer.dropped:
        lines.append(f"cut to fit: {answer.dropped:,} whole bundles; raise --max-tokens or --limit")
    if answer.filtered:
        lines.append(f"left out as not applying to this version, repo or path: {answer.filtered:,}")
    text = "\n".join([*briefs_lines(answer.briefs), *lines])
    return page(answer, [Block("", "bundles", 0, text)], len(text) + 10_000)


def note_text(note: CodeNote) -> str:
    name = note.id if note.kind == "fix" else note.id[: note.id.rfind("@") + 1 + _HASH_CHARS]
    head = f"line {note.line}" if note.line else f"{name} {note.date}"
    head += f" ({NOT_IN_CHECKOUT})" if note.lacking else ""
    return f"- {head}{f' (superseded: {note.superseded})' if note.superseded else ''}: {note.text}"


def _verdict(answer: Recalled) -> str:
    if answer.anchored:
        anchors = "; ".join(f"{_label(answer, each)} (by {each.how})" for each in answer.anchors[:5])
        return f"anchored on {anchors or 'what awaits review'}"
    if answer.unconfirmed or answer.code_notes or answer.passages:
        return "No sure answer was found."
    return "Refused: the question matches no statement or document."


def _pointers(answer: Recalled, *, is_empty: bool) -> Iterator[str]:
    """Where to look next. `recall` reads only part of what is known of code, so it never says that nothing is."""
    if answer.anchored and is_empty and answer.anchors:
        thing = short_id(answer, answer.anchors[0].id)
        yield f"No statement is about it. `resolve {thing}` shows its source, links and past."
    shown = {*(each.id for each in answer.unconfirmed), *(each.id for each in answer.passages)}
    near = [each for each in answer.near_misses if each.id not in shown and (is_code_id(each.id) or not shown)]
    if near:
        yield "Near misses; `resolve` shows each, and for code its callers, tests and past:"
        yield from (f"- {short_id(answer, each.id)} [{each.kind}] {each.name}{_formula(each)}" for each in near)


def _label(answer: Recalled, anchor: Anchor) -> str:
    """A claim's words are shown only below, with its conditions."""
    is_concept = anchor.id.startswith("concept-")
    formula = "" if any(each.id == anchor.id for each in answer.concepts) else _formula(anchor)
    return f"{anchor.name} {anchor.id}{formula}" if is_concept else short_id(answer, anchor.id)


def _formula(node: Node) -> str:
    return f" (formula: {node.formula})" if node.formula else ""


def version_history_text(answer: VersionHistory, budget: int) -> str:
    blocks = []
    for age, event in zip(range(len(answer.events), 0, -1), answer.events, strict=True):
        # A retraction's reason is also that of its revision.
        reason = "" if event.change.endswith(event.reason or "") else f" ({shortened(event.reason or '', 100)})"
        cause = f" by {event.actor}{reason}" if event.actor else ""
        head = f"r{event.revision} {event.time[:19]} {short_id(answer, event.id)}: {event.change}{cause}"
        text = one_line(" ".join(filter(None, [event.grade and f"[{event.grade}]", event.text])))
        blocks.append(Block("", "earlier events", age, f"{head}\n  {text}".rstrip()))
    return page(answer, blocks, budget)
