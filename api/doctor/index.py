"""What a service's checkup says of its release and its index."""

import shlex
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from api.checkout.place import checkout_marks, local_commit
from api.doctor.findings import Finding, fine, problem, warning
from graph.model.admin import Checkup
from graph.model.status import RepoStatus
from ingest.versions import PARSE_FORMAT, reader_version


def checkup_request() -> dict[str, object]:
    return {"checkout": checkout_marks(Path()), "reader": reader_version()}


def read_checkup(reply: str) -> Iterator[Finding]:
    checkup = Checkup.model_validate_json(reply)
    yield _release(checkup)
    faults = [*_store_faults(checkup), *_checkout_faults(checkup)]
    yield from faults or [fine("index", f"complete at revision {checkup.status.revision}")]


def _release(checkup: Checkup) -> Finding:
    ours = version("lorebase")
    both, fix = f"this command is {ours}, and the service {checkup.version}", "install the same release on both"
    if checkup.parse_format != PARSE_FORMAT:
        return problem("version", f"{both}; they parse code differently, so `index` is refused", fix=fix)
    return fine("version", f"{ours} on both sides") if checkup.version == ours else warning("version", both, fix=fix)


def _store_faults(checkup: Checkup) -> Iterator[Finding]:
    status = checkup.status
    if status.vector_error:
        fix = "mend that cause; the service tries again by itself. Until then it searches by words alone"
        yield problem("vectors", status.vector_error, fix=fix)
    if not status.repos and not checkup.interrupted:
        yield warning("index", "no repo that you may see is indexed", fix="lorebase index PATH")
    for name in checkup.interrupted:
        yield warning("index", f"an index of {name} was cut off; answers do not reflect it", fix=_index_again(name))
    for repo in status.repos:
        yield from _repo_faults(repo)


def _repo_faults(repo: RepoStatus) -> Iterator[Finding]:
    for gap in repo.history_gaps:
        yield warning("index", f"{repo.repo}: {gap}", fix=f"in a full clone, {_index_again(repo.repo)}")
    if repo.documents and repo.documents.error:
        fix = "mend that cause; the service tries again by itself, and its log has the details"
        yield problem("index", f"the documents of {repo.repo} are not read: {repo.documents.error}", fix=fix)
    parts = {"vectors": repo.vectors_done, "documents": repo.documents_done}
    if pending := " and ".join(name for name, is_done in parts.items() if not is_done):
        fix = "leave the service running; `lorebase status` shows how far it is"
        yield warning("index", f"the {pending} of {repo.repo} are still being filled in", fix=fix)


def _checkout_faults(checkup: Checkup) -> Iterator[Finding]:
    if not (here := local_commit("HEAD")):
        return
    if (name := checkup.checkout_repo) is None:
        if checkup.status.repos:
            yield warning("index", "this checkout is not indexed", fix="lorebase index .")
        return
    if (indexed := checkup.checkout_commit or "") != here:
        message = f"{name} is indexed at {indexed[:12]}, and this checkout is at {here[:12]}"
        yield warning("index", message, fix=_index_again(name, "."))
    elif checkup.checkout_is_outdated:
        yield warning("index", f"{name} was read by another release of Lorebase", fix=_index_again(name, "."))


def _index_again(name: str, path: str = "PATH") -> str:
    return f"`lorebase index {path} --name {shlex.quote(name)} --wait`"
