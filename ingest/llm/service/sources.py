"""The anchors of each source: code, contracts, fixes, documents, chats and schemas."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from graph.model.documents import Section, sections_key
from graph.model.ids import commit_id, file_id, symbol_id
from graph.model.llm import Passage
from graph.model.origins import Chat, Source
from graph.model.records import Ticket
from graph.model.tables import Column, Table
from graph.model.ticket import Delivery
from graph.query.chats import turns_of
from graph.query.context import ReadContext
from graph.query.contracts.answer import mismatches
from graph.query.contracts.crossings import system_of
from graph.query.contracts.sites import Connection, RepoField, Site
from graph.query.excerpts import line_numbers
from graph.query.hops import hop
from graph.query.incidents.telling import told_of
from graph.query.lookup import named_exactly
from graph.query.mentions import possible_identifiers
from graph.query.sections import holding, source_text
from graph.query.ticket_keys import tracked_in
from graph.query.tickets import links_of_ticket, superseded, surfaced_at
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.text.path_kinds import is_foreign
from graph.text.terms import name_terms
from ingest.llm.service.candidates import (
    ANCHOR_CHARS,
    SHORT_CHARS,
    Content,
    IndexedRisks,
    Location,
    Risk,
    code_of,
    lines_of,
    passage,
    pieces,
    risk_of_text,
)
from ingest.tickets.bugs import is_bug

_MOST_CODE_NAMES = 40
_MOST_FIXES = 3
_ACCESSOR = re.compile(r"(?i:get|set|find)[A-Z_]")
_MOST_ACCESSOR_TERMS = 14

_MOST_SHAPES = 2
_MOST_FIELDS = 30
_PER_MISMATCH = 3
# A caller builds its request above the call.
_LINES_BEFORE = {"consumer": 15, "provider": 2}

_MOST_PLACES = 8
_MOST_SHOWN = 2
_MOST_COMMENTS = 3

_MOST_NAMES = 20
_LEAST_SECTION_BYTES = 40
_OPENING_CHARS = 600

_MOST_USES = 2
_MOST_OTHERS = 25
_MOST_KEYS = 4
_MOST_VALUES = 20


def code_locations(context: ReadContext, repo: str) -> Iterator[Location]:
    corpus = context.code(repo)
    risks = IndexedRisks(corpus)
    for path, symbols in corpus.symbols_by_path.items():
        if is_foreign(path) or corpus.files[path].partition != Partition.SOURCE_FILE:
            continue
        inner = tuple(f"{each.qualname}." for each in symbols if each.kind == "function")
        own = [each for each in symbols if not each.is_test and not each.qualname.startswith(inner)]
        for symbol in (each for each in own if each.kind in ("function", "class")):
            risk = _with_past_fixes(Risk(0, []) if _is_accessor(symbol) else risks.of(symbol), corpus, symbol)
            yield Location(symbol.id, path, risk, partial(_symbol, context, corpus, symbol))
        if constants := [each for each in own if each.kind == "field" and "." not in each.qualname]:
            file = corpus.files[path]
            yield Location(file.id, path, max(map(risks.of, constants)), partial(_constants, context, file, constants))


def _is_accessor(symbol: Document) -> bool:
    """A short getter or setter such as `getId` has a risky word in its name, but no logic to misjudge."""
    return bool(_ACCESSOR.match(symbol.name)) and len(symbol.counts) <= _MOST_ACCESSOR_TERMS


def _with_past_fixes(risk: Risk, corpus: Corpus, symbol: Document) -> Risk:
    """Raises the risk of code in which bugs were fixed, since somebody has misjudged it already."""
    return risk._replace(score=risk.score + min(len(corpus.history.fixes.get(symbol.id, ())), _MOST_FIXES))


def _symbol(context: ReadContext, corpus: Corpus, symbol: Document) -> Content:
    members = corpus.members(symbol) if symbol.kind == "class" else []
    text = code_of(context, symbol, without=[each for each in members if each.kind != "field"])
    groups = hop(context, [symbol.id], types=["CALLS", "USES", "EXTENDS"], direction="out", fan_out=_MOST_CODE_NAMES)
    reached = sorted({link.target for group in groups[symbol.id] for link in group.edges})
    near = [symbol, *(each for each in members if each.kind == "field"), *filter(None, map(context.document, reached))]
    # Of two with one name, the nearer keeps it.
    things: dict[str, str] = {}
    for each in near[:_MOST_CODE_NAMES]:
        things.setdefault(each.qualname or each.path, each.id)
    return Content([passage(f"{symbol.qualname} in {symbol.path}", text, symbol.id)], things, [symbol.id])


def _constants(context: ReadContext, file: Document, constants: list[Document]) -> Content:
    blob = context.blobs([file])[file.id]
    # The line above a constant often says what it is for.
    ranges = [(first - 1, last) for each in constants for first, last in blob.outline[each.qualname]]
    text = lines_of(blob.lines, line_numbers(blob.lines, ranges))
    things = {each.qualname: each.id for each in constants[:_MOST_CODE_NAMES]}
    return Content([passage(f"constants of {file.path}", text, file.id)], things, [file.id])


def contract_locations(context: ReadContext, repo: str) -> Iterator[Location]:
    """A contract belongs to its consumer's repo, or two repos would each propose the same."""
    files, seen = context.code(repo).files, set()
    for each in sorted(system_of(context).joined.connections, key=lambda each: each.confidence):
        consumer, provider = each.consumer, each.provider
        name = f"{consumer.symbol} → {provider.service.name} {each.operation}"
        is_between = not each.is_internal and provider.end.kind != "table"
        is_there = all(map(context.document, (consumer.symbol, provider.symbol))) and consumer.path in files
        if consumer.repo == repo and is_between and is_there and name not in seen:
            seen.add(name)
            yield Location(name, consumer.path, _risk(each), partial(_sides, context, each))


