# Lessons about modelling. A prompt carries those that are on and that name its source, or no source.
components:
  allowed-verbs:
    version: 1
    sources: [code, document]
    text: "A relation uses one of these verbs and no other: $verbs. If none fits, leave the relation out."
  few-concepts:
    version: 1
    sources: [code, document, chat, schema]
    text: A concept is something that the team would name in conversation. A helper, a variable or a technical column is none.
  keep-conditions:
    version: 1
    text: Keep each version, mode or case that limits a statement, as its condition or exception.
  state-scope:
    version: 1
    sources: [code, document, schema]
    text: Say whose state a state is. That a request was accepted does not mean that the work is complete.
  absent-or-empty:
    version: 1
    sources: [code, contract, schema]
    text: Absent, null, empty and zero may each mean something else. Do not merge them.
  names-are-not-identity:
    version: 1
    sources: [contract, document, schema]
    text: Two things with one name may differ, and one id may be written in two ways.
  whole-metrics:
    version: 1
    sources: [document, schema]
    text: A metric without its numerator, denominator and filters misleads. Give all that apply, or leave the metric out.
