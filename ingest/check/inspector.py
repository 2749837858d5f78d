"""The parts of `check` that need a parser: what a change breaks, and where code does what a rule forbids."""

import logging
from collections.abc import Iterator, Sequence

from graph.errors import LorebaseError
from graph.model.check import Breakage
from graph.model.ids import repo_of, symbol_id
from graph.model.parts import Ban
from graph.query.changes.sides import Change
from graph.query.changes.trees import TreeChange
from graph.query.check.inspecting import Inspected, Violation
from graph.query.context import ReadContext
from graph.query.hops import hop
from graph.query.impact.hidden import mentions_in, unparsed_files
from graph.text.path_kinds import is_fixture
from graph.text.phrasing import some
from ingest.check import bans
from ingest.check.across import broken_consumers, broken_importers
from ingest.check.calls import misfitting
from ingest.check.go_packages import Renamed, mismatched_packages, renamed_packages, stale_qualifiers
from ingest.check.namesakes import outlived
from ingest.check.overrides import broken_overrides
from ingest.check.references import dangling
from ingest.check.syntax import syntax_errors
from ingest.check.trees import Symbol, Tree, Trees
from ingest.code.languages import family_of, is_code, is_source
from ingest.code.signatures import has_signatures
from ingest.documents.rule_files import fault_of, is_rule_file
from ingest.index.overlays import Overlays

_DEPENDING = ("CALLS", "USES", "IMPORTS", "EXTENDS", "OVERRIDES")
_MOST_FILES = 400
_MOST_EDGES = 5000
_MOST_SUBCLASSINGS = 4
_log = logging.getLogger(__name__)


class CodeInspector:
    def __init__(self, overlays: Overlays) -> None:
        self._overlays = overlays

    def inspect(self, change: Change, difference: TreeChange) -> Inspected:
        trees = Trees(change, self._overlays)
        corpus = trees.after.corpus

        def is_foreign(path: str) -> bool:
            return is_fixture(path) or corpus.origin_of(path) == "vendored"

        present = [each for each in change.paths if each in corpus.files and not is_foreign(each)]
        found = [one for each in present for one in syntax_errors(trees, each)]
        trees.distrust(garbled := [each.place.path for each in found if each.confidence == "certain"])
        renamed = renamed_packages(trees)
        rebuilt = (each for each in present if corpus.origin_of(each) == "generated")
        left_out = {*garbled, *rebuilt}
        paths = [*dict.fromkeys([*present, *_dependants(trees, difference, renamed)])]
        paths = [
            each for each in paths if trees.after.is_parsed(each) and each not in left_out and not is_foreign(each)
        ]
        trees.after.blobs(paths[:_MOST_FILES])
        failed = []
        for path in paths[:_MOST_FILES]:
            try:
                found += _of_file(trees, path, renamed)
            except LorebaseError:
                raise
            except Exception:
                # One odd file must not cost the whole answer, which names it.
                _log.exception("check could not examine a file")
                failed.append(path)
        found += [*broken_importers(trees), *([] if garbled else broken_consumers(trees))]
        found += _faulty_rule_files(trees, present)
        found += [one for each in present if each not in garbled for one in mismatched_packages(trees, each)]
        unparsed = self.unreadable(change)
        if set(unparsed) & set(change.unapplied):  # The rest of the change may make up for what seems broken.
            found = [
                each for each in found if each.place.path not in change.unapplied or repo_of(each.id) != change.repo
            ]
            found = [
                each.model_copy(update={"confidence": "possible"}) if each.kind != "syntax" else each for each in found
            ]
        unsigned = [each for each in present if is_source(each) and not has_signatures(family_of(each))]
        gaps = {
            "the code in": [*unparsed, *failed],
            "the arguments of calls into": unsigned,
            "the callers in": paths[_MOST_FILES:],
        }
        gaps["the mention of"] = _unparsed_mentions(trees)
        distinct = {(each.id, each.place.line, each.cause): each for each in reversed(found)}
        ordered = sorted(distinct.values(), key=lambda each: _order(trees, each))
        return Inspected(ordered, [f"{what} {some(where, 2)}" for what, where in gaps.items() if where])

    def violations(self, context: ReadContext, repo: str, ban: Ban, paths: Sequence[str]) -> list[Violation]:
        found = bans.violations(Tree(context, repo, self._overlays), ban, paths)
        return list({(each.source, each.place.line): each for each in found}.values())

    def unreadable(self, change: Change) -> list[str]:
        after = Tree(change.after, change.repo, self._overlays)
        unparsed = (each for each in change.paths if each in after.corpus.files and not after.is_parsed(each))
        return list(filter(is_code, [*unparsed, *change.unapplied]))

    def targets(self, context: ReadContext, repo: str, name: str) -> list[str]:
        return bans.targets(Tree(context, repo, self._overlays), name)


