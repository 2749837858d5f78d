"""Functions and object literals that are handed to a call, and known by the name of its result."""

import re
from typing import NamedTuple

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.syntax.dialect import EACH, qualify
from ingest.code.syntax.javascript_expressions import FUNCTIONS, JavaScriptExpressions
from ingest.code.syntax.nodes import children
from ingest.code.syntax.scopes import Term

# What these return stands for the function that they are given.
_WRAPPER = re.compile(
    r"""forwardRef | memo | observer | debounce | throttle | memoize\w* | once | curry | promisify | useCallback
    | use(?:Debounce|Throttle)d?(?:Fn|Callback) | useEffectEvent | useMemoizedFn""",
    re.VERBOSE,
)
# So it is with these, outside functions.
_OUTER_WRAPPER = re.compile(r"with[A-Z]\w* | connect | cache | \w+Handler | catchAsync | defineStore", re.VERBOSE)
_SELECTOR_STORES = ("create", "createStore", "createWithEqualityFn")
_GIVE_DATA = EACH | {"reduce", "from", "then", "catch", "finally", "replace", "computed", "watch", "refine", "listen"}
_GIVE_DATA |= {"transform", "superRefine", "on", "setTimeout", "setInterval", "createServer", "lazy", "derived"}
_MAX_DEPTH = 4


class Naming(NamedTuple):
    """What a function, class or object expression is called, known from the code around it."""

    name: str
    parent: str
    extent: Node
    receiver: str = chains.UNKNOWN  # what `this` is inside


class JavaScriptWrappers(JavaScriptExpressions):
    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self.namings: dict[int, Naming] = {}
        self._wrapped: dict[int, Node | Chain] = {}  # by call, the function that its result stands for

    def name_value(self, value: Node | None, naming: Naming) -> bool:
        """Whether the value is a function or class, and so a symbol of its own."""
        value = self.unwrap(value)
        if value is not None and value.type in self.expressions.calls:
            return bool(naming.name) and self._name_arguments(value, naming)
        if value is None or not (value.type in FUNCTIONS or value.type in ("class", "object")):
            return False
        return self.namings.setdefault(value.id, naming) is naming and value.type != "object"

    def _name_arguments(self, call: Node, naming: Naming) -> bool:
        name, qualname = self._callee(call), qualify(naming.parent, naming.name)
        is_outer = self.scope.outside_blocks().kind != "function" or naming.extent.type.endswith("field_definition")
        is_wrapper = bool(_WRAPPER.fullmatch(name) or (is_outer and _OUTER_WRAPPER.fullmatch(name)))
        if name in _GIVE_DATA or not (is_outer or is_wrapper):
            return False
        given = self._given(call)
        # Any other call may run its function at once, so that is a symbol only if other files can name the result.
        is_public = "declara" not in naming.extent.type or naming.name[0].isupper() or name in _SELECTOR_STORES
        functions = [each for each in given if each.type in FUNCTIONS and call.type == "call_expression"]
        if functions and (is_wrapper or is_public):
            self._wrapped[call.id] = function = functions[0 if _WRAPPER.fullmatch(name) else -1]
            if name in _SELECTOR_STORES:  # as in `useCart.getState().add()` and `useCart(state => state.add)`
                self.shared(f"{qualname}.getState").assigned.append(chains.DEFINITION + qualname)
                state = then(chains.DEFINITION + qualname, chains.CALL)
                self.shared(chains.callback_key(qualname, "0 0")).assigned.append(state)
            return self.namings.setdefault(function.id, naming) is naming
        if is_wrapper and given and given[0].type in ("identifier", "member_expression") and not functions:
            self._wrapped[call.id] = given[0]
        options = next((each for each in given if is_outer and _holds_function(each, _MAX_DEPTH)), None)
        if options is None or self.namings.setdefault(options.id, naming) is not naming:
            return False
        if name == "createSlice":
            self.shared(f"{qualname}.actions").assigned.append(f"{chains.OBJECT}{qualname}.reducers")
        elif name == "defineStore" and self.define(naming.name, "function", naming.parent, call, naming.extent):
            self._wrapped[call.id] = chains.DEFINITION + qualname
            self.shared(chains.returns_key(qualname)).assigned.append(f"{chains.OBJECT}{qualname}.actions")
            return True
        return False

    def _callee(self, call: Node) -> str:
        """Also of `connect(a)(b)`."""
        receiver, name = self.call_parts(call) or (None, "")
        return name or ((receiver and self.call_parts(receiver)) or (None, ""))[1]

    def _given(self, call: Node) -> list[Node]:
        """Its arguments, or those of the call that is its first, as in `memo(forwardRef(f))`."""
        for _ in range(_MAX_DEPTH):
            given = list(filter(None, map(self.unwrap, children(call.child_by_field_name("arguments")))))
            is_nested = given and given[0].type == "call_expression" and self._callee(given[0]) not in _GIVE_DATA
            if not is_nested or (given[-1].type in FUNCTIONS and self._callee(call) != "memo"):
                break
            call = given[0]
        return given

    def values_of(self, term: Term | Chain) -> list[Chain]:
        values = super().values_of(term)
        call = self.unwrap(term.node) if self._wrapped and isinstance(term, Term) and not term.steps else None
        if call and (function := self._wrapped.get(call.id)):
            values.append(chains.WRAPPED + (function if isinstance(function, str) else self.chain(function)))
        return values


def _holds_function(node: Node, depth: int) -> bool:
    """Whether it is an object literal with a function among its members, or theirs."""
    members = children(node) if node.type == "object" and depth else []
    values = (each.child_by_field_name("value") or each for each in members)
    return any(each.type in (*FUNCTIONS, "method_definition") or _holds_function(each, depth - 1) for each in values)
