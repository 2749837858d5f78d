"""The brief of a repo, a folder or a file, on the topics that are asked for."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from graph.model.brief import Brief, Module, Topic
from graph.model.ids import repo_of
from graph.query.brief import activity, layout, owners
from graph.query.brief.commands import project_commands, project_folders
from graph.query.brief.tree import Tree
from graph.query.context import ReadContext, day_of
from graph.query.hops import hop
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document

ALL_TOPICS: Sequence[Topic] = get_args(Topic)
# Fewer shared commits than this, or a smaller share of them, is chance.
_LEAST_SHARED, _LEAST_SHARE = 3, 0.2
_MOST_IMPORTERS = 3000
_MOST_IMPORTS = 200


def brief_of(context: ReadContext, repo: str, place: str, topics: Sequence[Topic], *, limit: int) -> Brief:
    """`place` is a file, a folder with a slash at its end, or empty for the whole repo."""
    corpus = context.code(repo)

    def make() -> Brief:
        brief = Brief(repo=repo, path=place, topics=list(topics))
        tree = Tree(corpus.files, lambda path: context.blobs([corpus.files[path]])[corpus.files[path].id].text)
        files = layout.product_files(corpus, place)
        _add_layout(brief, corpus, tree, files, limit)
        _add_activity(brief, corpus, tree, files, limit)
        return brief

    return corpus.derived(("brief", bool(place)), make, given=(place, tuple(topics), limit)).model_copy(deep=True)


def with_imports(context: ReadContext, brief: Brief) -> Brief:
    """Adds which of the listed modules import which, the most imported first."""

    def module_of(file: Document | None) -> Module | None:
        is_here = file and repo_of(file.id) == brief.repo
        return next((x for x in brief.modules if file and is_here and activity.is_within(file.path, x.path)), None)

    files = layout.product_files(context.code(brief.repo), brief.path) if brief.modules else []
    listed = {each.id: module for each in files if (module := module_of(each))}
    if not listed or len(listed) > _MOST_IMPORTERS:
        return brief
    counts = {each.path: Counter[str]() for each in brief.modules}
    for source, groups in hop(context, list(listed), types=["IMPORTS"], direction="out", fan_out=_MOST_IMPORTS).items():
        targets = (module_of(context.document(link.target)) for group in groups for link in group.edges)
        counts[listed[source].path].update(each.path for each in targets if each and each is not listed[source])
    for each in brief.modules:
        each.imports = [path for path, _ in counts[each.path].most_common()]
    return brief


def place_named(corpus: Corpus, name: str) -> str | None:
    """The file or the folder at a path, in the form that `brief_of` takes."""
    path = name.removeprefix("./").strip("/")
    if name and path in ("", "."):
        return ""
    if path in corpus.files:
        return path
    return f"{path}/" if corpus.has_folder(path) else None


def _add_layout(brief: Brief, corpus: Corpus, tree: Tree, files: Sequence[Document], limit: int) -> None:
    place, topics = brief.path, brief.topics
    if "modules" in topics:
        modules = layout.modules_of(corpus, files)
        brief.description = layout.description_of(tree.folder(place.rstrip("/")))
        brief.modules, brief.module_count = modules[:limit], len(modules)
    if "entry_points" in topics:
        brief.entry_points = layout.entry_points(corpus, project_folders(tree, place), files, place)
    if "commands" in topics:
        brief.commands = project_commands(tree, place)
    if "conventions" in topics:
        brief.conventions = layout.convention_files(tree, place)


def _add_activity(brief: Brief, corpus: Corpus, tree: Tree, files: Sequence[Document], limit: int) -> None:
    place, topics = brief.path, brief.topics
    if "people" in topics:
        paths = [each for each in corpus.files if activity.is_within(each, place)]
        brief.code_owners = owners.code_owners(tree, paths)[:limit]
    if (since := activity.lately(corpus)) is None:
        return
    brief.since = day_of(since)
    if "fixes" in topics:
        clusters, brief.fix_count = activity.fix_clusters(corpus, files, since)
        brief.fixes = clusters[:limit]
    if "people" in topics:
        commits, names = activity.commits_at(corpus, place), owners.proper_names(tree)
        everyone = activity.authors_of(commits, names)
        totals = {each.name: each.commits for each in everyone}
        recent = activity.authors_of((each for each in commits if each.past.time >= since), names)
        brief.authors = everyone[:limit]
        brief.authors_lately = sorted(recent, key=lambda each: (-each.commits, -totals.get(each.name, 0)))[:limit]
    if "changes_with" in topics and place:
        found = activity.changes_with(corpus, place)
        brief.changes_with = [x for x in found if x.shared >= max(_LEAST_SHARED, _LEAST_SHARE * x.total)][:limit]
