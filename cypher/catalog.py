"""The named queries and numbered migrations of this folder."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent
_NAME_LINE = re.compile(r"^// name: (\w+)\n", re.MULTILINE)


class Migration(NamedTuple):
    number: int
    statements: list[str]


@cache
def queries() -> dict[str, str]:
    """Every query, under `file.name`."""
    found = {}
    for file in sorted((_FOLDER / "queries").glob("*.cypher")):
        _, *parts = _NAME_LINE.split(file.read_text(encoding="utf-8"))
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            found[f"{file.stem}.{name}"] = "CYPHER 25\n" + text.strip()
    return found


def migrations() -> list[Migration]:
    """In order. The last number is the format that this release writes. A format that only added indexes has none."""
    return [
        Migration(int(file.name.partition("_")[0]), _statements(file.read_text(encoding="utf-8")))
        for file in sorted((_FOLDER / "migrations").glob("*.cypher"))
    ]


def _statements(script: str) -> list[str]:
    return ["CYPHER 25\n" + part.strip() for part in re.split(r";\s*$", script, flags=re.MULTILINE) if part.strip()]
