// This concept across repos
CYPHER 25
LET wanted = ''  // A concept's name, alias or id. Empty: all.
MATCH (concept:Concept)
WHERE toLower(wanted) IN [each IN ['', concept.id, concept.name] + concept.aliases | toLower(each)]
OPTIONAL MATCH (concept)-[edge]-(other)
RETURN concept.name AS concept, concept.status AS concept_status, concept.formula AS formula,
       coalesce(other.repo, other.scope) AS repo,
       CASE WHEN startNode(edge) = concept THEN type(edge) + ' →' ELSE '← ' + type(edge) END AS link,
       edge.confidence AS confidence, other.id AS id, coalesce(other.text, other.name) AS text,
       other.grade AS grade, other.status AS status, other.conditions AS only_if, other.exceptions AS not_if,
       [concept, edge, other] AS graph
ORDER BY concept, other:Claim, repo, id LIMIT 200
