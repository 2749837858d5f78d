// What we believed then
CYPHER 25
LET known_at = null  // A revision, or a date in quotes. Null: just before the last statement was retracted or superseded.
LET valid_at = null  // The date of which it was believed. Null: that same moment.
LET wanted = ''  // Part of a statement's text, or of the id of what it is about. Empty: all.
MATCH (ledger:Ledger)
CALL (known_at, ledger) {
  WHEN known_at IS NULL THEN
    MATCH (ended:Version) WHERE ended.label IN ['Claim', 'Concept', 'Relation']
      AND ended.status IN ['retracted', 'superseded'] AND ended.frm <= ledger.revision < ended.to
    WITH max(ended.frm) AS correction
    RETURN coalesce(correction - 1, ledger.revision) AS number
  ELSE
    RETURN toIntegerOrNull(known_at) AS number
}
// A date stands for its end. What is no date is an error, and not an empty answer.
LET asked = [each IN [CASE WHEN number IS NULL THEN toString(known_at) END, toString(valid_at)] |
             datetime(each + CASE size(each) WHEN 10 THEN 'T23:59:59.999Z' ELSE '' END)]
MATCH (revision:Revision) WHERE revision.number <= number OR revision.time <= asked[0].epochMillis / 1000.0
WITH wanted, ledger, asked, revision ORDER BY revision.number DESC LIMIT 1
LET moment = coalesce(asked[1], datetime({epochMillis: toInteger(revision.time * 1000)}))
MATCH (believed:Version) WHERE believed.label IN ['Claim', 'Concept', 'Relation']
  AND believed.frm <= revision.number < believed.to
  AND (toLower(believed.summary) CONTAINS toLower(wanted) OR any(id IN believed.keys WHERE id CONTAINS wanted))
FILTER (believed.status IN ['active', 'needs_review']
        OR (believed.status = 'superseded' AND moment < datetime(believed.held_until)))
  AND NOT coalesce(moment < datetime(believed.valid_from), false)
  AND NOT coalesce(datetime(believed.expires) <= moment, false)
MATCH (present:Version {id: believed.id}) WHERE present.frm <= ledger.revision < present.to
RETURN revision.number AS revision, believed.id AS id, believed.summary AS text,
       believed.grade AS grade_then, believed.status AS status_then, present.status AS status_now,
       present <> believed AS changed_since, believed.conditions AS only_if, believed.exceptions AS not_if,
       CASE WHEN present <> believed THEN [present] ELSE [] END + COLLECT {
         MATCH (statement:Entity|Past {id: believed.id})
         MATCH about = (statement)-[edge:ABOUT|IMPLEMENTED_BY|PAST_ABOUT|PAST_IMPLEMENTED_BY]->()
         WHERE edge.frm <= revision.number < edge.to
         RETURN about
       } AS graph
ORDER BY changed_since DESC, believed.frm DESC, id LIMIT 200