def _unparsed_mentions(trees: Trees) -> list[str]:
    """Where a file that is not parsed names a symbol that is gone from the repo, or has a new signature."""
    before, after = trees.before.corpus, trees.after.corpus
    gone = (each for each in trees.removed if each[1].rpartition(".")[2].lower() not in after.symbols_by_name)
    ids = (symbol_id(trees.repo, *each) for each in (*gone, *(trees.origin(*each) for each in trees.resigned)))
    symbols = [each for each in map(before.documents.get, ids) if each and each.qualname and not each.is_test]
    files = [each for each in unparsed_files(after, symbols) if not each.error_lines]
    return [f"{each.name} at {each.place}" for each in mentions_in(trees.after.context, files, symbols)]


def _of_file(trees: Trees, path: str, renamed: Renamed) -> Iterator[Breakage]:
    yield from dangling(trees, path)
    yield from outlived(trees, path)
    yield from stale_qualifiers(trees, path, renamed)
    yield from misfitting(trees, path)
    yield from broken_overrides(trees, path)


def _order(trees: Trees, found: Breakage) -> tuple[object, ...]:
    document = trees.after.context.document(found.id)
    is_test = bool(document and document.is_test)
    return (
        found.kind != "syntax",
        found.confidence,
        is_test,
        repo_of(found.id) != trees.repo,
        found.place.path,
        found.place.line,
    )


def _faulty_rule_files(trees: Trees, paths: Sequence[str]) -> Iterator[Breakage]:
    for path in filter(is_rule_file, paths):
        if fault := fault_of(trees.after.context, trees.repo, trees.after.blob(path).text):
            yield trees.breakage("syntax", (path, ""), 1, f"{path} would not take effect", fault, "certain")


def _dependants(trees: Trees, difference: TreeChange, renamed: Renamed) -> list[str]:
    """The files that refer to something which the change removed or re-signed, and those that lose a link by it."""
    changed = [*trees.removed, *trees.lost_roles, *(trees.origin(*each) for each in trees.resigned)]
    # A constructor is called by the name of its class, and a member may be inherited.
    owners = [(path, name.rpartition(".")[0]) for path, name in changed if _is_constructor(name)]
    owners += [trees.origin(path, name.rpartition(".")[0]) for path, name in trees.demanded]
    modules = [each for path in trees.paths for each in _lost_bindings(trees, path)]
    modules += [(path, "") for path in renamed]
    ids = list(dict.fromkeys(symbol_id(trees.repo, *each) for each in (*changed, *owners, *modules)))
    classes, sources = {symbol_id(trees.repo, *each) for each in owners}, list[str]()
    for _ in range(_MOST_SUBCLASSINGS):
        groups = hop(trees.before.context, ids, types=_DEPENDING, direction="in", fan_out=_MOST_EDGES) if ids else {}
        edges = [edge for each in groups.values() for group in each for edge in group.edges]
        sources += [each.source for each in edges]
        ids = [each.source for each in edges if each.type == "EXTENDS" and each.target in classes]
        classes.update(ids)
    # A link may go though its target stays, as with a renamed package or a removed re-export.
    sources += sorted(each.source for each in difference.removed_edges)
    paths = (each.path for each in map(trees.before.corpus.documents.get, sources) if each)
    relinked = trees.after.context.overlay_of(trees.repo) or trees.before.context.overlay_of(trees.repo)
    return list(dict.fromkeys([*paths, *(relinked.after if relinked and (changed or modules) else ())]))


def _is_constructor(qualname: str) -> bool:
    holder, _, name = qualname.rpartition(".")
    return name in ("__init__", "constructor", holder.rpartition(".")[2]) and bool(holder)


def _lost_bindings(trees: Trees, path: str) -> Iterator[Symbol]:
    """The file, if it binds a name less than before: others may have imported that through it."""
    old, new = trees.before.parse(path), trees.after.parse(path)
    if old and new and any("#" not in key and key not in new.bindings for key in old.bindings):
        yield path, ""
