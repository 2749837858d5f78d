"""The JSON that a model may answer with. No shape has a field for a grade, a block, a waiver or a test."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

Line = Annotated[str, Field(max_length=600)]
Lines = Annotated[list[Line], Field(max_length=12)]
Quote = Annotated[Line, Field(description="copied exactly from the data")]
When = Annotated[Lines, Field(description="when it holds")]
Unless = Annotated[Lines, Field(description="when it does not")]


class Shape(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, value: Any) -> Any:
        """Models write null or "" for what they do not know, and one text for a list of one."""
        if not isinstance(value, dict):
            return value
        known = {name: each for name, each in value.items() if name in cls.model_fields and each not in (None, "", {})}
        lists = {name for name, field in cls.model_fields.items() if field.default == []}
        return {name: [each] if name in lists and not isinstance(each, list) else each for name, each in known.items()}

    def fields(self, *without: str) -> dict[str, Any]:
        return self.model_dump(exclude={"quote", *without}, exclude_defaults=True)


class Place(Shape):
    target: Line = Field(description="one of the names")
    unit: Line | None = None
    default: Line | bool | list[Any] | None = None
    missing: Line | None = Field(default=None, description="what its absence means")
    empty: Line | None = Field(default=None, description="what an empty value means")


class Card(Shape):
    name: Line
    kind: Line = Field(default="object", description="object, relation, event, action or scenario")
    definition: Line
    aliases: Lines = []
    state_of: Line | None = Field(default=None, description="for a state: whose it is")
    advanced_by: Line | None = Field(default=None, description="who advances it")
    completion: Line | None = Field(default=None, description="what shows that it is complete")
    invariants: Lines = []
    mappings: list[Place] = Field(default=[], max_length=12)
    conditions: When = []


class Concept(Card):
    quote: Quote


class Edge(Shape):
    source: Line = Field(description="one of the names")
    edge: Literal["CALLS", "USES", "EXTENDS"]
    target: Line = Field(description="another")


class Option(Shape):
    option: Line
    reason: Line | None = None


class Rule(Shape):
    kind: Literal["constraint", "definition", "decision", "assumption"] = "constraint"
    text: Line
    about: Lines = Field(default=[], description="of the names")
    conditions: When = []
    exceptions: Unless = []
    rejected_options: list[Option] = Field(default=[], max_length=12)


class Claim(Rule):
    quote: Quote


class CodeClaim(Claim):
    assertion: Edge | None = None


class Link(Shape):
    source: Line = Field(description="a concept")
    verb: Line
    target: Line = Field(description="a concept, or one of the names")


class Relation(Link):
    quote: Quote


class Side(Place):
    quote: Quote


class FieldMapping(Shape):
    name: Line = Field(description="of the one thing that both fields carry")
    definition: Line = Field(description="its meaning, and any difference between the sides")
    consumer: Side
    provider: Side
    conditions: When = []


class Join(Shape):
    child: Line = Field(description="table.column that refers")
    parent: Line = Field(description="table.column that is unique")
    quote: Quote


class Metric(Shape):
    name: Line
    definition: Line
    aliases: Lines = []
    numerator: Line
    denominator: Line | None = None
    filters: Lines = []
    grain: Line | None = None
    sources: Lines = Field(default=[], description="table.column")
    quote: Quote


class Lesson(Shape):
    text: Line = Field(description="the risk that may recur")
    symptom: Line | None = None
    trigger: Line | None = None
    reason: Line | None = None
    remedy: Line | None = None
    check: Line | None = Field(default=None, description="how to tell that this is the case at hand")
    conditions: When = []
    exceptions: Unless = []
    quote: Quote


Proposed = Concept | Claim | Relation | FieldMapping | Join | Metric | Lesson
# In the order of storing: a relation may name a concept that is proposed along with it.
PROPOSABLE: dict[str, type[Proposed]] = {
    "concepts": Concept,
    "mappings": FieldMapping,
    "metrics": Metric,
    "claims": Claim,
    "behaviours": CodeClaim,
    "lessons": Lesson,
    "joins": Join,
    "relations": Relation,
}


def schema_of(lists: Mapping[str, type[Shape]], *, most: int) -> dict[str, Any]:
    """Without `$ref`, which some servers cannot follow."""
    properties = {}
    for name, shape in lists.items():
        schema = shape.model_json_schema()
        properties[name] = {"type": "array", "maxItems": most, "items": _inlined(schema, schema.pop("$defs", {}))}
    return {"type": "object", "properties": properties, "required": list(lists), "additionalProperties": False}


def outline_of(lists: Mapping[str, type[Shape]]) -> str:
    """The schema in a tenth of the tokens, for the prompt. Not every endpoint shows the model its schema."""
    return "{" + ",\n ".join(f'"{name}": [{_outline(shape)}]' for name, shape in lists.items()) + "}"


def fault_of(error: ValidationError) -> str:
    faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:3])
    return "; ".join(each.removeprefix(": ") for each in faults)


def _outline(shape: type[Shape]) -> str:
    parts = []
    for name, field in shape.model_fields.items():
        arguments = get_args(field.annotation)
        inner = (each for each in (field.annotation, *arguments) if isinstance(each, type) and issubclass(each, Shape))
        hint = field.description or "|".join(each for each in arguments if isinstance(each, str))
        value = _outline(nested) if (nested := next(inner, None)) else json.dumps(hint)
        value = "true|false" if field.annotation is bool else "1" if field.annotation is int else value
        parts.append(f'"{name}": [{value}]' if field.default == [] else f'"{name}": {value}')
    return "{" + ", ".join(parts) + "}"


def _inlined(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_inlined(each, definitions) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inlined(definitions[node["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in node:
        return _inlined(node["anyOf"][0], definitions)
    if "properties" in node:
        properties = {name: _inlined(each, definitions) for name, each in node["properties"].items()}
        required = node.get("required", [])
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return {key: _inlined(each, definitions) for key, each in node.items() if key not in ("title", "default")}
