"""Claims on a schema's fields: their defaults, their nullability and their validators."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from graph.query.excerpts import shortened
from ingest.code.syntax.nodes import children, first_of, of_type
from ingest.code_rules.source import (
    STRING,
    Candidate,
    SourceFile,
    ancestors,
    calls,
    claim,
    function_of,
    listed,
    place,
    split,
)

_NOT_PER_INSTANCE = re.compile(r"\b(?:static|const|constexpr|ClassVar)\b")
_BUILDER = re.compile(r"(?:z|zod|[Yy]up|Joi|joi)\.\w+[.(]")
_COLUMN = re.compile(
    r"\{.*\btype: (?:\[?(?:DataTypes|Sequelize|(?:mongoose\.)?Schema)\.|\[?(?:String|Number|Boolean|Date)\b)"
)

_SCHEMA_CLASS = re.compile(
    r"""@(?:\w+\.)*(?:dataclass|define|frozen|attrs?|s|Entity|Table|Document|Embeddable
          |ConfigurationProperties|Schema)\b
      | \(.{0,500}(?:Model|Schema|Settings|NamedTuple|Struct)\b
      | \b(?:class|struct|record)\ \w*(?:Config(?:uration)?|Options|Settings
      |Properties|Dto|DTO|Params)\b | \[Table | impl\ Default | ^record\ """,
    re.VERBOSE | re.DOTALL,
)
_FIELD_CALL = re.compile(r"(?:\w+\.)*(?:\w*Field|field|Column|mapped_column|ForeignKey|ib|attrib)\(|fields\.\w+\(")
_LITERAL = re.compile(
    r"""[-\d"'`]|(?:[Tt]rue|[Ff]alse|None|null|nullptr)$|(?:\w+(?:\.|::))+\w+(?:\([-\d\w"., ]*\))?$"""
)
_EMPTY = re.compile(r"\[\]$|\{\}$|\(\)$|[A-Z][A-Z\d_]+$|Some\(")
_KEYWORD = re.compile(r"(\w+)\s*[=:](?![=:])\s*(.+)", re.DOTALL)
_DEFAULTS = {
    **dict.fromkeys(["default", "defaultvalue", "loaddefault", "defaultvaluet", "envdefault"], "defaults to `{}`"),
    **dict.fromkeys(["defaultfactory", "factory"], "defaults to the result of `{}`"),
    **dict.fromkeys(["serverdefault", "dbdefault", "columndefault", "defaultraw"], "has the database default `{}`"),
}
_NOTHING = '""'
_NULLS = ("null", "nullable", "allownull", "allownone")
_FLAGS = {
    **dict.fromkeys(["notnull", "nonnull"], "is declared not null"),
    **dict.fromkeys(["nullable", "allownull"], "may be null"),
    **dict.fromkeys(["required", "isdefined", "jsonrequired"], "is required"),
    **dict.fromkeys(["optional", "isoptional"], "may be left out"),
    "nullish": "may be null or left out",
}
_LIMITS = re.compile(
    r"""(?:decimal|array)?(?:min|max)(?:length|size|items|digits|value|imum)? | g[et]e?
          | l[et]e? | (?:string)?length | size
      | range | pattern | regexp? | regularexpression | matches | email(?:address)? | url | uuid | unique | validators?
      | (?:positive|negative)(?:orzero)? | non(?:negative|positive|empty) | not(?:blank|empty) | past | future | digits
      | multipleof | oneof | int | enum | is(?!optional|defined|string$|boolean$|number$|array$)[a-z]+""",
    re.VERBOSE,
)
_STORED = re.compile("Column|Prop")
_HOLDERS = re.compile(r"\w*(?:Column|Property|Field|Prop|ToOne)|Basic|Schema|serde|arg|clap|validate")

_PROTO_FIELD = re.compile(r"\s*(?:(optional|required)\s+)?[\w.]+\s+\w+\s*=\s*\d+\s*+(?:\[(.*)\])?\s*;")
_PROTO_DEFAULT = re.compile(r"""\bdefault\s*=\s*("[^"]*"|[^\s,\]]+)""")
_ZERO = re.compile(
    r"""`(?:None|null|nullptr|[Ff]alse|0|""|''|\[\]|\{\}|\(\)|list|dict|set|Default::default|string\.Empty)`"""
)


