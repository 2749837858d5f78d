"""What a model is asked of each kind of lead."""

from graph.model.study import LeadKind

# Printed with each lead, since an agent sees the rest only once.
QUESTIONS: dict[LeadKind, str] = {
    "fix": "What did the author not know, that the next one to edit this code won't know either?",
    "hotspot": "Do several of these fixes share one cause, or undo each other? If they are unrelated: nothing.",
    "revert": "What was tried, and why must it not be tried again? If no reason is given, or it came back: nothing.",
    "contract": "What would one side get wrong about the other: a unit, a default, absent against empty? Quote both.",
    "state": "A concept card, if the uses show what the names don't: who moves it, what is final, what is easily "
    'mistaken. Add "state_of", "advanced_by" and "completion" as far as they show it.',
    "chat": "What did the user correct, decide or ask to remember that outlasts this task? Their last word counts. "
    "What held only for now, or was said by the agent and not confirmed, is nothing. Quote the user.",
    "code": "These lines are evident to whoever reads this file. Do they bind someone editing another file? Say which.",
    "document": "Which term, rule or decision does it lay down? An example, a draft or an open question is nothing.",
    "schema": 'What does a row or a code stand for? A join is {"source": "table.column", "verb": "JOINS", "target": '
    '"table.column"}, which the data will test. No quote is needed.',
}
