// graph/store/repacking.py then turns the versions of code into packs.
DROP INDEX version_text IF EXISTS;
DROP INDEX version_ports IF EXISTS;
DROP INDEX version_surface IF EXISTS;
DROP INDEX move_via IF EXISTS;

// The edges of code are now compared with its packs.
MATCH (tally:Tally) WHERE tally.timeline STARTS WITH 'code:'
REMOVE tally.opened_versions, tally.closed_versions, tally.opened_edges, tally.closed_edges;

// Earlier formats had all nodes and edges under their plain labels and types, so each has to be looked at.
MATCH (ledger:Ledger {key: 'ledger'})
MERGE (present:Present {key: 'present'}) ON CREATE SET present.turn = 0, present.revision = 0
SET present.pending = CASE WHEN ledger.revision = 0 THEN [] ELSE ['*'] END;
