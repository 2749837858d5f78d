"""`check`: what is known about the code that a diff changes. It writes nothing."""

from dataclasses import replace

from graph.retrieve.check.change_key import change_key
from graph.retrieve.check.edits import Edit
from graph.retrieve.check.fitting import best_overlay
from graph.retrieve.check.past import past_of
from graph.retrieve.check.statements import touched_statements, with_hidden_rules
from graph.retrieve.check.testing import tests_to_run, untested_cases
from graph.retrieve.limits import Limiter
from graph.retrieve.reading import Reading
from graph.retrieve.recall.conditions import Situation
from graph.store.views import view_at
from graph.wire.check import ChangedFile, Checked, CheckRequest


def check(reading: Reading, present: Reading, request: CheckRequest) -> Checked:
    """`reading` has the commit that the diff is laid over, and `present` the statements that hold now."""
    reading, (repo, edits, fits) = best_overlay(reading, request.diff, allow_empty=request.allow_empty)
    if present.view.heads:
        present = Reading(present.sources, present.view.at_heads())
    if (head := present.view.steps.get(repo)) and head != reading.view.steps[repo]:
        own, shared = reading.indexed(repo).history, present.indexed(repo).history.order
        for edit in edits:
            edit.former_ids = {each: old for each in edit.touched if (old := own.id_before(each, shared)) != each}
    situation = Situation.of(version=request.version, repo=repo, path=None)
    change, past = change_key(edits), past_of(reading, repo, edits)
    incidents = [*past.undone, *past.incidents]
    if present.view.focus is None:
        # Another repo's rules for a path are not this one's.
        present = Reading(present.sources, replace(present.view, focus=repo))
    statements = readable = touched_statements(present, situation, edits, incidents, change)
    if unscoped := _without_scopes(present):
        statements = with_hidden_rules(readable, touched_statements(unscoped, situation, edits, incidents, change))
    limited = Limiter(request.limit)
    lessons, constraints = ([x for x in statements if (x.kind == "lesson") == is_so] for is_so in (True, False))
    answer = Checked(
        passed=not any(each.blocks for each in statements),
        change=change,
        fits=fits,
        files=[_file(each) for each in edits],
        constraints=limited("constraints", constraints, least=sum(each.blocks for each in constraints)),
        lessons=limited("lessons", lessons, least=sum(each.blocks for each in lessons)),
        undone=limited("undone", past.undone),
        incidents=limited("incidents", past.incidents),
        tests=limited("tests", tests_to_run(reading, edits, past, readable)),
        untested=limited("untested", untested_cases(reading, edits, past, readable)),
    )
    answer.left_out = limited.left_out
    reading.complete(answer)
    answer.commit, answer.commits = answer.commits[repo], {repo: answer.commits[repo]}
    return answer


def _without_scopes(reading: Reading) -> Reading | None:
    """With the knowledge of all repos, or None if the caller has that already. Every token gets the same verdict."""
    view = reading.view
    caller = replace(view.caller, repos=None)
    timelines = view_at(reading.store, caller, view.revision, view.moment).timelines
    if len(timelines) == len(view.timelines):
        return None
    return Reading(reading.sources, replace(view, caller=caller, timelines=timelines, focus_is_named=True))


def _file(edit: Edit) -> ChangedFile:
    symbols = [name for name, touch in edit.touched.items() if touch.is_direct and name != edit.id_of()]
    return ChangedFile(path=edit.path, old_path=edit.old_path, deleted=not edit.new_path, fit=edit.fit, symbols=symbols)