def _risk(connection: Connection) -> Risk:
    fields = " ".join(side.field.name for pair in connection.pairs for side in pair)
    score, names = risk_of_text(connection.operation, fields)
    score += 1 + _PER_MISMATCH * len(mismatches([connection]))
    return Risk(score, list(dict.fromkeys(["compatibility", *names])))


def _sides(context: ReadContext, connection: Connection) -> Content:
    content = Content([], about=[connection.consumer.symbol, connection.provider.symbol])
    link = f"{connection.operation}; that these two are linked is {connection.confidence}"
    content.passages.append(Passage(name="contract", text=link, quotable=False))
    for side in ("consumer", "provider"):
        site: Site = getattr(connection, side)
        fields = [getattr(pair, side) for pair in connection.pairs] + [RepoField(site.repo, f) for f in site.end.fields]
        members = _present(context, (each.id for each in fields))[:_MOST_FIELDS]
        holders = (symbol_id(site.repo, each.path, each.qualname.rpartition(".")[0]) for each in members)
        shown = _present(context, [site.symbol, *holders])[: 1 + _MOST_SHAPES]
        for each in shown:
            title = f"{side} {site.service.name}: {each.qualname or each.path}"
            text = code_of(context, each)
            if len(text) > SHORT_CHARS and each.id == site.symbol and each.path == site.shown_path:
                # A handler without a name stands for its whole file.
                text = code_of(context, each, first=site.end.line - _LINES_BEFORE[side])
            content.passages.append(passage(title, text, each.id, most=SHORT_CHARS, side=side))
        content.things |= {f"{side}.{each.qualname or each.path}": each.id for each in (*shown, *members)}
    return content


def _present(context: ReadContext, ids: Iterable[str]) -> list[Document]:
    return list(filter(None, map(context.document, dict.fromkeys(ids))))


