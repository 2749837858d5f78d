"""Files of settings. Only values that may be an address, a path or a topic are kept."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from graph.model.ports import Ports
from ingest.code.model import FileParse
from ingest.code.specs.result import parse_of
from ingest.code.specs.yaml_tree import Table, documents_of

_PLAIN = re.compile(r"[^\s]{1,300}")
_SECRET = re.compile(r"(?i)passw|secret|token$|key$|credential")
_ASSIGNMENT = re.compile(r"(?m)^[ \t]*(?:export[ \t]+)?([\w.\[\]-]+)[ \t]*[=:][ \t]*(\S*)")
_MOST_SETTINGS = 2000


def plain_settings(entries: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Keeps the values that are one word and no secret.

    For a repeated key the first counts; later ones are profiles.
    """
    kept: dict[str, str] = {}
    for key, value in entries:
        if len(kept) < _MOST_SETTINGS and _PLAIN.fullmatch(value) and not _SECRET.search(key):
            kept.setdefault(key, re.sub(r"//[^/@]*@", "//", value.strip("\"'")))
    return kept


def read_assignments(text: str) -> FileParse:
    """.env and .properties."""
    return parse_of(
        Ports(settings=plain_settings((key, value.replace("\\", "")) for key, value in _ASSIGNMENT.findall(text)))
    )


def read_nested(text: str) -> FileParse:
    """Spring's YAML and .NET's JSON."""
    try:
        documents = documents_of(re.sub(r"(?m)^[ \t]*//.*", "", text))
    except ValueError:
        return FileParse(error_lines=(1,))
    return parse_of(Ports(settings=plain_settings(entry for each in documents for entry in _flat("", each))))


def read_dockerfile(text: str) -> FileParse:
    lines = re.findall(r"(?im)^[ \t]*ENV[ \t]+(.*)", re.sub(r"\\[ \t]*\n", " ", text))
    pairs = (re.findall(r"\b(\w++)=(\S*)", line) or re.findall(r"^(\w+)\s+(\S+)", line) for line in lines)
    return parse_of(Ports(is_image=True, settings=plain_settings(pair for each in pairs for pair in each)))


def _flat(prefix: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield prefix, value
    elif isinstance(value, Table):
        for key, inner in value.items():
            yield from _flat(f"{prefix}.{key}".lstrip("."), inner)
