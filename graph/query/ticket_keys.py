"""The keys under which `Knowledge` finds tickets, pull requests and their links."""

from graph.model.ticket_names import Reference

TRACKED = "#tracked"
FIXED_ABROAD = "#fixed abroad"  # tickets that name a commit which may lie in another repo


def tracked_in(scope: str) -> str:
    return f"#tracked {scope}"


def at_home(scope: str) -> str:
    """The tickets of the project that a plain `#12` means in a scope."""
    return f"#home {scope}"


def withheld_in(scope: str, name: str) -> str:
    """What is withheld of the tickets that have one number, in any project of a scope."""
    return f"#withheld {scope} {name}"


def of_project(project: str) -> str:
    return f"#project {project}"


def named(reference: Reference) -> str:
    """For a reference that needs no scope to be understood."""
    return f"#named {'' if reference.is_keyed else reference.project}{reference.name}".casefold()


def refers_to(family: str) -> str:
    """The tickets and pull requests that name one of another project."""
    return f"#refers {family}"


def links_of_ticket(repo: str) -> str:
    """The TicketLinks that were found in a repo's commits, pull requests and tickets, including retracted ones."""
    return f"#ties {repo}"


def fixes_in(repo: str) -> str:
    """A repo's TicketLinks from a ticket to a commit that fixed it."""
    return f"#fixes {repo}"


def incidents_in(repo: str) -> str:
    """A repo's TicketLinks that make an Incident of a commit whose own message did not."""
    return f"#incidents {repo}"