class _Field(NamedTuple):
    node: Node
    first: Node  # where its annotations start
    name: str
    head: str  # all that is written before the body of its class
    type: str = ""
    value: str = ""
    marks: str = ""  # annotations, attributes, decorators or tags
    is_entry: bool = False  # of an object that is given to a schema builder


def read_defaults(repo: str, file: SourceFile) -> Iterator[Candidate]:
    if file.language == "schema.proto":
        yield from _proto(repo, file)
    for declared, traits in _fields(file):
        if said := list(dict.fromkeys([*traits.defaults, *traits.presence])):
            is_informative = any(not _ZERO.search(each) for each in traits.defaults)
            score = (
                2.5 + bool(traits.defaults) + 2.5 * is_informative + bool(traits.presence) * (1 if said[1:] else 0.5)
            )
            kind = "mapping" if traits.defaults else "constraint"
            yield from _candidate(repo, file, declared, kind, listed([shortened(each, 240) for each in said]), score)


def read_validators(repo: str, file: SourceFile) -> Iterator[Candidate]:
    for declared, traits in _fields(file):
        if limits := [f"`{shortened(each, 160)}`" for each in traits.limits]:
            has_bound = any(re.search(r"\d", each) for each in limits)
            is_width = all(re.match(r"(?i)`(?:max_?)?length\W+\d+\W*$", each) for each in limits)
            score = 3 if is_width else 4.5 + 1.5 * has_bound
            yield from _candidate(repo, file, declared, "constraint", f"is constrained by {listed(limits)}", score)


def _declarations(file: SourceFile) -> Iterator[_Field]:
    kinds = ("field_declaration", "property_declaration", "public_field_definition", "field_definition")
    more = {"python": ("assignment",), "javascript": ("pair",), "rust": ("field_initializer",)}
    for node in file.find(*kinds, *more.get(file.family, ())):
        if node.type == "pair":
            yield from _entry(file, node)
        elif node.type == "field_initializer":
            yield from _rust_default(file, node)
        elif (head := _head(file, node)) is not None:
            yield from _member(file, node, head)
    for node in file.find("record_declaration"):
        for part in children(node.child_by_field_name("parameters") or first_of(node, "parameter_list")):
            yield from _member(file, part, "record " + file.field(node, "name"))


def _head(file: SourceFile, node: Node) -> str | None:
    body = node.parent.parent if node.parent and node.type == "assignment" else node.parent
    owner = body.parent if body else None
    if not (body and owner) or (node.type == "assignment" and owner.type != "class_definition"):
        return None
    outer = owner.parent if owner.parent and owner.parent.type in ("decorated_definition", "type_spec") else owner
    whole = file.written(outer, body)
    return whole[: len(whole) - len(file.written(body))]


def _member(file: SourceFile, node: Node, head: str) -> Iterator[_Field]:
    holder = first_of(node, "variable_declaration") or node
    variables = of_type(holder, "variable_declarator")
    named = variables[0] if variables else node
    name = file.field(named, "name", "left", "property", "declarator").lstrip("*& ")
    value = file.field(named, "value", "right", "default_value")
    if not value and file.family == "csharp" and first_of(named, "="):
        value = file.text(children(named)[-1])
    marks = of_type(node, "modifiers", "modifier", "attribute_list", "decorator", "storage_class_specifier", "static")
    first = node
    while (before := first.prev_named_sibling) and before.type in ("attribute_item", "line_comment"):
        marks += [before] * (before.type == "attribute_item")
        first = before
    written = " ".join([*map(file.text, marks), file.field(node, "tag")]).strip()
    kind = file.field(holder, "type").lstrip(": ")
    is_shared = _NOT_PER_INSTANCE.search(re.sub(r"\(.*\)", "", written)) or "ClassVar" in kind
    if name.isidentifier() and not (is_shared or value.startswith("=>") or variables[1:]):
        yield _Field(node, min(node, *marks, node, key=lambda each: each.start_byte), name, head, kind, value, written)


def _entry(file: SourceFile, node: Node) -> Iterator[_Field]:
    given = node.child_by_field_name("value")
    if given and given.type in ("call_expression", "object") and given.end_byte - given.start_byte < 2000:
        value = file.text(given)
        if _BUILDER.match(value) or (_COLUMN.match(value) and value.count("type:") == 1):
            keys = (file.field(each, "key").strip("'\"") for each in (node, *ancestors(node)) if each.type == "pair")
            yield _Field(node, node, ".".join(reversed(list(keys))), "", value=value, is_entry=True)


