"""Puts the working copy that a request describes into its view."""

from dataclasses import replace

from graph.model.reads import ReadRequest
from graph.query.context import Sources
from graph.store.views import View, at_base, repos_read_in
from graph.text.diffs.unified import read_diff


def with_working_copy(sources: Sources, view: View, request: ReadRequest) -> View:
    """Raises OtherBase or MissingFiles where the client must send more. A read of the past has no working copy."""
    copy = request.working_copy
    if copy is None or request.at is not None or request.known_at is not None:
        return view
    if not (own := [each for each in repos_read_in(sources.store, request.checkout) if each in view.steps]):
        return view
    repo = view.focus if view.focus in own else own[0]
    if copy.unseen:
        view = replace(view, notes=(*view.notes, copy.unseen))
    if copy.base is None:
        return view
    view = at_base(sources.store, view, repo, request.checkout, copy.base)
    overlay = sources.overlays.of_copy(view.steps[repo], copy, user=view.caller.user)
    return replace(view, overlay=overlay, checkout=(repo, copy.name), forked_at=copy.forked_at)


def without_files_of(diff: str | None, request: ReadRequest) -> ReadRequest:
    """A diff is applied to the indexed files, so the working copy counts only for those that it does not touch."""
    if not diff or not (copy := request.working_copy):
        return request
    touched = {path for each in read_diff(diff).files for path in (each.old, each.new)}
    others = {
        name: {path: each for path, each in getattr(copy, name).items() if path not in touched}
        for name in ("files", "skipped")
    }
    return request.model_copy(update={"working_copy": copy.model_copy(update=others)})
