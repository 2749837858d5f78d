"""Replays a repository's main line through `check`: which real changes get an undo warning, and which reversed fixes.

usage: python -m benchmarks.undoing PATH [--rev REV] [--changes N] [--url URL] [--out FILE]

Each change is checked against the index of its parent, so no later fix is known. Before every 25th, each earlier fix
that still applies in reverse is checked too, once. With --url, commits that the service has are not indexed again.
"""

import argparse
import ast
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from api.client import Client
from benchmarks.figures import Figures, percentiles, publish
from benchmarks.scratch import scratch_lorebase
from graph.errors import NotFound
from graph.model.check import Checked
from ingest.code.languages import is_code, is_test_path
from ingest.git.checkout import Checkout
from ingest.git.fixes import changes_product, says_fix
from ingest.index.push import Push
from ingest.text.decoding import decode_text

CHANGES_BETWEEN_REVERSALS = 25


class Replay:
    def __init__(self, path: Path, client: Client) -> None:
        self._checkout = Checkout.open(path)
        self._client = client
        root, _ = self._checkout.ancestry(self._checkout.commit(None)).popitem()
        self._repo = f"replay-{root[:8]}"
        self.seconds: list[float] = []

    def git(self, *arguments: str, stdin: bytes = b"", **env: str) -> bytes:
        command = ["git", "-C", str(self._checkout.root), *arguments]
        return subprocess.run(command, input=stdin, env=os.environ | env, capture_output=True, check=True).stdout

    def commits(self, *arguments: str) -> Iterator[tuple[str, str, list[str]]]:
        """Each one's hash, message and changed paths, newest first."""
        listing = self.git("log", "--format=%x01%H%x00%B%x00", "--name-only", *arguments)
        for entry in decode_text(listing.replace(b"\0", b"\2")).split("\1")[1:]:
            sha, message, paths = entry.split("\2")
            yield sha, message, [path for path in paths.split("\n") if path]

    def reversals(self, base: str, fixes: dict[str, list[str]]) -> Iterator[tuple[str, bytes]]:
        """Without tests and changelog, which would give the fix away. One line of context must still match."""
        with tempfile.TemporaryDirectory() as folder:
            index = str(Path(folder) / "index")
            self.git("read-tree", base, GIT_INDEX_FILE=index)
            for sha in sorted(fixes.keys() & self.git("rev-list", base).decode().split()):
                diff = self.git("diff-tree", "-p", "-M", "-U1", sha, f"{sha}^", "--", *fixes[sha])
                try:
                    self.git("apply", "--cached", "--check", stdin=diff, GIT_INDEX_FILE=index)
                except subprocess.CalledProcessError:
                    continue
                yield sha, diff

    def changes_code(self, sha: str, paths: list[str]) -> bool:
        """By Python's own parser, so that what `check` takes for code does not choose its own cases."""
        try:
            return any(
                _program(self.git("show", f"{sha}^:{x}")) != _program(self.git("show", f"{sha}:{x}")) for x in paths
            )
        except (SyntaxError, subprocess.CalledProcessError):
            return True

    def check(self, base: str, diff: bytes) -> Checked:
        try:
            self._client.post("resolve", {"repo": self._repo, "at": base, "id": base})
        except NotFound:
            push = Push(self._checkout, repo=self._repo, commit=base, post=self._client.post, report=lambda _: None)
            push.run(head="move", deep=True, marks=[], blame=0)
        started = time.perf_counter()
        reply = self._client.post("check", {"repo": self._repo, "at": base, "diff": decode_text(diff), "limit": 1000})
        self.seconds.append(time.perf_counter() - started)
        return Checked.model_validate_json(reply)


def measure(replay: Replay, rev: str, count: int) -> Figures:
    """Prints each warning on a real change, and each miss, for a reader to judge."""
    commits = replay.commits("--no-merges", "--min-parents=1", rev)
    fixes = {
        sha: _product(paths)
        for sha, message, paths in commits
        if says_fix(message) and changes_product(paths) and _product(paths)
    }
    main_line = replay.commits("--first-parent", "--diff-merges=first-parent", "--min-parents=1", rev)
    changes = [(sha, message) for sha, message, paths in main_line if _product(paths)][:count][::-1]
    warned = touching = misfits = 0
    outcomes = []
    for number, (sha, message) in enumerate(changes):
        base = replay.git("rev-parse", f"{sha}^").decode().strip()
        answer = replay.check(base, replay.git("diff-tree", "-p", "-M", base, sha))
        warned += bool(answer.undone)
        touching += bool(answer.incidents or answer.undone)
        misfits += not answer.fits
        for each in answer.undone:
            subject = message.partition("\n")[0]
            print(f"warned {sha[:8]} {subject!r}: {each.confidence} {each.commit[:8]} {each.title!r}", file=sys.stderr)
        for fix, diff in replay.reversals(base, fixes) if number % CHANGES_BETWEEN_REVERSALS == 0 else ():
            if not replay.changes_code(fix, fixes.pop(fix)):
                outcomes.append("no code")
                continue
            answer = replay.check(base, diff)
            outcome = next((each.confidence for each in answer.undone if each.commit == fix), None)
            outcomes.append(outcome or ("listed" if fix in [each.commit for each in answer.incidents] else "missed"))
            if not outcome:
                print(f"{outcomes[-1]} the reversal of {fix[:8]} at {base[:8]}", file=sys.stderr)
    return {
        "real changes": len(changes),
        "that do not fit": misfits,
        "that touch a past fix": touching,
        "with an undo warning": warned,
        "fixes of comments or layout only": outcomes.count("no code"),
        "reversed fixes": len(outcomes) - outcomes.count("no code"),
        **{f"reversed, {each}": outcomes.count(each) for each in ("certain", "possible", "listed", "missed")},
        **percentiles("check", replay.seconds),
    }


def _program(source: bytes) -> str:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return ast.dump(tree)


def _product(paths: list[str]) -> list[str]:
    return [path for path in paths if is_code(path) and not is_test_path(path) and not path.startswith("docs/")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--rev", default="HEAD")
    parser.add_argument("--changes", type=int, default=400)
    parser.add_argument("--url", help="Default: a service in a new home.")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with ExitStack() as stack:
        client = Client(options.url) if options.url else stack.enter_context(scratch_lorebase()).client()
        publish(measure(Replay(options.path, client), options.rev, options.changes), options.out)


if __name__ == "__main__":
    main()
