"""Through the service. Hosts and packages take their repo's name, since all tests share one store."""

import json

import pytest

from graph.errors import BadInput
from graph.model.access import SERVICE, Caller
from graph.model.contracts import ContractsRequest
from graph.model.impact import ImpactRequest
from graph.model.reads import ResolveRequest

SERVER = """
class Order(BaseModel):
    count: int = 1
    note: str

def price(order): ...

@app.post("/orders/{id}")
def add(order: Order):
    return price(order)

@app.get("/orders/{id}/bill")
def bill(): ...
"""
CLIENT = """
interface Order { count: %s; note: string }
export function send(order: Order) {
  return fetch(`http://%s/orders/${order}`, { method: 'POST' })
}
export function click() { send() }
"""


def local(entity_id):
    return entity_id.partition(":")[2]


@pytest.fixture
def pair(lore, new_repo):
    """The consumer is indexed first."""
    web, shop = new_repo(), new_repo()
    web.commit({"api.ts": CLIENT % ("string", shop.path.name)})
    shop.commit({"app.py": SERVER})
    web.revision = lore.index(web).revision
    shop.result = lore.index(shop)
    return web, shop


def test_a_link_is_listed_walked_and_followed_by_impact(lore, pair):
    web, shop = pair
    (link,) = lore.ask("contracts", web)["links"]
    assert (link["kind"], link["operation"], link["confidence"]) == ("http", "POST /orders/{id}", "certain")
    sides = [[link[side][key] for key in ("repo", "path", "line")] for side in ("consumer", "provider")]
    assert sides == [[web.path.name, "api.ts", 4], [shop.path.name, "app.py", 8]]
    walk = lore.ask("traverse", web, id="send", via="CONSUMES,PROVIDES", hops=2)
    assert {link["contract"], link["provider"]["id"]} <= {each["id"] for each in walk["nodes"]}
    answer = lore.ask("impact", shop, id="price")
    assert [(local(each["id"]), each["hops"]) for each in answer["reached"]] == [
        ("app.py::add", 1),
        ("api.ts::send", 2),
        ("api.ts::click", 3),
    ]
    assert [each["reason"] for each in answer["consumers"]] == ["consumes POST /orders/{id}"]
    assert "api.ts::Order.count" in lore.text("impact", shop, id="Order.count")
    assert "api.ts::send" in lore.text("impact", shop, id=link["contract"])
    assert lore.ask("browse", shop, text="orders bill", kind="contract")["items"][0]["name"] == "GET /orders/{id}/bill"
    assert "Provided by" in lore.text("resolve", id=link["contract"])
    assert "POST /orders/{id}" in lore.cli("contracts", cwd=web.path).stdout


def test_a_link_holds_only_at_the_times_and_for_the_readers_that_have_both_sides(lore, pair):
    web, shop = pair
    assert lore.ask("contracts", web, known_at=web.revision)["links"] == []
    service, name = lore.service, shop.path.name
    reader = Caller("reader", "reader", roles=frozenset({"reader"}), repos=frozenset({name}))
    for ask, request in (
        (service.contracts, ContractsRequest(repo=name)),
        (service.impact, ImpactRequest(repo=name, id="price")),
        (service.resolve, ResolveRequest(repo=name, id="Order.count")),
    ):
        assert web.path.name in ask(SERVICE, request).model_dump_json()
        assert web.path.name not in ask(reader, request).model_dump_json()
    before = shop.git("rev-parse", "HEAD")
    shop.commit({"app.py": SERVER.replace("post", "put")})
    lore.index(shop)
    assert [each["reason"] for each in lore.ask("contracts", web)["unlinked"]] == [
        f"{shop.path.name} has no such route"
    ]
    assert len(lore.ask("contracts", shop, at=before)["links"]) == 1


def test_a_differing_field_awaits_review_until_the_sides_agree(lore, pair):
    web, shop = pair
    (mismatch,) = lore.ask("contracts", shop)["mismatches"]

    def is_queued():
        return mismatch["claim"] in json.dumps(lore.ask("review/list", shop, limit=1000))

    assert (mismatch["aspect"], is_queued()) == ("type", True)
    assert shop.result.notes == ["fields that differ across a contract: 1; see `lorebase review list`"]
    (lead,) = lore.ask("study", web, kinds=["contract"], limit=1)["leads"]
    found, *sides = lead["passages"]
    assert mismatch["text"] in found["text"] and {each["title"].split()[0] for each in sides} == {
        "consumer",
        "provider",
    }
    assert lore.index(shop).notes == []
    for kind, is_due in (("number", False), ("string", True)):
        web.commit({"api.ts": CLIENT % (kind, shop.path.name)})
        lore.index(web)
        assert is_queued() is is_due
    lore.ask("review/reject", id=mismatch["claim"], reason="It is parsed.")
    web.commit({"README": "a"})
    lore.index(web)
    assert not is_queued()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("C.java", '@RequestMapping("/orders")\nclass C {\n\n  @PostMapping("/{id}")\n  void add() {}\n}\n'),
        ("a.js", "const r = Router()\nfunction add() {}\nr.post('/:id', add)\n\napp.use('/orders', r)\n"),
    ],
)
def test_a_diff_that_changes_a_prefix_possibly_reaches_the_callers_of_its_routes(lore, new_repo, path, text):
    web, shop = new_repo(), new_repo()
    web.commit({"api.ts": CLIENT % ("number", shop.path.name)})
    shop.commit({path: text})
    for repo in (web, shop):
        lore.index(repo)
    (shop.path / path).write_text(text.replace("/orders", "/v2"))
    consumers = lore.ask("impact", shop, diff=shop.git("diff") + "\n")["consumers"]
    assert [(local(each["id"]), each["confidence"]) for each in consumers] == [("api.ts::send", "possible")]


