import json
from types import SimpleNamespace

import httpx
import pytest
from pydantic import SecretStr

from api.checkout.place import checkout_marks
from graph.errors import BadInput, Forbidden, NotFound, Unauthorized
from graph.model.ids import edge_id
from graph.model.study import LEAD_KINDS
from ingest.versions import PARSE_FORMAT
from tests.service import running_service

SECRET_WORD = "kumquat"


@pytest.fixture(scope="module")
def team(settings, new_repo):
    """A team's service, with an open repo and a closed one whose every text holds the secret word."""
    with running_service(settings.model_copy(update={"admin_token": SecretStr("bootstrap")})) as service:
        admin = service.using("bootstrap")
        public, private = new_repo(), new_repo()
        public.commit(
            {
                "pay.py": "def charge():\n    return fee()\ndef fee():\n    return 1\n",
                "test_pay.py": "def test_it(): pass\n",
            }
        )
        private.commit({f"{SECRET_WORD}.py": f"def charge():\n    '{SECRET_WORD}'\n    x.y()\n", "a.bin": b"\0\1" * 99})
        private.commit(
            {f"{SECRET_WORD}.py": f"def charge():\n    '{SECRET_WORD}s'\n    x.y()\n"},
            f"Fix charge crash {SECRET_WORD}",
        )
        private.git("tag", "v1")

        def person(name, *roles, **fields):
            return service.using(admin.ask("token/create", name=name, roles=list(roles), **fields)["token"])

        for repo in (public, private):
            admin.index(repo)
            admin.await_vectors(repo)
        try:
            yield SimpleNamespace(
                admin=admin,
                anyone=service,
                person=person,
                public=public,
                private=private,
                charge=f"{public.path.name}:pay.py::charge",
            )
        finally:
            # Other tests issue tokens of the same names.
            service.cypher("MATCH (token:Token) DELETE token")


def test_tokens_are_hashed_and_revocable(team):
    issued = team.admin.ask("token/create", name="short-lived")
    holder = team.anyone.using(issued["token"])
    assert holder.ask("status")["revision"] == issued["revision"]
    assert issued["token"] not in str(team.admin.cypher("MATCH (token:Token) RETURN properties(token)"))
    team.admin.ask("token/revoke", name="short-lived")
    for caller in (holder, team.anyone):
        with pytest.raises(Unauthorized):
            caller.ask("status")


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("reader", set()),
        ("proposer", {"propose"}),
        ("ingester", {"index"}),
        ("reviewer", {"propose", "approve"}),
        ("admin", {"propose", "approve", "index", "tokens"}),
    ],
)
def test_each_role_may_do_only_its_part(team, role, allowed):
    caller = team.person(f"only-{role}", role)
    add = {"op": "add_claim", "kind": "lesson", "text": f"By {role}."}
    actions = {
        "propose": lambda: caller.propose(team.public, add),
        "approve": lambda: caller.ask("review/approve", id=team.admin.propose(team.public, add)["id"]),
        "index": lambda: caller.index(team.public),
        "tokens": lambda: caller.ask("token/list"),
    }
    done = set()
    for name, action in actions.items():
        try:
            action()
            done.add(name)
        except Forbidden:
            continue
    assert done == allowed
    assert caller.ask("resolve", id=team.charge)["name"] == "charge"


def test_an_agent_cannot_approve_and_its_retraction_only_proposes(team):
    with pytest.raises(BadInput, match="agent"):
        team.person("bad-bot", "reviewer", agent=True)
    bot = team.person("bot", "proposer", agent=True)
    for kind in ("lesson", "preference"):
        with pytest.raises(Forbidden, match="agent"):
            bot.claim(team.public, "Mine.", kind=kind)
    claim = team.admin.claim(team.public, "Stays.")
    assert bot.ask("retract", id=claim, reason="I doubt it")["state"] == "pending"
    assert bot.statement(claim)["status"] == "active"


