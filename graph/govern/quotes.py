"""Checks that a quote occurs in its source. That shows where the words are, not that they are true."""

import re
from dataclasses import replace

from graph.errors import BadInput, NotIndexed
from graph.model.ids import commit_id, file_id, repo_of, symbol_id
from graph.model.origins import Chat, Document, Skill, Source
from graph.model.parts import Evidence
from graph.model.records import Tracked
from graph.query.chats import turns_of
from graph.query.context import ReadContext
from graph.snapshot.documents import Partition
from graph.text.hashing import digest
from graph.text.redaction import REDACTED


def checked_evidence(context: ReadContext, evidence: Evidence) -> Evidence:
    """Validates evidence, and fills in its commit, lines and hash. Values that the request gave those are replaced."""
    if evidence.quote is None:
        if evidence.basis in ("code", "document") or not (evidence.note or evidence.source):
            raise BadInput("evidence needs a `source` and a `quote` from it, or a `note` with the basis person or name")
        return Evidence(source=evidence.source, note=evidence.note, basis=evidence.basis or "person")
    if (said := _words_of(context, evidence.source or "")) is not None:
        is_written = isinstance(context.knowledge.get(evidence.source or ""), Document | Skill)
        return _as_said(evidence, evidence.quote, said, "document" if is_written else "person")
    if evidence.source is None or context.corpus_of(evidence.source) is None:
        raise BadInput(
            "a quote needs its `source`, the id of an indexed file, symbol or commit, or of a ticket or source"
        )
    then = _at_commit(context, repo_of(evidence.source), evidence.commit)
    if found := find_quote(then, evidence):
        return found
    commit = then.view.steps[repo_of(evidence.source)].commit
    raise BadInput(f"the quote {evidence.quote[:60]!r} is not in {evidence.source} at {commit[:12]}")


def find_quote(context: ReadContext, evidence: Evidence) -> Evidence | None:
    """The evidence with its position in the context's commit, or None if it is not there. White space may differ."""
    document = context.document(evidence.source or "")
    if document is None or not document.path or not evidence.quote:
        return None
    blob, repo = context.blobs([document])[document.id], repo_of(document.id)
    pattern = _pattern(evidence.quote)
    for start, end in blob.outline[document.qualname] if document.qualname else [(1, len(blob.lines))]:
        if match := pattern.search(text := "\n".join(blob.lines[start - 1 : end])):
            first, last = (start + text.count("\n", 0, place) for place in match.span())
            # The innermost symbol becomes the source, so that the evidence goes where that symbol goes.
            enclosing = [each for each in blob.symbols_at(first) if each in blob.symbols_at(last)]
            symbols = (symbol_id(repo, document.path, each) for each in enclosing)
            inner = (each for each in map(context.document, symbols) if each and each.kind != "field")
            is_code = context.code(repo).documents[file_id(repo, document.path)].partition != Partition.OTHER_FILE
            step = context.view.steps[repo]
            return Evidence(
                source=document.id if document.qualname else next(inner, document).id,
                quote=evidence.quote,
                note=evidence.note,
                basis="name" if evidence.basis == "name" else "code" if is_code else "document",
                commit=step.commit,
                lines=(first, last),
                content_hash=digest(match[0]),
                extractor=step.extractor,
            )
    return None


def _words_of(context: ReadContext, source: str) -> list[str] | None:
    """The texts of a commit message, chat, uploaded document or ticket. None for any other source."""
    document = context.document(source)
    if document and document.past.sha:
        commit = commit_id(repo_of(source), document.past.sha)
        return [context.versions([commit])[commit]["doc"]]
    record = context.knowledge.get(source)
    if isinstance(record, Chat):
        return [each.text or "" for each in turns_of(context.knowledge, record)]
    if isinstance(record, Source) and record.text is not None:
        return [record.text]
    if isinstance(record, Tracked):
        ticket = record.delivery
        texts = [ticket.title, ticket.body, ticket.environment, *(each.text for each in ticket.comments)]
        return [each for each in texts if each]
    return None


def _as_said(evidence: Evidence, quote: str, texts: list[str], basis: str) -> Evidence:
    match = next(filter(None, map(_pattern(quote).search, texts)), None)
    if match is None:
        raise BadInput(f"the quote {quote[:60]!r} is not in {evidence.source}")
    basis = "name" if evidence.basis == "name" else basis
    fields = evidence.model_dump(include={"source", "quote", "note"})
    return Evidence.model_validate(fields | {"basis": basis, "content_hash": digest(match[0])})


def _pattern(quote: str) -> re.Pattern[str]:
    """Matches the quote with any white space. A redaction mark also matches a name that was mistaken for a secret."""
    return re.compile(r"\s+".join(map(re.escape, quote.split())).replace(REDACTED, r"(?:REDACTED|[\w.]{1,60}+)"))


def _at_commit(context: ReadContext, repo: str, commit: str | None) -> ReadContext:
    if commit is None or context.view.steps[repo].commit.startswith(commit):
        return context
    steps = context.store.steps.of_commit([repo], commit, context.view.revision)
    if len(steps) != 1:
        raise NotIndexed(f"{commit} is not one indexed commit of {repo}; run: lorebase index PATH --rev {commit}")
    return ReadContext(context.sources, replace(context.view, steps=context.view.steps | {repo: steps[0]}))
