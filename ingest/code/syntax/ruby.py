"""The definitions of Ruby, with those that the class macros of Ruby, Rails and RSpec make."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.forms import VERBS
from ingest.code.syntax.dialect import EACH, qualify
from ingest.code.syntax.nodes import anonymous, children, first_of, last_child, of_type
from ingest.code.syntax.recovery import is_taken_from_body
from ingest.code.syntax.ruby_expressions import CONSTANTS, METHOD_NAME, SELF, RubyExpressions
from ingest.code.syntax.scopes import Scope, Slot, Term
from ingest.text.inflection import camel_case, singular

_ATTRIBUTES = re.compile(r"[cm]?attr(?:_reader|_writer|_accessor)?|class_attribute|attribute")
_ASSOCIATIONS = ("belongs_to", "has_one", "has_many", "has_and_belongs_to_many")
# These name methods that the framework calls.
_CALLBACKS = re.compile(r"(?:(?:prepend|append)_)?(?:before|after|around)_\w+|validates?|helper_method|rescue_from")
_SUITES = re.compile(r"[xf]?(?:describe|context|feature)|shared_(?:examples(?:_for)?|context)")
_CASES = re.compile(r"[xf]?(?:it|specify|example|scenario)|test|should")
_MEMOISED = ("let", "let!", "subject", "subject!")
_ROUTE_GROUPS = {"draw", "namespace", "scope", "resources", "resource", "member", "collection", "controller", "concern"}
_MAKES_CLASS = re.compile(r"(?:::)?(?:Struct\.new|Data\.define|Class\.new|Module\.new)\b")
_OTHER_SELF = re.compile(r"(?:instance|class|module)_(?:eval|exec)")
_SINGLETON_BODY = "<singleton>"


class Ruby(RubyExpressions):
    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self._made_classes: dict[int, str] = {}  # by the call that makes each
        self._module_functions: set[str] = set()  # modules whose further methods are their own too
        self._mixins: dict[str, list[Chain]] = {}
        self._callbacks: list[tuple[int, Chain]] = []

    def scan(self, captures: dict[str, list[Node]]) -> None:
        super().scan(captures)
        self.nesting.advance(len(self.source))
        for owner, mixins in self._mixins.items():  # the last one that is included is searched first
            self.shared(chains.bases_key(owner)).assigned[:0] = reversed(mixins)

    def implied_chains(self) -> Iterable[tuple[int, Chain]]:
        return self._callbacks

    @property
    def _nesting(self) -> tuple[str, ...]:
        return self.nesting.advance(self.position)

    @property
    def _class(self) -> str:
        own = self.self_at(self.position)
        return own[1:] if own[0] in (chains.SELF, chains.OWN_CLASS) else ""

    def _open(self, kind: str, node: Node, own: Chain, owner: str = "", *, is_closed: bool = False) -> Scope:
        """A method or a class sees none of the variables around it."""
        scope = self.open_scope(kind, node, owner, Scope("function") if is_closed else None)
        scope.slots[SELF] = Slot(SELF, assigned=[own])
        return scope

    def on_class(self, node: Node) -> None:
        named, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        base = last_child(node.child_by_field_name("superclass"))
        self.ignore(named)
        qualname = self._qualified(named)
        inner = children(body)
        # Every file of a library opens its modules again, only to put a class there.
        is_namespace = inner and not base and all(each.type in ("class", "module") for each in inner)
        if is_namespace or self._define_class(qualname, node, base):
            self.note("namespaces", qualname)
            self.nesting.add(body.start_byte if body else node.end_byte, node.end_byte, (*self._nesting, qualname))
            self._open("type", body or named or node, chains.OWN_CLASS + qualname, qualname, is_closed=True)
        if node.type == "module" and not is_namespace:
            self.note("mixins", qualname)

    def _qualified(self, name: Node | None) -> str:
        written = "".join(self.text(name).split()).replace("::", ".")
        return written[1:] if written.startswith(".") else qualify("".join(self._nesting[-1:]), written)

    def _define_class(self, qualname: str, node: Node, base: Node | None) -> bool:
        parent, _, name = qualname.rpartition(".")
        if not self.define(name, "class", parent, node, node):
            return False
        self.note("constants", qualname)
        self.shared(qualname).assigned.append(chains.DEFINITION + qualname)
        self.shared(chains.part_key(qualname)).assigned[:] = [self.constant(qualname, ())]
        if base:
            self.shared(chains.bases_key(qualname)).assigned.append(self.base(base, self._nesting))
            self._define_members(qualname, base)
        return True

    def _define_members(self, owner: str, maker: Node) -> None:
        if maker.type == "call" and self.text(maker.child_by_field_name("method")) in ("new", "define"):
            for each in of_type(maker.child_by_field_name("arguments"), "simple_symbol"):
                self._define_method(self.symbol(each), owner, each, each, ("", "="), chains.UNKNOWN)

    def on_singleton_class(self, node: Node) -> None:
        is_own = self.text(node.child_by_field_name("value")) == SELF and self._class
        scope = self._open("type", node, chains.OWN_CLASS + self._class if is_own else chains.UNKNOWN, self._class)
        scope.slots[_SINGLETON_BODY] = Slot(_SINGLETON_BODY)

    @property
    def _mark(self) -> str:
        """Of the methods that are defined here."""
        return chains.SINGLETON if _SINGLETON_BODY in self.scope.slots else ""

    def _define_method(
        self, name: str, owner: str, node: Node, extent: Node, endings: Iterable[str], result: Chain = ""
    ) -> str:
        """Binds it under its name with each ending, such as `=` or a mark."""
        if qualname := self.define(name, "function", owner, node, extent, owns=not result):
            for ending in endings:
                self.shared(qualname + ending).assigned.append(chains.DEFINITION + qualname)
            self.shared(chains.returns_key(qualname)).assigned.extend([result] if result else [])
        return qualname

    def on_method(self, node: Node) -> None:
        named, holder = node.child_by_field_name("name"), node.child_by_field_name("object")
        name, owner = "" if is_taken_from_body(node, named) else self.text(named), self._class
        self.ignore(named)
        if holder and holder.type != SELF and self.text(holder) != owner.rpartition(".")[2]:
            owner = ""
        mark = chains.SINGLETON if holder else self._mark
        if owner:
            endings = ("", chains.SINGLETON) if owner in self._module_functions else (mark,)
            qualname = self._define_method(name, owner, node, node, endings)
            own = (chains.OWN_CLASS if mark else chains.SELF) + owner
            scope = self._open("function", node, own, qualname, is_closed=True)
            self.tests.extend([qualname] if qualname and name.startswith("test_") and not mark else [])
        else:
            qualname = self._define_method(name, self.owner, node, node, ("",))
            scope = self.open_scope("function", node, qualname, Scope("function") if not self.owner else None)
            if self.owner and qualname:  # a helper among tests
                self.scope.slots[name] = self.shared(qualname)
                self.shared(qualname).holder = qualname
            elif qualname and not holder:
                self.note("functions", qualname)
        scope.slots[METHOD_NAME] = Slot(name)
        self._bind_parameters(scope, node)
        if qualname and (body := node.child_by_field_name("body")):
            self.shared(chains.returns_key(qualname)).assigned.append(Term(body))

    def _bind_parameters(self, scope: Scope, node: Node) -> list[Slot]:
        slots = []
        for place, parameter in enumerate(children(node.child_by_field_name("parameters"))):
            for name in self._names(parameter.child_by_field_name("name") or parameter):
                slot = scope.slots[self.text(name)] = self.local(self.text(name))
                slot.assigned.append(chains.UNKNOWN)
                slot.parameter = scope.owner or anonymous(node), place
                slot.written.extend(parameter.children_by_field_name("value"))
                slots.append(slot)
        return slots

    def _names(self, pattern: Node) -> Iterator[Node]:
        pending = [pattern]
        while pending:
            node = pending.pop()
            if node.type == "identifier" or (node.type == "hash_key_symbol" and not node.next_named_sibling):
                self.not_references.add(node.id)
                yield node
            elif node.type not in ("call", "element_reference", "variable_reference_pattern"):
                pending += children(node)

    def on_alias(self, node: Node) -> None:
        self.ignore(node)
        self._alias(*(self.text(each).lstrip(":") for each in children(node)[:2]))

    def _alias(self, name: str, original: str = "") -> None:
        if self._class and original:
            own = (chains.OWN_CLASS if self._mark else chains.SELF) + self._class
            key = qualify(self._class, original) + self._mark
            # The method as it is now: the name may be defined again further down.
            known = list(self._shared[key].assigned) if key in self._shared else [then(own, chains.MEMBER + original)]
            self.shared(qualify(self._class, name) + self._mark).assigned.extend(known)

    def on_assignment(self, node: Node) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return
        operator = self.text(node.child_by_field_name("operator")) or "="
        value: Term | Chain = Term(right) if operator in ("=", "||=") else chains.UNKNOWN
        if left.type in CONSTANTS:
            self._assign_constant(left, right, node)
        elif left.type == "left_assignment_list":
            for each in children(left):
                self._assign(each if each.type != "rest_assignment" else last_child(each), chains.UNKNOWN, node)
        elif operator == "+=" and left.type == "identifier":
            self.on_appended(node)
        else:
            self._assign(left, value, node)
            if self.text(left) == "self.table_name" and self._class:
                self.shared(qualify(self._class, "table_name=")).written.append(right)

    def _assign_constant(self, left: Node, right: Node, statement: Node) -> None:
        self.ignore(left)
        qualname = self._qualified(left)
        block = right.child_by_field_name("block")
        has_methods = block and first_of(block.child_by_field_name("body"), "method", "singleton_method")
        if right.type == "call" and (has_methods or _MAKES_CLASS.match(self.text(right))):
            given = children(right.child_by_field_name("arguments"))
            base = next(iter(given), None) if self.text(right).startswith("Class") else right
            if self._define_class(qualname, statement, base):
                self._made_classes[right.id] = qualname
        elif self.define(qualname.rpartition(".")[2], "field", qualname.rpartition(".")[0], statement, statement):
            self.note("constants", qualname)
            slot = self.shared(qualname)
            slot.holder, slot.is_field = qualname, True
            slot.assigned.append(Term(right))

    def _assign(self, target: Node | None, value: Term | Chain, statement: Node) -> None:
        name = self.text(target)
        if target is None or target.type in ("call", "element_reference"):
            self.targets.update([target.id] if target else [])
        elif name.startswith("@") and self._class:
            slot = self.shared(qualify(self._class, name))
            slot.holder = self.define(name, "field", self._class, statement, statement, incidental=True)
            slot.is_field = True
            slot.assigned.append(value)
        elif name.startswith("@"):  # a test's setup shares it with the tests beside it
            self.variable(self.scope.parent or self.scope, name).assigned.append(value)
        else:
            for each in self._names(target):
                self._local(self.text(each)).assigned.append(value)

    def _local(self, name: str) -> Slot:
        slot = self.scope.find(name, self.position)
        if slot is None or slot.holder or slot.visible_from < 0:
            slot = self.scope.slots[name] = self.local(name)
            slot.declared_at = self.position
        return slot

    def on_loop(self, node: Node) -> None:
        iterable = last_child(node.child_by_field_name("value"))
        pattern = node.child_by_field_name("pattern")
        is_one = iterable and pattern and pattern.type == "identifier"
        self._assign(pattern, Term(iterable, (chains.ITERATE,)) if is_one and iterable else chains.UNKNOWN, node)

    def on_rescue(self, node: Node) -> None:
        if variable := last_child(node.child_by_field_name("variable")):
            caught = children(node.child_by_field_name("exceptions"))
            for each in caught:
                self._assign(variable, Term(each, (chains.INSTANCE,)), node)
            if not caught:
                self._assign(variable, chains.UNKNOWN, node)

    def on_pattern(self, node: Node) -> None:
        self._assign(node.child_by_field_name("pattern"), chains.UNKNOWN, node)

    def on_return(self, node: Node) -> None:
        if (owner := self.scope.outside_blocks().owner) and (value := last_child(last_child(node))):
            self.shared(chains.returns_key(owner)).assigned.append(Term(value))

    def on_command(self, node: Node) -> None:
        """A call without a receiver, which may be a declaration."""
        name, given = (
            self.text(node.child_by_field_name("method") or node),
            children(node.child_by_field_name("arguments")),
        )
        if name in ("require", "require_relative", "load", "autoload") and given:
            if path := self.symbol(given[-1]):
                self.imports.append(chains.MODULE + ("./" if name == "require_relative" else "") + path)
        elif self._class and self.scope.outside_blocks().kind == "type":
            self._macro(name, node, given)

    def _macro(self, name: str, call: Node, given: list[Node]) -> None:
        owner, mark, options = self._class, self._mark, self.options(call)
        names = [(each, self.symbol(each)) for each in given if self.symbol(each)]
        if name == "extend" or (name == "include" and mark):
            extended = (
                chains.DEFINITION + owner if each.type == SELF else self.base(each, self._nesting) for each in given
            )
            self.shared(chains.extended_key(owner)).assigned.extend(extended)
        elif name in ("include", "prepend"):
            self._mixins.setdefault(owner, []).extend(self.base(each, self._nesting) for each in reversed(given))
        elif name == "alias_method" and len(names) == 2:
            self._alias(names[0][1], names[1][1])
        elif name == "module_function":
            self._module_functions.update([] if names else [owner])
            for _, each in names:
                self.shared(qualify(owner, each) + chains.SINGLETON).assigned.append(
                    chains.VARIABLE + qualify(owner, each)
                )
        elif _ATTRIBUTES.fullmatch(name):
            marks = ("", chains.SINGLETON) if name[0] in "cm" else (mark,)
            for node, each in names[:1] if name == "attribute" else names:
                result = then(chains.SELF + owner, f"{chains.MEMBER}@{each}")
                uses = {"attr_reader": [""], "attr_writer": ["="]}.get(name, ["", "="])
                self._define_method(each, owner, call, node, [a + b for a in uses for b in marks], result)
        elif name in _ASSOCIATIONS and names:
            self._associate(name, call, names[0][1], options)
        elif name in ("delegate", "def_delegators", "def_delegator"):
            self._delegate(name, call, names, options)
        elif name in ("scope", "define_method") and names:
            result = self._define_method(
                names[0][1], owner, call, call, [chains.SINGLETON if name == "scope" else mark]
            )
            if result and name == "scope":
                relation = then(chains.DEFINITION + owner, chains.INSTANCE, chains.SEQUENCE)
                self.shared(chains.returns_key(result)).assigned.append(relation)
        elif _CALLBACKS.fullmatch(name):
            methods = [] if name in ("validates", "rescue_from") else [each for _, each in names]
            methods += filter(None, (self.symbol(options.get(key)) for key in ("if", "unless", "with")))
            calls = (then(chains.SELF + owner, chains.MEMBER + each, chains.CALL) for each in methods)
            self._callbacks += ((call.start_byte, each) for each in calls)

    def _associate(self, macro: str, call: Node, name: str, options: dict[str, Node | None]) -> None:
        is_many = macro.endswith("many")
        written = self.symbol(options.get("class_name")) or camel_case(singular(name) if is_many else name)
        held = then(self.constant(written, self._nesting), chains.INSTANCE)
        result = chains.UNKNOWN if "polymorphic" in options else then(held, chains.SEQUENCE) if is_many else held
        self._define_method(name, self._class, call, call, ("", "="), result)

    def _delegate(self, macro: str, call: Node, names: list[tuple[Node, str]], options: dict[str, Node | None]) -> None:
        target = self.symbol(options.get("to")) if macro == "delegate" else "".join(each for _, each in names[:1])
        own = (chains.OWN_CLASS if self._mark else chains.SELF) + self._class
        holder = then(own, chains.MEMBER + target, *(() if target.startswith("@") else (chains.CALL,)))
        methods = names[macro != "delegate" :] if target and "prefix" not in options else []
        for node, name in methods[:1] if macro == "def_delegator" else methods:
            forwarded = then(holder, chains.MEMBER + name, chains.CALL)
            own_name = methods[-1][1] if macro == "def_delegator" else name
            if qualname := self._define_method(own_name, self._class, call, node, [self._mark], forwarded):
                self.owners.add(node.start_byte, node.end_byte, qualname)
                self._callbacks.append((node.start_byte, forwarded))

    def on_block(self, node: Node) -> None:
        call = node.parent or node
        receiver, name = self.call_parts(call) or (None, "")
        own = self.self_at(node.start_byte)
        if made := self._made_classes.get(call.id):
            self._open("type", node, chains.OWN_CLASS + made, made)
            return
        if _OTHER_SELF.fullmatch(name) or (name == "new" and _MAKES_CLASS.match(self.text(call))):
            own = chains.UNKNOWN
        elif self.scope.kind == "type" and self._class and call.type == "call" and not receiver:
            # A framework runs the block of a callback, a route or a test on an instance.
            own = own if name in ("included", "class_methods", "scope") or self._mark else chains.SELF + self._class
        if call.type == "lambda" or name in ("lambda", "proc"):
            self.note_anonymous(node)
        scope = self._open("block", node, own)
        parameters = self._bind_parameters(scope, call if call.type == "lambda" else node)
        if name == "class_methods" or self._mark:
            scope.slots[_SINGLETON_BODY] = Slot(_SINGLETON_BODY)
        if parameters and receiver and (name in EACH or name in ("tap", "then")):
            parameters[0].assigned[:] = [Term(receiver, (chains.ITERATE,) if name in EACH else ())]
        if name in _ROUTE_GROUPS and (name == "draw" or not receiver):
            self.groups.add(node.start_byte, node.end_byte, call)
        elif name in VERBS:
            self.groups.add(node.start_byte, node.end_byte, None)
        if (not receiver or self.text(receiver) == "RSpec") and METHOD_NAME not in self.scope.outside_blocks().slots:
            self._test_block(name, call, node, scope)

    def _test_block(self, name: str, call: Node, block: Node, scope: Scope) -> None:
        given, body = children(call.child_by_field_name("arguments")), block.child_by_field_name("body")
        if name in _MEMOISED:
            for each in {*map(self.symbol, given[:1]), *(["subject"] if name.startswith("subject") else [])}:
                self._memoise(self.scope, each, Term(body) if body else chains.UNKNOWN)
        elif (is_case := bool(_CASES.fullmatch(name))) or _SUITES.fullmatch(name):
            # Pairs are tags, and so are symbols after the title.
            named = [*given[:1], *(each for each in given[1:] if each.type != "simple_symbol")]
            titles = [self._title(each) for each in named if each.type != "pair"]
            self.define_block(" ".join(titles[:2]) or self.text(body), block, call, is_case=is_case)
            if given and given[0].type in CONSTANTS and not is_case:
                self._memoise(scope, "described_class", Term(given[0]))
                self._memoise(scope, "subject", Term(given[0], (chains.INSTANCE,)))

    def _title(self, node: Node) -> str:
        parts = children(node) if node.type == "chained_string" else [node]
        return "".join(self.symbol(each) or self.text(each).strip("\"'") for each in parts)

    def _memoise(self, scope: Scope, name: str, value: Term | Chain) -> None:
        """It is a method, so assigning to its name makes a new variable."""
        slot = scope.slots[name] = self.local(name)
        slot.assigned.append(value)
        slot.visible_from = -1
