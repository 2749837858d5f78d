"""Tickets and their ties as the store holds them: the keys that find them, and their edges."""

from collections.abc import Iterator

from graph.ids import commit_id
from graph.retrieve import ticket_keys as keys
from graph.store.facts import Edge
from graph.tickets.naming import FORGES, forge_project, linked, local_name
from graph.tickets.references import Reference, fixes_named_in, references_of
from graph.wire.records import Tie, Tracked, Withheld
from graph.wire.tickets import Delivery

_TAPD_SHORT_DIGITS = 7


def ticket_keys(record: Tracked) -> list[str]:
    """A retracted one keeps them, so that its ties are still there if that is undone."""
    ticket, scope = record.delivery, record.scopes[0]
    found = [keys.TRACKED, keys.tracked_in(scope), *map(keys.named, names_of(ticket))]
    found += map(keys.refers_to, families_named(ticket))
    if project := forge_project(ticket):
        found.append(keys.of_project(project))
        found += [keys.at_home(scope)] if record.id == scope + local_name(ticket) else []
    return list(dict.fromkeys([*found, *([keys.FIXED_ABROAD] if commits_abroad(ticket) else [])]))


def withheld_keys(record: Withheld) -> list[str]:
    ticket, scope = record.dossier.present, record.scope
    is_at_home = forge_project(ticket) and record.ticket == scope + local_name(ticket)
    return [keys.withheld_in(scope, local_name(ticket)), *([keys.at_home(scope)] if is_at_home else [])]


def names_of(ticket: Delivery) -> Iterator[Reference]:
    """What names it from outside its scope."""
    name = Reference(forge_project(ticket), local_name(ticket))
    if name.family:
        yield name
    if ticket.tracker == "tapd":
        # Its pages and commit keywords show only the end of the id.
        yield Reference(None, f"#tapd-{ticket.key[-_TAPD_SHORT_DIGITS:]}")


def families_named(ticket: Delivery) -> list[str]:
    """The other projects whose tickets or pull requests it may be tied to."""
    references = [linked(ticket, each) for each in ticket.links]
    if ticket.kind == "pull":
        references += references_of(ticket)
    else:
        named = (each for comment in ticket.comments for each in fixes_named_in(comment.text))
        references += [each for each in named if isinstance(each, Reference)]
    return sorted({each.family for each in references if each.family} - {forge_project(ticket)})


def commits_abroad(ticket: Delivery) -> list[str]:
    """Those that it names as its fix, and that may lie in a repo other than its scope's."""
    if ticket.kind == "pull":
        return []
    project = forge_project(ticket)
    closings = (each for each in ticket.events if each.kind == "closed" and each.project)
    elsewhere = [each.commit for each in closings if each.commit and (each.project or "").casefold() != project]
    return elsewhere if ticket.tracker in FORGES else [*elsewhere, *ticket.commits]


def tie_keys(tie: Tie) -> list[str]:
    if tie.status == "superseded":
        return []
    found = [keys.ties_of(tie.repo), *(end for edge in _edges(tie) for end in (edge.source, edge.target))]
    found += [keys.fixes_in(tie.repo)] if tie.verb == "FIXED_BY" and tie.commit else []
    return sorted({*found, *([keys.incidents_in(tie.repo)] if tie.fixed_at else [])})


def tie_edges(tie: Tie) -> set[Edge]:
    """Those of a fix that no longer stands stay, for reads of an earlier time. Other reads pass over them."""
    return _edges(tie) if tie.is_live else set()


def _edges(tie: Tie) -> set[Edge]:
    edges = {Edge(tie.verb, tie.source, tie.target, tie.confidence, tie.id)}
    if tie.incident and tie.commit:
        sources = [commit_id(tie.repo, tie.commit)] if tie.fixed_at else []
        places = {"DERIVED_FROM": sources, "FIXED_AT": tie.fixed_at}
        via = tie.incident_via
        edges |= {Edge(kind, tie.incident, each, via=via) for kind, ids in places.items() for each in ids}
        edges |= {Edge("CHECKED_BY", tie.incident, each, "possible", via) for each in tie.tests}
        edges |= {Edge("SURFACED_AT", tie.incident, each, tie.confidence, via) for each in tie.surfaced_at}
        edges.add(Edge("DERIVED_FROM", tie.incident, tie.source, tie.confidence, via))
    return edges
