"""Fills in the diffs of leads from this checkout, since the service stores none."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from api.inputs import diff_text
from graph.errors import BadInput
from graph.model.study import Diff, Study
from graph.query.excerpts import shortened
from graph.text.fingerprints import fingerprint, squeezed
from ingest.code.languages import is_code
from ingest.git.process import offline_environment, run_git

# Plumbing, which runs no program that git's settings name. A merge is compared with its first parent.
_DIFF_TREE = ("diff-tree", "--root", "--no-commit-id", "--diff-merges=first-parent", "-r", "-p", "-U1", "-w")
_LINE_CHARS = 200
# Enough for an entry of a changelog.
_PROSE_CHARS = 450


def add_diffs(study: Study, folder: Path) -> None:
    """A diff that this checkout cannot give stays empty, and the lead's text then says so."""
    for lead in study.leads:
        shown = {line.strip() for each in lead.passages if each.source for line in each.text.split("\n")}
        for passage in lead.passages:
            with suppress(BadInput):
                if (diff := passage.diff) and re.fullmatch("[0-9a-f]{40,64}", diff.commit):
                    head = study.commit if lead.kind == "revert" else None
                    passage.text = "\n".join(_lines(diff, folder, head, shown))


def _lines(diff: Diff, folder: Path, head: str | None, shown: set[str]) -> Iterator[str]:
    """With `head`, each file's heading says whether the change still stands there."""
    room, wanted = diff.most_chars, set(diff.lines)
    for number, path in enumerate(diff.paths):
        patch = _git(folder, *_DIFF_TREE, diff.commit, "--", f":(top,literal){path}")
        hunks = [each.rstrip("\n").split("\n") for each in re.split(r"(?m)^@@ .*? @@", diff_text(patch, path))[1:]]
        hunks = [each for each in hunks if any(fingerprint(line[1:]) in wanted for line in each[1:])] or hunks
        lines = [shortened(x.rstrip(), _LINE_CHARS) for first, *rest in hunks for x in (f"@@{first[:60]}", *rest)]
        lines = [each for each in lines if each.strip("+-")]
        if lines and room <= 0:
            yield f"⋮ and {', '.join(diff.paths[number:][:3])}"
            return
        yield from [f"{path}{_standing(folder, head, path, lines) if head else ''}"] if lines else []
        lines = list(_without_repeats(lines, shown))
        room = room if is_code(path) else min(room, _PROSE_CHARS)
        for place, line in enumerate(lines):
            if (room := room - len(line) - 1) < 0:
                yield f"⋮ {len(lines) - place} more lines"
                break
            yield line


def _without_repeats(lines: list[str], shown: set[str]) -> Iterator[str]:
    """Shortens each run of added lines that the lead shows anyway, in the present code."""
    for is_shown, group in groupby(lines, key=lambda line: line[0] == "+" and line[1:].strip() in shown):
        run = list(group)
        yield from [run[0], f"+ ⋮ {len(run) - 1} more lines, as under `now`"] if is_shown and run[2:] else run


def _standing(folder: Path, head: str, path: str, lines: list[str]) -> str:
    try:
        text = _git(folder, "cat-file", "blob", f"{head}:{path}").decode(errors="replace")
    except BadInput:
        return " (no longer under this name)"
    added, removed = ({squeezed(each[1:]) for each in lines if each[0] == sign} - {""} for sign in "+-")
    now, sides = set(map(squeezed, text.split("\n"))), {"added": added - removed, "removed": removed - added}
    counts = [f"{len(each & now)} of the {len(each)} {side} lines" for side, each in sides.items() if each]
    return f" (today it has {' and '.join(counts)})" if counts else ""


def _git(folder: Path, *arguments: str) -> bytes:
    return run_git(arguments, cwd=folder, env=offline_environment())
