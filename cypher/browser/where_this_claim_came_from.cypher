// Where this claim came from
CYPHER 25
LET wanted = ''  // A statement's id, or part of its text. Empty: the newest ones.
MATCH (ledger:Ledger)
MATCH (claim:Version) WHERE claim.label IN ['Claim', 'Concept', 'Relation'] AND claim.frm <= ledger.revision < claim.to
  AND (claim.id = wanted OR toLower(claim.text) CONTAINS toLower(wanted))
WITH ledger, claim ORDER BY claim.frm DESC, claim.id LIMIT 200
// A path may pass between the present and the past, so it is followed by id.
LET found = reduce(found = [{id: claim.id, hops: 0}], hops IN range(1, 6) | found + COLLECT {
  UNWIND [each IN found WHERE each.hops = hops - 1] AS last
  MATCH (from:Entity|Past {id: last.id})
  MATCH path = (from)-[edge]->(source)
  WHERE replace(type(edge), 'PAST_', '') IN ['DERIVED_FROM', 'SUPPORTED_BY', 'LEARNED_FROM', 'SUPERSEDES', 'CHECKED_BY']
    AND edge.timeline STARTS WITH 'knowledge:' AND none(each IN found WHERE each.id = source.id)
    // Retracting or superseding a statement closes its edges, which are still where it came from.
    AND (ledger.revision < edge.to OR EXISTS {
      (ended:Version {id: last.id}) WHERE ended.frm = edge.to AND ledger.revision < ended.to
        AND ended.status IN ['retracted', 'superseded']
    })
  WITH source, collect({link: replace(type(edge), 'PAST_', ''), path: path})[0] AS first
  RETURN {id: source.id, name: source.name, hops: hops, link: first.link, path: first.path}
})
UNWIND found AS source
LET changed = claim.frm
OPTIONAL MATCH (node:Entity {id: source.id})
OPTIONAL MATCH (version:Version {id: source.id}) WHERE version.frm <= ledger.revision < version.to
LET born = COLLECT { MATCH (first:Version {id: source.id}) RETURN min(first.frm) }[0]
OPTIONAL MATCH (revision:Revision {number: born})
LET state = CASE WHEN node IS NOT NULL THEN coalesce(node.status, 'active')
  WHEN version IS NULL THEN 'not at the head, or retracted'
  WHEN version.status IN ['retracted', 'superseded'] THEN version.status
  WHEN datetime(version.expires) <= datetime() THEN 'expired' ELSE 'not yet valid' END
RETURN claim.id AS claim, source.hops AS hops, source.link AS link, source.id AS source,
       coalesce(version.name, node.name, source.name) AS text, state, node.grade AS grade,
       revision.number AS revision, revision.actor AS by, revision.reason AS reason,
       toString(datetime({epochSeconds: 0}) + duration({seconds: 1}) * toInteger(revision.time)) AS on,
       '[{' + split(split(version.body, '"evidence":[{')[1], '}]')[0] + '}]' AS evidence,
       [each IN [source.path, coalesce(node, version)] WHERE each IS NOT NULL] AS graph
ORDER BY changed DESC, claim, hops, source LIMIT 200
