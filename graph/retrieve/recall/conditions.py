"""Whether a statement applies to the asker. What cannot be decided is kept, and shown with its conditions."""

from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from graph.errors import BadInput
from graph.path_patterns import matches
from graph.store.views import View
from graph.wire.parts import Condition
from graph.wire.records import Statement


@dataclass(frozen=True)
class Situation:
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
        """In the repo that is in focus. A project in focus says nothing of the repo."""
        return cls.of(version=version, repo=view.focus if view.focus in view.repos else None, path=path)

    def admits(self, statement: Statement) -> bool:
        ruled_out = any(self._meets(each) is False for each in statement.conditions)
        return not ruled_out and not any(self._meets(each) for each in statement.exceptions)

    def is_in(self, versions: str) -> bool | None:
        return SpecifierSet(versions).contains(self.version, prereleases=True) if self.version else None

    def _meets(self, condition: Condition) -> bool | None:
        """None where the asker did not say, or only a person could."""
        verdicts: list[bool | None] = [None] if condition.text else []
        if condition.version:
            verdicts.append(self.is_in(condition.version))
        if condition.repo:
            verdicts.append(self.repo == condition.repo if self.repo else None)
        if condition.path:
            verdicts.append(matches(condition.path, self.path) if self.path else None)
        return False if False in verdicts else None if None in verdicts else True
