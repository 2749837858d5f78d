"""A repo's files as the brief reads them. A file that does not parse says nothing, since no tool could run from it."""

import configparser
import json
import posixpath
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import yaml

_MOST_YAML_CHARS = 200_000


class Tree:
    def __init__(self, paths: Iterable[str], read: Callable[[str], str]) -> None:
        self.paths = dict.fromkeys(paths).keys()
        self._read = read
        self._texts: dict[str, str] = {}
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            folder, name = posixpath.split(path)
            self._names[folder].append(name)

    def folder(self, path: str) -> "Folder":
        return Folder(self, path)

    def names_in(self, folder: str) -> list[str]:
        return self._names.get(folder, [])

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._read(path) if path in self.paths else ""
        return self._texts[path]


class Folder:
    """Takes names relative to one folder. The root is the empty path."""

    def __init__(self, tree: Tree, path: str) -> None:
        self.tree = tree
        self.path = path
        self.names = tree.names_in(path)

    def full(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.path, name))

    def first(self, *names: str) -> str | None:
        """The first of these files that exists."""
        return next((each for each in names if self.full(each) in self.tree.paths), None)

    def below(self) -> Iterable[str]:
        start = f"{self.path}/" if self.path else ""
        return (each.removeprefix(start) for each in self.tree.paths if each.startswith(start))

    def text(self, name: str) -> str:
        return self.tree.text(self.full(name))

    def data(self, name: str) -> dict[str, Any]:
        """JSON, TOML or YAML by the name's ending, and otherwise INI."""
        text = self.text(name)
        with suppress(ValueError, RecursionError, yaml.YAMLError, configparser.Error):
            if name.endswith(".json"):
                return table(json.loads(text))
            if name.endswith(".toml"):
                return tomllib.loads(text)
            if name.endswith((".yml", ".yaml")):
                # The base loader keeps every scalar as text, so `on` is no boolean and GitLab's tags do no harm.
                return table(yaml.load(text, yaml.BaseLoader)) if len(text) <= _MOST_YAML_CHARS else {}
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            return {each: dict(parser[each]) for each in parser.sections()}
        return {}


def table(value: object, *keys: str) -> dict[str, Any]:
    """The mapping under these keys. Empty if it is missing, or is something else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """For a setting that takes one value or a list of them."""
    return value if isinstance(value, list) else [] if value is None else [value]


def folders_above(path: str) -> list[str]:
    """The nearest first, and without the root. A path that ends in a slash is the first of them."""
    return [path.rsplit("/", up)[0] for up in range(1, path.count("/") + 1)]
