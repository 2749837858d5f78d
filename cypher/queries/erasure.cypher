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
MATCH (entity:Entity) WHERE entity.id CONTAINS $text RETURN entity.id AS id LIMIT 1

// name: blobs
MATCH (blob:Blob) WHERE blob.key > $after
RETURN blob.key AS key, blob.text AS text, blob.parse AS parse ORDER BY key LIMIT $limit

// name: set_blob
MATCH (blob:Blob {key: $key}) SET blob.text = $text, blob.parse = $parse

// name: commits
MATCH (source:CommitSource) WHERE source.key > $after
RETURN source.key AS key, source.record AS record ORDER BY key LIMIT $limit

// name: set_commit
MATCH (source:CommitSource {key: $key}) SET source.record = $record

// name: files_of_blobs
MATCH (version:Version) WHERE version.blob IN $keys RETURN DISTINCT version.id AS id, version.blob AS key

// name: holders
// Of `body`, or of `ports`: a URL is built from constants, so it may lie in the ports of a file whose own text lacks it.
MATCH (version:Version) WHERE version[$name] IS NOT NULL RETURN collect(DISTINCT version.id) AS ids

// name: held
UNWIND $ids AS id
MATCH (:Entity {id: id})-[:HAS_VERSION]->(version) WHERE version[$name] IS NOT NULL RETURN id, version[$name] AS text

// name: versions
MATCH (entity:Entity {owner: $owner})-[:HAS_VERSION]->(version) RETURN entity, version

// name: set_version
MATCH (entity:Entity {id: $id})-[:HAS_VERSION]->(version:Version {timeline: $timeline, frm: $frm})
SET version += $properties, entity += $of_entity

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
