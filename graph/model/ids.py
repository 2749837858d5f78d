"""Stable, readable ids."""

import re
from functools import lru_cache

from graph.text.hashing import digest

# Neo4j refuses index keys past about 8 kB, and a character takes up to four bytes.
_MAX_ID_CHARS = 1500


def file_id(repo: str, path: str) -> str:
    # A path may hold "::" itself, and must not be taken for a symbol of another file.
    return _bounded(f"{repo}:{path.replace('::', ':%3A')}")


def symbol_id(repo: str, path: str, qualname: str) -> str:
    """The file's own id for an empty `qualname`."""
    return _bounded(f"{file_id(repo, path)}::{qualname}") if qualname else file_id(repo, path)


def commit_id(repo: str, sha: str) -> str:
    return f"{repo}@{sha}"


def incident_id(repo: str, sha: str) -> str:
    return f"{repo}@fix-{sha[:12]}"


def ticket_link_id(verb: str, source: str, target: str) -> str:
    return f"tie-{digest(verb, source, target)[:16]}"


def edge_id(edge_type: str, source: str, target: str) -> str:
    return edge_prefix(source) + digest(edge_type, source, target)[:16]


@lru_cache(maxsize=1024)
def edge_prefix(source: str) -> str:
    """An edge's id begins with a hash of its source, so it can be found without an index on every edge."""
    return "edge-" + digest(source)[:8]


def is_edge_id(text: str) -> bool:
    return re.fullmatch("edge-[0-9a-f]{24}", text) is not None


def is_code_id(text: str) -> bool:
    """Of a file, a symbol, a commit or an incident."""
    return repo_of(text) != text


def is_chat_id(text: str) -> bool:
    return re.fullmatch("chat-[0-9a-f]{16}", text) is not None


def created_id(proposal: str, form: str, number: int, part: int = 0) -> str:
    """The id of what a proposal's operation creates. The first has the proposal's own."""
    return (
        proposal
        if number == part == 0 and proposal.startswith(f"{form}-")
        else f"{form}-{digest(proposal, number, part)[:12]}"
    )


def proposal_key(public_id: str) -> str:
    """The id of a proposal's own record. Its public id is that of the first statement that it would create."""
    return f"proposal/{public_id}"


def repo_of(entity_id: str) -> str:
    return entity_id.partition(":")[0].partition("@")[0]


def code_timeline(repo: str) -> str:
    """The name of the timeline of a repo's code and history. Its positions are Step numbers."""
    return f"code:{repo}"


def _bounded(full: str) -> str:
    return full if len(full) <= _MAX_ID_CHARS else f"{full[: _MAX_ID_CHARS - 21]}~{digest(full)}"
