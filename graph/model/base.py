"""What all requests share."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, GetCoreSchemaHandler
from pydantic_core import CoreSchema


def _scope_name(name: str) -> str:
    if not re.fullmatch(r"[^\x00-\x20:@#/\\][^\x00-\x1f:@#/\\]{0,99}", name):
        raise ValueError(
            f"{name[:120]!r} cannot name a repo: a name has 1 to 100 characters and none of : @ # / \\. Pass --name"
        )
    return name


ScopeName = Annotated[str, AfterValidator(_scope_name)]
Marks = Annotated[list[Annotated[str, Field(max_length=80)]], Field(max_length=128)]


def _fail_fast(schema: Any) -> None:
    """Makes each collection stop validating at its first bad item. A million errors would take gigabytes."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "set", "frozenset", "dict"):
            schema["fail_fast"] = True
        _fail_fast([each for name, each in schema.items() if name not in ("default", "metadata", "serialization")])
    elif isinstance(schema, list | tuple):
        for each in schema:
            _fail_fast(each)


class Request(BaseModel):
    # A misspelt `known_at` must not quietly answer for the present. The length limit also refuses broken Unicode.
    model_config = ConfigDict(extra="forbid", str_max_length=10_000_000)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _fail_fast(handler.resolve_ref_schema(schema))
        return schema


class Problem(BaseModel):
    """The body of every error reply."""

    error: str
    message: str
