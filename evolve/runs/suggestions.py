"""The proposals that runs lead to, skills among them. Each is made once: what a reviewer decided never returns."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from graph.errors import BadInput, NotFound
from graph.govern import proposals
from graph.govern.changes import Changes
from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.govern import Outcome, ProposeRequest, Write
from graph.model.ids import is_code_id, proposal_key
from graph.model.operations import AddClaim, Operation, Revise
from graph.model.parts import MAX_PROSE_CHARS
from graph.model.records import Claim, Concept, Statement
from graph.model.runs import Run, RunReport, Suggestion
from graph.query.context import ReadContext
from graph.query.excerpts import shortened
from graph.query.statement_text import one_line
from graph.text.hashing import digest

_BLOCK = "have `check` stop a change that touches it until a person has looked"

_LEAST_RUNS = 3
_LEAST_STEPS = 2
_MOST_CHARS = 1600
Steps = tuple[str, ...]


def check_suggestion(statement: Statement, runs: Sequence[str], failures: int) -> Suggestion:
    operation, advice = _as_check(statement)
    return Suggestion(
        id=f"{'claim' if isinstance(operation, AddClaim) else 'change'}-{digest('check', statement.id)[:12]}",
        of=statement.id,
        text=one_line(statement.title),
        runs=list(runs),
        failures=failures,
        operation=operation,
        advice=advice,
    )


def with_state(context: ReadContext, suggestion: Suggestion) -> Suggestion:
    if proposal := context.knowledge.get(proposal_key(suggestion.id)):
        suggestion.state = "pending" if proposal.is_live else "decided"
    return suggestion


def chosen(report: RunReport, ids: Sequence[str]) -> list[Suggestion]:
    """By default the skills, and a check only of what a failure was attributed to."""
    if not ids:
        return [*(each for each in report.unapplied if each.failures), *report.skills]
    known = {name: each for each in (*report.unapplied, *report.skills) for name in (each.id, each.of)}
    for name in ids:
        if name not in known:
            raise NotFound(f"`lorebase run report` suggests nothing for {name}")
        if known[name].operation is None:
            raise BadInput(f"there is nothing to propose for {name}: {known[name].advice}")
    return list({known[each].id: known[each] for each in ids}.values())


def propose(writer: Writer, caller: Caller, suggestions: Sequence[Suggestion], *, explains: bool = False) -> Outcome:
    def plan(changes: Changes) -> Outcome:
        outcome = Outcome(revision=changes.revision, state="unchanged")
        for each in suggestions:
            if each.operation and not changes.get(proposal_key(each.id)):
                _queue(changes, each, each.operation, outcome)
        if outcome.state == "unchanged" and explains:
            outcome.notes = ["`lorebase run report` suggests nothing that was not proposed before"]
        return outcome

    return writer.write(caller, Write(), plan, reason="propose what runs suggest")


def _queue(changes: Changes, suggestion: Suggestion, operation: Operation, outcome: Outcome) -> None:
    what = "read but not applied" if suggestion.of else "these steps recurred"
    reason = f"{what} in {', '.join(suggestion.runs[:10])}"
    request = ProposeRequest(operations=[operation], reason=reason, written_by="the report of runs")
    try:
        made = proposals.propose(changes, request, suggestion.id)
    except BadInput as refusal:
        outcome.notes.append(f"{suggestion.id} was not proposed: {refusal}")
        return
    if made.id:
        outcome.state, outcome.risk = "pending", "high" if made.risk == "high" else outcome.risk
        outcome.risk_reasons = list(dict.fromkeys([*outcome.risk_reasons, *made.risk_reasons]))
        outcome.changes += made.changes
        outcome.notes.append(f"a {'check' if suggestion.of else 'skill'} awaits review: lorebase review show {made.id}")


def _as_check(statement: Statement) -> tuple[Operation | None, str]:
    if isinstance(statement, Concept):
        if not (code := [each.target for each in statement.mappings if is_code_id(each.target)]):
            return None, "map it to code first, so that a change can touch it"
        text = f"A change here must agree with {statement.name}: {statement.definition}"[:MAX_PROSE_CHARS]
        rule = {"op": "add_claim", "kind": "constraint", "text": text, "about": code, "derived_from": [statement.id]}
        limits = statement.model_dump(include={"conditions", "exceptions"})
        return AddClaim.model_validate(rule | limits | {"blocking": True}), _BLOCK
    if not isinstance(statement, Claim) or statement.kind == "preference":
        return None, "only a shared claim or a concept can block a change; for a join, run `check --sql` in CI"
    if statement.blocking:
        return None, "it blocks already; run `check` in CI"
    if not (statement.about or statement.derived_from or any(each.path for each in statement.conditions)):
        return None, "say what it is `about` first, in a `revise` proposal, so that a change can touch it"
    return Revise.model_validate({"op": "revise", "id": statement.id, "blocking": True}), _BLOCK


def skill_suggestions(runs: Sequence[Run]) -> list[Suggestion]:
    """Runs that rest on one commit count once. One with a ticket of another scope is left out: it would leak."""
    proven: defaultdict[str, dict[str, Run]] = defaultdict(dict)
    for run in sorted(runs, key=lambda each: each.opened):
        if run.result == "succeeded" and run.steps and run.scopes == [run.repo]:
            proven[run.repo].setdefault(run.fix.commits[-1] if run.fix else run.tests[0].commit[:7], run)
    found = [_suggestion(steps, took) for each in proven.values() for steps, took in _recurring(list(each.values()))]
    return sorted(found, key=lambda each: (-len(each.runs), each.id))


def _recurring(runs: Sequence[Run]) -> Iterator[tuple[Steps, list[Run]]]:
    """The longest sequences. A step that is a run's own does not break one."""
    taken = [list(map(_key, each.steps)) for each in runs]
    counts = Counter(step for each in taken for step in set(each))
    common = [tuple(step for step in each if counts[step] >= _LEAST_RUNS) for each in taken]
    shorter: dict[Steps, list[Run]] = {}
    for length in range(_LEAST_STEPS, max(map(len, common)) + 2):
        sequences = defaultdict(list)
        for run, steps in zip(runs, common, strict=True):
            for sequence in {steps[start : start + length] for start in range(len(steps) - length + 1)}:
                sequences[sequence].append(run)
        longer = {steps: took for steps, took in sequences.items() if len(took) >= _LEAST_RUNS}
        parts = {part for each in longer for part in (each[1:], each[:-1])}
        yield from ((steps, took) for steps, took in shorter.items() if steps not in parts and len(set(steps)) > 1)
        if not (shorter := longer):
            return


def _suggestion(steps: Steps, runs: Sequence[Run]) -> Suggestion:
    spelt = {_key(each): each for each in runs[0].steps}
    text = "\n".join(f"{number}. {spelt[each]}" for number, each in enumerate(steps, 1))
    ids, repo = [each.id for each in runs], runs[0].repo
    goals = "; ".join(dict.fromkeys(shortened(" ".join(each.goal.split()), 100) for each in runs[:_LEAST_RUNS]))
    skill = {"op": "add_claim", "kind": "skill", "scope": repo, "text": text, "conditions": [f"tasks such as: {goals}"]}
    evidence = [{"note": f"taken in this order by the successful runs {', '.join(ids[:20])}"}]
    fits = len(text) <= _MOST_CHARS
    return Suggestion(
        id=f"claim-{digest('skill', repo, *steps)[:12]}",
        text=text,
        runs=ids,
        operation=AddClaim.model_validate({**skill, "evidence": evidence}) if fits else None,
        advice="propose it as a skill" if fits else "too long for a claim: write it as a SKILL.md",
    )


def _key(step: str) -> str:
    return " ".join(step.replace("`", "").casefold().split()).rstrip(".。")
