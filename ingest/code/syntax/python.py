"""Python's definitions, scopes, imports and expressions."""

import re
from inspect import cleandoc

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.syntax.dialect import Dialect, Expressions, qualify
from ingest.code.syntax.nodes import children, last_child
from ingest.code.syntax.python_types import annotated_types, quoted_names
from ingest.code.syntax.recovery import Layout
from ingest.code.syntax.scopes import Definition, Scope, Slot, Term

_SPECIAL_CALLEE = re.compile(rb"super|(\w+\.)?cast")

_GROUPS = {"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list", "as_pattern_target"}
_GROUPS |= {"list_splat_pattern", "dictionary_splat_pattern", "list_splat", "parenthesized_expression"}
_PROPERTY = re.compile(r"property$|^(getter|setter|deleter)$")
_IMPLICIT_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")


class PythonExpressions(Dialect):
    expressions = Expressions(
        names=frozenset({"identifier"}),
        members={"attribute": ("object", "attribute")},
        calls={"call": "function"},
        indexes={"subscript": "value"},
        # The grammar reads `*a.b()` as `(*a).b()` in some positions.
        wrappers=frozenset({"parenthesized_expression", "await", "list_splat"}),
        literals=frozenset(
            {"string", "concatenated_string", "integer", "float", "true", "false", "list", "tuple", "set", "dictionary"}
            | {"list_comprehension", "set_comprehension", "dictionary_comprehension", "comparison_operator"}
        ),
        nothing=frozenset({"none", "ellipsis"}),
    )
    layout = Layout(
        opener=re.compile(rb":\s*(#.*)?$"),
        closer=b"",
        filler=b"pass",
        continuation=re.compile(rb"[)\]}#]|(else|elif|except|finally)\b"),
        class_header=re.compile(rb"\s*class\s+[\w\x80-\xff]+"),
        function_header=re.compile(rb"\s*(async\s+)?def\s+[\w\x80-\xff]+"),
        class_stub=b":",
        function_stub=b"():",
    )

    def head(self, node: Node) -> Chain | None:
        callee = node.child_by_field_name("function") if node.type == "call" else None
        if callee is None or not _SPECIAL_CALLEE.fullmatch(self.source, callee.start_byte, callee.end_byte):
            return None
        name = self.text(callee)
        arguments = children(node.child_by_field_name("arguments"))
        if name == "super":
            owner = self.lookup("__class__", node.start_byte)
            is_own = not arguments or self.text(arguments[0]) == owner[1:].rpartition(".")[2]
            return chains.SUPER + owner[1:] if is_own and owner[0] == chains.DEFINITION else chains.UNKNOWN
        origin = self.module.slots.get(name.partition(".")[0])
        if origin and len(arguments) == 2 and any(str(value).startswith("mtyping") for value in origin.assigned):
            values = self.types(arguments[0])
            return values[0] if len(values) == 1 else chains.UNKNOWN
        return None

    def alternatives(self, node: Node) -> list[Node] | None:
        if node.type in ("conditional_expression", "boolean_operator"):
            return [children(node)[0], children(node)[-1]]
        return children(node)[-1:] if node.type == "named_expression" else None

    def types(self, node: Node) -> list[Chain]:
        values = []
        for names, steps in annotated_types(self.text(node)):
            if names[-1:] == ("Self",) and (owner := self.scopes.at(node.start_byte)).kind == "class":
                values.append(then(chains.OWN_CLASS + owner.owner, *steps))
            else:
                head = self.lookup(names[0], node.start_byte) if names else chains.UNKNOWN
                values.append(then(head, *chains.members(*names[1:]), *steps))
        return values

    def signature(self, definition: Definition) -> str:
        node = definition.node
        colons = [child for child in node.children if child.type == ":"] if definition.kind != "field" else []
        return self.excerpt(node.start_byte, colons[-1].start_byte if colons else node.end_byte)

    def doc(self, definition: Definition) -> str:
        return self._docstring(definition.node.child_by_field_name("body"))

    def module_doc(self) -> str:
        return self._docstring(self.root)

    def _docstring(self, body: Node | None) -> str:
        for statement in children(body)[:1]:
            if statement.type == "expression_statement" and statement.children[0].type == "string":
                return cleandoc(self.string(statement.children[0])).strip()
        return ""

    def string(self, node: Node) -> str:
        return self.excerpt(node.children[0].end_byte, node.children[-1].start_byte)


