version: 1
describes: requirement
proposes: [claims, concepts]
text: |
  The data is part of a conversation between a person and a coding agent. It says what was finally decided, and what was
  turned down. Propose the person's decisions, corrections and definitions that outlast the task, and quote the person.
  The last word on a matter counts. What the agent said and the person did not confirm is not decided.
