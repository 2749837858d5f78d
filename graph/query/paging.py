"""Text answers under a budget. A block is shown whole or not at all, and the page says what it left out."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graph.model.reads import Answer, Line
from graph.query.excerpts import shortened
from graph.text.phrasing import counted, counted_from_plural
from graph.text.terminal import printable

_ROOM_FOR_CUTS = 150
_MOST_NOTES = 6


class Block(NamedTuple):
    section: str  # a heading, or empty
    noun: str  # what the block counts as when it is left out, in the plural
    priority: float  # lower stays longer; within a noun, it rises along the list
    text: str
    lead: str = ""  # a start of the text; neighbours with the same one share it, and a line


def listed(section: str, noun: str, priority: float, text: str) -> Block:
    """A line that names code. Those of one file become `path::first, second`, unless a name has spaces."""
    found = re.match(r"(.*?::)[^\s,]+(?: [(\[].*)?$", text)
    return Block(section, noun, priority, text, found[1] if found else "")


def is_shown(answer: Answer, entity_id: str, text: str) -> bool:
    """Whether the text names it, in full or in a list of its file's symbols."""
    path, _, name = (short := short_id(answer, entity_id)).partition("::")
    in_list = rf"{re.escape(path)}::[^\n;]*, {re.escape(name)}(?![\w.])"
    return short in text or bool(name and re.search(in_list, text))


def page(answer: Answer, blocks: Sequence[Block], budget: int) -> str:
    head = basis(answer)
    foot = [f"note: {shortened(note, 300)}" for note in answer.notes[:_MOST_NOTES]]
    if len(answer.notes) > _MOST_NOTES:
        foot.append(f"note: {len(answer.notes) - _MOST_NOTES} more notes are in --json")
    kept, cut = _fit(blocks, budget - sum(len(line) + 1 for line in (head, *foot)) - _ROOM_FOR_CUTS)
    lines, section, lead = [head], "", ""
    for block in kept:
        if block.section != section:
            lines.append(f"\n{block.section}" if block.section else "")
            section, lead = block.section, ""
        if lead and block.lead == lead:
            lines[-1] += f", {block.text.removeprefix(lead)}"
        else:
            lines.append(block.text)
        lead = block.lead
    if cut:
        left_out = ", ".join(counted_from_plural(count, noun) for noun, count in cut.items())
        foot.insert(0, f"cut to fit: {left_out}; use --max-chars or --json")
    return printable("\n".join([*lines, *([""] if foot else []), *foot]))


def beyond_limit(left_out: Mapping[str, int]) -> list[str]:
    counts = ", ".join(f"{count:,} {name}" for name, count in left_out.items())
    return [f"beyond --limit: {counts}"] if counts else []


def code_lines(excerpt: Sequence[Line], *, width: int = 110) -> list[str]:
    margin = min((len(line.text) - len(line.text.lstrip()) for line in excerpt if line.text.strip()), default=0)
    return [f"  {line.number:>4}| {shortened(line.text[margin:], width)}".rstrip() for line in excerpt]


def short_id(answer: Answer, entity_id: str) -> str:
    """Without the repo where the answer has only one; `resolve` and `traverse` take that form too."""
    short = entity_id.removeprefix(f"{next(iter(answer.commits))}:") if len(answer.commits) == 1 else entity_id
    return re.sub(r"(?<=@[0-9a-f]{12})[0-9a-f]{28,52}$", "", short)


def _fit(blocks: Sequence[Block], room: int) -> tuple[list[Block], Counter[str]]:
    kept: set[int] = set()
    sections = set()
    cut: Counter[str] = Counter()
    for place, block in sorted(enumerate(blocks), key=lambda each: each[1].priority):
        cost = len(block.text) + 1 + (0 if block.section in sections else len(block.section) + 2)
        # The first block stays whatever it costs: notes alone would be an empty answer.
        if kept and (cost > room or block.noun in cut):
            cut[block.noun] += 1
        else:
            room -= cost
            kept.add(place)
            sections.add(block.section)
    return [blocks[place] for place in sorted(kept)], cut


def basis(answer: Answer) -> str:
    repos = [f"{repo} at {commit[:12]}{_working_copy(answer, repo)}" for repo, commit in answer.commits.items()]
    more = [f"and {len(repos) - 8} more"] if len(repos) > 8 else []
    return ", ".join([*repos[:8], *more, f"revision {answer.revision}"])


def _working_copy(answer: Answer, repo: str) -> str:
    """Its folder goes without saying if it has the repo's name."""
    if not (copy := answer.working_copy) or copy.repo != repo:
        return ""
    changes = f" + {counted(copy.changed_files, 'changed file')}" if copy.changed_files else ""
    return changes + (f" in {copy.name}/" if copy.name not in ("", repo) else "")
