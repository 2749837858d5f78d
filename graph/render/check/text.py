"""`check` for a terminal or an agent."""

from collections import Counter

from graph.render.check.findings import BLOCKING, UNDONE, Finding, findings, verdict, waiver
from graph.render.page import Block, beyond_limit, page
from graph.wire.check import Checked


def checked_text(answer: Checked, budget: int) -> str:
    blocks = [Block("", "verdicts", -3, verdict(answer))]
    seen: Counter[str] = Counter()
    for finding in findings(answer):
        rule = finding.rule
        # The other lists take turns, so that a long one does not crowd out the rest.
        blocks.append(
            Block(rule.heading, rule.noun, {BLOCKING: -2, UNDONE: -1}.get(rule, seen[rule.id]), _text(finding))
        )
        seen[rule.id] += 1
    if proposal := waiver(answer):
        blocks.append(Block("To let this change pass, propose and approve", "waivers", -1.5, proposal))
    return page(answer.model_copy(update={"notes": [*answer.notes, *beyond_limit(answer.left_out)]}), blocks, budget)


def _text(finding: Finding) -> str:
    lines = [f"- {finding.id} {finding.text}", *finding.details]
    if finding.place and finding.details:
        lines[1] = f"{finding.place.path}:{finding.place.line}: {lines[1]}"
    return "\n  ".join(" ".join(line.splitlines()) for line in lines)
