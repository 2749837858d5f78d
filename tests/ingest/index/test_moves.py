import pytest

from graph.errors import NotFound

PARSE = """def parse_limits(text):
    limits = [int(part) for part in text.split(",")]
    if not limits:
        raise ValueError("no limits in " + text)
    return sorted(limits)
"""
FIXED = PARSE.replace('split(",")]', 'split(",") if part]')
OTHER = "def unrelated():\n    return 1\n"


@pytest.fixture
def fixed(lore, repo):
    repo.commit({"policy.py": PARSE + OTHER})
    repo.fix = repo.commit({"policy.py": FIXED + OTHER}, "Fix crash on a trailing comma")
    return repo


def fixes(lore, repo, local_id):
    return [each["commit"] for each in lore.ask("resolve", repo, id=local_id)["incidents"]]


@pytest.mark.parametrize(
    ("change", "new_id"),
    [
        ({"policy.py": None, "rules/policy.py": FIXED + OTHER}, "rules/policy.py::parse_limits"),
        ({"policy.py": OTHER, "limits.py": FIXED}, "limits.py::parse_limits"),
        ({"policy.py": FIXED.replace("parse_limits", "read_limits") + OTHER}, "policy.py::read_limits"),
        ({"policy.py": OTHER, "limits.py": FIXED.replace("sorted", "set")}, "limits.py::parse_limits"),
    ],
    ids=["file moved", "function moved", "function renamed", "function moved and edited"],
)
def test_reads_follow_a_move_with_its_past(lore, fixed, change, new_id):
    before = lore.index(fixed)
    fixed.commit(change, "Reorganise")
    lore.index(fixed)
    name = fixed.path.name
    answer = lore.ask("resolve", id=f"{name}:policy.py::parse_limits")
    assert (answer["id"], answer["moved_from"]) == (f"{name}:{new_id}", f"{name}:policy.py::parse_limits")
    assert fixes(lore, fixed, new_id) == [fixed.fix]
    assert lore.neighbours(fixed, "policy.py::parse_limits", "MOVED_TO") == [new_id]
    assert lore.neighbours(fixed, new_id, "FIXED_AT", "in") == [f"{name}@fix-{fixed.fix[:12]}"]
    located = lore.ask("locate", fixed, text="crash on a trailing comma", vectors=False)
    assert located["symbols"][0]["id"] == f"{name}:{new_id}"
    assert lore.ask("resolve", fixed, id="parse_limits", at=before.commit)["path"] == "policy.py"


def test_a_file_rename_before_the_first_index_is_known_from_history(lore, fixed):
    fixed.commit({"policy.py": None, "rules.py": FIXED + OTHER}, "Rename")
    lore.index(fixed)
    assert fixes(lore, fixed, "rules.py::parse_limits") == fixes(lore, fixed, "rules.py") == [fixed.fix]


def test_a_new_file_at_the_old_path_does_not_inherit_the_past(lore, fixed):
    fixed.commit({"policy.py": None, "rules.py": FIXED + OTHER}, "Rename")
    fixed.commit({"policy.py": "def parse_limits():\n    return None\n"}, "Start again")
    lore.index(fixed)
    assert fixes(lore, fixed, "policy.py::parse_limits") == []
    assert lore.neighbours(fixed, "policy.py::parse_limits", "FIXED_AT", "in") == []
    assert fixes(lore, fixed, "rules.py::parse_limits") == [fixed.fix]


def test_a_rename_and_its_reversal(lore, fixed):
    lore.index(fixed)
    for old, new in (("policy.py", "rules.py"), ("rules.py", "policy.py")):
        fixed.commit({old: None, new: FIXED + OTHER}, "Rename")
        lore.index(fixed)
    assert fixes(lore, fixed, "policy.py::parse_limits") == fixes(lore, fixed, "rules.py::parse_limits") == [fixed.fix]


def test_members_move_with_a_renamed_class(lore, repo):
    source = "class Basket:\n    def add(self, item):\n        self.items.append(item)\n"
    repo.commit({"a.py": source})
    lore.index(repo)
    repo.commit({"a.py": source.replace("Basket", "Cart")})
    lore.index(repo)
    assert lore.ask("resolve", repo, id="a.py::Basket.add")["id"].endswith("a.py::Cart.add")


@pytest.mark.parametrize(
    "change",
    [{"limits.py": "def parse_limits():\n    pass\n"}, {"one.py": FIXED, "two.py": FIXED}],
    ids=["only the name is shared", "two copies"],
)
def test_no_move_is_guessed(lore, fixed, change):
    lore.index(fixed)
    fixed.commit({"policy.py": OTHER, **change})
    lore.index(fixed)
    with pytest.raises(NotFound):
        lore.ask("resolve", fixed, id="policy.py::parse_limits")


def test_going_back_to_an_older_commit_is_no_move(lore, fixed):
    fixed.commit({"policy.py": FIXED.replace("parse_limits", "read_limits") + OTHER})
    lore.index(fixed)
    lore.index(fixed, rev=fixed.fix)
    with pytest.raises(NotFound):
        lore.ask("resolve", fixed, id="policy.py::read_limits", at=fixed.fix)
