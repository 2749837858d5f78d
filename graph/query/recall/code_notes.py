"""What was written about some code where it was made: its comments, and the messages of its fixes and commits."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from graph.model.ids import commit_id, file_id, repo_of
from graph.model.recall import CodeNote
from graph.query.context import ReadContext, day_of
from graph.query.excerpts import line_numbers, shortened
from graph.query.recall.relevance import Question
from graph.query.tickets import reverted, superseded
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.text.fingerprints import code_of
from graph.text.terms import count_terms, name_terms, weight_of

_MOST_CHARS = 400
# Of comments, and of fixes and commits: so many are read closely, and so many are kept.
_READ, _KEPT = 6, 3
_MOST_COMMITS = 40
_CREDIT = re.compile(r"(?im)^[a-z-]+-by: .*")


def notes_on(
    context: ReadContext, code: Document, question: Question, *, only_sharing: bool
) -> list[tuple[float, CodeNote]]:
    """The notes that fit the question best, each with its score. Ties go to the first comment and the newest fix.

    With `only_sharing`, a note needs a word of the question besides the code's name.
    """
    corpus = context.code(repo_of(code.id))
    weights = {term: weight for term, weight in question.rarity.items() if term not in name_terms(code.name)}
    found = []
    for notes in (_comments(context, code), _past(context, corpus, code)):
        likely = sorted(notes, key=lambda each: -weight_of(each.text, weights))[:_READ]
        likely = [each for each in likely if weight_of(each.text, weights) or not only_sharing]
        scores = question.scores_of([each.text for each in likely], weights)
        found += sorted(zip(scores, likely, strict=True), key=lambda each: -round(each[0], 1))[:_KEPT]
    return found


def _comments(context: ReadContext, code: Document) -> Iterator[CodeNote]:
    """Each paragraph of comments or of a docstring, in it or just above it. A comment beside code keeps its line."""
    blob = context.blobs([code])[code.id]
    lines, bare = blob.lines, code_of(blob.lines, code.path)
    commented = {number for number, pair in enumerate(zip(lines, bare, strict=False), 1) if _differs(*pair)}
    numbers = line_numbers(lines, blob.outline.get(code.qualname, []) if code.qualname else [(1, len(lines))])
    while numbers and numbers[0] - 1 in commented and not bare[numbers[0] - 2].strip():
        numbers.insert(0, numbers[0] - 1)
    for is_comment, group in groupby(numbers, commented.__contains__):
        paragraph = list(group)
        if is_comment and len(count_terms(text := _flat([lines[each - 1] for each in paragraph]))) > 2:
            yield CodeNote(id=code.id, about=code.id, kind="comment", text=text, line=paragraph[0])


def _differs(line: str, code: str) -> bool:
    return line.strip() != code.strip()


def _past(context: ReadContext, corpus: Corpus, code: Document) -> Iterator[CodeNote]:
    """Notes on the fixes of `code`, and then on other commits to its file that mention its name."""
    repo, history = repo_of(code.id), corpus.history
    fixes = {fix.id: fix for each in (code, *corpus.members(code)) for fix in history.fixes.get(each.id, ())}
    terms = name_terms(code.qualname.rpartition(".")[2])
    naming = corpus.having(Partition.COMMIT, terms) if terms else history.commits
    commits = [
        each
        for each in naming
        if each.past.sha not in history.incidents and file_id(repo, code.path) in history.touched(each)
    ]
    newest_first = (sorted(some, key=lambda each: -history.order[each.past.sha]) for some in (fixes.values(), commits))
    found = [each for some in newest_first for each in some[:_MOST_COMMITS]]
    messages = context.versions(filter(history.is_present, (commit_id(repo, each.past.sha) for each in found)))
    undone = {sha: f"reverted by {by[:12]}" for sha, by in reverted(context, repo).items()}
    undone |= superseded(context, repo)
    for each in found:
        message = messages.get(commit_id(repo, each.past.sha))
        yield CodeNote(
            id=each.id,
            about=code.id,
            kind="fix" if each.kind == "incident" else "commit",
            text=_flat([_CREDIT.sub("", (message and message.get("doc")) or each.name)]),
            date=day_of(each.past.time),
            superseded=undone.get(each.past.sha),
            lacking=context.lacks(each),
        )


def _flat(lines: Sequence[str]) -> str:
    return shortened(" ".join(" ".join(lines).split()), _MOST_CHARS)
