"""A file's ports: what it offers to other services and repos, and what it uses of them. Reads match the two sides.

A name may contain placeholders: `{name}` for a run-time value, and `${NAME:default}` for a setting.
"""

from typing import Literal

from pydantic import BaseModel

from graph.model.options import ContractKind
from graph.text.hashing import digest

# A specification declares, and an ORM's model maps. Either stands in for a provider where there is none.
Role = Literal["provides", "consumes", "declares", "maps"]
Place = tuple[str, str]  # a path, and a qualified name or nothing for the file
ANY_METHOD = "*"
EVERY_ROUTER = "*"


class DataField(BaseModel):
    shape: str  # the class, message, schema or table
    name: str  # on the wire
    place: Place
    type: str = ""  # as written
    nature: str = ""  # string, integer, number, boolean, list or map; empty if that cannot be told
    optional: bool | None = None
    default: str | None = None
    number: int | None = None


class End(BaseModel):
    kind: ContractKind
    role: Role
    name: str  # a route or a URL; `Service/Method`; a topic; a table
    method: str = ""  # HTTP's; or the kind of broker
    source: str = ""  # the symbol that it is written in
    line: int = 0
    handler: Place | None = None
    router: str = ""
    is_prefix: bool = False
    is_generated: bool = False  # by a framework, so that a route in the code outranks it
    hints: list[str] = []  # names around a call, which may tell whom it calls
    uses: list[str] = []  # an RPC's messages; the columns of a query; AMQP's exchange and bound queue
    fields: list[DataField] = []

    @property
    def title(self) -> str:
        return f"{self.method if self.kind == 'http' else self.kind} {self.name}"

    @property
    def key(self) -> str:
        """Its Contract's name in an id. A URL may hold a secret, and an id cannot be erased."""
        return f"request-{digest(self.title)[:12]}" if (self.kind, self.role) == ("http", "consumes") else self.title


class Mount(BaseModel):
    router: str
    parent: str
    prefix: str
    source: str = ""  # the symbol that it is written in


class Workload(BaseModel):
    """A service of compose, or a workload of Kubernetes."""

    name: str
    hosts: list[str] = []
    image: str = ""
    build: str | None = None  # relative to the file
    labels: dict[str, str] = {}
    ports: list[str] = []  # those published on the local host
    environment: dict[str, str] = {}
    config_maps: list[str] = []


class Package(BaseModel):
    ecosystem: Literal["pypi", "npm", "go", "cargo", "maven", "nuget", "cmake", "gem", "composer"]
    name: str = ""
    version: str = ""
    requires: dict[str, str] = {}
    entries: dict[str, str] = {}  # the file behind each name under which it is imported


class Ports(BaseModel):
    ends: list[End] = []
    mounts: list[Mount] = []
    fields: list[DataField] = []  # of a .proto file's messages
    settings: dict[str, str] = {}
    workloads: list[Workload] = []
    selectors: dict[str, dict[str, str]] = {}  # by the name of a Service of Kubernetes
    config_maps: dict[str, dict[str, str]] = {}
    package: Package | None = None
    is_image: bool = False  # the file is a Dockerfile
    attributes: list[str] = []  # the rules of a `.gitattributes`, which say whose ports are not the repo's own


class Surface(BaseModel):
    """The names that a source file takes from other packages, and what it takes to find its own from outside."""

    taken: dict[str, dict[str, list[str]]] = {}  # by route and type of edge: the symbols that take it
    aliases: dict[str, Place] = {}
    stars: list[str] = []
    results: dict[str, Place] = {}  # the class that a function returns
    bases: dict[str, list[Place]] = {}
    namespaces: list[str] = []
