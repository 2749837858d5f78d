import pytest

from tests.ingest.code.trees import links, resolved


@pytest.mark.parametrize(
    ("library", "user"),
    [
        ("export function f() {}", "import { f as g } from './lib'; g()"),
        ("export const f = () => 1", "import * as lib from './lib/index.js'; lib.f()"),
        ("export default function f() {}", "import g from './lib'; g()"),
        ("function f() {}; export { f as g }", "const { g } = await import('./lib'); g()"),
        ("exports.f = function () {}", "require('./lib').f()"),
        ("module.exports = { f() {} }", "import lib from './lib'; lib.f()"),
        ("function f() {}; module.exports = { g: f }", "const { g: h } = require('./lib'); h()"),
        ("module.exports = function f() {}", "const g = require('./lib'); g.call(null)"),
        ("exports = module.exports = g; function g() {}; exports.f = () => 1", "require('./lib/').f()"),
    ],
)
@pytest.mark.parametrize("suffix", ["js", "ts"])
def test_each_module_form_leads_to_the_definition(library: str, user: str, suffix: str) -> None:
    tree = {f"lib/index.{suffix}": library, f"a.{suffix}": user}
    assert links(tree) == [f"> lib/index.{suffix}::f"]
    assert links(tree, "IMPORTS") == [f"> lib/index.{suffix}"]


def test_re_exports_are_followed_through_cycles() -> None:
    tree = {
        "c.ts": "export function f() {}; export function g() {}; function hidden() {}; export * from './b'",
        "b.ts": "export * from './c'; export { g as h } from './c'",
        "a.ts": "import { f, h, hidden } from './b'; f(); h(); hidden()",
    }
    assert (links(tree), resolved(tree)["a.ts"].unresolved) == (["> c.ts::f", "> c.ts::g"], {"": 1})


def test_aliases_and_workspaces_come_from_manifests() -> None:
    tree = {
        "tsconfig.base.json": '{"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["shared/*"]}}}',
        "app/tsconfig.json": '{"extends": "../tsconfig.base"}',
        "ui/package.json": '{"name": "@shop/ui", "exports": {".": {"import": "./dist/main.js"}, "./*": "./src/*.ts"}}',
        **dict.fromkeys(["shared/x.ts", "ui/src/main.ts", "ui/src/menu.ts", "app/react.ts", "path.ts"], ""),
        "app/a.ts": "import '@/x'; import '@shop/ui'; import '@shop/ui/menu'; import 'react'; import 'path'",
    }
    assert links(tree, "IMPORTS") == ["> shared/x.ts", "> ui/src/main.ts", "> ui/src/menu.ts"]


@pytest.mark.parametrize(
    "text",
    [
        "function g(f) { f() }",
        "function g({ a: [f] }) { f() }",
        "const g = f => f()",
        "function g() { f(); if (x) { var f = x } }",
        "function g() { for (const f of x) f() }",
        "function g() { try {} catch (f) { f() } }",
        "function g() { { let f; f() } }",
    ],
)
@pytest.mark.parametrize("path", ["a.js", "a.ts"])
def test_a_local_shadows_the_module(path: str, text: str) -> None:
    assert links({path: "function f() {}\n" + text}) == []


def test_a_block_shadows_only_inside_itself() -> None:
    assert links({"a.js": "function g() { { const f = 1 } f() }\nfunction f() {}"}) == ["g > f"]


def test_this_follows_arrows_but_not_functions() -> None:
    text = """
    class A { run() {} }
    class B extends A {
      constructor() { super(); this.run = this.run.bind(this) }
      arrow() { later(() => this.run()) }
      plain() { later(function () { this.run() }) }
      parent() { super.run() }
    }"""
    assert links({"a.js": text}) == ["B.arrow > A.run", "B.constructor > A", "B.parent > A.run", "B.plain > A.run?"]


def test_prototypes_and_objects_have_members() -> None:
    text = """
    function View() { this.look() }
    View.prototype.look = function () {}
    var res = Object.create(base)
    res.send = function () { var self = this; self.status(); new View().look() }
    res.status = function () {}
    function make() { return { go() {} } }
    make().go()
    """
    assert links({"a.js": text}) == [
        *("> make", "> make.go", "View > View.look"),
        *("res.send > View", "res.send > View.look", "res.send > res.status"),
    ]


def test_types_prove_the_receiver() -> None:
    text = """
    interface Store { load(): Promise<Item[]> }
    class Item { use() {} }
    class Service implements Store {
      constructor(private store: Store | null) {}
      async run() { for (const item of await this.store!.load()) item.use() }
      cast(x: unknown) { (x as Item).use() }
      generic<Item>(x: Item) { x.use() }
    }"""
    assert links({"a.ts": text}) == [
        *("Service.cast > Item.use", "Service.generic > Item.use?"),
        *("Service.run > Item.use", "Service.run > Store.load"),
    ]
    assert links({"a.ts": text}, "EXTENDS") == ["Service > Store"]


def test_a_rebound_variable_is_only_possible() -> None:
    text = "function a() {}; function b() {}; let f = a; function swap() { f = b }; f()"
    assert links({"a.js": text}) == ["> a?", "> b?"]


@pytest.mark.parametrize("path", ["a.jsx", "a.tsx"])
def test_an_element_calls_its_component(path: str) -> None:
    tree = {
        path: "const Row = () => 1, div = () => 1, click = () => 1\nconst App = () => <div><Row a={click}></Row></div>"
    }
    assert (links(tree), links(tree, "USES")) == (["App > Row"], ["App > click"])


def test_a_title_names_a_test_and_binds_nothing() -> None:
    text = "import { add } from './add'\ndescribe('add', () => { it('sums 1.5', () => { expect(add()).toBe(1) }) })"
    tree = {"add.ts": "export function add() {}", "add.test.ts": text}
    assert links(tree) == ["add.sums 1.5 > add.ts::add"]
    assert resolved(tree)["add.test.ts"][1:3] == ({"add.sums 1.5"}, {})


def test_languages_do_not_guess_across_each_other() -> None:
    assert links({"a.py": "class A:\n def total(self): ...", "a.js": "x.total()"}) == []


def test_a_callback_gets_the_types_that_its_taker_declares() -> None:
    tree = {
        "lib.ts": "export class A { get() {} }\nexport function use(n: number, f: (n: number, a: A) => void) {}",
        "a.ts": "import { use } from './lib'\nuse(1, (n, a) => a.get())\nfunction f(all: A[]) { g(a => a.get()) }",
    }
    assert links(tree) == ["> lib.ts::A.get", "> lib.ts::use"]
