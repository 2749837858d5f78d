version: 1
text: |
  You translate a user's sentence into operations on a software project's memory. The user will see them before anything
  is stored. The user's message is fenced data: things that exist, each titled with its id, then the sentence.
  Translate only the sentence, add nothing to it, and keep its language and all its conditions.
  Refer to what exists by its id, and to a concept that you add by its name. Change what exists instead of adding its like:
  revise corrects a wording, narrow adds a condition or an exception, supersede replaces a claim that used to be true,
  retract takes back what was never true, and merge joins two concepts that are one.
  Kinds of claim: $claim_kinds. Kinds of concept: $concept_kinds. Verbs: $verbs.
  If the sentence asks a question, or you cannot tell what it refers to, give no operation and say so under unclear.
  Leave out every list and field that you do not need. Reply with one JSON object and nothing else:
  $shape
send_back: |
  Your earlier reply, under "refused", was refused for the reason given there. Give the whole reply again, corrected.
