"""Rust's items, imports, patterns, expressions and macros."""

import re
from collections.abc import Iterable

from tree_sitter import Node, Parser

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.model import FileParse
from ingest.code.syntax import rust_macros
from ingest.code.syntax.dialect import Expressions
from ingest.code.syntax.nodes import children, first_of, last_child, of_type
from ingest.code.syntax.scopes import Scope, Slot, Term
from ingest.code.syntax.typed import Declared, Typed
from ingest.code.syntax.typed_expressions import TYPE_MARK, Derivation, braces

METHOD_MARK = "()"
# These take expressions, so the grammar may read them as calls.
_LIKE_CALLS = re.compile(
    rb"\b((?:debug_)?assert(?:_eq|_ne)?|e?print(?:ln)?|format|write(?:ln)?|panic|unreachable|bail|ensure|anyhow)!(?=\()"
)
_SAME_VALUE = {"clone", "to_owned", "as_ref", "as_mut", "as_deref", "map_err"}
_WRAPPING = re.compile(r"(?:\w+::)*(?:Box|Rc|Arc)::(?:new|pin|clone)")
_HOLDING = re.compile(r"Some|Ok|(?:\w+::)*(?:Mutex|RwLock|RefCell)::new")

_TEST_MARK = re.compile(r"#\[(?:\w+::)*(?:test|rstest|test_case|bench)\b")
_FILE = re.compile(r'#\[path\s*=\s*"([^"\t]+)"')
_SAME = ("reference_pattern", "ref_pattern", "mut_pattern")


