"""Whether a statement applies to the asker. What cannot be decided is kept, and shown with its conditions."""

from collections.abc import Iterator
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from graph.errors import BadInput
from graph.model.parts import Condition
from graph.model.records import Claim, Statement
from graph.query.context import ReadContext
from graph.query.knowledge import form_key
from graph.query.statements import is_current
from graph.store.views import View
from graph.text.path_patterns import matches


@dataclass(frozen=True)
class Situation:
    """The version, repo and path that a question is asked about."""

    version: Version | None
    repo: str | None
    path: str | None

    @classmethod
    def of(cls, *, version: str | None, repo: str | None, path: str | None) -> "Situation":
        try:
            return cls(Version(version) if version else None, repo, path and path.replace("\\", "/").removeprefix("./"))
        except InvalidVersion:
            raise BadInput(f"--version takes a version such as 2.1.0, not {version!r}") from None

    @classmethod
    def in_view(cls, view: View, *, version: str | None = None, path: str | None = None) -> "Situation":
        """With the repo that is in focus. If a project is in focus, the repo is unknown."""
        return cls.of(version=version, repo=view.focus if view.focus in view.repos else None, path=path)

    def admits(self, statement: Statement) -> bool:
        ruled_out = any(self._meets(each) is False for each in statement.conditions)
        return not ruled_out and not any(self._meets(each) for each in statement.exceptions)

    def is_in(self, versions: str) -> bool | None:
        return SpecifierSet(versions).contains(self.version, prereleases=True) if self.version else None

    def _meets(self, condition: Condition) -> bool | None:
        """Whether the condition holds. None if the asker gave too little, or if it is free text."""
        verdicts: list[bool | None] = [None] if condition.text else []
        if condition.version:
            verdicts.append(self.is_in(condition.version))
        if condition.repo:
            verdicts.append(self.repo == condition.repo if self.repo else None)
        if condition.path:
            verdicts.append(matches(condition.path, self.path) if self.path else None)
        return False if False in verdicts else None if None in verdicts else True


def path_rules(context: ReadContext) -> Iterator[Claim]:
    """The current claims that apply to a path pattern and name no particular code."""
    claims = _claims_with(context, '"path":"')
    return (claim for claim in claims if not claim.about and any(each.path for each in claim.conditions))


def structural_rules(context: ReadContext) -> Iterator[Claim]:
    """The current claims that carry a ban or an assertion."""
    return (each for each in _claims_with(context, '"forbids":{', '"assertion":{') if each.forbids or each.assertion)


def _claims_with(context: ReadContext, *marks: str) -> Iterator[Claim]:
    """Those whose stored JSON has one of the marks. Decoding every claim would take longer than the rest of a read."""
    knowledge = context.knowledge
    for document in filter(None, map(knowledge.document, knowledge.ids_under(form_key(Claim.label)))):
        claim = knowledge.get(document.id) if any(each in document.body for each in marks) else None
        if isinstance(claim, Claim) and is_current(claim, knowledge.moment) and context.view.is_in_focus(claim.scopes):
            yield claim
