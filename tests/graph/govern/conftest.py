import pytest

POLICY = """DEFAULT = [100]


def parse_limits(policy):
    if "limits" not in policy:
        return DEFAULT
    return policy["limits"]


def apply_policy(tenant, policy):
    tenant["limits"] = parse_limits(policy)


def describe(policy):
    return policy.render()
"""
TEST = "from policy import parse_limits\n\n\ndef test_empty():\n    assert parse_limits({'limits': []}) == []\n"


@pytest.fixture
def gateway(lore, repo):
    repo.name = repo.path.name
    repo.head = repo.commit(
        {"policy.py": POLICY, "tests/test_policy.py": TEST, "README.md": "Limits are per tenant.\n"}
    )
    repo.parse, repo.apply = (f"{repo.name}:policy.py::{name}" for name in ("parse_limits", "apply_policy"))
    repo.test = f"{repo.name}:tests/test_policy.py::test_empty"
    lore.index(repo)
    return repo


def call_edge(lore, gateway):
    return lore.ask("traverse", id=gateway.apply, via="CALLS", direction="out")["edges"][0]["id"]


def statuses(lore, *ids):
    return [lore.statement(each)["status"] for each in ids]
