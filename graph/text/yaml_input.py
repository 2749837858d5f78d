"""Loads YAML without type guessing: `default: no` and `version: 1.10` stay the text that was written."""

from typing import Any

import yaml


class _Loader(yaml.composer.Composer, yaml.CBaseLoader):
    """Reads every scalar but null as text. The service converts each to its field's type.

    libyaml parses, since PyYAML's own parser refuses a question mark in `[a, list?]`. Python composes, since deep
    nesting would overflow the C stack.
    """

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        yaml.composer.Composer.__init__(self)

    def compose_node(self, parent: Any, index: Any) -> Any:
        if isinstance(event := self.peek_event(), yaml.AliasEvent) and event.start_mark:
            # A few aliases can expand to gigabytes.
            raise ValueError(f"aliases are not supported, at line {event.start_mark.line + 1}")
        return super().compose_node(parent, index)

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value in ("", "~", "null") else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [str(key.value) for key, _ in node.value]
        if len(set(keys)) < len(keys):
            raise ValueError(f"a key is repeated in the mapping at line {node.start_mark.line + 1}")
        return super().construct_mapping(node, deep)


def load_yaml(text: str) -> object:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
