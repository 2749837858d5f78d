// `$at` maps each timeline that a read may see to its position. A timeline outside it compares as null: unseen.

// name: versions_opened
// Alive at $until, and not yet at $after.
MATCH (version:Version) USING INDEX version:Version(timeline, frm)
WHERE version.timeline = $timeline AND version.frm > $after AND version.frm <= $until
  AND version.to > $until
RETURN properties(version) AS version

// name: versions_closed
// Alive at $after, and no longer at $until.
MATCH (version:Version) USING INDEX version:Version(timeline, to)
WHERE version.timeline = $timeline AND version.to > $after AND version.to <= $until
  AND version.frm <= $after
RETURN properties(version) AS version

// name: versions
UNWIND $ids AS id
MATCH (:Entity {id: id})-[:HAS_VERSION]->(version)
WHERE version.frm <= $at[version.timeline] < version.to
RETURN version {.*, terms: null} AS version
