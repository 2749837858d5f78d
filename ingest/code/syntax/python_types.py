"""Python annotations. They are read from their text, so that quoted and unquoted ones are treated alike."""

import ast
import re
from functools import lru_cache
from typing import NamedTuple

from ingest.code import chains

_MAX_LENGTH = 400  # also bounds the recursion below
_QUALIFIERS = {"Optional", "Annotated", "ClassVar", "Final", "Awaitable", "Required", "NotRequired", "InitVar"}
_SEQUENCES = {
    *("list", "List", "set", "Set", "frozenset", "FrozenSet", "deque", "Deque", "Sequence", "MutableSequence"),
    *("Iterable", "Iterator", "Collection", "Generator", "AsyncIterable", "AsyncIterator", "AsyncGenerator"),
}
_MAPPINGS = {"dict", "Dict", "defaultdict", "DefaultDict", "OrderedDict", "Mapping", "MutableMapping"}
_NOT_TYPES = re.compile(r"\b(Literal|Annotated)\[.*", re.DOTALL)
_DOTTED = re.compile(r"[^\W\d][\w.]*")


class AnnotatedType(NamedTuple):
    names: tuple[str, ...]  # a dotted name; empty for a type that says nothing
    steps: tuple[str, ...] = ()


_ANYTHING = (AnnotatedType(()),)


@lru_cache(maxsize=4096)
def annotated_types(annotation: str) -> tuple[AnnotatedType, ...]:
    if len(annotation) > _MAX_LENGTH or "\\" in annotation:
        return _ANYTHING
    try:
        return _read(ast.parse(f"({annotation})", mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _ANYTHING


def quoted_names(annotation: str) -> list[tuple[str, ...]]:
    quoted = re.findall(r"""["']([^"']+)["']""", _NOT_TYPES.sub("", annotation))
    return [tuple(name.split(".")) for text in quoted for name in _DOTTED.findall(text)]


def _read(node: ast.expr) -> tuple[AnnotatedType, ...]:
    if isinstance(node, ast.Constant):
        return annotated_types(node.value) if isinstance(node.value, str) else ()
    if isinstance(node, ast.BinOp):
        return _read(node.left) + _read(node.right)
    if isinstance(node, ast.Subscript):
        arguments = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return _generic(node.value, arguments) if arguments else _ANYTHING
    names = _dotted(node)
    if not names or names[-1] in ("Any", "object", "type", "Callable", "TypeAlias", *_QUALIFIERS):
        return _ANYTHING
    return (AnnotatedType(names, (chains.INSTANCE,)),)


def _generic(base: ast.expr, arguments: list[ast.expr]) -> tuple[AnnotatedType, ...]:
    name = "".join(_dotted(base)[-1:])
    if name == "Union":
        return tuple(each for argument in arguments for each in _read(argument))
    if name in _QUALIFIERS:
        return _read(arguments[0])
    if name in ("type", "Type"):
        return tuple(AnnotatedType(each.names, each.steps[1:]) for each in _read(arguments[0]))
    if name in _SEQUENCES or (name in ("tuple", "Tuple") and isinstance(arguments[-1], ast.Constant)):
        return tuple(AnnotatedType(each.names, (*each.steps, chains.SEQUENCE)) for each in _read(arguments[0]))
    if name in _MAPPINGS:
        return tuple(AnnotatedType(each.names, (*each.steps, chains.MAPPING)) for each in _read(arguments[-1]))
    return _read(base)


def _dotted(node: ast.expr) -> tuple[str, ...]:
    names: list[str] = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return (node.id, *reversed(names)) if isinstance(node, ast.Name) else ()
