from types import SimpleNamespace

import httpx
import pytest
from pydantic import SecretStr

from tests.api.mcp.agents import over_http, over_stdio
from tests.service import running_service

LISTING = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.fixture(scope="module")
def team(settings, new_repo):
    with running_service(settings.model_copy(update={"admin_token": SecretStr("bootstrap")})) as service:
        admin, public, private = service.using("bootstrap"), new_repo(), new_repo()
        public.commit({"pay.py": "def charge():\n    return 1\n"})
        private.commit({"kumquat.py": "def charge():\n    return 'kumquat'\n"})
        for repo in (public, private):
            admin.index(repo)
        reader = admin.ask("token/create", name="mcp-reader", roles=["reader"], repos=[public.path.name])["token"]
        try:
            yield SimpleNamespace(url=service.url, admin=admin, reader=reader, public=public, private=private)
        finally:
            # Other tests issue tokens of the same names.
            service.cypher("MATCH (token:Token) DELETE token")


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_a_token_has_the_scope_and_the_roles_that_it_has_over_http(team, transport, tmp_path):
    connecting = (
        over_http(f"{team.url}/mcp", token=team.reader)
        if transport == "http"
        else over_stdio(team.url, tmp_path, LOREBASE_TOKEN=team.reader)
    )
    with connecting as agent:
        for tool in ("browse", "locate", "recall"):
            found = agent.ask(tool, text="charge")
            assert "kumquat" not in str(found) and team.private.path.name not in str(found)
        assert agent.ask("resolve", id="charge")["id"] == f"{team.public.path.name}:pay.py::charge"
        assert agent.refusal("resolve", id=f"{team.private.path.name}:kumquat.py")["error"] == "not_found"
        refused = agent.refusal("propose", repo=team.public.path.name, kind="constraint", text="Charge once.")
        assert refused["error"] == "forbidden"


def test_an_admin_token_proposes_and_nothing_takes_effect(team):
    claim = team.admin.claim(team.public, "Charge once.", about=["pay.py::charge"])
    with over_http(f"{team.url}/mcp?repo={team.public.path.name}", token="bootstrap") as agent:
        proposed = agent.ask("propose", operations=[{"op": "retract", "id": claim, "reason": "It is in the way."}])
    assert proposed["state"] == "pending"
    assert team.admin.statement(claim)["status"] == "active"


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic eDp5"}])
def test_without_a_valid_token_nothing_answers(team, headers):
    assert httpx.post(f"{team.url}/mcp", json=LISTING, headers=headers).status_code == 401
    assert httpx.post(f"{team.url}/v1/mcp/call", json={"name": "browse"}, headers=headers).status_code == 401


def test_a_page_of_another_origin_is_refused(team):
    assert httpx.post(f"{team.url}/mcp", json=LISTING, headers={"Origin": "https://example.com"}).status_code == 401
