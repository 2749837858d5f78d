"""A report counts for a commit only if the tests ran on that commit."""

import os

import pytest

from graph.errors import Forbidden
from tests.graph.govern.conftest import POLICY

REPORT = '<testsuite><testcase classname="tests.test_policy" name="test_empty">{}</testcase></testsuite>'
EDITED = POLICY + "\n# edited\n"


@pytest.fixture
def claim(lore, gateway):
    return lore.claim(gateway, "Empty clears.", checked_by=[gateway.test])


def standing(lore, claim):
    statement = lore.statement(claim)
    return statement["grade"], statement["status"]


@pytest.mark.parametrize(
    ("files", "outcome", "flags"),
    [
        ({"policy.py": EDITED}, "", []),
        ({"policy.py": EDITED}, "<failure/>", ["--commit", "HEAD"]),
        ({"conftest.py": ""}, "", []),
    ],
)
def test_a_report_from_a_dirty_tree_verifies_and_flags_nothing(lore, gateway, claim, files, outcome, flags):
    for name, text in (files | {"report.xml": REPORT.format(outcome)}).items():
        (gateway.path / name).write_text(text)
    done = lore.cli("ingest", "../report.xml", *flags, cwd=gateway.path / "tests")
    assert (done.returncode, next(iter(files)) in done.stderr) == (2, True)
    assert standing(lore, claim) == ("asserted", "active")


def test_a_report_from_before_a_stash_is_refused_until_the_tests_run_again(lore, gateway, claim):
    (gateway.path / "policy.py").write_text(EDITED)
    (gateway.path / "notes.txt").write_text("Nothing reads this.")
    (report := gateway.path / "report.xml").write_text(REPORT.format(""))
    gateway.git("stash")
    os.utime(report, (earlier := (gateway.path / "policy.py").stat().st_mtime - 0.001, earlier))
    assert "policy.py" in lore.cli("ingest", report, cwd=gateway.path).stderr
    assert standing(lore, claim)[0] == "asserted"
    report.write_text(REPORT.format(""))
    assert lore.cli("ingest", report, cwd=gateway.path).returncode == 0
    assert standing(lore, claim)[0] == "verified"


def test_a_fixture_that_was_never_added_counts(lore, gateway, claim):
    gateway.commit({"rates.py": 'RATES = open("data/rates.json")\nREPORT = "report.xml"\n'})
    lore.index(gateway)
    (gateway.path / "rates.json").write_text("{}")
    (gateway.path / "report.xml").write_text(REPORT.format(""))
    assert ": rates.json changed" in lore.cli("ingest", "report.xml", cwd=gateway.path).stderr


def test_a_report_in_another_worktree_is_of_that_worktree(lore, gateway, claim, tmp_path):
    gateway.git("worktree", "add", "-q", "--detach", str(other := tmp_path / "other"))
    (other / "policy.py").write_text(EDITED)
    (other / "report.xml").write_text(REPORT.format(""))
    assert "policy.py" in lore.cli("ingest", other / "report.xml", cwd=gateway.path).stderr
    assert standing(lore, claim)[0] == "asserted"


def test_an_agent_cannot_verify_a_claim(lore, gateway):
    agent = lore.using(lore.ask("token/create", name=f"bot-{gateway.name}", roles=["ingester"], agent=True)["token"])
    with pytest.raises(Forbidden, match="agent"):
        agent.ask("ingest", gateway, files=[{"name": "report.xml", "text": REPORT.format("")}])
