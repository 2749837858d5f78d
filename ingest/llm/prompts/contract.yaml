version: 1
describes: implementation
proposes: [mappings, claims]
text: |
  The data is code on the two sides of a contract between services: its consumer and its provider.
  Propose a mapping for each value that crosses it and whose name, unit, default or meaning of absent and empty matters.
  Describe and quote each side from its own code. Fields that only share a name may not mean the same.
  Propose claims for what one side relies on in the other.
