"""Runs as one reader may see them, each with its result, its fix and the causes of its failure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evolve.runs import evidence
from evolve.runs.attribution import Inquiry, missed
from evolve.runs.fixes import Fixes
from graph.model.ids import code_timeline, is_code_id, repo_of
from graph.model.outcomes import TestOutcome
from graph.model.runs import Acceptance, Fix, LoggedRead, Run, RunLine, Search, StatedUse, TestEvidence
from graph.query.context import ReadContext
from graph.store.task_runs import LogEntry, StoredRun


def finished_runs(context: ReadContext, repo: str) -> list[Run]:
    """A repo's closed runs, oldest first. `context` must read the present."""
    judge = Judge(context)
    runs = [each for each in judge.runs(judge.stored([repo])) if each.closed]
    return sorted(runs, key=lambda each: (each.closed, each.opened))


class Verdict(NamedTuple):
    line: RunLine
    fix: Fix | None
    tests: list[TestEvidence]
    acceptance: list[Acceptance]
    ingested: dict[str, TestOutcome]


class Judge:
    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._caller = context.view.caller
        self._fixes: dict[str, Fixes] = {}

    def stored(self, repos: Iterable[str]) -> Iterator[StoredRun]:
        """Newest first."""
        return (each for each in self._context.store.task_runs.of_repos(repos) if self._caller.sees(each.scopes))

    def verdict(self, run: StoredRun) -> Verdict:
        fixes, ingested = self._fixes_in(run.repo), evidence.ingested_outcomes(self._context, run)
        fix = fixes.of(run) if fixes else None
        tests, acceptance = evidence.tests_of(run, ingested), evidence.acceptance_of(run, ingested)
        tested = fixes.lineage.find(tests[0].commit) if fixes and tests else None
        is_old = bool(fixes and tested and fixes.precedes(tested, run))
        result, basis = evidence.result_of(run, fix, tests, acceptance, tested_old=is_old)
        line = RunLine(
            **run.model_dump(include={"id", "repo", "scopes", "goal", "ticket", "author", "opened"}),
            closed=run.closing.time if run.closing else max(fix.time, run.opened) if fix else None,
            said=run.closing.said if run.closing else None,
            result=result,
            basis=basis,
        )
        return Verdict(line, fix, tests, acceptance, ingested)

    def runs(self, stored: Iterable[StoredRun]) -> list[Run]:
        chosen = list(stored)
        entries = self._context.store.task_runs.entries([each.id for each in chosen])
        return [self._run(each, entries[each.id]) for each in chosen]

    def _run(self, stored: StoredRun, entries: Sequence[LogEntry]) -> Run:
        verdict, closing = self.verdict(stored), stored.closing
        run = Run(
            **verdict.line.model_dump(),
            commit=stored.commit,
            summary=closing.summary if closing else None,
            acceptance=verdict.acceptance,
            steps=closing.steps if closing else [],
            reads=[read for each in entries if each.read and (read := self._visible(each.read))],
            uses=_newest([use for each in entries for use in each.uses if self._sees(use.id)]),
            tests=verdict.tests,
            fix=verdict.fix,
            searches=[],
            attributions=[],
        )
        self._add_searches(run)
        inquiry = Inquiry(self._context, run)
        run.attributions += inquiry.decided(verdict.ingested) if run.result == "failed" else []
        said = (each.failure for each in entries if each.failure and all(map(self._sees, each.failure.about)))
        for diagnosis in {(each.author, each.by): each for each in said}.values():
            run.attributions += inquiry.stated(diagnosis)
            if undecided := inquiry.undecided(diagnosis):
                why = f"{diagnosis.author} points at {', '.join(undecided)}: {diagnosis.reason}"
                run.notes.append(f"the record does not decide the cause, so state one. {why}")
        return run

    def _add_searches(self, run: Run) -> None:
        fixes, fix = self._fixes_in(run.repo), run.fix
        if not fixes or not fix or fix.lapsed:
            return
        moves = [each for sha in fix.commits for each in fixes.lineage.commit(sha).past.moves]
        former = dict(zip(moves[1::2], moves[::2], strict=True))
        files, unread = list(dict.fromkeys(former.get(each, each) for each in fix.files)), dict[str, str]()
        for read in run.reads:
            if read.command != "locate" or not (read.text and read.commit):
                continue
            # A commit outside the history may be the fix itself, before it was squashed.
            is_known = read.commit in fixes.lineage.history.order
            if any(fixes.is_in(sha, read.commit) for sha in fix.commits) if is_known else read.commit != run.commit:
                continue
            at = {code_timeline(run.repo): read.step or 0}
            then = self._context.store.versions.at(files, at).values()
            unread |= {each["id"]: each["skip"] for each in then if each.get("skip")}
            wanted = sorted(each["id"] for each in then)
            rank = next((place for place, each in enumerate(read.ranking, 1) if each in wanted), None)
            search = Search(text=read.text, commit=read.commit, revision=read.revision, wanted=wanted, rank=rank)
            run.searches += [search] if wanted else []
        run.attributions += missed(run.searches, unread)

    def _visible(self, read: LoggedRead) -> LoggedRead | None:
        if not self._caller.sees(read.scopes):
            return None
        items = [each for each in read.items if self._sees(each.id)]
        # A question whose answer lay in another scope may name what it found there.
        text = read.text if items == read.items else None
        return read.model_copy(update={"text": text, "items": items, "ranking": list(filter(self._sees, read.ranking))})

    def _sees(self, item: str) -> bool:
        """Whether the caller may see an item, by the scopes that it has now rather than when the run read it."""
        return self._context.knowledge.document(item) is not None or (
            is_code_id(item) and repo_of(item) in self._context.view.steps
        )

    def _fixes_in(self, repo: str) -> Fixes | None:
        if repo not in self._fixes and repo in self._context.view.steps:
            self._fixes[repo] = Fixes(focused(self._context, repo), repo)
        return self._fixes.get(repo)


def focused(context: ReadContext, repo: str) -> ReadContext:
    return ReadContext(context.sources, replace(context.view, focus=repo))


def _newest(uses: Sequence[StatedUse]) -> list[StatedUse]:
    """The uses, without those that a later note on the same item repeats or contradicts."""
    kept: list[StatedUse] = []
    for use in uses:
        stays = (each.is_applied and use.is_applied and each.changed != use.changed for each in kept)
        kept = [*(each for each, beside in zip(kept, stays, strict=True) if beside or each.id != use.id), use]
    return kept
