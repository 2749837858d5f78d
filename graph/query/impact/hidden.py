"""Notes on the callers that the code graph may lack: behind unresolved calls, and in files that were not parsed."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from more_itertools import unique_everseen

from graph.model.ids import repo_of, symbol_id
from graph.model.limits import IGNORE_FILE
from graph.query.context import ReadContext
from graph.query.impact.hierarchy import last_name
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.store.blobs import Blob
from graph.text.phrasing import counted, some
from graph.text.terms import name_terms, terms_of

_MOST_NAMES = 3
_MOST_FILES = 40
_MOST_PLACES = 5
_FILES = (Partition.SOURCE_FILE, Partition.TEST_FILE, Partition.OTHER_FILE)
_UNREAD = ("too large", "parser crashed", "missing from this clone")
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "__construct", "initialize")
_PROSE_OR_DATA = re.compile(
    r"""(?i) \.(md|markdown|rst|adoc|te?xt|tex|pot?|csv|tsv|jsonl|svg|log|snap|lock|sum|map|patch|diff|s?css|less)$
    | (^|/)(readme|change(s|log)|news|history|licen[cs]e|copying|notice|authors|codeowners|\.git\w+)$""",
    re.VERBOSE,
)
_SETTINGS = re.compile(r"(?i)\.(json[c5]?|ya?ml|toml|ini|cfg|conf|properties|xml)$")
_COMMENT = re.compile(r"\s*(//|/\*|\*\s|#\s|--\s|<!--)")


class Mention(NamedTuple):
    file: Document
    place: str  # `path:line`
    name: str


def hidden_callers(
    context: ReadContext, starts: Iterable[Document], *, known: Container[str], has_callers: bool = False
) -> Iterator[str]:
    """`known` holds the ids that the answer shows. With `has_callers`, settings that have the name are not listed."""
    by_repo = defaultdict(list)
    for each in starts:
        if each.qualname and not each.is_test:
            by_repo[repo_of(each.id)].append(each)
    for repo, symbols in by_repo.items():
        corpus = context.code(repo)
        yield from _behind_unresolved(context, corpus, symbols, known)
        yield from _in_unparsed(context, repo, symbols, known, has_callers=has_callers)
        code = (each for each in corpus.skipped if each.partition != Partition.OTHER_FILE)
        if unread := [each.path for each in code if each.skip in _UNREAD]:
            yield f"callers may lie in code that was not read: {some(unread, 2)}"
        if not has_callers and IGNORE_FILE in corpus.files:
            yield f"what {IGNORE_FILE} leaves out was not searched for callers"


def outside_callers(context: ReadContext, starts: Iterable[Document]) -> Iterator[str]:
    """Notes the routes and topics that these functions handle, since their callers need not be indexed."""
    handlers = {each.id for each in starts if each.kind == "function"}
    for repo in sorted(set(map(repo_of, handlers))):
        ends = (end for ports in context.ports(repo).values() for end in ports.ends)
        if served := sorted({end.title for end in ends if end.handler and symbol_id(repo, *end.handler) in handlers}):
            yield f"callers may lie outside the indexed code, since this handles {some(served, 3)}"


def _behind_unresolved(
    context: ReadContext, corpus: Corpus, symbols: Sequence[Document], known: Container[str]
) -> Iterator[str]:
    names = dict.fromkeys(last_name(each) for each in symbols if each.kind == "function")
    for name in names if len(names) <= _MOST_NAMES else ():
        # The last term is that of the whole name.
        terms = terms_of(name)[-1:]
        mentioning = (
            each for partition in (Partition.SYMBOL, Partition.TEST_SYMBOL) for each in corpus.having(partition, terms)
        )
        others = [each for each in mentioning if each.unresolved and each.id not in known]
        namesakes = [each for each in others if last_name(each) == name][:_MOST_FILES]
        blobs = context.blobs(namesakes)
        only_named = {each.id for each in namesakes if blobs[each.id].text_of(each.qualname).count(name) == 1}
        if suspects := [each.id for each in others if each.id not in only_named]:
            yield (
                f"{name} may have more callers: unresolved calls lie in {counted(len(suspects), 'other symbol')} "
                f"with that word, such as {suspects[0]}"
            )


def _in_unparsed(
    context: ReadContext, repo: str, symbols: Sequence[Document], known: Container[str], *, has_callers: bool
) -> Iterator[str]:
    files = unparsed_files(context.code(repo), symbols)
    files = [each for each in files if not (has_callers and _SETTINGS.search(each.path))]
    if found := mentions_in(context, files, symbols, known=known):
        names = list(dict.fromkeys(each.name for each in found))
        firsts = unique_everseen(found, key=lambda each: each.file.path)
        places = [each.place + " (syntax errors)" * bool(each.file.error_lines) for each in firsts]
        yield f"files that were not parsed, or only in part, name {some(names, 3)}: {some(places, _MOST_PLACES)}"
    if rest := files[_MOST_FILES:]:
        yield f"{counted(len(rest), 'more such file')} with the same words went unsearched, such as {rest[0].path}"


def mentions_in(
    context: ReadContext, files: Sequence[Document], symbols: Sequence[Document], *, known: Container[str] = ()
) -> list[Mention]:
    """Searches only the first of very many files."""
    names, searched = _written_names(symbols), files[:_MOST_FILES]
    blobs = context.blobs(searched) if searched else {}
    if not (searched := [file for file in searched if any(name in blobs[file.id].text for name in names)]):
        return []
    # A pattern that begins with a literal is searched many times as fast.
    pattern = re.compile("|".join(rf"{each}(?<!\w{each})(?!\w)" for each in map(re.escape, names)))
    return [each for file in searched for each in _mentions(file, blobs[file.id], pattern, known)]


def _written_names(symbols: Sequence[Document]) -> list[str]:
    return sorted(set(filter(None, map(_written_name, symbols))))


def _written_name(symbol: Document) -> str:
    """The word that a caller writes."""
    *holders, name = symbol.qualname.split(".")
    if name in _CONSTRUCTORS and holders:
        return holders[-1]
    if name == "default" and not holders:
        return symbol.path.rpartition("/")[2].partition(".")[0]
    return name.rstrip("=")


def unparsed_files(corpus: Corpus, symbols: Sequence[Document]) -> list[Document]:
    """Those, also with syntax errors, that may name one of the symbols: the repo's own code first."""
    found: dict[str, Document] = {}
    for terms in set(map(name_terms, _written_names(symbols))):
        # A name such as `at` or `x` has no search term.
        files = (each for part in _FILES for each in corpus.having(part, terms)) if terms else corpus.files.values()
        found |= {each.path: each for each in files if each.error_lines or not _is_parsed(each)}
    wanted = (each for path, each in found.items() if not (each.skip or _PROSE_OR_DATA.search(path)))
    return sorted(
        wanted,
        key=lambda each: (
            corpus.origin_of(each.path) != "own",
            bool(_SETTINGS.search(each.path)),
            each.is_test,
            each.id,
        ),
    )


def _is_parsed(file: Document) -> bool:
    """As code: a manifest or a schema has a language too, but no references."""
    return file.partition != Partition.OTHER_FILE and file.has_language


def _mentions(file: Document, blob: Blob, pattern: re.Pattern[str], known: Container[str]) -> Iterator[Mention]:
    """The lines with a name, outside comments, its own definitions, and the symbols that the answer shows."""
    owners = blob.owners()
    for number, line in enumerate(blob.lines, 1):
        if (found := pattern.search(line)) and not _COMMENT.match(line):
            owner = owners[number]
            is_shown = (owner or file.error_lines) and symbol_id(repo_of(file.id), file.path, owner) in known
            if not is_shown and owner.rpartition(".")[2] != found[0]:
                yield Mention(file, f"{file.path}:{number}", found[0])
