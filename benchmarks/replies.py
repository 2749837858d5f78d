"""Counts the characters of an agent's four calls on one bug, beside those of an earlier Lorebase.

usage: python -m benchmarks.replies CLONE... --against CHECKOUT --work FOLDER [--bugs 8] [--out FILE]

The bugs are each clone's last commits that say "fix" and change one function. At the fix's parent, it asks `locate`
with the commit's message, `resolve` and `impact` about that function, and `check` about the fix. FOLDER keeps each
version's answers, for a reader to compare and for the next run.
"""

import argparse
import json
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.figures import Figures, publish
from benchmarks.scratch import LAUNCHER, Scratch, share_downloads
from ingest.code.languages import is_source, is_test_path, language_of
from ingest.code.parse import parse

# The text of each call, by the fix's hash.
Replies = dict[str, dict[str, str]]
_HISTORY_SECONDS = 20


class Bug(NamedTuple):
    clone: Path
    fix: str
    path: str
    function: str


def git(clone: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, text=True, check=True).stdout


def bugs(clone: Path) -> Iterator[Bug]:
    """Newest first."""
    for line in git(clone, "log", "--no-merges", "--min-parents=1", "--format=%H %s").splitlines():
        fix, _, subject = line.partition(" ")
        if not re.match(r"(?i)fix", subject):
            continue
        changed = git(clone, "diff", "--name-only", "--diff-filter=M", f"{fix}^", fix).splitlines()
        if len(paths := [each for each in changed if is_source(each) and not is_test_path(each)]) != 1:
            continue
        hunks = re.findall(r"^@@ -(\d+)", git(clone, "diff", "-U0", f"{fix}^", fix, "--", *paths), re.MULTILINE)
        functions = {
            symbol.qualname
            for symbol in parse(git(clone, "show", f"{fix}^:{paths[0]}"), language_of(paths[0]) or "").symbols
            for first, last in symbol.ranges
            if symbol.kind == "function" and any(first <= int(each) <= last for each in hunks)
        }
        if len(functions) == 1:
            yield Bug(clone, fix, paths[0], functions.pop())


def asked(scratch: Scratch, bug: Bug) -> dict[str, str]:
    parent = git(bug.clone, "rev-parse", f"{bug.fix}^").strip()
    while scratch.run("index", bug.clone, "--rev", parent, "--blame", 0)[1]["history_pending"]:
        time.sleep(_HISTORY_SECONDS)
    (diff := scratch.folder / "fix.diff").write_text(git(bug.clone, "diff", parent, bug.fix))
    calls = {
        "locate": [git(bug.clone, "log", "-1", "--format=%B", bug.fix), "--no-vectors"],
        "resolve": [f"{bug.path}::{bug.function}"],
        "impact": [f"{bug.path}::{bug.function}"],
        "check": ["--diff", str(diff)],
    }
    texts = {}
    for call, arguments in calls.items():
        command = scratch.start(call, *arguments, "--repo", bug.clone.name, "--at", parent)
        texts[call], error = command.communicate()
        if command.returncode:
            raise RuntimeError(f"{call} failed on {bug.fix}: {error}")
    return texts


def replies(folder: Path, launcher: Path, chosen: Sequence[Bug]) -> Replies:
    saved = folder / "replies.json"
    found: Replies = json.loads(saved.read_text()) if saved.exists() else {}
    if due := [each for each in chosen if each.fix not in found]:
        if not folder.exists():
            folder.mkdir(parents=True)
            share_downloads(folder / "cache")
        scratch = Scratch(folder, launcher=launcher, embeds=False)
        try:
            for bug in due:
                found[bug.fix] = asked(scratch, bug)
                saved.write_text(json.dumps(found, indent=2))
        finally:
            scratch.run("down")
    return found


def figures(chosen: Sequence[Bug], before: Replies, now: Replies) -> Figures:
    sums: Counter[str] = Counter()
    for bug in chosen:
        for side, texts in (("before", before[bug.fix]), ("now", now[bug.fix])):
            sums.update({f"{call}, {side}": len(text) for call, text in texts.items()})
            sums[f"all four, {side}"] += sum(map(len, texts.values()))
            sums[f"locate names the file, {side}"] += bug.path in texts["locate"]
            sums[f"locate names the function, {side}"] += bug.function in texts["locate"]
    means = {name: total / len(chosen) for name, total in sorted(sums.items())}
    return {"bugs": len(chosen), **means, "now / before": sums["all four, now"] / sums["all four, before"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--against", type=Path, required=True, help="a checkout of the earlier commit")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--bugs", type=int, default=8, help="of each clone")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    chosen = [bug for each in options.clones for bug in reversed([*islice(bugs(each.resolve()), options.bugs)])]
    before = replies(options.work.resolve() / "before", options.against.resolve() / LAUNCHER.name, chosen)
    publish(figures(chosen, before, replies(options.work.resolve() / "now", LAUNCHER, chosen)), options.out)


if __name__ == "__main__":
    main()
