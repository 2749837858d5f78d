"""Compares CALLS edges with a compiler's view of the same checkout.

    python -m benchmarks.edges CHECKOUT INDEX.scip [--show N]
    python -m benchmarks.edges CHECKOUT CALLS.tsv [--show N]

An edge is a pair of a calling symbol and a function or class of the repo. SCIP has no role for a call, so its
references are taken where the syntax has one. An edge of ours is unjudged if the oracle resolves no call by that name
there. The programs in `oracles/` write the other form: for each call its path and line, the callee's name, and the path
and line of that, or no path if it lies outside the repo.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from pkgutil import resolve_name

from tree_sitter import Language, Node, Parser

from benchmarks.scip import Occurrence, read_index
from benchmarks.trees import parses_of
from ingest.code.languages import LANGUAGES, is_source, language_of
from ingest.code.model import FileParse, SymbolDef
from ingest.code.resolver import Resolver
from ingest.git.checkout import Checkout

Place = tuple[str, str]  # a path and a qualified name
Edge = tuple[Place, Place]
_CALLS = {"call": "function", "call_expression": "function", "new_expression": "constructor"}
_CALLS |= {"jsx_opening_element": "name", "jsx_self_closing_element": "name", "struct_expression": "name"}
_NAME_FIELDS = ("attribute", "property", "field", "name")
_AFTER_CALLEE = re.compile(rb"\(|!|::<| \{")
_OF_IMPL = re.compile(r"impl#\[`?(\w+)[^\]]*\](?:\[[^\]]*\])?$")  # what rust-analyzer makes of `Self`
_CONSTRUCTORS = (".constructor", ".__init__")


def called_names(path: str, source: bytes) -> Iterator[tuple[int, int, str]]:
    """Where the name of each callee stands."""
    grammar = Language(resolve_name(LANGUAGES[language_of(path) or ""].grammar)())
    pending, lines = [Parser(grammar).parse(source).root_node], source.split(b"\n")
    while pending:
        node = pending.pop()
        pending += node.named_children
        callee: Node | None = node.child_by_field_name(_CALLS[node.type]) if node.type in _CALLS else None
        callee = node.named_children[0] if node.type == "decorator" else callee
        callee = node.child_by_field_name("macro") or callee
        if node.type == "identifier" and node.parent and node.parent.type == "token_tree":  # in a macro's arguments
            callee = node if _AFTER_CALLEE.match(lines[node.end_point[0]], node.end_point[1]) else None
        while callee and callee.type in ("await_expression", "non_null_expression", "generic_function"):
            callee = callee.named_children[0]
        name = callee and next(filter(None, map(callee.child_by_field_name, _NAME_FIELDS)), callee)
        if name and not name.named_children:
            row, column = name.start_point
            units = len(lines[row][:column].decode(errors="replace").encode("utf-16-le")) // 2
            yield row, units, (name.text or b"").decode()


def around(parse: FileParse, line: int) -> list[SymbolDef]:
    """Innermost first."""
    spans = [(last - first, each) for each in parse.symbols for first, last in each.ranges if first <= line <= last]
    return [each for _, each in sorted(spans, key=lambda pair: (pair[0], -len(pair[1].qualname)))]


def definitions(root: Path, index: Mapping[str, list[Occurrence]], parses: Mapping[str, FileParse]) -> dict[str, Place]:
    """The oracle's symbols that are functions or classes of ours."""
    found = defaultdict(set)
    for path, occurrences in index.items():
        lines = (root / path).read_text(errors="replace").split("\n")
        for each in (each for each in occurrences if each.is_definition and not each.symbol.endswith(")")):
            written = lines[each.row][each.column :] if each.row < len(lines) else ""
            for symbol in around(parses[path], each.row + 1):
                name = symbol.name.removesuffix("!")
                is_named = written.startswith(name) and not written[len(name) :][:1].isalnum()
                is_variant = symbol.kind == "field" and path.endswith(".rs") and each.symbol.endswith(f"#{name}#")
                if is_named and (symbol.kind != "field" or is_variant):
                    found[each.symbol].add((path, symbol.parent if is_variant else _as_class(symbol.qualname)))
                    break
    # scip-python gives one symbol to the nested functions of different methods.
    return {symbol: min(places) for symbol, places in found.items() if len(places) == 1}


def _caller(path: str, parse: FileParse, line: int) -> Place:
    return path, next((each.qualname for each in around(parse, line) if each.kind != "field"), "")


