"""What a function takes, read from its definition, and whether a call's arguments fit that."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple

from tree_sitter import Node

from graph.text.phrasing import counted
from ingest.code.syntax.c import declarator_of
from ingest.code.syntax.nodes import children, first_of, of_type
from ingest.code.syntax.scopes import Definition

# `rest` takes all further positional arguments, and `options` all further keywords.
Passing = Literal["position", "either", "keyword", "rest", "options"]

# Python's decorators that leave a function's parameters as they are.
_TRANSPARENT = re.compile(
    r"(?:static|class|abstract)method|overload|override|final|(?:lru_)?cache|(?:async)?contextmanager|deprecated"
)
_OVERRIDE_MARK = re.compile(r"\b[oO]verride\b")
_ABSTRACT = re.compile(r"\babstract(?:method)?\b(?!\s*[:,)?=])|\)\s*(?:const\s*)?=\s*0")
_JSDOC_OPTIONAL = re.compile(r"@param +(?:\{.*\} +)?\[([\w$]+)[\]=]")
_OF_STRINGS = re.compile(r"(?:&(?:'\w+ )?|const )?(?:str|string|String|std::string|char)\s*[&*]?")
_OF_NUMBERS = re.compile(r"u?int\d*(?:_t)?|[iuf]\d+|[iu]size|size_t|float\d*|double|long|short|number|Integer|Long")


class Parameter(NamedTuple):
    name: str
    type: str = ""
    is_optional: bool = False
    passing: Passing = "position"


class Arguments(NamedTuple):
    positional: tuple[str, ...]  # for each, "string" or "number" if it is such a literal
    keywords: tuple[str, ...] = ()
    is_spread: bool = False  # it passes more than can be counted
    results: int | None = None  # how many of Go's results it assigns


class Signature(NamedTuple):
    parameters: tuple[Parameter, ...]
    # What a call on an object fills the first parameter with.
    receiver: Literal["", "instance", "class"] = ""
    decorators: tuple[str, ...] = ()  # those that may change how it is called
    results: int | None = None
    is_abstract: bool = False
    says_override: bool = False

    @property
    def positional(self) -> list[Parameter]:
        return [each for each in self.parameters if each.passing in ("position", "either")]

    def has(self, passing: Passing) -> bool:
        return any(each.passing == passing for each in self.parameters)

    def bound(self) -> "Signature":
        """As a call on an object sees it."""
        return self._replace(parameters=self.parameters[1:], receiver="") if self.receiver and self.positional else self

    def misfit(self, given: Arguments) -> str | None:
        """Why the arguments do not fit, as what the call does."""
        positional, count = self.positional, len(given.positional)
        if count > len(positional) and not self.has("rest"):
            return f"passes {counted(count, 'argument')}, but it takes {len(positional)}"
        named = {each.name for each in self.parameters if each.passing in ("either", "keyword")}
        for name in given.keywords:
            if name not in named and not self.has("options"):
                return f"passes `{name}`, which it does not take"
            if name in named and name in (each.name for each in positional[:count]):
                return f"passes `{name}` twice"
        unfilled = [*positional[count:], *(each for each in self.parameters if each.passing == "keyword")]
        lacking = [each for each in unfilled if not each.is_optional and each.name not in given.keywords]
        if lacking and not given.is_spread:
            names = ", ".join(f"`{each.name or each.type}`" for each in lacking)
            return f"passes nothing for {names}"
        for parameter, literal in zip(positional, given.positional, strict=False):
            if literal and (_OF_NUMBERS if literal == "string" else _OF_STRINGS).fullmatch(parameter.type):
                return f"passes a {literal} for `{parameter.name}`, of type {parameter.type}"
        if None not in (self.results, given.results) and self.results != given.results:
            return f"assigns {counted(given.results or 0, 'result')}, but it returns {self.results}"
        return None


def signature_of(definition: Definition, family: str, *, in_class: bool) -> Signature | None:
    """None if the definition does not tell. A class has one if its header or its fields make a constructor."""
    read = _READERS.get(family)
    if read is None or definition.node.has_error or not (signature := read(definition, in_class)):
        return None
    body = definition.node.child_by_field_name("body")
    head = _text(definition.extent, until=body)
    is_bodiless = (
        in_class and body is None and family != "c" and not re.search(r"\b(?:native|extern|partial)\b|\?", head)
    )
    return signature._replace(
        is_abstract=signature.is_abstract or is_bodiless or bool(_ABSTRACT.search(head)),
        says_override=bool(_OVERRIDE_MARK.search(head)),
    )


def _text(node: Node | None, *, until: Node | None = None) -> str:
    data = (node.text or b"")[: until.start_byte - node.start_byte if until else None] if node else b""
    return data.decode(errors="replace")


def _field(node: Node, *names: str) -> str:
    return _text(next(filter(None, map(node.child_by_field_name, names)), None)).lstrip(": ")


def _python(definition: Definition, in_class: bool) -> Signature | None:
    marks = [
        _text(each).partition("(")[0].rpartition(".")[2].strip("@ ") for each in of_type(definition.extent, "decorator")
    ]
    node = definition.node
    if node.type == "class_definition":
        return _python_record(definition, marks)
    if node.type != "function_definition":
        return None
    parameters: list[Parameter] = []
    passing: Passing = "either"
    for each in children(node.child_by_field_name("parameters")):
        name = _text(each.named_children[0] if each.type.endswith("_parameter") else each)
        if name == "/":
            parameters = [one._replace(passing="position") for one in parameters]
        elif name.startswith("*"):
            parameters += [Parameter(name, "", True, "options" if name[1] == "*" else "rest")] if name[1:] else []
            passing = "keyword"
        else:
            parameters.append(Parameter(name, _field(each, "type"), "default" in each.type, passing))
    is_of_class = "classmethod" in marks or definition.name in ("__new__", "__class_getitem__")
    statements = children(node.child_by_field_name("body"))
    return Signature(
        tuple(parameters),
        "" if not in_class or "staticmethod" in marks else "class" if is_of_class else "instance",
        tuple(each for each in marks if not _TRANSPARENT.fullmatch(each)),
        is_abstract=0 < len(statements) <= 2 and _text(statements[-1]).startswith("raise NotImplementedError"),
    )


def _python_record(definition: Definition, marks: list[str]) -> Signature | None:
    """The constructor of a dataclass without bases, or of a NamedTuple."""
    bases = _field(definition.node, "superclasses").strip("()").rpartition(".")[2]
    is_record = bases == "NamedTuple" or (marks == ["dataclass"] and not bases)
    if not is_record or re.search(r"init\s*=\s*False|KW_ONLY", _text(definition.extent)):
        return None
    parameters = []
    for statement in children(definition.node.child_by_field_name("body")):
        if (each := first_of(statement, "assignment")) and (kind := _field(each, "type")) and "ClassVar" not in kind:
            value = _field(each, "right")
            has_default = bool(value) and (not re.match(r"(?:\w+\.)?field\(", value) or "default" in value)
            parameters.append(Parameter(_field(each, "left"), kind, has_default, "either"))
    return Signature(tuple(parameters))


def _script(definition: Definition, _: bool) -> Signature | None:
    node = definition.node
    listed, single = node.child_by_field_name("parameters"), node.child_by_field_name("parameter")
    if not (listed or single):
        return None
    body, parameters = _field(node, "body"), []
    bracketed = _JSDOC_OPTIONAL.findall(_comment_above(node))
    # TypeScript requires a parameter that is not marked, whatever the function does with it.
    is_typed = any(_field(each, "type") for each in children(listed)) or bool(_field(node, "return_type"))
    for each in [single] if single else children(listed):
        pattern = each.child_by_field_name("pattern") or each.child_by_field_name("left") or each
        name, kind = _text(pattern), _field(each, "type")
        is_optional = each.type in ("optional_parameter", "assignment_pattern") or bool(_field(each, "value"))
        if pattern.type == "rest_pattern":
            parameters.append(Parameter(name, "", True, "rest"))
        elif name != "this":
            is_tested = not is_typed and (name in bracketed or _is_tested(name, body))
            parameters.append(
                Parameter(" ".join(name.split())[:40], kind, is_optional or is_tested or "void" in kind.split())
            )
    return Signature((*parameters, *[Parameter("...", "", True, "rest")] * bool(re.search(r"\barguments\b", body))))


def _comment_above(node: Node) -> str:
    """The one before the statement or member that starts on the node's line."""
    while node.parent and node.parent.start_point[0] == node.start_point[0] and node.parent.parent:
        node = node.parent
    before = node.prev_sibling
    return _text(before) if before and before.type == "comment" else ""


