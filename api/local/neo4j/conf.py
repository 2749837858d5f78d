"""Neo4j's settings. The local server, the tests' container and docker-compose.yml share the first table."""

import os
import re

from api.local.ports import LOOPBACK
from graph.errors import BadInput

SHARED_SETTINGS = {
    # All four are on by default, and the last one broadcasts on the LAN.
    "dbms.usage_report.enabled": "false",
    "client.allow_telemetry": "false",
    "dbms.fleet_manager.enabled": "false",
    "server.fleet_discovery.enabled": "false",
    # A start after a crash replays everything since the last checkpoint.
    "db.checkpoint.interval.time": "30s",
    "db.transaction.timeout": "10m",
    "db.lock.acquisition.timeout": "2m",
    # The defaults keep gigabytes of transaction logs for incremental backups, which Community does not have.
    "db.tx_log.rotation.size": "4M",
    "db.tx_log.rotation.retention_policy": "keep_none",
    # So that a full disk does not tear the log in the middle of a transaction.
    "db.tx_log.preallocate": "true",
}


def heap_size() -> str:
    return _memory_size("LOREBASE_NEO4J_HEAP", default="768m")


def page_cache_size() -> str:
    return _memory_size("LOREBASE_NEO4J_PAGE_CACHE", default="128m")


def _memory_size(variable: str, *, default: str) -> str:
    size = os.environ.get(variable) or default
    if not re.fullmatch(r"[1-9][0-9]*[mMgG]", size):
        raise BadInput(f"{variable} is {size!r}. Give a size such as 512m or 2g.")
    return size


def browser_policy(bolt_port: int) -> str:
    """Even with telemetry off, Browser's page calls outside hosts for fonts, analytics and crash reports."""
    bolt = f"{LOOPBACK}:{bolt_port}"
    return f"default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; connect-src 'self' ws://{bolt} http://{bolt}"


def local_conf(*, bolt_port: int, http_port: int) -> str:
    settings = SHARED_SETTINGS | {
        "server.default_listen_address": LOOPBACK,
        "server.default_advertised_address": LOOPBACK,
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": f"{LOOPBACK}:{bolt_port}",
        "server.bolt.advertised_address": f"{LOOPBACK}:{bolt_port}",
        "server.http.enabled": "true",
        "server.http.listen_address": f"{LOOPBACK}:{http_port}",
        "server.http.advertised_address": f"{LOOPBACK}:{http_port}",
        "server.http.x_forward.enabled": "false",
        # Otherwise a stop idles for ten seconds after the last connection has closed.
        "internal.dbms.bolt.netty_server_shutdown_quiet_period_duration": "100ms",
        # The default of 2 copies each vector of a first index many times over.
        "internal.dbms.index.lucene.merge_factor": "16",
        # Otherwise a query is planned again for each size of its lists, and once more when it has run ten times.
        "internal.cypher.use_parameter_size": "false",
        "internal.cypher.expression_engine": "INTERPRETED",
        # Each start would write a survey of the machine and the store to debug.log.
        "internal.dbms.dump_diagnostics": "false",
        "dbms.security.auth_enabled": "true",
        # The password is random. A lock after wrong ones would let another home, which once had this port, shut us out.
        "dbms.security.auth_max_failed_attempts": "0",
        "dbms.security.http_static_content_security_policy_header": browser_policy(bolt_port),
        # Otherwise each store file takes its space 32 MB at a time.
        "db.store.files.preallocate": "false",
        "server.memory.pagecache.size": page_cache_size(),
    }
    lines = [f"{name}={value}" for name, value in settings.items()]
    return "\n".join(["# Lorebase rewrites this file at every start.", *lines, ""])


def image_variable(setting: str) -> str:
    """The environment variable through which the official image takes a setting."""
    return "NEO4J_" + setting.replace("_", "__").replace(".", "_")
