"""The text form of `extract code`."""

from graph.render.state import findings_text
from graph.render.terminal import printable
from graph.wire.code_rules import ExtractedCode

_MOST_SKIPPED = 10


def extracted_text(answer: ExtractedCode, _: int) -> str:
    state = "; a preview, so nothing was stored" if answer.previewed else ""
    lines = [f"revision {answer.revision}: read {answer.read:,} files at {answer.commit[:12]}{state}"]
    for each in answer.candidates:
        lines.append("\n  ".join([f"- {each.id} [{each.kind}, candidate] {each.path}", *each.text.splitlines()]))
    counts = findings_text(answer.findings)
    lines.append(counts.partition(";")[0] if answer.previewed else counts)
    if answer.left:
        left = ", ".join(f"{kind} {count:,}" for kind, count in answer.left.items())
        lines.append(f"left for the limit: {left}; review some and run it again, name a path, or raise --limit")
    lines += [f"skipped {each.path}: {each.reason}" for each in answer.skipped[:_MOST_SKIPPED]]
    if rest := answer.skipped[_MOST_SKIPPED:]:
        lines.append(f"and {len(rest):,} more skipped")
    return printable("\n".join([*lines, *(f"note: {note}" for note in answer.notes)]))
