"""The limits on requests. Those of the readers of files are in `tests/readers`."""

import json
import subprocess
import sys

import anyio
import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import SecretStr

from api.http import limits
from api.http.limits import MB, Room, check_json
from graph.errors import TooLarge, TooMany
from graph.snapshot.cache import SnapshotCache
from tests.repos import ROOT
from tests.service import running_service


def status_unsent(lore, path, size, **headers):
    """Sends no body, so a reply shows that none was waited for."""
    connection, _ = lore.client._connection()
    connection.timeout = 600
    connection.request("POST", path, headers={"Content-Length": str(size), **headers})
    try:
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.mark.parametrize(
    ("path", "most"),
    [("/v1/locate", 32), ("/mcp", 32), ("/v1/index/blobs", 128), ("/webhooks/github/a", 25), ("/v1/import", 65536)],
)
def test_an_oversized_body_is_refused_unread(lore, path, most):
    assert status_unsent(lore, path, most * MB + 1) == 413


def test_a_strangers_large_body_is_not_read_and_a_caller_past_the_rate_is_told_to_wait(settings):
    with running_service(settings.model_copy(update={"admin_token": SecretStr("sesame"), "rate": 0.05})) as guarded:
        assert status_unsent(guarded, "/v1/index", 2 * MB, Authorization="Bearer wrong") == 401
        with httpx.Client(base_url=guarded.url, headers={"Authorization": "Bearer sesame"}, trust_env=False) as http:
            replies = [http.post("/v1/snapshots") for _ in range(20)]
            assert http.get("/healthz").status_code == 200
            assert http.post("/v1/snapshots", headers={"Authorization": "Bearer other"}).status_code == 401
    assert [each.status_code for each in replies[:3]] == [200] * 3
    assert (replies[-1].status_code, replies[-1].headers["Retry-After"]) == (429, "1")


def test_the_rate_is_that_of_the_checked_caller(settings):
    with running_service(settings.model_copy(update={"rate": 0.05})) as slow:

        def statuses(headers):
            return [
                httpx.post(f"{slow.url}/v1/snapshots", headers=each, trust_env=False).status_code for each in headers
            ]

        guesses = statuses({"Authorization": f"Bearer guess-{number}"} for number in range(20))
        assert (guesses[0], guesses[-1]) == (401, 429)
        # From the same address, and each time in another spelling and under another name.
        own = statuses(
            {"Authorization": f"bearer {' ' * each}{slow.token}", "Lorebase-Actor": f"a{each}"} for each in range(20)
        )
        assert (own[0], own[-1]) == (200, 429)


def test_the_cli_waits_out_the_rate(lore, monkeypatch):
    refusals = [TooMany("slow down")]

    def admit(*_):
        if refusals:
            raise refusals.pop()

    monkeypatch.setattr(limits.Rate, "admit", admit)
    assert lore.ask("status")["format"] and not refusals


@pytest.mark.parametrize("path", ["/v1/propose", "/v1/ontology/apply", "/mcp"])
@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"[" * 100_000, 413, "nested"),
        (b'{"a":' * 101 + b"1" + b"}" * 101, 413, "nested"),
        (b"[" + b"0," * 2_000_001 + b"0]", 413, "values"),
        (("[" * 5000).encode("utf-16"), 400, "UTF-8"),
    ],
    ids=["lists", "objects", "wide", "UTF-16"],
)
def test_json_is_measured_before_it_is_parsed(lore, path, body, status, message):
    reply = httpx.post(
        lore.url + path, content=body, headers={"Content-Type": "application/json", **lore.headers}, trust_env=False
    )
    assert (reply.status_code, message in reply.json()["message"]) == (status, True)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.text('[]{}",\\ aé'), st.integers(95, 105))
def test_brackets_in_text_are_text(text, depth):
    value = text
    for level in range(depth):
        value = {text: value} if level % 2 else [text, value]
    if depth <= limits.MAX_DEPTH:
        assert check_json(json.dumps(value).encode()) is None
    else:
        with pytest.raises(TooLarge, match="nested"):
            check_json(json.dumps(value).encode())


def test_large_bodies_take_turns(monkeypatch):
    monkeypatch.setattr(limits, "_ROOM_SECONDS", 0)

    async def crowd(room):
        async with room.taken(128 * MB), room.taken(128 * MB), room.taken(0):
            with pytest.raises(TooMany):
                async with room.taken(2 * MB):
                    pass
        async with room.taken(128 * MB):
            return True

    assert anyio.run(crowd, Room())


_CAPPED = """
import json, resource, sys, psutil, httpx
from graph.model.settings import Settings
from tests.service import running_service

def wide(members):
    return json.dumps(dict.fromkeys(range(members), 0)).encode()

with running_service(Settings(embeds=False)) as lore:
    lore.ask("status")
    most = psutil.Process().memory_info().data + 1500 * 2**20
    resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    start = b'{"repo":"a","reader":"a","parse_format":1,'
    for path, make in [
        ("index/blobs", lambda: b"[" + b"[]," * 40_000_000 + b"[]]"),
        ("index/blobs", lambda: b'"' * 120_000_000),
        ("index/blobs", lambda: b"[" * 120_000_000),
        ("index/plan", lambda: start + b'"tree":[],"commits":[' + b"0," * 1_900_000 + b"0]}"),
        ("index/plan", lambda: start + b'"commits":[],"tree":[' + b"{}," * 1_900_000 + b"{}]}"),
        ("index/commits", lambda: start + b'"commits":[' + b"{}," * 1_900_000 + b"{}]}"),
        ("ingest/tickets", lambda: b'{"deliveries":[' + b"{}," * 1_900_000 + b"{}]}"),
        ("index/commits", lambda: start + b'"commits":[' + b",".join([wide(99_000)] * 19) + b"]}"),
        ("locate", lambda: wide(1_900_000)),
    ]:
        headers = {"Content-Type": "application/json", **lore.headers}
        reply = httpx.post(f"{lore.url}/v1/{path}", content=make(), headers=headers, timeout=120, trust_env=False)
        print(reply.status_code, flush=True)
    print(lore.ask("status")["format"] > 0)
"""


def test_the_worst_bodies_are_refused_under_a_memory_cap(neo4j, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", neo4j.uri)
    monkeypatch.setenv("NEO4J_PASSWORD", neo4j.password)
    done = subprocess.run([sys.executable, "-c", _CAPPED], cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.stdout.split() == [*["413"] * 3, *["422"] * 5, "413", "True"], done.stderr[-2000:]


def test_the_repo_that_was_asked_longest_ago_leaves_the_cache(lore, shop, repo):
    repo.commit({"a.py": "def a(): pass\n"})
    lore.index(repo)
    small, large = f"code:{repo.path.name}", f"code:{shop.name}"
    for most, stays in ((1000, True), (10, False)):
        corpora = SnapshotCache(lore.service.store, most_documents=most)
        first, other = corpora.at(small, 1), corpora.at(large, 1)
        assert corpora.at(large, 1) is other
        assert ((again := corpora.at(small, 1)) is first, again.documents.keys()) == (stays, first.documents.keys())
