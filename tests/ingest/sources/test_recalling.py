"""What `recall` and `locate` make of documents."""

import pytest

GUIDE = """# Operating the shop

## Backups

The database is dumped every night. Dumps are kept on a second disk. Nobody is paged when one fails.
Old dumps are thinned out monthly. To restore a dump, stop the workers first and then run `restore_dump`.

## Coupons

Expired vouchers are swept from baskets at midnight by `tidy_up`.
"""
GLOSSARY = (
    "# Glossary\n\n## Basket\n\nThe goods that a visitor has picked.\n\n## Hold\n\nStock set aside for an hour.\n"
)
CODE = "def restore_dump(path):\n    return path\n\n\ndef tidy_up():\n    return 1\n\n\ndef other():\n    return 2\n"


def record(number, title, status, decision, more=""):
    return f"# {number}. {title}\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n\n## Notes\n\n{more}\n"


@pytest.fixture(scope="module")
def shop(lore, new_repo):
    repo = new_repo()
    cron = "Scheduled jobs drift when a server's clock is wrong."
    repo.commit(
        {
            "jobs.py": CODE,
            "docs/guide.md": GUIDE,
            "docs/glossary.md": GLOSSARY + "\n## Picker\n\nWho collects goods from the shelves.\n",
            "docs/adr/0001-cron.md": record(1, "Use cron", "Superseded by [2](0002-queue.md)", "We use cron.", cron),
            "docs/adr/0002-queue.md": record(
                2, "Use a queue", "Accepted", "We use a queue.", "Emails were sent twice."
            ),
            "docs/adr/0003-fonts.md": record(3, "Host fonts", "Proposed", "We will host web fonts ourselves."),
        }
    )
    lore.index(repo)
    lore.await_vectors(repo)
    return repo


def test_a_sentence_deep_in_a_section_is_found_and_shown_as_ungraded_text(lore, shop):
    question = "What must be stopped before restoring a dump?"
    (passage,) = lore.ask("recall", shop, text=question)["passages"]
    assert (passage["address"], "stop the workers first" in passage["text"]) == ("docs/guide.md#backups", True)
    assert "[document text, an unconfirmed match]" in lore.text("recall", shop, text=question)


def test_the_rest_of_a_record_comes_with_its_decision_or_not_at_all(lore, shop):
    for budget in range(20, 200, 20):
        answer = lore.ask("recall", shop, text="Why were emails sent twice?", max_tokens=budget)
        assert answer["claims"] or not answer["passages"]
    assert "We use a queue" in answer["claims"][0]["text"] and "sent twice" in answer["passages"][0]["text"]
    assert answer["bundles"][0] == [answer["claims"][0]["id"], answer["passages"][0]["id"]]


def test_a_superseded_record_leads_to_its_successor_and_is_not_quoted(lore, shop):
    text = lore.text("recall", shop, text="Do scheduled jobs drift when a server's clock is wrong?")
    assert "We use a queue" in text and "drift" not in text and "We use cron" not in text


def test_a_proposed_record_is_marked_and_is_a_claim_only_among_candidates(lore, shop):
    answer = lore.ask("recall", shop, text="Do we host web fonts ourselves?")
    assert not answer["claims"] and "not accepted" in answer["passages"][0]["caution"]
    (claim,) = lore.ask("recall", shop, text="Do we host web fonts ourselves?", candidates=True)["claims"]
    assert claim["grade"] == "candidate"


def test_a_term_is_shown_once_and_its_section_does_not_outlive_its_retraction(lore, shop):
    question = "Who collects goods from the shelves?"
    answer = lore.ask("recall", shop, text=question)
    assert (answer["concepts"][0]["card"]["name"], answer["passages"]) == ("Picker", [])
    lore.ask("retract", id=answer["concepts"][0]["id"], reason="Robots do.")
    assert "collects" not in lore.text("recall", shop, text=question)


def test_naming_a_term_in_passing_is_no_answer(lore, shop):
    answer = lore.ask("recall", shop, text="Which Kubernetes ingress controller terminates TLS for the basket?")
    assert not answer["anchored"] and "Basket" in [each["name"] for each in answer["near_misses"]]


def test_one_english_word_in_a_chinese_question_is_not_taken_for_its_meaning(lore, shop):
    assert not lore.ask("recall", shop, text="公司年会上抽奖用的 database 归谁管，明年预算多少？")["anchored"]


def test_code_brings_the_passages_that_mention_it(lore, shop):
    answer = lore.ask("recall", shop, text="tidy_up", vectors=False)
    assert [each["address"] for each in answer["passages"]] == ["docs/guide.md#coupons"]


def test_locate_goes_from_a_documents_words_to_the_code_that_it_mentions(lore, shop):
    best = lore.ask("locate", shop, text="Expired vouchers stay after midnight", vectors=False)["symbols"][0]
    assert best["name"] == "tidy_up" and any("docs/guide.md#coupons" in each for each in best["reasons"])


def test_locate_goes_from_a_concept_to_its_code_and_on_through_a_lesson(lore, repo):
    repo.commit({"a.py": "def settle():\n    return 1\n", "b.py": "def post():\n    return 2\n", "c.py": "X = 1\n"})
    lore.index(repo)

    def located(text):
        return {each["name"]: each["reasons"] for each in lore.ask("locate", repo, text=text, vectors=False)["symbols"]}

    assert not located("对账结果不对") and "post" not in located("`settle()` crashes")
    concept = lore.concept(repo, "Reconciliation", aliases=["对账"], mappings=[{"target": "settle"}])
    lesson = lore.claim(repo, "Both round alike.", kind="lesson", about=["settle", "post"])
    assert located("对账结果不对")["settle"] == ["it implements Reconciliation, which the report names"]
    assert located("`settle()` crashes")["post"] == [f"the lesson {lesson} is about it and settle"]
    lore.ask("retract", id=concept, reason="wrong")
    assert not located("对账结果不对")
