"""`lorebase index`: reads the checkout here and has the service publish it, once or at each new commit."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from api.checkout.default_branch import DefaultBranch, default_branch
from api.checkout.place import Repository, checkout_marks, git, is_rebasing, local_commit
from api.client import Client
from api.local.background import start_in_background
from api.local.record import resident_url
from api.render.admin import index_text
from graph.errors import BadInput, Conflict, Forbidden, LorebaseError, NameTaken, NewerFormat, Unauthorized, Unavailable
from graph.folders import home_folder, home_path
from graph.model.base import ScopeName
from graph.model.index import IDENTIFYING_COMMITS, Followed, HeadChoice, Identity, IndexResult
from graph.model.status import Status
from graph.progress import announce
from graph.text.hashing import digest
from ingest.git.checkout import Checkout
from ingest.git.paths import path_text
from ingest.index.clones import remember_clone
from ingest.index.push import RECENT_COMMITS, Push

_HISTORY = "history"  # the folder of the logs and locks of `fill-history`
_SECONDS_BETWEEN_LOOKS = 1
_MOST_LOOKS_BETWEEN_TRIES = 30

_SECONDS_BETWEEN_REPORTS = 5
# In a short history, blaming this many takes less time than starting a process for it.
_FEW_FIXES = 10
# A smaller difference between two clocks, in seconds, cannot be told from the time that a request takes.
_CLOCK_TOLERANCE = 10


def index_checkout(
    path: Path,
    *,
    name: str | None,
    rev: str | None = None,
    branch: str | None = None,
    wait: bool = False,
    blame: int | None = None,
    watch: bool = False,
    as_json: bool = False,
) -> None:
    checkout = Checkout.open(path)
    given = None if name is None else valid_name(name)

    def index(client: Client, commit: str) -> bool:
        indexing = Indexing(checkout, commit, client, name=given)
        followed = indexing.default_branch(branch)
        runs = indexing.run(followed, catches_up=rev is None, deep=wait, blame=blame, report=_Reporter())
        with _reading_history(indexing.name) if wait and (home_path() / _HISTORY).exists() else nullcontext():
            *earlier, result = (_finish(checkout, push, client, each, wait=wait) for push, each in runs)
        result.notes += indexing.related_notes()
        remember_clone(indexing.name, indexing.here.common_dir)
        for each in earlier:
            announce(index_text(each))
        print(result.model_dump_json() if as_json else index_text(result), flush=True)
        return result.is_head

    if not watch:
        commit = checkout.commit(rev)
        index(Client.connect(), commit)
        return
    # A first commit is waited for, but a misspelt branch would never come.
    if rev is not None:
        checkout.commit(rev)
    Watch(checkout.root, rev, index).run()


def index_again(path: Path) -> None:
    """Indexes HEAD behind the scenes. It starts no service after `down`, and no repo after `retire`."""
    if not (url := _running_service()):
        raise Unavailable("the local service was not running")
    checkout, client = Checkout.open(path), Client(url)
    indexing = Indexing(checkout, checkout.commit(None), client, name=None)
    if indexing.repo.head is None:
        raise BadInput("this checkout's repo is not indexed any more; run `lorebase init`, or `lorebase init --undo`")
    for push, result in indexing.run(indexing.default_branch(), catches_up=True, deep=False):
        announce(index_text(_finish(checkout, push, client, result, wait=False)))


class Watch:
    """`index --watch`: polls a checkout, and indexes each new commit."""

    def __init__(self, folder: Path, rev: str | None, index: Callable[[Client, str], bool]) -> None:
        """`index` publishes a commit, prints the result, and returns whether the commit is the head."""
        self._folder = folder
        self._rev = rev or "HEAD"
        self._index = index
        self._seen: str | None = None
        # The branches that ended at it, if it is not the head: a push or a merge can make it that.
        self._branches: str | None = None
        self._failures = 0
        self._looks_to_skip = 0
        self._said = ""

    def run(self) -> None:
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            announce(f"Watching {self._rev} in {self._folder}; Ctrl-C stops")
            while True:
                self.look()
                time.sleep(_SECONDS_BETWEEN_LOOKS)

    def look(self) -> None:
        if not (commit := local_commit(self._rev, self._folder)):
            if not self._folder.is_dir():
                raise BadInput(f"{self._folder} is gone, so there is nothing to watch")
            self._say(f"{self._rev} names no commit; waiting for one")
        elif commit != self._seen or (self._branches is not None and self._branches != self._branches_at(commit)):
            if self._is_settled(commit):
                self._seen, self._branches, self._failures = commit, None, 0
                self._try(commit, _started_service)
        elif self._looks_to_skip:
            self._looks_to_skip -= 1
        elif self._failures:
            self._try(commit, _running_service)

    def _branches_at(self, commit: str) -> str:
        return git(self._folder, "for-each-ref", f"--points-at={commit}", "refs/heads", "refs/remotes") or ""

    def _is_settled(self, commit: str) -> bool:
        """False during a rebase of HEAD, whose intermediate commits are not worth indexing."""
        if self._rev.startswith(("HEAD", "@")) and is_rebasing(self._folder):
            self._say("Waiting for the rebase to end")
            return False
        # A rebase may have ended since the first look.
        return local_commit(self._rev, self._folder) == commit

    def _try(self, commit: str, service: Callable[[], str | None]) -> None:
        try:
            if not (url := service()):
                self._say(f"{commit[:12]} waits for the local service; `lorebase up` or a new commit starts it")
                return
            branches = self._branches_at(commit)
            # This client starts nothing, so a `down` in the middle of a run holds.
            self._branches = None if self._index(Client(url), commit) else branches
            self._said = ""
        except (Unauthorized, Forbidden, NameTaken, NewerFormat):
            raise
        except LorebaseError as error:
            if isinstance(error, Conflict) or not isinstance(error, BadInput):
                self._looks_to_skip = min(2**self._failures - 1, _MOST_LOOKS_BETWEEN_TRIES)
                self._failures += 1
                self._say(f"{commit[:12]} will be tried again: {error}")
                return
            self._say(f"{commit[:12]} is left out: {error}")
        self._failures = self._looks_to_skip = 0

    def _say(self, message: str) -> None:
        if message != self._said:
            announce(message)
        self._said = message


def _started_service() -> str:
    return Client.connect().url


def _running_service() -> str | None:
    return os.environ.get("LOREBASE_URL") or resident_url()


class Indexing:
    """Indexes one commit of a checkout.

    The constructor only asks the service which repo this is. It fails if another repo has the name, and writes nothing.
    """

    def __init__(
        self, checkout: Checkout, commit: str, client: Client, *, name: str | None, default_name: str | None = None
    ) -> None:
        self._checkout, self._commit, self._client = checkout, commit, client
        if not (here := Repository.around(checkout.root)):
            raise BadInput(f"git cannot tell where {checkout.root} keeps its repository; see what `git status` says")
        self.here = here
        self._marks = checkout_marks(checkout.root, indexing=commit)
        self._history = (here.git("rev-list", f"--max-count={IDENTIFYING_COMMITS}", commit, "--") or "").split()
        self.repo = self._identify(name=name)
        if self.repo.repo is None:
            self.repo = self._identify(default_name=valid_name(default_name or _project_folder(checkout, here)))
        self.name = str(self.repo.repo)
        offset = self.repo.time - time.time()
        self.clock_offset = offset if abs(offset) > _CLOCK_TOLERANCE else 0

    def default_branch(self, named: str | None = None) -> DefaultBranch | None:
        return default_branch(self.here, self.repo, offset=self.clock_offset, named=named)

    def run(
        self,
        branch: DefaultBranch | None,
        *,
        catches_up: bool,
        deep: bool,
        blame: int | None = None,
        report: Callable[[str], None] = lambda _: None,
    ) -> Iterator[tuple[Push, IndexResult]]:
        """Indexes the commit. If the head should move to the default branch's newest commit, that one goes first."""
        head = self.repo.head
        newest = self._due_first(branch, catches_up=catches_up) if branch else None
        for commit in filter(None, [newest, self._commit]):
            choice: HeadChoice = branch.sighting(self.here, head) if branch and branch.has(commit) else "keep"
            push = Push(self._checkout, repo=self.name, commit=commit, post=self._client.post, report=report)
            result = push.run(head=choice, deep=deep, marks=self._marks, blame=blame, is_first=head is None)
            head = commit if result.is_head else head
            if commit == self._commit and head and not result.is_head:
                result.notes.append(_why_beside(branch, head))
            yield push, result

    def _due_first(self, branch: DefaultBranch, *, catches_up: bool) -> str | None:
        """The commit of the default branch to index before the requested one, if any."""
        head, newest = self.repo.head, branch.newest_in(self.here)
        if newest == self._commit:
            return None
        if branch.rule == "named" and branch.name != self.repo.branch:
            return newest
        if head is None or branch.has(head):
            # An older commit of the default branch is indexed for its own sake, as when history is replayed.
            is_due = head is None or (catches_up and newest != head)
            return newest if is_due and not branch.has(self._commit) else None
        is_later = branch.name != self.repo.branch or branch.seen > (self.repo.on_branch_at or -1)
        return newest if is_later and (catches_up or branch.has(self._commit)) else None

    def related_notes(self) -> list[str]:
        if not (others := ", ".join(self.repo.related[:3])):
            return []
        if self.repo.head is None:
            return [f"{self.name} is a new repo, without the rules of {others}, with which it shares history"]
        return [f"this repository is also indexed as {others}; `lorebase retire NAME` ends a duplicate"]

    def _identify(self, **names: str | None) -> Identity:
        body: dict[str, object] = {"checkout": self._marks, "commits": self._history}
        return Identity.model_validate_json(self._client.post("index/names", body | names))


