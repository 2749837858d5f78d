"""A read's two time axes, resolved once to a revision and one Step per repo."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time
from difflib import get_close_matches
from functools import cached_property, partial

from graph.errors import BadInput, NotFound, NotIndexed, OtherBase
from graph.model.access import Caller
from graph.model.reads import ReadRequest
from graph.store.checkouts import CheckoutMarks
from graph.store.overlay import Overlay
from graph.store.steps import Step
from graph.store.store import Store
from graph.store.timelines import Timeline
from graph.text.hashing import digest

_COMMIT = re.compile(r"[0-9a-fA-F]{4,64}")


@dataclass(frozen=True)
class View:
    """All that one caller may see at one time. Search enters by the focus, and edges lead anywhere in the view."""

    caller: Caller
    revision: int
    moment: datetime  # the valid time of statements
    steps: dict[str, Step]
    timelines: list[Timeline]
    repos: frozenset[str]  # those with code, also where a date leaves one without a Step
    focus: str | None = None  # a repo or a project; None is all
    focus_is_named: bool = False
    notes: tuple[str, ...] = ()
    as_at: datetime | None = None  # `moment`, if it was asked for
    # Of the repos that are read at another Step. Statements name code by the ids that it has at the head.
    heads: dict[str, Step] = field(default_factory=dict)
    overlay: Overlay | None = None  # changed files over one of `steps`, such as those of the caller's working copy
    checkout: tuple[str, str] | None = None  # the repo and the name of the working copy that is read
    forked_at: str | None = None  # the last commit that it shares with its Step, if it lacks the Step's own

    @cached_property
    def at(self) -> dict[str, int]:
        """The position on each timeline that this read may see."""
        code = {step.timeline: step.number for step in self.steps.values()}
        return code | {each.name: each.last for each in self.timelines}

    @cached_property
    def focused_steps(self) -> dict[str, Step]:
        return {repo: step for repo, step in self.steps.items() if self.focus in (None, repo)}

    @property
    def scopes(self) -> list[str]:
        """The names of the repos and projects in view, sorted."""
        named = (scope for each in self.timelines for scope in each.scopes if scope[0] not in "@#")
        return sorted({*self.steps, *named})

    def seen_by(self, caller: Caller, focus: str | None = None) -> "View":
        """The one place where access is decided: what is left out here is in no search, hop, count or error."""
        steps = {repo: step for repo, step in self.steps.items() if caller.sees([repo])}
        timelines = [each for each in self.timelines if caller.sees(each.scopes)]
        return replace(self, caller=caller, steps=steps, timelines=timelines, repos=frozenset(steps), focus=focus)

    def beside_head(self, step: Step) -> "View":
        """The view with one repo's code at a Step other than its head. Knowledge stays current."""
        return replace(self, steps=self.steps | {step.repo: step}, heads={step.repo: self.steps[step.repo]})

    def at_heads(self) -> "View":
        return replace(self, steps=self.steps | self.heads, heads={}, overlay=None, checkout=None, forked_at=None)

    def is_in_focus(self, scopes: Sequence[str]) -> bool:
        """A user's general preferences go with every repo, and so do projects unless a scope was asked for by name."""
        if self.focus is None or self.focus in scopes or _is_personal(scopes):
            return True
        return not self.focus_is_named and self.repos.isdisjoint(scopes)


def view_at(store: Store, caller: Caller, revision: int, moment: datetime) -> View:
    """Every permitted repo at its head."""
    heads, timelines = store.ledger.cached(
        revision, lambda: (store.steps.heads(revision), store.timelines.by(revision))
    )
    steps = {step.repo: step for step, _ in heads}
    return View(caller, revision, moment, steps, timelines, frozenset(steps)).seen_by(caller)