def fix_locations(context: ReadContext, repo: str) -> Iterator[Location]:
    """The newest first. A fix that was reverted, or whose code is gone, teaches nothing about the present."""
    corpus, lapsed = context.code(repo), superseded(context, repo)
    history, risks = corpus.history, IndexedRisks(corpus)
    for sha in sorted(history.incidents.keys() - lapsed.keys(), key=history.order.__getitem__, reverse=True):
        incident = history.incidents[sha]
        places = [corpus.documents[each] for each in history.touched(incident) if history.is_present(each)]
        if 0 < len(places) <= _MOST_PLACES:
            load = partial(_fix, context, incident, commit_id(repo, sha), places)
            paths = [each.path for each in places]
            yield Location(incident.id, f"fix {sha[:12]}", risks.of(incident), load, incident.name, paths)
    for ticket in context.knowledge.under(tracked_in(repo), Ticket):
        told = ticket.delivery
        is_settled = ticket.is_live and told.state == "closed" and told.resolution in (None, "fixed")
        if (
            is_settled
            and is_bug(told)
            and not any(each.verb == "FIXED_BY" for each in links_of_ticket(context, ticket.id))
        ):
            risk = risk_of_text(ticket.title, "")
            yield Location(ticket.id, f"ticket {ticket.id}", risk, partial(_ticket, context, ticket), ticket.title)


def _fix(context: ReadContext, incident: Document, commit: str, places: list[Document]) -> Content:
    passages = [passage("the fix's message", context.versions([commit])[commit]["doc"], commit, most=SHORT_CHARS)]
    quoted = [each for each in told_of(context, commit) if each.ref.quoted]
    passages += [_ticket_passage(each.ref.id, each.text) for each in quoted[:_MOST_SHOWN]]
    for each in [each for each in places if each.kind == "function"][:_MOST_SHOWN]:
        shown = passage(f"{each.qualname} as it is now", code_of(context, each), each.id, most=SHORT_CHARS)
        # A lesson rests on what somebody said went wrong, which the repaired code cannot show.
        passages.append(shown.model_copy(update={"quotable": False}))
    return Content(passages, about=[each.id for each in places], incident=incident.id)


def _ticket(context: ReadContext, ticket: Ticket) -> Content:
    return Content([_ticket_passage(ticket.id, ticket.delivery)], about=surfaced_at(context, ticket.id)[:_MOST_PLACES])