def test_a_high_risk_change_needs_another_person(team):
    first, second = team.person("first", "reviewer"), team.person("second", "reviewer")
    same_person = team.person("first-laptop", "reviewer", user="first")
    root = first.claim(team.public, "A low-risk claim.")
    first.claim(team.public, "Rests on it.", derived_from=[root])
    pending = first.ask("retract", id=root, reason="wrong")
    assert (pending["state"], pending["risk"]) == ("pending", "high")
    for reviewer in (first, same_person):
        with pytest.raises(Forbidden, match="other than its proposer"):
            reviewer.ask("review/approve", id=pending["id"])
    applied = second.ask("review/approve", id=pending["id"])
    assert first.ask("undo", target=applied["revision"])["state"] == "pending"


def test_a_preference_is_seen_by_its_user_alone(team):
    owner, their_bot = team.person("owner", "proposer"), team.person("owners-bot", "reader", agent=True, user="owner")
    preference = owner.claim(team.public, "Prefers guard clauses.", kind="preference", about=[team.charge])
    assert [
        preference in each.recalled(team.public, team.charge, limit=100) for each in (owner, their_bot, team.admin)
    ] == [True, True, False]
    with pytest.raises(NotFound):
        team.admin.ask("history", id=preference)


def test_a_token_that_lacks_one_repo_finds_no_trace_of_it_on_any_route(team):
    admin, public, private = team.admin, team.public.path.name, team.private.path.name
    outsider = team.admin.ask("token/create", name="outsider", roles=["admin"], repos=[public])["token"]
    team.person(f"{SECRET_WORD}-team", "reader", repos=[private])
    team.anyone.using(outsider).ask("snapshot", name="outsiders-start")
    start = admin.ask("snapshot", name=f"{SECRET_WORD}-start")["revision"]

    open_claim = admin.claim(public, "Charge adds a fee.", about=[team.charge])
    open_concept = admin.concept(public, "Charge", mappings=[{"target": team.charge}])
    secret_symbol = f"{private}:{SECRET_WORD}.py::charge"
    hidden = [
        admin.claim(private, f"Charge adds a {SECRET_WORD} fee.", about=[secret_symbol]),
        admin.claim(
            public, f"Charge feeds {SECRET_WORD}.", about=[team.charge, secret_symbol], derived_from=[open_claim]
        ),
        admin.claim(private, f"No fee, says {SECRET_WORD}.", contradicts=[open_claim]),
        concept := admin.concept(private, "Charge", f"A {SECRET_WORD}.", confused_with=[open_concept]),
        admin.apply(public, {"op": "link", "source": open_concept, "verb": "DEPENDS_ON", "target": concept})["id"],
        admin.propose(
            private,
            {"op": "add_claim", "kind": "lesson", "text": SECRET_WORD, "about": [team.charge], "scope": private},
        )["id"],
        admin.ask("feedback", text=SECRET_WORD, about=[team.charge, secret_symbol])["id"],
    ]
    last = admin.ask("status")["revision"]
    head = team.private.git("rev-parse", "HEAD")
    secret_edge = edge_id("DEFINES", f"{private}:{SECRET_WORD}.py", secret_symbol)
    secret_ids = [*hidden, secret_symbol, secret_edge, f"{private}@{head}", f"{private}#Charge", head[:12]]
    open_run, secret_run = (admin.ask("run/open", each, goal="Bill less.")["id"] for each in (public, private))
    for each in (hidden[0], secret_symbol):
        for command in ("resolve", "impact", "history", "traverse"):
            admin.ask(command, id=each, run=open_run)
    hidden.append(secret_run)
    ids = [team.charge, open_claim, open_concept, "charge", *secret_ids]
    views = [
        {},
        {"repo": private},
        {"repo": private[:-1]},
        {"at": head},
        {"at": "v1"},
        {"at": "2030-01-01"},
        {"checkout": checkout_marks(team.private.path)},
    ]
    questions = [
        {"text": text, **view} for text in ("charge fee", f"charge {SECRET_WORD}", secret_symbol) for view in views
    ]
    source = [{"repo": repo, "reader": "x", "parse_format": PARSE_FORMAT} for repo in (private, "no-such-repo")]
    add = {"op": "add_claim", "kind": "lesson", "text": "Charge adds a fee."}
    report = [{"name": "r", "text": '<testsuite><testcase name="test_it"/></testsuite>'}]
    ticket = {"tracker": "github", "key": "1", "kind": "issue", "events": [{"kind": "closed", "commit": head}]}
    ranks = {"building": [], "validation": [[1, 1]]}
    candidate = {"change": {"kind": "budget", "symbols_per_file": 1}, "aim": "Any.", "proposer": "test"}
    scored = {"parent": "", "building": [], "validation": ["a"], "ranks": ranks}
    scored["entries"] = [{"candidate": candidate, "ranks": ranks}]
    bodies = {
        "status": [{}, {"repo": private}],
        "index/names": [{"checkout": checkout_marks(team.private.path)}],
        "retire": [{"repo": private}],
        "index/plan": [each | {"tree": [], "commits": [head]} for each in source],
        "index/blobs": [each | {"blobs": []} for each in source],
        "index/commits": [each | {"commits": []} for each in source],
        "index/blames": [each | {"blames": [{"sha": head}]} for each in source],
        "index": [each | {"commit": head, "tree": []} for each in source],
        "ingest": [{"files": report}, {"files": report, "repo": private}, {"files": report, "commit": head}],
        "ingest/tickets": [{"deliveries": [ticket], "repo": each} for each in (public, private, "no-such-repo")],
        "extract/briefing": [{"sentence": "charge fee", "repo": each} for each in (None, public, private)],
        "study": [
            *({"repo": each, "kinds": LEAD_KINDS, "limit": 100} for each in (public, private)),
            *({"repo": public, "only": [each]} for each in secret_ids),
            {"repo": public, "answers": [{"lead": f"fix-{head[:10]}", "nothing": "no"}]},
        ],
        "ingest/traces": [
            {"sightings": [{"traffic": {"kind": "http", "consumer": each, "name": "/"}}], "repo": scope}
            for each, scope in (
                (public, None),
                (public, public),
                (public, private),
                (private, None),
                (private, private),
            )
        ],
        "ingest/coverage": [
            {"repo": each, "contexts": [""], "sets": [[0]], "files": [{"path": "pay.py", "lines": [[1, 0]]}]}
            for each in (public, private)
        ],
        "ingest/sources": [
            {"repo": scope, "extractions": [{"name": f"{name}.py", "extractor": "any", "findings": [finding]}]}
            for scope, name in ((public, "pay"), (private, SECRET_WORD))
            for finding in ({"key": "k", "statement": {"kind": "constraint", "text": "So.", "about": [e]}} for e in ids)
        ],
        "ingest/documents": [
            {"repo": each, "documents": [{"name": "a.md", "text": "# Fees\nSee `charge()`."}]}
            for each in (public, private)
        ],
        "ingest/chats": [
            {"repo": each, "transcripts": [{"name": "chat", "turns": [{"said": "Never call `charge`."}]}]}
            for each in (public, private)
        ],
        "ingest/data/plan": [{"repo": each} for each in (public, private)],
        "ingest/data": [{"repo": each, "described": {"origins": []}} for each in (public, private)],
        "extract/code": [{"repo": each} for each in (public, private)],
        "tables": views,
        "joins": views,
        "check/sql": [each | {"sql": "select * from a join b on a.x = b.y"} for each in views],
        "contracts": views,
        "sync/cursor": [{"repo": each, "source": "github"} for each in (public, private, "no-such-repo")],
        "locate": questions,
        "browse": questions,
        "recall": [each | {"candidates": True} for each in questions],
        "resolve": [{"id": each, "depth": "evidence"} for each in ids],
        "traverse": [{"id": each, "hops": 5} for each in ids],
        "history": [{"id": each} for each in ids],
        "impact": [{"id": each, "hops": 5} for each in ids],
        "check": [
            {"diff": f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-def charge():\n+def bill():\n", "format": "text"}
            | view
            for path in ("pay.py", f"{SECRET_WORD}.py")
            for view in views
        ],
        "review/list": [{}, {"repo": private}],
        "review/overview": [{}, {"repo": public}, {"repo": private}],
        "review/decide": [{"ids": secret_ids, "decision": each, "reason": "no"} for each in ("approve", "reject")],
        "review/gaps": views,
        "review/rights": [{}, {"checkout": checkout_marks(team.private.path)}],
        **dict.fromkeys(("memory", "wiki", "skills"), views),
        "memory/task": [each | {"text": f"{each['text']} adds what, and when?"} for each in questions],
        "memory/file": [each | {"path": path} for each in views for path in ("pay.py", f"{SECRET_WORD}.py")],
        "mcp/call": [
            *({"name": "resolve", "arguments": {"id": each, "links": "callers"}} for each in ids),
            {"name": "browse", "arguments": {"text": "charge"}, "checkout": checkout_marks(team.private.path)},
            {"name": "browse", "arguments": {"text": "charge"}, "repo": private},
        ],
        "review/show": [{"id": each} for each in ids],
        "review/approve": [{"id": each} for each in secret_ids],
        "review/reject": [{"id": each, "reason": "no"} for each in secret_ids],
        "propose": [
            *(add | {"about": [each]} for each in ids),
            add | {"scope": private},
            add | {"scope": public, "conditions": [{"repo": private}]},
        ],
        "feedback": [{"text": "wrong", "about": [each]} for each in ids],
        "run/open": [{"repo": each, "goal": "Bill less."} for each in (None, private)],
        "run/note": [{"run": open_run, "failure": {"about": [each], "reason": "no"}} for each in ids],
        "run/close": [{"run": each} for each in (open_run, secret_run)],
        "run/show": [{"run": each} for each in (open_run, secret_run)],
        **{f"run/{each}": [{}, {"repo": private}] for each in ("list", "report", "propose")},
        "lessons/rule-out": [{"id": each, "observation": "no"} for each in ids],
        "evolve/state": [{"repo": each} for each in (public, private)],
        "evolve/recall": [{"repo": each} for each in (public, private)],
        "evolve/runs": [{"repo": each} for each in (public, private)],
        "evolve/judge": [scored | {"repo": each} for each in (public, private)],
        "snapshots": [{}],
        "diff": [{"old": 0}, {"old": start}, {"old": f"{SECRET_WORD}-start"}],
        "retract": [*({"id": each, "reason": "no"} for each in secret_ids), {"id": open_claim, "reason": "no"}],
        "undo": [
            {"target": each, "preview": True}
            for each in (*range(start, last + 1), "outsiders-start", f"{SECRET_WORD}-start")
        ],
        "snapshot": [{"name": f"{SECRET_WORD}-start"}],
        "erase": [{"text": f"a {SECRET_WORD} fee", "reason": "no"}],
        **{name: [{}] for name in ("export", "import", "verify")},
        "ontology/show": [{}],
        "doctor": [{}, {"checkout": checkout_marks(team.private.path), "reader": "another"}],
        "ontology/apply": [{"extension": {}}],
        "token/list": [{}],
        "token/create": [{"name": "wider"}, {"name": "wider", "repos": [private]}],
        "token/revoke": [{"name": f"{SECRET_WORD}-team"}],
    }
    traces = [private, SECRET_WORD, head[:7], *hidden]
    with httpx.Client(base_url=admin.url, headers={"Authorization": f"Bearer {outsider}"}, trust_env=False) as http:
        assert {
            path[4:] for path in http.get("/openapi.json").json()["paths"] if path.startswith("/v1/")
        } == bodies.keys()
        for command, body in ((command, body) for command, each in bodies.items() for body in each):
            reply = http.post(f"/v1/{command}", json=body)
            assert reply.status_code in (200, 400, 403, 404, 409), (command, body, reply.text)
            assert not [each for each in traces if each in reply.text and each not in json.dumps(body)], (
                command,
                body,
                reply.text,
            )
            if body.get("id") in secret_ids or body.get("repo") == private:
                # What exists and is hidden is answered as what does not exist.
                unknown = body | {key: body[key][:-2] + "00" for key in ("id", "repo") if key in body}
                assert http.post(f"/v1/{command}", json=unknown).status_code == reply.status_code, (command, body)
                assert reply.status_code != 200 or reply.json()["repos"] == [], (command, body)
            if reply.status_code == 200 and command in ("locate", "browse", "recall"):
                assert (
                    reply.json()["skipped_files"],
                    reply.json()["unresolved_calls"],
                    list(reply.json()["commits"]),
                ) == (0, 0, [public])

    # The outsider's retraction reached a dependant that it could not see, and all of it was there to be found.
    assert admin.statement(hidden[1])["status"] == "needs_review"
    assert set(hidden[:2]) <= {
        node["id"] for node in admin.ask("traverse", id=team.charge, hops=5, max_nodes=500)["nodes"]
    }
