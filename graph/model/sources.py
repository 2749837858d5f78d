"""What a checkout sends to the service: its tree, and the blobs and commits that the service lacks."""

import threading
from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
import zstandard
from pydantic import BaseModel, Field

MAX_PACK_BYTES = 64 * 1024 * 1024  # of one that is sent, before compression
MAX_MESSAGE_CHARS = 16_000
MAX_AUTHOR_CHARS = 400
MAX_CHANGES = 500
MAX_FINGERPRINTS = 200
MAX_CAUSES = 5

Sha = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]
RepoPath = Annotated[str, Field(min_length=1, max_length=4096)]
UnixTime = Annotated[int, Field(ge=0, le=253_402_300_799)]
_NIL = msgspec.Raw(msgspec.msgpack.encode(None))


class TreeEntry(BaseModel):
    path: RepoPath
    sha: Sha
    skip: str | None = Field(None, description="Why the entry has no content to read: a symlink, a submodule.")


class Pack(msgspec.Struct, frozen=True, array_like=True):
    """One file's content, decoded and redacted, with all that is derived from it alone.

    A checkout makes it once, and it travels and is stored as MessagePack in one Zstandard frame.
    """

    text: str = ""  # lines end in \n
    skip: str | None = None  # why it was not read: binary, too large, minified
    outline: dict[str, tuple[tuple[int, int], ...]] = {}  # each symbol's line ranges, from 1 and inclusive
    # These stay encoded until indexing asks for them, since no read needs them.
    parse: msgspec.Raw = _NIL
    words: msgspec.Raw = _NIL

    @classmethod
    def decode(cls, data: bytes, *, most_bytes: int = 16 * MAX_PACK_BYTES) -> "Pack":
        """Raises ValueError for anything that `encode` could not have written."""
        try:
            if not 0 < zstandard.frame_content_size(data) <= most_bytes:
                raise ValueError(f"a pack must state its size, of at most {most_bytes:,} bytes")
            return msgspec.msgpack.decode(_codecs.decompress(data), type=cls)
        except (zstandard.ZstdError, RecursionError) as error:
            raise ValueError(error) from error

    def encode(self) -> bytes:
        return _codecs.compress(msgspec.msgpack.encode(self))

    def cleaned(self, text: str, clean: Callable[[Any], Any]) -> "Pack":
        """With a text that has lost a secret, and with the parse passed through `clean` as lists and dicts."""
        parse = msgspec.msgpack.encode(clean(msgspec.msgpack.decode(self.parse)))
        return Pack(text, self.skip, self.outline, msgspec.Raw(parse))


class _Codecs(threading.local):
    """Each serves one thread at a time, and is slow to set up for a small file."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(1, write_checksum=True).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()


def lines_of(text: str) -> list[str]:
    # Not splitlines(): a form feed or U+2028 ends no line for git, editors or the parser.
    return text.removesuffix("\n").split("\n")


class BlobRecord(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    sha: Sha
    language: str | None = Field(None, max_length=40, description="Null for text that no grammar reads.")
    pack: bytes = Field(description="The text, parse and search terms, as `lorebase index` packs them; in Base64.")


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
