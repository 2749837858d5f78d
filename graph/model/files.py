"""Files that are sent to `ingest`, and the options for reading them."""

from base64 import b64decode
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, Field, model_validator

from graph.model.base import Request
from graph.model.ticket import Tracker

MAX_FILE_BYTES = 100_000_000

Format = Literal["junit", "coverage", "otlp", "document", "chat", "skill", "rules", "sql", "dbt", Tracker]
DateOrder = Literal["dmy", "mdy", "ymd"]


def _zone_name(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name[:60]!r} is no time zone; name one as Asia/Shanghai or UTC") from None


class ReadOptions(Request):
    format: Format | None = Field(default=None, description="Default: detected in each file.")
    date_order: DateOrder | None = Field(default=None, description="For dates such as 01/02/2024.")
    timezone: Annotated[str, AfterValidator(_zone_name)] | None = Field(
        default=None, description="Of a table's times that name none. Default: UTC."
    )
    confidential: bool = Field(default=False, description="Also store what the tracker shows only to some.")


class SentFile(Request):
    name: str = Field(max_length=4096)
    text: str = Field(default="", max_length=MAX_FILE_BYTES)
    base64: str | None = Field(
        default=None, max_length=2 * MAX_FILE_BYTES, description="In place of `text`: xlsx, or text in any encoding."
    )

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if ("text" in self.model_fields_set) == (self.base64 is not None):
            raise ValueError("give either text or base64")
        return self

    def content(self) -> bytes:
        """Raises ValueError if it is not base64."""
        return self.text.encode() if self.base64 is None else b64decode("".join(self.base64.split()), validate=True)
