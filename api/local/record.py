"""The records of a home's services. Standard library only: every CLI read imports this."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from api.local.configuration import Configuration
from graph.folders import home_path
from graph.server.lifelines import holder
from graph.server.records import read_record, write_private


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
