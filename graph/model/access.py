"""Who is calling, and what they may see and do."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote

from graph.errors import Forbidden
from graph.model.admin import Role

# The scope of records that concern every repo, including future ones.
EVERYTHING = "#all"


def personal_scope(user: str) -> str:
    return "@" + quote(user, safe="")


@dataclass(frozen=True)
class Caller:
    actor: str  # the name that revisions record
    user: str  # the person, who may hold several tokens
    roles: frozenset[Role] = frozenset({"admin"})
    repos: frozenset[str] | None = None  # None is all
    agent: bool = False
    in_team: bool = False  # others share this service, so a high-risk change needs one of them

    def sees(self, scopes: Iterable[str]) -> bool:
        return all(self._sees(scope) for scope in scopes)

    def may(self, role: Role) -> bool:
        if self.agent and role in ("reviewer", "admin"):
            return False
        implied = role == "reader" or (role == "proposer" and "reviewer" in self.roles)
        return implied or role in self.roles or "admin" in self.roles

    def require(self, role: Role, scopes: Iterable[str] = ()) -> None:
        """Raises Forbidden without the role or a scope. The error does not reveal whether the scope exists."""
        if not self.may(role):
            whose = (
                "an agent's token cannot act as"
                if self.agent and role in ("reviewer", "admin")
                else "this token lacks the role"
            )
            raise Forbidden(f"{whose} {role}")
        for scope in scopes:
            if not self._sees(scope):
                raise Forbidden(
                    "this needs a token for all repos" if scope == EVERYTHING else f"this token does not cover {scope}"
                )

    def _sees(self, scope: str) -> bool:
        if scope.startswith("@"):
            return scope == personal_scope(self.user)
        return self.repos is None or scope in self.repos


class _Service(Caller):
    """The service itself, which must flag a dependant in a scope that the writer cannot see."""

    def _sees(self, scope: str) -> bool:
        return True


SERVICE = _Service("lorebase", "lorebase")
