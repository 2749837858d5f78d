// name: lock
// Whoever writes nodes or edges holds this, so that none is changed while it is being moved to the other side.
MATCH (present:Present {key: 'present'})
SET present.locked = true REMOVE present.locked
RETURN present.turn AS turn

// name: create_nodes
UNWIND $groups AS group
WITH group[0] AS labels, group[1] AS rows
UNWIND rows AS row
CREATE (node:$(labels)) SET node = row
RETURN collect(elementId(node)) AS nodes

// name: set_nodes
UNWIND $rows AS row
MERGE (node:Entity {id: row[1].id})
REMOVE node:$([label IN labels(node) WHERE NOT label IN ['Entity', row[0]]])
SET node:$(row[0]), node = row[1]

// name: find_nodes
UNWIND $ids AS id
MATCH (node:Entity|Past {id: id})
RETURN collect([id, node:Entity, elementId(node)]) AS rows

// name: create_past_records
UNWIND $ids AS id
CALL (id) { MATCH (version:Version {id: id}) RETURN version ORDER BY version.frm DESC LIMIT 1 }
CREATE (past:Past:$('Past' + version.label) {id: id, name: version.name})
RETURN collect([id, elementId(past)]) AS rows

// name: create_edges
// A run of edges shares its properties, and names their ends by place in $nodes. Each end is looked up once.
LET nodes = COLLECT { UNWIND $nodes AS key OPTIONAL MATCH (node) WHERE elementId(node) = key RETURN node }
UNWIND $runs AS run
WITH nodes, run[0] AS type, run[1] AS confidence, run[2] AS timeline, run[3] AS frm, run[4] AS to, run[5] AS via,
     run[6] AS ends
UNWIND range(0, size(ends) - 1, 2) AS place
WITH type, confidence, timeline, frm, to, via, nodes[ends[place]] AS source, nodes[ends[place + 1]] AS target
CREATE (source)-[:$(type) {confidence: confidence, timeline: timeline, frm: frm, to: to, via: via}]->(target)

// name: close_edges
// Each row has a source, and a map whose keys name its edges by type, `via` and target.
UNWIND $rows AS row
MATCH (source:Entity|Past {id: row[0]})
MATCH (source)-[edge]->(target) WHERE edge.to = $open AND edge.timeline = $timeline AND edge.frm < $position
WITH row, edge, target, CASE WHEN source:Past THEN substring(type(edge), 5) ELSE type(edge) END AS type
WHERE row[1][type + ' ' + coalesce(edge.via, '') + ' ' + target.id]
SET edge.to = $position
RETURN collect([type, row[0], target.id, edge.confidence, edge.via]) AS closed

// name: close_versions
UNWIND $ids AS id
MATCH (version:Version {id: id}) USING INDEX version:Version(id)
WHERE version.timeline = $timeline AND version.to = $open AND version.frm < $position
SET version.to = $position
RETURN collect([id]) AS closed

// name: close_packs
UNWIND $keys AS key
MATCH (pack:FactPack {key: key}) SET pack.to = $position

// name: open_packs
UNWIND $owners AS owner
MATCH (pack:FactPack {bucket: owner[0], to: $open}) WHERE pack.owner = owner[1]
RETURN collect(properties(pack)) AS packs

// name: bundles
MATCH (pack:FactPack {timeline: $timeline, to: $open})
RETURN collect([pack.owner, pack.bundle]) AS bundles
