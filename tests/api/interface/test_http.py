import httpx
import pytest
from pydantic import SecretStr

from api.http.app import create_app
from graph.errors import BadInput
from ingest.versions import PARSE_FORMAT
from tests.service import running_service


@pytest.fixture
def http(lore):
    with httpx.Client(base_url=lore.url, headers=lore.headers, trust_env=False) as client:
        yield client


def test_openapi_describes_each_command_and_its_answer(http):
    spec = http.get("/openapi.json").json()
    for command in ("index", "locate", "browse", "resolve", "traverse", "status"):
        assert (
            "$ref"
            in spec["paths"][f"/v1/{command}"]["post"]["responses"]["200"]["content"]["application/json"]["schema"]
        )


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b'{"text": "x", "knownat": 1}', 422, "knownat"),
        (b'{"text": "\\ud800"}', 422, "text"),
        (b'{"text": "x", "repo": "\\ud800"}', 422, "repo"),
        (b'{"text": "x", "known_at": 99999999999999999999999}', 400, "--known-at"),
        (b'{"text": "' + b"x" * 200_001 + b'"}', 422, "200000"),
        (b"{", 422, "JSON"),
    ],
    ids=range(6),
)
def test_a_bad_body_is_named(http, shop, body, status, message):
    reply = http.post("/v1/locate", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, message in reply.json()["message"]) == (status, True)


def test_a_missing_body_is_named_also_where_no_single_field_is_required(http):
    assert [http.post(f"/v1/{command}").status_code for command in ("impact", "locate", "status")] == [422, 422, 200]


def test_an_upload_is_checked(lore, repo):
    source = {"reader": "x", "parse_format": PARSE_FORMAT}
    sha = "a" * 40
    for command, fields, message in [
        ("index/blobs", {"blobs": [{"sha": sha, "language": "python", "pack": "AAAA"}]}, "malformed"),
        ("index/blobs", {"blobs": [], "parse_format": 0}, "same release"),
        ("index", {"commit": sha, "tree": [{"path": "a.py", "sha": sha}]}, "a.py"),
        ("index", {"commit": sha, "tree": []}, "/v1/index/commits"),
    ]:
        with pytest.raises(BadInput, match=message):
            lore.ask(command, repo, **source | fields)


@pytest.mark.parametrize("path", ["/v1/status", "/v1/export", "/v1/import", "/v1/token/create", "/v1/mcp/call", "/mcp"])
def test_the_local_service_answers_nobody_without_a_token(lore, path):
    assert httpx.post(lore.url + path, trust_env=False).status_code == 401


def test_a_command_finds_the_key_of_its_own_home_and_sends_it_to_no_other_service(lore, settings, tmp_path):
    tokenless = lore.using(None)
    assert tokenless.cli("token", "show").stdout.strip() == lore.token
    assert "needs a token" in tokenless.cli("status", LOREBASE_HOME=str(tmp_path)).stderr
    with running_service(settings.model_copy(update={"admin_token": SecretStr("open-sesame")})) as team:
        assert team.client.credential() is None


def test_the_service_takes_no_clients_token_as_its_own(lore, settings):
    issued = SecretStr(lore.ask("token/create", name="not-the-admin")["token"])
    lore.ask("token/revoke", name="not-the-admin")
    for given in ({"client_token": SecretStr("once the admin token")}, {"admin_token": issued}):
        with pytest.raises(BadInput, match="LOREBASE_ADMIN_TOKEN"):
            create_app(settings.model_copy(update=given))


def test_a_teams_service_takes_its_admin_token(settings, shop):
    with running_service(settings.model_copy(update={"admin_token": SecretStr("open-sesame")})) as guarded:
        codes = [guarded.cli("status", LOREBASE_TOKEN=token).returncode for token in ("", "wrong", "open-sesame")]
        assert httpx.get(f"{guarded.url}/healthz", trust_env=False).status_code == 200
    assert codes == [2, 2, 0]