def test_a_deployment_that_cannot_be_read_is_named(lore, repo):
    repo.commit({"compose.yml": "services:\n\tweb: [", "app.py": SERVER})
    lore.index(repo)
    assert f"could not be read in full: {repo.path.name}:compose.yml" in lore.text("contracts", repo)


def trace(consumer, provider, method, route):
    def resource(service, **span):
        named = {"attributes": [{"key": "service.name", "value": {"stringValue": service}}]}
        span = {"traceId": "AB" * 16, "startTimeUnixNano": "1700000000000000000", **span}
        return {"resource": named, "scopeSpans": [{"spans": [span]}]}

    told = [{"key": key, "value": {"stringValue": value}} for key, value in (("http.method", method), route)]
    server = resource(provider, spanId="02", parentSpanId="0A", kind="2", attributes=told)
    return json.dumps({"resourceSpans": [resource(consumer, spanId="0a", kind=3), server]})


def test_traces_mark_a_link_and_add_one_that_the_code_does_not_show(lore, pair, tmp_path):
    web, shop = (each.path.name for each in pair)
    lines = [
        trace(web, shop, "POST", ("http.route", "/orders/{id}")),
        trace(web, shop, "GET", ("http.target", "/orders/17/bill?user=ada")).replace("AB", "CD"),
    ]
    (file := tmp_path / "spans.jsonl").write_text("\n".join(lines), encoding="utf-16")
    first = json.loads(lore.cli("ingest", file, "--json", cwd=tmp_path).stdout)
    links = lore.ask("contracts", web)["links"]
    assert (first["read"], [(each["operation"], each["observed"], each["basis"]) for each in links]) == (
        4,
        [("GET /orders/{id}/bill", True, "a trace"), ("POST /orders/{id}", True, f"the host {shop}")],
    )
    assert [each["observed"] for each in lore.ask("traverse", web, id="send", via="CONSUMES")["edges"]] == [True, False]
    assert lore.ask("ingest", files=[{"name": "a", "text": "\n".join(lines)}])["revision"] == first["revision"]
    assert not any(each["observed"] for each in lore.ask("contracts", web, known_at=first["revision"] - 1)["links"])
    lore.ask("undo", target=first["revision"])
    lore.ask("ingest", files=[{"name": "a", "text": "\n".join(lines)}])
    assert [each["observed"] for each in lore.ask("contracts", web)["links"]] == [False]
    with pytest.raises(BadInput, match="not OTLP JSON from line 1"):
        lore.ask("ingest", files=[{"name": "a", "text": lines[0][:-9]}])


