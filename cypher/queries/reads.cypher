// `$at` maps each timeline that a read may see to its position. A timeline outside it compares as null: unseen.

// name: versions_opened
// Alive at $until, and not yet at $after.
MATCH (version:Version) USING INDEX version:Version(timeline, frm)
WHERE version.timeline = $timeline AND version.frm > $after AND version.frm <= $until
  AND version.to > $until
RETURN [field IN $fields | version[field]] AS row

// name: versions_closed
// Alive at $after, and no longer at $until.
MATCH (version:Version) USING INDEX version:Version(timeline, to)
WHERE version.timeline = $timeline AND version.to > $after AND version.to <= $until
  AND version.frm <= $after
RETURN [field IN $fields | version[field]] AS row

// name: versions
UNWIND $ids AS id
MATCH (:Entity {id: id})-[:HAS_VERSION]->(version)
WHERE version.frm <= $at[version.timeline] < version.to
RETURN version {.*, terms: null} AS version

// name: last_seen
MATCH (:Entity {id: $id})-[:HAS_VERSION]->(version) WHERE version.to <= $at[version.timeline]
RETURN max(version.to) - 1 AS position

// name: edges_out
// Per node and type: how many there are, and the first $fan_out, certain ones first.
UNWIND $ids AS id
MATCH (node:Entity {id: id})
CALL (node, id) {
  MATCH (node)-[edge:$any($types)]->(other) WHERE edge.frm <= $at[edge.timeline] < edge.to
    AND edge.confidence IN $confidences
    AND (size($hidden) = 0 OR NOT (other.id IN $hidden OR coalesce(edge.via, '') IN $hidden))
    AND (size($hidden_edges) = 0 OR NOT [type(edge), id, other.id] IN $hidden_edges)
  WITH edge, other.id AS other ORDER BY edge.confidence, other
  RETURN type(edge) AS type, count(*) AS total,
         collect([other, edge.confidence])[..$fan_out] AS edges
}
RETURN id, type, total, edges

// name: edges_in
UNWIND $ids AS id
MATCH (node:Entity {id: id})
CALL (node, id) {
  MATCH (node)<-[edge:$any($types)]-(other) WHERE edge.frm <= $at[edge.timeline] < edge.to
    AND edge.confidence IN $confidences
    AND (size($hidden) = 0 OR NOT (other.id IN $hidden OR coalesce(edge.via, '') IN $hidden))
    AND (size($hidden_edges) = 0 OR NOT [type(edge), other.id, id] IN $hidden_edges)
  WITH edge, other.id AS other ORDER BY edge.confidence, other
  RETURN type(edge) AS type, count(*) AS total,
         collect([other, edge.confidence])[..$fan_out] AS edges
}
RETURN id, type, total, edges

// name: dependants
// As `edges_in`, for the types that carry a change. Naming them lets Neo4j pass over a node's other edges.
UNWIND $ids AS id
MATCH (node:Entity {id: id})<-[edge:CALLS|EXTENDS|USES|IMPORTS]-(other) WHERE edge.frm <= $at[edge.timeline] < edge.to
WITH id, type(edge) AS type, other.id AS other, edge.confidence AS confidence, edge
WHERE (size($hidden) = 0 OR NOT (other IN $hidden OR coalesce(edge.via, '') IN $hidden))
  AND (size($hidden_edges) = 0 OR NOT [type, other, id] IN $hidden_edges)
WITH id, type, other, confidence ORDER BY confidence, other
WITH id, type, count(*) AS total, collect([other, confidence])[..$fan_out] AS edges
RETURN collect([id, type, total, edges]) AS rows

// name: inheritance_out
// Each class at or above $ids, with its bases: certain ones first.
UNWIND $ids AS id
MATCH (:Entity {id: id})-[step:EXTENDS WHERE step.frm <= $at[step.timeline] < step.to]->*(node)
WITH DISTINCT node
MATCH (node)-[edge:EXTENDS]->(other) WHERE edge.frm <= $at[edge.timeline] < edge.to
  AND (size($hidden) = 0 OR NOT (other.id IN $hidden OR coalesce(edge.via, '') IN $hidden))
  AND (size($hidden_edges) = 0 OR NOT ['EXTENDS', node.id, other.id] IN $hidden_edges)
WITH node.id AS id, other.id AS other, edge.confidence AS confidence ORDER BY confidence, other
WITH id, collect(DISTINCT other) AS others
RETURN collect([id, others]) AS rows

// name: inheritance_in
// Each class at or below $ids, with its subclasses: certain ones first.
UNWIND $ids AS id
MATCH (:Entity {id: id})<-[step:EXTENDS WHERE step.frm <= $at[step.timeline] < step.to]-*(node)
WITH DISTINCT node
MATCH (node)<-[edge:EXTENDS]-(other) WHERE edge.frm <= $at[edge.timeline] < edge.to
  AND (size($hidden) = 0 OR NOT (other.id IN $hidden OR coalesce(edge.via, '') IN $hidden))
  AND (size($hidden_edges) = 0 OR NOT ['EXTENDS', other.id, node.id] IN $hidden_edges)
WITH node.id AS id, other.id AS other, edge.confidence AS confidence ORDER BY confidence, other
WITH id, collect(DISTINCT other) AS others
RETURN collect([id, others]) AS rows
