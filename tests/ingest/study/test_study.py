import json

import pytest

from graph.errors import BadInput, NotFound
from tests.api.mcp.agents import over_stdio
from tests.ingest.study.machines import MACHINES

PAY = """def charge(card, cents):
    if cents <= 0:
        raise ValueError("nothing to charge")
    return gateway.post(card, amount={amount}, retries={retries}, currency={currency})


def receipt(order):
    return {receipt}


def refund(order):
    return {refund}
"""
WHY = "The gateway takes a retry for a second payment, even with the same idempotency key. " * 4
COMMENT = "None\n    # " + WHY[:84] + "\n    # So never do that here.\n    return gateway.refund(order.payment, 0)"
LESSON = {
    "text": "Never retry in charge: the gateway takes a retry for a second payment.",
    "prevents": "Adding retries for flaky networks.",
    "quotes": ["takes a retry for a second payment", "retries=3"],
    "asked_as": ["Why are customers billed twice?"],
    "symptom": "A card is charged twice.",
}


def build(lore, repo):
    values = {"amount": "cents", "retries": "3", "currency": "None", "receipt": "order", "refund": "None"}
    repo.commit({"pay.py": PAY.format(**values)}, repo.path.name)
    edits = {
        "explained": ({"retries": "0"}, f"Fix double charges\n\n{WHY}"),
        "amount": ({"amount": "int(cents)"}, "Fix the amount"),
        "currency": ({"currency": "card.currency"}, "Fix the currency"),
        "commented": ({"refund": COMMENT}, f"Fix double refunds\n\n{WHY}"),
        "plain": ({"receipt": "order.receipt_as_text()"}, f"Fix empty receipts\n\n{WHY}"),
        "cached": ({"receipt": "CACHE[order]"}, "Cache receipts"),
    }
    for name, (change, message) in edits.items():
        values |= change
        setattr(repo, name, repo.commit({"pay.py": PAY.format(**values)}, message))
    values["receipt"] = "order.receipt_as_text()"
    message = (
        f'Revert "Cache receipts"\n\nThis reverts commit {repo.cached}.\n\nTax rates change under a cached receipt.'
    )
    repo.revert = repo.commit({"pay.py": PAY.format(**values)}, message)
    lore.index(repo)
    return repo


@pytest.fixture(scope="module")
def till(lore, new_repo):
    """For the tests that store nothing."""
    return build(lore, new_repo())


def fix(sha):
    return f"fix-{sha[:10]}"


def ids(answer):
    return [each["id"] for each in answer["leads"]]


def test_what_is_explained_stands_and_has_no_comment_comes_first(lore, till):
    answer = lore.ask("study", till, limit=100)
    order, values = ids(answer), [each["value"] for each in answer["leads"]]
    assert values == sorted(values, reverse=True) and answer["left"] == {}
    assert order.index(fix(till.plain)) < order.index(fix(till.commented)) < order.index(fix(till.amount))
    assert {each["kind"] for each in answer["leads"]} == {"fix", "hotspot", "revert", "code"}
    assert ids(lore.ask("study", till, limit=2)) == order[:2]


def test_leads_are_chosen_by_place_commit_and_merge(lore, till):
    def chosen(**fields):
        return set(ids(lore.ask("study", till, limit=100, kinds=["fix", "revert"], **fields)))

    assert chosen(only=["refund"]) == chosen(only=[till.commented[:8]]) == {fix(till.commented)}
    assert chosen(since=till.commented) == chosen(since="2024-01-06") == {fix(till.plain), f"revert-{till.revert[:10]}"}
    with pytest.raises(NotFound, match=r"has no no/such\.py"):
        chosen(only=["no/such.py"])
    with pytest.raises(BadInput, match="no indexed commit"):
        chosen(since="yesterday")


def test_a_checkout_adds_the_diffs_on_the_command_line_and_for_an_agent(lore, till):
    assert f"git show {till.revert[:12]} -- pay.py" in lore.text("study", till, kinds=["revert"])
    printed = lore.cli("study", "--kind", "revert", cwd=till.path).stdout
    with over_stdio(lore.url, till.path, LOREBASE_TOKEN=lore.token) as agent:
        told = agent.ask("propose", study="revert")["text"]
        answers = f'```json\n[{{"lead": "revert-{till.revert[:10]}", "nothing": "known"}}]\n```'
        assert "Your answers: 1 nothing" in agent.ask("propose", study="revert", answers=answers, preview=True)["text"]
    for text in (printed, told):
        asked, _, data = text.partition("<lorebase ")
        assert "True today" in asked and "Tax rates" not in asked
        assert "-    return CACHE[order]" in data and "0 of the 1 removed lines" in data


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"quotes": ["the gateway is slow today"]}, "is not in the lead"),
        ({"quotes": []}, '"quotes" needs'),
        ({"blocking": True}, "cannot have `blocking`"),
        ({"grade": "verified"}, "The valid forms are"),
        ({"lead": "fix-0000000000"}, "no such lead"),
    ],
)
def test_a_refused_answer_stores_nothing(lore, till, change, reason):
    revision = lore.ask("status")["revision"]
    answer = lore.ask("study", till, limit=0, answers=[{"lead": fix(till.explained)} | LESSON | change])
    (receipt,) = answer["receipts"]
    assert (receipt["fate"], answer["revision"]) == ("refused", revision) and reason in receipt["reason"]