# The library, its user, the range, and the method that `f` reaches. NAME is the package's.
PACKAGES = {
    "pypi": (
        {
            "pyproject.toml": '[project]\nname = "NAME"\nversion = "1.4"',
            "src/NAME/__init__.py": "from .money import *",
            "src/NAME/money.py": "class Sum:\n def add(self): ...\nclass Money(Sum): ...\ndef zero() -> Money: ...",
        },
        {"requirements.txt": "NAME>=1.2", "a.py": "from NAME import zero\ndef f(): zero().add()"},
        ">=1.2",
        "src/NAME/money.py::Sum.add",
    ),
    "npm": (
        {
            "package.json": '{"name": "@a/NAME", "version": "1.4.0", "main": "dist/index.js"}',
            "src/index.ts": "export { Cash as Money } from './money'",
            "src/money.ts": "export class Cash { add() {} }",
        },
        {
            "package.json": '{"dependencies": {"@a/NAME": "^1.2.0"}}',
            "a.ts": "import { Money } from '@a/NAME'\nfunction f(m: Money) { m.add() }",
        },
        "^1.2.0",
        "src/money.ts::Cash.add",
    ),
    "go": (
        {
            "go.mod": "module x.io/NAME",
            "money/a.go": "package money\ntype Money struct{}\nfunc Zero() *Money { return nil }",
            "money/b.go": "package money\nfunc (m *Money) Add() {}",
        },
        {
            "go.mod": "module a\nrequire (\n\tx.io/NAME v1.2.0\n)",
            "a.go": 'package a\nimport "x.io/NAME/money"\nfunc f() { money.Zero().Add() }',
        },
        "v1.2.0",
        "money/b.go::Money.Add",
    ),
    "cargo": (
        {
            "Cargo.toml": '[package]\nname = "NAME"\nversion = "1.4.0"',
            "src/lib.rs": "pub mod money;",
            "src/money.rs": "pub struct Money;\nimpl Money { pub fn add(&self) {} }",
        },
        {
            "Cargo.toml": '[dependencies]\nNAME = "1.2"',
            "src/lib.rs": "use NAME::money::Money;\nfn f(m: Money) { m.add(); }",
        },
        "1.2",
        "src/money.rs::Money.add",
    ),
    "maven": (
        {
            "pom.xml": "<project><groupId>a</groupId><artifactId>NAME</artifactId><version>1.4</version></project>",
            "src/Money.java": "package a.NAME; public class Money { public void add(int a) {} }",
        },
        {
            "build.gradle": "dependencies { api 'a:NAME:1.4' }",
            "A.java": "import a.NAME.*; class A { void f(Money m) { m.add(1); } }",
        },
        "1.4",
        "src/Money.java::Money.add",
    ),
    "nuget": (
        {"src/NAME.csproj": "<Project/>", "src/Money.cs": "namespace Lib.Cash; class Money { void Add() {} }"},
        {
            "A.csproj": '<Project><ItemGroup><PackageReference Include="NAME" Version="1.2"/></ItemGroup></Project>',
            "A.cs": "using Lib.Cash; class A { void f(Money m) { m.Add(); } }",
        },
        "1.2",
        "src/Money.cs::Money.Add",
    ),
    "cmake": (
        {
            "CMakeLists.txt": "project(NAME VERSION 1.4)",
            "include/lib/m.h": "int add(int a);",
            "m.c": "int add(int a) {}",
        },
        {"CMakeLists.txt": "find_package(NAME 1.2)", "a.c": "#include <lib/m.h>\nvoid f() { add(1); }"},
        "1.2",
        "m.c::add",
    ),
}


def publish(lore, new_repo, library, user):
    repos = new_repo(), new_repo()
    for repo, files in zip(repos, (library, user), strict=True):
        repo.commit(
            {
                path.replace("NAME", repos[0].path.name): text.replace("NAME", repos[0].path.name)
                for path, text in files.items()
            }
        )
    for repo in reversed(repos):
        lore.index(repo)
    return repos


@pytest.mark.parametrize("ecosystem", PACKAGES)
def test_a_call_into_a_package_that_another_repo_publishes_is_followed(lore, new_repo, ecosystem):
    *trees, wanted, method = PACKAGES[ecosystem]
    library, user = publish(lore, new_repo, *trees)
    name = library.path.name
    (consumer,) = lore.ask("impact", library, id=f"{name}:{method.replace('NAME', name)}")["consumers"]
    assert (consumer["id"].partition(":")[0], consumer["id"][-1], consumer["confidence"]) == (
        user.path.name,
        "f",
        "certain",
    )
    (package,) = lore.ask("contracts", user)["packages"]
    assert (package["provider"], package["range"]) == (name, wanted)
    file = consumer["id"].partition("::")[0]
    imports = lore.ask("traverse", user, id=file, via="IMPORTS", direction="out")["edges"]
    assert {(each["target"].partition(":")[0], each["by"].rpartition(" ")[2]) for each in imports} == {(name, wanted)}


def test_a_version_outside_the_range_makes_the_edge_only_possible(lore, new_repo):
    library, user, *_ = PACKAGES["pypi"]
    library, user = publish(lore, new_repo, library, user | {"requirements.txt": "NAME<1"})
    assert [each["confidence"] for each in lore.ask("impact", library, id="Sum.add")["consumers"]] == ["possible"]
    assert "which is outside that range" in lore.text("contracts", user)


def test_callers_of_an_interface_are_possible_callers_of_its_implementation(lore, repo):
    repo.commit(
        {
            "a/a.go": "package a\ntype Store interface { Save(n int) }\nfunc Near(s Store) { s.Save(1) }",
            "a/disk.go": "package a\ntype Disk struct{}\nfunc (Disk) Save(n int) {}\nfunc Direct(d Disk) { d.Save(1) }",
            "b/b.go": 'package b\nimport "m/a"\nfunc Far(s a.Store) { s.Save(1) }',
            "go.mod": "module m",
        }
    )
    lore.index(repo)
    callers = lore.ask("resolve", repo, id="Disk.Save")["possible_callers"]
    assert [local(each["id"]) for each in callers] == ["a/a.go::Near", "b/b.go::Far"]
    answer = lore.ask("impact", repo, id="Disk.Save")
    assert [[local(each["id"]) for each in answer[name]] for name in ("reached", "possible")] == [
        ["a/disk.go::Direct"],
        ["a/a.go::Near", "b/b.go::Far"],
    ]
