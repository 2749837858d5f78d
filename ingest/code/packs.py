"""What a file's pack holds besides its text: its parse, and the search terms of the file and of each symbol."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Raw, msgpack

from graph.model.limits import MAX_FILE_BYTES
from graph.model.sources import Pack, lines_of
from graph.text.hashing import digest
from graph.text.terms import count_terms, stored_terms
from ingest.code.model import KINDS, MAX_DOC, MAX_SIGNATURE, FileParse, SymbolDef

_NAME_WEIGHT = 3
_MAX_SKIP = 200


class SearchTerms(NamedTuple):
    """The hash and the search terms of a file or a symbol."""

    text_hash: Annotated[str, Meta(max_length=64)]
    terms: dict[str, Annotated[int, Meta(gt=0, lt=256)]]


_decode_parse = msgpack.Decoder(FileParse | None).decode
_decode_words = msgpack.Decoder(list[SearchTerms] | None).decode


def make_pack(text: str, parse: FileParse | None) -> Pack:
    outline = {each.qualname: each.ranges for each in parse.symbols} if parse else {}
    return Pack(text, None, outline, Raw(msgpack.encode(parse)), Raw(msgpack.encode(_words(text, parse))))


def parse_in(pack: Pack) -> FileParse | None:
    parse: FileParse | None = _decode_parse(pack.parse)
    return parse


def words_in(pack: Pack, parse: FileParse | None) -> list[SearchTerms]:
    """The file's, and then each symbol's. A pack has none if it is old, or if its text was changed by an erasure."""
    return _decode_words(pack.words) or _words(pack.text, parse)


def checked_parse(pack: Pack) -> FileParse | None:
    """Raises ValueError if `make_pack` could not have made the pack."""
    parse, words = parse_in(pack), _decode_words(pack.words)
    symbols = parse.symbols if parse else ()
    if len(pack.text) > 2 * MAX_FILE_BYTES or len(pack.skip or "") > _MAX_SKIP:
        raise ValueError("its text, or the reason why it has none, is too long")
    if "" in pack.outline or len(pack.outline) != len(symbols) or (words and len(words) != len(symbols) + 1):
        raise ValueError("its parts have different symbols")
    if pack.outline != {each.qualname: each.ranges for each in symbols}:
        raise ValueError("its outline is not that of its parse")
    for each in symbols:
        if each.kind not in KINDS or not each.ranges or any(first > last for first, last in each.ranges):
            raise ValueError("a symbol has a bad kind or range")
        if len(each.signature) > MAX_SIGNATURE or len(each.doc) > MAX_DOC:
            raise ValueError("a signature or a doc is too long")
    if parse and len(parse.doc) > MAX_DOC:
        raise ValueError("a signature or a doc is too long")
    if parse and {*parse.tests, *parse.references, *(each.parent for each in symbols)} - {"", *pack.outline}:
        raise ValueError("a parent, test or source names no symbol")
    return parse


def weighted_terms(name: str) -> list[str]:
    """The terms of a name, repeated so that they weigh more than those of the body."""
    return list(count_terms(name)) * _NAME_WEIGHT


def _words(text: str, parse: FileParse | None) -> list[SearchTerms]:
    found = [SearchTerms(digest(text), stored_terms(count_terms(text)))]
    if parse is None:
        return found
    lines, members = lines_of(text), defaultdict(list)
    for symbol in parse.symbols:
        members[symbol.parent].append(symbol)
    for symbol in parse.symbols:
        whole = "\n".join([line for first, last in symbol.ranges for line in lines[first - 1 : last]])
        own = _class_text(lines, symbol, members[symbol.qualname]) if symbol.kind == "class" else whole
        counts = count_terms(f"{own} {symbol.parent}")
        counts.update(weighted_terms(symbol.name))
        found.append(SearchTerms(digest(whole), stored_terms(counts)))
    return found


def _class_text(lines: Sequence[str], symbol: SymbolDef, members: Sequence[SymbolDef]) -> str:
    """A class is found by its own lines and its members' names; their bodies are documents of their own."""
    inner = [member for member in members if member.kind != "field"]
    taken = {line for member in inner for first, last in member.ranges for line in range(first, last + 1)}
    own = (line for first, last in symbol.ranges for line in range(first, min(last, len(lines)) + 1))
    return "\n".join([*(lines[line - 1] for line in own if line not in taken), *(each.name for each in inner)])
