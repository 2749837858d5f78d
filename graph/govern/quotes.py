"""The check that a quoted span exists at a commit. It shows where the words are, not that they are right."""

import re
from dataclasses import replace

from graph.errors import BadInput, NotIndexed
from graph.ids import commit_id, digest, file_id, repo_of, symbol_id
from graph.redaction import REDACTED
from graph.retrieve.chats import turns_of
from graph.retrieve.reading import Reading
from graph.retrieve.shelves import Shelf
from graph.wire.origins import Chat, Document, Skill, Source
from graph.wire.parts import Evidence
from graph.wire.records import Tracked


def checked_evidence(reading: Reading, evidence: Evidence) -> Evidence:
    """Whatever a request put in the machine's fields is replaced."""
    if evidence.quote is None:
        if evidence.basis in ("code", "document") or not (evidence.note or evidence.source):
            raise BadInput("evidence needs a `source` and a `quote` from it, or a `note` with the basis person or name")
        return Evidence(source=evidence.source, note=evidence.note, basis=evidence.basis or "person")
    if (said := _words_of(reading, evidence.source or "")) is not None:
        is_written = isinstance(reading.knowledge.get(evidence.source or ""), Document | Skill)
        return _as_said(evidence, evidence.quote, said, "document" if is_written else "person")
    if evidence.source is None or reading.corpus_of(evidence.source) is None:
        raise BadInput(
            "a quote needs its `source`, the id of an indexed file, symbol or commit, or of a ticket or source"
        )
    then = _at_commit(reading, repo_of(evidence.source), evidence.commit)
    if found := find_quote(then, evidence):
        return found
    commit = then.view.steps[repo_of(evidence.source)].commit
    raise BadInput(f"the quote {evidence.quote[:60]!r} is not in {evidence.source} at {commit[:12]}")


def find_quote(reading: Reading, evidence: Evidence) -> Evidence | None:
    """The evidence with its place in the reading's commit. White space may differ."""
    document = reading.document(evidence.source or "")
    if document is None or not document.path or not evidence.quote:
        return None
    blob, repo = reading.blobs([document])[document.id], repo_of(document.id)
    pattern = _pattern(evidence.quote)
    for start, end in blob.outline[document.qualname] if document.qualname else [(1, len(blob.lines))]:
        if match := pattern.search(text := "\n".join(blob.lines[start - 1 : end])):
            first, last = (start + text.count("\n", 0, place) for place in match.span())
            # The innermost symbol becomes the source, so that the evidence goes where that symbol goes.
            enclosing = [each for each in blob.symbols_at(first) if each in blob.symbols_at(last)]
            symbols = (symbol_id(repo, document.path, each) for each in enclosing)
            inner = (each for each in map(reading.document, symbols) if each and each.kind != "field")
            is_code = reading.code(repo).documents[file_id(repo, document.path)].shelf != Shelf.OTHER_FILE
            step = reading.view.steps[repo]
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


def _words_of(reading: Reading, source: str) -> list[str] | None:
    """What people wrote in a source that is no file."""
    document = reading.document(source)
    if document and document.past.sha:
        commit = commit_id(repo_of(source), document.past.sha)
        return [reading.versions([commit])[commit]["doc"]]
    record = reading.knowledge.get(source)
    if isinstance(record, Chat):
        return [each.text or "" for each in turns_of(reading.knowledge, record)]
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
    """Out of its context, a name in a quote may have been taken for a secret."""
    return re.compile(r"\s+".join(map(re.escape, quote.split())).replace(REDACTED, r"(?:REDACTED|[\w.]{1,60}+)"))


def _at_commit(reading: Reading, repo: str, commit: str | None) -> Reading:
    if commit is None or reading.view.steps[repo].commit.startswith(commit):
        return reading
    steps = reading.store.steps.of_commit([repo], commit, reading.view.revision)
    if len(steps) != 1:
        raise NotIndexed(f"{commit} is not one indexed commit of {repo}; run: lorebase index PATH --rev {commit}")
    return Reading(reading.sources, replace(reading.view, steps=reading.view.steps | {repo: steps[0]}))
