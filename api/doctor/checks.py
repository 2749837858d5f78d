"""Which checks `doctor` runs. Each imports the libraries that it needs, so a broken one stops only that check."""

import os
from collections.abc import Callable, Iterable, Iterator

from api.doctor import machine, servers
from api.doctor.findings import Finding, Report, problem
from api.local.record import uses_local_neo4j

Check = Callable[[], Iterable[Finding]]


def examine() -> Report:
    return Report([finding for check in _checks() for finding in _run(check)])


def _checks() -> list[Check]:
    if os.environ.get("LOREBASE_URL"):
        return [machine.git, servers.service]
    local = [machine.java, machine.jars, machine.memory] if uses_local_neo4j() else []
    return [
        machine.git,
        machine.settings,
        machine.folders,
        machine.disk,
        *local,
        machine.model,
        machine.ports,
        servers.database,
        servers.service,
    ]


def _run(check: Check) -> Iterator[Finding]:
    try:
        yield from check()
    except ImportError as error:
        yield problem(check.__name__, f"a library does not load: {error}", fix=machine.REINSTALL)
    except Exception as error:  # The other checks may well name the cause.
        yield problem(
            check.__name__,
            f"this check failed with {type(error).__name__}: {error}",
            fix="mend the other findings, and run `lorebase doctor` again",
        )
