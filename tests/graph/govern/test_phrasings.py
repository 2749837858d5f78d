import uuid

import pytest

from graph.errors import BadInput
from graph.text.hashing import digest

RULE = "An empty list clears the limits."
ASKED = "How do I remove every quota of a customer?"


def add(claim, *phrasings):
    return {"op": "add_phrasings", "id": claim, "asked_as": list(phrasings)}


def test_a_phrasing_finds_a_statement_and_only_its_reviewer_sees_it(lore, gateway):
    claim = lore.claim(gateway, RULE, about=[gateway.parse])
    derived = lore.claim(gateway, "Tenants share nothing.", derived_from=[claim])
    question = "drop every quota for one customer"
    assert claim not in lore.recalled(gateway, question)

    first, second = (lore.propose(gateway, add(claim, each))["id"] for each in (ASKED, "如何清空配额"))
    assert ASKED in lore.text("review/list", gateway)
    assert ASKED in lore.client.post("review/show", {"id": first}, as_text=True)
    revision = lore.ask("review/approve", id=first)["revision"]
    lore.ask("review/approve", id=second)
    assert claim in lore.recalled(gateway, question) and claim in lore.recalled(gateway, "如何清空配额")
    reads = [lore.ask("recall", gateway, text=ASKED), lore.statement(claim), lore.ask("wiki", gateway)]
    assert "quota" not in str([*reads, lore.ask("browse", gateway, text="customer")["items"]])

    lore.ask("undo", gateway, target=revision)
    assert claim not in lore.recalled(gateway, question) and claim in lore.recalled(gateway, "如何清空配额")
    assert lore.statement(derived)["status"] == "active"

    assert lore.propose(gateway, add(claim, "如何清空配额"))["state"] == "unchanged"
    with pytest.raises(BadInput, match="over 50 phrasings"):
        lore.propose(gateway, add(claim, *map(str, range(50))))
    successor = lore.apply(gateway, {"op": "supersede", "id": claim, "by": {"kind": "constraint", "text": "Use null."}})
    assert lore.recalled(gateway, "如何清空配额") == [successor["id"]]


def test_erase_takes_a_phrasing_with_its_vector_and_its_words(lore, gateway):
    secret = "zq" + uuid.uuid4().hex.translate(str.maketrans("0123456789", "ghjkmnpqrt"))
    lore.claim(gateway, RULE, asked_as=(phrasing := f"Why does {secret} fail?"))

    def traces():
        vectors = lore.cypher("MATCH (v:Vector {summary_key: $key}) RETURN v.key", key=digest(phrasing))
        return len(vectors), len(lore.ask("browse", gateway, text=secret, vectors=False)["items"])

    assert traces() == (1, 1)
    lore.ask("erase", text=secret, reason="A password")
    assert traces() == (0, 0)
