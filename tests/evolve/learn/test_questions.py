"""`evolve` learns from what runs asked `recall`, and from what they then used."""

import pytest

# Each rule, with two askings that share nothing with it, and much with each other.
RULES = {
    "Ledger rows are append-only.": "Can I {} a wrong invoice entry in place?",
    "Jobs must be idempotent.": "The welcome mail {} went out twice after a restart",
    "Store instants as UTC.": "The meeting {} shows up an hour late in spring",
    "Amounts are integers of cents.": "My {} basket total is off by 0.0000001",
    "Never reuse a protobuf tag.": "Old phones {} show garbage since we deleted a message field",
    "Feature flags expire in a quarter.": "Who cleans up {} stale experiment toggles?",
}


@pytest.fixture
def team(lore, repo):
    repo.commit({"a.py": f"# {repo.path.name}\n"})
    lore.index(repo)
    added = lore.apply(repo, *({"op": "add_claim", "kind": "constraint", "text": each} for each in RULES))["changes"]
    repo.asked = {each["id"]: RULES[each["after"]["text"]] for each in added}

    def run(question, used, changed="edit", **use):
        run = lore.ask("run/open", repo, goal="Do some work")["id"]
        lore.ask("recall", repo, text=question, run=run)
        lore.ask("run/close", run=run, uses=[{"id": used, "changed": changed, "note": "It is a draft.", **use}])

    repo.run = run
    return repo


def answered(lore, team, word):
    return sum(lore.recalled(team, text.format(word)) == [rule] for rule, text in team.asked.items())


def test_phrasings_pass_the_gate_when_they_answer_later_runs_and_undo_takes_them_back(lore, team, evolve):
    for word in ("just", "really"):
        for rule, text in team.asked.items():
            team.run(text.format(word), rule)
    assert answered(lore, team, "now") == 0
    judged = evolve(team, "--only-recall")["recall"]["judged"]
    assert (judged["state"], answered(lore, team, "now")) == ("applied", len(RULES))
    lore.ask("undo", team, target=judged["revision"])
    assert (lore.ask("evolve/recall", team)["judged"], answered(lore, team, "now")) == (None, 0)


def test_what_no_later_run_bears_out_goes_to_a_reviewer_once(lore, team):
    (rule, text), (other, _), *_ = team.asked.items()
    concept = lore.concept(team, "Reconciliation", "Comparing our books with the bank's.")
    team.run(text.format("just"), rule)
    team.run("对账", concept)
    team.run(lore.statement(other)["text"], other, harmed=True)
    learned = lore.ask("evolve/recall", team)
    assert (learned["missed"], learned["judged"]["state"], answered(lore, team, "now")) == (2, "unchanged", 0)
    queue = lore.text("review/list", team)
    assert (
        f"asked as: {text.format('just')}" in queue and 'not if: tasks such as "Do some work": It is a draft.' in queue
    )
    phrasings, alias, narrowing = learned["proposed"]
    lore.ask("review/reject", id=narrowing, reason="It holds for drafts.")
    assert lore.ask("evolve/recall", team)["proposed"] == []
    for each in (phrasings, alias):
        lore.ask("review/approve", id=each)
    assert (answered(lore, team, "now"), lore.statement(concept)["card"]["aliases"]) == (1, ["对账"])


def test_a_statement_that_a_run_used_for_something_else_teaches_nothing(lore, team):
    rule = next(iter(team.asked))
    run = lore.ask("run/open", team, goal="Two things")["id"]
    for question in ("今天天气怎么样", lore.statement(rule)["text"]):
        lore.ask("recall", team, text=question, run=run)
    lore.ask("run/close", run=run, uses=[{"id": rule, "changed": "edit", "note": "So."}])
    assert lore.ask("evolve/recall", team) == {"questions": 2, "missed": 0, "judged": None, "proposed": []}
