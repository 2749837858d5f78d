"""The measurements that are stored on joins and reconciliation claims. No request has any of these types."""

from pydantic import BaseModel, Field

from graph.model import data

REVIEW_ORIGIN = "review"


class JoinMeasurement(BaseModel):
    source: str
    figures: data.JoinFigures
    thresholds: data.Thresholds
    verdict: data.Verdict
    names: list[data.Ground] = Field([], description="How the names agree.")


class JoinState(BaseModel):
    child: data.End
    parent: data.End
    grounds: dict[str, list[data.Ground]] = Field({}, description="By their origin.")
    measured: JoinMeasurement | None = None

    @property
    def all_grounds(self) -> list[data.Ground]:
        stated = [each for _, grounds in sorted(self.grounds.items()) for each in grounds]
        return [*stated, *(self.measured.names if self.measured else [])]

    @property
    def is_accepted(self) -> bool:
        """People stand behind it: a reviewer, or whoever declared the key."""
        return REVIEW_ORIGIN in self.grounds or any(each.kind == "declared" for each in self.all_grounds)

    @property
    def condition(self) -> str | None:
        """The SQL that was verified, where the two sides write an id differently."""
        if not (self.measured and (rewrite := self.measured.figures.rewrite)):
            return None
        sides = ((self.child, rewrite.child_sql), (self.parent, rewrite.parent_sql))
        return " = ".join(sql.replace(f'"{end.columns[0]}"', f'{end.table}."{end.columns[0]}"') for end, sql in sides)

    @property
    def sentence(self) -> str:
        return f"{self.child} joins {self.parent}"


class Reconciled(BaseModel):
    source: str
    asked: data.Reconciliation
    figures: data.ReconciliationFigures
    verdict: data.Verdict