def open_view(store: Store, caller: Caller, request: ReadRequest, *, about: str | None = None) -> View:
    """`about` names the repo of an id in the request, which counts for more than the caller's checkout."""
    revision = _known_revision(store, request.known_at)
    then = store.ledger.record(revision).time if request.known_at is not None and revision else None
    view = view_at(store, caller, revision, datetime.fromtimestamp(then, UTC) if then else datetime.now(UTC))
    own = [repo for repo in repos_read_in(store, request.checkout) if repo in view.steps]
    focus = _focus(view, request, about if about in view.steps else next(iter(own), None))
    view = replace(view, focus=focus, focus_is_named=request.repo is not None)
    if request.checkout and view.focus is None and view.steps:
        view = _of_unknown_checkout(view, request.checkout)
    if request.at is None:
        return _at_checkout(store, view, focus if focus in own else own[0], request.checkout) if own else view
    repos = list(view.focused_steps)
    if pinned := _pinned(store, repos, request.at, revision):
        moment = datetime.fromtimestamp(max(step.commit_time for step in pinned.values()), UTC)
        return replace(view, steps=view.steps | pinned, moment=moment, as_at=moment)
    if (date_time := _parse_moment(request.at)) is not None:
        return _by_date(store, view, request.at, date_time)
    raise _not_indexed(request.at, repos, revision)


def repos_read_in(store: Store, marks: Sequence[str]) -> list[str]:
    """The repos that a checkout belongs to, for a read that has been opened."""
    return store.ledger.cached(tuple(marks), lambda: store.checkouts.repos(marks))


def checkout_repos(store: Store, caller: Caller, marks: Sequence[str]) -> list[str]:
    """The repos that a checkout belongs to and the caller may see, the likeliest first."""
    return [repo for repo in store.checkouts.repos(marks) if caller.sees([repo])]


def checkout_repo(store: Store, view: View, marks: Sequence[str]) -> str | None:
    return next((repo for repo in checkout_repos(store, view.caller, marks) if repo in view.steps), None)


def listing_view(store: Store, caller: Caller, request: ReadRequest, *, with_projects: bool = False) -> View:
    """For a command that lists or writes all that is in focus. In a checkout, that is nothing of another repo."""
    view = open_view(store, caller, request)
    if request.checkout and view.focus is None:
        raise not_indexed_here()
    return view if with_projects else replace(view, focus_is_named=True)


def not_indexed_here() -> BadInput:
    return BadInput("this checkout is not indexed; run `lorebase index .`, or name a repo or a project with --repo")


def _known_revision(store: Store, known_at: int | str | None) -> int:
    newest = store.ledger.revision()
    if known_at is None:
        return newest
    text = str(known_at).strip()
    if re.fullmatch(r"r?[0-9]{1,18}", text):
        if (revision := int(text.removeprefix("r"))) > newest:
            raise BadInput(f"there is no revision {revision} yet; the newest is {newest}")
        return revision
    if (moment := _parse_moment(text)) is None:
        raise BadInput(f"--known-at takes a revision number or a date such as 2025-03-31, not {text!r}")
    return min(newest, store.ledger.revision_by(moment.timestamp()))


def _parse_moment(text: str) -> datetime | None:
    """An ISO date or time. A date stands for its end, and a time without a zone is UTC.

    A time as the review page shows it, `2025-03-31 09:00:12 UTC`, is cut short, so it too stands for its end.
    """
    try:
        if shown := re.fullmatch(r"(\d{4}-\d\d-\d\d \d\d:\d\d)(:\d\d)? UTC", text):
            return datetime.fromisoformat(f"{shown[1]}{shown[2] or ':59'}.999999Z")
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return datetime.combine(date.fromisoformat(text), time.max, UTC)
        moment = datetime.fromisoformat(text) if re.match(r"\d{4}-\d\d-\d\d[T ]", text) else None
    except ValueError as error:
        raise BadInput(f"{text!r} is not a valid date: {error}") from error
    return moment.replace(tzinfo=moment.tzinfo or UTC) if moment else None


def _of_unknown_checkout(view: View, marks: Sequence[str]) -> View:
    """All repos, except one with this checkout's name, whose answers would be mistaken for the checkout's."""
    names = CheckoutMarks(marks).of("name")
    if not (namesake := next((repo for repo in view.steps if digest(repo.lower()) in names), None)):
        return replace(view, notes=("this checkout is not indexed, so all repos were searched",))
    steps = {repo: step for repo, step in view.steps.items() if repo != namesake}
    timelines = [each for each in view.timelines if namesake not in each.scopes]
    note = f"this checkout is not indexed; {namesake} is another repository, and was not searched"
    return replace(view, steps=steps, timelines=timelines, notes=(note,))


