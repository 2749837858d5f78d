import pytest

from graph.errors import BadInput


@pytest.fixture(scope="module")
def plant(lore, new_repo):
    """Returns a function that recalls, and gives the names or texts of what came back."""
    repo = new_repo()
    repo.commit({"yields.py": "def first_pass_yield(units):\n    return units\n"})
    lore.index(repo)

    def concept(name, definition, **fields):
        return {"op": "add_concept", "kind": "object", "name": name, "definition": definition, "ref": name, **fields}

    def claim(text, about, **fields):
        return {"op": "add_claim", "kind": "constraint", "text": text, "about": [about], **fields}

    lore.apply(
        repo,
        concept("销售订单事实表", "每行是一个订单行。"),
        concept("订单", "一次购买。"),
        concept("产线", "一组工位。"),
        concept("一号产线", "装配冰箱。"),
        concept("Sales invoice", "A request for payment.", aliases=["Rechnung", "发票"]),
        concept("Shipment", "Goods on their way."),
        concept(
            "First pass yield",
            "Units that pass at once.",
            kind="metric",
            formula="passed first time / started",
            mappings=[{"target": "first_pass_yield"}],
        ),
        concept("Scrap rate", "Units thrown away.", kind="metric"),
        {
            "op": "link",
            "source": "$Sales invoice",
            "verb": "DEPENDS_ON",
            "target": "$Shipment",
            "text": "Revenue is recognised only once the goods have left the warehouse.",
        },
        claim("每周日停机保养。", "$一号产线"),
        claim("Rework is excluded.", "$First pass yield", conditions=[{"version": ">=2"}]),
        claim("Rework is counted.", "$First pass yield", conditions=[{"version": "<2"}]),
        claim("Round down.", "$First pass yield", conditions=[{"path": "reports"}], exceptions=[{"path": "*.csv"}]),
        claim("Nobody knows how returns count.", "$Scrap rate", gap=True),
    )

    def recall(text, **fields):
        answer = lore.ask("recall", repo, text=text, **fields)
        answer["found"] = [
            each["card"].get("name") or each["text"] for form in ("concepts", "claims") for each in answer[form]
        ]
        return answer

    recall.text = lambda text, **fields: lore.text("recall", repo, text=text, **fields)
    return recall


@pytest.mark.parametrize(
    ("question", "anchor"),
    [
        ("When are sales invoices sent?", "Sales invoice"),
        ("Wann kommt die Rechnung", "Sales invoice"),
        ("发票什么时候开", "Sales invoice"),
        ("上个月销售订单有多少", "销售订单事实表"),
        ("查一下SalesInvoice的状态", "Sales invoice"),
    ],
)
def test_anchors_on_names_and_aliases_and_the_longest_wins(plant, question, anchor):
    assert [each["name"] for each in plant(question, vectors=False)["anchors"] if each["kind"] == "object"] == [anchor]


def test_code_leads_to_its_concept_and_that_to_its_rules(plant):
    assert set(plant("can I change yields.py", vectors=False)["found"]) == {
        "First pass yield",
        "Rework is excluded.",
        "Rework is counted.",
        "Round down.",
    }


def test_a_theme_enters_at_a_relation_and_gets_both_ends(plant):
    answer = plant("when may we book revenue for goods that were dispatched")
    assert answer["anchors"][0]["kind"] == "link"
    assert set(answer["found"]) == {"Sales invoice", "Shipment"}


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        ({"version": "2.1", "path": "reports/daily.py"}, {"Rework is excluded.", "Round down."}),
        ({"version": "1.9", "path": "api/views.py"}, {"Rework is counted."}),
        ({"version": "v2", "path": "reports/daily.csv"}, {"Rework is excluded."}),
    ],
)
def test_the_askers_conditions_filter_and_that_is_said(plant, situation, expected):
    answer = plant("first pass yield", **situation)
    assert ({each["text"] for each in answer["claims"]}, answer["filtered"]) == (expected, 3 - len(expected))


def test_a_version_that_is_none_is_refused(plant):
    with pytest.raises(BadInput, match="--version"):
        plant("yield", version="latest")


def test_a_budget_drops_whole_bundles(plant):
    whole = {each["id"]: each for form in ("concepts", "claims") for each in plant("first pass yield")[form]}
    sizes = set()
    for budget in range(10, 200, 15):
        answer = plant("first pass yield", max_tokens=budget)
        shown = answer["concepts"] + answer["claims"]
        assert all(each == whole[each["id"]] for each in shown)
        assert answer["tokens"] <= budget and len(shown) + answer["dropped"] == len(whole)
        sizes.add(len(shown))
    assert {0, 1, len(whole)} <= sizes


def test_a_relation_never_comes_without_its_ends(plant):
    for budget in range(10, 160, 10):
        answer = plant("shipment", max_tokens=budget)
        assert not answer["relations"] or len(answer["concepts"]) == 2


def test_a_missing_formula_and_a_gap_are_shown_as_such(plant):
    text = plant.text("scrap rate")
    assert "formula: not recorded" in text and "[constraint, gap]" in text


