// An index's name and label cannot be parameters. SPACE stands for the hexadecimal name of a model's vector space.

// name: create_index
CREATE VECTOR INDEX vectors_SPACE IF NOT EXISTS FOR (vector:Vector_SPACE) ON vector.embedding WITH [vector.timeline]
OPTIONS {indexConfig: {`vector.dimensions`: $dimensions, `vector.similarity_function`: 'cosine'}}

// name: await_index
CALL db.awaitIndex('vectors_SPACE', 300)

// name: progress
MATCH (progress:VectorProgress) WHERE progress.key IN $keys RETURN progress

// name: record_progress
MERGE (progress:VectorProgress {key: $key})
SET progress.timeline = $timeline, progress.position = $position, progress.pending = $pending,
    progress.stored = coalesce(progress.stored, 0) + $stored

// name: lacking
RETURN [key IN $keys WHERE NOT EXISTS { (:Vector {key: $prefix + key}) }] AS keys

// name: add
UNWIND $rows AS row
MERGE (vector:Vector {key: $prefix + row[0]})
SET vector:Vector_SPACE, vector.timeline = $timeline, vector.summary_key = row[0], vector.embedding = row[1]

// name: nearest
// The nearest in each group of timelines.
UNWIND $groups AS timelines
CALL (timelines) {
  MATCH (vector:Vector_SPACE)
  SEARCH vector IN (VECTOR INDEX vectors_SPACE FOR $embedding WHERE vector.timeline IN timelines LIMIT $limit)
  SCORE AS score
  RETURN collect([vector.timeline, vector.summary_key, score]) AS found
}
RETURN collect(found) AS rows

// name: get
UNWIND $keys AS key
MATCH (vector:Vector {key: $prefix + key})
RETURN collect([key, vector.embedding]) AS rows
