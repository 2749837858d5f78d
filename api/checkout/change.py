"""The change that a checkout holds: all that differs from where it left the default branch."""

import json
from pathlib import Path

from api.checkout.place import USUAL_BRANCHES, Repository, checkout_marks, git, local_commit
from api.checkout.working_copy import WorkingCopy
from api.client import Client
from api.inputs import diff_text
from graph.errors import BadInput


def change_here(folder: Path, base: str | None) -> dict[str, object]:
    """The fields of a request to `check` it. `base` stands in for the default branch."""
    copy, here = WorkingCopy.around(folder), Repository.around(folder)
    if not (copy and here and local_commit("HEAD", folder)):
        raise BadInput("this is no git checkout with a commit, so give the change as a diff")
    names = [base] if base else _default_branch(folder, here)
    if not (tips := list(filter(None, (local_commit(each, folder) for each in names)))):
        raise BadInput(
            f"this checkout has no commit or branch {base!r}"
            if base
            else "no default branch is known; name one with --base"
        )
    if not (commit := git(folder, "merge-base", "HEAD", *tips)):
        raise BadInput(
            f"HEAD shares no history with {names[0]} here; run `git fetch --unshallow`, or pass another --base"
        )
    return {"diff": diff_text(copy.patch_from(commit), "the change"), "base": commit, "allow_empty": True}


def _default_branch(folder: Path, here: Repository) -> list[str]:
    """The remote's branch and the local one, either of which may be ahead. On that branch, what is unpushed counts."""
    known = json.loads(Client.connect().post("index/names", {"checkout": checkout_marks(folder)})).get("branch")
    remote = f"refs/remotes/{here.remotes[0].name if here.remotes else 'origin'}/"
    declared = (here.git("symbolic-ref", "--quiet", f"{remote}HEAD") or "").removeprefix(remote)
    current = here.git("symbolic-ref", "--quiet", "HEAD")
    for name in filter(None, [known, declared, *USUAL_BRANCHES]):
        if refs := [each for each in (remote + name, f"refs/heads/{name}") if local_commit(each, folder)]:
            return [each for each in refs if each != current] or refs
    return []
