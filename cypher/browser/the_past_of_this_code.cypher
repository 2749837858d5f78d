// The past of this code
CYPHER 25
LET wanted = ''  // A name, Class.method, a file's path or an id, also a deleted one. Empty: all, newest first.
MATCH (code:PastSymbol|PastFile|PastContract)
WHERE wanted IN ['', code.id, code.name] OR code.id ENDS WITH ':' + wanted
MATCH (code)-[edge]-()
WITH DISTINCT edge, startNode(edge) AS source, substring(type(edge), 5) AS link, endNode(edge) AS target
// A commit's files would crowd out the rest. A link that holds again is part of the present.
FILTER link <> 'TOUCHED' AND NOT EXISTS {
  (:Entity {id: source.id})-[now]->(:Entity {id: target.id}) WHERE type(now) = link
}
// Code counts in Steps and knowledge in revisions. A Step that was never published has no revision.
LET repo = CASE WHEN edge.timeline STARTS WITH 'code:' THEN substring(edge.timeline, 5) END
OPTIONAL MATCH (first:Step {key: repo + '#' + toString(edge.frm)})
MATCH (began:Revision {number: CASE WHEN repo IS NULL THEN edge.frm ELSE first.revision END})
WITH source, link, target, repo, edge, first, began ORDER BY began.number
WITH source, link, target, repo, collect(edge) AS edges, collect(first)[0] AS first, collect(began)[0] AS began
// Branches lie between the heads, so a link ends with the head that follows the last one to have it.
WITH repo, collect({source: source, link: link, target: target, edges: edges, first: first, began: began}) AS links
LET steps = COLLECT { MATCH (step:Step {repo: repo}) WHERE step.revision IS NOT NULL RETURN step ORDER BY step.number }
UNWIND links AS each
LET having = last([step IN steps WHERE any(edge IN each.edges WHERE edge.frm <= step.head < edge.to)])
// Grouping lets go of the two lists, which Neo4j would count against its memory once for each row.
WITH repo, each, collect(having)[0] AS having
OPTIONAL MATCH (next:Step {key: repo + '#' + toString(having.number + 1)}) WHERE next.revision IS NOT NULL
OPTIONAL MATCH (ended:Revision {number: CASE WHEN repo IS NULL THEN last(each.edges).to ELSE next.revision END})
RETURN each.source.id AS source, each.link AS link, each.target.id AS target,
       CASE WHEN ended IS NOT NULL THEN 'ended'
            WHEN repo IS NOT NULL AND having IS NULL THEN 'only beside the head'
            WHEN EXISTS { (:Entity {id: each.source.id}), (:Entity {id: each.target.id}) } THEN 'withdrawn'
            ELSE 'an end is gone' END AS state,
       left(each.first.commit, 12) AS from_commit, left(next.commit, 12) AS until_commit,
       each.began.number AS from_revision, ended.number AS until_revision,
       coalesce(ended, each.began).actor AS by, coalesce(ended, each.began).reason AS reason,
       [each.source, last(each.edges), each.target] AS graph
ORDER BY coalesce(until_revision, from_revision) DESC, source, link, target LIMIT 200
