"""The record of a home's resident service, and what it was started with.

Standard library only, since every CLI read imports this.
"""

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from api.local.lifelines import holder
from graph.folders import home_path, read_record, write_private

CODE_ROOT = Path(__file__).absolute().parents[2]
# Runs this installation in a child process. `-P` keeps a user's own `api` or `graph` folder off the import path.
OWN_COMMAND = (sys.executable, "-P", str(CODE_ROOT / "lorebase.py"))
_PACKAGES = ("api", "cypher", "embeddings", "evolve", "graph", "ingest")
_DATABASE_VARIABLES = ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE")


@dataclass(frozen=True)
class Configuration:
    """What a service was started with. All fields but the model are digests, so that no secret is written down."""

    code: str
    database: str | None
    model: str | None
    token: str | None
    webhooks: str | None = None
    thresholds: str | None = None

    @classmethod
    def of_this_shell(cls) -> "Configuration":
        database = [os.environ.get(name, "") for name in _DATABASE_VARIABLES]
        token = os.environ.get("LOREBASE_ADMIN_TOKEN")
        webhooks = [os.environ.get(name, "") for name in ("LOREBASE_WEBHOOK_SECRET", "LOREBASE_WEBHOOK_SECRETS")]
        thresholds = sorted(
            f"{name}={value}" for name, value in os.environ.items() if name.startswith("LOREBASE_JOIN_")
        )
        return cls(
            code=_code_identity(),
            database=None if uses_local_neo4j() else _digest(database),
            model=_model(),
            token=_digest([token]) if token else None,
            webhooks=_digest(webhooks) if any(webhooks) else None,
            thresholds=_digest(thresholds) if thresholds else None,
        )

    def difference_from(self, running: "Configuration") -> str | None:
        """Why a service that runs with `running` will not do, if it will not.

        A shell without a model or an admin token has no wish about them: an editor and a terminal would otherwise
        restart the service in turns. A shell without NEO4J_URI does mean the local database: it must not write to
        another.
        """
        if self.code != running.code:
            return "Lorebase's code changed"
        if self.database != running.database:
            return "the NEO4J_* variables changed"
        if self.model not in (None, running.model):
            return "LOREBASE_MODEL changed"
        if self.token not in (None, running.token):
            return "LOREBASE_ADMIN_TOKEN changed"
        if self.webhooks not in (None, running.webhooks):
            return "the webhook secrets changed"
        if self.thresholds not in (None, running.thresholds):
            return "the LOREBASE_JOIN_* variables changed"
        return None


def uses_local_neo4j() -> bool:
    return not os.environ.get("NEO4J_URI")


def _model() -> str | None:
    model = os.environ.get("LOREBASE_MODEL") or None
    # The service runs in another folder.
    return str(Path(model).resolve()) if model and Path(model).is_dir() else model


def _code_identity() -> str:
    """The version number would miss an install from git and an edited checkout. File times cost a millisecond."""
    stamps = [stamp for package in _PACKAGES for stamp in _stamps(str(CODE_ROOT / package))]
    return _digest([os.path.realpath(sys.prefix), *sorted(stamps)])


def _stamps(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):  # An upgrade is replacing it.
        for entry in list(os.scandir(folder)):
            if entry.is_dir():
                yield from () if entry.name == "__pycache__" else _stamps(entry.path)
            elif not entry.name.startswith("."):
                yield f"{entry.name} {entry.stat().st_size} {entry.stat().st_mtime_ns}"


def _digest(parts: list[str]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()


def service_folder() -> Path:
    return home_path() / "service"


def service_log() -> Path:
    return service_folder() / "service.log"


def service_record() -> Path:
    return service_folder() / "process.json"


def service_lifeline() -> Path:
    return service_folder() / "lifeline"


@dataclass(frozen=True)
class ServiceRecord:
    """`up` writes it before the service runs. The service then adds its URL, or the error that ended it."""

    pid: int
    launcher_pid: int
    configuration: Configuration
    url: str | None = None
    # The lifeline and the pid of the local Neo4j that the service connected to, if it did.
    needs: dict[str, int] = field(default_factory=dict)
    error_code: str | None = None
    error_message: str = ""

    @classmethod
    def load(cls) -> "ServiceRecord | None":
        fields = read_record(service_record())
        try:
            return cls(configuration=Configuration(**fields.pop("configuration")), **fields)
        except (KeyError, TypeError):
            return None

    def save(self) -> None:
        write_private(service_record(), json.dumps(asdict(self)))

    def is_alive(self) -> bool:
        return holder(service_lifeline()) == self.pid

    def reason_to_restart(self, wanted: Configuration) -> str | None:
        if self.url is None:
            return "its last start was cut short"
        if any(holder(Path(lifeline)) != pid for lifeline, pid in self.needs.items()):
            return "its Neo4j stopped"
        return wanted.difference_from(self.configuration)


def resident_url() -> str | None:
    """The URL of this home's service, if it and its local Neo4j are alive and it suits this shell. Else call `up`."""
    record = ServiceRecord.load()
    if record and record.is_alive() and not record.reason_to_restart(Configuration.of_this_shell()):
        return record.url
    return None


def owner_key_file() -> Path:
    """The credential of this home's owner, who alone can read it."""
    return service_folder() / "owner-key"


def listener_lifeline(address: str, port: int) -> Path:
    """Held by the service of this home that listens there, resident or not."""
    return service_folder() / "listeners" / f"{address}-{port}"


def owner_key_for(address: str, port: int) -> str | None:
    """None unless a service of this home listens there: no other program may learn the key."""
    try:
        return owner_key_file().read_text().strip() if holder(listener_lifeline(address, port)) else None
    except OSError:
        return None