def _at_checkout(store: Store, view: View, repo: str, marks: Sequence[str]) -> View:
    """At the checkout's commit if that was indexed, or else at the last commit of its branch that was."""
    line = CheckoutMarks(marks).of("line")
    line = line[: line.index(head)] if (head := view.steps[repo].commit) in line else line
    nearest = partial(store.steps.nearest, repo, line, view.revision)
    step = store.ledger.cached((view.revision, repo, *line), nearest) if line else None
    # From a former head, the checkout may have gone on towards the present one.
    return view.beside_head(step) if step and (step.commit == line[0] or step.head != step.number) else view


def at_base(store: Store, view: View, repo: str, marks: Sequence[str], base: str) -> View:
    """The view at the commit that a working copy was compared with. Raises OtherBase unless that is a good choice.

    That is the view's own Step, or the nearest in the checkout's history, which may be closer or the only one it has.
    """
    if base == (step := view.steps[repo]).commit:
        return view
    own = CheckoutMarks(marks).of("line", "past")
    find = partial(store.steps.nearest, repo, own, view.revision)
    nearest = store.ledger.cached((view.revision, repo, "or past", *own), find)
    if nearest and base == nearest.commit:
        return view.at_heads().beside_head(nearest)
    commits = dict.fromkeys(each.commit for each in (step, nearest) if each)
    raise OtherBase(f"compare the working copy with {' or '.join(commits)}")


def _focus(view: View, request: ReadRequest, default: str | None) -> str | None:
    if request.repo is None:
        return default
    scopes = view.scopes
    if request.repo not in scopes:
        by_then = f" by revision {view.revision}" if request.known_at is not None else ""
        near = get_close_matches(request.repo, scopes) or scopes[:10]
        hint = f"there is {', '.join(near)}" if near else "run: lorebase index PATH"
        raise NotFound(f"no repo named {request.repo!r} was indexed{by_then}; {hint}")
    return request.repo


def _pinned(store: Store, repos: Sequence[str], at: str, revision: int) -> dict[str, Step]:
    """The Steps that a tag or a commit names. As in git, a tag wins over an abbreviated hash."""
    tagged = {repo: commit for repo in repos for commit in store.steps.tags(repo, revision, name=at).values()}
    steps = [step for repo, commit in tagged.items() for step in store.steps.of_commit([repo], commit, revision)]
    if unindexed := sorted(tagged.keys() - {step.repo for step in steps}):
        raise _not_indexed(at, unindexed, revision)
    if not tagged and _COMMIT.fullmatch(at):
        steps = store.steps.of_commit(repos, at.lower(), revision)
        if len(commits := sorted({step.commit for step in steps})) > 1:
            raise BadInput(f"{at} begins several commits; give more of one: {', '.join(commits[:5])}")
    return {step.repo: step for step in steps}


def _by_date(store: Store, view: View, at: str, moment: datetime) -> View:
    heads = (
        (repo, store.steps.head_by_time(head, moment.timestamp(), view.revision)) for repo, head in view.steps.items()
    )
    found = {repo: each for repo, each in heads if each}
    steps = {repo: step for repo, (step, _) in found.items()}
    too_young = [repo for repo in view.focused_steps if repo not in steps]
    has_knowledge = any(view.is_in_focus(each.scopes) and not _is_personal(each.scopes) for each in view.timelines)
    if too_young and len(too_young) == len(view.focused_steps) and not has_knowledge:
        raise NotIndexed(
            f"no indexed head of {', '.join(too_young)} is as old as {at}; index a commit of that time with "
            "`lorebase index PATH --rev COMMIT`, and pass it to --at"
        )
    notes = tuple(f"{repo} has no indexed head as old as {at}" for repo in too_young)
    abandoned = [repo for repo in view.focused_steps if repo in found and not found[repo][1]]
    notes += tuple(f"{repo}'s head at {at} is not known to be an ancestor of its present head" for repo in abandoned)
    return replace(view, steps=steps, moment=moment, as_at=moment, notes=view.notes + notes)


def _is_personal(scopes: Sequence[str]) -> bool:
    return all(each[0] in "@#" for each in scopes)


def _not_indexed(at: str, repos: Sequence[str], revision: int) -> NotIndexed:
    name = repos[0] if len(repos) == 1 else "NAME"
    return NotIndexed(
        f"{at} is no commit or tag that was indexed in {', '.join(repos)} by revision {revision}; "
        f"run: lorebase index PATH --name {name} --rev {at}"
    )
