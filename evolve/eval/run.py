"""`eval`: replays the cases that are not saved yet, and scores them all."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from evolve.eval.cases import Case, Cases
from evolve.eval.replay import Due, Replay, StartProduct
from evolve.eval.results import Results, case_result, chart_svg, groups_of
from evolve.eval.saved import Saved, signals_version
from evolve.eval.tickets import TicketFeed
from graph.errors import BadInput
from graph.model.index import Skipped
from graph.model.settings import Settings
from graph.model.ticket import Delivery
from graph.text.hashing import digest
from ingest.git.checkout import Checkout
from ingest.git.commits import parse_commit

# The clones that may hold a repo's commits.
FindClones = Callable[[str], Sequence[Checkout]]


def clones_in(folder: Path) -> FindClones:
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder. --repos takes the folder that holds the clones, such as owner+name.")

    def find(repo: str) -> list[Checkout]:
        joined = repo.replace("/", "__")
        names = dict.fromkeys([repo.replace("/", "+"), joined, f"swe-bench+{joined}", repo, repo.rpartition("/")[2]])
        paths = (path for name in names for path in (folder / name, folder / name / "repo", folder / f"{name}.git"))
        return [Checkout.open(path) for path in paths if (path / ".git").exists() or (path / "objects").is_dir()]

    return find


@dataclass
class Evaluation:
    work: Path
    find_clones: FindClones
    start: StartProduct
    report: Callable[[str], None]
    tickets: Sequence[Delivery] = ()
    skipped: list[Skipped] = field(default_factory=list)

    def results(self, given: Cases) -> Results:
        cases = [case_result(each) for each in self.replayed(given.cases)]
        skipped = [*given.skipped, *self.skipped]
        if not cases:
            raise BadInput("no case could be replayed" + "".join(f"; {e.path}: {e.reason}" for e in skipped[:1]))
        results = Results(groups=groups_of(cases), cases=cases, skipped=skipped, notes=given.notes)
        chart = (
            self.work / "results" / f"{digest([each.key for each in given.cases], self._tickets_key(given.cases))}.svg"
        )
        chart.parent.mkdir(exist_ok=True)
        chart.write_text(chart_svg(results.groups), encoding="utf-8")
        results.chart = str(chart)
        chart.with_suffix(".json").write_text(results.model_dump_json(), encoding="utf-8")
        return results

    def replayed(self, cases: Sequence[Case]) -> Iterator[Saved]:
        """Several processes share the work: each takes the repos that no other holds, and then waits for those."""
        by_repo = defaultdict(list)
        for case in cases:
            by_repo[case.repo].append(case)
        pending = [(repo, 0) for repo in sorted(by_repo, key=lambda repo: (-len(by_repo[repo]), repo))]
        for repo, patience in pending:
            # A home that was fed tickets knows their future, so it serves only this very replay.
            name = re.sub(r"[^\w.-]", "+", repo) + self._tickets_key(by_repo[repo])
            try:
                (self.work / "homes").mkdir(parents=True, exist_ok=True)
                with FileLock(self.work / "homes" / f"{name}.lock", timeout=patience):
                    yield from self._replay(name, by_repo[repo])
            except Timeout:
                self.report(f"Another eval is replaying {repo}")
                pending.append((repo, -1))
            except OSError as error:
                raise BadInput(f"cannot write to {self.work}: {error.strerror}. Choose another --work.") from error

    def _tickets_key(self, cases: Sequence[Case]) -> str:
        if not self.tickets:
            return ""
        tickets = [each.model_dump_json() for each in self.tickets]
        return "-" + digest(signals_version(), tickets, [(each.key, each.withheld) for each in cases])[:12]

    def _replay(self, name: str, cases: Sequence[Case]) -> Iterator[Saved]:
        folder = self.work / "cases" / name / digest(signals_version(), Settings().model)[:12]

        def saved(case: Case) -> Saved | None:
            return Saved.read(folder / f"{case.key}.npz", case=case.id, repo=case.repo)

        clones = self.find_clones(cases[0].repo)
        due = sorted(filter(None, (due_in(clones, each, self.skipped) for each in cases if not saved(each))))
        if due:
            feed = TicketFeed(self.work / "homes" / name, self.tickets, due)
            with self.start(feed.home_for_first_case()) as product:
                replay = Replay(product)
                for count, each in enumerate(due, 1):
                    self.report(f"Replaying {each.case.repo}: {each.id}, {count:,} of {len(due):,}")
                    try:
                        feed.catch_up(product, each)
                        replay.run(each).write(folder / f"{each.case.key}.npz")
                    except BadInput as error:
                        self.skipped.append(Skipped(path=each.id, reason=str(error)))
        yield from filter(None, map(saved, cases))


def clone_with(clones: Sequence[Checkout], repo: str, rev: str) -> tuple[Checkout, str]:
    """The first clone that has the commit, and its full hash."""
    reason = f"there is no clone of {repo}; name its folder {repo.replace('/', '+')}"
    for clone in clones:
        try:
            return clone, clone.commit(rev)
        except BadInput as error:
            reason = str(error)
    raise BadInput(reason)


def due_in(clones: Sequence[Checkout], case: Case, skipped: list[Skipped]) -> Due | None:
    """None if no clone has the case's base commit. The reason is then added to `skipped`."""
    try:
        clone, commit = clone_with(clones, case.repo, case.base_commit)
    except BadInput as error:
        skipped.append(Skipped(path=case.id, reason=str(error)))
        return None
    with clone.objects() as objects:
        return Due(parse_commit(objects.read(commit) or b"").time, commit, case.id, case, clone)
