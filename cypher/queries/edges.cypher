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

// name: intervals
UNWIND $sources AS source
MATCH (node:Entity|Past {id: source})
MATCH (node)-[edge]->(target) WHERE edge.frm <= $at[edge.timeline]
WITH source, edge, target, CASE WHEN node:Past THEN substring(type(edge), 5) ELSE type(edge) END AS type
ORDER BY edge.frm
RETURN collect([source, type, target.id, edge.confidence, edge.timeline, edge.frm, edge.to, edge.via]) AS rows
