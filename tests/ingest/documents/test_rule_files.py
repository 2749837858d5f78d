"""A rule that is kept as a file follows that file on the default branch."""

import pytest

from graph.model.records import Claim
from tests.graph.query.check.conftest import diff_of
from tests.ingest.documents.test_indexing import live

PATH = ".lorebase/rules/money.yaml"
CODE = "def charge(cents):\n    return cents\n"
EDITED = {"pay.py": CODE.replace("return cents", "return cents / 100")}
RULE = "text: Amounts stay in cents.\nabout: charge\nblocking: true\n"


@pytest.fixture
def paying(lore, repo):
    repo.commit({"pay.py": CODE, "db/1.sql": "select 1;\n"})
    lore.index(repo)
    return repo


def merge(lore, repo, files):
    repo.commit(files)
    return lore.index(repo).documents


def rules(lore, repo):
    return {each.text: each for each in live(lore, repo, Claim)}


def check(lore, repo, files):
    return lore.ask("check", repo, diff=diff_of(repo, files))


def test_a_rule_blocks_from_its_merge_until_its_file_is_removed(lore, paying):
    paying.git("checkout", "-qb", "rule")
    merge(lore, paying, {PATH: RULE})
    paying.git("checkout", "-q", "-")
    assert rules(lore, paying) == {}
    paying.git("merge", "-q", "rule")
    lore.index(paying)
    [first] = rules(lore, paying).values()
    assert (lore.statement(first.id)["grade"], first.about) == ("asserted", [f"{paying.path.name}:pay.py::charge"])
    assert first.evidence[0].source == f"{paying.path.name}:{PATH}"
    assert not check(lore, paying, EDITED | {PATH: None})["passed"]

    merge(lore, paying, {PATH: RULE.replace("in cents", "in whole cents")})
    [second] = rules(lore, paying).values()
    assert (second.text, second.status, second.supersedes) == ("Amounts stay in whole cents.", "active", [first.id])
    moved = ".lorebase/rules/cents.yml"
    merge(lore, paying, {PATH: None, moved: RULE.replace("in cents", "in whole cents")})
    assert [(each.id, each.status) for each in rules(lore, paying).values()] == [(second.id, "active")]
    merge(lore, paying, {moved: None})
    assert rules(lore, paying) == {}
    assert check(lore, paying, EDITED)["passed"]


def test_the_other_rules_of_a_list_outlast_an_edit(lore, paying):
    listed = "- {text: Never edit a migration., about: db/, blocking: true}\n"
    merge(lore, paying, {PATH: f"\ufeff- {{text: Charge once., about: charge}}\n{listed}".replace("\n", "\r\n")})
    before = rules(lore, paying)
    assert not check(lore, paying, {"db/1.sql": "select 2;\n"})["passed"]
    merge(lore, paying, {PATH: listed})
    assert {text: (each.id, each.status) for text, each in rules(lore, paying).items()} == {
        "Never edit a migration.": (before["Never edit a migration."].id, "active")
    }


def test_a_faulty_file_is_reported_before_and_after_its_merge_and_ends_nothing(lore, paying, shop):
    merge(lore, paying, {PATH: RULE})
    assert check(lore, paying, {PATH: RULE.replace("cents", "pence")})["broken"] == []
    faults = {
        "text: [": "not valid YAML",
        "# nothing yet\n": "operations",
        RULE + "blokking: true\n": "blokking",
        RULE.replace("charge", "chrage"): "chrage",
        RULE + f"scope: {shop.name}\n": f"cannot decide for {shop.name}",
        RULE + f"waives: {'a' * 20}\n": "only new claims",
        "op: retract\nid: charge\nreason: gone\n": "only new claims",
    }
    for text, cause in faults.items():
        [broken] = check(lore, paying, {PATH: text})["broken"]
        assert (broken["cause"], cause in broken["effect"]) == (f"{PATH} would not take effect", True), broken
    [skipped] = merge(lore, paying, {PATH: RULE.replace("charge", "chrage")}).skipped
    assert (skipped.path, "chrage" in skipped.reason) == (PATH, True)
    assert not check(lore, paying, EDITED)["passed"]