@pytest.mark.parametrize(
    "question", ["How do I reset my VPN password?", "今天天气怎么样", "Which units of the army fought at Waterloo?"]
)
def test_a_question_that_anchors_on_nothing_is_refused(plant, question):
    answer = plant(question)
    assert (answer["anchored"], answer["found"]) == (False, [])


def test_a_refusal_lists_near_misses(plant):
    answer = plant("What is the unemployment rate in Spain this year?")
    assert not answer["anchored"] and "Scrap rate" in [each["name"] for each in answer["near_misses"]]


def test_a_pronoun_means_the_last_anchor_of_its_own_conversation(plant):
    plant("一号产线生产什么", conversation="a")
    plant("销售订单", conversation="a")
    plant("What is a shipment?", conversation="b")
    answer = plant("该产线什么时候保养", conversation="a")
    assert answer["found"] == ["一号产线", "每周日停机保养。"]
    assert '"该产线" is taken to mean 一号产线' in answer["notes"][0]
    assert plant("Who sends it?", conversation="b")["anchors"][0]["name"] == "Shipment"
    assert not plant("Who sends it?", conversation="c")["anchored"]
    assert not plant("我应该怎么办", conversation="a", vectors=False)["anchored"]


def test_the_walk_does_not_go_on_through_what_needs_review(lore, gateway):
    source = lore.claim(gateway, "Read from a wiki.")
    concept = lore.concept(gateway, "Quota", mappings=[{"target": gateway.parse}], derived_from=[source])
    behind = lore.claim(gateway, "Resets at midnight.", about=[concept])
    assert lore.recalled(gateway, "parse_limits", vectors=False) == [concept, behind]
    lore.ask("retract", id=source, reason="Outdated")
    assert lore.recalled(gateway, "parse_limits", vectors=False) == [concept]


def test_locate_brings_the_lessons_of_its_hits(lore, gateway):
    lesson = lore.claim(gateway, "Check absent against empty.", kind="lesson", about=[gateway.parse])
    assert [each["id"] for each in lore.ask("locate", gateway, text="parse_limits is wrong")["lessons"]] == [lesson]


def test_rules_of_other_folders_do_not_crowd_out_the_one_that_applies(lore, gateway):
    rule = {"op": "add_claim", "kind": "constraint", "scope": gateway.name}
    others = [rule | {"text": "Sign all commits.", "conditions": [{"path": f"app{n}"}]} for n in range(7)]
    lore.apply(
        gateway, *others, rule | {"text": "Sign all commits, with the team's key.", "conditions": [{"path": "web"}]}
    )
    answer = lore.ask("recall", gateway, text="sign all commits", path="web/a.py")
    assert [each["text"] for each in answer["claims"]] == ["Sign all commits, with the team's key."]


BACKOFF = """# Clients that all wake at once overload the gateway again.
def backoff(attempt):
    # The load balancer drops idle connections after sixty seconds.
    return min(2**attempt, {})


def retry_delay():
    return 1
"""


@pytest.fixture(scope="module")
def net(lore, new_repo):
    repo = new_repo()
    repo.commit({"net.py": BACKOFF.format(900)})
    repo.fix = repo.commit({"net.py": BACKOFF.format(60)}, "Fix the queue stalling overnight")
    lore.index(repo)
    repo.rule = lore.claim(repo, "Always add jitter.", about=["backoff"], conditions=[{"version": ">=2"}])
    repo.other = lore.claim(repo, "Passwords are hashed with argon2, and never written to a log.")
    return repo


@pytest.mark.parametrize(
    "question", ["rules for backoff", "What should I know before I change net?", "backoff 有什么规则"]
)
def test_a_question_for_what_is_known_of_code_in_plain_words_gets_its_rules(lore, net, question):
    assert lore.recalled(net, question) == [net.rule]


def test_why_gets_the_comments_and_fixes_of_code(lore, net):
    answer = lore.ask("recall", net, text="Why is backoff written this way?")
    assert {(each["kind"], each["line"]) for each in answer["code_notes"]} == {
        ("comment", 1),
        ("comment", 3),
        ("fix", None),
    }
    text = lore.text("recall", net, text="Why does backoff stop at sixty seconds, is it the load balancer?")
    assert "anchored on net.py::backoff" in text and "line 3: # The load balancer" in text


@pytest.mark.parametrize("question", ["retry delay", "Who calls retry_delay?"])
def test_code_without_statements_points_to_resolve(lore, net, question):
    text = lore.text("recall", net, text=question)
    assert "`resolve" in text and "net.py::retry_delay" in text and "othing is recorded" not in text


def test_a_close_statement_is_whole_and_unconfirmed_and_its_conditions_still_filter(lore, net):
    question = "Which team maintains the Grafana dashboard for `backoff`?"
    answer = lore.ask("recall", net, text=question)
    assert (answer["anchored"], answer["claims"]) == (False, [])
    assert [(each["id"], each["conditions"]) for each in answer["unconfirmed"]] == [(net.rule, ["version >=2"])]
    assert "Unconfirmed matches" in lore.text("recall", net, text=question)
    for left_out in ({"version": "1.0"}, {"max_tokens": 5}):
        assert lore.ask("recall", net, text=question, **left_out)["unconfirmed"] == []
