// name: is_due
MATCH (ledger:Ledger {key: 'ledger'}), (present:Present {key: 'present'})
RETURN ledger.importing IS NULL AND (present.revision <> ledger.revision OR present.turn % 2 = 1
  OR size(present.pending) > 0 OR coalesce(present.due <= timestamp() / 1000.0, false)) AS is_due

// name: state
// Taking the lock waits for a write that Neo4j has only partly applied.
MATCH (present:Present {key: 'present'})
SET present.locked = true REMOVE present.locked
RETURN present.revision, present.pending, present.drawn

// name: add_pending
MATCH (present:Present {key: 'present'})
SET present.locked = true REMOVE present.locked
SET present.pending = present.pending + $ids
RETURN size(present.pending) AS end

// name: begin_moves
MATCH (present:Present {key: 'present'})
SET present.locked = true REMOVE present.locked
SET present.turn = present.turn + 1 - present.turn % 2

// name: finish
// Others only append to `pending`, so what they added meanwhile stays.
MATCH (present:Present {key: 'present'})
SET present.locked = true REMOVE present.locked
SET present.turn = present.turn + present.turn % 2, present.revision = $revision, present.due = $due,
    present.drawn = coalesce($drawn, present.drawn),
    present.pending = present.pending[$done..$noted[0]] + present.pending[$noted[1]..]

// name: all_ids
MATCH (node:Entity|Past) WHERE node.id IS :: STRING NOT NULL RETURN collect(DISTINCT node.id) AS ids

// name: nodes
UNWIND $ids AS id
MATCH (node:Entity {id: id})
RETURN collect([id, labels(node), properties(node)]) AS rows

// name: around
// What may lie on the wrong side: the plain edges of these nodes, and the past ones that hold.
// Knowledge counts as it is now, so that what a later revision has already put right is not moved back.
UNWIND $ids AS id
MATCH (node:Entity|Past {id: id})
CALL (node) {
  WHEN $direction = 'out' THEN MATCH (node)-[edge]->(other) RETURN edge, node AS source, other AS target
  ELSE MATCH (node)<-[edge]-(other) RETURN edge, other AS source, node AS target
}
WITH edge, source, target, node:Entity AS is_plain, CASE WHEN edge.timeline STARTS WITH 'code:'
  THEN edge.frm <= $heads[edge.timeline] < edge.to ELSE edge.to = $open END AS holds
WHERE edge.timeline IS NOT NULL AND target.id IS NOT NULL AND source.id IS NOT NULL AND (is_plain OR holds)
RETURN collect([
  elementId(edge), is_plain, holds, source.id, CASE WHEN is_plain THEN type(edge) ELSE substring(type(edge), 5) END,
  target.id, edge.confidence, edge.timeline, edge.frm, edge.to, edge.via
]) AS rows

// name: remove
// Takes away the edges that were copied to the other side, the nodes that left, and the twins that have no edge.
CALL () { UNWIND $edges AS key MATCH ()-[edge]->() WHERE elementId(edge) = key DELETE edge }
CALL () { UNWIND $left AS id MATCH (node:Entity {id: id}) DETACH DELETE node }
CALL () { UNWIND $twins AS id MATCH (past:Past {id: id}) WHERE NOT EXISTS { (past)--() } DELETE past }

// name: rename_twins
UNWIND $ids AS id
MATCH (past:Past {id: id})
CALL (id) { MATCH (version:Version {id: id}) RETURN version ORDER BY version.frm DESC LIMIT 1 }
SET past.name = version.name

// name: derive
// Replaces the derived edges of each source.
UNWIND $rows AS row
MATCH (source:Entity {id: row[0]})
CALL (source) { MATCH (source)-[edge {derived: true}]->() DELETE edge }
UNWIND row[1] AS wanted
MATCH (target:Entity {id: wanted[1]})
CREATE (source)-[:$(wanted[0]) {derived: true, confidence: wanted[2], by: nullIf(wanted[3], '')}]->(target)
