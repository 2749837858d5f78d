"""Leads from the present code: a contract, a state enum, and a file's guards, defaults and comments."""

import re
from collections.abc import Iterator
from functools import partial

from graph.model.ids import repo_of, symbol_id
from graph.model.study import Lead, Passage
from graph.query.context import ReadContext
from graph.query.contracts.answer import mismatches
from graph.query.contracts.crossings import system_of
from graph.query.contracts.sites import Connection
from graph.query.hops import hop
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.text.fingerprints import code_of
from graph.text.terms import count_terms
from ingest.code.languages import LANGUAGES, language_of
from ingest.study.clues import Clue, code_passage, excerpt, is_product, lead_id, lines_of, name_of, present
from ingest.study.facts import enum_end, facts_of, product_files

_STATE_NAME = re.compile(r"(?i)(?:status|state|phase|stage|lifecycle)(?:e?s|_t|_e|_?enum|_?type)?$")
_MEMBER = re.compile(r"""(?m)(?:^\s*|[{,|=]\s*)(?:([A-Z]\w*|[a-z]\w*(?=\s+[A-Z=]|\s*$))|["']([\w -]+)["'])""")
_MOST_SEARCHED = 300
_SHOWN_USERS = 6
_SHOWN_SHAPES = 2
_SHOWN_CALLERS = 3
_STATE_VALUE = 0.7
_FACTS_CHARS = 2500


def contract_clues(context: ReadContext, repo: str) -> Iterator[Clue]:
    """A contract belongs to its consumer's repo, or two repos would each propose the same."""
    for each in sorted(system_of(context).joined.connections, key=lambda each: each.confidence):
        ends = [each.consumer.symbol, each.provider.symbol]
        is_between = not each.is_internal and each.provider.end.kind != "table"
        if each.consumer.repo == repo and is_between and all(map(context.document, ends)):
            differences = [one.text for one in mismatches([each])]
            # Fields that agree in type may still differ in unit or meaning.
            value = (0.85 if differences else 0.35 if each.pairs else 0.2) * (
                1 if each.confidence == "certain" else 0.8
            )
            name = lead_id("contract", *ends, each.operation, *differences)
            yield Clue(name, "contract", value, partial(_contract, context, name, value, each, differences), ends)


def _contract(context: ReadContext, name: str, value: float, link: Connection, differences: list[str]) -> Lead:
    doubt = [] if link.confidence == "certain" else ["That these two are linked is only possible."]
    passages = [
        Passage(title="found by comparing them", text=text) for text in ["\n".join(differences + doubt)] if text
    ]
    for side, site in (("consumer", link.consumer), ("provider", link.provider)):
        fields = present(context, (getattr(pair, side).id for pair in link.pairs))
        shapes = present(context, (symbol_id(site.repo, x.path, x.qualname.rpartition(".")[0]) for x in fields))
        for place in present(context, [site.symbol, *(each.id for each in shapes[:_SHOWN_SHAPES])]):
            around = [site.end.line] if place.id == site.symbol and place.path == site.shown_path else []
            passages.append(code_passage(context, f"{side} {site.service.name}", place, 1000, around))
    title = f"{link.consumer.service.name} → {link.provider.service.name}: {link.operation}"
    about = [link.consumer.symbol, link.provider.symbol]
    return Lead(id=name, kind="contract", value=value, title=title, about=about, passages=passages)


def state_clues(context: ReadContext, repo: str) -> Iterator[Clue]:
    corpus = context.code(repo)
    for symbol in corpus.symbols:
        if symbol.kind != "function" and _STATE_NAME.search(symbol.name) and is_product(corpus, symbol.path):
            name = lead_id("state", symbol.id, *(each.name for each in corpus.members(symbol) if each.kind == "field"))
            yield Clue(name, "state", _STATE_VALUE, partial(_state, context, corpus, name, symbol), [symbol.id])


