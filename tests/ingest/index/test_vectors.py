import pytest

from graph.store.leases import Lease
from tests.service import running_service

SOURCE = 'def deliver():\n    """Send an electronic message."""\n    return 1\n'


def stored(lore, repo):
    lore.await_vectors(repo)
    return lore.ask("status", repo)["repos"][0]["vectors_stored"]


def test_the_graph_answers_first_says_so_and_embeds_no_test(lore, repo):
    timeline = f"code:{repo.path.name}"
    vectors = lore.service.vectors.vectors
    repo.commit({"a_test.py": "def test_aardvark(): pass\n", "mail.py": SOURCE})
    with Lease(lore.service.store.database, f"vectors {vectors.space} {timeline}").held(wait=0):
        assert lore.index(repo).vectors_pending
        answer = lore.ask("locate", repo, text="deliver fails")
        assert answer["vectors_pending"] and answer["symbols"][0]["name"] == "deliver"
        assert "vectors are pending" in lore.text("browse", repo, text="deliver")
        assert [summary for _, summary in vectors.wanted(timeline, after=0, until=1)] == [
            "deliver Send an electronic message. mail",
        ]
    lore.service.vectors.wake()
    assert stored(lore, repo) == 1
    assert not lore.ask("locate", repo, text="deliver fails")["vectors_pending"]


def test_only_a_changed_summary_is_embedded_again(lore, repo):
    counts = []
    for source in (SOURCE, SOURCE.replace("return 1", "return 2"), SOURCE.replace("Send", "Post"), SOURCE):
        repo.commit({"mail.py": source})
        lore.index(repo)
        counts.append(stored(lore, repo))
    assert counts == [1, 1, 2, 2]


def test_another_model_starts_with_no_vectors_and_its_failure_is_said(lore, settings, shop, tmp_path):
    with running_service(settings.model_copy(update={"model": str(tmp_path)})) as other:
        done = other.cli("index", shop.path, "--wait")
        assert (done.returncode, "has no vectors" in done.stderr) == (3, True)
        answer = other.ask("browse", shop, text="email")
    assert (answer["items"], answer["vectors_pending"]) == ([], True)
    assert "vectors are unavailable" in answer["notes"][0]
    assert lore.ask("browse", shop, text="email")["items"][0]["name"] == "deliver"


def test_vectors_as_bytes_and_as_the_floats_of_format_4_give_the_model_s_cosine(lore, repo):
    repo.commit({"mail.py": SOURCE})
    timeline, worker = f"code:{lore.index(repo).repo}", lore.service.vectors
    lore.await_vectors(repo)
    (exact,) = worker.embedder.embed(["deliver Send an electronic message. mail"])
    question = worker.embedder.embed_query("send an email")

    def cosines():
        [[(_, key, found)]] = worker.vectors.nearest([[timeline]], question, 1)
        return [found, worker.vectors.get(timeline, [key])[key] @ question]

    assert cosines() == pytest.approx([exact @ question] * 2, abs=0.002)
    lore.cypher("MATCH (v:Vector {timeline: $timeline}) SET v.embedding = $old", timeline=timeline, old=exact.tolist())
    assert cosines() == pytest.approx([exact @ question] * 2, abs=0.002)
