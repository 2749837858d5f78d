"""What a run of `verify` has counted and found so far."""

from collections import Counter

from graph.model.admin import Check, Fault
from graph.store.seals import Sums

_FAULTS_PER_CHECK = 20


class Findings:
    def __init__(self) -> None:
        self.checked: Counter[str] = Counter()
        self.faults: list[Fault] = []
        self.fault_counts: Counter[Check] = Counter()
        self.sums = Sums()

    def fault(self, check: Check, subject: object, message: str) -> None:
        self.fault_counts[check] += 1
        if self.fault_counts[check] <= _FAULTS_PER_CHECK:
            self.faults.append(Fault(check=check, subject=str(subject)[:300], message=message))
