"""Coverage as it is sent: which lines ran, and in which contexts."""

import re
from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, model_validator

from graph.model.base import Request
from graph.model.govern import OfCommit

Label = Annotated[str, Field(max_length=4096)]


class CoveredFile(Request):
    path: Label = Field(description="As the report has it.")
    lines: list[tuple[NonNegativeInt, NonNegativeInt]] = Field(description="Each that ran, and its place in `sets`.")


class CoverageUpload(OfCommit):
    contexts: list[Label] = Field(description="Each names a test, a class or a file of tests, or else nothing.")
    sets: list[list[NonNegativeInt]] = Field(description="Each has places in `contexts`.")
    files: list[CoveredFile]

    @model_validator(mode="after")
    def _has_what_it_refers_to(self) -> Self:
        if any(max(each, default=-1) >= len(self.contexts) for each in self.sets):
            raise ValueError("a set refers to a context that is not there")
        if any(place >= len(self.sets) for file in self.files for _, place in file.lines):
            raise ValueError("a line refers to a set that is not there")
        return self


def places_in(bits: int) -> list[int]:
    """The places of the bits that are set, lowest first."""
    return [each.start() for each in re.finditer("1", f"{bits:b}"[::-1])]
