"""Checks that a quote occurs in its source. That shows where the words are, not that they are true."""

import re
from collections.abc import Sequence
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
from graph.text.terms import count_terms

# What begins a line of a comment, of a quotation or of a diff.
_MARGIN = r"^[ \t]*+(?:[+-](?=\s))?[ \t]*+(?:\#++:?|//[/!]?|/\*++|\*++/?|--|;++|>++)?"
_LAYOUT = re.compile(rf"""(?m){_MARGIN}(?=[^\n])|[\s"'`“”‘’]""")
_JOINED_MARKER = re.compile(r" (?:#|//[/!]?|\*|--) ")
_NEAREST_CHARS = 200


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
            f"the quote {evidence.quote[:60]!r} needs its `source`: the file, symbol, commit, ticket or stored source "
            'that has these words. For what somebody said, give {"note": "…"} instead'
        )
    then = _at_commit(context, repo_of(evidence.source), evidence.commit)
    if found := find_quote(then, evidence):
        return found
    commit = then.view.steps[repo_of(evidence.source)].commit
    nearest = nearest_passage(evidence.quote, texts_of(then, evidence.source))
    raise BadInput(f"the quote {evidence.quote[:60]!r} is not in {evidence.source} at {commit[:12]}{nearest}")


def texts_of(context: ReadContext, source: str) -> list[str]:
    """All that may be quoted from a source."""
    if (said := _words_of(context, source)) is not None:
        return said
    if (document := context.document(source)) is None or not document.path:
        return []
    blob = context.blobs([document])[document.id]
    ranges = blob.outline.get(document.qualname, ()) if document.qualname else [(1, len(blob.lines))]
    return ["\n".join(blob.lines[start - 1 : end]) for start, end in ranges]


def as_written(quote: str, texts: Sequence[str]) -> str | None:
    """The quote as one of the texts has it. Case, quotation marks and the markers of a comment's lines may differ."""
    if any(map(_pattern(quote).search, texts)):
        return quote
    wanted = dict.fromkeys(_bare(each)[0].rstrip(".,;:") for each in (quote, _JOINED_MARKER.sub(" ", quote)))
    for text in texts:
        bare, places = _bare(text)
        for each in filter(None, wanted):
            if (start := bare.find(each)) >= 0:
                return text[places[start] : places[start + len(each) - 1] + 1]
    return None


def nearest_passage(quote: str, texts: Sequence[str]) -> str:
    """The end of a refusal: the line that shares the most words with a quote, if any shares one."""
    terms = count_terms(quote).keys()
    lines = (line.strip()[:_NEAREST_CHARS] for text in texts for line in text.split("\n"))
    count, line = max(((len(terms & count_terms(each).keys()), each) for each in lines), default=(0, ""))
    return f"; the nearest line there is {line!r}" if count else "; copy its words exactly, or give a `note` instead"


def _bare(text: str) -> tuple[str, list[int]]:
    """A text in lower case and without its layout, and where each character stood."""
    kept, start = list[int](), 0
    for layout in _LAYOUT.finditer(text):
        kept += range(start, layout.start())
        start = layout.end()
    kept += range(start, len(text))
    return "".join(text[each].lower()[0] for each in kept), kept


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
        raise BadInput(f"the quote {quote[:60]!r} is not in {evidence.source}{nearest_passage(quote, texts)}")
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
