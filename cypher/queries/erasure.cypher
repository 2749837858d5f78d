// The one exception to "nothing published is deleted". These scan, since no index finds a piece of text.

// name: all
MATCH (erasure:Erasure) RETURN erasure ORDER BY erasure.revision

// name: drop_caches
MATCH (ledger:Ledger {key: 'ledger'}) SET ledger.erasures = coalesce(ledger.erasures, 0) + 1

// name: record_rules
MATCH (ledger:Ledger {key: 'ledger'}) SET ledger.redaction = $version

// name: repos
MATCH (repo:Repo) RETURN repo.name AS name ORDER BY name

// name: in_ids
MATCH (node:Entity|Past|Version|FactPack) WITH coalesce(node.id, node.owner) AS id WHERE id CONTAINS $text RETURN id LIMIT 1

// name: blobs
MATCH (blob:Blob) WHERE blob.key > $after
RETURN blob.key AS key, blob.pack AS pack ORDER BY key LIMIT $limit

// name: set_blob
MATCH (blob:Blob {key: $key}) SET blob.pack = $pack

// name: commits
MATCH (source:CommitSource) WHERE source.key > $after
RETURN source.key AS key, source.record AS record ORDER BY key LIMIT $limit

// name: set_commit
MATCH (source:CommitSource {key: $key}) SET source.record = $record

// name: files_of_blobs
MATCH (pack:FactPack) WHERE pack.blob IN $keys RETURN DISTINCT pack.owner AS id, pack.blob AS key

// name: bodies
MATCH (version:Version) WHERE version.key > $after
RETURN version.key AS key, version.id, version.body ORDER BY key LIMIT $limit

// name: ports
// A URL is built from constants, so it may lie in the ports of a file whose own text lacks it.
MATCH (pack:FactPack) WHERE pack.key > $after AND pack.ports IS NOT NULL
RETURN pack.key AS key, pack.owner, pack.ports ORDER BY key LIMIT $limit

// name: versions
// Of a record, or the packs of a file or a commit.
MATCH (node:Version|FactPack) WHERE node.key STARTS WITH $prefix RETURN labels(node), properties(node)

// name: set_version
// The plain nodes of these ids are made anew, and not from a cache.
MATCH (ledger:Ledger {key: 'ledger'}) SET ledger.erasures = coalesce(ledger.erasures, 0) + 1
WITH ledger
MATCH (present:Present {key: 'present'})
SET present.locked = true REMOVE present.locked
SET present.pending = present.pending + $ids
WITH present
MATCH (node:Version|FactPack {key: $key}) SET node += $properties

// name: drop_vectors
MATCH (vector:Vector) WHERE vector.summary_key IN $keys DELETE vector

// name: embed_again
MATCH (progress:VectorProgress) WHERE progress.timeline IN $timelines SET progress.position = 0

// name: reasons
MATCH (revision:Revision) WHERE revision.number > $after
RETURN revision.number AS key, properties(revision) ORDER BY key LIMIT $limit

// name: runs
MATCH (run:TaskRun) WHERE run.id > $after RETURN run.id AS key, run.body AS body ORDER BY key LIMIT $limit

// name: set_run
// A run that was closed meanwhile keeps its closing, and is cleaned on the next pass.
MATCH (run:TaskRun {id: $key}) WHERE run.body = $old SET run.body = $body RETURN run.id AS key

// name: run_entries
MATCH (entry:RunEntry) WHERE entry.key > $after RETURN entry.key AS key, entry.body AS body ORDER BY key LIMIT $limit

// name: set_run_entry
MATCH (entry:RunEntry {key: $key}) WHERE entry.body = $old SET entry.body = $body RETURN entry.key AS key
