"""One file's references with their lines, and its calls with their arguments. A stored parse keeps neither."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.languages import family_of, language_of
from ingest.code.parse import read_source
from ingest.code.signatures import Arguments, Signature, signature_of
from ingest.code.syntax.nodes import children, first_of

_SPREADS = ("list_splat", "dictionary_splat", "spread_element", "variadic_argument", "parameter_pack_expansion")
_STRINGS = ("string", "string_literal", "interpreted_string_literal", "raw_string_literal")
_NUMBER = re.compile(r"[1-9]\d*")  # In C, 0 is also a pointer.
_CATCHES_IMPORT = re.compile(rb"except\b[^:]*(?:ImportError|ModuleNotFoundError|AttributeError|NameError)")


class Reference(NamedTuple):
    start: int  # in bytes
    owner: str  # the symbol that it lies in, or "" for the file
    chain: Chain


class CallSite(NamedTuple):
    line: int
    owner: str
    name: str
    callee: Chain
    arguments: Arguments
    text: str  # the name and the arguments, without layout; empty among the tokens of a macro, which may mean anything
    is_on_value: bool  # `a.f()`, and not Rust's `A::f()`


def name_in(part: str) -> str:
    """The name that a chain's head or step was written with."""
    return chains.plain_name(part[1:]).rpartition("|")[2].rpartition(".")[2].partition("#")[0].lstrip("<") or part[1:]


class Usage:
    def __init__(self, path: str, text: str) -> None:
        self._family = family_of(path)
        self._reader = read_source(text, language_of(path) or "")
        self._starts = [0, *(each.end() for each in re.finditer(b"\n", self._reader.source))]
        self.references = [Reference(at, self._reader.owners.at(at), chain) for at, chain in self._reader.located]

    def find(self, name: str, start: int = 0) -> int:
        """Where a name is next written outside comments and docstrings, or else `start`."""
        word = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(name.rstrip("!").encode()))
        for found in word.finditer(self._reader.source, start):
            kinds = [each.type for each in self._around(found.start())[:3]]
            if not ("comment" in "".join(kinds) or kinds[1:] == ["string", "expression_statement"]):
                return found.start()
        return start

    def line_at(self, start: int) -> int:
        return bisect_right(self._starts, start)

    def is_assigned(self, start: int) -> bool:
        """Whether the name there is given a value."""
        return re.compile(rb"[\w$]+ *=[^=>]").match(self._reader.source, start) is not None

    def is_type(self, start: int) -> bool:
        """Whether the name there stands where TypeScript expects a type."""
        return any(each.type == "type_identifier" for each in self._around(start)[:1])

    def follows(self, start: int, text: str) -> bool:
        return self._reader.source.endswith(text.encode(), 0, start)

    def is_guarded(self, start: int) -> bool:
        """Whether the code there is prepared for a name to be missing."""
        handlers = (one for each in self._around(start) if each.type == "try_statement" for one in each.children)
        is_caught = any(each.start_byte > start and _CATCHES_IMPORT.match(each.text or b"") for each in handlers)
        return is_caught or self.follows(start, "typeof ")

    @cached_property
    def calls(self) -> list[CallSite]:
        in_macros = (self._token_call(*each) for each in self._reader.token_calls)
        return list(filter(None, [*map(self._call, self._reader.reference_nodes), *in_macros]))

    @cached_property
    def signatures(self) -> dict[str, list[Signature]]:
        """Of each function whose every definition tells it."""
        symbols, found = self._reader.symbols, {}
        for qualname in symbols.outline():
            definitions = [each for each in symbols.definitions(qualname) if each.kind != "field"]
            in_class = any(symbols.kind(each.parent) == "class" and each.kind == "function" for each in definitions)
            read = [signature_of(each, self._family, in_class=in_class) for each in definitions]
            if read and all(read):
                found[qualname] = list(filter(None, read))
        return found

    def _around(self, start: int) -> list[Node]:
        """The nodes at a byte, innermost first."""
        nodes, node = [], self._reader.root.descendant_for_byte_range(start, start + 1)
        while node:
            nodes.append(node)
            node = node.parent
        return nodes

    def _call(self, node: Node) -> CallSite | None:
        listed = node.child_by_field_name("arguments") or first_of(node, "argument_list")
        if listed is None or listed.type == "template_string" or node.has_error:
            return None
        reader = self._reader
        callee, is_called, _ = reader.chain(node).rpartition(chains.SEPARATOR + chains.CALL)
        last = callee.rpartition(chains.SEPARATOR)[2]
        name, before = name_in(last), reader.source[max(node.start_byte, listed.start_byte - 300) : listed.start_byte]
        # Some calls, such as Rust's `clone`, have the chain of what they are called on.
        is_own = last[:1] == chains.SUPER or re.search(rb"%b(?:\W*<.*>)?\W*$" % re.escape(name.encode()), before)
        if not (is_called and is_own) or last[:1] in (chains.CALL, chains.INDEX):
            return None
        function = node.child_by_field_name("function")
        return CallSite(
            line=listed.start_point[0] + 1,
            owner=reader.owners.at(node.start_byte),
            name=name,
            callee=callee,
            arguments=self._arguments(node, listed),
            text=name + "".join(reader.text(listed).split()),
            is_on_value=function is not None and not re.search(rb"::\w+(?:::<.*>)?$", before),
        )

    def _token_call(self, listed: Node, callee: Chain) -> CallSite | None:
        """None where commas do not tell the number of arguments, as with a closure or type arguments."""
        tokens = ["()" if each.type == "token_tree" else self._reader.text(each) for each in listed.children[1:-1]]
        name = name_in(callee.rpartition(chains.SEPARATOR)[2])
        before = self._reader.source[max(listed.start_byte - len(name.encode()) - 2, 0) : listed.start_byte]
        if re.search(r"[|<$#]", "".join(tokens)) or not before.endswith(name.encode()):
            return None
        count = tokens.count(",") + (tokens[-1:] not in ([], [","]))
        return CallSite(
            line=listed.start_point[0] + 1,
            owner=self._reader.owners.at(listed.start_byte),
            name=name,
            callee=callee,
            arguments=Arguments(("",) * count),
            text="",
            is_on_value=not before.endswith(f"::{name}".encode()),
        )

    def _arguments(self, call: Node, listed: Node) -> Arguments:
        given = [listed] if listed.type == "generator_expression" else children(listed)
        given = [each for each in given if each.type != "attribute_item"]
        positional, keywords = list[str](), list[str]()
        for each in (each for each in given if each.type not in _SPREADS):
            if each.type in ("keyword_argument", "argument") and (name := each.child_by_field_name("name")):
                keywords.append(self._reader.text(name))
            else:
                value = each.children[-1] if each.type == "argument" else each
                is_number = _NUMBER.fullmatch(self._reader.text(value)[:20])
                if self._family == "csharp":  # A named argument before a positional one stands in its own place.
                    positional, keywords = [*positional, *[""] * len(keywords)], []
                positional.append("string" if value.type in _STRINGS else "number" if is_number else "")
        is_spread = len(positional) + len(keywords) < len(given)
        if self._family != "go":
            return Arguments(tuple(positional), tuple(keywords), is_spread)
        # A sole argument that is a call may give several values.
        is_spread |= [each.type for each in given] == ["call_expression"]
        values = call.parent
        statement = (
            values.parent if values and values.type == "expression_list" and len(children(values)) == 1 else None
        )
        targets = (
            children(statement.child_by_field_name("left")) if statement and statement.type != "range_clause" else []
        )
        return Arguments(tuple(positional), (), is_spread, len(targets) or None)