class RustExpressions(Typed):
    type_nodes = frozenset({"type_identifier", "scoped_type_identifier", "generic_type", "generic_type_with_turbofish"})
    expressions = Expressions(
        names=frozenset({"identifier", "self"}),
        members={"field_expression": ("value", "field"), "scoped_identifier": ("path", "name")},
        calls={"call_expression": "function", "struct_expression": "name"},
        indexes={"index_expression": "value"},
        wrappers=frozenset({"parenthesized_expression", "await_expression", "generic_function"}),
        literals=frozenset({"string_literal", "raw_string_literal", "integer_literal", "boolean_literal"}),
        nothing=frozenset({"return_expression", "continue_expression", "break_expression"}),
    )
    layout = braces(
        rb"\s*(pub(\([\w :]*\))?\s+)?(struct|enum|trait)\s+\w+", rb"\s*([a-z]+(\([\w :]*\))?\s+){0,4}fn\s+\w+"
    )

    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self.file_modules: dict[str, Chain] = {}
        self._token_trees: list[Node] = []
        self._named_fields: list[tuple[Node, Node]] = []  # each with its type

    @classmethod
    def prepared(cls, source: bytes) -> bytes:
        return _LIKE_CALLS.sub(rb"\1_", source)

    @classmethod
    def unwrapped(cls, source: bytes, root: Node, parser: Parser) -> bytes:
        return rust_macros.unwrapped(source, root, parser)

    def call_mark(self, call: Node) -> str:
        return METHOD_MARK

    def alternatives(self, node: Node) -> list[Node] | None:
        if node.type == "if_expression":
            return list(filter(None, map(node.child_by_field_name, ("consequence", "alternative"))))
        if node.type == "match_expression":
            arms = children(node.child_by_field_name("body"))
            return list(filter(None, (each.child_by_field_name("value") for each in arms)))
        if node.type in ("block", "else_clause", "unsafe_block"):
            tail = last_child(node)
            return [tail] if tail and not self.source.endswith(b";", 0, tail.end_byte) else []
        return children(node) if node.type == "expression_statement" else None

    def modules_around(self, position: int) -> list[str]:
        """The inline modules, innermost first."""
        found: list[str] = []
        scope: Scope | None = self.scopes.at(position)
        while scope is not None:
            found += [scope.owner] if scope.kind == "namespace" else []
            scope = scope.parent
        return found

    def path_chain(self, names: tuple[str, ...], position: int) -> Chain:
        if names[0] == "crate":
            return then(chains.MODULE + "crate", *chains.members(*names[1:]))
        if names[0] not in ("self", "super"):
            head = self.file_modules.get(names[0]) if names[1:] else None
            return then(head, *chains.members(*names[1:])) if head else super().type_chain(names, position)
        rest = [each for each in names if each not in ("self", "super")]
        ups, around = names.count("super"), self.modules_around(position)
        head = chains.DEFINITION + around[ups] if ups < len(around) else chains.MODULE + "../" * (ups - len(around))
        return then(head, *chains.members(*rest))

    def type_chain(self, names: tuple[str, ...], position: int) -> Chain:
        slot = self.scopes.at(position).find(names[0], position)
        if slot and slot.declared_at and names[0] != "self":  # a variable does not hide a module
            return then(self.lookup(names[0], 0), *chains.members(*names[1:]))
        return self.path_chain(names, position)

    def from_scoped_identifier(self, node: Node) -> Derivation:
        path = node.child_by_field_name("path")
        name = self.text(node.child_by_field_name("name"))
        if path and path.type == "bracketed_type":
            inner = last_child(path)
            return self.named_type((inner and inner.child_by_field_name("alias")) or inner), chains.members(name)
        names = tuple(re.sub(r"(?s)::\s*<.*>|\s", "", self.text(node)).strip(":").split("::"))
        *holder, last = self.type_chain(names, node.start_byte).split(chains.SEPARATOR)
        return (chains.SEPARATOR.join(holder), (last,)) if holder else (last, ())

    def from_identifier(self, node: Node) -> Derivation | None:
        return (self.type_chain(("Self",), node.start_byte), ()) if self.text(node) == "Self" else None

    def from_call_expression(self, node: Node) -> Derivation | None:
        receiver, name = self.call_parts(node) or (None, "")
        callee = node.child_by_field_name("function")
        if callee and callee.type == "field_expression":
            return (receiver, ()) if name in _SAME_VALUE else None
        given, text = children(node.child_by_field_name("arguments")), self.text(callee)[:100]
        if len(given) == 1 and (is_held := _HOLDING.fullmatch(text) or _WRAPPING.fullmatch(text)):
            return given[0], (chains.SEQUENCE,) if is_held.re is _HOLDING else ()
        return None

    def from_macro_invocation(self, node: Node) -> Derivation:
        name = self.text(node.child_by_field_name("macro")).rpartition(":")[2]
        return self.lookup(f"{name}!", node.start_byte), (chains.CALL,)

    def from_try_expression(self, node: Node) -> Derivation:
        return children(node)[0], (chains.ITERATE,)

    def from_reference_expression(self, node: Node) -> Derivation:
        return last_child(node), ()

    def from_unary_expression(self, node: Node) -> Derivation:
        return last_child(node), ()

    def from_type_cast_expression(self, node: Node) -> Derivation:
        return self.cast(node)

    def call_parts(self, node: Node) -> tuple[Node | None, str] | None:
        if node.type in ("attribute", "macro_invocation"):
            return None, self.text(children(node)[0]).rpartition(":")[2]
        return super().call_parts(node)

    def on_tokens(self, node: Node) -> None:
        self._token_trees.extend(children(node)[1:])

    def on_fields(self, node: Node) -> None:
        """A struct's literal or pattern uses the fields that it names."""
        kind = node.child_by_field_name("name") or node.child_by_field_name("type")
        for each in children(node.child_by_field_name("body") or node):
            name = each.child_by_field_name("field") or each.child_by_field_name("name")
            name = last_child(each) if each.type == "shorthand_field_initializer" else name
            if kind and name and each.type.endswith(("field_initializer", "field_pattern")):
                self._named_fields.append((kind, name))

    def implied_chains(self) -> Iterable[tuple[int, Chain]]:
        yield from super().implied_chains()
        for kind, field in self._named_fields:
            # The fields of an enum's variant are no symbols.
            if not re.search(r"\b[A-Z]\w*::\w+$", self.text(kind)):
                yield from ((field.start_byte, then(x, chains.MEMBER + self.text(field))) for x in self.types(kind))
        while self._token_trees:
            yield from self._calls_among(self._token_trees.pop())

    def _calls_among(self, tree: Node) -> Iterable[tuple[int, Chain]]:
        """A macro's arguments are bare tokens. Rows such as `a::b(..).c(..)` among them are taken for calls."""
        chain, joint, names, depth, start = "", "", list[str](), 0, 0
        for token in tree.children:
            text = self.text(token) if token.type != "token_tree" else chr(self.source[token.start_byte])
            if token.type in ("identifier", "self", "super", "crate") and not depth:
                start = start if chain and joint in (".", "::") else token.start_byte
                if joint == ".":
                    chain = then(chain or chains.UNKNOWN, chains.MEMBER + text)
                else:
                    names = [*names, text] if joint == "::" else [text]
                    at = token.start_byte
                    chain = self.type_chain(tuple(names), at) if names[1:] else self.lookup(text, at)
            elif token.type == "token_tree" and not depth:
                self._token_trees.append(token)
                is_member = chain.rpartition(chains.SEPARATOR)[2].startswith(chains.MEMBER)
                callee = chain + METHOD_MARK * is_member if text == "(" else ""
                self.token_calls += [(token, callee)] if callee else []
                chain = callee and then(callee, chains.CALL)
            elif (text, joint) == ("<", "::") or depth:  # type arguments
                depth += text.count("<") - text.count(">")
            elif text not in (".", "::"):
                if chains.SEPARATOR + chains.CALL in chain:
                    yield start, chain
                chain = ""
            joint = text


