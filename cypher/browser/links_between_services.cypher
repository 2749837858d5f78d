// Links between services
CYPHER 25
LET wanted = ''  // A repo, or part of a route, a topic or a table. Empty: all.
MATCH (consumer)-[link:CONSUMES {derived: true}]->(contract:Contract)
OPTIONAL MATCH (contract)<-[side:PROVIDES]-(provider)
FILTER wanted IN [consumer.repo, contract.repo, provider.repo] OR contract.name CONTAINS wanted
RETURN consumer.id AS consumer, contract.name AS contract, provider.id AS provider, link.confidence AS confidence,
       [each IN [consumer, link, contract, side, provider] WHERE each IS NOT NULL] AS graph
ORDER BY contract, consumer, provider LIMIT 200
