"""A Site is code that serves or uses a contract. A Connection joins a consumer's Site to a provider's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graph.model.ids import symbol_id
from graph.model.ports import DataField, End
from graph.model.records import Confidence
from graph.query.contracts.services import Service


@dataclass(frozen=True, eq=False)
class Site:
    service: Service
    path: str
    end: End

    @property
    def repo(self) -> str:
        return self.service.repo

    @property
    def symbol(self) -> str:
        """The id of the code that does the work."""
        return symbol_id(self.repo, *(self.end.handler or (self.path, self.end.source)))

    @property
    def contract(self) -> str:
        return symbol_id(self.repo, self.path, self.end.key)

    @property
    def shown_path(self) -> str:
        """The file that `end.line` is a line of."""
        return self.end.handler[0] if self.end.handler and self.end.kind == "grpc" else self.path


class RepoField(NamedTuple):
    """A field, and the repo that has it."""

    repo: str
    field: DataField

    @property
    def id(self) -> str:
        return symbol_id(self.repo, *self.field.place)


class Pair(NamedTuple):
    consumer: RepoField
    provider: RepoField


@dataclass(frozen=True, eq=False)
class Connection:
    operation: str
    confidence: Confidence
    consumer: Site
    provider: Site
    basis: str
    pairs: Sequence[Pair] = ()
    declarations: Sequence[str] = ()  # further ids whose change reaches the consumer
    set_up_by: Sequence[str] = ()  # the code that gives a route its path
    is_observed: bool = False

    @property
    def is_internal(self) -> bool:
        """Whether both sides are in one service.

        A database counts as a separate service. So may each folder, if the whole repo is one project.
        """
        consumer, provider = self.consumer, self.provider
        if consumer.service is not provider.service or provider.end.kind == "table":
            return False
        is_beside = consumer.path.rpartition("/")[0] == provider.path.rpartition("/")[0]
        return bool(consumer.service.root) or is_beside or provider.end.kind == "http"


class Unmatched(NamedTuple):
    site: Site
    reason: str


@dataclass
class Joined:
    connections: list[Connection] = field(default_factory=list)
    unmatched: list[Unmatched] = field(default_factory=list)
