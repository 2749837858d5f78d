// name: walk
// `reduce` runs the subquery once for each hop. Written out as a chain, each number of hops would need a plan of its
// own, and Neo4j plans each link of a chain for far longer than a whole walk takes.
// The parameters come as one map, `$q`, since Neo4j plans anew when a list parameter has another order of size.
// `frontier` has the ids to expand next, `seen` those that were reached, and `expanded` those whose edges are in
// `groups`. Like the queries of edges.cypher, a hop reads both sides of the graph and tests the interval.
LET deadline = datetime.realtime().epochMillis + $q.milliseconds
LET walked = reduce(
  walk = {frontier: $q.ids, seen: $q.known + $q.ids, expanded: $q.known, groups: []}, depth IN range(0, $q.hops - 1) |
  CASE WHEN size(walk.frontier) = 0 THEN walk ELSE COLLECT {
    LET frontier = walk.frontier, seen = walk.seen, expanded = walk.expanded
    // Code that stands in for a node of the frontier is expanded with it.
    CALL (frontier) {
      UNWIND CASE WHEN $q.with_tests OR $q.with_dispatch THEN frontier ELSE [] END AS id
      MATCH (node:Entity {id: id})
      UNWIND [(node)<-[:DEFINES*1..4]-(test) WHERE test.kind = 'test' | test.id]
        + CASE WHEN $q.with_tests AND node.kind = 'test' THEN [(node)-[:DEFINES*1..4]->(inner) | inner.id] ELSE [] END
        + CASE WHEN $q.with_dispatch THEN
            [(node)-[:OVERRIDES*1..8]->(base) | base.id]
            + [(node)<-[:DEFINES]-(owner) WHERE owner.kind = 'class'
                AND (node.name STARTS WITH '__' OR node.name IN ['constructor', 'initialize', owner.name]) | owner.id]
          ELSE [] END AS other
      RETURN collect(other) AS stand_ins
    }
    LET asked = coll.distinct(expanded + frontier + stand_ins)[size(expanded)..]
    CALL (asked) {
      UNWIND asked AS id
      MATCH (node:Entity|Past {id: id})
      CALL (node) {
        MATCH (node)-[edge:$any($q.outward)]->(other) RETURN 'out' AS direction, edge, other
        UNION ALL
        MATCH (node)<-[edge:$any($q.inward)]-(other) RETURN 'in' AS direction, edge, other
      }
      FILTER edge.frm <= $q.at[edge.timeline] < edge.to
      WITH id, direction, edge, other.id AS other, edge.confidence AS confidence,
           CASE WHEN node:Past THEN substring(type(edge), 5) ELSE type(edge) END AS type
      WHERE confidence IN $q.confidences
        AND (size($q.hidden) = 0 OR NOT (other IN $q.hidden OR coalesce(edge.via, '') IN $q.hidden))
        AND (size($q.hidden_edges) = 0
          OR NOT CASE direction WHEN 'out' THEN [type, id, other] ELSE [type, other, id] END IN $q.hidden_edges)
      WITH id, direction, type, other, confidence ORDER BY confidence, other
      WITH id, direction, type, collect(other) AS ends, count(CASE confidence WHEN 'certain' THEN 1 END) AS certain
      RETURN collect([id, direction, type, size(ends), certain,
        CASE WHEN type IN $q.uncut THEN ends ELSE ends[..$q.fan_out] END]) AS found
    }
    LET reached = coll.distinct(seen + coll.flatten(
      [group IN found WHERE depth = 0 OR NOT group[2] IN $q.first_hop_only | group[5][..$q.fan_out]]))
    // Where the last hop only has to show that there is more, a few nodes that lead on are enough.
    CALL (depth, seen, found) {
      UNWIND CASE WHEN depth = $q.probe THEN found ELSE [] END AS group
      FILTER any(other IN group[5] WHERE NOT other IN seen)
      WITH DISTINCT group[0] AS id LIMIT 3
      RETURN collect(id) AS witnesses
    }
    LET goes_on = size(reached) - size($q.known) <= $q.max_nodes AND datetime.realtime().epochMillis < deadline
    RETURN {
      frontier: CASE WHEN goes_on THEN reached[size(seen)..] ELSE [] END,
      seen: reached,
      expanded: expanded + CASE size(witnesses) WHEN 0 THEN asked ELSE witnesses END,
      groups: walk.groups + [group IN found WHERE size(witnesses) = 0 OR group[0] IN witnesses]
    }
  }[0] END)
RETURN [walked.expanded[size($q.known)..], walked.groups, deadline - datetime.realtime().epochMillis] AS rows
