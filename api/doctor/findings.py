"""What `doctor` found, and its two printed forms."""

from dataclasses import asdict, dataclass
from typing import Literal

from graph.text.terminal import printable

Level = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    message: str
    fix: str | None = None


def fine(check: str, message: str) -> Finding:
    return Finding(check, "ok", message)


def warning(check: str, message: str, *, fix: str) -> Finding:
    """Lorebase works, or will mend this by itself."""
    return Finding(check, "warning", message, fix)


def problem(check: str, message: str, *, fix: str) -> Finding:
    """Some command fails until this is fixed, or a secret lies open."""
    return Finding(check, "problem", message, fix)


@dataclass(frozen=True)
class Report:
    findings: list[Finding]

    @property
    def is_healthy(self) -> bool:
        return not self._count("problem")

    def fields(self) -> dict[str, object]:
        return {"healthy": self.is_healthy, "findings": [asdict(each) for each in self.findings]}

    def text(self) -> str:
        lines = []
        for each in self.findings:
            lines.append(f"{each.level:<8} {each.check}: {each.message}")
            lines += [f"{'':<8} fix: {each.fix}"] if each.fix else []
        return printable("\n".join([*lines, f"problems: {self._count('problem')}, warnings: {self._count('warning')}"]))

    def _count(self, level: Level) -> int:
        return sum(each.level == level for each in self.findings)
