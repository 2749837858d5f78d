// Up to format 4, an Entity had an `owner`, and a HAS_VERSION edge to each of its versions.

// name: is_needed
RETURN EXISTS { ()-[:HAS_VERSION]->() } AS found

// name: create_index
CREATE INDEX entity_owner IF NOT EXISTS FOR (n:Entity) ON (n.owner)

// name: drop_index
DROP INDEX entity_owner IF EXISTS

// name: moves
MATCH (source:Entity)-[edge:MOVED_TO]->(target:Entity) WHERE edge.timeline STARTS WITH 'code:'
RETURN [source.id, type(edge), target.id, edge.confidence, edge.timeline, edge.frm, edge.to, edge.via] AS row

// name: owners
MATCH (entity:Entity) WHERE entity.owner > $after
RETURN DISTINCT entity.owner AS owner ORDER BY owner LIMIT $limit

// name: owned
UNWIND $owners AS owner
MATCH (entity:Entity {owner: owner})
RETURN owner, labels(entity), COLLECT { MATCH (entity)-[:HAS_VERSION]->(version) RETURN properties(version) }, COLLECT {
  MATCH (entity)-[edge:!TESTS]->(target:Entity) WHERE edge.timeline STARTS WITH 'code:' AND edge.via IS NULL
  RETURN [entity.id, type(edge), target.id, edge.confidence, edge.timeline, edge.frm, edge.to, null]
}

// name: clear
UNWIND $owners AS owner
MATCH (entity:Entity {owner: owner})
CALL (entity) { MATCH (entity)-[:HAS_VERSION]->(version) DETACH DELETE version }
CALL (entity) { MATCH (entity)-[edge:TESTS]->() DELETE edge }
