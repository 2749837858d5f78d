// What awaits review
CYPHER 25
LET wanted = ''  // A repo. Empty: all.
MATCH (ledger:Ledger)
MATCH (item:Proposal|Contradiction|Feedback|Claim|Concept|Relation)
WHERE (wanted = '' OR wanted IN split(item.scope, '/'))
  AND (item.status = 'needs_review' OR item:Proposal|Contradiction|Feedback)
MATCH (version:Version {id: item.id}) WHERE version.frm <= ledger.revision < version.to
MATCH (revision:Revision {number: version.frm})
RETURN replace(item.id, 'proposal/', '') AS id,
       CASE WHEN item:Claim|Concept|Relation THEN 'needs_review' ELSE item.kind END AS kind,
       item.text AS text, item.scope AS scope,
       toString(datetime({epochSeconds: toInteger(revision.time)})) AS since, revision.actor AS by,
       revision.reason AS cause, item AS graph
ORDER BY revision.number, id LIMIT 200
