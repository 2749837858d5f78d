"""Small systems, joined without a store."""

from graph.query.contracts.system import System
from tests.ingest.code.trees import resolved


def ports(tree):
    return {path: file.ports for path, file in resolved(tree).items() if file.ports}


def system(**repos):
    return System({name: ports(tree) for name, tree in repos.items()}, [])


def ends(tree, role):
    return sorted(end.title for each in ports(tree).values() for end in each.ends if end.role == role)


def joined(**repos):
    """As `consumer > provider: operation`, with `?` if only possible."""
    return sorted(
        f"{each.consumer.service.name} > {each.provider.service.name}: {each.operation}"
        + "?" * (each.confidence == "possible")
        for each in system(**repos).joined.connections
        if not each.is_internal
    )
