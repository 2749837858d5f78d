"""Why a run failed. Its log decides only where one explanation is left; otherwise somebody has to state the cause."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from graph.model.ids import code_timeline, is_code_id, repo_of
from graph.model.outcomes import TestOutcome
from graph.model.records import Statement
from graph.model.runs import Attribution, Cause, Excluded, Run, Search, StatedDiagnosis
from graph.query.context import ReadContext

_STORED = Excluded(cause=Cause.MISSING_CONTENT, reason="it was stored when the run asked")
_SAID = Excluded(cause=Cause.SCHEMA_GAP, reason="a stored statement says it")
_SHOWN = Excluded(cause=Cause.NOT_RETRIEVED, reason="the run was shown it")
_UNSEEN = Excluded(cause=Cause.NOT_APPLIED, reason="no logged read showed it")
_APPLIED = Excluded(cause=Cause.NOT_APPLIED, reason="the run applied it")


def by_record(cause: Cause, about: Sequence[str], reason: str, *ruled_out: Excluded) -> Attribution:
    return Attribution(cause=cause, about=list(about), reason=reason, ruled_out=list(ruled_out), by="record")


def missed(searches: Sequence[Search], unread: Mapping[str, str]) -> list[Attribution]:
    """Where no `locate` listed a file of the fix. `unread` has the reason for each file that `index` skipped."""
    wanted = list(dict.fromkeys(file for each in searches for file in each.wanted))
    if not wanted or any(each.rank for each in searches):
        return []
    if read := [each for each in wanted if each not in unread]:
        reason = "no `locate` of the run listed a file that the fix changed"
        return [by_record(Cause.NOT_RETRIEVED, read, reason, _STORED, _UNSEEN)]
    return [by_record(Cause.MISSING_CONTENT, wanted, f"`index` did not read it: {unread[wanted[0]]}", _UNSEEN)]


class Inquiry:
    def __init__(self, context: ReadContext, run: Run) -> None:
        self._context = context
        self._run = run
        self._applied = {each.id for each in run.uses if each.is_applied}
        # What it spoke of has reached it, if only through a read that named no run.
        self._reached = run.recalled.keys() | {each.id for each in run.uses}

    def decided(self, ingested: Mapping[str, TestOutcome]) -> Iterator[Attribution]:
        """The causes of a failed run that its log and test reports prove."""
        own = next((each.failed for each in self._run.tests if each.source == "run"), [])
        if own and self._failed == set(own) and all(ingested.get(each) == "passed" for each in own):
            reason = "each test that failed for the run passed in an ingested report of the same commit"
            same = Excluded(cause=Cause.NOT_APPLIED, reason="the same code passed")
            yield by_record(Cause.ENVIRONMENT, own, reason, same)
            return
        for test in sorted(self._failed):
            for statement in self._context.knowledge.under(test, Statement):
                is_broken = statement.is_live and test in statement.checked_by and ingested.get(test) != "passed"
                if is_broken and (found := self._fate(statement.id)) and found.cause != Cause.MISSING_CONTENT:
                    yield found.model_copy(update={"reason": f"its test {test} failed, and {found.reason}"})
        yield from filter(None, map(self._fate, sorted(self._applied)))

    def stated(self, diagnosis: StatedDiagnosis) -> list[Attribution]:
        """The causes that somebody stated. If they named only items, the cause that the log shows for each item."""
        said = diagnosis.model_dump(include={"by", "author"})
        if diagnosis.cause:
            said |= diagnosis.model_dump(include={"cause", "about", "reason", "ruled_out"})
            return [Attribution(**said, disputed=self._dispute(diagnosis))]
        found = list(filter(None, map(self._fate, diagnosis.about)))
        for each in found:
            each.by, each.author = diagnosis.by, diagnosis.author
            each.reason = f"{diagnosis.reason} (by the record, {each.reason})"
            each.ruled_out += [other for other in diagnosis.ruled_out if other.cause != each.cause]
        return found

    def undecided(self, diagnosis: StatedDiagnosis) -> list[str]:
        return [] if diagnosis.cause else [each for each in diagnosis.about if not self._fate(each)]

    def _fate(self, item: str) -> Attribution | None:
        """Where an item was lost: it was not stored, not retrieved, not applied, or applied and wrong."""
        if item in self._applied:
            record = self._context.knowledge.get(item)
            if isinstance(record, Statement) and record.is_withdrawn:
                reason = f"the run applied it, and it was retracted since: {record.status_reason}"
                return by_record(Cause.WRONG_MAPPING, [item], reason, _STORED, _SHOWN, _APPLIED)
            return None
        if item in self._reached:
            reason = "the run read it and did not apply it"
            return by_record(Cause.NOT_APPLIED, [item], reason, _STORED, _SAID, _SHOWN)
        if not self._run.reads:
            return None
        if self._was_stored(item):
            return by_record(Cause.NOT_RETRIEVED, [item], "no read of the run showed it", _STORED, _SAID, _UNSEEN)
        return by_record(Cause.MISSING_CONTENT, [item], "it was not stored yet when the run asked", _SAID, _UNSEEN)

    def _dispute(self, diagnosis: StatedDiagnosis) -> str | None:
        for item in diagnosis.about:
            if diagnosis.cause == Cause.NOT_RETRIEVED and item in self._run.recalled:
                return f"a read of the run showed {item}"
            if diagnosis.cause == Cause.NOT_RETRIEVED and self._run.reads and not self._was_stored(item):
                return f"{item} was not stored yet when the run asked"
            if diagnosis.cause == Cause.NOT_APPLIED and item in self._applied:
                return f"the run says that it applied {item}"
            if diagnosis.cause == Cause.NOT_APPLIED and item not in self._reached:
                return f"no logged read showed {item}"
        return None

    def _was_stored(self, item: str) -> bool:
        store, revision = self._context.store, max(each.revision for each in self._run.reads)
        if self._context.knowledge.document(item) or not is_code_id(item):
            then = store.timelines.records_at([item], revision).get(item)
            return then is not None and then.is_live
        heads = {step.timeline: step.number for step, _ in store.steps.heads(revision)}
        at = {name: number for name, number in heads.items() if name == code_timeline(repo_of(item))}
        return bool(store.versions.at([item], at))

    @cached_property
    def _failed(self) -> set[str]:
        return {test for each in self._run.tests for test in each.failed}