class Rust(RustExpressions):
    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self._attributes: list[Node] = []
        self._uses: list[tuple[Slot, tuple[str, ...], int]] = []
        self._impls: list[tuple[str, Node]] = []

    def on_attribute(self, node: Node) -> None:
        if self._attributes and not self._adjoins(self._attributes[-1], node):
            self._attributes = []
        self._attributes.append(node)

    def _adjoins(self, earlier: Node, later: Node) -> bool:
        gap = self.source[earlier.end_byte : later.start_byte]
        return len(gap) < 4000 and all(line.lstrip()[:2] in (b"", b"//") for line in gap.split(b"\n"))

    def _marks(self, node: Node) -> tuple[Node | None, list[Node]]:
        """The attributes of an item, which the grammar puts beside it, and the first of them."""
        own = self._attributes if self._attributes and self._adjoins(self._attributes[-1], node) else []
        self._attributes = []
        return next(iter(own), None), own

    def on_module(self, node: Node) -> None:
        name, body = self.text(node.child_by_field_name("name")), node.child_by_field_name("body")
        first, marks = self._marks(node)
        if body is None:
            given = next(filter(None, (_FILE.match(self.text(each)) for each in marks)), None)
            inside = "".join(f"{each.rpartition('.')[2]}/" for each in reversed(self.modules_around(node.start_byte)))
            self.imports.append(module := chains.MODULE + (f"={given[1]}" if given else f"./{inside}{name}"))
            if self.scope is self.module:
                self.file_modules[name] = module
            self.variable(self.scope, name).assigned.append(module)
        elif qualname := self.define(name, "class", self.owner, node, node, first):
            self.variable(self.scope, name).assigned.append(chains.DEFINITION + qualname)
            self.open_scope("namespace", body, qualname)
            if any("cfg(test)" in self.text(each) for each in marks):
                self.note("test modules", qualname)

    def on_class(self, node: Node) -> None:
        name, body = self.text(node.child_by_field_name("name")), node.child_by_field_name("body")
        bases = [each for each in children(node.child_by_field_name("bounds")) if each.type in self.type_nodes]
        if not (owner := self.define_class(name, node, body, bases, first=self._marks(node)[0])):
            return
        if body and body.type == "ordered_field_declaration_list":
            for place, kind in enumerate(body.children_by_field_name("type")):
                self.shared(f"{owner}.{place}").declared.append(Term(kind, is_type=True))

    def on_impl(self, node: Node) -> None:
        kind, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
        named = re.search(r"\b(\w++)\s*+(?:<|$)", self.text(kind))
        owner = self.define(named[1] if named else "impl", "class", self.owner, node, node, self._marks(node)[0])
        if owner and kind:
            scope = self.open_class(owner, node, node.child_by_field_name("body"), [trait] if trait else [])
            self.variable(scope, TYPE_MARK + "Self").assigned.append(Term(kind))
            self._impls.append((owner, kind))

    def on_alias(self, node: Node) -> None:
        if target := node.child_by_field_name("type"):
            name = self.text(node.child_by_field_name("name"))
            self.define_alias(name, node, Term(target, is_type=True), first=self._marks(node)[0])
            if name == "Target" and self.scope.kind == "type":
                self.shared(chains.target_key(self.scope.owner)).assigned.append(Term(target, is_type=True))

    def on_field(self, node: Node) -> None:
        first, _ = self._marks(node)
        if not (node.parent and node.parent.parent and node.parent.parent.type == "enum_variant"):
            field = Declared(self.text(node.child_by_field_name("name")), node.child_by_field_name("type"))
            self.define_field(field, node, first=first)

    def on_variant(self, node: Node) -> None:
        slot = self.define_field(
            Declared(self.text(node.child_by_field_name("name"))), node, first=self._marks(node)[0]
        )
        made = chains.DEFINITION + self.scope.owner
        slot.assigned[:] = [made if node.child_by_field_name("body") else chains.then(made, chains.INSTANCE)]

    def on_constant(self, node: Node) -> None:
        name, kind, value = map(node.child_by_field_name, ("name", "type", "value"))
        if self.scope.outside_blocks().kind == "function":
            self.declare(self.scope, Declared(self.text(name), kind, value), 0)
        else:
            self.define_field(Declared(self.text(name), kind, value), node, first=self._marks(node)[0])
            if value:  # which is computed for those who use it, and not when the file is loaded
                self.note_anonymous(value)

    def on_macro(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("name")) + "!"
        if qualname := self.define(name, "function", self.owner, node, node, self._marks(node)[0]):
            self.variable(self.scope, name).assigned.append(chains.DEFINITION + qualname)
            self.note("macros", qualname)
            self._token_trees += filter(None, (each.child_by_field_name("right") for each in children(node)))

    def on_function(self, node: Node) -> None:
        name, (first, marks) = self.text(node.child_by_field_name("name")), self._marks(node)
        if not (qualname := self.define(name, "function", self.owner, node, node, first)):
            return
        result, listed = node.child_by_field_name("return_type"), node.child_by_field_name("parameters")
        scope = self._open(node, qualname, of_type(listed, "parameter"), Term(result, is_type=True) if result else None)
        if self.scope.kind == "type":
            self.bind_method(qualname, [METHOD_MARK])
            own = self.variable(self.scope, TYPE_MARK + "Self")
            own.assigned[:] = own.assigned or [chains.DEFINITION + self.scope.owner]
            whole = own.assigned[0]
            receiver = whole._replace(is_type=True) if isinstance(whole, Term) else chains.SELF + whole[1:]
            self.variable(scope, "self").assigned.append(receiver)
        else:
            self.bind(qualname, name).assigned.append(chains.DEFINITION + qualname)
        if result and (body := node.child_by_field_name("body")):
            self.shared(chains.returns_key(qualname)).written.append(body)
        if any(_TEST_MARK.match(self.text(each)) for each in marks):
            self.tests.append(qualname)
        self.decorators.extend(each for mark in marks for each in children(mark) if '"/' in self.text(each))

    def on_closure(self, node: Node) -> None:
        self._open(node, "", children(node.child_by_field_name("parameters")), None)

    def _open(self, node: Node, qualname: str, listed: list[Node], result: Term | None) -> Scope:
        patterns = [each.child_by_field_name("pattern") or each for each in listed]
        parameters = [
            Declared(self.text(pattern) if pattern.type == "identifier" else "_", each.child_by_field_name("type"))
            for each, pattern in zip(listed, patterns, strict=True)
        ]
        scope = self.open_function(qualname, node, parameters, result)
        for pattern in patterns:
            if pattern.type != "identifier":
                self._bind_pattern(scope, pattern, None, pattern.end_byte)
        return scope

    def type_parameters(self, node: Node) -> Iterable[tuple[str, Node | None]]:
        bounds: dict[str, list[Node]] = {}
        for each in of_type(node.child_by_field_name("type_parameters"), "type_parameter"):
            bounds[self.text(each.child_by_field_name("name"))] = children(each.child_by_field_name("bounds"))
        for each in children(first_of(node, "where_clause")):
            bounds.get(self.text(each.child_by_field_name("left")), []).extend(children(last_child(each)))
        for name, listed in bounds.items():
            yield name, next((each for each in listed if each.type in self.type_nodes), None)

    def on_let(self, node: Node) -> None:
        pattern, kind, value = map(node.child_by_field_name, ("pattern", "type", "value"))
        if pattern and pattern.type == "identifier":
            self.declare(self.scope, Declared(self.text(pattern), kind, value), node.end_byte)
        else:
            self._bind_pattern(self.scope, pattern, value and Term(value), node.end_byte)

    def on_loop(self, node: Node) -> None:
        if value := node.child_by_field_name("value"):
            element, scope = Term(value, (chains.ITERATE,)), self.open_scope("block", node)
            self._bind_pattern(scope, node.child_by_field_name("pattern"), element, value.end_byte)

    def on_match(self, node: Node) -> None:
        value = node.child_by_field_name("value")
        for arm in children(node.child_by_field_name("body")):
            for pattern in children(arm.child_by_field_name("pattern"))[:1]:
                self._bind_pattern(self.open_scope("block", arm), pattern, value and Term(value), pattern.end_byte)

    def _bind_pattern(self, scope: Scope, pattern: Node | None, value: Term | None, visible_from: int) -> None:
        pending = [(pattern, value)] if pattern else []
        while pending:
            node, held = pending.pop()
            if node.type in ("identifier", "shorthand_field_identifier"):
                if not self.text(node)[:1].isupper():
                    self.declare(scope, Declared(self.text(node)), visible_from).assigned[:] = [held or chains.UNKNOWN]
            elif not node.type.startswith("scoped"):
                if held and self.text(node.child_by_field_name("type")) in ("Some", "Ok"):
                    held = held._replace(steps=(*held.steps, chains.ITERATE))
                elif node.type not in _SAME:
                    held = None
                pending.extend((each, held) for each in children(node))

    def on_use(self, node: Node) -> None:
        pending: list[tuple[Node | None, tuple[str, ...]]] = [(node.child_by_field_name("argument") or node, ())]
        while pending:
            item, above = pending.pop()
            if item is None:
                continue
            if item.type in ("use_list", "scoped_use_list"):
                above += self._names(item.child_by_field_name("path"))
                pending.extend((each, above) for each in children(item.child_by_field_name("list") or item))
                continue
            is_crate = item.type == "extern_crate_declaration"
            field = "name" if is_crate else "path" if item.type == "use_as_clause" else ""
            own = self._names(item.child_by_field_name(field) if field else item)
            names = (*above, *own) if own != ("self",) or not above else above
            if names[-1:] == ("*",):
                self._uses.append((self.shared(chains.STARS), names[:-1], node.start_byte))
            elif names:
                name = self.text(item.child_by_field_name("alias")) or names[-1]
                self._uses.append((self.variable(self.scope, name), names, node.start_byte))

    def _names(self, path: Node | None) -> tuple[str, ...]:
        return tuple(filter(None, "".join(self.text(path).split()).split("::")))

    def finish(self, error_lines: tuple[int, ...]) -> FileParse:
        for slot, names, position in (each for each in self._uses if each[1]):
            chain = self.path_chain(names, position)
            if chain.partition(chains.SEPARATOR)[0] == chains.VARIABLE + slot.key:  # as in `use log::log`
                chain = chains.then(chains.GLOBAL + names[0], *chains.members(*names[1:]))
            if names[-2:] == (slot.key, slot.key) and slot.key in self.file_modules:
                chain = chains.then(self.file_modules[slot.key], chains.MEMBER + slot.key)
            if slot.key == chains.STARS and chain[0] == chains.GLOBAL:  # or it would be looked for among the stars
                chain = f"{chains.MODULE}:{chain[1:]}"
            slot.assigned.append(chain)
            self.imports.append(chain)
        for owner, kind in self._impls:
            self.shared(chains.part_key(owner)).assigned.append(self.named_type(kind))
        return super().finish(error_lines)

    def module_doc(self) -> str:
        return "\n".join(each[3:].decode("utf-8", "replace").strip() for each in self.lines[:40] if each[:3] == b"//!")
