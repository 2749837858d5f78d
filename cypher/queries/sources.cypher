// name: missing_blobs
UNWIND $keys AS key
OPTIONAL MATCH (blob:Blob {key: key})
WITH key WHERE blob IS NULL
RETURN collect(key) AS keys

// name: add_blobs
UNWIND $rows AS row
MERGE (blob:Blob {key: row.key}) ON CREATE SET blob = row

// name: packs
UNWIND $keys AS key
MATCH (blob:Blob {key: key})
RETURN key, blob.pack AS pack

// name: old_blobs
MATCH (blob:Blob) WHERE blob.key > $after AND blob.pack IS NULL
WITH blob ORDER BY blob.key LIMIT $limit
RETURN blob.key AS key, blob.text AS text, blob.outline AS outline, blob.parse AS parse, blob.skip AS skip

// name: convert_blobs
UNWIND $rows AS row
MATCH (blob:Blob {key: row[0]})
SET blob.pack = row[1]
REMOVE blob.text, blob.outline, blob.parse, blob.skip

// name: tree
MATCH (pack:FactPack) WHERE pack.timeline = $timeline AND pack.to > $position AND pack.frm <= $position
  AND pack.blob IS NOT NULL
RETURN collect([pack.path, pack.blob]) AS files

// name: next_serial
// Holding the repo's lock until the commit makes serials visible in order.
MERGE (repo:Repo {name: $repo})
SET repo.locked = true REMOVE repo.locked
SET repo.serial = coalesce(repo.serial, 0) + 1
RETURN repo.serial AS serial

// name: add_commits
// What a shallow or partial clone tells of a commit never replaces a full record.
UNWIND $rows AS row
MERGE (source:CommitSource {key: row.key})
WITH source, row WHERE source.record IS NULL OR source.partial OR NOT row.partial
SET source += row, source.serial = $serial

// name: annotate_commit
MATCH (source:CommitSource {key: $key})
SET source.moves = $moves, source.assumed_parent = $assumed_parent, source.serial = $serial

// name: add_blames
// As in add_commits, a partial result from a shallow clone never replaces a full one.
UNWIND $rows AS row
MATCH (source:CommitSource {key: row.key})
WHERE source.blame IS NULL OR source.blame_partial OR NOT row.partial
SET source.blame = row.blame, source.blame_partial = row.partial, source.blame_reader = $reader, source.serial = $serial

// name: blame_bound
MATCH (repo:Repo {name: $repo})
SET repo.blame_bound = coalesce($bound, repo.blame_bound)
RETURN repo.blame_bound AS bound

// name: commits_since
// Taking the repo's lock waits for an upload that Neo4j has only partly applied.
MERGE (repo:Repo {name: $repo})
SET repo.locked = true REMOVE repo.locked
RETURN coalesce(repo.serial, 0) AS serial, COLLECT {
  MATCH (source:CommitSource) WHERE source.repo = repo.name AND source.serial > $serial
  RETURN [
    source.sha, source.parents, source.time, source.digest, source.reader, source.partial, source.moves,
    source.assumed_parent, source.is_fix, source.blame, source.blame_reader
  ]
} AS rows

// name: commit_records
UNWIND $keys AS key
MATCH (source:CommitSource {key: key})
RETURN source.record AS record

// name: repos_with_commits
UNWIND $repos AS repo
UNWIND $hashes AS hash
MATCH (source:CommitSource) WHERE source.key STARTS WITH repo + '@' + hash
RETURN collect(DISTINCT repo) AS repos
