"""`lorebase ci`: indexes a push, ingests the event, and checks a pull request."""

import json
import os
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from api.checkout.default_branch import DefaultBranch
from api.checkout.place import checkout_marks
from api.cli.ci.clone import Clone
from api.cli.ci.jobs import Change, Job, job_of, merge_requests
from api.cli.index import Indexing, valid_name
from api.cli.ingest import ingest_paths
from api.client import Client
from api.inputs import diff_text
from api.render.admin import index_text
from api.render.check import report
from graph.errors import BadInput, Forbidden, LorebaseError, NameTaken, NotFound
from graph.model.check import Checked
from graph.model.ids import commit_id
from graph.model.index import BranchRule
from graph.text.terminal import printable
from ingest.git.checkout import Checkout
from ingest.git.process import GitFailed

_LIMIT = 50
_LOG_CHARS = 100_000


def run_job(*, name: str | None, out: Path, base: str | None = None) -> int:
    """Returns the exit code."""
    with _log_as_text():
        try:
            job = job_of(os.environ)
            if os.environ.get("LOREBASE_TOKEN", "").strip() and not os.environ.get("LOREBASE_URL"):
                raise BadInput("the job has a LOREBASE_TOKEN but no LOREBASE_URL, so it would check none of the rules")
            if base and (head := job.change.head if job.change else job.commit):
                job = replace(job, change=Change(Clone(Checkout.open(Path())).commit_of(base), head, is_named=True))
            return _Run(job, valid_name(name) if name else None, out).complete()
        except LorebaseError as error:
            _say(f"error: {error}")
            return error.exit_code


class _Run:
    def __init__(self, job: Job, name: str | None, out: Path) -> None:
        self._job, self._name, self._out = job, name, out
        self._repo = name or valid_name(job.repo)
        self._client = Client.connect()

    def complete(self) -> int:
        job = self._job
        if job.commit:
            self._index(Clone(Checkout.open(Path())), job.commit)
        elif job.change:
            self._identify(Clone(Checkout.open(Path())), job.change.base)
        elif not self._name:
            known = json.loads(self._client.post("index/names", {"checkout": checkout_marks(Path())}))
            self._repo = known["repo"] or self._repo
        answer = job.change and self._check(Clone(Checkout.open(Path())), job.change)
        try:
            self._ingest()
        except LorebaseError as error:
            if not (job.commit or job.change):
                raise
            _say(f"warning: the event was not ingested: {error}")
        if answer:
            self._publish(answer)
        return 1 if answer and not answer.passed else 0

    def _identify(self, clone: Clone, commit: str) -> Indexing:
        """A shallow clone whose origin the service has not seen is known only once its history joins the repo's."""

        def identified() -> Indexing:
            return Indexing(clone.checkout, commit, self._client, name=self._name, default_name=self._job.repo)

        try:
            indexing = identified()
            is_known = indexing.repo.head is not None
        except NameTaken:
            is_known = False
        if not is_known:
            self._reach(clone, commit)
            indexing = identified()
        self._repo = indexing.name
        return indexing

    def _index(self, clone: Clone, commit: str) -> None:
        indexing = self._identify(clone, commit)
        branch = self._default_branch(clone, indexing, commit)
        self._reach(clone, commit)
        for push, result in indexing.run(branch, catches_up=bool(self._job.commit), deep=True):
            _say(index_text(push.blame_fixes(result) if result.is_head else result))

    def _default_branch(self, clone: Clone, indexing: Indexing, commit: str) -> DefaultBranch | None:
        """Jobs finish in any order and are run again, so the origin is asked where the branch is now."""
        job, repo = self._job, indexing.repo
        rule: BranchRule = "named" if repo.rule == "named" else "declared"
        if not (name := repo.branch if rule == "named" else job.default_branch):
            return None
        seen = now = time.time() + indexing.clock_offset
        try:
            self._reach(clone, tip := clone.tip_of(name))
        except GitFailed as failure:
            if job.branch != name:
                return None
            _say(f"warning: the origin could not be asked for {name}, so the event's time counts: {failure.stderr}")
            tip, seen = commit, job.pushed_at or (now if job.before == repo.head else 0)
        return DefaultBranch(indexing.here, name, rule, tip, seen, now, sets_origin=True)

    def _reach(self, clone: Clone, commit: str) -> None:
        try:
            clone.reach(commit, self._is_known)
        except GitFailed as failure:
            _say(f"warning: the history before this clone could not be fetched: {failure.stderr}")

    def _is_known(self, commit: str) -> bool:
        """Whether the service has this commit as the repo's head or as one of its ancestors."""
        try:
            self._client.post("resolve", {"repo": self._repo, "id": commit_id(self._repo, commit), "limit": 1})
        except NotFound:
            return False
        return True

    def _ingest(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            file = self._job.event_file
            if self._job.event_url and (reply := merge_requests(self._job.event_url, os.environ)).strip() != b"[]":
                (file := Path(folder) / "merge-requests.json").write_bytes(reply)
            if file:
                ingest_paths([str(file)], {}, repo=self._repo, commit=None, as_json=False)

    def _check(self, clone: Clone, change: Change) -> Checked:
        base, diff = clone.diff(change)
        request = {"repo": self._repo, "diff": diff_text(diff, "the diff"), "limit": _LIMIT, "allow_empty": True}

        def check(at: str | None) -> Checked:
            return Checked.model_validate_json(self._client.post("check", request | {"at": at}))

        try:
            return check(base)
        except NotFound:
            pass
        try:
            self._index(clone, base)
        except Forbidden:
            _say(f"warning: {base[:12]} is not indexed and this token may not index, so the head stands in for it")
            return check(None)
        return check(base)

    def _publish(self, answer: Checked) -> None:
        if not os.environ.get("LOREBASE_URL"):
            answer.notes.append("LOREBASE_URL is not set, so the rules on a team's service were not checked")
        _say(report(answer, "text", _LOG_CHARS))
        markdown, sarif = report(answer, "markdown", 0), report(answer, "sarif", 0)
        files = {"markdown": ("check.md", markdown), "sarif": ("check.sarif", sarif)}
        outputs = {"passed": str(answer.passed).lower()}
        try:
            self._out.mkdir(parents=True, exist_ok=True)
            for output, (name, text) in (files | {"json": ("check.json", answer.model_dump_json())}).items():
                (self._out / name).write_text(text + "\n", encoding="utf-8")
                outputs[output] = str((self._out / name).absolute())
            _append("GITHUB_STEP_SUMMARY", markdown)
            _append("GITHUB_OUTPUT", "\n".join(f"{name}={value}" for name, value in outputs.items()))
        except OSError as error:
            raise BadInput(f"cannot write {error.filename}: {error.strerror}") from error


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text + "\n")


@contextmanager
def _log_as_text() -> Iterator[None]:
    """GitHub's runner obeys commands that it finds in a log, and ours quotes paths, titles and rules."""
    token = secrets.token_hex(16) if os.environ.get("GITHUB_ACTIONS") else None
    if token:
        _say(f"::stop-commands::{token}")
    yield
    if token:
        _say(f"::{token}::")


def _say(text: str) -> None:
    print(printable(text), flush=True)
