import pytest

from tests.graph.query.contracts.systems import ends, joined, system

CALLER = {"a.py": 'import requests\ndef f(n): requests.post(f"http://shop:80/api/carts/{n}/items?x=1")'}
SERVERS = {
    "flask": {
        "carts.py": """
            from flask import Blueprint
            bp = Blueprint("c", __name__, url_prefix="/api/carts")
            @bp.route("/<int:id>/items", methods=["POST"])
            def add(id): ..."""
    },
    "fastapi": {
        "carts.py": """
            from fastapi import APIRouter
            router = APIRouter(prefix="/carts")
            @router.post("/{id}/items")
            def add(id): ...""",
        "main.py": """
            import carts
            from fastapi import FastAPI
            BASE = "/api"
            app = FastAPI()
            app.include_router(carts.router, prefix=BASE)""",
    },
    "django": {
        "site/urls.py": (
            'from django.urls import *\nfrom django.urls import path\nu = [path("api/", include("c.urls"))]'
        ),
        "c/__init__.py": "",
        "c/views.py": "def add(request): ...",
        "c/urls.py": (
            'from django.urls import path\nfrom . import views\nu = [path("carts/<int:id>/items/", views.add)]'
        ),
        "pyproject.toml": "",
    },
    "express": {
        "carts.js": """
            const router = require('express').Router()
            function add(req, res) {}
            router.route('/:id/items').get(list).post(add)
            module.exports = router""",
        "app.js": (
            "const express = require('express'); const app = express()\napp.use('/api/carts', require('./carts'))"
        ),
    },
    "express modules": {
        "carts.ts": (
            "import { Router } from 'express'\nconst r = Router()\n"
            "r.post('/:id/items', auth, () => {})\nexport default r"
        ),
        "app.ts": (
            "import express from 'express'\nimport carts from './carts'\n"
            "const app = express()\napp.use('/api/carts', carts)"
        ),
    },
    "fastify": {
        "a.js": """
            async function carts(fastify) { fastify.route({ method: 'POST', url: '/:id/items', handler }) }
            app.register(carts, { prefix: '/api/carts' })"""
    },
    "nest": {
        "c.ts": "@Controller('carts')\nexport class C {\n @Post(':id/items')\n add() {} }",
        "main.ts": "app.setGlobalPrefix('api')",
    },
    "next": {"app/(shop)/api/carts/[id]/items/route.ts": "export async function POST() {}", "package.json": "{}"},
    "net/http": {"a.go": 'package a\nfunc add() {}\nfunc f() { http.HandleFunc("POST /api/carts/{id}/items", add) }'},
    "gin": {
        "a.go": 'package a\nfunc main() { r := gin.Default(); v1 := r.Group("/api"); register(v1.Group("/carts")) }',
        "b.go": 'package a\nfunc add() {}\nfunc register(g *gin.RouterGroup) { g.POST("/:id/items", add) }',
    },
    "chi": {
        "a.go": """package a
            func main() { r := chi.NewRouter(); r.Mount("/api", all()) }
            func all() http.Handler {
                r := chi.NewRouter()
                r.Route("/carts", func(r chi.Router) { r.With(auth).Post("/{id}/items", h.Add) })
                return r
            }"""
    },
    "gorilla": {
        "a.go": """package a
            func main() {
                s := mux.NewRouter().PathPrefix("/api").Subrouter()
                s.HandleFunc("/carts/{id:[0-9]+}/items", add).Methods(http.MethodPost)
            }"""
    },
    "spring": {
        "C.java": """@RestController @RequestMapping(C.BASE) class C {
            static final String BASE = "/carts";
            @PostMapping({"/{id}/items"}) void add() {} }""",
        "application.yml": "server:\n  servlet:\n    context-path: /api",
    },
    "jax-rs": {"C.java": '@Path("api/carts") class C { @POST @Path("{id}/items") void add() {} }'},
    "asp.net": {
        "C.cs": '[Route("api/[controller]")] class CartsController { [HttpPost("{id:int}/items")] void Add() {} }'
    },
    "minimal api": {
        "P.cs": 'var app = b.Build();\nvar g = app.MapGroup("api/carts");\ng.MapPost("{id}/items", () => 1);'
    },
    "axum": {
        "main.rs": """fn add() {}
            fn carts() -> Router { Router::new().route("/:id/items", get(list).post(add)) }
            fn main() { let app = Router::new().nest("/api/carts", carts()); }"""
    },
    "actix": {
        "main.rs": """#[post("/{id}/items")]\nasync fn add() {}
            fn main() { App::new().service(web::scope("/api/carts").service(add)); }"""
    },
    "httplib": {
        "a.cc": 'int main() { httplib::Server svr; svr.Post("/api/carts/:id/items", [](auto& q, auto& r) {}); }'
    },
    "openapi": {
        "openapi.yaml": "openapi: 3.0.0\nservers: [{url: 'https://x/api'}]\npaths:\n  /carts/{id}/items:\n    post: {}"
    },
}
SHOP = SERVERS["flask"]
CLIENTS = {
    "a.py": 'import httpx\nc = httpx.Client(base_url="http://shop/api")\ndef f(n): c.post("/carts/%s/items" % n)',
    "c.py": 'from urllib.request import urlopen\nurlopen("http://shop/api/carts/1/items", data=b"")',
    "d.py": 'import requests\ndef f(m): requests.request(m, "http://shop/api/carts/1/items")',
    "b.py": """
        import os, requests
        class Shop:
            def __init__(self, base): self.base = base
            def _send(self, method, path): return requests.request(method, self.base + path)
            def add(self, n): return self._send("POST", "/api/carts/{}/items".format(n))
        shop = Shop(os.environ.get("SHOP_URL", "http://shop"))""",
    "a.js": (
        "const B = process.env.SHOP || 'http://shop'\n"
        "const f = n => fetch(`${B}/api/carts/${n}/items`, { method: 'POST' })"
    ),
    "a.ts": """
        import axios from 'axios'
        const api = axios.create({ baseURL: 'http://shop/api' })
        export function f(n: number) {
            let url: string = '/carts/' + n; url += '/items'; return api.post<A>(url, {}) }""",
    "a.go": """package a
        func f(ctx context.Context, n int) {
            url := fmt.Sprintf("http://%s/api/carts/%d/items", "shop:80", n)
            req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
        }""",
    "b.go": """package a
        type Client struct { base string }
        func NewClient(base string) *Client { return &Client{base: base} }
        func (c *Client) Add(n string) { http.Post(c.base+"/api/carts/"+n+"/items", "a/b", nil) }
        var shop = NewClient("http://shop")
        func main() { NewClient("http://shop") }""",
    "A.java": """class A { @Value("${shop.url:http://shop}") String base; RestTemplate rest;
        void f() { rest.postForObject(base + "/api/carts/{id}/items", 1, A.class); } }""",
    "B.java": '@FeignClient(name = "shop", path = "/api") interface B { @PostMapping("/carts/{id}/items") void f(); }',
    "C.java": """class C { WebClient web = WebClient.create("http://shop");
        void f() { web.post().uri("/api/carts/{id}/items", 1).retrieve(); } }""",
    "D.java": """class D { void f(int n) {
        HttpRequest.newBuilder().uri(URI.create("http://shop/api/carts/" + n + "/items")).POST(b).build(); } }""",
    "A.cs": """class A { HttpClient c = new HttpClient { BaseAddress = new Uri("http://shop/") };
        void F(int n) { c.PostAsJsonAsync($"api/carts/{n}/items", 1); } }""",
    "a.rs": 'fn f(n: u8) { let url = format!("{}/api/carts/{n}/items", "http://shop"); client.post(&url).send(); }',
    "a.cc": 'void f(std::string n) { cpr::Post(cpr::Url{"http://shop/api/carts/" + n + "/items"}); }',
}


