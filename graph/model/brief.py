"""The brief: what the code, its manifests and its history say about a repo, a folder or a file."""

from typing import Literal

from pydantic import BaseModel, Field

Topic = Literal["modules", "entry_points", "commands", "fixes", "people", "changes_with", "conventions"]
Purpose = Literal["install", "build", "test", "lint", "format"]


class Module(BaseModel):
    path: str = Field(description="A file, or a folder with a slash at its end.")
    files: int = Field(description="Of product code.")
    symbols: int
    summary: str = Field("", description="The first line of its own documentation.")
    defines: list[str] = Field([], description="Its largest symbols; public ones if it has any.")
    imports: list[str] = Field([], description="The other listed modules that it imports. `memory` leaves this out.")


class EntryPoint(BaseModel, frozen=True):
    kind: Literal["command", "program", "library"]
    target: str = Field(description="A path, or whatever the manifest names.")
    name: str = Field("", description="What users call it by.")
    source: str = Field("", description="The manifest that declares it. Empty if the code itself shows it.")


class ProjectCommand(BaseModel, frozen=True):
    purpose: Purpose
    command: str
    source: str = Field(description="The file that defines it, or that configures the tool which it runs.")
    folder: str = Field("", description="Where to run it, from the root of the repo.")


class FixCluster(BaseModel):
    path: str
    fixes: int
    symbols: list[str] = Field(description="Those in it that were fixed most often, and more than once.")


class Author(BaseModel):
    name: str
    commits: int
    last: str = Field(description="The day of their last commit there.")


class CodeOwners(BaseModel):
    owners: list[str]
    pattern: str
    source: str


class CoChange(BaseModel):
    path: str
    shared: int = Field(description="The commits that changed both.")
    total: int = Field(description="The commits looked at: the newest that changed the file asked about.")


class Brief(BaseModel):
    """Facts that are derived on each read. Nobody reviews them, and they are not stored."""

    repo: str
    path: str = Field(description="Empty for the whole repo. A folder ends in a slash.")
    topics: list[Topic] = Field(description="What was looked for. The fields of other topics are empty.")
    since: str | None = Field(None, description='What "lately" means: a year before the newest commit, at most.')
    description: str = Field("", description="From a manifest.")
    modules: list[Module] = []
    module_count: int = 0
    entry_points: list[EntryPoint] = []
    commands: list[ProjectCommand] = Field([], description="Within a purpose, the most general first.")
    fixes: list[FixCluster] = Field([], description="The files that were fixed most often lately.")
    fix_count: int = Field(0, description="All fixes of its product code lately.")
    code_owners: list[CodeOwners] = []
    authors_lately: list[Author] = []
    authors: list[Author] = Field([], description="Over all the indexed history. Bots are left out of both lists.")
    changes_with: list[CoChange] = []
    conventions: list[str] = Field([], description="The files in which they are written or configured.")
