// LABEL and KEY come from a node's declaration: see `graph/store/schema.py`.

// name: fetch
MATCH (node:_LABEL_ {_KEY_: $key}) RETURN node

// name: put
MERGE (node:_LABEL_ {_KEY_: $properties._KEY_}) SET node = $properties
