"""The service while its database is away. `benchmarks/faults.py` kills the real processes."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
from typer.testing import CliRunner

from api import client
from api.cli.main import app
from api.client import Client
from benchmarks.proxy import Proxy
from graph.errors import LorebaseError, Unavailable
from graph.store import drafts
from tests.ingest.tickets.tracker import deliver, issue, total
from tests.service import running_service

COMMIT = b"\x00\x02\xb0\x12\x00\x00"  # Bolt's message of that name


@pytest.fixture(scope="module")
def proxied(settings):
    proxy = Proxy(urlsplit(settings.neo4j_uri).port)
    with running_service(settings.model_copy(update={"neo4j_uri": f"bolt://127.0.0.1:{proxy.port}"})) as service:
        service.service.vectors.stop()
        service.service.following.stop()
        yield service, proxy
    proxy.close()


def test_every_route_answers_503_and_the_service_recovers_by_itself(lore, proxied, shop):
    (service, proxy), question = proxied, {"text": "cart", "repo": shop.name}
    before = service.ask("browse", **question)["items"]
    holder = service.using(service.ask("token/create", name="during-the-outage")["token"])
    with (
        httpx.Client(base_url=service.url, headers=holder.headers, trust_env=False) as http,
        ThreadPoolExecutor(40) as pool,
    ):
        paths = [path for path in http.get("/openapi.json").json()["paths"] if path.startswith("/v1/")]
        bodies = {"/v1/mcp/call": {"name": "browse", "arguments": {"text": "cart"}}, "/v1/browse": question}
        proxy.is_away = True
        proxy.cut()
        try:
            replies = dict(
                zip(paths, pool.map(lambda path: http.post(path, json=bodies.get(path, {})), paths), strict=True)
            )
            probes = list(pool.map(http.get, ("/readyz", "/healthz")))
        finally:
            proxy.is_away = False
    assert len(paths) > 60 and {path for path, reply in replies.items() if reply.status_code != 503} == set()
    assert [each.status_code for each in probes] == [503, 200]
    assert before and service.ask("browse", **question)["items"] == before


@pytest.mark.parametrize("packets", [1, 2, 3])
def test_a_connection_that_drops_during_a_read_changes_no_answer(proxied, shop, packets):
    service, proxy = proxied
    question, cuts = {"id": "apply_discount", "hops": 2}, proxy.cuts
    expected = service.ask("traverse", shop, **question)["edges"]
    proxy.cut_after(packets)
    assert service.ask("traverse", shop, **question)["edges"] == expected
    assert proxy.cuts == cuts + 1


def test_a_read_whose_commit_was_not_confirmed_runs_again(proxied):
    service, proxy = proxied
    cuts = proxy.cuts
    proxy.lose_reply_to(COMMIT)
    rows = service.service.store.database.reading(lambda tx: list(tx.stream("RETURN 7", {})))
    assert (rows[0][0], proxy.cuts) == (7, cuts + 1)


def test_an_unconfirmed_write_is_not_acknowledged_and_a_retry_applies_it_once(lore, proxied, shop, monkeypatch):
    service, proxy = proxied
    database = service.service.store.database
    writing = database.writing

    def unconfirmed(work):
        """Reads commit too, so the proxy is told only once a write is under way."""
        proxy.lose_reply_to(COMMIT)
        return writing(work)

    claim = {"op": "add_claim", "kind": "constraint", "text": "Totals are rounded once."}
    revision = service.ask("status")["revision"]
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(database, "writing", unconfirmed)
        service.propose(shop, claim, idempotency_key="unconfirmed")
    again = service.propose(shop, claim, idempotency_key="unconfirmed")
    assert (again["revision"], again["notes"]) == (revision + 1, ["done already under this idempotency key"])
    lore.ask("review/reject", id=again["id"], reason="other tests read this repo")


def test_rolling_back_a_step_keeps_what_a_ticket_was_linked_to_meanwhile(lore, repo, monkeypatch):
    def killed(*_):
        raise LorebaseError("killed")

    repo.commit(total("0"))
    lore.index(repo)
    repo.commit({"new.py": "def new(): pass\n"})
    with monkeypatch.context() as patch, pytest.raises(LorebaseError, match="killed"):
        patch.setattr(drafts.Draft, "publish", killed)
        lore.index(repo)
    deliver(lore, repo, issue(1))
    ends = {"ticket": f"{repo.path.name}#1", "symbol": f"{repo.path.name}:new.py::new"}
    link = "(:Entity {id: $ticket})-[link:SURFACED_AT]->(:Past {id: $symbol})"
    lore.cypher("MATCH (a:Entity {id: $ticket}), (b:Past {id: $symbol}) CREATE (a)-[:SURFACED_AT]->(b)", **ends)
    lore.index(repo)
    assert lore.cypher(f"MATCH {link} DELETE link RETURN count(*)", **ends)[0][0] == 1


def test_a_retraction_that_is_run_again_changes_nothing(lore, repo):
    repo.commit(total("0"))
    lore.index(repo)
    claim = lore.claim(repo, "Totals are zero.")
    first, again = (lore.ask("retract", id=claim, reason=reason) for reason in ("wrong", "still wrong"))
    assert (again["state"], again["notes"]) == ("unchanged", ["it was retracted already (wrong)"])
    assert first["state"] == "applied" and "still wrong" not in lore.text("history", id=claim)


def test_the_cli_sends_a_write_again_under_the_same_key(lore, repo, monkeypatch):
    repo.commit(total("0"))
    lore.index(repo)
    send, sent = Client._send, []

    def loses_the_first_reply(*arguments, **options):
        sent.append(send(*arguments, **options))
        if len(sent) == 1:
            raise Unavailable("killed")
        return sent[-1]

    with monkeypatch.context() as patch:
        patch.setattr(Client, "_send", loses_the_first_reply)
        patch.setattr(Client, "connect", lambda: Client(lore.url, restarts=True))
        patch.setattr(client, "_start_local", lambda: lore.url)
        claim = '{"op": "add_claim", "kind": "decision", "text": "Totals are zero."}'
        done = CliRunner().invoke(app, ["propose", "-", "--repo", repo.path.name], input=claim)
    assert (done.exit_code, len(sent), lore.text("review/list", repo).count("Totals are zero.")) == (0, 2, 1)
