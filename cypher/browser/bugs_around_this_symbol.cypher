// Bugs around this symbol
CYPHER 25
LET wanted = ''  // A symbol's name, Class.method or id. Empty: the most fixed one.
CALL (wanted) {
  WHEN wanted = '' THEN
    MATCH (symbol:Symbol)<-[:FIXED_AT]-(incident) WITH symbol, count(incident) AS fixes
    RETURN symbol ORDER BY fixes DESC, symbol.id LIMIT 1
  ELSE
    MATCH (symbol:Symbol) WHERE wanted IN [symbol.id, symbol.name, symbol.qualname] RETURN symbol
}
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
