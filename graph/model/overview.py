"""A repo at a glance, for a reviewer."""

from pydantic import BaseModel, Field

from graph.model.brief import Brief
from graph.model.reads import Answer
from graph.model.runs import StatementUsage


class Untaught(BaseModel):
    """Code that was fixed more than once. No lesson is about it, or was learned from one of those fixes."""

    id: str
    fixes: int
    last: str = Field(description="The day of the newest fix.")
    proposed: int = Field(description="How many proposals about it await review.")


class ScopeCounts(BaseModel):
    scope: str
    statements: int
    waiting: int


class Overview(Answer):
    scope: str | None = Field(description="Null if there are several and none was named. Then only `scopes` is filled.")
    scopes: list[ScopeCounts]
    waiting: int = Field(description="How many items await review.")
    brief: Brief | None = None
    statements: dict[str, int] = Field({}, description="How many are in effect, by kind.")
    flagged: int = 0
    sources: dict[str, int] = Field({}, description="How many files, fixes, tickets and so on are stored.")
    untaught: list[Untaught] = Field(
        [], description="Those with the most fixes lately first, then those with most in all."
    )
    runs: int = Field(0, description="Only the reads of a task run are logged.")
    used: list[StatementUsage] = Field([], description="The statements that those runs read, the most applied first.")