def _finish(checkout: Checkout, push: Push, client: Client, result: IndexResult, *, wait: bool) -> IndexResult:
    """Completes older history, blame, documents and vectors, either now or in the background."""
    if wait or (
        result.commits <= RECENT_COMMITS and len(result.blame_due) <= _FEW_FIXES and not result.history_pending
    ):
        result = push.blame_fixes(result)
    else:
        result.blame_pending = bool(result.blame_due)
    if result.history_pending or result.blame_pending:
        arguments = (str(checkout.root.absolute()), result.repo, result.commit, client.url)
        log = home_folder() / _HISTORY / f"{digest(result.repo)}.log"
        start_in_background("fill-history", "--", *arguments, log=log)
    if wait:
        await_background(client, result)
        result.vectors_pending = False
    return result


def fill_history(path: Path, *, name: str, commit: str, url: str) -> None:
    """It never starts the service: after `down` it just ends, and the next `index` carries on from there."""
    os.nice(10)
    with _reading_history(name):
        push = Push(Checkout.open(path), repo=name, commit=commit, post=Client(url).post, report=_Reporter())
        announce(index_text(push.blame_fixes(push.run(head="keep", deep=True, marks=[]))))


def _reading_history(repo: str) -> AbstractContextManager[None]:
    """Held by whoever reads a repo's older commits, so that two processes do not read the same ones."""
    from api.local.locks import exclusively  # slow to import

    return exclusively(home_folder() / _HISTORY / f"{digest(repo)}.lock", waiting_for=f"the history of {repo}")


