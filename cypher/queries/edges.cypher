// An edge lies between two Entity nodes under its plain type, or between their Past twins under PAST_ and that type.
// These queries read both sides and test the interval, so they do not care which.
// `$at` maps each timeline that a read may see to its position. A timeline outside it compares as null: unseen.

// name: guarded
// Wraps a query that returns `rows`. They are whole if no edge changed sides while it ran.
// Importing `turn` makes Neo4j read it before it runs the query.
MATCH (before:Present {key: 'present'})
WITH before.turn AS turn
CALL (turn) { RETURN [] AS rows }
MATCH (after:Present {key: 'present'})
RETURN rows, turn % 2 = 0 AND after.turn = turn AS is_whole

// name: groups
UNWIND $hops AS hop
UNWIND hop.ids AS id
MATCH (node:Entity|Past {id: id})
WITH hop, id, node, node:Past AS is_past
CALL (node, hop, is_past) {
  LET types = CASE WHEN is_past THEN hop.past_types ELSE hop.types END
  CALL (node, hop, types) {
    WHEN hop.direction = 'out' THEN MATCH (node)-[edge:$any(types)]->(other) RETURN edge, other
    ELSE MATCH (node)<-[edge:$any(types)]-(other) RETURN edge, other
  }
  FILTER edge.frm <= $at[edge.timeline] < edge.to
  RETURN edge, other
}
WITH hop.place AS place, hop.fan_out AS fan_out, hop.direction AS direction, hop.confidences AS confidences, id,
     CASE WHEN is_past THEN substring(type(edge), 5) ELSE type(edge) END AS type,
     other.id AS other, edge.confidence AS confidence, edge
WHERE confidence IN confidences
  AND (size($hidden) = 0 OR NOT (other IN $hidden OR coalesce(edge.via, '') IN $hidden))
  AND (size($hidden_edges) = 0
    OR NOT CASE direction WHEN 'out' THEN [type, id, other] ELSE [type, other, id] END IN $hidden_edges)
WITH place, fan_out, id, type, other, confidence ORDER BY confidence, other
WITH place, fan_out, id, type, collect([other, confidence]) AS edges
RETURN collect([place, id, type, size(edges), edges[..fan_out]]) AS rows

// name: intervals
UNWIND $sources AS source
MATCH (node:Entity|Past {id: source})
MATCH (node)-[edge]->(target) WHERE edge.frm <= $at[edge.timeline]
WITH source, edge, target, CASE WHEN node:Past THEN substring(type(edge), 5) ELSE type(edge) END AS type
ORDER BY edge.frm
RETURN collect([source, type, target.id, edge.confidence, edge.timeline, edge.frm, edge.to, edge.via]) AS rows
