"""Who may call a method without naming it: the callers of the methods that it overrides."""

from graph.retrieve.documents import Document
from graph.retrieve.impact.dependence import dependants, dependence
from graph.retrieve.impact.hierarchy import Overridden, label, last_name, shared_parts
from graph.retrieve.reading import Reading
from graph.store.walks import Route
from graph.wire.reads import PossibleCaller

_MOST_CALLERS = 1000


def possible_callers(reading: Reading, method: Document) -> list[PossibleCaller]:
    """Product code first, then through the nearest base, along certain edges, and from the nearest folder."""
    adjacency = dependence(reading, Route(fan_out=_MOST_CALLERS))
    bases = Overridden(reading, adjacency).of(method)
    found = dependants(reading, adjacency, [each.id for each in bases]).edges
    ranked = sorted(
        (caller.is_test, distance, link.confidence, -shared_parts(caller.path, method.path), caller.id, label(base))
        for distance, base in enumerate(bases)
        for link in found[base.id]
        # Another override that calls its base reaches that base, and never this one.
        if link.type == "CALLS" and (caller := reading.document(link.source)) and last_name(caller) != last_name(base)
    )
    nearest = {caller: base for *_, caller, base in reversed(ranked)}
    callers = dict.fromkeys(each[-2] for each in ranked)
    return [PossibleCaller(id=each, reason=f"calls {nearest[each]}, which this overrides") for each in callers]
