"""`extract model`: the loop of `study`, with an endpoint in the place of the agent.

Each lead is stored when it is answered, so a run that stops can be taken up again.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from graph.errors import LorebaseError
from graph.model.index import Skipped
from graph.model.slips import as_list
from graph.model.study import Receipt, Study
from ingest.llm.asking import Asker, Budget, CapReached, Spending, tokens_of
from ingest.llm.questions import Question, Unanswered

Submit = Callable[[list[dict[str, Any]]], Study]
_LIKELY_REPLY_TOKENS = 250


class Estimate(BaseModel):
    likely: Spending
    most: Spending = Field(description="If every reply is as long as it may be, and every lead is sent back.")

    def __str__(self) -> str:
        return f"estimate: likely {self.likely}; at worst about {self.most}"


class Report(BaseModel):
    repo: str
    revision: int
    model: str
    state: Literal["estimated", "previewed", "stored"]
    leads: list[str]
    read: int = 0
    left: int
    estimate: Estimate
    spent: Spending
    cached_calls: int = 0
    entries: list[Receipt] = []
    failed: list[Skipped] = []
    stopped_by: str | None = None
    notes: list[str] = []


def estimate(questions: Sequence[Question], budget: Budget, *, reply_tokens: int) -> Estimate:
    likely = most = budget.plus(Spending(), 0, 0, calls=0)
    for asked in (tokens_of(each.text) for each in questions):
        likely = budget.plus(likely, asked, min(_LIKELY_REPLY_TOKENS, reply_tokens))
        most = budget.plus(most, 2 * asked + reply_tokens, 2 * reply_tokens, calls=2)
    return Estimate(likely=likely, most=most)


def answer_leads(
    report: Report, questions: dict[str, Question], asker: Asker, submit: Submit, say: Callable[[str], None]
) -> LorebaseError | None:
    """`questions` are by lead. An error that ends the run is returned, since the report holds what was paid for."""
    try:
        for number, (lead, question) in enumerate(questions.items(), 1):
            say(f"{number}/{len(questions)} {lead}")
            try:
                _answer(report, lead, question, asker, submit)
            except Unanswered as fault:
                report.failed.append(Skipped(path=lead, reason=str(fault)))
    except CapReached as cap:
        report.stopped_by = str(cap)
    except LorebaseError as error:
        report.stopped_by = "an error"
        return error
    finally:
        report.spent, report.cached_calls = asker.budget.spent, asker.cached
        report.notes += asker.notes()
    return None


def _answer(report: Report, lead: str, question: Question, asker: Asker, submit: Submit) -> None:
    """If every answer is refused, the model gets the reasons and one more try."""

    def submitted(reply: dict[str, Any]) -> list[Receipt]:
        answers = as_list(reply.get("answers") or {"nothing": "the model gave no answer"})
        if not all(isinstance(each, dict) for each in answers):
            raise Unanswered("in the reply, `answers` is no list of objects")
        stored = submit([each | {"lead": lead} for each in answers[:10]])
        report.revision = stored.revision
        return stored.receipts

    receipts = asker.ask(question, submitted)
    if all(each.fate == "refused" for each in receipts):
        receipts = asker.ask(question.sent_back("\n".join(each.reason or "" for each in receipts)), submitted)
    if all(each.fate == "refused" for each in receipts):
        # Or every later run would begin with this lead again.
        submitted({"answers": [{"nothing": "the model's answers were refused twice"}]})
    report.entries += receipts
    report.read += 1
