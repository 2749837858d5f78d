"""Which code a statement relies on, and whether that code is still as it was approved.

A statement is flagged only for a change that could make it false. Every statement needs the code that it names and the
text that it quotes to exist. A description also relies on the text of the symbols that it names. A rule does not: code
can break a rule, but cannot refute it. A lesson is about the past, so no edit counts against it.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator

from graph.govern.quotes import find_quote
from graph.model.ids import file_id, is_code_id, repo_of
from graph.model.origins import Source, yields_key
from graph.model.records import Citation, Claim, Concept, Statement
from graph.query.context import ReadContext
from graph.query.knowledge import Knowledge
from graph.query.lookup import present_edge
from graph.query.statements import subjects_of
from graph.snapshot.documents import Document
from graph.text.fingerprints import code_of
from graph.text.hashing import digest

# These say what should be done, so code that is added beside the approved lines is taken to follow them.
_PRESCRIBING = ("constraint", "decision", "preference", "skill")
_EXIT = re.compile(r"\b(?:return|raise|throw|break|continue|goto|panic)\b")


def citations(context: ReadContext, ids: Iterable[str]) -> dict[str, Citation]:
    """The current citation of each file and symbol among `ids`."""
    documents = [each for each in map(context.document, filter(is_code_id, ids)) if each and each.path]
    texts = _texts(context, documents)
    return {
        each.id: Citation(
            text_hash=each.text_hash,
            shape_hash=digest(_unnamed(each, texts.get(each.id, each.text_hash))),
            lines=" ".join(map(_line_hash, _code_lines(each, texts[each.id]))) if each.qualname else None,
            commit=context.view.steps[repo_of(each.id)].commit,
            formerly=context.code(repo_of(each.id)).history.former_ids(each.id),
        )
        for each in documents
    }


def cite(context: ReadContext, statement: Statement) -> dict[str, Citation]:
    """The citations to approve with the statement. Those that it already has are kept."""
    refs = [*statement.refs(), *(end for each in statement.edges for end in (each.source, each.target))]
    kept = {ref: statement.cites[ref] for ref in refs if ref in statement.cites}
    new = citations(context, dict.fromkeys(ref for ref in refs if ref not in kept))
    for each in statement.evidence:
        citation = new.get(each.source or "")
        if citation and each.quote and each.commit != citation.commit and not find_quote(context, each):
            citation.absent_quotes = [*citation.absent_quotes, digest(each.quote)]
    return kept | new


def code_doubt(context: ReadContext, statement: Statement) -> str | None:
    """Why the code is no longer what the statement was approved for."""
    doubt = next(_doubts(context, statement), None)
    return None if doubt is None or is_left_to_extractor(context.knowledge, statement) else doubt


def absent_code(context: ReadContext, statement: Statement) -> list[str]:
    """The files, symbols and edges that it names and that are not there."""
    refs = statement.refs()
    gone = [ref for ref in refs if ref in statement.cites and not context.document(ref)]
    named = (each for each in statement.edges if each.id in refs)
    return gone + [each.id for each in named if not present_edge(context, each.id, each.source)]


def files_that_state(knowledge: Knowledge, statement_id: str) -> set[str]:
    """The files at the repo's head, such as an AGENTS.md, that put the statement in effect without review."""
    return {
        file_id(source.scope, source.name)
        for source in knowledge.under(yields_key(statement_id), Source)
        for extracted in source.harvests.values()
        for each in extracted.yields.values()
        if source.text is None and each.id == statement_id and each.accepted and not each.ended
    }


def is_left_to_extractor(knowledge: Knowledge, statement: Statement) -> bool:
    """Whether it cites only the files that state it. Their extractor then keeps or ends it, and edits flag nothing."""
    files = files_that_state(knowledge, statement.id)
    return bool(files) and files >= {each for each in statement.refs() if is_code_id(each)}


def only_quoted(statement: Statement) -> set[str]:
    """What it refers to only as evidence."""
    return set(statement.refs()) - set(statement.model_copy(update={"evidence": [], "despite": []}).refs())


def _doubts(context: ReadContext, statement: Statement) -> Iterator[str]:
    is_lesson = isinstance(statement, Claim) and statement.kind == "lesson"
    spared = {*statement.despite, *(only_quoted(statement) if is_lesson else ())}
    edges = {each.id: f"the edge {each.source} {each.type} {each.target} ended" for each in statement.edges}
    yield from (edges.get(ref, f"{ref} is gone") for ref in absent_code(context, statement) if ref not in spared)
    for ref, approved in [] if is_lesson else statement.cites.items():
        document = context.document(ref)
        if document is None or document.text_hash == approved.text_hash:
            continue
        quotes = (each for each in statement.evidence if each.source == ref and each.quote)
        if not all(digest(each.quote) in approved.absent_quotes or find_quote(context, each) for each in quotes) or (
            _relies_on_text(statement, document) and _differs(context, statement, document, approved)
        ):
            yield f"{ref} changed"


def _is_rule(statement: Statement) -> bool:
    return statement.describes == "requirement" or (isinstance(statement, Claim) and statement.blocking)


def _relies_on_text(statement: Statement, document: Document) -> bool:
    if document.id in (*statement.derived_from, *statement.checked_by):
        return True
    if _is_rule(statement):
        return False
    if document.qualname:
        return document.id in (*statement.refs(), *subjects_of(statement))
    mappings = statement.mappings if isinstance(statement, Concept) else []
    return any(each.target == document.id and (each.field or each.default) for each in mappings)


def _differs(context: ReadContext, statement: Statement, document: Document, approved: Citation) -> bool:
    """Whether the code changed in more than its name, location and comments."""
    text = _texts(context, [document]).get(document.id, document.text_hash)
    if digest(_unnamed(document, text)) == approved.shape_hash:
        return False
    if approved.lines is None:
        return True
    missing, added = approved.lines.split()[::-1], []
    for line in _code_lines(document, text):
        if missing and _line_hash(line) == missing[-1]:
            missing.pop()
        else:
            added.append(line)
    if missing or not (_is_rule(statement) or (isinstance(statement, Claim) and statement.kind in _PRESCRIBING)):
        return bool(missing or added)
    # An added early exit can skip the lines that were approved.
    return document.kind in ("function", "test") and any(map(_EXIT.search, added))


def _texts(context: ReadContext, documents: list[Document]) -> dict[str, str]:
    """The dedented source text of each symbol among the documents."""
    symbols = [each for each in documents if each.qualname]
    blobs = context.blobs(symbols)
    return {each.id: textwrap.dedent(blobs[each.id].text_of(each.qualname)) for each in symbols}


def _unnamed(document: Document, text: str) -> str:
    return re.sub(rf"\b{re.escape(document.name)}\b", "", text, count=1)


def _code_lines(symbol: Document, text: str) -> list[str]:
    code = _unnamed(symbol, "\n".join(code_of(text.split("\n"), symbol.path)))
    return [line.rstrip() for line in code.split("\n") if line.strip()]


def _line_hash(line: str) -> str:
    return digest(line)[:8]