@pytest.mark.parametrize("framework", SERVERS)
def test_a_route_is_found_under_its_prefixes(framework):
    assert joined(web=CALLER, shop=SERVERS[framework]) == ["web > shop: POST /api/carts/{id}/items"]


@pytest.mark.parametrize("path", CLIENTS)
def test_a_built_url_reaches_its_route(path):
    assert joined(web={path: CLIENTS[path]}, shop=SHOP) == ["web > shop: POST /api/carts/{id}/items"]


@pytest.mark.parametrize(
    "text",
    [
        'cache.get("/carts/1")',
        'request.cookies.get("a/b")',
        'log.info("http://shop/carts")',
        '# requests.get("http://shop/carts")',
        'from unittest import mock\n@mock.patch("a.b")\ndef f(): ...',
        'routes = {}\nroutes.get("/carts", None)',
    ],
)
def test_what_only_looks_like_http_is_no_end(text):
    assert ends({"a.py": text}, "consumes") == ends({"a.py": text}, "provides") == []


def test_tests_and_vendored_code_have_no_ends():
    assert ends({"tests/a.py": CALLER["a.py"], "vendor/a.py": CALLER["a.py"]}, "consumes") == []


def server(*routes):
    return {"a.py": "\n".join(f'@app.get("{each}")\ndef f{n}(): ...' for n, each in enumerate(routes))}