def _is_tested(name: str, body: str) -> bool:
    """Whether JavaScript is ready for a parameter to be undefined, or at most hands it on."""
    word = rf"(?<![\w$.]){re.escape(name)}(?![\w$])"
    tests = rf"(?:!|typeof |\bif ?\(|\bis[A-Z]\w*\(|&& |\|\| ){word}|{word} ?(?:&&|\|\||\?|[!=]==?|instanceof)"
    return name.isidentifier() and bool(re.search(tests, body) or not re.search(rf"{word}(?!\s*[,)])", body))


def _go_parameters(listed: Node | None) -> Iterator[Parameter]:
    for each in children(listed):
        is_rest = "variadic" in each.type
        for name in [_text(one) for one in each.children_by_field_name("name")] or [""]:
            yield Parameter(name, _field(each, "type"), is_rest, "rest" if is_rest else "position")


def _go(definition: Definition, _: bool) -> Signature | None:
    listed, result = map(definition.node.child_by_field_name, ("parameters", "result"))
    count = len(list(_go_parameters(result))) if result and result.type == "parameter_list" else int(bool(result))
    is_abstract = definition.node.type == "method_elem"
    return listed and Signature(tuple(_go_parameters(listed)), results=count, is_abstract=is_abstract)


def _java(definition: Definition, _: bool) -> Signature | None:
    listed = definition.node.child_by_field_name("parameters")
    parameters = (
        Parameter(_field(each, "name"), _field(each, "type"))
        if each.type == "formal_parameter"
        else Parameter("...", "", True, "rest")
        for each in of_type(listed, "formal_parameter", "spread_parameter")
    )
    return listed and Signature(tuple(parameters))


