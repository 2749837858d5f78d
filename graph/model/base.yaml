# What may be said. A team adds to this with `lorebase ontology apply FILE`, in the same form.
concept_kinds:
  object: A thing with an identity, such as an order.
  relation: A named tie between objects, such as an assignment.
  event: Something that happens at one time, such as a payment.
  metric: A figure with a formula.
  action: Something that a person or a system does.
  scenario: A course of actions and events.

claim_kinds:
  definition: What something means.
  constraint: What must hold.
  mapping: How a meaning is represented in code or data.
  decision: What was chosen, and what was turned down.
  preference: How one user likes things done. Only that user sees it.
  lesson: A risk that may recur, with its limits.
  summary: A digest of other statements.
  skill: How to do a task.
  reconciliation: Whether a summary table agrees with its detail.
  assumption: What a test or a design takes for granted.
  modelling: A lesson about how to model this project. The instructions of `study` carry it.

# An end is a list of kinds. `concept`, `claim` and `code` stand for all kinds of theirs.
# A single-valued verb holds one target for each source. `synonyms` are refused, and point to the verb.
verbs:
  IS_A: {from: [concept], to: [concept], synonyms: [kind of, subtype of, extends]}
  PART_OF: {from: [concept], to: [concept], synonyms: [belongs to, member of]}
  CONTAINS: {from: [concept], to: [concept], synonyms: [has, includes]}
  DEPENDS_ON: {from: [concept], to: [concept], synonyms: [needs, requires, relies on]}
  OWNED_BY: {from: [concept], to: [object], single: true, synonyms: [managed by, maintained by]}
  PRODUCES: {from: [object, action, scenario], to: [object, event], synonyms: [creates, emits, makes]}
  TRIGGERS: {from: [event, action], to: [event, action, scenario], synonyms: [causes, starts]}
  PRECEDES: {from: [event, action], to: [event, action], synonyms: [before, followed by]}
  CHANGES: {from: [event, action, scenario], to: [object, relation], synonyms: [updates, advances, modifies]}
  MEASURES: {from: [metric], to: [concept], synonyms: [counts, tracks]}
  CONSTRAINS: {from: [concept], to: [concept], synonyms: [limits, governs]}
  CORRESPONDS_TO: {from: [concept], to: [concept], synonyms: [maps to, same as]}
  CONFUSED_WITH: {from: [concept], to: [concept], synonyms: [differs from, mistaken for]}
  IMPLEMENTED_BY: {from: [concept, claim], to: [code], synonyms: [coded in, defined in]}
  STORED_IN: {from: [object, relation, event, metric], to: [code, table, column], single: true, synonyms: [kept in, saved in]}
  JOINS: {from: [column], to: [column], synonyms: [references, joins to, joins with, foreign key]}
  VIOLATED: {from: [incident], to: [constraint], synonyms: [broke, breached, violates]}

# A name is also found without one of these endings.
name_suffixes: [事实表, 维度表, 明细表, 汇总表, 维表, 宽表, 表, fact table, table]
