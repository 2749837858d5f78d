"""Which fixes of a Step are blamed, and the facts that blame adds to an Incident."""

from collections.abc import Collection, Iterable, Mapping

from graph.ids import commit_id, incident_id
from graph.store.commits import KnownCommit
from graph.store.facts import Bundle, Edge
from graph.wire.sources import Blame
from ingest.publish.code_facts import code_identity


def newest_fixes(commits: Collection[str], known: Mapping[str, KnownCommit], bound: int) -> list[str]:
    """Only these are blamed, also where more is stored: a Step then holds what a rebuild would."""
    return sorted((sha for sha in commits if known[sha].is_fix), key=lambda sha: (-known[sha].time, sha))[:bound]


def stored_blames(fixes: Iterable[str], commits: Collection[str], known: Mapping[str, KnownCommit]) -> dict[str, Blame]:
    """By fix, without the causes that lie in history which the Step lacks."""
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