def caller(url):
    return {"a.py": f"import os, requests\ndef f(n, c): requests.get({url})"}


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ('"http://one/items/new"', ["web > one: GET /items/new"]),
        ('f"http://one/items/{n}"', ["web > one: GET /items/{id}"]),
        ('"http://two.prod.svc.cluster.local/items/3"', ["web > two: GET /items/{id}"]),
        ('c.two_url + "/items/3"', ["web > two: GET /items/{id}?"]),
        ('c.base + "/only"', ["web > two: GET /only?"]),
        ('"/api/two/only"', ["web > two: GET /only?"]),
        ('c.base + "/items/3"', []),
        ('"http://one/only"', []),
        ('"http://three/only"', []),
        ('"https://api.example.com/only"', []),
    ],
)
def test_the_host_decides_and_a_path_alone_is_only_possible(url, expected):
    found = {"web": caller(url), "one": server("/items/{id}", "/items/new"), "two": server("/items/{id}", "/only")}
    assert joined(**found) == expected
    assert len(system(**found).joined.unmatched) == (not expected)


@pytest.mark.parametrize(
    "deployment",
    [
        {"compose.yml": "services:\n  ui: {build: ../web, environment: [API=http://b:80]}\n  b: {image: x/two:1}"},
        {
            "k.yaml": """
                kind: Deployment
                metadata: {name: web}
                spec: {template: {spec: {containers: [{envFrom: [{configMapRef: {name: c}}]}]}}}
                ---
                kind: ConfigMap
                metadata: {name: c}
                data: {API: "http://back"}
                ---
                kind: Service
                metadata: {name: back}
                spec: {selector: {app: b}}
                ---
                kind: Deployment
                metadata: {name: b-v1}
                spec: {template: {metadata: {labels: {app: b}}, spec: {containers: [{image: two}]}}}"""
        },
        {"compose.yml": "services:\n  web: {environment: {API: 'http://localhost:81'}}\n  two: {ports: ['81:80']}"},
    ],
)
def test_a_deployment_in_a_third_repo_outranks_the_default(deployment):
    repos = {"web": caller('os.getenv("API", "http://one") + "/a"'), "one": server("/a"), "two": server("/a")}
    assert joined(**repos) == ["web > one: GET /a"]
    assert joined(**repos, deploy=deployment) == ["web > two: GET /a"]


def test_a_setting_that_names_its_own_environment_variable_takes_its_default():
    web = {
        "A.java": CLIENTS["A.java"].replace(":http://shop", ""),
        "application.properties": "shop.url=${SHOP_URL:http://shop}",
    }
    assert joined(web=web, shop=SHOP) == ["web > shop: POST /api/carts/{id}/items"]


def test_services_in_one_repo_are_told_apart_and_a_call_to_itself_is_internal():
    tree = {"services/web/a.py": caller('"http://api/a"')["a.py"], "services/api/a.py": server("/a")["a.py"]}
    tree["services/api/try.py"] = tree["services/web/a.py"]
    assert joined(mono=tree) == ["web > api: GET /a"]


def test_a_wildcard_route_that_passes_its_path_on_may_reach_each_route_below_it():
    proxy = {"a.js": "app.get('/items*', (req, res) => fetch('http://one' + req.url))"}
    assert joined(web=proxy, one=server("/items", "/items/{id}", "/other")) == [
        "web > one: GET /items/{id}?",
        "web > one: GET /items?",
    ]
