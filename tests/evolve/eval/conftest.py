from types import SimpleNamespace

import pytest

from evolve.eval.cases import Case

CODE = {
    "post/stamps.py": "def rate(weight):\n    return weight * 3\n\n\ndef label(name):\n    return name.upper()\n",
    "post/vans.py": "def route(stops):\n    return sorted(stops)\n",
    "post/sheds.py": "def stock(items):\n    return len(items)\n",
    "tests/test_vans.py": "from post.vans import route\n\n\ndef test_route():\n    assert route([]) == []\n",
}
UNSEEN = "Quetzal parcels vanish overnight when the weight is sorted"


def ticket(key, title, day, **fields):
    when = f"2024-01-{day:02}T00:00:00Z"
    return {"tracker": "github", "key": key, "kind": "issue", "title": title, "created": when, "updated": when} | fields


@pytest.fixture(scope="session")
def story(new_repo):
    """A commit a day from 1 January, at noon."""
    repo = new_repo()
    repo.commit(CODE, "Start")
    repo.commit({"post/stamps.py": CODE["post/stamps.py"].replace("* 3", "* 4")}, "Fix the constant\n\nFixes #1")
    base = repo.commit({"README.md": "Post\n"}, "Add a readme")
    repo.git("switch", "--quiet", "--create", "side")
    side = repo.commit(
        {"post/sheds.py": "def stock(quetzal_parcels):\n    return 0\n"},
        "Fix quetzal parcels",
        date="2024-01-02T13:00:00Z",
    )
    repo.git("switch", "--quiet", "main")
    test = "from post.sheds import stock\n\n\ndef test_quetzal_parcels_vanish_overnight():\n    assert stock([1])\n"
    fixed = {"post/sheds.py": "def stock(items):\n    return len(items) + 1\n", "tests/test_sheds.py": test}
    fix = repo.commit(fixed, "Fix quetzal parcels that vanish overnight\n\nFixes #2", date="2024-01-05T12:00:00Z")
    closed = {"state": "closed", "resolution": "fixed", "labels": ["bug"]}
    tickets = [
        ticket(
            "1",
            "Ocelot postage is too cheap",
            1,
            **closed,
            updated="2024-01-02T13:00:00Z",
            closed="2024-01-02T12:00:01Z",
        ),
        ticket("2", UNSEEN, 2, labels=["bug"]),
        ticket("2", UNSEEN, 2, **closed, updated="2024-01-05T13:00:00Z", closed="2024-01-05T12:00:01Z"),
        ticket("3", "Quetzal parcels are gone", 2, links=[{"verb": "duplicate_of", "key": "2"}]),
        ticket("4", "Quetzal parcels vanish: the stock is off by one", 4),
    ]

    def case(name, commit, text, function, **fields):
        gold = {"gold_files": [function.partition("::")[0]], "gold_functions": [function]}
        return Case(id=name, repo="acme/post", base_commit=commit, title=text, **gold, **fields)

    return SimpleNamespace(repo=repo, base=base, side=side, fix=fix, tickets=tickets, case=case)
