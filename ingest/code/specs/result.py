"""Builds the FileParse of a file that is not source code, such as a schema or a deployment file."""

from collections.abc import Iterable

from graph.model.ports import Ports
from ingest.code.model import MAX_SIGNATURE, FileParse, SymbolDef

PORTS = "ports"


def symbol(qualname: str, kind: str, lines: tuple[int, int], signature: str) -> SymbolDef:
    parent, _, name = qualname.rpartition(".")
    return SymbolDef(
        qualname, name, kind, parent, ((lines[0], max(lines)),), " ".join(signature.split())[:MAX_SIGNATURE]
    )


def parse_of(ports: Ports, symbols: Iterable[SymbolDef] = (), error_lines: Iterable[int] = ()) -> FileParse:
    named = {each.qualname: each for each in reversed(list(symbols)) if each.name}
    whole = (each if each.parent in named else each._replace(parent="") for each in reversed(named.values()))
    settings = {PORTS: (ports.model_dump_json(exclude_defaults=True),)} if ports != Ports() else {}
    return FileParse(symbols=tuple(whole), settings=settings, error_lines=tuple(error_lines)[:50])
