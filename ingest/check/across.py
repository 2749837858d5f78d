"""What a change breaks outside its own code: in the repos that import it, and at the other end of its contracts."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from graph.model.check import Breakage, BreakageKind, Place
from graph.model.ids import repo_of
from graph.model.records import Confidence
from graph.query.context import ReadContext
from graph.query.contracts.crossings import crossings, system_of
from graph.query.contracts.imports import Import
from graph.query.contracts.services import plain
from graph.query.contracts.sites import Connection, Site
from ingest.check.calls import Callee, constructor_of, misfit
from ingest.check.trees import Symbol, Trees
from ingest.code.usage import Usage

_VERBS = {"CALLS": "calls it", "IMPORTS": "imports it", "EXTENDS": "extends it", "USES": "uses it"}


def broken_importers(trees: Trees) -> Iterator[Breakage]:
    context = trees.after.context
    if len(context.view.steps) == 1:
        return
    old, new = (_imports_of(side.context, trees.repo) for side in (trees.before, trees.after))
    for (kind, source), targets in old.items():
        kept = new.get((kind, source), {})
        # As many targets as before means that the names lead elsewhere, as through an alias.
        lost = [each for target, each in targets.items() if target not in kept and len(kept) < len(targets)]
        names = {_symbol(each)[1].rpartition(".")[2] for each in kept if kind != "IMPORTS"}
        for each in (each for each in lost if _symbol(each.target)[1].rpartition(".")[2] not in names):
            yield from _lost(trees, each)
    resigned = {name.rpartition(".")[0] for _, name in trees.resigned} | {name for _, name in trees.resigned}
    for each in (one for (kind, _), targets in new.items() if kind == "CALLS" for one in targets.values()):
        if _symbol(each.target)[1] in resigned:
            yield from _misfits(trees, each)


def _imports_of(context: ReadContext, repo: str) -> dict[tuple[str, str], dict[str, Import]]:
    found: defaultdict[tuple[str, str], dict[str, Import]] = defaultdict(dict)
    for each in crossings(context).imports:
        if repo_of(each.target) == repo and context.document(each.source):
            found[each.type, each.source][each.target] = each
    return found


def _symbol(entity_id: str) -> Symbol:
    path, _, qualname = entity_id.partition(":")[2].partition("::")
    return path, qualname


def _lost(trees: Trees, link: Import) -> Iterator[Breakage]:
    path, qualname = _symbol(link.target)
    is_there = trees.after.has(path, qualname)
    # Where a file imports by use, the use itself is reported.
    if trees.is_hidden(path, qualname) or (is_there and not qualname):
        return
    cause = f"{link.dependency.package} no longer exports {qualname}" if is_there else trees.fate(path, qualname)
    name = qualname.rpartition(".")[2] or path.rpartition("/")[2].partition(".")[0]
    line = _line_with(trees.after.context, link.source, name)
    kind: BreakageKind = "import" if link.type == "IMPORTS" else "use"
    yield _breakage(
        kind, link.source, line, cause, _of_package(_VERBS.get(link.type, "uses it"), link), link.dependency.confidence
    )


def _misfits(trees: Trees, link: Import) -> Iterator[Breakage]:
    context, symbol = trees.after.context, _symbol(link.target)
    source, target = context.document(link.source), context.document(link.target)
    callee = constructor_of(trees.after, symbol) if target and target.kind == "class" else Callee(symbol)
    if not (source and target and callee and callee.symbol in trees.resigned):
        return
    calls = Usage(source.path, context.blobs([source])[source.id].text).calls
    named = [each for each in calls if (each.owner, each.name) == (source.qualname, target.name)]
    for call in named:
        if found := misfit(trees, call, [callee], is_new=False):
            # With several callees of that name in one function, it is not known which of them is ours.
            is_sure = len({each.callee for each in named}) == 1 and found.confidence == "certain"
            confidence = link.dependency.confidence if is_sure else "possible"
            yield _breakage("call", link.source, call.line, found.cause, _of_package(found.effect, link), confidence)


def _of_package(effect: str, link: Import) -> str:
    return f"{effect}, through {link.dependency.title}"


def broken_consumers(trees: Trees) -> Iterator[Breakage]:
    before, after = trees.before.context, trees.after.context
    if before.ports(trees.repo) == after.ports(trees.repo):
        return
    old, new = system_of(before).joined, system_of(after).joined
    unmatched = Counter(_key(each.site) for each in new.unmatched) - Counter(_key(each.site) for each in old.unmatched)
    now = {(_key(each.consumer), each.provider.repo): each for each in new.connections}
    sites = {_key(each.site): each.site for each in new.unmatched if _key(each.site) in unmatched}
    for connection in old.connections:
        key = _key(connection.consumer)
        if site := sites.get(key):
            cause = f"nothing serves {_operation(connection)} any more"
            yield _breakage("contract", site.symbol, site.end.line, cause, "depends on it", connection.confidence)
        elif same := now.get((key, connection.provider.repo)):
            yield from _lost_fields(after, connection, same)


def _key(site: Site) -> tuple[str, ...]:
    return site.repo, site.path, site.end.source, site.end.title


def _operation(connection: Connection) -> str:
    kind = connection.provider.end.kind
    return connection.operation if kind in ("http", "grpc") else f"the {kind} {connection.operation}"


def _lost_fields(context: ReadContext, old: Connection, new: Connection) -> Iterator[Breakage]:
    """The fields and columns that the consumer still has, and the provider no longer."""
    paired = {each.consumer.id for each in new.pairs}
    for consumer, provider in old.pairs:
        is_kept = any(each.place == consumer.field.place for each in new.consumer.end.fields) or context.document(
            consumer.id
        )
        if consumer.id not in paired and is_kept and not context.document(provider.id):
            cause = f"{_operation(old)} no longer has the field {provider.field.name}"
            line = _line_with(context, consumer.id, consumer.field.place[1].rpartition(".")[2])
            yield _breakage("contract", consumer.id, line, cause, "still has it", old.confidence)
    site = new.consumer
    for gone in (each for each in old.declarations if each not in new.declarations and not context.document(each)):
        name = _symbol(gone)[1].rpartition(".")[2]
        is_column = site.end.kind == "table"
        if is_column and name.lower() in map(str.lower, site.end.uses):
            line = site.end.line
        elif is_column or not (line := _line_with(context, site.symbol, name, otherwise=0)):
            continue
        cause = f"{_operation(old)} no longer has {name}"
        yield _breakage("contract", site.symbol, line, cause, "uses it", old.confidence if is_column else "possible")


def _line_with(context: ReadContext, entity_id: str, name: str, *, otherwise: int | None = None) -> int:
    """The first line of a symbol that has the name, in any language's spelling."""
    if not (document := context.document(entity_id)):
        return 1 if otherwise is None else otherwise
    blob = context.blobs([document])[entity_id]
    ranges = blob.outline.get(document.qualname) or [(1, len(blob.lines))]
    numbers = (line for first, last in ranges for line in range(first, min(last, len(blob.lines)) + 1))
    found = (line for line in numbers if plain(name) in plain(blob.lines[line - 1]))
    return next(found, ranges[0][0] if otherwise is None else otherwise)


def _breakage(kind: BreakageKind, source: str, line: int, cause: str, effect: str, confidence: Confidence) -> Breakage:
    place = Place(path=_symbol(source)[0], line=max(line, 1))
    return Breakage(id=source, kind=kind, place=place, cause=cause, effect=effect, confidence=confidence)
