"""Replays a repository's last merged changes through `check`, as they are and with a fault seeded into them.

usage: python -m benchmarks.review PATH --log FILE [--rev REV] [--changes N] [--url URL] [--out FILE]

Each change is checked against the index of its parent. Every warning on a real change counts as an alarm, and is
written to the log for a reader to judge. A run goes on from where its log ends.

A fault renames a function, removes it, or gives it a new first parameter, and leaves its callers as they are. Those are
found by text and not by the resolver, so the function's name must have two words or more, and be defined only once.
"""

import argparse
import difflib
import json
import random
import re
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from api.client import Client
from benchmarks.figures import Figures, publish
from benchmarks.scratch import scratch_lorebase
from benchmarks.undoing import Replay
from graph.text.fingerprints import code_of
from ingest.code.languages import family_of, is_source, is_test_path, language_of
from ingest.code.parse import parse
from ingest.text.decoding import decode_text

FAULTS = ("rename", "removal", "parameter")
_NAMES_TRIED = 12
_BUILT = re.compile(r"(?:^|/)(?:dist|docs|examples|vendor)/|\.d\.c?ts$")
_NEW_PARAMETER = {"python": "seeded", "javascript": "seeded", "go": "seeded int", "rust": "seeded: u8"}
_STATEMENT = re.compile(
    r"\b(?:return|new|throw|else|await|go|defer|assert|yield|raise|if|elif|while|for|in|with|and|or|not|case|range)\b"
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"|' + r"'(?:[^'\\]|\\.)*'")


def is_definition(line: str, name: str) -> bool:
    keyword = rf"\b(?:def|fn|function\*?|func(?: \([^)]*\))?) {name}\b|\b(?:const|let|var) {name} ="
    method = rf"^\s*(?:async |static )?{name}\(.*\) \{{$"
    typed = re.match(rf"\s*([\w@][\w@<>\[\],.? ]*[\w>\]]) {name}\(", line)
    return bool(re.search(keyword, line) or re.search(method, line) or (typed and not _STATEMENT.search(typed[1])))


class Seeder:
    def __init__(self, replay: Replay, sha: str) -> None:
        self._replay, self._sha = replay, sha
        self._random = random.Random(sha)

    def fault(self, paths: list[str], kind: str) -> tuple[str, str, set[tuple[str, int]]] | None:
        """The function's name, a diff from the change's own tree, and the lines that it breaks."""
        files = [each for each in paths if is_source(each) and not is_test_path(each) and not _BUILT.search(each)]
        for path in self._random.sample(files, min(len(files), 2)):
            text = self._text(path)
            functions = [
                each
                for each in parse(text, language_of(path) or "").symbols
                if each.kind == "function" and len(each.ranges) == 1 and re.search(r"[a-z](?:_[a-z]|[A-Z])", each.name)
            ]
            for symbol in self._random.sample(functions, min(len(functions), _NAMES_TRIED)):
                definitions, calls = self._mentions(symbol.name, family_of(path))
                (first, last), lines = symbol.ranges[0], text.splitlines(keepends=True)
                if len(definitions) != 1 or definitions[0][0] != path or not first <= definitions[0][1] <= last:
                    continue
                calls = {each for each in calls if each[0] != path or not first <= each[1] <= last}
                if calls and (seeded := _seeded(lines, kind, symbol.name, definitions[0][1], (first, last), path)):
                    return symbol.name, "".join(difflib.unified_diff(lines, seeded, f"a/{path}", f"b/{path}")), calls
        return None

    def _text(self, path: str) -> str:
        with suppress(CalledProcessError):
            return decode_text(self._replay.git("show", f"{self._sha}:{path}")).removesuffix("\n") + "\n"
        return ""

    def _mentions(self, name: str, family: str) -> tuple[list[tuple[str, int]], set[tuple[str, int]]]:
        definitions, calls = [], set()
        listing = self._replay.git("grep", "-lwz", "-F", name, self._sha).decode().split("\0")
        for path in (each.partition(":")[2] for each in listing):
            is_read = family_of(path) == family and not _BUILT.search(path)
            for number, line in enumerate(code_of(self._text(path).split("\n"), path) if is_read else (), 1):
                if name in line and is_definition(line := _STRING.sub('""', line), name):
                    definitions.append((path, number))
                elif re.search(rf"(?<![\w$]){re.escape(name)}\(", line):
                    calls.add((path, number))
        return definitions, calls


