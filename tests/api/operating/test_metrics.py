import httpx
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr

from api.http.metrics import Metrics
from tests.service import running_service


def samples(text):
    return {
        (each.name, *sorted(each.labels.values())): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }


def test_requests_are_counted_by_route_and_the_store_is_described(lore, http, shop):
    before = samples(http.get("/metrics").text)
    http.post("/v1/resolve", json={"id": "no_such_symbol", "repo": shop.name})
    http.post("/v1/status")
    http.get("/a-path-of-a-user")
    http.post("/webhooks/github/a-repo-of-a-user")
    reply = http.get("/metrics")
    after = samples(reply.text)

    def growth(*key):
        return after[key] - before.get(key, 0)

    assert growth("lorebase_http_requests_total", "/v1/resolve", "404") == 1
    assert growth("lorebase_http_requests_total", "404", "other") == 1
    assert growth("lorebase_http_requests_total", "/webhooks/{forge}/{repo}", "403") == 1
    assert growth("lorebase_http_request_seconds_count", "/v1/status") == 1
    assert after["lorebase_database_up",] == 1
    assert after["lorebase_repos",] == len(lore.ask("status")["repos"]) > 0
    assert "of-a-user" not in reply.text and shop.name not in reply.text
    assert reply.headers["content-type"].startswith("text/plain; version=0.0.4")


def test_tools_make_a_bounded_number_of_series():
    metrics = Metrics()
    for name in ["locate", *map(str, range(100)), "locate"]:
        metrics.tool_called(name, outcome="ok", seconds=0.25)
    found = samples(metrics.text(None).decode())
    calls = {key[1:]: count for key, count in found.items() if key[0] == "lorebase_tool_calls_total"}
    assert (calls["locate", "ok"], calls["ok", "other"], len(calls)) == (2, 85, 17)
    assert found["lorebase_tool_call_seconds_sum", "locate"] == 0.5


def test_without_its_database_the_service_is_alive_and_not_ready(lore, http, database_away):
    http.get("/metrics")
    with database_away(lore.service):
        statuses = [http.get(path).status_code for path in ("/healthz", "/readyz")]
        found = samples(http.get("/metrics").text)
        stranger = http.get("/metrics", headers={"Authorization": "Bearer never-seen"})
    assert statuses == [200, 503]
    assert found["lorebase_database_up",] == 0 and ("lorebase_revision",) not in found
    assert stranger.status_code == 503 and "lorebase_" not in stranger.text
    assert http.get("/readyz").status_code == 200


def test_metrics_take_a_token_for_all_repos_and_a_revoked_one_stays_out(settings, shop, database_away):
    with running_service(settings.model_copy(update={"admin_token": SecretStr("open-sesame")})) as guarded:

        def status(token):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            return httpx.get(f"{guarded.url}/metrics", headers=headers, trust_env=False).status_code

        admin = guarded.using("open-sesame")
        try:
            narrow = admin.ask("token/create", name="narrow", roles=["admin"], repos=[shop.name])["token"]
            wide = admin.ask("token/create", name="wide", roles=["reader"])["token"]
            assert list(map(status, (None, "wrong", narrow, wide, "open-sesame"))) == [401, 401, 403, 200, 200]
            admin.ask("token/revoke", name="wide")
            assert status(wide) == 401
            with database_away(guarded.service):
                assert list(map(status, (None, narrow, wide, "open-sesame"))) == [401, 503, 503, 200]
        finally:
            # Other tests issue tokens of the same names.
            guarded.cypher("MATCH (token:Token) DELETE token")
