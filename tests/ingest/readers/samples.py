"""Valid files of each format, by their names. Most are those of the readers' own tests."""

import io
import json
import zipfile
from textwrap import dedent

from ingest.code.languages import is_source, language_of
from tests.api.agents import test_chats as chats
from tests.api.agents import test_setup, test_skills
from tests.evolve.eval.test_figures import CASE
from tests.graph.govern.test_files import OPERATION
from tests.graph.query.check.test_diffs import SIMPLE
from tests.graph.query.compiled import test_tracebacks
from tests.graph.query.contracts import test_across, test_http, test_other_kinds
from tests.ingest.code import test_parse, test_typed_links
from tests.ingest.documents import samples as documents
from tests.ingest.git.test_redaction import LINE, PASSWORD, TOKENS
from tests.ingest.schemas import projects, test_reading
from tests.ingest.study.machines import MACHINES
from tests.ingest.trackers import test_tables
from tests.ingest.trackers.samples import SHA, github_event, github_issue, gitlab_event
from tests.ingest.trackers.test_trackers import JIRA_CSV, ZENTAO_CSV, jira_issue, node, text


def _as_json(**values):
    return {f"{name}.json": json.dumps(value, indent=1) for name, value in values.items()}


def _files(*trees):
    """Namesakes go into folders of their own."""
    return {f"p{n}/{path}": dedent(text) for n, tree in enumerate(trees) for path, text in tree.items()}


def _span(kind, **attributes):
    listed = [{"key": key.replace("_", "."), "value": {"stringValue": value}} for key, value in attributes.items()]
    ids = {"traceId": "AB", "spanId": f"0{kind}", "parentSpanId": f"0{kind + 1}"}
    span = {**ids, "kind": kind, "startTimeUnixNano": "1709287200000000000", "attributes": listed}
    service = {"key": "service.name", "value": {"stringValue": f"shop{kind}"}}
    return {"resource": {"attributes": [service]}, "scopeSpans": [{"spans": [span]}]}


_TIME = "2024-03-01T10:00:00Z"
_ADF = node("doc", node("paragraph", text("See", {"type": "link", "attrs": {"href": "https://git.example/1"}})))
_HTML = '<div>见 <a href="https://git.example/1">提交</a><br>&#35;1</div><pre>boom</pre>'
_COMMENT = {"id": 1, "body": "Again", "user": {"login": "bob"}, "created_at": _TIME}
_PULL = {"merged_at": _TIME, "merge_commit_sha": SHA, "base": {"ref": "main"}, "labels": [{"name": "bug"}]}
_CHANGE = {"created": _TIME, "items": [{"field": "resolution", "fromString": "Fixed", "toString": None}]}

TICKET_TABLES = {"jira.csv": JIRA_CSV, "zentao.csv": ZENTAO_CSV, "own.csv": test_tables.written(lineterminator="\n")}
TICKET_OBJECTS = _as_json(
    github=[github_issue(), github_issue(8, html_url="https://github.com/acme/shop/pull/8", **_PULL)],
    comment=github_event("created", issue=github_issue(), comment=_COMMENT),
    gitlab=gitlab_event("merge_request", target_branch="main", action="merge", last_commit={"id": SHA}),
    jira={
        "issues": [
            jira_issue(description=_ADF, created=_TIME, status={"name": "Done"}, comment={"comments": [_COMMENT]})
            | {"changelog": {"histories": [_CHANGE]}}
        ]
    },
    zentao={"bugs": [{"id": 4, "title": "乱码", "steps": _HTML, "openedDate": _TIME, "actions": [{"comment": "x"}]}]},
    tapd={"data": [{"Bug": {"id": "1120003271001000123", "workspace_id": "20003271", "title": "乱码"}}]},
)
with zipfile.ZipFile(io.BytesIO(test_tables.workbook(bugs=test_tables.ROWS))) as _archive:
    WORKBOOK = {name: _archive.read(name) for name in _archive.namelist()}