def _ticket_passage(ticket_id: str, told: Delivery) -> Passage:
    """The last comments, since the last word on a cause is more often right than the first."""
    comments = [each.text for each in told.comments if not each.deleted]
    texts = [(told.title or "", SHORT_CHARS), (told.body or "", SHORT_CHARS)]
    texts += [(each, SHORT_CHARS // _MOST_COMMENTS) for each in comments[-_MOST_COMMENTS:]]
    cut = len(comments) > _MOST_COMMENTS or any(len(text) > most for text, most in texts)
    text = "\n\n".join(text[:most] for text, most in texts if text)
    return Passage(name=f"{told.kind} {told.key}", text=text, source=ticket_id, cut=cut)


def document_locations(context: ReadContext, repo: str) -> Iterator[Location]:
    """A decision record that was superseded lays down nothing."""
    knowledge = context.knowledge
    for section in sorted(
        holding(context, knowledge.under(sections_key(repo), Section)), key=lambda each: each.address
    ):
        source = knowledge.get(section.document)
        harvests = source.harvests.values() if isinstance(source, Source) else ()
        has_ended = any(each.ended for extracted in harvests for each in extracted.yields.values())
        if has_ended or len(section.text.partition("\n")[2].strip().encode()) < _LEAST_SECTION_BYTES:
            continue
        for number, text in enumerate(pieces(section.text, "\n\n"), 1):
            name = f"{repo}:{section.address}" + f"#{number}" * (number > 1)
            risk = risk_of_text("".join(section.headings[-1:]), text)
            yield Location(name, section.name, risk, partial(_section, context, section, text))


def _section(context: ReadContext, section: Section, text: str) -> Content:
    """The document's opening tells a proposal, a draft or a rejected record from a rule."""
    source = file_id(section.scope, section.name) if section.is_file else section.document
    passages = [passage(f"{section.name}: {section.title}", text, source)]
    if not section.is_first:
        opening = source_text(context, section.scope, section.name).partition(text)[0][:_OPENING_CHARS]
        passages.insert(0, Passage(name="how the document begins", text=opening, quotable=False))
    sure = (each for each in section.mentions if each.target and each.confidence == "certain" and each.written in text)
    things = [(each.written, each.target) for each in sure if each.target and context.corpus_of(each.target)]
    return Content(passages, dict(things[:_MOST_NAMES]))


def chat_locations(context: ReadContext, repo: str) -> Iterator[Location]:
    """The reader's own chats. A chat grows at its end, so its earlier pieces stay as they were read."""
    chats = {each.conversation: each for each in context.knowledge.live(Chat) if each.scope == repo and each.text}
    for _, chat in sorted(chats.items()):
        for run in _runs(turns_of(context.knowledge, chat)):
            first = run[0]
            for number, text in enumerate(pieces("\n\n".join(each.text or "" for each in run), "\n\n"), 1):
                load = partial(_chat, context, repo, first.title, text, first.id)
                yield Location(
                    f"{first.id}#{number}", first.name, risk_of_text("", text), load, paths=[chat.conversation]
                )


def _runs(turns: Sequence[Chat]) -> list[list[Chat]]:
    """As many turns in a row as fit into one anchor."""
    runs: list[list[Chat]] = []
    size = ANCHOR_CHARS
    for turn in turns:
        if (size := size + len(turn.text or "") + 2) > ANCHOR_CHARS:
            runs.append([])
            size = len(turn.text or "")
        runs[-1].append(turn)
    return runs


def _chat(context: ReadContext, repo: str, title: str, text: str, source: str) -> Content:
    """A piece of a chat, with the symbols that it names unambiguously."""
    names = [name for name, certainty in possible_identifiers(text).items() if certainty == 1]
    found = {name: named_exactly(context.code(repo), name) for name in names} if repo in context.view.steps else {}
    things = [(name, symbols[0].id) for name, symbols in found.items() if len(symbols) == 1]
    return Content([passage(title, text, source)], dict(things[:_MOST_NAMES]))


def schema_locations(context: ReadContext, repo: str) -> Iterator[Location]:
    """A database has no file to quote, so a table's description is kept as a source."""
    tables = [each for each in context.knowledge.live(Table) if each.scope == repo and each.is_defined]
    for table in tables:
        lines = [f"table {table.title}", *map(_described, _columns(context, table))]
        paths = [each.path for each in map(context.document, table.defined_at) if each]
        for number, text in enumerate(pieces("\n".join(lines), "\n", ANCHOR_CHARS // 2), 1):
            part = f"#{number}" * (number > 1)
            load = partial(_table, context, table, text, tables)
            yield Location(
                table.id + part,
                f"schema of {table.name}{part}",
                risk_of_text(table.name, text),
                load,
                text,
                [table.name, *paths],
            )


def _table(context: ReadContext, table: Table, text: str, tables: Sequence[Table]) -> Content:
    passages = [passage(f"the table {table.name}", text, None)]
    users = [each for each in map(context.document, sorted(table.used_by)) if each and not each.is_test]
    passages += [
        passage(f"{each.qualname or each.path} uses it", code_of(context, each), each.id, most=SHORT_CHARS)
        for each in users[:_MOST_USES]
    ]
    words = name_terms(text)
    others = sorted(
        (each for each in tables if each is not table), key=lambda each: -len(name_terms(each.title) & words)
    )
    keys = [(each, _keys(context, each)) for each in others[:_MOST_OTHERS]]
    if lines := [f"{each.title} ({'; '.join(key.title for key in columns)})" for each, columns in keys]:
        passages.append(Passage(name="other tables and their keys", text="\n".join(lines), quotable=False))
    own = [each for each in _columns(context, table) if _described(each) in text]
    things: list[Table | Column] = [table, *own, *(column for _, columns in keys for column in columns)]
    return Content(passages, {each.name: each.id for each in things}, [table.id])


def _columns(context: ReadContext, table: Table) -> list[Column]:
    return [each for each in map(context.knowledge.get, table.columns) if isinstance(each, Column) and each.is_live]


def _keys(context: ReadContext, table: Table) -> list[Column]:
    """Where none is declared, the first columns, among which a key usually is."""
    declared = {*table.primary_key, *(name for each in table.facts for key in each.unique_keys for name in key)}
    columns = _columns(context, table)
    return ([each for each in columns if each.facts.name in declared] or columns)[:_MOST_KEYS]


def _described(column: Column) -> str:
    values = column.facts.values or []
    listed = f"; values: {', '.join(values)}" if 0 < len(values) <= _MOST_VALUES else ""
    return " ".join((column.title + listed).split())
