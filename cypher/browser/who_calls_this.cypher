// Who calls this
CYPHER 25
LET wanted = ''  // A symbol's name, Class.method or id. Empty: one whose callers fill a picture.
CALL (wanted) {
  WHEN wanted = '' THEN
    MATCH (symbol:Symbol) RETURN symbol ORDER BY abs(COUNT { (symbol)<-[:CALLS]-() } - 10), symbol.id LIMIT 1
  ELSE
    MATCH (symbol:Symbol) WHERE wanted IN [symbol.id, symbol.name, symbol.qualname] RETURN symbol
}
OPTIONAL CALL (symbol) {
  MATCH way = (caller)-[call:CALLS]->(symbol)
  RETURN caller, call.confidence AS confidence, null AS through, way
  UNION
  MATCH way = (caller)-[:CALLS]->(base)<-[:OVERRIDES]-{1,5}(symbol) WHERE NOT EXISTS { (caller)-[:CALLS]->(symbol) }
  RETURN caller, 'possible' AS confidence, base.qualname AS through, way
  UNION
  MATCH way = (caller)-[call:CONSUMES]->(contract:Contract)<-[:PROVIDES]-(symbol)
  WHERE NOT contract.name =~ '(topic|table) .*'
  RETURN caller, call.confidence AS confidence, contract.name AS through, way
}
RETURN symbol.id AS symbol, caller.name AS caller, caller.repo AS repo, caller.path AS path, confidence, through,
       coalesce(way, symbol) AS graph
ORDER BY caller IS NULL, confidence, symbol, repo, path, caller LIMIT 200
