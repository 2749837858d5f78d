"""The pinned set of jars that makes up Neo4j Community, as recorded in `jars.lock`."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

NEO4J_VERSION = "2026.08.1"
BROWSER_VERSION = "5.24.0"
BROWSER_JAR = f"neo4j-browser-{BROWSER_VERSION}.jar"
LOCK_FILE = Path(__file__).with_name("jars.lock")


@dataclass(frozen=True)
class Coordinates:
    group: str
    artifact: str
    version: str
    classifier: str = ""

    def __str__(self) -> str:
        return ":".join(filter(None, (self.group, self.artifact, self.version, self.classifier)))

    @property
    def filename(self) -> str:
        return "-".join(filter(None, (self.artifact, self.version, self.classifier))) + ".jar"

    @property
    def repository_path(self) -> str:
        return "/".join((*self.group.split("."), self.artifact, self.version, self.filename))


@dataclass(frozen=True)
class Jar:
    coordinates: Coordinates
    size: int
    sha256: str

    def lock_line(self) -> str:
        return f"{self.coordinates} {self.size} {self.sha256}"

    @classmethod
    def from_lock_line(cls, line: str) -> "Jar":
        coordinates, size, sha256 = line.split()
        return cls(Coordinates(*coordinates.split(":")), int(size), sha256)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def locked_jars() -> list[Jar]:
    lines = LOCK_FILE.read_text(encoding="utf-8").splitlines()
    return [Jar.from_lock_line(line) for line in lines if not line.startswith("#")]