def _rust_default(file: SourceFile, node: Node) -> Iterator[_Field]:
    """The fields of the struct that `Default::default` ends with."""
    function, struct = function_of(node), node.parent and node.parent.parent
    block = function and function.parent and function.parent.parent
    is_result = function and struct and struct.parent == function.child_by_field_name("body")
    if is_result and block and block.type == "impl_item" and file.field(block, "trait") == "Default":
        name = f"{file.field(block, 'type').partition('<')[0]}.{file.field(node, 'field')}"
        yield _Field(node, node, name, "impl Default", value=file.field(node, "value"))


@dataclass
class _Traits:
    defaults: list[str] = field(default_factory=list)
    presence: list[str] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)


def _traits_of(declared: _Field, family: str, *, is_model_file: bool) -> _Traits:
    traits, value = _Traits(), declared.value
    if family == "go":
        _tags(traits, declared.marks)
    elif declared.is_entry and value.startswith("{"):
        _keywords(traits, value[1:-1])
    elif declared.is_entry:
        _marks(traits, value, is_chain=True)
    elif family == "python":
        _python(traits, declared, is_model_file=is_model_file)
    else:
        _marks(traits, declared.marks)
        is_request = family in ("java", "csharp") and re.search(r"class \w+Request\b", declared.head)
        is_marked = traits != _Traits() or _STORED.search(declared.marks)
        is_schema = is_request or is_marked or _SCHEMA_CLASS.search(declared.head)
        is_fixed = re.search(r"\b(?:final|readonly)\b", STRING.sub("", declared.marks))
        if is_schema and (_LITERAL.match(value) or _EMPTY.match(value)) and not (is_fixed or value.endswith("!")):
            traits.defaults = traits.defaults or [f"defaults to `{value}`"]
        if is_schema and re.search(r"\?$|\| null\b", declared.type) and not traits.presence:
            traits.presence.append("may be null")
    return traits


def _python(traits: _Traits, declared: _Field, *, is_model_file: bool) -> None:
    value, kind = declared.value, declared.type
    annotated = split(kind.partition("Annotated[")[2][:-1], ",")
    made = [each for each in (value, *annotated[1:]) if _FIELD_CALL.match(each)]
    for name, arguments in (one for each in made for one in calls(each) if one[1]):
        _keywords(traits, arguments or "")
        first = split(arguments or "", ",")[:1]
        if name == "Field" and kind and first and first != ["..."] and not _KEYWORD.match(first[0]):
            traits.defaults.append(f"defaults to `{first[0]}`")
    if kind and (made or _SCHEMA_CLASS.search(declared.head) or (is_model_file and "(" in declared.head)):
        if value and value not in made and (_LITERAL.match(value) or _EMPTY.match(value)):
            traits.defaults.append(f"defaults to `{value}`")
        outermost = re.sub(r"\[.*\]", "[]", re.sub(r"^Mapped\[(.*)\]$", r"\1", annotated[0] if annotated else kind))
        if re.search(r"Optional\[|\| None|None \|", outermost) and not traits.presence:
            traits.presence += [] if "defaults to `None`" in traits.defaults else ["may be None"]


def _marks(traits: _Traits, text: str, *, is_chain: bool = False) -> None:
    for name, arguments in list(calls(text))[2 * is_chain :]:
        word = name.lower()
        if "groups" in (arguments or ""):  # It holds for some validations only.
            traits.limits.append(f"{name}({arguments})")
        elif word in _DEFAULTS and arguments:
            traits.defaults.append(_DEFAULTS[word].format(arguments))
        elif word in _FLAGS and arguments != "false":
            traits.presence.append(_FLAGS[word])
        elif name == "Value" and (setting := re.fullmatch(r'"\$\{([^:{}]+):([^{}]*)\}"', arguments or "")):
            traits.defaults.append(f"is the setting `{setting[1]}`, which defaults to `{setting[2] or _NOTHING}`")
        elif name == "validate" and arguments:
            traits.limits.append(arguments)
        elif _HOLDERS.fullmatch(name) and arguments:
            _keywords(traits, arguments, is_serde=name == "serde")
        elif _LIMITS.fullmatch(word):
            kept = [each for each in split(arguments or "", ",") if not re.match(r"(?i)\{? ?\w*message", each)]
            traits.limits.append(f"{name}({', '.join(kept)})" if kept else name)


