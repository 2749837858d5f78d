// name: tally
// Only the holder of the ledger's lock or of the repo's lease writes at a position.
UNWIND $rows AS row
MERGE (tally:Tally {key: row.key}) ON CREATE SET tally.timeline = row.timeline, tally.position = row.position
WITH row, tally, coalesce(tally[row.kind], [0, 0]) AS sum
SET tally[row.kind] = [sum[0] + row.items, sum[1] + row.hashes]

// name: add_records
UNWIND $records AS record
CREATE (node:$($label)) SET node = record

// name: revision
MATCH (revision:Revision {number: $number}) SET revision += $changes
