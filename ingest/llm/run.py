"""A run of `extract model`. Each anchor is stored when it is done, so a run that stops can be taken up again."""

from collections.abc import Callable, Sequence
from functools import partial

from graph.errors import LorebaseError
from graph.model.index import Skipped
from graph.model.joins import Joins
from graph.model.llm import Anchor, Candidate, CandidateUpload, Receipts
from ingest.llm.asking import Asker, Budget, CapReached, Spending, tokens_of
from ingest.llm.questions import Question, Unanswered, Wording
from ingest.llm.report import Estimate, Report
from ingest.llm.sifting import Sifting

Post = Callable[[str, str], str]
_LIKELY_REPLY_TOKENS = 400
_LIKELY_REVIEW_TOKENS = 150


def estimate(
    anchors: Sequence[Anchor], wording: Wording, budget: Budget, *, reply_tokens: int, has: Callable[[Question], bool]
) -> Estimate:
    likely = most = budget.plus(Spending(), 0, 0, calls=0)
    due = [each for each in anchors if not has(wording.proposing(each))]
    reply, verdicts = min(_LIKELY_REPLY_TOKENS, reply_tokens), min(_LIKELY_REVIEW_TOKENS, reply_tokens)
    for anchor in due:
        asked = tokens_of(wording.proposing(anchor).text)
        likely = budget.plus(likely, asked, reply)
        most = budget.plus(most, 2 * asked + reply_tokens, 2 * reply_tokens, calls=2)
        for review in (tokens_of(each.text) for each in wording.reviewing(anchor, [])):
            likely = budget.plus(likely, review + reply, verdicts)
            most = budget.plus(most, 2 * (review + reply_tokens), 2 * reply_tokens, calls=2)
    return Estimate(likely=likely, most=most, cached=len(anchors) - len(due))


def read_anchors(
    report: Report, anchors: Sequence[Anchor], wording: Wording, asker: Asker, post: Post, say: Callable[[str], None]
) -> LorebaseError | None:
    """Fills in the report. An error that ends the run is returned, since the report holds what was paid for."""
    try:
        for number, anchor in enumerate(anchors, 1):
            say(f"{number}/{len(anchors)} {anchor.id}")
            try:
                _read(report, anchor, wording, asker, partial(_upload, post, report.repo, anchor))
            except Unanswered as fault:
                report.failed.append(Skipped(path=anchor.id, reason=str(fault)))
    except CapReached as cap:
        report.stopped_by = str(cap)
    except LorebaseError as error:
        report.stopped_by = "an error"
        return error
    finally:
        report.spent, report.cached_calls = asker.budget.spent, asker.cached
        report.notes += asker.notes()
    return None


def add_verdicts(report: Report, joins: Joins) -> None:
    """Adds the data's verdict to each proposed join. The check may have swapped its child and parent."""
    judged = {frozenset((each.child, each.parent)): each for each in joins.joins}
    for entry in report.entries:
        if entry.join and (join := judged.get(frozenset(entry.join))):
            entry.verified, entry.reason = join.grade == "verified", "; ".join([join.grade, *join.reasons])


def _read(
    report: Report, anchor: Anchor, wording: Wording, asker: Asker, upload: Callable[[bool, list[Candidate]], Receipts]
) -> None:
    sifting = Sifting(anchor, wording, asker, partial(upload, True))
    sifting.run()
    receipts = upload(report.state == "previewed", [each.candidate for each in sifting.survivors])
    sifting.settle(receipts)
    report.revision = receipts.revision
    report.read += 1
    report.entries += sifting.entries
    report.sent_back += sifting.sent_back
    report.unreadable_reviews += sifting.unreadable_reviews
    report.ended += receipts.ended
    report.notes += sifting.notes


def _upload(post: Post, repo: str, anchor: Anchor, preview: bool, candidates: list[Candidate]) -> Receipts:
    upload = CandidateUpload(repo=repo, berth=anchor.berth, candidates=candidates, preview=preview)
    return Receipts.model_validate_json(post("extract/candidates", upload.model_dump_json(exclude_unset=True)))