def _keywords(traits: _Traits, arguments: str, *, is_serde: bool = False) -> None:
    for part in split(arguments, ","):
        if part.startswith("{"):
            _keywords(traits, part[1:-1])
        elif is_serde and part.partition(" ")[0].partition("=")[0] == "default":
            maker = part.partition("=")[2].strip(' "') or "Default::default"
            traits.defaults.append(f"takes the result of `{maker}` when the input lacks it")
        elif keyword := _KEYWORD.fullmatch(part):
            word, value = keyword[1].lower().replace("_", ""), keyword[2]
            truth = {"true": True, "false": False}.get(value.lower())
            if word in _DEFAULTS and value != "...":
                traits.defaults.append(_DEFAULTS[word].format(value))
            elif word in _NULLS and truth is not None:
                traits.presence.append(_FLAGS["nullable" if truth else "notnull"])
            elif word in ("required", "optional") and truth is not None:
                traits.presence.append(_FLAGS["required" if truth == (word == "required") else "optional"])
            elif _LIMITS.fullmatch(word) and not word.startswith("is") and truth is not False:
                traits.limits.append(part)


def _tags(traits: _Traits, tags: str) -> None:
    for key, value in re.findall(r'(?<![\w-])([\w-]++):"([^"]*)"', tags):
        if key.lower().replace("-", "") in _DEFAULTS:
            traits.defaults.append(f"defaults to `{value or _NOTHING}`")
        elif key in ("validate", "binding") and value == "required":
            traits.presence.append(_FLAGS["required"])
        elif key in ("validate", "binding") and value not in ("", "-", "omitempty"):
            traits.limits.append(f'{key}:"{value}"')
        elif key in ("gorm", "form", "bun"):
            for part in map(str.strip, value.split(";" if key == "gorm" else ",")):
                if part.lower().startswith(("default:", "default=")):
                    traits.defaults.append(_DEFAULTS["default" if key == "form" else "dbdefault"].format(part[8:]))
                elif part.lower() in ("not null", "notnull"):
                    traits.presence.append(_FLAGS["notnull"])


def _fields(file: SourceFile) -> Iterator[tuple[_Field, _Traits]]:
    is_model_file = bool(re.search(r"(?m)^(?:from|import) (?:pydantic|sqlmodel)", file.blob.text))
    for declared in _declarations(file):
        if not (file.family in ("python", "csharp", "javascript") and declared.name.startswith("_")):
            yield declared, _traits_of(declared, file.family, is_model_file=is_model_file)


def _candidate(repo: str, file: SourceFile, field: _Field, kind: str, said: str, score: float) -> Iterator[Candidate]:
    around = file.symbol_at(field.node)
    own = "" if field.is_entry else file.symbol_named(field.name, field.node)
    if field.head == "impl Default":
        name, own = field.name, field.name * (field.name in file.blob.outline)
    else:
        name = own or f"{around}.{field.name}".lstrip(".")
    if own or around:
        quote, source = file.written(field.first, field.node), place(repo, file.path, file.symbol_at(field.first))
        source = source if field.first == field.node else place(repo, file.path, "")
        statement = claim(
            kind, f"The field `{name}` {said}.", place(repo, file.path, own or around), quote, source=source
        )
        yield Candidate(file.path, f"field {name}", score, statement)


def _proto(repo: str, file: SourceFile) -> Iterator[Candidate]:
    is_proto3 = bool(re.search(r"""syntax\s*=\s*["']proto3""", file.blob.text))
    for name, ranges in file.blob.outline.items():
        if "." not in name or not ranges or not (field := _PROTO_FIELD.match(file.blob.text_of(name))):
            continue
        default = _PROTO_DEFAULT.search(field[2] or "")
        said = [f"defaults to `{default[1]}`"] if default else []
        said += ["is required"] * (field[1] == "required")
        said += ["is optional, so a reader can tell unset from its zero value"] * (is_proto3 and field[1] == "optional")
        if said:
            text, about = f"The field `{name}` {listed(said)}.", place(repo, file.path, name)
            statement = claim("mapping" if default else "constraint", text, about, field[0])
            yield Candidate(file.path, f"field {name}", 6 if default else 4, statement)
