// name: state
MATCH (ledger:Ledger {key: 'ledger'}) OPTIONAL MATCH (newest:Revision {number: ledger.revision})
CALL () { MATCH (repo:Repo) RETURN sum(repo.serial) AS serials }
RETURN ledger.revision AS revision, newest.time AS time, serials, ledger.format AS format,
  coalesce(ledger.erasures, 0) AS erasures, coalesce(ledger.imports, 0) AS imports, ledger.importing AS importing,
  ledger.migrating_from AS migrating_from, ledger.sealed_after AS sealed_after, coalesce(ledger.redaction, 0) AS redaction

// name: begin_migration
// An earlier release refuses the store from here on, so it never meets one that is half migrated.
MATCH (ledger:Ledger {key: 'ledger'}) SET ledger.format = $format, ledger.migrating_from = $stored

// name: end_migration
MATCH (ledger:Ledger {key: 'ledger'}) SET ledger.format = $format REMOVE ledger.migrating_from

// name: indexes
SHOW INDEXES YIELD name, type, state, labelsOrTypes, properties, owningConstraint
RETURN name, type, state, labelsOrTypes[0] AS label, properties, owningConstraint IS NOT NULL AS is_unique

// name: await_indexes
CALL db.awaitIndexes(3600)

// name: lock
// Writing a property takes the node's lock, and only then is the revision read.
MATCH (ledger:Ledger {key: 'ledger'})
SET ledger.locked = true REMOVE ledger.locked
RETURN ledger.revision AS revision, ledger.format AS format, ledger.importing AS importing

// name: append
// Wall time never runs backwards along the ledger, so a date names one revision.
MATCH (ledger:Ledger {key: 'ledger'})
OPTIONAL MATCH (previous:Revision {number: $number - 1})
WITH ledger, previous, timestamp() / 1000.0 AS now
SET ledger.revision = $number
CREATE (revision:Revision {
  number: $number, time: CASE WHEN previous.time > now THEN previous.time ELSE now END,
  actor: $actor, reason: $reason, source: $source, scopes: $scopes
})
RETURN properties(revision) AS revision

// name: revision_by_time
MATCH (revision:Revision) WHERE revision.time <= $time
RETURN revision.number AS number ORDER BY revision.time DESC, number DESC LIMIT 1
