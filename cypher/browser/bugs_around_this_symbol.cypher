// Bugs around this symbol
// $symbol: an id or a name. Covers its members, callers and callees.
CYPHER 25
MATCH (symbol:Symbol) WHERE $symbol IN [symbol.id, symbol.name, symbol.qualname]
CALL (symbol) {
  MATCH way = (symbol)-[:DEFINES]->{0,3}(place)
  RETURN way, place, CASE WHEN place = symbol THEN 'itself' ELSE 'a member' END AS around
  UNION
  MATCH way = (symbol)-[call:CALLS]-(place:Symbol WHERE place <> symbol)
  RETURN way, place, CASE WHEN startNode(call) = symbol THEN 'a callee' ELSE 'a caller' END
    + CASE call.confidence WHEN 'certain' THEN '' ELSE ', possibly' END AS around
}
MATCH back = (place)<-[edge:FIXED_AT|CAUSED_AT|SURFACED_AT]-(incident:Incident)
RETURN incident.date AS fixed_on, incident.name AS bug, type(edge) AS link, edge.confidence AS confidence,
       place.id AS place, around, incident.id AS incident, incident.reverted_by AS reverted_by,
       [way, back] + COLLECT {
         MATCH more = (incident)-[:LEARNED_FROM|REVERTED_BY]-(other) WHERE other:Commit OR other.status = 'active'
         RETURN more
       } AS graph
ORDER BY around <> 'itself', fixed_on DESC, link LIMIT 200
