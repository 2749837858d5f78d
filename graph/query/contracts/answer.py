"""`contracts`: who calls whom, what could not be joined, and the fields whose two sides disagree."""

from collections.abc import Iterable

from graph.errors import NotFound
from graph.model.contracts import ContractLink, Contracts, ContractsRequest, FieldLink, Mismatch, Side, Unlinked
from graph.query.context import ReadContext
from graph.query.contracts.crossings import crossings
from graph.query.contracts.fields import Difference, differences
from graph.query.contracts.sites import Connection, Pair, Site
from graph.query.limits import Limiter
from graph.text.hashing import digest
from graph.text.phrasing import some

_DOCUMENTS = (".proto", ".sql", ".yaml", ".yml", ".toml", "pom.xml", ".csproj", "package.json", "openapi.json")


def contracts(context: ReadContext, request: ContractsRequest) -> Contracts:
    if not context.view.steps:
        raise NotFound("nothing is indexed; run: lorebase index PATH")
    found, focus = crossings(context), context.view.focused_steps

    def is_asked(*sites: Site) -> bool:
        is_there = not context.hidden or {*context.hidden}.isdisjoint(each.symbol for each in sites)
        return is_there and request.kind in (None, sites[0].end.kind) and any(each.repo in focus for each in sites)

    asked = [each for each in found.system.joined.connections if is_asked(each.consumer, each.provider)]
    shown = sorted((each for each in asked if request.internal or not each.is_internal), key=_order)
    if len(asked) > len(shown):
        context.notes.append(f"links within one service: {len(asked) - len(shown):,}; see --internal")
    unplaced = [each for each in found.system.unplaced if found.system.may_concern(each, focus)]
    for traffic in unplaced[:3]:
        context.notes.append(f"a trace fits no indexed code: {traffic.title}")
    if unplaced[3:]:
        context.notes.append(f"{len(unplaced) - 3:,} more kinds of traced calls fit no indexed code")
    files = (each for repo in focus for each in context.code(repo).files.values() if each.error_lines or each.skip)
    if unread := sorted(each.id for each in files if not each.is_test and each.path.endswith(_DOCUMENTS)):
        context.notes.append(f"links may be missing, since these could not be read in full: {some(unread, 2)}")
    unmatched = [each for each in found.system.joined.unmatched if is_asked(each.site)]
    required = (each.dependency for each in found.imports if request.kind is None)
    packages = {each.model_dump_json(): each for each in required if each.consumer in focus or each.provider in focus}
    limited = Limiter(request.limit)
    answer = Contracts(
        links=limited("links", [_link(each) for each in shown]),
        packages=limited("packages", [packages[key] for key in sorted(packages)]),
        mismatches=limited("mismatches", mismatches(asked)),
        unlinked=limited(
            "unlinked",
            [
                Unlinked(kind=site.end.kind, operation=site.end.title, consumer=_side(site), reason=why)
                for site, why in unmatched
            ],
        ),
    )
    answer.left_out = limited.left_out
    for repo in {side.repo for each in answer.links for side in (each.consumer, each.provider)}:
        context.code(repo)  # so that the answer names its commit
    return context.complete(answer)


def mismatches(connections: Iterable[Connection]) -> list[Mismatch]:
    """The fields whose two sides differ, each listed once however many operations use it."""
    found: dict[str, Mismatch] = {}
    for connection in sorted(connections, key=lambda each: each.operation):
        for pair in connection.pairs:
            for difference in differences(pair.consumer.field, pair.provider.field):
                made = _mismatch(connection, pair, difference)
                found.setdefault(made.claim, made)
    return list(found.values())


def _mismatch(connection: Connection, pair: Pair, difference: Difference) -> Mismatch:
    ours, theirs = pair.consumer, pair.provider
    aspect, consumer, provider = difference
    return Mismatch(
        claim=f"claim-{digest(aspect, sorted([(ours.id, consumer), (theirs.id, provider)]))[:12]}",
        operation=connection.operation,
        aspect=aspect,
        consumer=ours.id,
        provider=theirs.id,
        text=(
            f"The {aspect} of `{theirs.field.name}` differs across {connection.operation}: "
            f"{provider} in {connection.provider.service.name}'s {theirs.field.shape}, "
            f"and {consumer} in {connection.consumer.service.name}'s {ours.field.shape}."
        ),
    )


def _order(connection: Connection) -> tuple[str, ...]:
    services = connection.consumer.service.name, connection.provider.service.name
    return (
        *services,
        connection.confidence,
        connection.operation,
        connection.consumer.path,
        f"{connection.consumer.end.line:09}",
    )


def _link(connection: Connection) -> ContractLink:
    return ContractLink(
        kind=connection.provider.end.kind,
        operation=connection.operation,
        confidence=connection.confidence,
        observed=connection.is_observed,
        basis=connection.basis,
        contract=connection.provider.contract,
        consumer=_side(connection.consumer),
        provider=_side(connection.provider),
        fields=[FieldLink(consumer=each.consumer.id, provider=each.provider.id) for each in connection.pairs],
    )


def _side(site: Site) -> Side:
    is_file = bool(site.path) and not site.path.endswith("/")
    return Side(
        repo=site.repo,
        path=site.shown_path,
        line=site.end.line or None,
        service=site.service.name,
        id=site.symbol if is_file else None,
    )
