import pytest

LIMITS = """def parse_limits(raw):
    if raw is None:
        return default_limits()
    return [int(each) for each in raw]


def default_limits():
    return [10]


class Bill:
    def fee(self, amount):
        return amount * self.rate / 100

    def label(self):
        return "Bill"


def total(amount):
    return Bill().fee(amount)
"""
GUARD = "    if raw is None:\n        return default_limits()\n"
TOTAL_TEST = "from limits import parse_limits, total\n\n\ndef test_total():\n    assert total(1)\n"
TESTS = TOTAL_TEST + "\n\ndef test_no_limits():\n    assert parse_limits(None)\n"


def build_billing(repo):
    """Two fixes: a guard that came with a test, and a changed line that did not."""
    wrong = LIMITS.replace("/ 100", "/ 1000")
    repo.commit({"limits.py": wrong.replace(GUARD, ""), "tests/test_limits.py": TOTAL_TEST, "db/1.sql": "x\n"})
    repo.guard = repo.commit({"limits.py": wrong, "tests/test_limits.py": TESTS}, "Fix crash on missing limits")
    repo.fee = repo.commit({"limits.py": LIMITS}, "Fix the fee\n\nIt was zero for small amounts.")
    repo.name = repo.path.name
    return repo


def diff_of(repo, files, *options):
    repo.commit(files)
    diff = repo.git("diff", *options, "HEAD^", "HEAD")
    repo.git("reset", "-q", "--hard", "HEAD^")
    return diff


@pytest.fixture(scope="package")
def billing(lore, new_repo):
    """For tests that state nothing about it."""
    repo = build_billing(new_repo())
    lore.index(repo)
    return repo
