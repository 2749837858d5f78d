"""Asks `recall` each gold question, and an agent once in each arm, and reports the results."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, get_args

from pydantic import BaseModel, Field

from evolve.eval.metrics import Comparison, Estimate, mean_of
from evolve.eval.questions.agent import Agent, AgentFailed
from evolve.eval.questions.gold import Gold, query_rows, same_rows
from graph.errors import BadInput
from graph.model.index import Skipped
from graph.model.recall import Recalled
from graph.query.recall.text import recalled_text
from graph.query.statement_text import one_line, passage_text, statement_text, token_count
from graph.text.terminal import printable
from ingest.data.database import Database, QueryFailed

_FEW_QUESTIONS = 30
# `wrong` is an answer that looks like one. `invalid` SQL does not run, and `failed` is an agent that gave no answer.
Outcome = Literal["right", "wrong", "invalid", "declined", "failed"]
Recollection = Literal["complete", "partial", "refused", "rightly_refused", "wrongly_answered"]

_MOST_LISTED = 30


def _entities(answer: Recalled) -> str:
    """Half of the meaning: names, columns and joins, with no definition, formula, filter, rule or passage."""
    return "\n".join(_entity_lines(answer))


def _entity_lines(answer: Recalled) -> Iterator[str]:
    for concept in answer.concepts:
        aliases, columns = (", ".join(concept.card.get(each, [])) for each in ("aliases", "source_columns"))
        yield f"- {concept.card['name']} [{concept.kind}]"
        yield from [f"  also called: {aliases}"] if aliases else []
        yield from [f"  source columns: {columns}"] if columns else []
    yield from (f"- {each.card['name']} [{each.kind}]" for each in answer.tables)
    for join in (each for each in answer.relations if "child" in each.card):
        yield f"- {join.card['child']} joins {join.card['parent']} [{join.grade}]"
        yield from [f"  join on: {join.card['on']}"] if "on" in join.card else []


# What each arm is told. All come from one answer of `recall`, so they differ in nothing else.
ARMS: dict[str, Callable[[Recalled], str]] = {
    "none": lambda _: "",
    "entities": _entities,
    "bundles": lambda answer: recalled_text(answer, 0),
}


class Attempt(BaseModel):
    outcome: Outcome
    answer: str | None = None
    detail: str | None = None
    memory_tokens: int


class Asked(BaseModel):
    id: str
    question: str
    recall: Recollection
    missing: list[str] = Field(description="What it needs, and `recall` did not show.")
    attempts: dict[str, Attempt] = Field(description="By arm.")


class ArmResult(BaseModel):
    right: Estimate = Field(description="In percent.")
    outcomes: dict[Outcome, int]
    memory_tokens: int = Field(description="The mean.")


class Trial(BaseModel):
    revision: int
    recall: dict[Recollection, int]
    arms: dict[str, ArmResult]
    comparisons: list[Comparison]
    questions: list[Asked]
    skipped: list[Skipped] = []
    notes: list[str] = []


def trial(
    golds: Sequence[Gold],
    answers: Sequence[Recalled],
    agent: Agent | None,
    database: Database | None,
    announce: Callable[[str], None],
) -> Trial:
    asked = []
    for number, (gold, answer) in enumerate(zip(golds, answers, strict=True), 1):
        attempts = {}
        if agent and (gold.asked.sql or gold.asked.says or gold.asked.refuse):
            announce(f"Asking the agent question {number} of {len(golds)}")
            attempts = {arm: _attempt(gold, agent, tell(answer), database) for arm, tell in ARMS.items()}
        missing = [each for each in gold.needs or gold.asked.says if not _holds(_shown(answer), each)]
        recall = _recollection(gold, answer, missing)
        asked.append(Asked(id=gold.id, question=gold.asked.question, recall=recall, missing=missing, attempts=attempts))
    tried = [each.attempts for each in asked if each.attempts]
    if tried and all(each.outcome == "failed" for attempts in tried for each in attempts.values()):
        raise BadInput(f"the agent gave no answer at all: {tried[0]['none'].detail}")
    pairs = [("entities", "none"), ("bundles", "none"), ("bundles", "entities")] if tried else []
    right = {arm: [each[arm].outcome == "right" for each in tried] for arm in ARMS}
    return Trial(
        revision=answers[0].revision,
        recall=Counter(each.recall for each in asked),
        arms={arm: _arm([each[arm] for each in tried]) for arm in (ARMS if tried else ())},
        comparisons=[Comparison.of(right, *pair) for pair in pairs],
        questions=asked,
        notes=list(_notes(answers, len(tried), has_agent=agent is not None)),
    )


def _recollection(gold: Gold, answer: Recalled, missing: Sequence[str]) -> Recollection:
    if gold.asked.refuse:
        return "wrongly_answered" if answer.bundles else "rightly_refused"
    return "refused" if not answer.anchored else "partial" if missing else "complete"


def _shown(answer: Recalled) -> str:
    """A near miss or a bundle that was dropped is not shown."""
    statements = [*answer.concepts, *answer.tables, *answer.relations, *answer.claims]
    return "\n".join([*map(statement_text, statements), *map(passage_text, answer.passages)])


def _holds(text: str, phrase: str) -> bool:
    """As whole words, in any case and spacing."""
    wanted = re.escape(" ".join(phrase.casefold().split()))
    return re.search(rf"(?<!\w){wanted}(?!\w)", " ".join(text.casefold().split()), re.ASCII) is not None


def _attempt(gold: Gold, agent: Agent, memory: str, database: Database | None) -> Attempt:
    question = gold.asked
    attempt = Attempt(outcome="wrong", memory_tokens=token_count(memory))
    try:
        # A question that should be refused must look like the others.
        attempt.answer = agent.answer(question.question, memory, as_sql=database is not None and not question.says)
        if attempt.answer is None:
            attempt.outcome = "right" if question.refuse else "declined"
        elif database and gold.rows is not None:
            rows = query_rows(database, attempt.answer)
            is_same = same_rows(gold.rows, rows, ordered=question.ordered, tolerance=question.tolerance)
            attempt.outcome = "right" if is_same else "wrong"
        elif question.says and all(_holds(attempt.answer, each) for each in question.says):
            attempt.outcome = "right"
    except (AgentFailed, QueryFailed) as error:
        attempt.outcome, attempt.detail = "failed" if isinstance(error, AgentFailed) else "invalid", str(error)
    return attempt


def _arm(attempts: Sequence[Attempt]) -> ArmResult:
    return ArmResult(
        right=mean_of([100 * (each.outcome == "right") for each in attempts]),
        outcomes=Counter(each.outcome for each in attempts),
        memory_tokens=round(sum(each.memory_tokens for each in attempts) / len(attempts)),
    )


def _notes(answers: Sequence[Recalled], tried: int, *, has_agent: bool) -> Iterator[str]:
    if any(each.vectors_pending for each in answers):
        yield "vectors were still being made, so `recall` may do better later"
    if cut := sum(bool(each.dropped) for each in answers):
        yield f"the budget left bundles out of {cut:,} answers; see --max-tokens"
    if has_agent and not tried:
        yield "the agent was not asked, since no question has `sql`, `says` or `refuse`"
    if 0 < tried < _FEW_QUESTIONS:
        yield f"with only {tried} questions, the figures and their intervals say little"


def trial_text(trial: Trial) -> str:
    counts = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in trial.recall.items())
    lines = [f"{len(trial.questions):,} questions at revision {trial.revision}", f"recall: {counts}", *_arms(trial)]
    flawed = [f"skipped {each.path}: {one_line(each.reason, 300)}" for each in trial.skipped]
    flawed += [line for each in trial.questions if (line := _flaws(each))]
    lines += ["", *flawed[:_MOST_LISTED]] if flawed else []
    lines += [f"and {len(flawed) - _MOST_LISTED:,} more; --json lists them"] if flawed[_MOST_LISTED:] else []
    return printable("\n".join([*lines, *(f"note: {each}" for each in trial.notes)]))


def _arms(trial: Trial) -> Iterator[str]:
    if not trial.arms:
        return
    yield f"\n{'arm':10}{'% right, 95% interval':24}" + "".join(
        f"{each:>10}" for each in (*get_args(Outcome), "tokens")
    )
    for name, arm in trial.arms.items():
        figures = [*(arm.outcomes.get(each, 0) for each in get_args(Outcome)), arm.memory_tokens]
        yield f"{name:10}{arm.right.text():24}" + "".join(f"{each:>10,}" for each in figures)
    yield from (each.text() for each in trial.comparisons)


def _flaws(asked: Asked) -> str | None:
    recall = f"recall lacks {', '.join(asked.missing)}" if asked.recall == "partial" else f"recall {asked.recall}"
    parts = [recall.replace("wrongly_", "wrongly ")] if asked.recall not in ("complete", "rightly_refused") else []
    parts += [
        f"{arm} {each.outcome}" + (f" ({each.detail})" if each.outcome == "failed" else "")
        for arm, each in asked.attempts.items()
        if each.outcome != "right"
    ]
    return one_line(f"{asked.id}. {one_line(asked.question, 60)}: {'; '.join(parts)}", 500) if parts else None
