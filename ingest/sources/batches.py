"""Splitting what `ingest` and `sync` send into requests, and adding up the replies."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from graph.model.govern import Ingested
from graph.model.index import FindingCounts
from graph.model.ticket import MAX_DELIVERIES, Delivery

UPLOAD_CHARS = 15_000_000


StoreTickets = Callable[[list[Delivery]], Ingested]


def batches(deliveries: Iterable[Delivery]) -> Iterator[list[Delivery]]:
    """Splits deliveries into batches that the service accepts. There is always one, even if it is empty."""
    batch: list[Delivery] = []
    size = 0
    for delivery in deliveries:
        if len(batch) == MAX_DELIVERIES or size > UPLOAD_CHARS:
            yield batch
            batch, size = [], 0
        batch.append(delivery)
        size += len(delivery.body or "") + sum(len(each.text) + 200 for each in delivery.comments)
    yield batch


def combined(results: Sequence[Ingested]) -> Ingested:
    counts = [each.tickets for each in results if each.tickets]
    numbers = [name for name, value in counts[0] if isinstance(value, int)] if counts else []
    totals = {name: sum(getattr(each, name) for each in counts) for name in numbers}
    found = [each.findings for each in results if each.findings]
    findings = {name: sum(getattr(each, name) for each in found) for name in FindingCounts.model_fields}
    return Ingested(
        revision=max(each.revision for each in results),
        read=sum(each.read for each in results),
        skipped=[one for each in results for one in each.skipped],
        commit=next(filter(None, (each.commit for each in results)), None),
        changes=[one for each in results for one in each.changes],
        notes=list(dict.fromkeys(one for each in results for one in each.notes)),
        tickets=counts[0].model_copy(update=totals) if counts else None,
        tables=sum(each.tables for each in results),
        covered=sum(each.covered for each in results),
        findings=FindingCounts(**findings) if found else None,
    )
