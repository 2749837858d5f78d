"""Checks of the database and the service. Only servers that this shell or this home names are asked."""

import os
from collections.abc import Iterator
from contextlib import closing
from urllib.parse import urlsplit

from api.client import Client
from api.doctor.findings import Finding, fine, problem, warning
from api.local.record import Configuration, ServiceRecord, service_log, uses_local_neo4j
from graph.addresses import is_loopback
from graph.errors import BadInput, Forbidden, LorebaseError, NewerFormat, Unauthorized
from graph.folders import home_path

_ANSWER_SECONDS = 30
_RESTART = "lorebase down && lorebase up"


def database() -> Iterator[Finding]:
    if uses_local_neo4j():
        yield _local_database()
        return
    given = {name: os.environ.get(name.upper()) for name in ("neo4j_uri", "neo4j_username", "neo4j_database")}
    yield _ask_database(
        {name: value for name, value in given.items() if value},
        os.environ.get("NEO4J_PASSWORD", ""),
        if_refused="set NEO4J_USERNAME and NEO4J_PASSWORD to that server's login",
        otherwise="start that server, correct NEO4J_URI and NEO4J_DATABASE, or unset them to use the local Neo4j",
    )


def _local_database() -> Finding:
    from api.local.neo4j.installation import USERNAME, Installation
    from api.local.neo4j.local import LocalNeo4j

    neo4j, installation = LocalNeo4j(home_path()), Installation(home_path() / "neo4j")
    restore = f"restore {installation.password_file}, or move {installation.folder} away to begin with an empty store"
    if os.access(installation.folder / "data", os.F_OK) and not os.access(installation.password_file, os.R_OK):
        return problem("database", "the local Neo4j's password cannot be read", fix=restore)
    if not (server := neo4j.process()):
        if neo4j.has_died():
            fix = f"`lorebase up` recovers it. The cause may be in {installation.console_log}"
            return warning("database", "the local Neo4j ended without `lorebase down`", fix=fix)
        return warning("database", "the local Neo4j is not running", fix="lorebase up")
    if not neo4j.running():
        return warning("database", f"the local Neo4j {server.version} is {server.phase}", fix="lorebase up")
    return _ask_database(
        {"neo4j_uri": server.uri, "neo4j_username": USERNAME},
        installation.password(),
        if_refused=restore,
        otherwise=f"{_RESTART}. The cause may be in {installation.console_log}",
    )


def _ask_database(address: dict[str, str], password: str, *, if_refused: str, otherwise: str) -> Finding:
    from neo4j.exceptions import AuthError
    from pydantic import SecretStr

    from graph.model.settings import Settings
    from graph.store.database import Database
    from graph.store.migrate import check_server, refuse_newer

    uri = address["neo4j_uri"]
    if "@" in uri:
        return problem("database", "NEO4J_URI holds a login", fix="move it to NEO4J_USERNAME and NEO4J_PASSWORD")
    # Not validated: a fault in another variable has its own finding.
    settings = Settings.model_construct().model_copy(update={**address, "neo4j_password": SecretStr(password)})
    try:
        with closing(Database(settings)) as connected:
            check_server(connected)
            state = connected.read("ledger.state")
            refuse_newer(state[0]["format"] if state else 0)
    except NewerFormat as error:
        return problem("database", str(error), fix="install the newest release of Lorebase")
    except LorebaseError as error:
        if isinstance(error.__cause__, AuthError):
            return problem("database", f"Neo4j at {uri} refuses the login", fix=if_refused)
        return problem("database", str(error).partition("\n")[0], fix=otherwise)
    return fine("database", f"Neo4j answers at {uri}")


def service() -> Iterator[Finding]:
    if url := os.environ.get("LOREBASE_URL"):
        yield from _ask_service(url, mend="correct LOREBASE_URL, or have the service's operator run `lorebase doctor`")
        return
    record = ServiceRecord.load()
    if record is None:
        yield warning("service", "the local service is not running, so the index was not checked", fix="lorebase up")
    elif not record.is_alive():
        fix = f"`lorebase up` starts it again. The cause may be in {service_log()}"
        yield warning("service", "the local service ended without `lorebase down`", fix=fix)
    elif record.url is None:
        yield warning("service", "the local service is starting", fix="`lorebase up` waits for it")
    elif reason := record.reason_to_restart(Configuration.of_this_shell()):
        yield warning("service", f"the next command restarts the local service: {reason}", fix="lorebase up")
    else:
        yield from _ask_service(record.url, mend=f"{_RESTART}. The cause may be in {service_log()}")


def _ask_service(url: str, *, mend: str) -> Iterator[Finding]:
    from api.doctor.index import checkup_request, read_checkup

    client, request = Client(url, seconds=_ANSWER_SECONDS), checkup_request()
    try:
        reply = client.post("doctor", request)
    except (Unauthorized, Forbidden) as error:
        fix = "set LOREBASE_TOKEN to a valid token. An admin makes one with `lorebase token create NAME`"
        yield problem("token", str(error), fix=fix)
    except NewerFormat as error:
        yield problem("version", str(error), fix="install the newest release of Lorebase on the service")
    except LorebaseError as error:
        if _tells_status(client):
            yield problem("version", f"the service at {url} is of another release", fix="install the same one on both")
        else:
            fix = "correct that variable" if isinstance(error, BadInput) else mend
            yield problem("service", str(error).partition("\n")[0], fix=fix)
    else:
        yield fine("service", f"Lorebase answers at {url}")
        parts = urlsplit(url)
        if parts.scheme == "http" and not is_loopback(parts.hostname):
            fix = "put TLS in front of the service, and use https in LOREBASE_URL"
            yield warning("token", "your token and your code travel unencrypted", fix=fix)
        yield from read_checkup(reply)


def _tells_status(client: Client) -> bool:
    """Whether the service answers `status`, which every release has."""
    try:
        client.post("status", {})
    except LorebaseError:
        return False
    return True
