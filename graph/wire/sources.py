"""What a checkout sends to the service: its tree, and the blobs and commits that the service lacks."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

MAX_FILE_BYTES = 2 * 1024 * 1024
MAX_MESSAGE_CHARS = 16_000
MAX_AUTHOR_CHARS = 400
MAX_CHANGES = 500
MAX_FINGERPRINTS = 200
MAX_CAUSES = 5

Sha = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]
RepoPath = Annotated[str, Field(min_length=1, max_length=4096)]
UnixTime = Annotated[int, Field(ge=0, le=253_402_300_799)]


class TreeEntry(BaseModel):
    path: RepoPath
    sha: Sha
    skip: str | None = Field(None, description="Why the entry has no content to read: a symlink, a submodule.")


class BlobRecord(BaseModel):
    """One file's content, decoded and redacted, with what the parser made of it."""

    sha: Sha
    language: str | None = Field(None, max_length=40, description="Null for text that no grammar reads.")
    text: str = Field("", max_length=2 * MAX_FILE_BYTES, description="Lines end in \\n.")
    parse: str | None = Field(None, description="The encoded parse result.")
    skip: str | None = Field(None, description="Why the content was not read: binary, too large, minified.")


Fingerprints = Annotated[list[Annotated[str, Field(pattern="^[0-9a-f]{8}$")]], Field(max_length=MAX_FINGERPRINTS)]


class ChangedLines(BaseModel):
    """Hashes of the lines of code that a commit changed in one symbol."""

    symbol: str = Field("", description="Empty for lines outside all symbols.")
    added: Fingerprints = []
    removed: Fingerprints = []


class FileChange(BaseModel):
    path: RepoPath
    renamed_from: RepoPath | None = None
    symbols: list[str] = Field([], description="If the commit fixes a bug or closes a ticket: the symbols it changed.")
    added_tests: list[str] = Field([], description="Likewise, the test cases that it added.")
    edited_tests: list[str] = Field([], description="Likewise, the other test cases that it changed.")
    lines: list[ChangedLines] = Field([], description="Likewise, outside tests.")


class CommitRecord(BaseModel):
    sha: Sha
    parents: list[Sha] = Field(description="The true parents, also where a shallow clone lacks them.")
    time: UnixTime = Field(description="Committer time.")
    author: str = Field(max_length=MAX_AUTHOR_CHARS, description="A name, without the e-mail address.")
    message: str = Field(max_length=MAX_MESSAGE_CHARS)
    is_fix: bool = False
    is_traced: bool = Field(False, description="Its symbols were read because a ticket made it a fix.")
    changes: list[FileChange] = Field([], max_length=MAX_CHANGES)
    changes_cut: int = Field(0, ge=0, description="Changed files beyond those listed.")
    partial: bool = Field(False, description="The clone lacked objects, so a fuller one may tell more.")


class Cause(BaseModel, frozen=True):
    """Where blame leads from lines that a fix changed. An empty symbol stands for the file."""

    commit: Sha
    path: RepoPath = Field(description="As at `commit`, like `symbol`.")
    symbol: str = ""
    fixed_path: RepoPath = Field(description="Where those lines lay just before the fix, like `fixed_symbol`.")
    fixed_symbol: str = ""
    confidence: Literal["certain", "possible"]


class Blame(BaseModel):
    sha: Sha = Field(description="The fix.")
    causes: list[Cause] = Field([], max_length=MAX_CAUSES, description="Those with the most lines first.")
    partial: bool = Field(False, description="The clone lacked history, so a fuller one may tell more.")
