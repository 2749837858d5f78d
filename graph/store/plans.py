"""What Neo4j's cached plan for a query depends on, so that a query can be planned before it is needed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# Neo4j tells these types of parameter apart. The values stand in for any others of their type.
_EXAMPLES: dict[str, Any] = {
    "str": "",
    "int": 0,
    "float": 0.0,
    "bool": False,
    "dict": {},
    "list of str": [""],
    "list": [0],
    "empty list": [],
}


class PlanKey(NamedTuple):
    """It holds no value of any parameter."""

    text: str
    types: tuple[tuple[str, str], ...]  # each parameter's name and type
    follows_write: bool  # in the same transaction

    @classmethod
    def of(cls, text: str, parameters: Mapping[str, Any], *, follows_write: bool = False) -> "PlanKey":
        return cls(text, tuple((name, _type_of(value)) for name, value in parameters.items()), follows_write)

    def example_parameters(self) -> dict[str, Any]:
        return {name: _EXAMPLES.get(kind) for name, kind in self.types}


def _type_of(value: object) -> str:
    if isinstance(value, list | tuple):
        return "empty list" if not value else "list of str" if isinstance(value[0], str) else "list"
    return type(value).__name__
