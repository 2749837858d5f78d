// `$at` maps each timeline that a read may see to its position. A timeline outside it compares as null: unseen.

// name: groups
UNWIND $hops AS hop
UNWIND hop.ids AS id
MATCH (node:Entity {id: id})
CALL (node, hop) {
  WHEN hop.direction = 'out' THEN MATCH (node)-[edge:$any(hop.types)]->(other) RETURN edge, other
  ELSE MATCH (node)<-[edge:$any(hop.types)]-(other) RETURN edge, other
}
FILTER edge.frm <= $at[edge.timeline] < edge.to
WITH hop.place AS place, hop.fan_out AS fan_out, hop.direction AS direction, hop.confidences AS confidences, id,
     type(edge) AS type, other.id AS other, edge.confidence AS confidence, edge
WHERE confidence IN confidences
  AND (size($hidden) = 0 OR NOT (other IN $hidden OR coalesce(edge.via, '') IN $hidden))
  AND (size($hidden_edges) = 0
    OR NOT CASE direction WHEN 'out' THEN [type, id, other] ELSE [type, other, id] END IN $hidden_edges)
WITH place, fan_out, id, type, other, confidence ORDER BY confidence, other
WITH place, fan_out, id, type, collect([other, confidence]) AS edges
RETURN collect([place, id, type, size(edges), edges[..fan_out]]) AS rows

// name: closure_out
UNWIND $ids AS id
MATCH (:Entity {id: id})-[step:EXTENDS|OVERRIDES WHERE type(step) = $type AND step.frm <= $at[step.timeline] < step.to]->*(node)
WITH DISTINCT node
MATCH (node)-[edge:$($type)]->(other) WHERE edge.frm <= $at[edge.timeline] < edge.to
  AND (size($hidden) = 0 OR NOT (other.id IN $hidden OR coalesce(edge.via, '') IN $hidden))
  AND (size($hidden_edges) = 0 OR NOT [$type, node.id, other.id] IN $hidden_edges)
WITH node.id AS id, other.id AS other, edge.confidence AS confidence ORDER BY confidence, other
WITH id, collect(DISTINCT other) AS others
RETURN collect([id, others]) AS rows

// name: closure_in
UNWIND $ids AS id
MATCH (:Entity {id: id})<-[step:EXTENDS|OVERRIDES WHERE type(step) = $type AND step.frm <= $at[step.timeline] < step.to]-*(node)
WITH DISTINCT node
MATCH (node)<-[edge:$($type)]-(other) WHERE edge.frm <= $at[edge.timeline] < edge.to
  AND (size($hidden) = 0 OR NOT (other.id IN $hidden OR coalesce(edge.via, '') IN $hidden))
  AND (size($hidden_edges) = 0 OR NOT [$type, other.id, node.id] IN $hidden_edges)
WITH node.id AS id, other.id AS other, edge.confidence AS confidence ORDER BY confidence, other
WITH id, collect(DISTINCT other) AS others
RETURN collect([id, others]) AS rows

// name: intervals
UNWIND $sources AS source
MATCH (:Entity {id: source})-[edge]->(target:Entity) WHERE edge.frm <= $at[edge.timeline]
WITH source, edge, target ORDER BY edge.frm
RETURN collect([source, type(edge), target.id, edge.confidence, edge.timeline, edge.frm, edge.to, edge.via]) AS rows