def await_background(client: Client, result: IndexResult) -> None:
    repo, report = result.repo, _Reporter()
    pause = 0.02
    while True:
        status = Status.model_validate_json(client.post("status", {"repo": repo}))
        state = status.repos[0]
        if not state.documents_done and result.is_head:
            if state.documents and (error := state.documents.error):
                raise Unavailable(f"{repo} is indexed and answers questions, but its documents are not read: {error}")
            report("Reading documents")
        elif state.vectors_done:
            if result.documents_pending:
                result.add_documents(state.documents or Followed())
            return
        elif status.vector_error:
            raise Unavailable(f"{repo} is indexed and answers questions, but has no vectors: {status.vector_error}")
        elif left := state.vectors_pending:
            report(f"Embedding: {left:,} summaries left")
        time.sleep(pause := min(2 * pause, 0.5))


def _why_beside(branch: DefaultBranch | None, head: str) -> str:
    if branch:
        return f"the head stays at {head[:12]}, and follows what the team has on {branch.name}"
    return (
        f"the head stays at {head[:12]}, since this checkout has no default branch from the team's origin; "
        "if the project has moved here, pass --default-branch BRANCH"
    )


def _project_folder(checkout: Checkout, here: Repository) -> str:
    """The default name of a new repo. A linked worktree is usually named after a branch, so the main one's counts."""
    main = here.common_dir.parent if here.common_dir.name.startswith(".") else here.common_dir
    return checkout.name if here.git_dir == here.common_dir else path_text(os.fsencode(main.name)).removesuffix(".git")


def valid_name(name: str) -> str:
    try:
        return str(TypeAdapter(ScopeName).validate_python(name))
    except ValidationError as error:
        raise BadInput(error.errors()[0]["msg"].removeprefix("Value error, ")) from error


class _Reporter:
    """Progress on stderr: each new phase at once, and its counts now and then."""

    def __init__(self) -> None:
        self._phase = ""
        self._last = 0.0

    def __call__(self, message: str) -> None:
        phase = message.partition(":")[0]
        if phase != self._phase or time.monotonic() - self._last > _SECONDS_BETWEEN_REPORTS:
            self._phase, self._last = phase, time.monotonic()
            announce(message)
