"""The enums, guards, defaults and comments of a file, as its own lines. Nothing here puts them into other words."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from graph.errors import NotFound
from graph.model.ids import repo_of, symbol_id
from graph.model.study import CodeFact, CodeFacts, CodeFactsRequest, FactKind
from graph.query.context import ReadContext
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.text.fingerprints import code_of
from graph.text.path_patterns import matches, matches_any
from ingest.study.clues import excerpt, is_product

_ENUM = re.compile(
    r"""\benum\b | \(\s*(?:[\w.]+,\s*)*[\w.]*(?:Enum|Choices)\b | \btype\ \w+\ (?:u?int\d*|string|byte)\b
      | \btype\ \w+\ =\s*\|?\s*["'] | \bas\ const\b | \bObject\.freeze\(""",
    re.VERBOSE,
)
_IF = re.compile(r"\s*+(?:\}\s*else\s+|el)?if\b(?!\s+err\s+!=\s+nil)")
_REFUSAL = re.compile(r"\b(?:raise|throw|panic|bail!|abort\()|\breturn\b.*(?:\bErr[A-Z(]|errors\.New|\.Errorf\()")
_ASSERTION = re.compile(r"\s*+(?:assert!?[ (]|(?:\w+\.)?(?:check(?:Argument|State)|requireNonNull)\()")
_DEFAULT = re.compile(r"(?i)=\s*(?:-?\d|[\"'\[{]|true\b|false\b|none\b|null\b)|\bdefault\w*\s*[=:(]")
_GUARD_LINES = 5
_FACT_CHARS = 700

Span = tuple[FactKind, int, int]  # with its first and last line


def code_facts(context: ReadContext, repo: str, request: CodeFactsRequest) -> CodeFacts:
    if repo not in context.view.steps:
        raise NotFound(f"{repo} is no indexed repo; run: lorebase index PATH")
    corpus = context.code(repo)
    for pattern in (each for each in request.paths if not matches_any(each, corpus.files)):
        raise NotFound(f"{repo} has no indexed file under {pattern}; a path starts at the root of the repo")
    files = [each for each in product_files(corpus) if any(matches(x, each.path) for x in request.paths or ["."])]
    files.sort(key=lambda each: (-len(corpus.history.fixes.get(each.id, ())), each.path))
    wanted = (one for each in files for one in facts_of(context, each) if one.kind in (request.kinds or [one.kind]))
    facts = list(islice(wanted, request.limit + 1))
    commit, has_more = context.view.steps[repo].commit, len(facts) > request.limit
    return CodeFacts(revision=context.view.revision, commit=commit, facts=facts[: request.limit], has_more=has_more)


def product_files(corpus: Corpus) -> list[Document]:
    return [each for path, each in corpus.files.items() if is_product(corpus, path) and not each.skip]


def facts_of(context: ReadContext, file: Document) -> list[CodeFact]:
    blob, repo = context.blobs([file])[file.id], repo_of(file.id)
    symbols = {each.qualname: each for each in context.code(repo).symbols_by_path.get(file.path, [])}
    code = code_of(blob.lines, file.path)
    spans = spans_in(blob.lines, code)
    for name, symbol in symbols.items():
        outer = symbols.get(name.rpartition(".")[0])
        for first, last in blob.outline.get(name, ())[:1]:
            if symbol.kind != "function" and (end := enum_end(code, first, last)):
                spans.append(("states", first, end))
            elif symbol.kind == "field" and (not outer or outer.kind == "class") and _DEFAULT.search(code[first - 1]):
                spans += [] if re.match(r"\s*(?:self|this)\.|__", code[first - 1]) else [("defaults", first, last)]
    facts, enum_ends_at = [], 0
    for kind, first, last in sorted(spans, key=lambda each: (each[1], each[0] != "states")):
        around = [symbols[each] for each in blob.symbols_at(first) if each in symbols]
        # A comment outside all functions is documentation, or a licence.
        is_wanted = kind != "reasons" or any(each.kind == "function" for each in around)
        if is_wanted and first > enum_ends_at and not any(each.is_test for each in around):
            text = excerpt(dict(enumerate(blob.lines[first - 1 : last], first)), _FACT_CHARS)
            about = symbol_id(repo, file.path, around[0].qualname if around else "")
            facts.append(CodeFact(kind=kind, path=file.path, line=first, about=about, text=text))
            enum_ends_at = last if kind == "states" else enum_ends_at
    return facts


def spans_in(lines: Sequence[str], code: Sequence[str]) -> list[Span]:
    """The guards and comments of a file. `code` is its lines without comments."""
    return [*_guards(code), *_comments(lines, code)]


def enum_end(code: Sequence[str], first: int, last: int) -> int | None:
    """The last line of the enum that these lines declare, if they declare one. Go lists the values after the type."""
    if not _ENUM.search(" ".join([*code[first - 1 : min(first + 2, last)], code[last - 1]])[:1000]):
        return None
    following = ((number, line) for number, line in enumerate(code[last : last + 300], last + 1) if line.strip())
    if next(following, (0, ""))[1].startswith("const ("):
        return next((number for number, line in following if line.startswith(")")), last)
    return last


def _guards(code: Sequence[str]) -> Iterator[Span]:
    """An assertion, or an `if` whose first statement throws or returns an error."""
    for first, line in enumerate(code, 1):
        if _ASSERTION.match(line):
            yield "guards", first, first
        elif _IF.match(line):
            window = list(enumerate(code[first - 1 : first - 1 + _GUARD_LINES], first))
            opened = next((number for number, each in window if each.rstrip().endswith((":", "{"))), first)
            last = next((number for number, each in window if number > opened and each.strip()), opened)
            if _REFUSAL.search(line[:300]):
                yield "guards", first, first
            elif not line.rstrip().endswith(";") and _REFUSAL.search(code[last - 1][:300]):
                # The message often stands on the next line.
                yield "guards", first, min(last + code[last - 1].rstrip().endswith("("), len(code))


def _comments(lines: Sequence[str], code: Sequence[str]) -> Iterator[Span]:
    """Comments of several lines, each with the line below it. One of a single line mostly names the next step."""
    is_comment = [
        line.lstrip().startswith(("#", "//")) and not rest.strip() for line, rest in zip(lines, code, strict=False)
    ]
    for found, run in groupby(range(1, len(is_comment) + 1), key=lambda number: is_comment[number - 1]):
        if found and len(numbers := list(run)) > 1:
            yield "reasons", numbers[0], min(numbers[-1] + 1, len(lines))
