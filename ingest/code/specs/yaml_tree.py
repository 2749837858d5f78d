"""YAML and JSON as plain values that know their lines. Every scalar stays the text that was written."""

from typing import Any

import yaml

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MOST_NODES = 300_000
_MOST_DEPTH = 60
_CHARS_PER_NODE = 50


class Table(dict[str, Any]):
    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str, tuple[int, int]] = {}  # of each entry

    def at(self, *keys: str) -> "Table":
        """An empty one where there is none."""
        value: Any = self
        for key in keys:
            value = value.get(key) if isinstance(value, Table) else None
        return value if isinstance(value, Table) else Table()

    def text(self, key: str) -> str:
        return value if isinstance(value := self.get(key), str) else ""

    def listed(self, key: str) -> list[Any]:
        return value if isinstance(value := self.get(key), list) else []

    def tables(self, key: str) -> list["Table"]:
        return [each for each in self.listed(key) if isinstance(each, Table)]

    def texts(self) -> dict[str, str]:
        return {key: value for key, value in self.items() if isinstance(value, str)}


def documents_of(text: str) -> list[Table]:
    """Raises ValueError for what is no YAML, and for aliases that multiply without bound."""
    try:
        text = text.replace("\t", " ") if text.lstrip().startswith("{") else text
        _check_depth(text)
        budget = [_MOST_NODES]
        values = [_plain(node, budget, 0) for node in yaml.compose_all(text, Loader=_LOADER)]
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error
    return [each for each in values if isinstance(each, Table)]


def _check_depth(text: str) -> None:
    """The composer recurses in C, where too deep a nest would end the process."""
    depth = 0
    for event in yaml.parse(text, Loader=_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MOST_DEPTH:
            raise ValueError("nested too deeply")


def _plain(node: yaml.Node, budget: list[int], depth: int) -> Any:
    # An alias of a long text costs nothing here, but each of its uses is read and stored.
    budget[0] -= 1 + (len(node.value) // _CHARS_PER_NODE if isinstance(node, yaml.ScalarNode) else 0)
    if budget[0] < 0 or depth > _MOST_DEPTH:
        raise ValueError("too large once its aliases are filled in")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(each, budget, depth + 1) for each in node.value]
    if not isinstance(node, yaml.MappingNode):
        return node.value
    table = Table()
    for key, held in node.value:
        value = _plain(held, budget, depth + 1)
        budget[0] -= len(key.value) // _CHARS_PER_NODE
        if key.value == "<<":
            for other in (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, Table)):
                table |= other | table
                table.lines = other.lines | table.lines
        elif isinstance(key.value, str):
            first = key.start_mark.line + 1
            table[key.value], table.lines[key.value] = value, (first, max(first, held.end_mark.line))
    return table