def test_a_quote_may_come_from_another_commit_to_the_same_file(lore, till):
    answer = {"lead": fix(till.explained)} | LESSON | {"quotes": ["Tax rates change under a cached receipt."]}
    (receipt,) = lore.ask("study", till, limit=0, answers=[answer], preview=True)["receipts"]
    assert (receipt["fate"], receipt.get("reason")) == ("proposed", None)


def test_answers_await_review_and_no_answered_lead_comes_back(lore, repo):
    till = build(lore, repo)
    before = lore.ask("study", till, limit=100)
    answers = [{"lead": fix(till.explained)} | LESSON, {"lead": fix(till.amount), "nothing": "a slip"}]
    after = lore.ask("study", till, limit=100, answers=answers, written_by="a model")
    made, nothing = after["receipts"]
    assert (made["fate"], nothing["fate"]) == ("proposed", "nothing") and "'retries=3' was not found" in made["reason"]
    assert set(ids(before)) - set(ids(lore.ask("study", till, limit=100))) == {each["lead"] for each in answers}
    assert next(each for each in after["leads"] if each["kind"] == "hotspot")["known"] == [LESSON["text"]]
    assert fix(till.amount) in ids(lore.ask("study", till, limit=100, again=True))

    (item,) = lore.ask("review/list", till)["items"]
    value = next(each["value"] for each in before["leads"] if each["id"] == fix(till.explained))
    assert (item["written_by"], item["value"]) == ("a model (study)", value)
    assert item["statements"][0]["asked_as"] == LESSON["asked_as"] and LESSON["prevents"] in item["reason"]
    assert lore.recalled(till, "charge") == []
    lore.ask("review/approve", id=made["id"])
    lesson, name = lore.statement(made["id"]), till.path.name
    assert (lesson["kind"], lesson["about"]) == ("lesson", [f"{name}:pay.py::charge"])
    assert lesson["lesson"]["learned_from"] == [f"{name}@fix-{till.explained[:12]}"]
    assert [each["source"] for each in lesson["evidence"]] == [f"{name}@{till.explained}"]
    assert lore.ask("study", till, limit=0, answers=answers[:1])["receipts"][0]["fate"] == "known"

    skipped = lore.ask("study", till, limit=0, answers=[{"lead": fix(till.plain), "nothing": "too hasty"}])
    lore.ask("undo", target=skipped["revision"])
    assert fix(till.plain) in ids(lore.ask("study", till, limit=100))


def test_a_chat_is_a_lead_and_proposes_nothing_by_itself(lore, repo):
    repo.commit({"cache.py": "X = 1\n"}, repo.path.name)
    lore.index(repo)
    turns = [
        {"said": "Add a cache. Never mind the lint errors for now.", "files": ["cache.py"]},
        {"said": "We run three replicas, so it has to be Redis.", "files": ["cache.py"]},
    ]

    def send(name, turns):
        lore.ask("ingest/chats", repo, transcripts=[{"name": name, "turns": turns}])

    send("corrected", turns), send("smooth", [turns[0], {"said": "Thanks."}])
    assert lore.ask("review/list", repo)["total"] == 0
    first, second = lore.ask("study", repo, kinds=["chat"])["leads"]
    assert (first["title"], second["title"]) == ("corrected", "smooth")
    # The chat goes on while the lead is out.
    send("corrected", [*turns, {"said": "Keys expire after an hour."}])
    decision = {"lead": first["id"], "kind": "decision", "text": "Cache in Redis.", "quotes": "it has to be Redis"}
    answer = lore.ask("study", repo, kinds=["chat"], answers=[decision, {"lead": second["id"], "nothing": True}])
    assert [each["fate"] for each in answer["receipts"]] == ["proposed", "nothing"]
    (rest,) = answer["leads"]
    assert rest["passages"][-1]["text"] == "User: Keys expire after an hour." and rest["known"] == ["Cache in Redis."]


def test_a_state_enum_is_a_lead_in_every_language_and_the_facts_of_code_enter_no_queue(lore, repo):
    files = {f"{path.replace('.', '_')}/{path}": text for path, text in MACHINES.items()}
    limits = "RETRIES = 3\n\n\ndef wait():\n    # The bank drops a call\n    # after ten seconds.\n    sleep(9)\n"
    repo.commit(files | {"limits.py": limits, "view.py": "class ViewState:\n    width = size()\n"}, repo.path.name)
    lore.index(repo)
    leads = lore.ask("study", repo, kinds=["state"], limit=100)["leads"]
    assert {each["about"][0].split(":")[1] for each in leads} == files.keys()
    for lead in leads:
        folder = lead["about"][0].partition("/")[0]
        assert any(
            each["title"].startswith("used in") and each["source"].startswith(folder) for each in lead["passages"]
        ), lead
    card = {
        "lead": leads[0]["id"],
        "name": "Order status",
        "definition": "Whether it is paid.",
        "quotes": "OrderStatus",
    }
    assert lore.ask("study", repo, limit=0, answers=card, preview=True)["receipts"][0]["fate"] == "proposed"

    facts = lore.ask("extract/code", repo, paths=["limits.py", "a_py"])["facts"]
    assert [(each["kind"], each["path"], each["line"]) for each in facts] == [
        ("states", "a_py/a.py", 1),
        ("guards", "a_py/a.py", 6),
        ("defaults", "limits.py", 1),
        ("reasons", "limits.py", 5),
    ]
    assert "after ten seconds" in json.dumps(lore.ask("study", repo, only=["limits.py"])["leads"])
    assert lore.ask("review/list", repo)["total"] == 0
