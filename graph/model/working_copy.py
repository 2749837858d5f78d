"""What a client says of its working copy with a read, and what an answer says of it."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from graph.model.base import Request
from graph.model.limits import MAX_CHANGED_BYTES, MAX_CHANGED_FILES
from graph.model.sources import RepoPath, Sha

_Line = Annotated[str, Field(max_length=400)]


class SentCopy(Request, val_json_bytes="base64"):
    """How a working copy differs from a commit. The service keeps it in memory alone, for this caller alone."""

    name: _Line = Field("", description="What the answer calls it: the name of its folder.")
    base: Sha | None = Field(None, description="Null if it could not be compared; `unseen` then says why.")
    forked_at: Sha | None = Field(None, description="The merge base of HEAD and `base`, unless that is `base`.")
    files: dict[RepoPath, Sha | None] = Field(
        {}, max_length=MAX_CHANGED_FILES, description="A hash of each file that differs, or null if it is deleted."
    )
    skipped: dict[RepoPath, _Line] = Field(
        {}, max_length=MAX_CHANGED_FILES, description="Those with no content to read, and why."
    )
    contents: dict[RepoPath, bytes] = Field({}, description="In Base64: those that `missing_files` asked for.")
    unreadable: dict[RepoPath, Annotated[str, Field(max_length=200)]] = Field(
        {}, description="Those of them that the client found to have no text, and why."
    )
    unseen: _Line = Field("", description="What this leaves out, as a note for the answer.")

    @model_validator(mode="after")
    def _is_small(self) -> Self:
        # Redaction may have made the files longer.
        if sum(map(len, self.contents.values())) > 2 * MAX_CHANGED_BYTES:
            raise ValueError(f"the changed files may have {MAX_CHANGED_BYTES:,} bytes in all")
        return self


# It is left out of every dump of a request, so that no log, receipt or record can hold it.
WorkingCopyField = Annotated[
    SentCopy | None, Field(exclude=True, repr=False, description="The CLI sends how its working copy differs.")
]


class CopyRead(BaseModel):
    repo: str
    name: str
    changed_files: int = Field(description="How many files were read from it, and not from the indexed commit.")
    new_ids: Annotated[frozenset[str], Field(exclude=True)] = frozenset()  # which the log of a run must leave out
