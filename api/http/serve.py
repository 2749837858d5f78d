"""Runs the HTTP service: in the foreground for a team, or as the resident process that commands start."""

import json
import logging
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import uvicorn
from fastapi import FastAPI
from pydantic import SecretStr

from api.http.app import create_app
from api.http.auth import check_credentials
from api.local.lifelines import new_lifeline
from api.local.locks import exclusively
from api.local.neo4j.local import LocalNeo4j, Neo4jAddress
from api.local.ports import LOOPBACK, keep_ports, last_ports, listen, listen_preferably
from api.local.processes import POLL_SECONDS
from api.local.record import (
    ServiceRecord,
    listener_lifeline,
    owner_key_file,
    service_folder,
    service_log,
    uses_local_neo4j,
)
from api.local.resident import USUAL_PORT
from api.logs import start_logging
from api.warm_up import WarmUp
from graph.addresses import is_loopback
from graph.collector import tune_for_serving
from graph.errors import BadInput, LorebaseError, Unavailable
from graph.folders import home_folder, home_path, write_private
from graph.model.settings import Settings

DRAIN_SECONDS = 10


def serve(*, host: str = LOOPBACK, port: int | None = None, resident: bool = False) -> None:
    """Serves until a signal ends it. Without `port`, a free one stands in for a taken 7690."""
    with ExitStack() as stack:
        app, listener = (_prepare_resident if resident else _prepare_foreground)(host, port, stack)
        tune_for_serving()
        logging.getLogger(__name__).info("Lorebase is serving at %s", _url(listener))
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=DRAIN_SECONDS)
        server = uvicorn.Server(config)
        WarmUp(app.state.service, is_busy=lambda: bool(server.server_state.tasks)).start()
        server.run([listener])


def owner_key() -> SecretStr:
    """Made once, so that all services of a home take the same one, also after a restart."""
    file = owner_key_file()
    with exclusively(home_folder() / "service" / "owner-key.lock", waiting_for="another service to start"):
        if not (file.exists() and file.read_text().strip()):
            write_private(file, secrets.token_urlsafe(32))
        return SecretStr(file.read_text().strip())


@contextmanager
def taking_owner_key(listener: socket.socket) -> Iterator[None]:
    """Tells this home's commands that they may send the owner's key to this socket."""
    path = listener_lifeline(*listener.getsockname()[:2])
    path.parent.mkdir(parents=True, exist_ok=True)
    with new_lifeline(path) as lifeline:
        lifeline.write(json.dumps({"pid": os.getpid()}).encode())
        yield


def _prepare_foreground(host: str, port: int | None, stack: ExitStack) -> tuple[FastAPI, socket.socket]:
    start_logging()
    # A team's service has no owner.
    key = owner_key() if is_loopback(host) and not Settings().admin_token else None
    if uses_local_neo4j() and not (home_path() / "neo4j").exists():
        # A new store has no tokens, so Neo4j need not be downloaded and started to find that out.
        check_credentials(_settings(host, None, key), None)
    local = LocalNeo4j(home_folder()).ensure() if uses_local_neo4j() else None
    app, listener = create_app(_settings(host, local, key)), _listen(host, port)
    if key:
        stack.enter_context(taking_owner_key(listener))
    return app, listener


def _prepare_resident(host: str, port: int | None, stack: ExitStack) -> tuple[FastAPI, socket.socket]:
    record = ServiceRecord.load()
    if record is None or record.pid != os.getpid():
        raise BadInput("`serve --resident` is what `lorebase up` runs. Use `lorebase up`, or `lorebase serve`.")
    try:
        start_logging(service_log())
        local, needs = _await_local_neo4j(record.launcher_pid) if uses_local_neo4j() else (None, {})
        app = create_app(_settings(host, local, owner_key()))
        listener = _listen(host, port, *last_ports(service_folder(), USUAL_PORT))
        keep_ports(service_folder(), listener.getsockname()[1])
        stack.enter_context(taking_owner_key(listener))
    except LorebaseError as error:
        replace(record, error_code=error.code, error_message=str(error)).save()
        raise
    replace(record, url=_url(listener), needs=needs).save()
    return app, listener


def _await_local_neo4j(launcher_pid: int) -> tuple[Neo4jAddress, dict[str, int]]:
    """The command that launched us starts Neo4j, since it has a terminal on which to show the download."""
    neo4j = LocalNeo4j(home_folder())
    while not ((address := neo4j.running()) and (server := neo4j.process())):
        if os.getppid() != launcher_pid:
            raise Unavailable("The command that was starting Neo4j has ended. Run `lorebase up` again.")
        time.sleep(POLL_SECONDS)
    return address, {str(neo4j.lifeline): server.process.pid}


def _settings(host: str, local: Neo4jAddress | None, key: SecretStr | None) -> Settings:
    if local is None:
        return Settings(host=host, owner_key=key)
    return Settings(
        host=host,
        owner_key=key,
        neo4j_uri=local.uri,
        neo4j_username=local.username,
        neo4j_password=SecretStr(local.password),
        neo4j_database="neo4j",
    )


def _listen(host: str, port: int | None, preferred: int = USUAL_PORT) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise BadInput(f"{port} is not a port. Give one from 0 to 65535.")
    try:
        return listen_preferably(host, preferred) if port is None else listen(host, port)
    except OSError as error:
        raise Unavailable(
            f"Cannot listen on {host}:{port or preferred}: {error.strerror}. Choose another --host or --port."
        ) from error


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if listener.family == socket.AF_INET6 else f"http://{host}:{port}"