def listed_edges(file: Path, parses: Mapping[str, FileParse]) -> tuple[set[Edge], set[str]]:
    """And the files that the compiler read."""
    edges, paths = set[Edge](), set[str]()
    for path, line, name, home, start in {tuple(row.split("\t")) for row in file.read_text().splitlines()}:
        paths.update(each for each in (path, home) if each in parses)
        named = (each for each in around(parses[home], int(start)) if each.name == name) if home in parses else ()
        if path in parses and (callee := next((each for each in named if each.kind != "field"), None)):
            edges.add((_caller(path, parses[path], int(line)), (home, callee.qualname)))
    return edges, paths


def _as_class(qualname: str) -> str:
    return qualname.rpartition(".")[0] if qualname.endswith(_CONSTRUCTORS) else qualname


def oracle_edges(
    root: Path, index: Mapping[str, list[Occurrence]], parses: Mapping[str, FileParse]
) -> tuple[set[Edge], set[tuple[Place, str]]]:
    """And each caller with the names that it calls and the oracle resolves to no function or class."""
    defined, edges, blind = definitions(root, index, parses), set[Edge](), set[tuple[Place, str]]()
    top_names = {qualname for _, qualname in defined.values()}
    in_repo = {each.symbol for occurrences in index.values() for each in occurrences if each.is_definition}
    # rust-analyzer spells a symbol in two ways if its file is part of two crates.
    crates = tuple({" ".join(each.split(" ")[:4]) for each in in_repo if each.startswith("rust-analyzer ")})

    def is_own(symbol: str) -> bool:
        return symbol in in_repo or symbol.startswith(("local ", *crates))

    for path, occurrences in index.items():
        symbols = defaultdict(list)
        for each in occurrences:
            symbols[each.row, each.column].append(_OF_IMPL.sub(r"\1#", each.symbol))
        for row, column, name in called_names(path, (root / path).read_bytes()):
            caller = _caller(path, parses[path], row + 1)
            targets = [defined[each] for each in symbols[row, column] if each in defined]
            # Through a star import, scip-python names another export than the one that is written.
            if path.endswith(".py"):
                targets = [each for each in targets if each[1].rpartition(".")[2] == name or name not in top_names]
            edges.update((caller, target) for target in targets)
            if not targets and all(map(is_own, symbols[row, column])):
                blind.add((caller, name))
    return edges, blind


def _is_unjudged(edge: Edge, blind: set[tuple[Place, str]]) -> bool:
    """The oracle has no reference for `super()`, nor for the `__call__` that calling an object runs."""
    name = edge[1][1].rpartition(".")[2]
    return name == "__call__" or (edge[0], name) in blind or (name[:1].isupper() and (edge[0], "super") in blind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("index", type=Path)
    parser.add_argument("--show", type=int, default=0, help="How many wrong and missed edges to print.")
    arguments = parser.parse_args()
    checkout = Checkout.open(arguments.checkout)
    parses = parses_of(arguments.checkout, (each.path for each in checkout.tree(checkout.commit(None))))
    if arguments.index.suffix == ".tsv":
        (truth, paths), blind = listed_edges(arguments.index, parses), set[tuple[Place, str]]()
    else:
        index = {path: each for path, each in read_index(arguments.index).items() if path in parses and is_source(path)}
        (truth, blind), paths = oracle_edges(arguments.checkout, index, parses), set(index)
    # A field's calls count for what is around it.
    fields = {(path, x.qualname): x.parent for path, each in parses.items() for x in each.symbols if x.kind == "field"}
    ours: dict[str, set[Edge]] = defaultdict(set)
    for path, file in Resolver().update(parses).items():
        for link in (each for each in file.links if each.type == "CALLS" and {path, each.target_path} <= paths):
            if (link.target_path, link.target) not in fields:
                caller = (path, fields.get((path, link.source), link.source))
                ours[link.confidence].add((caller, (link.target_path, _as_class(link.target))))
    certain, both = ours["certain"], ours["certain"] | ours["possible"]
    unjudged = {each for each in both - truth if _is_unjudged(each, blind)}
    right, wrong = certain & truth, certain - truth - unjudged
    print(
        f"{arguments.checkout.name}: {len(truth):,} edges; certain: precision {len(right) / len(right | wrong):.3f}"
        f" ({len(right) / len(certain):.3f} if the {len(certain & unjudged):,} unjudged are wrong),"
        f" recall {len(right) / len(truth):.3f}; with the {len(both - certain):,} possible:"
        f" recall {len(both & truth) / len(truth):.3f}"
    )
    for title, edges in (("wrong", wrong), ("missed", truth - both), ("only possible", (truth & both) - certain)):
        for caller, callee in random.Random(0).sample(sorted(edges), min(arguments.show, len(edges))):
            print(f"  {title}: {'::'.join(caller)} > {'::'.join(callee)}")


if __name__ == "__main__":
    main()
