"""The methods that Java or Lombok adds to a class: accessors, builders, and those of an enum.

None is a symbol. A call of an accessor uses its field, and has the type that the generated method would return.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.syntax.scopes import Term
from ingest.code.syntax.typed import Declared

Annotations = Mapping[str, str]  # by name, the text of each
_NOTHING = then(chains.LITERAL, chains.GIVES)


class Implied(NamedTuple):
    key: str  # with the number of its arguments
    value: Term | Chain
    field: str = ""  # the qualified name of the field that it reads or writes


def of_class(owner: str, annotations: Annotations, *, is_enum: bool) -> Iterator[Implied]:
    made = chains.DEFINITION + owner
    if is_enum:
        yield Implied(f"{owner}.values(0)", then(made, chains.INSTANCE, chains.SEQUENCE, chains.GIVES))
        yield Implied(f"{owner}.valueOf(1)", then(made, chains.INSTANCE, chains.GIVES))
    if builder := _builder(owner, annotations):
        yield from (Implied(f"{owner}.{each}(0)", _gives(builder)) for each in ("builder", "toBuilder"))
        yield Implied(f"{builder}.build(0)", made)


def of_field(owner: str, field: Declared, annotations: Annotations, *, is_component: bool) -> Iterator[Implied]:
    """`annotations` are those of the field and of its class."""
    if field.type is None:
        return
    name, qualname = field.name, f"{owner}.{field.name}"
    content = Term(field.type, (*field.steps, chains.GIVES), is_type=True)
    itself = then(chains.DEFINITION + owner, chains.INSTANCE, chains.GIVES)
    style = "".join(annotations.get("Accessors", "").split())
    is_fluent, is_flag = "fluent=true" in style, field.type.type == "boolean_type"
    stem = name[2:] if is_flag and re.match("is[A-Z]", name) else name[:1].upper() + name[1:]

    def has(own: str, *others: str) -> bool:
        return "NONE" not in annotations[own] if own in annotations else not annotations.keys().isdisjoint(others)

    if is_component:
        yield Implied(f"{qualname}(0)", content, qualname)
    if has("Getter", "Data", "Value"):
        getter = name if is_fluent else ("is" if is_flag else "get") + stem
        yield Implied(f"{owner}.{getter}(0)", content, qualname)
    if has("Setter", "Data"):
        result = itself if is_fluent or "chain=true" in style else _NOTHING
        yield Implied(f"{owner}.{name if is_fluent else 'set' + stem}(1)", result, qualname)
    if has("With"):
        yield Implied(f"{owner}.with{stem}(1)", itself, qualname)
    if builder := _builder(owner, annotations):
        yield Implied(f"{builder}.{name}(1)", _gives(builder), qualname)


def _builder(owner: str, annotations: Annotations) -> str:
    is_built = "Builder" in annotations or "SuperBuilder" in annotations
    return f"{owner}.{owner.rpartition('.')[2]}Builder" if is_built else ""


def _gives(builder: str) -> Chain:
    return then(chains.OBJECT + builder, chains.GIVES)
