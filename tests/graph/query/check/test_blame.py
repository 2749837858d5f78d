import json

import pytest

from ingest.git.blame import blame_fixes
from ingest.git.checkout import Checkout

START = '''def fee(amount):
    """The fee."""
    rate = 2
    return amount * rate


def label(name):
    return 'Dear ' + name.title() + ', thank you for your order'
'''
BUGGY = START.replace("amount * rate", "amount * rate / 1000")
FIXED = BUGGY.replace("1000", "100")


def causes(path, fix):
    (blame,) = blame_fixes(Checkout.open(path), [fix])
    return [(each.commit, each.path, each.symbol, each.confidence) for each in blame.causes], blame.partial


def test_comments_docstrings_layout_and_tests_are_not_blamed(repo):
    repo.commit({"pay.py": START, "test_pay.py": "x = 1\n"})
    bug = repo.commit({"pay.py": BUGGY})
    tidied = FIXED.replace("The fee.", "In percent.").replace("rate = 2", "rate  =  2  # agreed")
    fix = repo.commit({"pay.py": tidied, "test_pay.py": "x = 2\n"}, "Fix the fee")
    assert causes(repo.path, fix) == ([(bug, "pay.py", "fee", "certain")], False)


def test_a_pure_addition_is_a_guess_and_a_new_function_is_none(repo):
    repo.commit({"pay.py": START})
    bug = repo.commit({"pay.py": BUGGY})
    guarded = BUGGY.replace("    return amount", "    amount = max(amount, 0)\n    return amount")
    fix = repo.commit({"pay.py": guarded}, "Fix negative fees")
    assert causes(repo.path, fix) == ([(bug, "pay.py", "fee", "possible")], False)
    fix = repo.commit({"pay.py": guarded + "\n\ndef refund():\n    return 0\n"}, "Fix missing refund")
    assert causes(repo.path, fix) == ([], False)


def test_a_reformatting_is_looked_past(repo):
    first = repo.commit({"支付 a.py": START})
    repo.commit({"支付 a.py": START.replace("'", '"')}, "Run the formatter")
    fix = repo.commit({"支付 a.py": START.replace("'", '"').replace(".title()", "")}, "Fix names")
    assert causes(repo.path, fix) == ([(first, "支付 a.py", "label", "possible")], False)


@pytest.mark.parametrize(("path", "symbol"), [("sum.c", "sum"), ("sum.scala", "")])
def test_only_code_without_a_grammar_is_blamed_as_a_file(repo, path, symbol):
    repo.commit({path: "int sum(int a) {\n  /* all */\n  return a;\n}\n"})
    bug = repo.commit({path: "int sum(int a) {\n  /* all */\n  return a + 1;\n}\n"})
    fix = repo.commit({path: "int sum(int a) {\n  /* each */\n  return a + 2;\n}\n"}, "Fix the sum")
    assert causes(repo.path, fix) == ([(bug, path, symbol, "certain")], False)


@pytest.fixture(scope="module")
def moved(new_repo):
    """The bug was written in a file that was renamed, and whose old name another file then took."""
    repo = new_repo()
    repo.commit({"pay.py": START})
    repo.bug = repo.commit({"pay.py": BUGGY}, "Count in thousandths")
    repo.commit({"pay.py": None, "billing.py": BUGGY}, "Rename")
    repo.commit({"pay.py": "def fee():\n    return 'another'\n"}, "Start anew")
    repo.fix = repo.commit({"billing.py": FIXED}, "Fix the fee")
    repo.later = repo.commit({"billing.py": FIXED.replace(".title()", "")}, "Fix names")
    return repo


def blamed(lore, name, fix, **axes):
    via = "CAUSED_AT,INTRODUCED_BY"
    walk = lore.ask("traverse", name, id=f"{name}@fix-{fix[:12]}", via=via, direction="out", **axes)
    return sorted((each["type"], each["target"].removeprefix(name), each["confidence"]) for each in walk["edges"])


def test_edges_follow_moves_obey_time_and_can_be_retracted(lore, moved):
    name, incident = moved.path.name, f"{moved.path.name}@fix-{moved.fix[:12]}"
    first = lore.index(moved)
    assert (first.unblamed_fixes, first.blame_due) == (2, [moved.later, moved.fix])
    result = json.loads(lore.cli("index", moved.path, "--name", moved.path.name, "--json").stdout)
    assert (result["unblamed_fixes"], result["blame_pending"]) == (0, False)
    introduced = ("INTRODUCED_BY", f"@{moved.bug}", "certain")
    assert blamed(lore, name, moved.fix) == [("CAUSED_AT", ":billing.py::fee", "certain"), introduced]
    assert blamed(lore, name, moved.fix, known_at=first.revision) == []
    assert lore.neighbours(moved, "pay.py::fee", "CAUSED_AT", "in") == []
    assert not lore.index(moved, blame=100).changed

    (edge,) = lore.ask("traverse", moved, id="billing.py::fee", via="CAUSED_AT", direction="in")["edges"]
    assert edge["source"] == incident
    lore.ask("retract", moved, id=edge["id"], reason="The rate was wrong, not this line")
    assert blamed(lore, name, moved.fix) == [introduced]
    assert lore.neighbours(moved, "billing.py::fee", "CAUSED_AT", "in") == []


def test_under_a_bound_incremental_equals_a_rebuild_and_the_bound_is_kept(lore, moved):
    stepwise, rebuilt = f"{moved.path.name}-stepwise", f"{moved.path.name}-rebuilt"
    lore.index(moved, name=stepwise, rev=moved.fix, blame=1)
    assert blamed(lore, stepwise, moved.fix)
    assert [lore.index(moved, name=name, blame=1).unblamed_fixes for name in (stepwise, rebuilt)] == [1, 1]
    for fix in (moved.fix, moved.later):
        assert blamed(lore, stepwise, fix) == blamed(lore, rebuilt, fix)
    assert not lore.index(moved, name=stepwise).changed


def test_a_shallow_clones_boundary_is_never_blamed_and_a_full_clone_completes_it(lore, moved, tmp_path):
    name, clone = f"{moved.path.name}-shallow", tmp_path / "clone"
    moved.git("clone", "-q", "--depth=3", moved.path.as_uri(), str(clone))
    assert causes(clone, moved.fix) == ([], True)
    assert lore.index(clone, name=name, blame=9).unblamed_fixes == 2
    assert lore.index(moved, name=name, blame=9).unblamed_fixes == 0
    assert not lore.index(clone, name=name, blame=9).changed
    assert ("INTRODUCED_BY", f"@{moved.bug}", "certain") in blamed(lore, name, moved.fix)
