"""Decides the rules that carry a ban or an assertion, on the tree that a change leaves."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from graph.model.check import Place
from graph.model.govern import Outcome
from graph.model.ids import repo_of
from graph.model.parts import Assertion, Ban
from graph.model.records import Claim
from graph.query.changes.edits import Touch
from graph.query.changes.sides import Change
from graph.query.changes.statements import Decision
from graph.query.check.inspecting import Inspector, Violation
from graph.query.conditions import Situation
from graph.query.context import ReadContext
from graph.query.structure import check_structure
from graph.text.path_patterns import matches
from graph.text.phrasing import counted, some


def decide(change: Change, inspector: Inspector, situation: Situation, claim: Claim) -> Decision | None:
    """None if the change has no bearing on the claim's ban or assertion, or if the assertion cannot tell."""
    if claim.forbids:
        return _of_ban(change, inspector, claim.forbids, lambda path: replace(situation, path=path).admits(claim))
    return _of_assertion(change, claim.assertion) if claim.assertion else None


def _of_ban(change: Change, inspector: Inspector, ban: Ban, covers: Callable[[str], bool]) -> Decision | None:
    paths = list(filter(covers, change.paths))
    before, after = (inspector.violations(each, change.repo, ban, paths) for each in (change.before, change.after))
    if added := _added(before, after, dict(change.renames)):
        first = min(added, key=lambda each: each.confidence)
        places = [f"{each.place.path}:{each.place.line}" for each in added if each != first]
        via = f"{ban.deed}{f', also at {some(places, 3)}' if places else ''}"
        return Decision("broken", Touch(first.place, first.confidence), via)
    if unread := [each for each in inspector.unreadable(change) if covers(each)]:
        return Decision("undecided", Touch(Place(path=unread[0], line=1), "possible"), "its new code could not be read")
    return Decision("kept", Touch(Place(path=paths[0], line=1)), "") if paths else None


def _added(before: Sequence[Violation], after: Sequence[Violation], renames: dict[str, str]) -> list[Violation]:
    """Those of each file that has more than it had. What was there already is not this change's doing."""
    had = Counter(renames.get(each.place.path, each.place.path) for each in before)
    grown = Counter(each.place.path for each in after) - had
    found = [each for each in after if each.place.path in grown]
    in_symbol = Counter(each.source for each in found) - Counter(each.source for each in before)
    return [each for each in found if each.source in in_symbol] or found


def _of_assertion(change: Change, assertion: Assertion) -> Decision | None:
    source = change.after.document(assertion.source) if repo_of(assertion.source) == change.repo else None
    if source is None or not change.paths or source.path in change.unapplied:
        return None
    old, new = (check_structure(each, assertion) for each in (change.before, change.after))
    ranges = change.after.blobs([source])[source.id].outline.get(source.qualname) or [(1, 1)]
    touch = Touch(Place(path=source.path, line=ranges[0][0]))
    if new.outcome == "failed" and old.outcome != "failed":
        return Decision("broken", touch, f"it is no longer true that {new.subject}")
    return Decision("kept", touch, "") if new.outcome != "inconclusive" else None


def violations_today(context: ReadContext, inspector: Inspector, outcome: Outcome) -> Iterator[str]:
    """Notes for the preview of the bans in a proposal, by which its author sees whether they say what was meant."""
    for claim in (each.after for each in outcome.changes if each.after and "forbids" in each.after.card):
        card = claim.card["forbids"]
        ban = Ban(imports=card.get("imports"), calls=card.get("calls"))

        def covers(path: str, inside: list[str] = card["in"], outside: list[str] = card["outside"]) -> bool:
            return all(matches(each, path) for each in inside) and not any(matches(each, path) for each in outside)

        for repo in [each for each in claim.scopes if each in context.view.steps] or context.view.steps:
            if ban.calls:
                targets = [each.partition(":")[2] for each in inspector.targets(context, repo, ban.calls)]
                meaning = some(targets, 3) or f"no symbol of {repo}, so it is taken for a function of another package"
                yield f"`{ban.calls}` is {meaning}"
            paths = list(filter(covers, context.code(repo).files))
            found = inspector.violations(context, repo, ban, paths)
            places = [f"{each.place.path}:{each.place.line}{'?' * (each.confidence != 'certain')}" for each in found]
            if places:
                yield f"{repo} breaks this rule today at {some(places, 10)}. Only changes that add to those break it"
            else:
                yield f"none of the {counted(len(paths), 'file')} that this rule covers in {repo} breaks it today"
