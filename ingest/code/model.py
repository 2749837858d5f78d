"""The result of parsing one file, before anything is resolved across files."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

import msgspec

from ingest.code.chains import Chain

KINDS = ("function", "class", "field")
MAX_SIGNATURE = 300
MAX_DOC = 600

Positive = Annotated[int, msgspec.Meta(gt=0, lt=2**31)]


class SymbolDef(NamedTuple):
    qualname: str
    name: str
    kind: str
    parent: str
    ranges: tuple[tuple[Positive, Positive], ...]  # first and last line, 1-based and inclusive
    signature: str = ""
    doc: str = ""


class FileParse(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Packs store the fields by their place, and those of `SymbolDef` too. So a new one goes last, with a default."""

    symbols: tuple[SymbolDef, ...] = ()
    doc: str = ""
    error_lines: tuple[Positive, ...] = ()
    tests: tuple[str, ...] = ()  # symbols that are test cases if the file lies on a test path
    imports: tuple[Chain, ...] = ()
    bindings: Mapping[str, tuple[Chain, ...]] = {}  # everything that a name may hold
    references: Mapping[str, Mapping[Chain, Positive]] = {}  # by source symbol, with counts
    settings: Mapping[str, tuple[str, ...]] = {}  # a manifest's entries; `__all__`
