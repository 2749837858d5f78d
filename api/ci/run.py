"""`lorebase ci`: indexes a push, ingests the event, and checks a pull request."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from api.ci.clone import Clone
from api.ci.gitlab import merge_requests
from api.ci.jobs import Change, Job, job_of
from api.cli.checking import diff_text
from api.cli.checkout import checkout_marks
from api.cli.client import Client
from api.cli.indexing import valid_name
from api.cli.ingesting import ingest_paths
from graph.errors import BadInput, Forbidden, LorebaseError, NotFound
from graph.ids import commit_id
from graph.render.check.report import report
from graph.render.state import index_text
from graph.render.terminal import printable
from graph.wire.check import Checked
from ingest.git.checkout import Checkout
from ingest.git.process import GitFailed
from ingest.push import Push

_LIMIT = 50
_LOG_CHARS = 100_000


def run_job(*, name: str | None, out: Path) -> int:
    """Returns the exit code."""
    with _log_as_text():
        try:
            job = job_of(os.environ)
            return _Run(job, valid_name(name or job.repo), out).complete()
        except LorebaseError as error:
            _say(f"error: {error}")
            return error.exit_code


class _Run:
    def __init__(self, job: Job, repo: str, out: Path) -> None:
        self._job, self._repo, self._out = job, repo, out
        self._client = Client.connect()

    def complete(self) -> int:
        job = self._job
        if job.commit:
            # Jobs finish in any order, and an old one that is run again must not take the head back.
            moves = job.is_default_branch and (job.is_forced or not self._is_known(job.commit))
            self._index(Clone(Checkout.open(Path())), job.commit, "move" if moves else "keep")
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

    def _index(self, clone: Clone, commit: str, head: Literal["move", "keep"]) -> None:
        try:
            clone.reach(commit, self._is_known)
        except GitFailed as failure:
            _say(f"warning: the history before this clone could not be fetched: {failure.stderr}")
        push = Push(clone.checkout, repo=self._repo, commit=commit, post=self._client.post, report=lambda _: None)
        result = push.run(head=head, deep=True, marks=checkout_marks(clone.checkout.root))
        _say(index_text(push.blame_fixes(result) if head == "move" else result))

    def _is_known(self, commit: str) -> bool:
        """As the head, or one of its ancestors."""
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
            self._index(clone, base, "keep")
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
