"""Edits an agent client's JSON or TOML settings file. Each edit is checked to change nothing else."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from api.agents import json_edits, toml_edits
from api.agents.json_edits import Keys
from api.agents.saved import SavedText
from graph.errors import BadInput
from graph.folders import home_folder, read_record, write_private
from graph.text.hashing import digest


class Empties:
    """Remembers which objects and lists were empty before `setup` filled them, so that an undo leaves them in place."""

    def __init__(self, path: Path) -> None:
        self._note = home_folder() / "setup" / digest(str(path.resolve()))
        self.names: set[str] = set(read_record(self._note).get("names", []))

    def save(self) -> None:
        # Without the note, an undo only takes them out too.
        with suppress(OSError):
            if self.names:
                self._note.parent.mkdir(parents=True, exist_ok=True)
                write_private(self._note, json.dumps({"names": sorted(self.names)}))
            else:
                self._note.unlink()


class Config:
    def __init__(self, path: Path, *, allows_comments: bool) -> None:
        self.saved = SavedText.read(path, errors="surrogateescape")
        self.text = self.saved.text
        # Only our own values: a diff would also print the lines around them, which may hold a secret.
        self.shown: list[str] = []
        self.empties = Empties(path)
        self._edits = toml_edits if path.suffix == ".toml" else json_edits
        try:
            self._values = self._edits.parse(self.text)
            if self._edits is json_edits and not allows_comments and self.text.strip():
                json.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise self.refusal(f"it is not valid {path.suffix[1:].upper()}: {error}") from error
        self.get((), dict)

    def get(self, keys: Keys, kind: type) -> Any:
        """The value at `keys`, which must be of this kind. If it is missing, an empty one."""
        value = self._values
        for depth, key in enumerate(keys):
            if isinstance(key, str) and key not in self.get(keys[:depth], dict):
                return kind()
            value = value[key]
        if not isinstance(value, kind):
            raise self.refusal(f"{_name(keys) or 'its content'} should be {'a list' if kind is list else 'an object'}")
        return value

    def put(self, keys: Keys, value: object) -> None:
        """Makes the parents that are missing. An index past a list's end appends."""
        parent, depth = self._values, 0
        while depth < len(keys) - 1 and _has(parent, keys[depth]):
            parent, depth = parent[keys[depth]], depth + 1
        if depth == len(keys) - 1 and _has(parent, keys[-1]) and parent[keys[-1]] == value:
            return
        self.shown.append(f"+ {_name(keys)} = {json.dumps(value, ensure_ascii=False)}")
        if not parent and self.saved.path.exists():
            self.empties.names.add(_name(keys[:depth]))
        for key in reversed(keys[depth + 1 :]):
            value = [value] if isinstance(key, int) else {key: value}
        if isinstance(parent, list) and not _has(parent, keys[depth]):
            parent.append(value)
        else:
            parent[keys[depth]] = value
        self._change(self._edits.put, keys[: depth + 1], value)

    def drop(self, keys: Keys, *, is_shown: bool = True) -> None:
        """Removes a value, and the parents that this leaves empty, unless they were empty before `setup` too."""
        self.shown += [f"- {_name(keys)}"] * is_shown
        parent = self.get(keys[:-1], list if isinstance(keys[-1], int) else dict)
        del parent[keys[-1]]
        self._change(self._edits.drop, keys)
        is_spare = keys[:-1] and not parent and _name(keys[:-1]) not in self.empties.names
        # In TOML, a table that only its subtables imply goes with the last of them.
        if is_spare and self._edits is json_edits and json_edits.is_blank(self.text, keys[:-1]):
            self.drop(keys[:-1], is_shown=False)

    def is_emptied(self) -> bool:
        return self.text.strip() in ("", "{}") and _name(()) not in self.empties.names

    def refusal(self, reason: str) -> BadInput:
        return BadInput(f"{self.saved.path}: {reason}. Nothing was changed; put it right and run this again")

    def _change(self, edit: Any, keys: Keys, *value: object) -> None:
        try:
            self.text = edit(self.text, keys, *value)
            values = self._edits.parse(self.text)
        except (ValueError, LookupError) as error:
            raise self.refusal(f"{_name(keys)} cannot be changed as it is written: {error}") from error
        if _comparable(values) != _comparable(self._values):
            raise self.refusal(f"{_name(keys)} cannot be changed as it is written without changing more")
        self._values = values


def _has(container: Any, key: Any) -> bool:
    return key < len(container) if isinstance(container, list) else key in container


def _comparable(value: Any) -> Any:
    """A value in comparable form: without empty tables, which TOML may omit, and with scalars as text, for NaN."""
    if not isinstance(value, dict):
        return [*map(_comparable, value)] if isinstance(value, list) else repr(value)
    return {key: each for key, inner in value.items() if (each := _comparable(inner)) != {}}


def _name(keys: Keys) -> str:
    return "".join(f"[{each}]" if isinstance(each, int) else f".{each}" for each in keys).removeprefix(".")
