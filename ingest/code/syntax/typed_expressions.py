"""Expressions and types in the languages that declare the types of their names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import ClassVar, TypeAlias

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.syntax.dialect import Dialect
from ingest.code.syntax.nodes import children
from ingest.code.syntax.python_types import AnnotatedType
from ingest.code.syntax.recovery import Layout
from ingest.code.syntax.scopes import Scope

BUILTIN = AnnotatedType((), (chains.LITERAL,))
_MAX_LENGTH = 300  # also bounds the recursion below
_NAME = re.compile(r"(?:global)?(?:::)?((?:[^\W\d][\w$]*(?:\s*(?:\.|::)\s*(?=\w))?)+)\s*")
_NOISE = re.compile(
    r"'\w+|@[\w.]+(?:\([^()]*\))?|\? +extends\b|\b(?:const|volatile|struct|union|enum|class|typename|final|mut|dyn|impl"
    r"|ref|readonly|scoped)\b(?=\s|$)"
)
_PRIMITIVES = """void bool boolean byte char short int long float double signed unsigned string str rune error decimal
    size_t uint ulong usize isize f32 f64 float32 float64 String"""
_PRIMITIVE = re.compile(rf"(?:{'|'.join(_PRIMITIVES.split())}|u?int\d+(?:_t)?|[iu]\d+)\b(?!\.|::)")
_UNINFORMATIVE = {
    "var",
    "auto",
    "any",
    "dynamic",
    "object",
    "interface",
    "func",
    "fn",
    "Fn",
    "FnMut",
    "FnOnce",
    "decltype",
}
_SEQUENCES = """List ArrayList LinkedList CopyOnWriteArrayList Set HashSet LinkedHashSet TreeSet SortedSet Collection
    Iterable Iterator Enumeration Queue Deque ArrayDeque BlockingQueue ConcurrentLinkedQueue Stack Vector Stream
    Optional Future CompletableFuture Supplier ThreadLocal AtomicReference WeakReference IEnumerable IAsyncEnumerable
    IList ICollection IReadOnlyList IReadOnlyCollection IQueryable Span ReadOnlySpan Vec VecDeque BTreeSet Option Result
    Mutex RwLock RefCell vector list deque set unordered_set array span queue stack optional unique_ptr shared_ptr
    MutableList MutableSet MutableCollection Sequence Array Flow"""
_SEQUENCE_NAMES = frozenset(_SEQUENCES.split())
_MAPPING = re.compile(
    r"(?:Mutable|Hash|LinkedHash|Tree|Concurrent|ConcurrentHash|BTree|Sorted)?Map|\w*Dictionary|\w*_?map"
)
_SEE_THROUGH = {"Box", "Rc", "Arc", "Pin", "Cow", "Ref", "RefMut", "MutexGuard", "Task", "ValueTask", "Nullable"}

# What an expression is made from: another one or a head, and the steps from there.
Derivation: TypeAlias = tuple[Node | Chain | None, tuple[str, ...]]
TYPE_MARK = "<"  # keeps a scope's types apart from its variables
_BARE_LOCAL = re.compile(r"v[^\t]*#\d+")


@lru_cache(maxsize=8192)
def type_name(text: str, *, has_pointers: bool = False) -> AnnotatedType:
    """With `has_pointers`, a pointer is a sequence. Otherwise it is what it points at."""
    return _read(_NOISE.sub("", text).strip(), has_pointers) if len(text) <= _MAX_LENGTH else AnnotatedType(())


def _read(text: str, has_pointers: bool) -> AnnotatedType:
    text = text.strip(" \n\t&?" if has_pointers else " \n\t&?*")
    if inner := _element(text, has_pointers):
        return _holding(_read(inner[0], has_pointers), inner[1])
    if _PRIMITIVE.match(text):
        return BUILTIN
    text = re.sub(r"<[^<>]*>(?=::)", "", text)
    named = _NAME.match(text)
    if not named or named[1] in _UNINFORMATIVE:
        return AnnotatedType(())
    names = tuple(each.strip() for each in re.split(r"\.|::", named[1]))
    rest = text[named.end() :]
    if not rest.startswith("<"):
        return AnnotatedType(names, (chains.DECLARED,))
    if not rest.endswith(">") and "+" not in rest:
        return AnnotatedType(())
    arguments = _split(rest[1 : rest.rfind(">")]) or [""]
    if names[-1] in _SEE_THROUGH:
        return _read(arguments[0], has_pointers)
    if names[-1] in _SEQUENCE_NAMES:
        return _holding(_read(arguments[0].removeprefix("Item ="), has_pointers), chains.SEQUENCE)
    if _MAPPING.fullmatch(names[-1]):
        return _holding(_read(arguments[min(1, len(arguments) - 1)], has_pointers), chains.MAPPING)
    return AnnotatedType(names, (chains.DECLARED,))


def _element(text: str, has_pointers: bool) -> tuple[str, str] | None:
    if mapped := re.match(r"map\[[^\[\]]*\](.*)", text, re.DOTALL):
        return mapped[1], chains.MAPPING
    listed = re.fullmatch(r"(?:\[[\w.]*\]|\.\.\.|(?:<-)?chan\b)(.+)|(.+)\[[, ]*\]|\[([^;]+)(?:;.*)?\]", text, re.DOTALL)
    if listed:
        return next(filter(None, listed.groups())), chains.SEQUENCE
    return (text[:-1], chains.SEQUENCE) if has_pointers and text.endswith("*") else None


def _holding(element: AnnotatedType, step: str) -> AnnotatedType:
    return AnnotatedType(element.names, (*(element.steps or (chains.UNKNOWN,)), step))


def _split(arguments: str) -> list[str]:
    parts, depth = [""], 0
    for char in arguments:
        depth += (char in "<([") - (char in ">)]")
        if char == "," and not depth:
            parts.append("")
        else:
            parts[-1] += char
    return [each.strip() for each in parts if each.strip()]


def braces(class_header: bytes, function_header: bytes, continuation: bytes = b"") -> Layout:
    return Layout(
        opener=re.compile(rb"\{\s*(//.*)?$"),
        closer=b"}",
        filler=b"",
        continuation=re.compile(rb"[)\]}{.?:|&]|(else|catch|finally|where%s)\b" % continuation),
        class_header=re.compile(class_header),
        function_header=re.compile(function_header),
        class_stub=b" {",
        function_stub=b"() {",
    )


class TypedExpressions(Dialect):
    """A subclass has a method `from_x` for each node type `x` that its expression tables do not cover."""

    has_bare_members: ClassVar[bool] = False  # whether a method's code can name its class's members without `this`
    has_pointers: ClassVar[bool] = False
    type_nodes: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self._type_mentions: list[Node] = []

    def call_mark(self, call: Node) -> str:
        """What follows the name of a method in the key under which a call finds it."""
        return ""

    def head(self, node: Node) -> Chain | None:
        return None

    def alternatives(self, node: Node) -> list[Node] | None:
        if node.type in ("ternary_expression", "conditional_expression"):
            return children(node)[1:]
        return None

    def on_type(self, node: Node) -> None:
        if not self._type_mentions or node.start_byte >= self._type_mentions[-1].end_byte:
            self._type_mentions.append(node)

    def on_ignored(self, node: Node) -> None:
        self.not_references.add(node.id)

    def class_at(self, position: int) -> str:
        scope: Scope | None = self.scopes.at(position)
        while scope is not None and scope.kind != "type":
            scope = scope.parent
        return scope.owner if scope else ""

    def lookup(self, name: str, position: int) -> Chain:
        chain = super().lookup(name, position)
        if self.has_bare_members and chain[0] == chains.GLOBAL:
            return f"{chains.INSIDE}{self.class_at(position)}|{name}"
        return chain

    def type_chain(self, names: tuple[str, ...], position: int) -> Chain:
        if self.scopes.at(position).find(TYPE_MARK + names[0], position):
            head = Dialect.lookup(self, TYPE_MARK + names[0], position)
        elif self.has_bare_members:
            head = f"{chains.TYPE}{self.class_at(position)}|{names[0]}"
        else:
            head = self.lookup(names[0], position)
        return then(head, *chains.members(*names[1:]))

    def types(self, node: Node) -> list[Chain]:
        return [self.value_of_type(self.text(node), node.start_byte)]

    def value_of_type(self, text: str, position: int) -> Chain:
        names, steps = type_name(text, has_pointers=self.has_pointers)
        return then(self.type_chain(names, position), *steps) if names else chains.SEPARATOR.join(steps or "?")

    def named_type(self, node: Node | None) -> Chain:
        """The type itself, as a base or a constructor, whatever its arguments."""
        names, _ = type_name(re.split(r"(?<=\w)\s*[<\[]", self.text(node).replace("::<", "<"))[0])
        return self.type_chain(names, node.start_byte) if names and node else chains.LITERAL

    def cast(self, node: Node, field: str = "type") -> Derivation:
        target = node.child_by_field_name(field)
        return self.types(target)[0] if target else None, ()

    def chain(self, start: Node, seen: set[int] | None = None) -> Chain:
        parts: list[str] = []
        inner: Node | Chain | None = start
        mark = ""
        while isinstance(inner, Node):
            node = inner
            if seen is not None:
                seen.add(node.id)
            inner, steps = self._derivation(node)
            parts.extend(reversed(steps))
            if mark and steps and steps[-1][0] == chains.MEMBER:
                parts[-len(steps)] += mark
            if steps:
                mark = self.call_mark(node) if steps == (chains.CALL,) and node.type in self.expressions.calls else ""
        head = inner or chains.UNKNOWN
        parts.append(head + mark if head[0] == chains.INSIDE and chains.SEPARATOR not in head else head)
        return chains.SEPARATOR.join(reversed(parts))

    def _derivation(self, node: Node) -> Derivation:
        kind, table = node.type, self.expressions
        if special := getattr(self, f"from_{kind}", None):
            made: Derivation | None = special(node)
            if made:
                return made
        if kind in self.type_nodes:
            return self.named_type(node), ()
        if kind in table.names:
            return self.lookup(self.text(node), node.start_byte), ()
        if parts := self.member_parts(node):
            return parts[0], (chains.MEMBER + parts[1],)
        if kind in table.calls:
            return node.child_by_field_name(table.calls[kind]), (chains.CALL,)
        if kind in table.indexes:
            return node.child_by_field_name(table.indexes[kind]) or children(node)[0], (chains.INDEX,)
        if kind in table.wrappers:
            return next(iter(children(node)), None), ()
        return chains.LITERAL if kind in table.literals else None, ()

    def implied_chains(self) -> Iterable[tuple[int, Chain]]:
        yield from super().implied_chains()
        yield from ((node.start_byte, self.named_type(node)) for node in self._type_mentions)

    def is_irrelevant(self, chain: Chain) -> bool:
        return super().is_irrelevant(chain) or _BARE_LOCAL.fullmatch(chain) is not None
