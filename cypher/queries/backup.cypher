// These read or write the whole store, a page at a time. LABEL and KEY come from `graph/store/backup/exporting.py`.

// name: page
MATCH (node:_LABEL_) WHERE node._KEY_ > $after
WITH node ORDER BY node._KEY_ LIMIT $limit
RETURN collect([node._KEY_, labels(node), properties(node)]) AS rows

// name: keyless_page
MATCH (node:_LABEL_) WHERE elementId(node) > $after
WITH node ORDER BY elementId(node) LIMIT $limit
RETURN collect([elementId(node), labels(node), properties(node)]) AS rows

// name: edges_page
// Derived edges are left out: they are made again from the rest.
CALL () {
  MATCH (node:Entity) WHERE node.id > $after RETURN node.id AS id ORDER BY id LIMIT $limit
  UNION
  MATCH (node:Past) WHERE node.id > $after RETURN node.id AS id ORDER BY id LIMIT $limit
}
WITH id ORDER BY id LIMIT $limit
RETURN collect([id, COLLECT {
  MATCH (node:Entity|Past {id: id})
  MATCH (node)-[edge]->(target:Entity|Past) WHERE target.id IS :: STRING NOT NULL
    AND (edge.derived IS NULL OR edge.timeline IS NOT NULL)
  RETURN [CASE WHEN node:Past THEN substring(type(edge), 5) ELSE type(edge) END, target.id, properties(edge)]
}]) AS rows

// name: begin_import
MATCH (ledger:Ledger {key: 'ledger'})
SET ledger.locked = true REMOVE ledger.locked
SET ledger.importing = CASE WHEN ledger.revision = 0 THEN true END
RETURN ledger.revision AS revision, ledger.imported AS imported

// name: wipe
MATCH (node:$($label)) WHERE NOT (node:Lease AND node.key = $lease)
  AND EXISTS { (:Ledger {key: 'ledger', revision: 0, importing: true}) }
WITH node LIMIT $limit
DETACH DELETE node
RETURN count(*) AS count

// name: add_nodes
UNWIND $rows AS row
CREATE (node:$($labels)) SET node = row

// name: add_versions
// Of an export up to format 4, which is then migrated.
UNWIND $rows AS row
MATCH (entity:Entity {id: row[0]})
CREATE (entity)-[:HAS_VERSION]->(version:Version) SET version = row[1]
RETURN count(*) AS count

// name: add_edges
UNWIND $rows AS row
MATCH (source:Entity {id: row[1]})
MATCH (target:Entity {id: row[2]})
CREATE (source)-[edge:$(row[0])]->(target) SET edge = row[3]
RETURN count(*) AS count

// name: link_steps
MATCH (step:Step)
MATCH (repo:Repo {name: step.repo})
MATCH (revision:Revision {number: step.revision})
CREATE (repo)-[:HAS_STEP]->(step)-[:PUBLISHED_IN]->(revision)

// name: end_import
MATCH (ledger:Ledger {key: 'ledger'})
SET ledger += $state, ledger.imports = coalesce(ledger.imports, 0) + 1
REMOVE ledger.importing
WITH ledger
MATCH (present:Present {key: 'present'})
SET present.revision = 0, present.pending = CASE WHEN ledger.revision = 0 THEN [] ELSE ['*'] END REMOVE present.drawn

// name: stray_nodes
// Nodes that no page of an export would include.
MATCH (node)
WITH node, head([label IN labels(node) WHERE label IN keys($keys)]) AS label
WHERE label IS NULL OR ($keys[label] IS NOT NULL AND NOT node[$keys[label]] IS :: STRING NOT NULL | INTEGER NOT NULL)
RETURN labels(node) AS labels, count(*) AS count, collect(elementId(node))[0] AS example

// name: stray_edges
MATCH (source)-[edge]->(target)
WHERE NOT CASE type(edge)
  WHEN 'HAS_STEP' THEN source:Repo AND target:Step
  WHEN 'PUBLISHED_IN' THEN source:Step AND target:Revision
  ELSE (source:Entity AND target:Entity) OR (source:Past AND target:Past AND type(edge) STARTS WITH 'PAST_') END
RETURN type(edge) AS type, count(*) AS count, collect(elementId(edge))[0] AS example

// name: unlinked_steps
MATCH (step:Step) WHERE step.revision <= $revision
  AND ([(repo)-[:HAS_STEP]->(step) | repo.name] <> [step.repo]
    OR [(step)-[:PUBLISHED_IN]->(revision) | revision.number] <> [step.revision])
RETURN step.key AS key
