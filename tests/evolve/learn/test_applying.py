"""From the gate's verdict to what `locate` answers."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from evolve.eval.cases import Gold
from evolve.eval.saved import Listing, Saved
from evolve.learn.commands import Evolution
from evolve.learn.tasks import Split, Task
from graph.errors import BadInput, Forbidden, StaleProposal
from graph.model import tuning as changes
from graph.model.access import SERVICE, Caller
from graph.model.evolution import Candidate, JudgeRequest, Ranks, ScoredCandidate
from graph.model.govern import ApproveRequest
from graph.model.reads import ReadRequest
from graph.query.bug_report import Report
from graph.query.locate.gather import gather
from graph.query.locate.scoring import default_weights
from tests.evolve.learn.conftest import report
from tests.evolve.learn.made import PATHS, history, jargon, rare_word

FRONT, KEYS, BOILER = (f"desk/{name}.py" for name in ("front", "keys", "boiler"))
ASKED = report(22) + f", as does greet_{rare_word(23)} when asked to cut a key"
ALIAS = changes.SetAliases(aliases=(changes.Alias(word="crashes", path=KEYS, strength=10),))
# A store may hold a shift for a signal that `locate` no longer has, such as `recent_fixes`.
WEIGHTS = changes.Reweigh(shifts={"named_path": -10, "size": 10, "recent_fixes": 10})
VERB = changes.AddVerb(masks=(changes.Mask(shown=FRONT, fixed=KEYS, strength=10),))


def request(twin, change, *, rank=1):
    """As if it mended twenty validation tasks."""
    before, after = (Ranks(building=[], validation=[(each, 1)] * 20) for each in (2, rank))
    entry = ScoredCandidate(candidate=Candidate(change=change, aim="To be tested.", proposer="test"), ranks=after)
    tasks, parent = [f"v{number}" for number in range(20)], twin.memory.state().tuning.key
    return JudgeRequest(repo=twin.name, parent=parent, building=[], validation=tasks, ranks=before, entries=[entry])


def located(lore, twin, **fields):
    answer = lore.ask("locate", twin.name, text=ASKED, vectors=False, **fields)
    return [each["path"] for each in answer["files"]], [each["id"].partition(":")[2] for each in answer["symbols"]]


def as_task(lore, twin):
    context = lore.service.context(SERVICE, ReadRequest(repo=twin.name))
    (found,) = gather(context, Report.of(ASKED, among=context.corpora.values()), vectors=False, limit=10).features
    files, symbols = ([each.id.partition(":")[2] for each in side] for side in (found.files, found.symbols))
    listing = Listing(gold=Gold([KEYS], [], False), files=files, symbols=symbols, plain_files=[], plain_symbols=[])
    return Task.of(Saved("task", "repo", listing, found.tables), ASKED)


def test_each_kind_of_change_ranks_live_as_it_was_scored_and_time_and_undo_take_it_back(lore, twin):
    task, start = as_task(lore, twin), located(lore, twin)
    scores = lore.ask("locate", twin.name, text=ASKED, vectors=False)["files"]
    for change in (
        ALIAS,
        VERB,
        WEIGHTS,
        changes.Demote(paths=(BOILER,)),
        changes.SetBudget(symbols_per_file=1),
    ):
        judged = twin.memory.judge(request(twin, change))
        assert judged.state == ("applied" if change is WEIGHTS else "pending")
        if judged.state == "pending":
            assert located(lore, twin) == start
            assert str(change) in lore.text("review/show", id=judged.proposal)
            assert str(change) in lore.text("review/list", twin.name)
        revision = lore.ask("review/approve", id=judged.proposal)["revision"]
        assert ("MASKS" in lore.ask("ontology/show")["ontology"]["verbs"]) is (change is VERB)
        scored = task.order(change.applied(changes.Tuning()))
        assert located(lore, twin) == (scored.files[:10], scored.symbols[:10])
        now = lore.ask("locate", twin.name, text=ASKED, vectors=False)
        assert [each["score"] for each in now["files"]] != [each["score"] for each in scores]
        assert now["files"][0]["score"] == scores[0]["score"], "or it would rise above other repos"
        assert located(lore, twin, known_at=revision - 1) == start
        lore.ask("undo", target=revision)
        assert located(lore, twin) == start and located(lore, twin, known_at=revision)[0] == scored.files[:10]


def test_an_answer_says_what_was_learned_and_another_repo_is_untouched(lore, twin, hotel):
    other = located(lore, hotel)
    lore.ask("review/approve", id=twin.memory.judge(request(twin, ALIAS)).proposal)
    text = lore.text("locate", twin.name, text=ASKED)
    assert 'learned: reports that say "crashes"' in text and f"history tuning/{twin.name}" in text
    assert '"crashes" means' in lore.text("history", id=f"tuning/{twin.name}")
    assert located(lore, hotel) == other


def test_no_undo_forgets_a_try_and_what_was_undone_returns_only_through_review(lore, twin):
    rejected = twin.memory.judge(request(twin, WEIGHTS, rank=3))
    lore.ask("undo", target=rejected.revision)
    applied = twin.memory.judge(request(twin, WEIGHTS))
    lore.ask("undo", target=applied.revision)
    again = twin.memory.judge(request(twin, WEIGHTS))
    assert (applied.state, again.state, again.round.tried) == ("applied", "pending", 3)
    assert "short of the margin" in twin.memory.state().rounds[0].trials[0].reason


def test_only_the_winner_of_a_round_can_be_adopted_and_only_on_its_own_parent(lore, twin):
    rejected = twin.memory.judge(request(twin, WEIGHTS, rank=3))
    with pytest.raises(BadInput, match="no candidate"):
        lore.propose(twin.name, {"op": "adopt", "round": rejected.round.id})
    late, waiting = request(twin, VERB), twin.memory.judge(request(twin, VERB))
    assert lore.propose(twin.name, {"op": "adopt", "round": waiting.round.id}, preview=True)["risk"] == "high"
    twin.memory.judge(request(twin, WEIGHTS))
    with pytest.raises(StaleProposal):
        lore.ask("review/approve", id=waiting.proposal)
    with pytest.raises(StaleProposal):
        twin.memory.judge(late)


def test_passing_the_gate_gives_nobody_a_right(lore, twin):
    govern = lore.service.governance
    evolution = Evolution(govern.writer, lore.service.context)

    def holder(name, role, **fields):
        return Caller(name, name, frozenset({role}), in_team=True, **fields)

    for refused in (holder("ann", "reader"), holder("ann", "admin", repos=frozenset({"other"}))):
        with pytest.raises(Forbidden):
            evolution.judge(refused, request(twin, WEIGHTS))
    assert evolution.judge(holder("bot", "reviewer", agent=True), request(twin, WEIGHTS)).state == "pending"
    schema = ApproveRequest(id=evolution.judge(holder("ann", "admin"), request(twin, VERB)).proposal)
    for reviewer, why in ((holder("ann", "admin"), "other than its proposer"), (holder("bob", "reviewer"), "admin")):
        with pytest.raises(Forbidden, match=why):
            govern.approve(reviewer, schema)
    assert twin.memory.state().tuning == changes.Tuning()


def test_a_candidate_has_no_way_to_name_the_gate_or_anything_but_its_own_tuning(lore, twin):
    sent = request(twin, WEIGHTS, rank=3).model_dump(mode="json")
    candidate = sent["entries"][0]["candidate"]
    for place in (sent, sent["entries"][0], candidate, candidate["change"]):
        for name in ("margin", "alpha", "verdict", "risk", "roles", "scorer"):
            with pytest.raises(BadInput):
                place[name] = 0
                lore.client.post("evolve/judge", json.dumps(sent))
            del place[name]
    with pytest.raises(ValidationError):
        Candidate.model_validate(candidate | {"change": candidate["change"] | {"paths": ["a"]}})
    before = lore.ask("status")["revision"]
    judged = twin.memory.judge(request(twin, WEIGHTS))
    written = lore.service.store.timelines.changed(after=before, until=judged.revision)
    assert written == [f"proposal/{judged.proposal}", judged.round.id, f"tuning/{twin.name}"]


PATH, STRENGTH = st.sampled_from([*PATHS, "app/"]), st.floats(0.1, 10)
SIGNAL = st.sampled_from([*default_weights()["files"], "learned", "demoted", "margin"])
ANY_CHANGE = st.one_of(
    st.builds(changes.Reweigh, shifts=st.dictionaries(SIGNAL, st.floats(-10, 10), min_size=1)),
    st.builds(
        changes.SetAliases,
        aliases=st.tuples(
            st.builds(changes.Alias, word=st.just("fix"), path=PATH, strength=STRENGTH, unless=st.just(()))
        ),
    ),
    st.builds(changes.AddVerb, masks=st.tuples(st.builds(changes.Mask, shown=PATH, fixed=PATH, strength=STRENGTH))),
    st.builds(changes.Demote, paths=st.tuples(PATH)),
    st.builds(changes.SetBudget, symbols_per_file=st.integers(1, 3)),
)


@settings(max_examples=40, deadline=None)
@given(st.lists(ANY_CHANGE, min_size=1, max_size=3))
def test_no_candidate_alters_the_cases_the_scorer_or_its_parent(sequence):
    tasks, parent = history(6, jargon), changes.Tuning()

    def everything():
        return repr((tasks, default_weights(), parent, Split.of(tasks).ranks(parent)))

    before, tuning = everything(), parent
    for change in sequence:
        tuning = change.applied(tuning)
    ranks = Split.of(tasks).ranks(tuning)
    assert everything() == before and len(ranks.building + ranks.validation) == len(tasks)
