// What awaits review
CYPHER 25
LET wanted = ''  // A repo. Empty: all.
MATCH (ledger:Ledger)
MATCH (version:Version)
WHERE version.label IN ['Proposal', 'Contradiction', 'Feedback', 'Claim', 'Concept', 'Relation']
  AND version.frm <= ledger.revision < version.to AND (wanted = '' OR wanted IN split(version.scope, '/'))
LET is_statement = version.label IN ['Claim', 'Concept', 'Relation']
// A statement that has expired, or does not hold yet, has no plain node.
OPTIONAL MATCH (item:Entity {id: version.id})
FILTER CASE WHEN is_statement THEN version.status = 'needs_review' ELSE item IS NOT NULL END
MATCH (revision:Revision {number: version.frm})
RETURN replace(version.id, 'proposal/', '') AS id,
       CASE WHEN is_statement THEN 'needs_review' ELSE version.kind END AS kind,
       version.text AS text, version.scope AS scope,
       toString(datetime({epochSeconds: toInteger(revision.time)})) AS since, revision.actor AS by,
       revision.reason AS cause, coalesce(item, version) AS graph
ORDER BY revision.number, id LIMIT 200
