"""The facts that one file states: its symbols, their edges, and the contracts that it provides and consumes."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from graph.model.ids import file_id, symbol_id
from graph.model.ports import End, Ports
from graph.model.sources import Pack
from graph.snapshot.documents import Document, Partition
from graph.store.blobs import Blob
from graph.store.facts import Bundle, Content, Edge, Identity
from graph.text.path_kinds import ATTRIBUTES_FILE, origin_marks
from graph.text.terms import count_terms, plain_words, stored_terms
from ingest.code.languages import is_code, is_test_path, language_of
from ingest.code.model import FileParse, SymbolDef
from ingest.code.packs import SearchTerms, weighted_terms, words_in
from ingest.code.resolver import FileLinks
from ingest.code.testing import cases_in, is_test_code

_SUMMARY_DOC_CHARS = 240
_SUMMARY_SIGNATURE_CHARS = 120


def _add_contracts(bundle: Bundle, repo: str, path: str, ports: Ports) -> None:
    """The provider and the consumer of a contract each get a node, since neither file knows about the other."""
    taken = {each.id for each in bundle.versions}
    for end in ports.ends:
        contract = Identity("Contract", symbol_id(repo, path, end.key), end.title, file_id(repo, path))
        if contract.id in taken:
            continue
        terms = stored_terms(count_terms(f"{end.title} {end.kind}"))
        bundle.versions[contract] = Content(
            kind="contract", name=end.title, shelf=Partition.CONTRACT.value, terms=terms
        )
        is_here = end.handler is not None and end.handler[0] == path
        source = symbol_id(repo, path, end.handler[1] if end.handler and is_here else end.source)
        verb = "CONSUMES" if end.role in ("consumes", "maps") else "PROVIDES"
        bundle.edges.add(Edge(verb, source if source in taken else contract.owner, contract.id))
        if end.handler and not is_here:
            bundle.edges.add(Edge("IMPLEMENTED_BY", contract.id, symbol_id(repo, *end.handler)))


def _with_lines(ports: Ports, blob: Blob) -> Ports:
    """Fills in missing line numbers. An RPC call has none, since it is found from a chain, which has no position."""
    ends = [each.model_copy(update={"line": _line_of(each, blob)}) if not each.line else each for each in ports.ends]
    return ports.model_copy(update={"ends": ends})


def _line_of(end: End, blob: Blob) -> int:
    method = re.compile(rf"\b{re.escape(end.name.rpartition('/')[2])}(?:Async)?\b")
    ranges = blob.outline.get(end.source) or [(1, len(blob.lines))]
    numbers = [line for first, last in ranges for line in range(first, min(last, len(blob.lines)) + 1)]
    called = re.compile(rf"(?:\.|->|^\s*){method.pattern}")
    found = (line for pattern in (called, method) for line in numbers if pattern.search(blob.lines[line - 1]))
    return next(found, ranges[0][0])


class TreeFile(NamedTuple):
    """A path's content: the key of a stored blob, or why there is none."""

    blob: str | None
    skip: str | None = None

    @classmethod
    def of(cls, file: Document) -> "TreeFile":
        return cls(file.blob, None if file.blob else file.skip)


class ReadFile(NamedTuple):
    path: str
    entry: TreeFile
    pack: Pack
    parse: FileParse | None
    links: FileLinks | None


def file_identity(repo: str, path: str) -> Identity:
    return Identity("File", file_id(repo, path), posixpath.basename(path), file_id(repo, path))


def code_identity(repo: str, path: str, qualname: str) -> Identity:
    """A symbol's identity, or the file's for an empty `qualname`."""
    if not qualname:
        return file_identity(repo, path)
    return Identity("Symbol", symbol_id(repo, path, qualname), qualname, file_id(repo, path))


def code_identities(
    repo: str, paths: Iterable[str], parses: Mapping[str, FileParse]
) -> Iterator[tuple[Identity, Content]]:
    """The files and symbols that these files' bundles will hold. They are known before any link is resolved."""
    for path in paths:
        yield file_identity(repo, path), Content(kind="file", name=posixpath.basename(path), path=path)
    for path, parse in parses.items():
        cases = cases_in(path, parse)
        for each in parse.symbols:
            kind = "test" if each.qualname in cases else each.kind
            content = Content(kind=kind, name=each.name, path=path, qualname=each.qualname)
            yield code_identity(repo, path, each.qualname), content


