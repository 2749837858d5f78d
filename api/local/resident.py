"""Starts, stops and reports on the servers that stay up between commands."""

import os
import shutil
import sys
import time
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from api.local.locks import exclusively
from api.local.neo4j.local import LocalNeo4j
from api.local.processes import POLL_SECONDS, KnownProcess, detached, log_tail
from api.local.record import (
    OWN_COMMAND,
    Configuration,
    ServiceRecord,
    service_lifeline,
    service_log,
    service_record,
    uses_local_neo4j,
)
from graph.errors import Unavailable, error_for
from graph.folders import cache_folder, home_folder, home_path
from graph.progress import announce

USUAL_PORT = 7690
START_SECONDS = 600
STOP_SECONDS = 20
ANSWER_SECONDS = 60
LEAST_FREE_BYTES = 64 * 1024 * 1024


@dataclass(frozen=True)
class Running:
    url: str
    # Both are None when NEO4J_URI names the database.
    neo4j_uri: str | None
    browser_url: str | None


@dataclass(frozen=True)
class ServerProcess:
    pid: int
    url: str | None
    ready: bool


@dataclass(frozen=True)
class Processes:
    """None stands for a server that is not running."""

    service: ServerProcess | None
    neo4j: ServerProcess | None
    browser_url: str | None


def up() -> Running:
    """Returns once a service that suits this shell answers, starting or replacing whatever that takes."""
    if sys.platform == "win32":
        raise Unavailable("The local servers need Linux or macOS. Use WSL, or set LOREBASE_URL to a team's service.")
    with _lock():
        if uses_local_neo4j() and (neo4j := LocalNeo4j(home_folder())).is_broken():
            _require_room()
            announce("Restarting Neo4j: it takes no writes, as after a full disk")
            neo4j.stop()
        url = _usable_service() or _start_service()
    servers = processes()
    if uses_local_neo4j() and servers.neo4j:
        return Running(url, servers.neo4j.url, servers.browser_url)
    return Running(url, None, None)


def down() -> list[str]:
    """Stops this home's servers, and names those that were running."""
    if not home_path().exists():
        return []
    with _lock():
        stopped = {"service": _stop_service(), "neo4j": (neo4j := LocalNeo4j(home_folder())).stop()}
        neo4j.prepare_next_start()
    return [name for name, was_running in stopped.items() if was_running]


def processes() -> Processes:
    """What runs for this home. Starts nothing and waits for nothing."""
    record, neo4j = _live_record(), LocalNeo4j(home_path()).process()
    return Processes(
        service=ServerProcess(record.pid, record.url, record.url is not None) if record else None,
        neo4j=ServerProcess(neo4j.process.pid, neo4j.uri, neo4j.phase == "ready") if neo4j else None,
        browser_url=f"{neo4j.http_url}/browser/" if neo4j else None,
    )


def _lock() -> AbstractContextManager[None]:
    return exclusively(home_folder() / "service" / "lock", waiting_for="another command to start or stop Lorebase")


def _live_record() -> ServiceRecord | None:
    record = ServiceRecord.load()
    return record if record and record.is_alive() else None


def _usable_service() -> str | None:
    record = _live_record()
    if record is None:
        return None
    reason = record.reason_to_restart(Configuration.of_this_shell())
    if reason is None and record.url and _answers(record.url):
        return record.url
    announce(f"Restarting the Lorebase service: {reason or 'it is not ready'}")
    return None


def _start_service() -> str:
    configuration = Configuration.of_this_shell()
    if configuration.model is None and (previous := _live_record()):
        # Falling back to the default would embed everything again.
        configuration = replace(configuration, model=previous.configuration.model)
    _require_room()
    _stop_service()
    try:
        # The service goes first, so that it imports its libraries while Neo4j starts.
        process = _launch(configuration)
        if not uses_local_neo4j():
            return _await_ready(process)
        (neo4j := LocalNeo4j(home_folder())).ensure(checks=False)
        try:
            return _await_ready(process)
        except Unavailable:
            neo4j.check()
            raise
    except BaseException:
        _stop_service()
        raise


def _require_room() -> None:
    """A start on a full disk fails halfway, and what still answers should not be stopped for that."""
    if (free := shutil.disk_usage(home_folder()).free) < LEAST_FREE_BYTES:
        raise Unavailable(
            f"the disk of {home_folder()} is full ({free >> 20} MB free). Make room, and run the command again"
        )


def _launch(configuration: Configuration) -> KnownProcess:
    command = [*OWN_COMMAND, "serve", "--resident"]
    env = {**os.environ, "LOREBASE_HOME": str(home_folder()), "LOREBASE_CACHE": str(cache_folder())}
    env.pop("LOREBASE_LLM_KEY", None)  # Only the CLI calls a language model.
    env.pop("LOREBASE_TOKEN", None)  # A client's credential.
    if configuration.model:
        env["LOREBASE_MODEL"] = configuration.model
    with detached(command, cwd=home_folder(), env=env, log=service_log(), lifeline=service_lifeline()) as process:
        ServiceRecord(process.pid, os.getpid(), configuration).save()
    return process


def _await_ready(process: KnownProcess) -> str:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        # In this order, so that the last words of a service that has just died are seen.
        alive, record = process.is_alive(), ServiceRecord.load()
        if record and record.error_code:
            raise error_for(record.error_code, record.error_message)
        if not alive:
            raise Unavailable(f"The Lorebase service exited while starting. {log_tail(service_log())}")
        if record and record.url:
            if _answers(record.url):
                return record.url
            break
        time.sleep(POLL_SECONDS)
    raise Unavailable(f"The Lorebase service did not become ready. {log_tail(service_log())}")


def _answers(url: str) -> bool:
    try:
        with closing(HTTPConnection(urlsplit(url).netloc, timeout=ANSWER_SECONDS)) as connection:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == HTTPStatus.OK
    except (OSError, HTTPException):
        return False


def _stop_service() -> bool:
    # By its lifeline, so that a service whose record is damaged or from an older release is stopped too.
    if process := KnownProcess.on(service_lifeline()):
        process.stop(grace_seconds=STOP_SECONDS)
    service_record().unlink(missing_ok=True)
    return process is not None