def _csharp(definition: Definition, _: bool) -> Signature | None:
    if not (listed := first_of(definition.node, "parameter_list")) or definition.node.type == "delegate_declaration":
        return None
    parameters = [
        Parameter(_field(each, "name"), _field(each, "type"), bool(first_of(each, "=")), "either")
        for each in of_type(listed, "parameter")
    ]
    parameters += [Parameter(rest, "", True, "rest")] if (rest := _field(listed, "name")) else []
    return Signature(tuple(parameters), "instance" if re.match(r"\(\s*this\b", _text(listed)) else "")


def _rust(definition: Definition, _: bool) -> Signature | None:
    if not (listed := definition.node.child_by_field_name("parameters")) or first_of(listed, "attribute_item"):
        return None
    parameters = tuple(
        Parameter("...", "", True, "rest")
        if each.type == "variadic_parameter"
        else Parameter("self" if each.type == "self_parameter" else _field(each, "pattern"), _field(each, "type"))
        for each in children(listed)
    )
    return Signature(parameters, "instance" if parameters and parameters[0].name == "self" else "")


def _c(definition: Definition, _: bool) -> Signature | None:
    node = definition.node
    is_macro = node.type == "preproc_function_def"
    declared = declarator_of(node.child_by_field_name("declarator"))
    if not (listed := node.child_by_field_name("parameters") if is_macro else declared.parameters):
        return None
    parameters = []
    for each in (each for each in children(listed) if "..." not in _text(each) and _text(each) != "void"):
        own = declarator_of(each.child_by_field_name("declarator"))
        kind = "" if own.steps or own.is_opaque else _field(each, "type")
        parameters.append(Parameter(_text(each if is_macro else own.name), kind, each.type.startswith("optional")))
    return Signature((*parameters, *[Parameter("...", "", True, "rest")] * ("..." in _text(listed))))


_READERS: Mapping[str, Callable[[Definition, bool], Signature | None]] = {
    "python": _python,
    "javascript": _script,
    "go": _go,
    "java": _java,
    "csharp": _csharp,
    "rust": _rust,
    "c": _c,
}


def has_signatures(family: str) -> bool:
    return family in _READERS