def _seeded(lines: list[str], kind: str, name: str, at: int, span: tuple[int, int], path: str) -> list[str] | None:
    """The file with the fault. Every other line keeps its number."""
    if kind == "removal":
        return [*lines[: span[0] - 1], *["\n"] * (span[1] - span[0] + 1), *lines[span[1] :]]
    if kind == "rename":
        line = re.sub(rf"\b{name}\b", f"{name}Seeded", lines[at - 1], count=1)
    else:
        added = _NEW_PARAMETER.get(family_of(path), "int seeded")
        opening = rf"(\b{name}(?: = (?:async )?(?:function ?)?)?\()((?:&?(?:mut )?self|cls)\b(?!:))?(?!self|cls)(?=(.))"

        def widened(found: re.Match[str]) -> str:
            return f"{found[0]}, {added}" if found[2] else f"{found[0]}{added}{', ' * (found[3] != ')')}"

        line = re.sub(opening, widened, lines[at - 1], count=1)
    return None if line == lines[at - 1] else [*lines[: at - 1], line, *lines[at:]]


def replayed(replay: Replay, sha: str, paths: list[str], fault: str) -> dict[str, Any]:
    base = replay.git("rev-parse", f"{sha}^").decode().strip()
    diff = replay.git("diff-tree", "-p", "-M", base, sha)
    row: dict[str, Any] = {"commit": sha, "has_code": any(map(is_source, paths)), "alarms": []}
    if not diff:
        return row
    answer = replay.check(base, diff)
    row["alarms"] += [f"broken: {x.place.path}:{x.place.line} {x.effect}; {x.cause}" for x in answer.broken]
    row["alarms"] += [f"undone: {each.commit[:8]} {each.title} ({each.confidence})" for each in answer.undone]
    row["alarms"] += [f"companion: {each.path} of {each.place.path}" for each in answer.companions]
    if fault and (seeded := Seeder(replay, sha).fault(paths, fault)):
        name, patch, calls = seeded
        found = {(x.place.path, x.place.line) for x in replay.check(base, diff + patch.encode()).broken}
        row |= {"fault": fault, "name": name, "callers": len(calls), "missed": sorted(calls - found)}
    return row


def figures(rows: list[dict[str, Any]]) -> Figures:
    faults = [each for each in rows if "fault" in each]
    kinds = Counter(kind for each in rows for kind in {alarm.partition(":")[0] for alarm in each["alarms"]})
    return {
        "changes": len(rows),
        "that change code": sum(each["has_code"] for each in rows),
        "with an alarm": sum(bool(each["alarms"]) for each in rows),
        **{f"with an alarm, {kind}": count for kind, count in sorted(kinds.items())},
        "faults": len(faults),
        "faults with every caller caught": sum(not each["missed"] for each in faults),
        "faults with no caller caught": sum(len(each["missed"]) == each["callers"] for each in faults),
        "broken callers": sum(each["callers"] for each in faults),
        "caught": sum(each["callers"] - len(each["missed"]) for each in faults),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--rev", default="HEAD")
    parser.add_argument("--changes", type=int, default=200)
    parser.add_argument("--seed-every", type=int, default=2, help="A fault goes into one of so many changes.")
    parser.add_argument("--url", help="Default: a service in a new home.")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    with ExitStack() as stack, options.log.open("a+") as log:
        log.seek(0)
        rows = {each["commit"]: each for each in map(json.loads, log)}
        client = Client(options.url) if options.url else stack.enter_context(scratch_lorebase(embeds=False)).client()
        replay = Replay(options.path, client)
        line = ("--first-parent", "--diff-merges=first-parent", "--min-parents=1", f"-{options.changes}", options.rev)
        changes = list(replay.commits(*line))[::-1]
        for number, (sha, _, paths) in enumerate(changes):
            if sha not in rows:
                turn, rest = divmod(number, options.seed_every)
                rows[sha] = replayed(replay, sha, paths, "" if rest else FAULTS[turn % len(FAULTS)])
                print(json.dumps(rows[sha]), file=log, flush=True)
        publish(figures([rows[sha] for sha, _, _ in changes]), options.out)


if __name__ == "__main__":
    main()
