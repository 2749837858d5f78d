"""The text form of `recall` and `history`."""

from graph.model.reads import Node
from graph.model.recall import Anchor, Recalled, VersionHistory
from graph.query.brief.text import briefs_lines
from graph.query.excerpts import shortened
from graph.query.paging import Block, page, short_id
from graph.query.statement_text import one_line, passage_text, statement_text


def recalled_text(answer: Recalled, _: int) -> str:
    """The token budget has chosen whole bundles already, and a second cut could halve one."""
    if answer.briefs and not answer.bundles:
        lines = []
    elif not answer.anchored:
        near = [
            f"- {short_id(answer, each.id)} [{each.kind}] {each.name}{_formula(each)}" for each in answer.near_misses
        ]
        lines = ["Refused: the question anchors on nothing known.", *(["Near misses:", *near] if near else [])]
    else:
        statements = [*answer.concepts, *answer.tables, *answer.relations, *answer.claims]
        texts = {each.id: statement_text(each) for each in statements}
        texts |= {each.id: passage_text(each) for each in answer.passages}
        anchors = "; ".join(f"{_label(answer, each)} (by {each.how})" for each in answer.anchors[:5])
        lines = [f"anchored on {anchors or 'what awaits review'}"]
        lines += [texts[each] for bundle in answer.bundles for each in bundle]
        if not (texts or answer.dropped or answer.filtered):
            lines.append("Nothing is recorded about it.")
    if answer.dropped:
        lines.append(f"cut to fit: {answer.dropped:,} whole bundles; raise --max-tokens or --limit")
    if answer.filtered:
        lines.append(f"left out as not applying to this version, repo or path: {answer.filtered:,}")
    text = "\n".join([*briefs_lines(answer.briefs), *lines])
    return page(answer, [Block("", "bundles", 0, text)], len(text) + 10_000)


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
