"""A sentence as operations."""

import json

import pytest

from graph.errors import BadInput


def test_a_sentence_is_previewed_and_what_was_previewed_can_be_proposed(lore, orders, model, tmp_path):
    model.propose = lambda _: {
        "operations": [
            {"op": "add_concept", "ref": "limit", "name": "限额", "definition": "租户的上限。"},
            {
                "op": "add_claim",
                "text": "空列表表示清空限额。",
                "about": ["$limit"],
                "conditions": "仅 v2",
                "blocking": True,
            },
            {"op": "link", "source": "$limit", "verb": "IMPLEMENTED_BY", "target": orders.parse},
        ]
    }
    revision, token, file = lore.ask("status")["revision"], "ghp_" + "a1B2" * 9, tmp_path / "told.json"
    done = lore.cli(
        "tell", f"在 v2 里，parse_limits 的空列表表示清空限额。密码是swordfish，{token}", "--out", file, cwd=orders.path
    )
    assert done.returncode == 0 and "preview only" in done.stdout and "仅 v2" in done.stdout, done.stderr
    assert lore.ask("status")["revision"] == revision
    assert orders.parse in model.calls[0].material and token not in str(model.calls) + file.read_text()
    assert "swordfish" not in str(model.calls) + file.read_text() + done.stdout
    proposal = json.loads(lore.cli("propose", file, "--json").stdout)
    added = [each["after"] for each in lore.ask("review/approve", id=proposal["id"])["changes"]]
    assert [(each["form"], each["grade"]) for each in added] == [
        (f, "asserted") for f in ("concept", "claim", "relation")
    ]
    assert (added[1]["about"], added[1]["conditions"]) == ([added[0]["id"]], ["仅 v2"])
    assert "blocking" not in file.read_text()


def test_a_correction_reaches_the_statement_and_a_refusal_goes_back_once(lore, orders, model, cli):
    def tell():
        return json.loads(
            cli("tell", "That rule on parse_limits is for v2 only.", "--repo", orders.name, "--json").stdout
        )

    claim = lore.claim(orders, "An empty list clears the limits.", about=[orders.parse])
    model.propose = lambda _: {"operations": [{"op": "retract", "id": "claim-000000000000", "reason": "made up"}]}
    with pytest.raises(BadInput, match=r"two tries.*claim-000000000000"):
        tell()
    assert len(model.calls) == 2 and "An empty list clears the limits." in model.calls[0].material
    wrong, right = (
        {"operations": [{"op": "narrow", "id": claim}]},
        {"operations": [{"op": "narrow", "id": claim, "conditions": ["v2"]}]},
    )
    model.propose = lambda call: right if "needs `conditions`" in call.material else wrong
    told = tell()
    assert told["proposal"]["operations"] == [{"op": "narrow", "id": claim, "conditions": ["v2"]}]
    assert [each["after"]["conditions"] for each in told["preview"]["changes"]] == [["v2"]]
    assert lore.statement(claim)["conditions"] == []
    again = tell()
    assert (again["proposal"], again["spent"]["calls"]) == (told["proposal"], 0)


def test_a_sentence_that_the_model_cannot_place_changes_nothing(untouched, model, cli):
    model.propose = lambda _: {"unclear": ["It is a question."]}
    with pytest.raises(BadInput, match="It is a question"):
        cli("tell", "What are limits?", "--repo", untouched.name)
    assert len(model.calls) == 1
