"""The Neo4j Community server that Lorebase runs for itself, one for each home."""

import json
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Literal

from api.local.locks import exclusively
from api.local.neo4j.installation import USERNAME, Installation
from api.local.neo4j.jars import NEO4J_VERSION
from api.local.ports import LOOPBACK, free_ports, keep_ports, last_ports
from api.local.processes import POLL_SECONDS, KnownProcess, detached, log_tail, read_log
from graph.errors import BadInput, Unavailable
from graph.folders import read_record, write_private
from graph.progress import announce

USUAL_PORTS = (7687, 7474)
ANY_PORTS = (0, 0)
START_SECONDS = 600
STOP_SECONDS = 120
PROBE_SECONDS = 10

Phase = Literal["starting", "ready", "stopping"]


@dataclass(frozen=True)
class Neo4jAddress:
    uri: str
    username: str
    password: str = field(repr=False)
    http_url: str | None


@dataclass(frozen=True)
class Neo4jProcess:
    process: KnownProcess
    phase: Phase
    version: str
    bolt_port: int
    http_port: int

    @property
    def uri(self) -> str:
        return f"bolt://{LOOPBACK}:{self.bolt_port}"

    @property
    def http_url(self) -> str:
        return f"http://{LOOPBACK}:{self.http_port}"


class _Exited(Unavailable):
    """Java ended before Neo4j had started."""


class _PortLost(Unavailable):
    """Another program bound a port between our choosing it and Neo4j's binding it."""


