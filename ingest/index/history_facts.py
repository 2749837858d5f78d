"""The facts that one commit states: what it touched and moved, and for a fix, the incident and its causes."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from graph.model.ids import commit_id, incident_id
from graph.model.sources import Blame, CommitRecord, FileChange
from graph.snapshot.documents import Partition
from graph.store.commits import KnownCommit, Move
from graph.store.facts import Bundle, Content, Edge, Identity
from graph.text.terms import count_terms, stored_terms
from ingest.code.languages import is_code, is_test_path
from ingest.index.code_facts import code_identity, file_identity

_TITLE_CHARS = 200


def commit_bundle(repo: str, record: CommitRecord, found_moves: Sequence[Move], *, bundle_hash: str) -> Bundle:
    """`found_moves` came from comparing two Steps; git's own renames are in the record."""
    owner = commit_id(repo, record.sha)
    title = record.message.strip().partition("\n")[0][:_TITLE_CHARS]
    common = Content(
        kind="commit",
        name=title,
        terms=stored_terms(count_terms(record.message) + count_terms(title), most=4),
        doc=record.message,
        sha=record.sha,
        time=record.time,
        author=record.author,
    )
    bundle = Bundle()
    touched = _link(bundle, "TOUCHED", owner, [file_identity(repo, change.path) for change in record.changes])
    bundle.versions[Identity("Commit", owner, title, owner)] = common | {
        "kind": "commit",
        "name": title,
        "shelf": Partition.COMMIT.value,
        "parents": record.parents,
        "touched": touched,
        "symbols": sorted(code_identity(repo, c.path, name).id for c in record.changes for name in c.symbols),
        "moves": _add_moves(bundle, repo, owner, [*found_moves, *_renames(record)]),
        "lines": _lines(repo, record.changes),
        "changes_cut": record.changes_cut,
        "bundle": bundle_hash,
    }
    if record.is_fix:
        incident = incident_id(repo, record.sha)
        bundle.edges.add(Edge("DERIVED_FROM", incident, owner))
        bundle.versions[Identity("Incident", incident, title, owner)] = common | {
            "kind": "incident",
            "name": title,
            "shelf": Partition.INCIDENT.value,
            "summary": title,
            "touched": _link(bundle, "FIXED_AT", incident, _fixed_places(repo, record.changes)),
            "tests": _link_tests(bundle, repo, incident, record.changes),
        }
    return bundle


def _fixed_places(repo: str, changes: Sequence[FileChange]) -> list[Identity]:
    """A fix's tests and changelog are not where the bug was, unless it changed no other code."""
    product = [each for change in changes if not is_test_path(change.path) and (each := _without_tests(change))]
    fixed = [change for change in product if is_code(change.path)] or product or changes
    return [code_identity(repo, change.path, qualname) for change in fixed for qualname in change.symbols or [""]]


def _without_tests(change: FileChange) -> FileChange | None:
    """None if only the tests inside a product file changed."""
    cases = {*change.added_tests, *change.edited_tests}
    symbols = [name for name in change.symbols if name not in cases]
    return change.model_copy(update={"symbols": symbols}) if symbols or change.lines or not cases else None


def _lines(repo: str, changes: Sequence[FileChange]) -> list[str]:
    return [
        part
        for change in changes
        for each in change.lines
        for part in (code_identity(repo, change.path, each.symbol).id, " ".join(each.added), " ".join(each.removed))
    ]


def _link_tests(bundle: Bundle, repo: str, incident: str, changes: Sequence[FileChange]) -> list[str]:
    """A test that the fix added is its regression test. One that it only edited is linked as `possible`."""
    added = [code_identity(repo, change.path, name) for change in changes for name in change.added_tests]
    edited = [code_identity(repo, change.path, name) for change in changes for name in change.edited_tests]
    return _link(bundle, "CHECKED_BY", incident, added or edited, "certain" if added else "possible")


def _link(
    bundle: Bundle, edge_type: str, source: str, targets: Sequence[Identity], confidence: str = "certain"
) -> list[str]:
    bundle.edges.update(Edge(edge_type, source, target.id, confidence) for target in targets)
    return sorted({target.id for target in targets})


def _renames(record: CommitRecord) -> list[Move]:
    return [
        Move(change.renamed_from, "", change.path, "", "certain") for change in record.changes if change.renamed_from
    ]


def _add_moves(bundle: Bundle, repo: str, owner: str, moves: Sequence[Move]) -> list[str]:
    edges = {}
    for move in moves:
        old = code_identity(repo, move.old_path, move.old_qualname)
        new = code_identity(repo, move.new_path, move.new_qualname)
        edges[old.id, new.id] = Edge("MOVED_TO", old.id, new.id, move.confidence, owner)
    bundle.edges.update(edges.values())
    return [end for pair in sorted(edges) for end in pair]


def newest_fixes(commits: Collection[str], known: Mapping[str, KnownCommit], bound: int) -> list[str]:
    """The fixes to blame. Stored blames of older ones are ignored, so that a Step holds what a rebuild would."""
    return sorted((sha for sha in commits if known[sha].is_fix), key=lambda sha: (-known[sha].time, sha))[:bound]


def stored_blames(fixes: Iterable[str], commits: Collection[str], known: Mapping[str, KnownCommit]) -> dict[str, Blame]:
    """The blame of each fix, without the causes whose commits are not in this Step's history."""
    blames = {}
    for sha in fixes:
        if blame := known[sha].blame:
            causes = [each for each in blame.causes if each.commit in commits]
            blames[sha] = Blame(sha=sha, causes=causes, partial=blame.partial or causes != blame.causes)
    return blames


def add_causes(bundle: Bundle, repo: str, blame: Blame) -> None:
    incident = incident_id(repo, blame.sha)
    content = next(content for identity, content in bundle.versions.items() if identity.id == incident)
    content["blamed"] = "partly" if blame.partial else "wholly"
    content["causes"] = []
    confidences: dict[tuple[str, str], str] = {}
    for cause in blame.causes:
        then = code_identity(repo, cause.path, cause.symbol)
        fixed = code_identity(repo, cause.fixed_path, cause.fixed_symbol)
        content["causes"] += [cause.commit, then.id, fixed.id, cause.confidence]
        for end in (("CAUSED_AT", then.id), ("INTRODUCED_BY", commit_id(repo, cause.commit))):
            if confidences.get(end) != "certain":
                confidences[end] = cause.confidence
    bundle.edges.update(Edge(kind, incident, target, confidence) for (kind, target), confidence in confidences.items())