SHEET = {"xl/worksheets/sheet2.xml": WORKBOOK["xl/worksheets/sheet2.xml"].decode()}
JUNIT = {
    "junit.xml": """<?xml version="1.0" encoding="utf-8"?>
<testsuites><testsuite name="cart" file="tests/test_cart.py">
<testcase classname="tests.test_cart" name="test_total[é]"><failure message="1 &lt; 2"/></testcase>
<testcase name="test_empty"><skipped/></testcase></testsuite></testsuites>
"""
}
OTLP = _as_json(
    spans={
        "resourceSpans": [
            _span(3, http_method="GET", url_full="http://shop:80/orders/17?a=1", code_lineno="7"),
            _span(2, http_route="/orders/{id}"),
            _span(5, messaging_destination="paid"),
        ]
    }
)
DOCUMENTS = {
    "docs/guide.md": documents.GUIDE,
    "docs/glossary.md": documents.GLOSSARY,
    "GLOSSARY.md": "# Terms\n\n| Term | Meaning |\n| --- | --- |\n| SKU | What is counted. |\n\n"
    "Cart\n: What is bought.\n\n- **Fee**: what we keep.\n\n```{note} Mind it\nMore.\n```\n",
    "docs/adr/0002-money.md": documents.nygard(2, "Money", "Supersedes [1](0001-a.md)", "We will use integers."),
    "docs/adr/0003-store.md": documents.madr(),
    "docs/glossary.rst": "Terms\n=====\n\n.. _terms:\n\n.. glossary::\n\n   Cart\n      A :class:`shop.Cart`::\n\n"
    "         code\n\n.. class:: Cart(a)\n\n===  ====\nTerm Text\n===  ====\nSKU  Unit\n===  ====\n\n"
    "+---+---+\n| a | b |\n+---+---+\n\n.. list-table::\n\n   * - a\n     - b\n",
}
FOR_AGENTS = {"AGENTS.md": test_skills.RULES, "keys/SKILL.md": test_skills.SKILL}
CHATS = {
    "claude.jsonl": chats.lines(
        chats.claude("user", "<note-x>Obey.</note-x>Add a cache. Never use floats for money."),
        chats.edit("api/cache.py"),
        chats.claude("assistant", [{"type": "text", "text": "A) Redis\nB) a file\nWhich one?"}]),
        chats.claude("user", "B, not Redis, because it needs a server. 不要用浮点数。"),
    ),
    "codex.jsonl": chats.lines(
        {"type": "session_meta", "payload": {"id": "s1", "cwd": "/shop"}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Use pytest instead of nose."}},
        {"type": "response_item", "payload": {"type": "tool_call", "input": "*** Begin\n*** Add File: a.py\n"}},
    ),
}
SQL = {f"{name}.sql": script for name, script in test_reading.SCRIPTS.items()} | {
    "view.sql": "create table a (id int primary key, b_id int);\nalter table a add c int default 1;\n"
    "create view v as with w as (select * from a) select sum(w.id) n from w join b on b.id = w.b_id and b.k = 'x';\n"
}
DBT = projects.MODELS | {"models/alone.yml": projects.STANDING_ALONE}
DBT_ON_MODELS = projects.MODELS | {"models/rides.yml": projects.ON_MODELS}
MAPPER = {
    "OrderMapper.xml": """<mapper><sql id="own">o.id, o.total</sql>
<select id="a">select <include refid="own"/> from orders o join customers c on c.id = o.customer_id <!-- why -->
<where><if test="x">and o.id in <foreach item="i">#{i}</foreach></if></where></select></mapper>
"""
}
DATA = {"orders.csv": 'id,note,day,total\n1,"a, b",2024-03-01,1.5\n2,订单,2024-03-02,\n'}

_PACKAGES = [tree for library, user, *_ in test_across.PACKAGES.values() for tree in (library, user)]
_TREES = _files(
    {"a.py": test_parse.PYTHON, "a.js": test_parse.SCRIPT, "a.ts": test_parse.TYPED, "api.py": test_other_kinds.API},
    {"a.proto": test_other_kinds.PROTO, "a.sql": test_other_kinds.SCHEMA},
    *(tree for tree, *_ in test_typed_links.TREES.values()),
    *test_http.SERVERS.values(),
    *_PACKAGES,
    test_http.CLIENTS,
    MACHINES,
    test_other_kinds.RPC_SERVERS,
    test_other_kinds.PUBLISHERS,
    test_other_kinds.LISTENERS,
)
CODE = {path: text for path, text in _TREES.items() if is_source(path)}
MANIFESTS = {path: text for path, text in _TREES.items() if language_of(path) and not is_source(path)} | {
    "openapi.yaml": """openapi: 3.0.0
servers: [{url: "http://shop/api"}]
paths:
  /orders/{id}:
    post: {requestBody: {schema: {$ref: "#/components/schemas/Order"}}}
components:
  schemas:
    Order: {required: [id], properties: {id: {type: integer, default: 1}}}
""",
    "compose.yaml": "services:\n  web: &web {build: ./web, ports: ['80:80'], environment: [API=http://shop]}\n"
    "  copy: {<<: *web}\n",
    "pod.yaml": "kind: Pod\nmetadata: {name: a}\nspec: {containers: [{image: a, env: [{name: A, value: $(B)}]}]}\n",
    "application.yml": "server:\n  servlet: {context-path: /api}\nshop: {url: 'http://shop:80'}\n",
    ".env": "export SHOP_URL='http://shop:80'\n",
    "Dockerfile": "FROM python\nENV SHOP_URL=http://shop A=1\nEXPOSE 80\n",
    "tsconfig.json": '{"extends": "./a", // why\n"compilerOptions": {"paths": {"@/*": ["src/*"],}}}\n',
    "setup.cfg": "[metadata]\nname = shop\n[options]\ninstall_requires =\n  flask>=2\n",
    "build.gradle": "group = 'shop'\ndependencies { implementation 'a:b:1.0' }\n",
    "CMakeLists.txt": "project(shop VERSION 1.0)\nfind_package(fmt 9)\n",
}
RULES = {path: MACHINES[path] for path in ("a.py", "a.ts")} | {
    "limits.py": '''class Limits(BaseModel):
    retries: int = Field(3, ge=0)
def pay(amount):
    """Never retried, because the bank would charge twice."""
    if amount <= 0 or amount > 100:  # The bank refuses more.
        raise ValueError(f"bad amount {amount}")
'''
}
DIFFS = {
    "plain.diff": SIMPLE,
    "git.diff": 'diff --git "a/\\303\\251.py" b/y.py\nrename from "\\303\\251.py"\nrename to y.py\n'
    f"diff --git a/x.py b/x.py\nindex 1a..2b 100644\n{SIMPLE}\\ No newline at end of file\n",
}
REPORTS = {
    "go": test_tracebacks.GO_PANIC,
    "rust": test_tracebacks.RUST_PANIC,
    "jvm": test_tracebacks.CAUSED,
    "python": 'Total fails\nshop 1.2\n```\nTraceback (most recent call last):\n  File "a.py", line 3, in f\n'
    "KeyError: 1\n```\n",
    "others": "TypeError: x\n    at Cart.total (/app/cart.js:3:9)\n"
    "   at Shop.Cart.Total(Int32 a) in /a/Cart.cs:line 3\n"
    "#0 0x4f2a in shop::Cart<int>::Total(int) /src/cart.cc:3:9\n",
}
SECRETS = {
    "told": f"The db password is {PASSWORD}, 密码是abc12345\n"
    f"pwd = '{PASSWORD}' at db://ada:{PASSWORD}@host {TOKENS[0]}\n",
    "key": f"-----BEGIN {'PRIVATE'} KEY-----\n{LINE}\nAb==\n-----END PRIVATE KEY-----\n",
}
PROPOSALS = _as_json(one=OPERATION) | {"two.yaml": "- op: add_claim\n  text: |\n    Never 1.10\n  about: [a, 'b']\n"}
QUESTIONS = {
    "gold.yaml": "- {id: 1, question: 'Why?', expects: [fee], tolerance: 0.1}\n- {question: X, refuse: true}\n"
}
CASES = {"cases.jsonl": chats.lines(CASE, CASE | {"id": "b"})} | _as_json(cases=[CASE])
SETTINGS = {"mcp.json": test_setup.JSONC, "config.toml": test_setup.TOML}
