"""A ticket as words, for search and for answers."""

from graph.model.ticket import Delivery
from graph.text.terms import count_terms, stored_terms

# A long discussion drifts from its subject, and would match every question.
_SEARCHED_COMMENT_CHARS = 20_000


def ticket_terms(ticket: Delivery) -> dict[str, int]:
    title = ticket.title or ""
    comments = "\n".join(each.text for each in ticket.comments)[:_SEARCHED_COMMENT_CHARS]
    texts = [ticket.key, title, title, ticket.body, ticket.environment, *(ticket.labels or []), comments]
    return stored_terms(count_terms("\n".join(filter(None, texts))), most=6)


def state_of(ticket: Delivery) -> str | None:
    """GitHub calls every closed ticket completed unless it is told otherwise, so there "fixed" would say too much."""
    is_telling = ticket.resolution and (ticket.tracker, ticket.resolution) != ("github", "fixed")
    return ticket.state and ticket.state + (f" as {ticket.resolution}" if is_telling else "")


def state_line(ticket: Delivery) -> str:
    """Such as `2024-03-01, closed as fixed`."""
    state = state_of(ticket)
    return ", ".join(filter(None, [ticket.created.date().isoformat() if ticket.created else None, state])) or "undated"
