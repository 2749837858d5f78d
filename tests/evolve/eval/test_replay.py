"""One scratch server serves all of these, as starting one is the dearest part."""

import json
from contextlib import contextmanager

import numpy as np
import pytest

from api.cli.scratch import scratch_product
from evolve.eval.arms import ARMS, PRODUCT, order_of
from evolve.eval.cases import Case, Cases
from evolve.eval.replay import REPO, Due, Replay, index
from evolve.eval.run import Evaluation
from graph.model.reads import ReadRequest
from graph.model.ticket import Delivery
from ingest.git.checkout import Checkout
from tests.evolve.eval.conftest import UNSEEN


@pytest.fixture(scope="module")
def replay(story, tmp_path_factory):
    """Two cases, replayed in a home that has seen nothing later."""
    work, checkout = tmp_path_factory.mktemp("work"), Checkout.open(story.repo.path)
    cases = [
        story.case("unseen", story.base, UNSEEN, "post/sheds.py::stock", withheld=["2"]),
        story.case("again", story.base, "Ocelot postage is too cheap again", "post/stamps.py::rate"),
    ]
    starts = []
    with scratch_product(work / "home") as product:

        @contextmanager
        def start(home):
            home.mkdir(exist_ok=True)
            starts.append(home)
            yield product

        tickets = [Delivery(**each) for each in story.tickets]
        evaluation = Evaluation(work, lambda _: [checkout], start, lambda _: None, tickets)
        evaluation.saved = {each.id: each for each in evaluation.replayed(cases)}
        evaluation.product, evaluation.cases, evaluation.starts, evaluation.checkout = product, cases, starts, checkout
        evaluation.keys_seen = [key for key in "1234" if product.context(ReadRequest()).knowledge.get(f"{REPO}#{key}")]
        yield evaluation


def ask(product, command, text, commit):
    return json.loads(product.post(command, json.dumps({"text": text, "repo": REPO, "at": commit})))


def rerun(replay, case):
    return Replay(replay.product).run(Due(0, case.base_commit, case.id, case, replay.checkout))


def test_eval_ranks_exactly_as_locate_does(replay, story):
    for case in replay.cases:
        answer, order = ask(replay.product, "locate", case.text, story.base), order_of(replay.saved[case.id], PRODUCT)
        assert [each["path"] for each in answer["files"]] == order.files[:10] != []
        assert [each["id"] for each in answer["symbols"]] == [f"{REPO}:{each}" for each in order.symbols[:10]]


def test_an_earlier_ticket_leads_to_its_fix_in_the_bug_layer_alone(replay):
    orders = {arm.name: order_of(replay.saved["again"], arm) for arm in ARMS}
    assert orders["all"].symbols[0] == "post/stamps.py::rate"
    assert orders["words"].files == orders["bm25"].files == []


def test_recurring_and_unseen_bugs_are_reported_apart_and_a_second_run_replays_nothing(replay):
    results = replay.results(Cases(replay.cases, [], []))
    assert {each.id: each.recurring for each in results.cases} == {"again": True, "unseen": False}
    sizes = {each.name: each.cases for each in results.groups if each.level == "function"}
    assert sizes == {"all": 2, "recurring": 1, "unseen": 1}
    assert len(replay.starts) == 1


def test_its_own_ticket_duplicates_and_later_tickets_never_reach_a_cases_store(replay):
    assert replay.keys_seen == ["1"]


def test_the_fix_its_test_a_side_branch_and_what_derives_from_them_change_no_signal(replay, story):
    before = replay.saved["unseen"]
    for commit in (story.side, story.fix):
        index(replay.product, replay.checkout, commit)
    replay.product.await_vectors()
    # They are in the store now, and they do give the answer away to a case that comes after them.
    later = ask(replay.product, "locate", UNSEEN, story.fix)
    assert "stock" in [each["name"] for each in later["symbols"]] and later["incidents"][0]["commit"] == story.fix
    after = rerun(replay, replay.cases[0])
    assert after.listing == before.listing
    for one, other in zip(before.tables[:2], after.tables[:2], strict=True):
        assert one.columns.keys() == other.columns.keys()
        assert all(np.array_equal(one.columns[name], other.columns[name]) for name in one.columns)
    hindsight = rerun(replay, replay.cases[0].model_copy(update={"base_commit": story.fix}))
    assert [vote_of_fixes(each, "post/sheds.py::stock") > 0 for each in (after, hindsight)] == [False, True]


def vote_of_fixes(saved, symbol):
    return saved.tables.symbols.sum({"similar_fix": 1, "regression_test": 1})[saved.listing.symbols.index(symbol)]


def test_a_patch_gives_the_gold_of_a_swe_bench_instance(replay, story):
    patch = (
        "--- a/post/stamps.py\n+++ b/post/stamps.py\n@@ -2,5 +2,9 @@\n     return weight * 4\n+    # after\n \n \n"
        "+def added():\n+    pass\n+\n def label(name):\n     return name.upper()\n"
        "--- /dev/null\n+++ b/post/new.py\n@@ -0,0 +1 @@\n+x = 1\n"
    )
    fields = {"instance_id": "acme__post-7", "repo": "acme/post", "base_commit": story.base, "patch": patch}
    gold = rerun(replay, Case.model_validate(fields | {"problem_statement": "Rates are off"})).listing.gold
    assert (gold.files, gold.functions) == (["post/stamps.py"], ["post/stamps.py::rate"])