class LocalNeo4j:
    def __init__(self, home: Path) -> None:
        self._installation = Installation(home.absolute() / "neo4j")
        self._record = self._installation.folder / "process.json"
        self.lifeline = self._installation.folder / "lifeline"

    def ensure(self, *, checks: bool = True) -> Neo4jAddress:
        """Provisions and starts the server if need be, and returns once it answers queries. It outlives the caller.

        Without `checks` no query is tried, which spares importing the driver. Call `check` if the first one fails.
        """
        if address := self.running():
            return address
        with self._lock():
            for preferred_ports in (self.wanted_ports(), ANY_PORTS):
                try:
                    return self._bring_up(preferred_ports, checks)
                except _PortLost:
                    announce("Another program took Neo4j's port; choosing another")
            return self._bring_up(ANY_PORTS, checks)

    def wanted_ports(self) -> tuple[int, ...]:
        return last_ports(self._installation.folder, *USUAL_PORTS)

    def check(self) -> None:
        """Stops a server that refuses a query, and names the cause."""
        with self._lock():
            if (server := self.process()) and server.phase == "ready":
                self._check_answers(server)

    def is_broken(self) -> bool:
        """After a full disk, Neo4j lives on but refuses writes, or every query, until it is restarted."""
        if not (server := self.process()) or server.phase != "ready":
            return False
        from neo4j import GraphDatabase
        from neo4j.exceptions import DatabaseError, DatabaseUnavailable, DriverError, Neo4jError

        try:
            login = USERNAME, self._installation.password()
            with (
                GraphDatabase.driver(server.uri, auth=login, connection_acquisition_timeout=PROBE_SECONDS) as driver,
                driver.session() as session,
                session.begin_transaction() as tx,
            ):
                tx.run("CREATE ()").consume()
                tx.rollback()
        except Neo4jError as error:
            return isinstance(error, DatabaseError | DatabaseUnavailable) or "ReadOnly" in (error.code or "")
        except (DriverError, Unavailable):
            pass  # It may only be busy.
        return False

    def running(self) -> Neo4jAddress | None:
        server = self.process()
        return self._address(server) if server and server.phase == "ready" and server.version == NEO4J_VERSION else None

    def process(self) -> Neo4jProcess | None:
        """The live server in any phase."""
        process, fields = KnownProcess.on(self.lifeline), read_record(self._record)
        try:
            return Neo4jProcess(process, **fields) if process else None
        except TypeError:
            return None

    def has_died(self) -> bool:
        """A clean stop removes the record."""
        return bool(read_record(self._record)) and self.process() is None

    def stop(self) -> bool:
        """Stops the server cleanly and waits for it. False if it was not running."""
        if not self._installation.folder.exists():
            return False
        with self._lock():
            return self._stop()

    def prepare_next_start(self) -> None:
        """After a stop. The first time, this takes a while."""
        if self._installation.folder.exists():
            with self._lock(), suppress(BadInput):  # a heap size that the next start will refuse
                self._installation.class_archive().after_stop()

    def _lock(self) -> AbstractContextManager[None]:
        return exclusively(self._installation.folder / "lock", waiting_for="another command to start or stop Neo4j")

    def _bring_up(self, preferred_ports: tuple[int, ...], checks: bool) -> Neo4jAddress:
        """Carries on from wherever an interrupted command left the server."""
        server = self.process()
        if server is None or server.phase == "stopping" or server.version != NEO4J_VERSION:
            self._stop()
            server = self._launch(preferred_ports)
        if server.phase == "starting":
            if checks:
                import_module("neo4j")  # The driver loads while Java does.
            try:
                self._await_started(server)
            except _Exited:
                if not self._installation.class_archive().discard():
                    raise
                announce("Starting again without Java's class archive, which may be damaged")
                self._await_started(server := self._launch(preferred_ports))
            if checks:
                self._check_answers(server)
            self._installation.mark_started()
            keep_ports(self._installation.folder, server.bolt_port, server.http_port)
            self._save(replace(server, phase="ready"))
            self._installation.class_archive().after_start()
        return self._address(server)

    def _launch(self, preferred_ports: tuple[int, ...]) -> Neo4jProcess:
        installation = self._installation
        # Neo4j writes its data and logs readable by everyone.
        installation.folder.chmod(0o700)
        command, environment = installation.server_command(), installation.environment()
        installation.download()
        command[1:1] = installation.class_archive().options()
        announce("Starting Neo4j")
        bolt_port, http_port = free_ports(*preferred_ports)
        installation.prepare(bolt_port=bolt_port, http_port=http_port)
        folder, log = installation.folder, installation.console_log
        with detached(command, cwd=folder, env=environment, log=log, lifeline=self.lifeline) as process:
            server = Neo4jProcess(process, "starting", NEO4J_VERSION, bolt_port, http_port)
            self._save(server)
        return server

    def _await_started(self, server: Neo4jProcess) -> None:
        # Watch the log, not the port: until Neo4j has bound it, the port may belong to someone else.
        log = self._installation.console_log
        deadline = time.monotonic() + START_SECONDS
        while " Started.\n" not in read_log(log):
            if not server.process.is_alive():
                failure = _PortLost if "already in use" in read_log(log) else _Exited
                raise failure(f"Neo4j exited while starting. {log_tail(log)}")
            if time.monotonic() > deadline:
                raise Unavailable(
                    f"Neo4j is still starting after {START_SECONDS} s. Run the command again to go on waiting, "
                    f"or `lorebase down` to stop it. {log_tail(log)}"
                )
            time.sleep(POLL_SECONDS)

    def _check_answers(self, server: Neo4jProcess) -> None:
        from neo4j import GraphDatabase  # A second to import, which only a start should pay.
        from neo4j.exceptions import DriverError, Neo4jError

        try:
            with GraphDatabase.driver(server.uri, auth=(USERNAME, self._installation.password())) as driver:
                driver.execute_query("RETURN 1")
        except (DriverError, Neo4jError) as error:
            self._stop()
            raise Unavailable(
                f"Neo4j started but refused a query made with the password in {self._installation.password_file}: "
                f"{error}\n{log_tail(self._installation.console_log)}"
            ) from error

    def _stop(self) -> bool:
        # A clean stop would write a half-written log buffer once more, after which the log cannot be replayed.
        kill = self.is_broken()
        if server := self.process():
            self._save(replace(server, phase="stopping"))
        # The lifeline also names a server whose record is damaged.
        if process := KnownProcess.on(self.lifeline):
            process.stop(grace_seconds=STOP_SECONDS, kill=kill)
        self._record.unlink(missing_ok=True)
        return process is not None

    def _save(self, server: Neo4jProcess) -> None:
        fields = asdict(server)
        del fields["process"]
        write_private(self._record, json.dumps(fields))

    def _address(self, server: Neo4jProcess) -> Neo4jAddress:
        return Neo4jAddress(server.uri, USERNAME, self._installation.password(), server.http_url)
