from graph.model.access import SERVICE


def stored(lore, ticket_id):
    """All that the store holds of a ticket now."""
    service = lore.service
    return service.governance.writer.changes(SERVICE, service.store.ledger.revision()).get(ticket_id).delivery