def _state(context: ReadContext, corpus: Corpus, name: str, enum: Document) -> Lead | None:
    blob = context.blobs([enum])[enum.id]
    first, last = next(iter(blob.outline.get(enum.qualname, ())), (1, 1))
    code = code_of(blob.lines[first - 1 : last + 300], enum.path)
    if enum.is_test or not code or not (length := enum_end(code, 1, last - first + 1)):
        return None
    found = _MEMBER.findall("\n".join(code[:length])[:5000])
    members = sorted({word or quoted for word, quoted in found} - {enum.name, "const", "type", "class", "enum"})
    if len(members) < 2:
        return None
    uses = _uses(context, corpus, enum, members)
    declaration = lines_of(context, enum) | dict(enumerate(blob.lines[first - 1 : first - 1 + length], first))
    passages = [Passage(title=f"declared: {name_of(enum)}", text=excerpt(declaration, 1500), source=enum.id)]
    passages += [code_passage(context, "used in", each, 650, numbers) for each, numbers in uses[:_SHOWN_USERS]]
    if rest := uses[_SHOWN_USERS:]:
        passages.append(Passage(title="also used in", text=", ".join(each.qualname for each, _ in rest[:20])))
    # Only a life cycle that is spread over several functions cannot be read in one place.
    value = _STATE_VALUE * min((1 + len(uses)) / (1 + _SHOWN_USERS), 1)
    return Lead(id=name, kind="state", value=value, title=enum.qualname, about=[enum.id], passages=passages)


def _uses(context: ReadContext, corpus: Corpus, enum: Document, members: list[str]) -> list[tuple[Document, list[int]]]:
    """The functions that name the enum's values, with those lines. Those that assign one come first."""
    values = "|".join(map(re.escape, members))
    is_bare = not corpus.members(enum) or enum.path.endswith((".go", ".java", ".c", ".h"))
    named = re.compile(rf"\b{re.escape(enum.name)}(?:\.|::)(?:{values})\b" + rf"|\b(?:{values})\b" * is_bare)
    terms = dict.fromkeys(tuple(count_terms(each)) for each in (enum.name, *(members if is_bare else [])))
    near = {each.id: each for one in terms if one for each in corpus.having(Partition.SYMBOL, one)}.values()
    own = (each for each in near if each.kind == "function" and _family(each.path) == _family(enum.path))
    functions = [each for each in own if is_product(corpus, each.path)][:_MOST_SEARCHED]
    context.blobs(functions)  # One query for all.
    uses = []
    for function in functions:
        if lines := {number: line for number, line in lines_of(context, function).items() if named.search(line)}:
            assigns = any(re.search(r"[^=!<>]=[^=]|\b[sS]et", line) for line in lines.values())
            uses.append(((not assigns, -len(lines), function.id), function, list(lines)))
    return [(function, numbers) for _, function, numbers in sorted(uses, key=lambda each: each[0])]


def _family(path: str) -> str | None:
    """Another language's enum of the same name is another enum."""
    language = LANGUAGES.get(language_of(path) or "")
    return language.family if language else None


def code_clues(context: ReadContext, repo: str) -> Iterator[Clue]:
    """These come last, since what a file says is evident to its reader. Only its callers may not know it."""
    corpus = context.code(repo)
    for file in product_files(corpus):
        name, ceiling = lead_id("code", file.id), 0.1 + 0.015 * min(len(corpus.history.fixes.get(file.id, ())), 10)
        yield Clue(name, "code", ceiling, partial(_code, context, name, ceiling, file), [file.id])


def _code(context: ReadContext, name: str, ceiling: float, file: Document) -> Lead | None:
    fixes, room, facts = context.code(repo_of(file.id)).history.fixes, _FACTS_CHARS, []
    for fact in sorted(facts_of(context, file), key=lambda x: (-len(fixes.get(x.about, ())), x.kind != "reasons")):
        if (room := room - len(fact.text) - 60) >= 0:
            facts.append(fact)
    if not facts:
        return None
    places = present(context, (each.about for each in facts))
    passages = [
        Passage(title=name_of(place), text="\n⋮\n".join(x.text for x in facts if x.about == place.id), source=place.id)
        for place in places
    ]
    groups = hop(context, [each.id for each in places], types=["CALLS"], direction="in", fan_out=20)
    links = (link for each in groups.values() for group in each for link in group.edges if link.confidence == "certain")
    called = {link.source: link.target.rpartition("::")[2].rpartition(".")[2] for link in links}
    corpus = context.code(repo_of(file.id))
    callers = [each for each in present(context, called) if each.path != file.path and is_product(corpus, each.path)]
    for caller in callers[:_SHOWN_CALLERS]:
        calls = [number for number, line in lines_of(context, caller).items() if called[caller.id] in line]
        passages.append(code_passage(context, "a caller", caller, 400, calls))
    value = ceiling * (1 if callers else 0.5)
    return Lead(id=name, kind="code", value=value, title=file.path, about=[file.id], passages=passages)
