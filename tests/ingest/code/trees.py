"""Small source trees, resolved and written out so that a test can state its links exactly."""

from collections.abc import Mapping
from textwrap import dedent

from graph.model.sources import Pack
from ingest.code.languages import language_of
from ingest.code.model import FileParse
from ingest.code.packs import checked_parse, make_pack
from ingest.code.parse import parse
from ingest.code.resolver import FileLinks, Resolver


def sent(text: str, language: str) -> FileParse:
    """The parse as the service gets it."""
    return checked_parse(Pack.decode(make_pack(text, parse(text, language)).encode()))


def parsed(path: str, text: str) -> FileParse:
    return sent(dedent(text).lstrip("\n"), language_of(path) or "")


def resolved(tree: Mapping[str, str]) -> dict[str, FileLinks]:
    return Resolver().update({path: parsed(path, text) for path, text in tree.items()})


def links(tree: Mapping[str, str], link_type: str = "CALLS") -> list[str]:
    """The links from the tree's last file as `source > path::target`, with `?` if only possible."""
    path = list(tree)[-1]
    return [
        f"{link.source} > {'' if link.target_path == path else link.target_path + '::'}{link.target}".strip(" :")
        + ("?" if link.confidence == "possible" else "")
        for link in resolved(tree)[path].links
        if link.type == link_type
    ]
