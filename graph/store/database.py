"""The connection to Neo4j: runs named queries, and turns the driver's failures into ours."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

from neo4j import READ_ACCESS, WRITE_ACCESS, GraphDatabase, ManagedTransaction, Query, Record, Session, unit_of_work
from neo4j.exceptions import (
    AuthError,
    ClientError,
    ConfigurationError,
    ConstraintError,
    DriverError,
    IncompleteCommit,
    Neo4jError,
)

from cypher.catalog import queries
from graph.errors import BadInput, Unavailable
from graph.model.settings import Settings
from graph.store.plans import PlanKey

T = TypeVar("T")
_TIMEOUT_SECONDS = 300


class OutOfMemory(Unavailable):
    """The driver would retry this unchanged, as a transient error. A writer halves its batch instead."""


class KeyTaken(Unavailable):
    """A statement tried to create a node whose unique key another has."""


class _Quiet(list[Any]):
    """A list with a short repr, since the driver formats all parameters for its debug log even if that is off."""

    def __repr__(self) -> str:
        return f"<{len(self)} items>"


class Transaction:
    def __init__(self, inner: ManagedTransaction, plan_keys: dict[PlanKey, None]) -> None:
        self._inner = inner
        self._plan_keys = plan_keys
        self._has_written = False  # taken to be so after the first statement, which nearly always takes a lock

    def run(self, name: str, /, **parameters: Any) -> list[Record]:
        return list(self.stream(queries()[name], parameters))

    def stream(self, text: str, parameters: dict[str, Any]) -> Iterator[Record]:
        self._plan_keys[PlanKey.of(text, parameters, follows_write=self._has_written)] = None
        self._has_written = True
        try:
            with _quiet(parameters) as quiet:
                yield from self._inner.run(text, quiet)
        except ConstraintError as error:
            raise KeyTaken(f"Neo4j refused a write: {error.message}") from error
        except Neo4jError as error:
            if "Memory" in (error.code or ""):
                raise OutOfMemory(f"Neo4j ran out of memory; give it a larger heap: {error.message}") from error
            raise


class Database:
    def __init__(self, settings: Settings) -> None:
        self._uri = settings.neo4j_uri
        self._name = settings.neo4j_database
        self._bookmarks = GraphDatabase.bookmark_manager()
        self.plan_keys: dict[PlanKey, None] = {}  # of the queries that were run, in the order of their first use
        try:
            self._driver = GraphDatabase.driver(
                settings.neo4j_uri,
                auth=(settings.neo4j_username, settings.neo4j_password.get_secret_value()),
                telemetry_disabled=True,
                notifications_min_severity="OFF",
                connection_timeout=10,
                # A cluster, which a neo4j:// address leads to, takes over 20 s to notice that it lost its leader.
                max_transaction_retry_time=30 if settings.neo4j_uri.startswith("neo4j") else 3,
                initial_retry_delay=0.05,
            )
        except (ConfigurationError, ValueError) as error:
            raise BadInput(f"NEO4J_URI is not a Neo4j address such as bolt://host:7687: {error}") from error

    def close(self) -> None:
        self._driver.close()

    def server_version(self) -> str:
        """From the server's greeting. One that is too old would not understand our queries."""
        with self._failures_named():
            return self._driver.get_server_info().agent.partition("/")[2]

    def read(self, name: str, /, **parameters: Any) -> list[Record]:
        return self.query(queries()[name], parameters)

    def latest(self, name: str, /, **parameters: Any) -> list[Record]:
        """Reads on a cluster's leader. Later reads carry its bookmark, and so see what other replicas wrote."""
        return self.query(queries()[name], parameters, on_leader=True)

    def query(self, text: str, parameters: dict[str, Any], *, on_leader: bool = False) -> list[Record]:
        """Runs one statement, perhaps twice. Auto-commit takes one round trip, and a managed transaction three."""
        self.plan_keys[PlanKey.of(text, parameters)] = None
        try:
            with self._session(WRITE_ACCESS if on_leader else READ_ACCESS) as session, _quiet(parameters) as quiet:
                return list(session.run(Query(text, timeout=_TIMEOUT_SECONDS), quiet))
        except (DriverError, Neo4jError, OSError):
            # A managed transaction retries transient failures, and turns the others into our errors.
            return self._transact(lambda tx: list(tx.stream(text, parameters)), write=False, on_leader=on_leader)

    def write(self, name: str, /, **parameters: Any) -> list[Record]:
        return self.writing(lambda tx: tx.run(name, **parameters))

    def write_idempotent(self, name: str, /, **parameters: Any) -> list[Record]:
        """For a statement that does no harm if it runs twice. It takes one round trip."""
        return self.latest(name, **parameters)

    def reading(self, work: Callable[[Transaction], T]) -> T:
        return self._transact(work, write=False)

    def writing(self, work: Callable[[Transaction], T]) -> T:
        """Runs `work` in one transaction. It may run again after a deadlock, so it has no other effects."""
        return self._transact(work, write=True)

    def plan(self, key: PlanKey) -> None:
        """Has Neo4j cache a query's plan, and runs nothing. A query that is no longer valid is passed over."""
        with (
            self._failures_named(),
            self._session(WRITE_ACCESS) as session,
            closing(session.begin_transaction()) as tx,  # which rolls it back
            suppress(ClientError),
        ):
            if key.follows_write:
                tx.run("CREATE ()").consume()
            tx.run(f"EXPLAIN {key.text}", key.example_parameters()).consume()

    def _transact(self, work: Callable[[Transaction], T], *, write: bool, on_leader: bool = False) -> T:
        @unit_of_work(timeout=_TIMEOUT_SECONDS)
        def attempt(inner: ManagedTransaction) -> T:
            return work(Transaction(inner, self.plan_keys))

        with self._failures_named(), self._session(WRITE_ACCESS) as session:
            execute = session.execute_write if write or on_leader else session.execute_read
            try:
                return execute(attempt)
            except IncompleteCommit:
                # The driver gives up, since a write might have happened. A read can safely run again.
                if write:
                    raise
                return execute(attempt)

    def _session(self, mode: str) -> Session:
        return self._driver.session(
            database=self._name, default_access_mode=mode, bookmark_manager=self._bookmarks, fetch_size=5000
        )

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        try:
            yield
        except AuthError as error:
            raise Unavailable(
                f"Neo4j at {self._uri} refused the login; check NEO4J_USERNAME and NEO4J_PASSWORD"
            ) from error
        except Neo4jError as error:
            raise Unavailable(f"Neo4j at {self._uri} failed: {error.message}") from error
        except (DriverError, OSError) as error:
            raise Unavailable(f"Neo4j at {self._uri} does not answer; is it running? ({error})") from error


@contextmanager
def _quiet(parameters: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The lists are emptied afterwards: the driver keeps them in cycles, which a large write would pile up."""
    lists = {name: _Quiet(value) for name, value in parameters.items() if type(value) is list}
    try:
        yield parameters | lists
    finally:
        for each in lists.values():
            each.clear()
