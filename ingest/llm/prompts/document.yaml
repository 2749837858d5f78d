version: 1
describes: requirement
proposes: [concepts, claims, metrics, relations]
text: |
  The data is part of a document. It says what should be, which the code may not do.
  Propose the concepts that it defines, with their other names, the rules and decisions that it lays down, with the
  options that were turned down, and the metrics whose formula it gives.
  An example, a template, an open question or an option that is only discussed is no rule.
