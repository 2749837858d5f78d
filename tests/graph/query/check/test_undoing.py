import pytest

from tests.graph.query.check.conftest import GUARD, LIMITS, TOTAL_TEST, build_billing, diff_of

UNFIXED = LIMITS.replace("/ 100", "/ 1000")


def undone(lore, repo, files, **fields):
    answer = lore.ask("check", repo, diff=diff_of(repo, files), **fields)
    assert answer["passed"]
    return [(each["commit"], each["confidence"]) for each in answer["undone"]]


@pytest.mark.parametrize(
    ("text", "fix", "confidence"),
    [
        (UNFIXED, "fee", "certain"),
        (LIMITS.replace("* self.rate / 100", "*self.rate/1000  # per mille").replace("[10]", "[20]"), "fee", "certain"),
        (LIMITS.replace(GUARD, ""), "guard", "possible"),
        (
            LIMITS.replace(GUARD, GUARD.replace("    if", "    # if").replace("  return", "# return")),
            "guard",
            "possible",
        ),
    ],
    ids=["reversed", "in another layout", "guard removed", "guard commented out"],
)
def test_taking_back_a_fix_is_a_warning_and_no_failure(lore, billing, text, fix, confidence):
    assert undone(lore, billing, {"limits.py": text}) == [(getattr(billing, fix), confidence)]


@pytest.mark.parametrize(
    "files",
    [
        {"limits.py": LIMITS.replace("self.rate / 100", "self.percent / 100")},
        {"limits.py": LIMITS.replace(GUARD, "    raw = default_limits() if raw is None else raw\n")},
        {"limits.py": LIMITS.replace("default_limits()\n    return", "default_limits(\n        )\n    return")},
        {"limits.py": LIMITS[LIMITS.index("class Bill") :], "parsing.py": LIMITS[: LIMITS.index("class Bill")]},
        {"limits.py": LIMITS.replace('return "Bill"', "return amount * self.rate / 1000")},
        {"limits.py": None},
    ],
    ids=["edited", "rewritten", "wrapped", "moved", "the old line elsewhere", "deleted"],
)
def test_other_changes_of_its_lines_are_no_undoing(lore, billing, files):
    assert undone(lore, billing, files) == []


def test_a_guard_around_old_lines_and_a_line_that_is_only_broken_in_two(lore, repo):
    def source(first, second):
        return {"a.py": f"def stop(file):\n{first}\n\ndef link(host):\n    return add_rule(\n{second}    )\n"}

    guard, host = "    if file is not None:\n        file.close()\n", "        endpoint='static', host=host,\n"
    repo.commit(source("    file.close()\n", "        endpoint='static',\n"))
    fix = repo.commit(source(guard, host), "Fix two crashes")
    lore.index(repo)
    assert undone(lore, repo, source("    file.close()\n", host)) == [(fix, "possible")]
    assert undone(lore, repo, source(guard, host.replace(", h", ",\n        h"))) == []


def test_a_change_lists_incidents_tests_and_cases_without_one(lore, billing):
    text = LIMITS.replace("self.rate", "self.percent").replace("int(each)", "float(each)")
    answer = lore.ask("check", billing, diff=diff_of(billing, {"limits.py": text}))
    assert answer["files"][0]["symbols"] == [f"{billing.name}:limits.py::{x}" for x in ("parse_limits", "Bill.fee")]
    assert [(each["commit"], each["reason"], each["place"]["line"]) for each in answer["incidents"]] == [
        (billing.fee, "in Bill.fee, this changes 1 line that the fix added", 13),
        (billing.guard, "fixed in parse_limits", 4),
    ]
    assert [(each["id"].partition("::")[2], each["reason"]) for each in answer["tests"]] == [
        ("test_no_limits", f"regression test of {billing.guard[:8]}"),
        ("test_total", "reaches Bill.fee through total"),
    ]
    assert [each["case"] for each in answer["untested"]] == ["Fix the fee: It was zero for small amounts."]


def test_deleting_a_regression_test_is_named(lore, billing):
    for files in ({"limits.py": LIMITS.replace(GUARD, "")}, {}):
        answer = lore.ask("check", billing, diff=diff_of(billing, files | {"tests/test_limits.py": TOTAL_TEST}))
        assert answer["tests"] == []
        assert [each["reason"] for each in answer["untested"]] == [
            "the change deletes its test tests/test_limits.py::test_no_limits"
        ]


def test_the_fix_itself_undoes_nothing(lore, billing):
    answer = lore.ask("check", billing, diff=billing.git("show", billing.fee))
    assert (answer["files"][0]["fit"], answer["undone"]) == ("applied", [])


def test_a_fix_is_followed_through_a_rename_until_it_is_reverted_or_retracted(lore, repo):
    build_billing(repo)
    repo.commit({"limits.py": None, "pay/bill.py": LIMITS}, "Move")
    lore.index(repo)
    both = {"pay/bill.py": UNFIXED.replace(GUARD, "")}
    assert undone(lore, repo, both) == [(repo.fee, "certain"), (repo.guard, "possible")]
    lore.ask("retract", repo, id=f"{repo.name}@fix-{repo.guard[:12]}", reason="It was no bug")
    assert undone(lore, repo, both) == [(repo.fee, "certain")]
    # The revert leaves the fix's line in place, so only its message can tell.
    repo.commit({"pay/bill.py": LIMITS + "\n"}, f'Revert "Fix the fee"\n\nThis reverts commit {repo.fee}.')
    lore.index(repo)
    answer = lore.ask("check", repo, diff=diff_of(repo, both))
    assert answer["undone"] == []
    assert answer["incidents"][0]["superseded"].startswith("reverted by")
