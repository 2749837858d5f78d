"""What the resident service was started with. Standard library only: every CLI read imports this."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CODE_ROOT = Path(__file__).absolute().parents[2]
_PACKAGES = ("api", "cypher", "embeddings", "evolve", "graph", "ingest")
_DATABASE_VARIABLES = ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE")


@dataclass(frozen=True)
class Configuration:
    """All but the model are digests, so that no secret is written down."""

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
