"""Finds the files in an answer that have changed since they were indexed. Only a client has the checkout for that."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from api.checkout.working_copy import Difference, WorkingCopy
from api.render.markup import sarif_message
from graph.text.phrasing import counted
from graph.text.terminal import printable
from ingest.git.paths import path_text
from ingest.git.process import GitFailed

_MOST_SHOWN = 10
# After a copy, git takes every file for touched, and reading them all would cost more than the answer.
_MOST_READ = 300


class Staleness(NamedTuple):
    commit: str
    files: list[Difference]  # those that the answer names
    others: int = 0
    problem: str = ""  # what could not be compared

    def fields(self) -> dict[str, object]:
        files = [{"path": _shown(each.path), "reason": each.reason} for each in self.files]
        return {"stale_files": files, "other_stale_files": self.others}

    def lines(self) -> list[str]:
        named = [f"{_one_line(each.path)} ({each.reason})" for each in self.files[:_MOST_SHOWN]]
        if len(self.files) > _MOST_SHOWN:
            named.append(f"{len(self.files) - _MOST_SHOWN:,} more (see --json)")
        if self.others:
            named.append(f"{counted(self.others, 'file')} that this answer does not name")
        stale = [f"stale: the working copy differs from {self.commit[:12]} in {', '.join(named)}"] if named else []
        return stale + ([f"note: {self.problem}"] if self.problem else [])

    def added_to(self, answer: dict[str, Any]) -> dict[str, Any]:
        return answer | self.fields() | ({"notes": [*answer.get("notes", []), self.problem]} if self.problem else {})


class Comparison:
    """Compares a work tree with a commit. It can be made while the client is still waiting for the answer."""

    def __init__(self, folder: Path, commit: str) -> None:
        self._commit = commit
        self._copy: WorkingCopy | None = None
        self._differences: list[Difference] | GitFailed = []
        try:
            self._copy = WorkingCopy.around(folder) if re.fullmatch(r"[0-9a-f]{40,64}", commit) else None
            self._differences = list(self._copy.differences(commit)) if self._copy else []
        except GitFailed as failure:
            self._differences = failure

    def staleness(self, answer: str | dict[str, Any], repo: str) -> Staleness | None:
        """`answer` is text or parsed JSON, and reflects the commit in `repo`. None if there is no work tree."""
        if isinstance(self._differences, GitFailed):
            return self._failed(self._differences)
        if self._copy is None:
            return None
        try:
            return _sorted_out(self._copy, self._commit, self._differences, _naming(answer, repo))
        except GitFailed as failure:
            return self._failed(failure)

    def _failed(self, failure: GitFailed) -> Staleness:
        is_missing = self._copy and not self._copy.has(self._commit)
        cause = f"this clone lacks commit {self._commit[:12]}; run `git fetch`" if is_missing else failure
        return Staleness(self._commit, [], problem=f"the working copy was not compared: {cause}")


def flagged_report(report: str, form: str, stale: Staleness) -> str:
    """`form` is text, markdown or sarif."""
    if not (lines := stale.lines()):
        return report
    if form == "sarif":
        log = json.loads(report)
        run = log["runs"][0]
        run["properties"] |= stale.fields()
        notes = [{"level": "warning", "message": sarif_message(each)} for each in lines]
        run["invocations"][0]["toolExecutionNotifications"] += notes
        return json.dumps(log, indent=1, ensure_ascii=False)
    if form == "markdown":
        # An indented block shows any file name as it is.
        lines = ["", "<!-- working copy -->", "", *(f"    {each}" for each in lines)]
    return "\n".join([report.rstrip("\n"), *lines])


def _sorted_out(
    copy: WorkingCopy, commit: str, differences: Sequence[Difference], is_named: Callable[[str], bool]
) -> Staleness:
    """Splits the changed files into those that the answer names and the others."""
    named: list[Difference] = []
    others: list[Difference] = []
    for each in differences:
        (named if is_named(_shown(each.path)) else others).append(each)
    problem = ""
    if (touched := sum(bool(each.unless_blob) for each in others)) > _MOST_READ:
        others = [each for each in others if not each.unless_blob]
        problem = f"{touched:,} other files were touched, and not compared; run `git status` once"
    confirmed = set(copy.confirmed([*named, *others]))
    return Staleness(commit, [each for each in named if each in confirmed], len(confirmed.difference(named)), problem)


def _naming(answer: str | dict[str, Any], repo: str) -> Callable[[str], bool]:
    """A test of whether the answer names a path."""
    if not isinstance(answer, str):
        return set(_paths(answer, repo)).__contains__

    def is_in_text(path: str) -> bool:
        path = printable(path)
        start = rf"(?<![^\s(`'\"])(?:{re.escape(repo)}:)?"
        return path in answer and re.search(rf"{start}{re.escape(path)}(?![\w/-]|\.\w)", answer) is not None

    return is_in_text


def _paths(value: object, repo: str) -> Iterator[str]:
    """The strings in a JSON answer that may be paths of this repo: the file part of its ids, and its path fields."""
    if isinstance(value, str):
        is_id = value.startswith(f"{repo}:")
        yield value[len(repo) + 1 :].partition("::")[0].replace(":%3A", "::") if is_id else value
    elif isinstance(value, list):
        for each in value:
            yield from _paths(each, repo)
    elif isinstance(value, dict):
        owner, is_code, _ = str(value.get("id")).partition(":")
        is_ours = (value.get("repo") or (owner if is_code else repo)) == repo
        for name, each in value.items():
            if not isinstance(each, str) or each.startswith(f"{repo}:") or (is_ours and name.endswith("path")):
                yield from _paths(each, repo)


def _shown(path: str) -> str:
    return path_text(os.fsencode(path))


def _one_line(path: str) -> str:
    return printable(_shown(path)).replace("\n", "\ufffd")
