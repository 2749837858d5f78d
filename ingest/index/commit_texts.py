"""The texts that a commit changed, read from a clone on this machine. The store has those of Steps only."""

from contextlib import suppress
from functools import partial

from graph.errors import BadInput
from graph.model.limits import IGNORE_FILE
from graph.query.context import ChangedText
from graph.store.database import Database
from graph.store.erasures import Erasure, known_erasures, scrubbed, secrets_in
from ingest.code.languages import language_of
from ingest.git.checkout import Checkout
from ingest.git.commits import parse_commit
from ingest.git.content import is_too_large, readable_text
from ingest.git.diffs import Change, Differ
from ingest.git.ignoring import left_out_by
from ingest.git.objects import ObjectStore
from ingest.index.clones import clones_of


def changed_texts(database: Database, repo: str, sha: str, head: str) -> list[ChangedText] | None:
    """The files that a commit changed against its first parent. None if no clone here has both it and the head."""
    for clone in clones_of(repo):
        with suppress(BadInput), clone.objects() as objects:
            if (changes := _changes(objects, sha)) is not None:
                rules = [left_out_by(clone.content(each, IGNORE_FILE)) for each in {sha, head}]
                read = partial(_texts, clone, known_erasures(database))
                return [
                    ChangedText(each.path, partial(read, each))
                    for each in changes
                    if not any(rule(path) for rule in rules for path in (each.path, each.renamed_from) if path)
                ]
    return None


def _changes(objects: ObjectStore, sha: str) -> list[Change] | None:
    if (data := objects.read(sha)) is None:
        return None
    commit, differ = parse_commit(data), Differ(objects)
    if (before := objects.info(f"{commit.parents[0]}^{{tree}}" if commit.parents else differ.empty_tree)) is None:
        return None
    difference = differ.files(before.sha, commit.tree)
    return None if difference.partial else [each for each in difference.changes if each.old_blob or each.new_blob]


def _texts(clone: Checkout, erasures: list[Erasure], change: Change) -> tuple[str | None, str | None]:
    """As `index` would store them, without secrets and erased text."""

    def text(blob: str | None, path: str) -> str | None:
        if blob is None:
            return ""
        if (info := objects.info(blob)) is None or is_too_large(info.size):
            return None
        if not isinstance(read := readable_text(objects.read(blob) or b"", language_of(path)), str):
            return None
        for secret in secrets_in(read, erasures):
            read = scrubbed(read, secret)
        return read

    with clone.objects() as objects:
        return text(change.old_blob, change.renamed_from or change.path), text(change.new_blob, change.path)