def file_bundle(repo: str, file: ReadFile, *, bundle_hash: str) -> Bundle:
    bundle, (own_words, *words) = Bundle(), words_in(file.pack, file.parse)
    bundle.versions[file_identity(repo, file.path)] = _file_content(repo, file, own_words, bundle_hash)
    if file.parse is None or file.links is None:
        return bundle
    for symbol, its_words in zip(file.parse.symbols, words, strict=True):
        identity = code_identity(repo, file.path, symbol.qualname)
        bundle.versions[identity] = _symbol_content(file, file.links, symbol, its_words)
        parent = symbol.parent if symbol.parent in file.pack.outline else ""
        bundle.edges.add(Edge("DEFINES", symbol_id(repo, file.path, parent), identity.id))
    for link in file.links.links:
        source, target = symbol_id(repo, file.path, link.source), symbol_id(repo, link.target_path, link.target)
        bundle.edges.add(Edge(link.type, source, target, link.confidence))
    _add_ports_and_surface(bundle, repo, file, file.links)
    return bundle


def _add_ports_and_surface(bundle: Bundle, repo: str, file: ReadFile, links: FileLinks) -> None:
    content = bundle.versions[file_identity(repo, file.path)]
    if links.ports:
        content["ports_of"] = repo
        content["ports"] = _with_lines(links.ports, Blob.of(file.pack)).model_dump_json(exclude_defaults=True)
        _add_contracts(bundle, repo, file.path, links.ports)
    if links.surface and (surface := links.surface.model_dump_json(exclude_defaults=True)) != "{}":
        content["surface_of"], content["surface"] = repo, surface


def _file_content(repo: str, file: ReadFile, words: SearchTerms, bundle_hash: str) -> Content:
    is_test = is_test_path(file.path)
    partition = (
        Partition.OTHER_FILE if not is_code(file.path) else Partition.TEST_FILE if is_test else Partition.SOURCE_FILE
    )
    counts = Counter(words.terms)
    counts.update(weighted_terms(file.path))
    content = Content(
        kind="file",
        name=posixpath.basename(file.path),
        path=file.path,
        is_test=is_test,
        shelf=partition.value,
        terms=stored_terms(counts, most=3) if partition is Partition.OTHER_FILE else stored_terms(counts),
        text_hash=words.text_hash,
        bundle=bundle_hash,
    )
    if file.entry.blob:
        content["blob"] = file.entry.blob
    if skip := file.entry.skip or file.pack.skip:
        content["skip"] = skip
    if marks := origin_marks(file.path, file.pack.text):
        content["origin_marks"] = marks
        if content["name"] == ATTRIBUTES_FILE:  # so that joining repos need not load the code of each
            content["ports_of"] = repo
            content["ports"] = Ports(attributes=marks).model_dump_json(exclude_defaults=True)
    if file.parse and file.links:
        content["language"] = language_of(file.path) or ""
        content["doc"] = file.parse.doc
        content["error_lines"] = list(file.parse.error_lines)
        content["unresolved"] = file.links.unresolved.get("", 0)
    return content


def _symbol_content(file: ReadFile, links: FileLinks, symbol: SymbolDef, words: SearchTerms) -> Content:
    is_case = symbol.qualname in links.tests
    is_test = is_case or is_test_code(file.path, file.parse or FileParse(), symbol.qualname)
    return Content(
        kind="test" if is_case else symbol.kind,
        name=symbol.name,
        path=file.path,
        qualname=symbol.qualname,
        is_test=is_test,
        shelf=(Partition.TEST_SYMBOL if is_test else Partition.SYMBOL).value,
        terms=words.terms,
        summary=_summary(file.path, symbol),
        signature=symbol.signature,
        doc=symbol.doc,
        text_hash=words.text_hash,
        unresolved=links.unresolved.get(symbol.qualname, 0),
    )


def _summary(path: str, symbol: SymbolDef) -> str:
    doc = " ".join(symbol.doc.partition("\n\n")[0].split())[:_SUMMARY_DOC_CHARS]
    signature = plain_words(symbol.signature.partition(symbol.name)[2])[:_SUMMARY_SIGNATURE_CHARS]
    place = plain_words(" ".join(posixpath.splitext(path)[0].split("/")[-3:]))
    return " ".join(filter(None, [plain_words(symbol.qualname), signature.removeprefix("self").strip(), doc, place]))
