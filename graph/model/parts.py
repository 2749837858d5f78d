"""What a claim, a concept and a relation say. Operations carry these, and stored statements extend them."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from operator import not_
from typing import Annotated, Any, Literal, Self, TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationInfo, model_validator

from graph.model.base import Request, ScopeName
from graph.model.ontology import verb_name

M = TypeVar("M", bound=BaseModel)
MAX_LIST = 200
MAX_PROSE_CHARS = 8000
MAX_PHRASINGS = 50
MAX_PHRASING_CHARS = 500
METRIC_PARTS = ("numerator", "denominator", "filters", "grain", "sources", "built_on")
_FILLER = {"", "n/a", "na", "none", "unknown", "tbd", "todo", "gap", "无", "暂无", "未知", "待定", "不详"}


def _mapped(ref: str, info: ValidationInfo) -> str:
    return str(info.context(ref)) if info.context else ref


def with_refs(model: M, replace: Callable[[str], str]) -> M:
    """A copy in which every `Ref`, at any depth, has gone through `replace`."""
    return type(model).model_validate(model.model_dump(exclude_unset=True), context=replace)


def _prose(text: str) -> str:
    if not text.strip():
        raise ValueError("the text is empty")
    return text.strip().replace("\r\n", "\n")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _version_range(text: str) -> str:
    try:
        SpecifierSet(text)
    except InvalidSpecifier:
        raise ValueError(f"{text!r} is not a version range such as >=2,<3 or ==2.*") from None
    return text


def _iso_only(value: Any) -> Any:
    """Pydantic would take the year 2030 for seconds since 1970."""
    if not isinstance(value, datetime) and not re.match(r"\d{4}-\d\d-\d\d", str(value)):
        raise ValueError("write a date as 2030-12-31, or a time as 2030-12-31T09:00Z")
    return value


Ref = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(_mapped)]
Refs = Annotated[list[Ref], Field(max_length=MAX_LIST)]
Prose = Annotated[str, Field(max_length=MAX_PROSE_CHARS), AfterValidator(_prose)]
Name = Annotated[str, Field(max_length=200), AfterValidator(_prose)]
Phrasing = Annotated[str, Field(max_length=MAX_PHRASING_CHARS), AfterValidator(_prose)]
Phrasings = Annotated[list[Phrasing], Field(max_length=MAX_PHRASINGS), BeforeValidator(_as_list)]
VersionRange = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_version_range)]
Moment = Annotated[
    datetime, BeforeValidator(_iso_only), AfterValidator(lambda moment: moment.replace(tzinfo=moment.tzinfo or UTC))
]
ChangeKey = Annotated[str, Field(pattern="^[0-9a-f]{20}$")]
Describes = Literal["implementation", "requirement", "hypothesis"]


class Condition(Request):
    """All its parts hold at once. A plain string is a condition with only `text`, which no machine evaluates."""

    version: VersionRange | None = None
    repo: ScopeName | None = None
    path: Name | None = Field(None, description="A file, a folder or a glob, from the repo's root, as git takes it.")
    text: Prose | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not str(self):
            raise ValueError("a condition needs a version, a repo, a path or text")
        return self

    def __str__(self) -> str:
        parts = [f"{name} {value}" for name in ("version", "repo", "path") if (value := getattr(self, name))]
        return ", ".join([*parts, *filter(None, [self.text])])


def _as_condition(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


Conditions = Annotated[
    list[Annotated[Condition, BeforeValidator(_as_condition, json_schema_input_type=Condition | str)]],
    Field(max_length=MAX_LIST),
]


class Evidence(Request):
    """A quote from indexed code or a document, or a note. The service finds the quote and fills in the rest."""

    source: Ref | None = Field(None, description="A file, a symbol, a commit or a ticket.")
    quote: Prose | None = None
    commit: str | None = Field(None, pattern="^[0-9a-f]{7,64}$", description="Default: the repo's head.")
    note: Prose | None = None
    basis: Literal["code", "document", "person", "name"] | None = Field(
        None, description="`name` marks a guess from names. Only a quote that is found gives `code` or `document`."
    )
    lines: tuple[int, int] | None = None
    content_hash: str | None = None
    extractor: str | None = None


def _as_written(value: Any) -> Any:
    """A default of 0, false or [] is shown as code would write it."""
    return value if value is None or (isinstance(value, str) and value) else json.dumps(value)


class Mapping(Request):
    """How a concept is represented in one place."""

    target: Ref
    field: Name | None = None
    unit: Name | None = None
    default: Annotated[Name | None, BeforeValidator(_as_written, json_schema_input_type=Any)] = None
    missing: Prose | None = Field(None, description="What it means when the field is absent.")
    empty: Prose | None = Field(None, description="What it means when the field is empty.")
    version: VersionRange | None = None


class Assertion(Request):
    """What the code graph must show for the claim to be true."""

    source: Ref
    edge: Literal["CALLS", "IMPORTS", "EXTENDS", "USES", "DEFINES", "TESTS"]
    target: Ref
    holds: bool = Field(True, description="False asserts that there is no such edge.")


class Ban(Request):
    """What the code must not do. The claim's conditions and exceptions say where."""

    imports: Name | None = Field(None, description="A package or module as it is imported, or a path in the repo.")
    calls: Name | None = Field(None, description="A function or a class, of the repo or of another package.")

    @model_validator(mode="after")
    def _is_one(self) -> Self:
        if bool(self.imports) == bool(self.calls) or not re.search(r"\w", self.imports or self.calls or ""):
            raise ValueError("name either what the code must not import, as `imports`, or not call, as `calls`")
        return self

    @property
    def deed(self) -> str:
        return f"imports {self.imports}" if self.imports else f"calls {self.calls}"


