"""How tests ended."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

TestOutcome = Literal["passed", "failed", "skipped"]
# By a test's id and the name of one of its cases: a test with parameters has several.
CaseOutcomes = dict[tuple[str, str], TestOutcome]


def by_test(cases: Mapping[tuple[str, str], TestOutcome]) -> dict[str, TestOutcome]:
    """One failed case fails its test, until that same case passes."""
    seen = defaultdict(set)
    for (test, _), outcome in cases.items():
        seen[test].add(outcome)
    return {test: "failed" if "failed" in outcomes else "passed" for test, outcomes in seen.items()}
