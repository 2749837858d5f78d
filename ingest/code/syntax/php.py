"""The definitions and expressions of PHP. A file's `namespace` and `use` say the full name of each class in it."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.syntax.dialect import Expressions, qualify
from ingest.code.syntax.nodes import anonymous, children, first_of, last_child, of_type
from ingest.code.syntax.recovery import is_taken_from_body
from ingest.code.syntax.scopes import Definition, Regions, Scope, Slot, Term
from ingest.code.syntax.typed import Declared, Typed
from ingest.code.syntax.typed_expressions import Derivation

_NAMES = ("name", "qualified_name", "relative_name")
_METHOD_CALLS = ("member_call_expression", "nullsafe_member_call_expression", "scoped_call_expression")
_BUILTIN = {"int", "float", "string", "bool", "true", "false", "integer", "boolean", "resource", "double"}
_VAGUE = {"mixed", "object", "callable", "array", "iterable", "list"}
_COLLECTION = re.compile(r"(?:array|list|iterable|non-empty-\w+)<(?:[^,<>]+,)?\s*([\w\\]+)>|([\w\\]+)\[\]")
_TAG = re.compile(r"@(?:phpstan-|psalm-)?(var|param|return)[ \t]+((?:[^\s<]|<[^>\n]*>)+)(?:[ \t]+(?:\.\.\.)?(\$\w+))?")
_REQUIRED = re.compile(r"""\(?\s*(?:(__DIR__|dirname\(__(?:FILE|DIR)__\))\s*\.\s*)?["']([^"'$]+)["']\s*\)?""")
_UNION = re.compile(r"[|&](?![^<>]*>)")


class PhpExpressions(Typed):
    has_bare_members = True  # so that definitions are bound as members of their namespace
    concatenation = "."
    expressions = Expressions(
        names=frozenset({"variable_name", "name"}),
        members={
            "member_access_expression": ("object", "name"),
            "nullsafe_member_access_expression": ("object", "name"),
            "scoped_property_access_expression": ("scope", "name"),
        },
        calls={},
        indexes={"subscript_expression": "object"},
        wrappers=frozenset({"parenthesized_expression", "clone_expression", "error_suppression_expression"}),
        literals=frozenset({"string", "encapsed_string", "heredoc", "nowdoc", "integer", "float", "boolean"}),
        nothing=frozenset({"null", "throw_expression"}),
    )
    layout = None  # a statement cannot be parsed apart from the file's opening tag

    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self.uses = Regions[dict[str, str]]({})  # the full name behind each alias; under "", the namespace
        self.parents: dict[str, Chain] = {}
        self.anonymous_classes: dict[int, str] = {}

    def class_named(self, name: str, position: int) -> Chain:
        owner = self.class_at(position)
        own = {"self": chains.DEFINITION + owner, "static": chains.OWN_CLASS + owner, "parent": self.parents.get(owner)}
        if name.lower() in own:
            return (owner and own[name.lower()]) or chains.UNKNOWN
        uses, (first, *rest) = self.uses.at(position), name.split("\\")
        start = "" if not first else uses.get(first.lower()) or qualify(uses.get("", ""), first)
        return chains.MODULE + ".".join(filter(None, [uses.get("") if first == "namespace" else start, *rest]))

    def function_named(self, name: str, position: int) -> Chain:
        """Or a constant. One that the namespace lacks is global."""
        uses = self.uses.at(position)
        if "\\" in name:
            return self.class_named(name, position)
        return chains.MODULE + uses[f"{name}()"] if f"{name}()" in uses else f"{chains.GLOBAL}{uses.get('', '')}|{name}"

    def named_type(self, node: Node | None) -> Chain:
        return self.class_named(self.text(node), node.start_byte) if node else chains.UNKNOWN

    def values_of_type(self, text: str, position: int) -> list[Chain]:
        """Of a declared type, or one in a doc comment. Empty if it says nothing."""
        values = []
        for each in (each.strip(" ?()") for each in _UNION.split(text)):
            if listed := _COLLECTION.fullmatch(each):
                elements = self.values_of_type(listed[1] or listed[2], position)
                values += [then(element, chains.SEQUENCE) for element in elements]
            elif each in ("static", "$this"):
                values.append(chains.SELF + self.class_at(position))
            elif each.lower() in _BUILTIN:
                values.append(chains.LITERAL)
            elif each.lower() not in ("null", "void", "never", ""):
                named = re.fullmatch(r"([\w\\]+)(?:<.*>)?", each)
                is_class = named and named[1] not in _VAGUE and not re.fullmatch(r"T(?:[A-Z]\w*)?", named[1])
                value = then(self.class_named(named[1], position), chains.INSTANCE) if named and is_class else None
                values.append(value or chains.UNKNOWN)
        return [] if values == [chains.UNKNOWN] else values

    def lookup(self, name: str, position: int) -> Chain:
        if name == "$this":
            return chains.SELF + owner if (owner := self.class_at(position)) else chains.UNKNOWN
        return super().lookup(name, position) if self.scopes.at(position).find(name, position) else chains.UNKNOWN

    def alternatives(self, node: Node) -> list[Node] | None:
        parts = children(node)
        if node.type == "conditional_expression":
            return parts[-2:]
        if node.type == "binary_expression" and self.text(node.child_by_field_name("operator")) == "??":
            return parts
        return parts[-1:] if node.type == "assignment_expression" else None

    def member_parts(self, node: Node) -> tuple[Node | None, str] | None:
        if node.type == "class_constant_access_expression":
            return node.children[0], self.text(node.children[-1])
        parts = super().member_parts(node)
        return parts and (parts[0], parts[1].removeprefix("$") if node.type.startswith("scoped") else parts[1])

    def call_parts(self, node: Node) -> tuple[Node | None, str] | None:
        if node.type in _METHOD_CALLS:
            return node.children[0], self.text(node.child_by_field_name("name"))
        if node.type in ("function_call_expression", "object_creation_expression", "attribute") and children(node):
            return None, self.text(children(node)[0])[:200].rpartition("\\")[2]
        return None

    def holes(self, string: Node) -> Iterable[tuple[int, int, Node | str | None]]:
        for each in children(string):
            if each.type not in ("string_content", "escape_sequence"):
                braced = self.source.startswith(b"{", each.start_byte - 1)
                yield each.start_byte - braced, each.end_byte + braced, each

    def _holder(self, node: Node) -> Node | Chain:
        """What stands before `::` or after `new`."""
        if node.type in (*_NAMES, "relative_scope"):
            self.not_references.add(node.id)
            return self.named_type(node)
        return node

    def _calling(self, call: Node) -> tuple[str, ...]:
        """`f(...)` only names the function."""
        return () if first_of(call.child_by_field_name("arguments"), "variadic_placeholder") else (chains.CALL,)

    def from_name(self, node: Node) -> Derivation:
        holder = node.parent
        if holder and holder.type.startswith(("scoped_", "class_constant")):
            return self.named_type(node), ()
        return self.function_named(self.text(node), node.start_byte), ()

    from_qualified_name = from_relative_name = from_relative_scope = from_name

    def from_function_call_expression(self, node: Node) -> Derivation:
        given = last_child(next(iter(children(node.child_by_field_name("arguments"))), None))
        if self.text(node.children[0]) in ("app", "resolve") and self.text(given).endswith("::class"):
            return given, (chains.INSTANCE,)  # Laravel's container
        return node.children[0], self._calling(node)

    def from_member_call_expression(self, node: Node) -> Derivation:
        name = node.child_by_field_name("name")
        if name is None or name.type != "name":
            return None, (chains.CALL,)
        return node.children[0], (chains.MEMBER + self.text(name) + chains.METHOD, *self._calling(node))

    from_nullsafe_member_call_expression = from_scoped_call_expression = from_member_call_expression

    def from_class_constant_access_expression(self, node: Node) -> Derivation | None:
        return (node.children[0], ()) if self.text(node.children[-1]) == "class" else None

    def from_object_creation_expression(self, node: Node) -> Derivation:
        made = next(iter(children(node)), None)
        if made is None or made.type == "anonymous_class":
            owner = made and self.anonymous_classes.get(made.id)
            return chains.DEFINITION + owner if owner else None, (chains.CALL,)
        return self._holder(made), (chains.CALL,)

    def from_array_creation_expression(self, node: Node) -> Derivation:
        """`[$this, 'total']` and `[Cart::class, 'total']` name a method."""
        items = [children(each) for each in children(node)]
        if list(map(len, items)) == [1, 1] and items[1][0].type in ("string", "encapsed_string"):
            holder, name = self.text(items[0][0]), self.text(items[1][0])[1:-1]
            if (holder == "$this" or holder.endswith("::class")) and name.isidentifier():
                return items[0][0], (chains.MEMBER + name + chains.METHOD,)
        return chains.LITERAL, ()


class Php(PhpExpressions):
    def scan(self, captures: dict[str, list[Node]]) -> None:
        super().scan(captures)
        self.uses.advance(len(self.source))

    def on_namespace(self, node: Node) -> None:
        self.namespace = self.text(node.child_by_field_name("name")).replace("\\", ".")
        self.uses.add(node.start_byte, len(self.source) + 1, {"": self.namespace})
        self.uses.advance(node.start_byte)

    def on_use(self, node: Node) -> None:
        prefix, group = self.text(first_of(node, "namespace_name")), node.child_by_field_name("body")
        for clause in of_type(group or node, "namespace_use_clause"):
            full = ".".join(filter(None, f"{prefix}\\{self.text(first_of(clause, *_NAMES))}".split("\\")))
            alias = self.text(clause.child_by_field_name("alias")) or full.rpartition(".")[2]
            is_class = not any(first_of(each, "function", "const") for each in (node, clause))
            self.uses.at(node.start_byte)[alias.lower() if is_class else f"{alias}()"] = full
            self.imports.append(chains.MODULE + full)

    def on_require(self, node: Node) -> None:
        written = _REQUIRED.fullmatch(self.text(last_child(node)))
        if written:
            folder = "../" if "(__DIR" in (written[1] or "") else "./"
            self.imports.append(chains.MODULE + folder + written[2].lstrip("/"))

    def on_class(self, node: Node) -> None:
        extended = children(first_of(node, "base_clause"))
        bases, body = [*extended, *children(first_of(node, "class_interface_clause"))], node.child_by_field_name("body")
        if node.type != "anonymous_class":
            owner = self.define_class(self.text(node.child_by_field_name("name")), node, body, bases)
        else:
            name = self.text(bases[0]).rpartition("\\")[2] if bases else "class"
            if owner := self.define(f"new {name}", "class", self.owner, node, node):
                self.open_class(owner, node, body, bases)
                self.anonymous_classes[node.id] = owner
        if extended:
            self.parents[owner] = self.named_type(extended[0])

    def on_traits(self, node: Node) -> None:
        """A trait's methods come before those of the parent."""
        owner = self.scope.owner
        self.shared(chains.bases_key(owner)).assigned.extend(map(self.named_type, of_type(node, *_NAMES)))
        for rule in children(first_of(node, "use_list")):
            original, last = children(rule)[0], children(rule)[-1]
            trait, name = self.member_parts(original) or (None, self.text(original))
            holder = self.named_type(trait or first_of(node, *_NAMES))
            if rule.type != "use_as_clause" or (last.type == "name" and last != original):
                own = self.text(last) if rule.type == "use_as_clause" else name
                method = then(holder, chains.MEMBER + name + chains.METHOD)
                self.shared(qualify(owner, own) + chains.METHOD).assigned.append(method)

    def _tags(self, node: Node) -> dict[str, str]:
        """The types in the doc comment above: of each variable by its name, and of the rest by the tag."""
        comment = node.prev_sibling
        text = self.text(comment) if comment and comment.type == "comment" else ""
        return {name or tag: kind for tag, kind, name in _TAG.findall(text)}

    def _declare_type(self, slot: Slot, written: Node | None, documented: str | None, position: int) -> None:
        values = self.values_of_type(self.text(written), position) or self.values_of_type(documented or "", position)
        slot.declared.extend(values)

    def on_property(self, node: Node) -> None:
        # After an error, the parser supplies a modifier to make a property of a method's variable.
        if self.text(node).lstrip().startswith("$") or is_taken_from_body(node, first_of(node, "property_element")):
            return
        for each in of_type(node, "property_element"):
            name, tags = self.text(each.child_by_field_name("name")), self._tags(node)
            slot = self._define_property(name, node, each.child_by_field_name("default_value"))
            self._declare_type(
                slot, node.child_by_field_name("type"), tags.get(name) or tags.get("var"), node.start_byte
            )

    def _define_property(self, name: str, node: Node, value: Node | None) -> Slot:
        slot = self.define_field(Declared(name.removeprefix("$")), node, owner=self.class_at(self.position))
        slot.assigned[:] = [Term(value)] if value else []
        return slot

    def on_constant(self, node: Node) -> None:
        for each in of_type(node, "const_element"):
            self.define_field(Declared(self.text(first_of(each, "name")), None, last_child(each)), node)
        if node.type == "enum_case":
            slot = self.define_field(Declared(self.text(node.child_by_field_name("name"))), node)
            slot.assigned[:] = [then(chains.DEFINITION + self.scope.owner, chains.INSTANCE)]

    def on_function(self, node: Node) -> None:
        name, is_method = self.text(node.child_by_field_name("name")), node.type == "method_declaration"
        name = "" if is_taken_from_body(node, node.child_by_field_name("name")) else name
        qualname = self.define(name, "function", self.scope.owner if is_method else "", node, node)
        tags = self._tags(node)
        self._open(node, qualname, tags, None if is_method else Scope("function"))
        if not qualname:
            return
        result = self.shared(chains.returns_key(qualname))
        self._declare_type(result, node.child_by_field_name("return_type"), tags.get("return"), node.start_byte)
        if not is_method:
            self._exports.setdefault(self.namespace, {})[name] = None
            self.shared(name).assigned.append(chains.DEFINITION + name)
            return
        self.bind_method(qualname, [chains.METHOD])
        marks = self.text(node.child_by_field_name("attributes"))
        comment = self.text(node.prev_sibling) if node.prev_sibling and node.prev_sibling.type == "comment" else ""
        is_public = self.text(first_of(node, "visibility_modifier")) in ("", "public")
        if is_public and (
            name.startswith("test") or re.search(r"[\[\\, ]Test[\],]", marks) or re.search(r"@test\b", comment)
        ):
            self.tests.append(qualname)

    def _open(self, node: Node, qualname: str, tags: dict[str, str], parent: Scope | None = None) -> Scope:
        scope = self.open_scope("function", node, qualname, parent)
        for place, parameter in enumerate(children(node.child_by_field_name("parameters"))):
            name, default = (
                self.text(parameter.child_by_field_name("name")),
                parameter.child_by_field_name("default_value"),
            )
            slot = self.declare(scope, Declared(name.lstrip("&")), 0)
            slot.parameter = qualname or anonymous(node), place
            slot.written.extend([default] if default else [])
            self._declare_type(slot, parameter.child_by_field_name("type"), tags.get(name), node.start_byte)
            if parameter.type == "variadic_parameter":
                slot.declared[:] = [then(str(each), chains.SEQUENCE) for each in slot.declared]
            elif parameter.type == "property_promotion_parameter":
                field = self._define_property(name, parameter, parameter.child_by_field_name("name"))
                field.declared.extend(slot.declared)
        return scope

    def on_closure(self, node: Node) -> None:
        scope = self._open(node, "", {})
        for each in children(first_of(node, "anonymous_function_use_clause")):
            scope.outer_names[self.text(each).lstrip("&")] = False
        listed = node.parent and node.parent.parent
        call = listed.parent if listed and listed.type == "arguments" else None
        receiver, name = (call and self.call_parts(call)) or (None, "")
        title = last_child(children(listed)[0]) if call else None
        self.groups.add(node.start_byte, node.end_byte, call if name == "group" else None)
        if call and not receiver and name in ("it", "test", "describe") and title and title.type.endswith("string"):
            self.define_block(self.text(title)[1:-1], node, call, is_case=name != "describe")

    def on_assignment(self, node: Node) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return
        holder, name = self.member_parts(left) or (None, "")
        owner = self.class_at(self.position)
        if owner and self.text(holder) in ("$this", "self", "static") and name.isidentifier():
            slot = self.shared(qualify(owner, name))
            slot.holder, slot.is_field = self.define(name, "field", owner, node, node, incidental=True), True
            slot.assigned.append(Term(right))
        elif left.type == "variable_name" and node.parent:
            tags = self._tags(node.parent)
            documented = self.values_of_type(tags.get(self.text(left)) or tags.get("var", ""), self.position)
            self._variable(left).assigned.extend(documented or [Term(right)])
        else:
            self._bind_pattern(left if left.type == "list_literal" else None, chains.UNKNOWN)

    def _variable(self, name: Node) -> Slot:
        text = self.text(name)
        outer = self.scope.find(text, self.position) if text in self.scope.outer_names else None
        return outer or self.variable(self.scope.outside_blocks(), text)

    def _bind_pattern(self, pattern: Node | None, value: Term | Chain) -> None:
        pending = [pattern] if pattern else []
        while pending:
            if (node := pending.pop()).type == "variable_name":
                self._variable(node).assigned.append(value if node == pattern else chains.UNKNOWN)
            elif node.type in ("list_literal", "by_ref"):
                pending += children(node)

    def on_loop(self, node: Node) -> None:
        if len(parts := children(node)) > 1:
            *key, value = children(parts[1]) if parts[1].type == "pair" else [parts[1]]
            self._bind_pattern(next(iter(key), None), chains.UNKNOWN)
            self._bind_pattern(value, Term(parts[0], (chains.ITERATE,)))

    def on_catch(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            self._narrow(node, name, node.child_by_field_name("type"))

    def on_narrowing(self, node: Node) -> None:
        """After `$x instanceof Cart`, $x is a Cart in that branch."""
        test, body = last_child(node.child_by_field_name("condition")), node.child_by_field_name("body")
        if test and body and self.text(test.child_by_field_name("operator")) == "instanceof":
            variable, kind = children(test)[0], children(test)[-1]
            if variable.type == "variable_name" and kind.type in _NAMES:
                self._narrow(body, variable, kind)

    def _narrow(self, block: Node, variable: Node, kind: Node | None) -> None:
        slot = self.declare(self.open_scope("block", block), Declared(self.text(variable)), 0)
        self._declare_type(slot, kind, None, self.position)

    def returns(self, value: Term | Chain) -> None:
        """Without a declared type, a function's result is whatever it returns."""
        if owner := self.scope.outside_blocks().owner:
            self.shared(chains.returns_key(owner)).assigned.append(value)

    def on_attribute(self, node: Node) -> None:
        self.decorators.append(node)
        self._type_mentions.extend(children(node)[:1])

    def on_type(self, node: Node) -> None:
        if self.text(node).lower() not in ("self", "static"):
            self._type_mentions.append(node)

    def signature(self, definition: Definition) -> str:
        is_block = definition.node.type in ("anonymous_function", "arrow_function")
        return definition.name if is_block else super().signature(definition)