class RejectedOption(Request):
    option: Prose
    reason: Prose | None = None


def _unless_filler(value: Any) -> Any:
    return None if isinstance(value, str) and value.strip(" \t\r\n.。?？_*-–—…()[]").casefold() in _FILLER else value


Known = Annotated[Prose | None, BeforeValidator(_unless_filler)]


class LessonParts(Request):
    """What is left out is a gap. When a lesson does not apply is the claim's `exceptions`."""

    symptom: Known = Field(None, description="What is seen.")
    trigger: Known = Field(None, description="What sets it off.")
    reason: Known = Field(None, description="Why it happens.")
    remedy: Known = Field(None, description="What puts it right.")
    check: Known = Field(None, description="How to tell whether this is the case at hand.")


class Stated(Request):
    scope: ScopeName | None = Field(None, description="A repo or a project. Default: that of what it refers to.")
    describes: Describes = "implementation"
    gap: bool = Field(False, description="It states a known unknown.")
    conditions: Conditions = []
    exceptions: Conditions = Field([], description="Where it does not apply.")
    derived_from: Refs = []
    evidence: list[Evidence] = Field([], max_length=MAX_LIST)
    checked_by: Refs = Field([], description="Tests whose passing verifies it.")
    valid_from: Moment | None = None
    expires: Moment | None = None
    asked_as: Phrasings = Field(
        [],
        exclude_if=not_,
        description="Questions, symptoms and tasks, in other words or languages, by which someone would come to need "
        "it. They only find it, and answers never show them.",
    )

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.valid_from and self.expires and self.expires < self.valid_from:
            raise ValueError("`expires` lies before `valid_from`")
        return self


class ClaimBody(Stated):
    kind: Name
    text: Prose
    about: Refs = Field([], description="Files, symbols, edges, concepts or other statements.")
    assertion: Assertion | None = None
    rejected_options: list[RejectedOption] = Field([], max_length=MAX_LIST)
    # Left out while they are empty: a waiting proposal holds a hash of each claim as an earlier release wrote it.
    blocking: bool = Field(False, exclude_if=not_, description="`check` fails a change that touches it.")
    forbids: Ban | None = Field(None, exclude_if=not_, description="Only a change that does this breaks the claim.")
    waives: ChangeKey | None = Field(
        None, exclude_if=not_, description="Lets this change pass the blocking claims that it is about."
    )
    lesson: LessonParts | None = Field(None, exclude_if=not_)
    learned_from: Refs = Field([], exclude_if=not_, description="The incidents that taught a lesson.")

    @model_validator(mode="after")
    def _is_lesson(self) -> Self:
        if (self.lesson or self.learned_from) and self.kind != "lesson":
            raise ValueError("only a claim of the kind lesson has `lesson` and `learned_from`")
        return self

    @model_validator(mode="after")
    def _can_gate(self) -> Self:
        if (self.blocking or self.waives) and self.kind == "preference":
            raise ValueError("a preference has no reviewer, so it can neither block nor waive")
        places = (self.about, self.derived_from, self.forbids, *(each.path for each in self.conditions))
        if self.blocking and not any(places):
            raise ValueError("no change could touch this blocking claim: give it `about`, or a condition with a `path`")
        if self.waives and not self.about:
            raise ValueError("a waiver is `about` the blocking claims that it waives")
        return self


class ConceptBody(Stated):
    kind: Name
    name: Name
    definition: Prose
    aliases: list[Name] = Field([], max_length=MAX_LIST)
    confused_with: Refs = []
    state_of: Prose | None = Field(None, description="Whose state it is.")
    advanced_by: Prose | None = Field(None, description="Who advances that state.")
    completion: Prose | None = Field(None, description="What shows that it is complete.")
    formula: Prose | None = None
    mappings: list[Mapping] = Field([], max_length=MAX_LIST)
    invariants: list[Prose] = Field([], max_length=MAX_LIST)
    numerator: Prose | None = Field(None, exclude_if=not_)
    denominator: Prose | None = Field(None, exclude_if=not_)
    filters: list[Prose] = Field([], max_length=MAX_LIST, exclude_if=not_)
    grain: Prose | None = Field(None, exclude_if=not_)
    sources: Refs = Field([], exclude_if=not_, description="The columns or tables that a metric is computed from.")
    built_on: list[Name] = Field([], max_length=MAX_LIST, exclude_if=not_, description="The names of other metrics.")

    @model_validator(mode="after")
    def _is_metric(self) -> Self:
        if self.kind != "metric" and (parts := [name for name in METRIC_PARTS if getattr(self, name)]):
            raise ValueError(f"only a concept of the kind metric has `{parts[0]}`")
        if self.denominator and not self.numerator:
            raise ValueError("a `denominator` needs a `numerator`")
        return self

    @property
    def whole_formula(self) -> str | None:
        """With its filters, without which it would be another metric's."""
        ratio = f"({self.numerator}) / ({self.denominator})" if self.denominator else self.numerator
        if (formula := self.formula or ratio) is None:
            return None
        filters = [each if len(self.filters) == 1 else f"({each})" for each in self.filters]
        return f"{formula}, where {' and '.join(filters)}" if filters else formula


class RelationBody(Stated):
    source: Ref
    verb: Annotated[str, Field(min_length=1, max_length=60), AfterValidator(verb_name)]
    target: Ref
    text: Prose | None = Field(None, description="A summary, by which a question about a theme finds it.")
    also: list[tuple[Ref, Ref]] = Field(
        [], max_length=31, exclude_if=not_, description="For JOINS: the further columns of a composite key, in pairs."
    )

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(self.source, self.target), *self.also]
