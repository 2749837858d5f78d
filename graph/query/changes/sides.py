"""A change as the trees before and after it."""

from collections.abc import Sequence
from typing import NamedTuple

from graph.query.changes.edits import Edit, edits_of
from graph.query.context import ReadContext
from graph.text.diffs.unified import read_diff

_KNOWN = ("exact", "shifted", "applied")


class Change(NamedTuple):
    repo: str
    before: ReadContext
    after: ReadContext
    paths: list[str]  # of the files that differ, on either side
    renames: list[tuple[str, str]]
    unapplied: list[str]  # files that change too, but whose new text is not known


def change_of(context: ReadContext, repo: str, edits: Sequence[Edit]) -> Change:
    """`context` is the tree that the edits were applied to. It may hold some of them already."""
    known = [each for each in edits if _is_known(each)]
    applied, pending = ([x for x in known if (x.fit == "applied") == is_so] for is_so in (True, False))
    before, after = _files(applied, new=False), _files(pending, new=True)
    return Change(
        repo=repo,
        before=context.with_files(repo, before) if before else context,
        after=context.with_files(repo, after) if after else context,
        paths=sorted({*before, *after}),
        renames=[(x.old_path, x.new_path) for x in known if x.old_path and x.new_path and x.old_path != x.new_path],
        unapplied=[each.path for each in edits if not _is_known(each)],
    )


def taken_back(context: ReadContext, repo: str, diff: str) -> ReadContext:
    """The tree that a diff starts from, given the one that it ends at."""
    edits = edits_of(context, repo, [each.inverted() for each in reversed(read_diff(diff).files)])
    return context.with_files(repo, _files([x for x in edits if _is_known(x) and x.fit != "applied"], new=True))


def _is_known(edit: Edit) -> bool:
    return edit.fit in _KNOWN or (edit.file is not None and edit.new_path is None)


def _files(edits: Sequence[Edit], *, new: bool) -> dict[str, bytes | None]:
    """The files of one side. None stands for one that only the other side has."""
    files: dict[str, bytes | None] = {path: None for each in edits for path in (each.old_path, each.new_path) if path}
    for edit in edits:
        if path := edit.new_path if new else edit.old_path:
            rows = (row for row in edit.rows if (row.in_new if new else row.in_old))
            files[path] = "".join(f"{row.text}\n" for row in rows).encode(errors="replace")
    return files