class Python(PythonExpressions):
    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self._decorated: dict[int, Node] = {}
        self._values_of: dict[int, Node | None] = {}

    def on_decorated(self, node: Node) -> None:
        if definition := node.child_by_field_name("definition"):
            self._decorated[definition.id] = node

    def on_function(self, node: Node) -> None:
        extent = self._decorated.get(node.id, node)
        name = self.text(node.child_by_field_name("name"))
        decorators = [self.text(each).partition("(")[0] for each in extent.children if each.type == "decorator"]
        decorators = [text.rpartition(".")[2].strip("@ ") for text in decorators]
        qualname = self.define(name, "function", self.owner, node, extent)
        in_class = self.scope.kind == "class" and bool(self.scope.owner)
        value = chains.DEFINITION + qualname
        if in_class and any(map(_PROPERTY.search, decorators)):
            self._bind_definition(name, qualname, then(value, chains.CALL), extent).is_field = True
        else:
            self._bind_definition(name, qualname, value, extent)
        is_exposed = self.scope.kind == "module" or (in_class and self.scope.parent is self.module)
        if qualname and is_exposed and name.startswith("test") and "fixture" not in decorators:
            # A predicate such as `test_odd`, which product code may keep in a `tests.py`, returns what it finds.
            last = last_child(body) if (body := node.child_by_field_name("body")) else None
            is_predicate = not in_class and last and last.type == "return_statement" and last.named_child_count
            self.tests += [] if is_predicate and "assert" not in self.text(node) else [qualname]
        receiver = ""
        if in_class and "staticmethod" not in decorators:
            on_class = name in _IMPLICIT_CLASS_METHODS or any(text.startswith("class") for text in decorators)
            receiver = (chains.OWN_CLASS if on_class else chains.SELF) + self.scope.owner
        self._open_function(node, qualname, receiver)

    def on_lambda(self, node: Node) -> None:
        self.note_anonymous(node)
        self._open_function(node, "", "")

    def _open_function(self, node: Node, qualname: str, receiver: Chain) -> None:
        scope = self.open_scope("function", node.child_by_field_name("body") or node, qualname)
        if self.scope.kind == "class":
            self.variable(scope, "__class__").assigned.append(chains.DEFINITION + self.scope.owner)
        listed, is_method = children(node.child_by_field_name("parameters")), receiver[:1] == chains.SELF
        for place, parameter in enumerate(listed, -bool(receiver)):
            self._bind_parameter(scope, parameter, receiver, place)
            receiver = ""
        if qualname and (annotation := node.child_by_field_name("return_type")):
            # `def f(self: T) -> T` says what `Self` does.
            own = [self.text(each.child_by_field_name("type")) for each in listed[:1] if is_method]
            result = (
                chains.SELF + self.scope.owner if own == [self.text(annotation)] else Term(annotation, is_type=True)
            )
            self.shared(chains.returns_key(qualname)).declared.append(result)

    def _bind_parameter(self, scope: Scope, parameter: Node, receiver: Chain, place: int) -> None:
        target = parameter.named_children[0] if parameter.type.endswith("_parameter") else parameter
        annotation = parameter.child_by_field_name("type")
        value: Term | Chain = chains.UNKNOWN
        if target.type == "identifier":
            # An annotation does not outrank later assignments here: Python code reuses its parameters freely.
            value = receiver or (Term(annotation, is_type=True) if annotation else value)
        elif target.type.endswith("splat_pattern"):
            value = chains.LITERAL
        for name in _targets(target):
            slot = self.variable(scope, self.text(name))
            slot.assigned.append(value)
            slot.parameter = None if receiver else (scope.owner, place)
            slot.written.extend(filter(None, [parameter.child_by_field_name("value")]))

    def on_class(self, node: Node) -> None:
        extent = self._decorated.get(node.id, node)
        name = self.text(node.child_by_field_name("name"))
        qualname = self.define(name, "class", self.owner, node, extent)
        self._bind_definition(name, qualname, chains.DEFINITION + qualname, extent)
        self.open_scope("class", node.child_by_field_name("body") or node, qualname)
        for base in children(node.child_by_field_name("superclasses")):
            if base.type not in ("keyword_argument", "dictionary_splat"):
                self.shared(chains.bases_key(qualname)).assigned.append(Term(base))
            elif re.match(r"metaclass\s*=(?!.*ABCMeta)", self.text(base)):
                self.shared(chains.metaclass_key(qualname))

    def on_alias(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("left")).partition("[")[0].strip()
        if name.isidentifier() and (value := node.child_by_field_name("right")):
            qualname = self.define(name, "class", self.owner, node, node)
            self._bind_definition(name, qualname, chains.DEFINITION + qualname, node)
            self.shared(chains.alias_key(qualname)).assigned.append(Term(value, is_type=True))

    def _bind_definition(self, name: str, qualname: str, value: Term | Chain, statement: Node) -> Slot:
        slot = self._bind(name, value, statement)
        slot.holder = qualname
        return slot

    def _bind(self, name: str, value: Term | Chain | None, statement: Node, scope: Scope | None = None) -> Slot:
        scope = scope or self.scope
        if scope.outer_names.get(name) is False:
            self.rebind(name, value or chains.UNKNOWN)
            return Slot(name)
        slot = self.variable(self.module if name in scope.outer_names else scope, name)
        slot.visible_from = slot.visible_from or statement.end_byte
        if value is not None:
            slot.assigned.append(value)
        return slot

    def _bind_pattern(self, pattern: Node | None, value: Term | Chain, scope: Scope | None = None) -> None:
        for name in _targets(pattern):
            if name.type == "identifier":
                self._bind(self.text(name), value if name == pattern else chains.UNKNOWN, name, scope)
            elif slot := self._receiver_field(name):
                slot.assigned.append(value if name == pattern else chains.UNKNOWN)

    def on_assignment(self, node: Node) -> None:
        left, right = node.child_by_field_name("left"), self._assigned_value(node)
        annotation = node.child_by_field_name("type")
        for target in _targets(left):
            value: Term | Chain | None = (Term(right) if right else None) if target == left else chains.UNKNOWN
            slot = self._assign(target, value, node)
            if (
                slot
                and annotation
                and (not right or all(each.names for each in annotated_types(self.text(annotation))))
            ):
                slot.declared.append(Term(annotation, is_type=True))
        if self.scope is self.module and self.text(left) == "__all__":
            self._list_exports(right)
        if left and right and left.type == "subscript" and self.text(left.children[0]).endswith(".config"):
            self.configured.append((children(left)[-1], right))

    def _assigned_value(self, assignment: Node) -> Node | None:
        """The end of `a = b = c`, found once for the whole row of targets."""
        node: Node | None = assignment
        row = []
        while node is not None and node.type == "assignment" and node.id not in self._values_of:
            row.append(node.id)
            node = node.child_by_field_name("right")
        self._values_of.update(dict.fromkeys(row, node))
        return self._values_of[assignment.id]

    def _assign(self, target: Node, value: Term | Chain | None, statement: Node) -> Slot | None:
        if target.type == "identifier":
            name = self.text(target)
            slot = self._bind(name, value, statement)
            if self.scope is self.module or (self.scope.kind == "class" and self.scope.owner):
                slot.holder = self.define(name, "field", self.scope.owner, statement, statement)
                slot.is_field = True
                slot.assigned.extend([chains.CLASS_LEVEL] if self.scope.owner else [])
            return slot
        member = self._receiver_field(target)
        if member:
            owner, _, name = member.key.rpartition(".")
            member.holder = self.define(name, "field", owner, statement, statement, incidental=True)
            member.is_field = True
            member.assigned.extend([value] if value else [])
        return member

    def _receiver_field(self, target: Node) -> Slot | None:
        holder = target.child_by_field_name("object") if target.type == "attribute" else None
        owner = self.receiver(holder) if holder and holder.type == "identifier" else ""
        return self.shared(qualify(owner, self.text(target.child_by_field_name("attribute")))) if owner else None

    def _list_exports(self, value: Node | None) -> None:
        """`*` stands for the part of `__all__` that is computed."""
        items = children(value) if value and value.type in ("list", "tuple", "expression_list") else [value]
        names = [self.string(item) if item and item.type == "string" else "*" for item in items]
        self.settings["__all__"] = (*self.settings.get("__all__", ()), *names)

    def on_augmented(self, node: Node) -> None:
        left = node.child_by_field_name("left")
        if self.scope is self.module and self.text(left) == "__all__":
            self._list_exports(node.child_by_field_name("right"))
        elif left and left.type == "identifier":
            self._bind(self.text(left), None, node)
            self.implied.append((left, (self.text(left),)))

    def on_outer_names(self, node: Node) -> None:
        if self.scope is not self.module:
            self.scope.outer_names.update({self.text(name): node.type == "global_statement" for name in children(node)})

    def on_comprehension(self, node: Node) -> None:
        self.open_scope("block", node)
        clause = next((child for child in node.named_children if child.type == "for_in_clause"), None)
        if clause and (iterable := clause.child_by_field_name("right")):
            self.scopes.add(iterable.start_byte, iterable.end_byte, self.scope)  # evaluated outside

    def on_loop(self, node: Node) -> None:
        iterable = node.child_by_field_name("right")
        value = Term(iterable, (chains.ITERATE,)) if iterable else chains.UNKNOWN
        self._bind_pattern(node.child_by_field_name("left"), value)

    def on_walrus(self, node: Node) -> None:
        self._bind_pattern(node.child_by_field_name("name"), Term(children(node)[-1]), self.scope.outside_blocks())

    def on_with(self, node: Node) -> None:
        parts = children(node)
        statement = node.parent and node.parent.parent and node.parent.parent.parent
        method = "__aenter__" if statement and statement.children[0].type == "async" else "__enter__"
        entered = Term(parts[0], (chains.MEMBER + method, chains.CALL))
        self._bind_pattern(next(iter(children(parts[-1])), None), entered)

    def on_except(self, node: Node) -> None:
        parts = children(node)
        caught = Term(parts[0], (chains.INSTANCE,)) if parts[0].type != "tuple" else chains.UNKNOWN
        self._bind_pattern(next(iter(children(parts[-1])), None), caught)

    def on_case(self, node: Node) -> None:
        pending = [(node, False)]
        while pending:
            pattern, is_label = pending.pop()
            if pattern.type not in ("dotted_name", "identifier"):
                labelled = pattern.type in ("class_pattern", "keyword_pattern")
                pending.extend((child, labelled and not index) for index, child in enumerate(children(pattern)))
            elif not is_label and pattern.named_child_count <= 1:
                self._bind(self.text(pattern), chains.UNKNOWN, pattern)
            elif pattern.type == "dotted_name":
                self.implied.append((pattern, tuple(map(self.text, children(pattern)))))

    def on_return(self, node: Node) -> None:
        for value in children(node):
            self.returns(Term(value))

    def on_annotation(self, node: Node) -> None:
        parent = node.parent if b'"' in (text := node.text or b"") or b"'" in text else None
        if parent and parent.type not in ("type_parameter", "union_type"):
            self.implied.extend((node, names) for names in quoted_names(self.text(node)))

    def on_import(self, node: Node) -> None:
        origin = node.child_by_field_name("module_name")
        module = chains.MODULE + "".join(self.text(origin).replace("\\", "").split())
        for item in node.children_by_field_name("name"):
            alias = self.text(item.child_by_field_name("alias"))
            name = ".".join(map(self.text, children(item.child_by_field_name("name") or item)))
            imported = then(module, chains.MEMBER + name) if origin else module + name
            self.imports.append(imported)
            top = name.partition(".")[0]
            self._bind(alias or top, imported if alias or origin else module + top, node)
        if node.children[-1].type == "wildcard_import":
            self.imports.append(module)
            self.shared(chains.STARS).assigned.append(module)


def _targets(pattern: Node | None) -> list[Node]:
    targets, pending = [], [pattern] if pattern else []
    while pending:
        node = pending.pop()
        if node.type in _GROUPS:
            pending.extend(reversed(children(node)))
        elif node.type in ("identifier", "attribute"):
            targets.append(node)
    return targets
