from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack

from ingest.code.languages import family_of
from ingest.code.model import FileParse
from ingest.code.resolve import c_modules, facts, stars
from ingest.code.resolver import FileLinks, Link, Resolver, ResolverState
from tests.ingest.code.trees import parsed

PYTHON = [
    *("from a import *", "from p import *", "from p.b import f, C", "from . import b", "from .b import x", "import a"),
    *("from a import C as B", "import p.b", "__all__ = ['f']", "def f(): return C()", "def f(): return x", "x = f()"),
    *("class C(B):\n def m(self): return self", "class B(C):\n def n(self): self.m().n()", "class C: m = f", "x = a.x"),
    *("x.m().n()", "def test_g(y): f(); y.m(); b.f(); p.b.C().m()"),
]
SCRIPT = [
    *("export * from './a'", "export * from './w'", "import { f, C } from '@/a'", "import { f } from 'w'"),
    *("const C = require('./a.js')", "export function f() { return new C() }", "export class C { m() {} }"),
    *("module.exports = f", "f().m(); y.m()"),
]
JAVA = [
    *(
        "package p;",
        "import p.*;",
        "import p.C;",
        "class C { C m() { return this; } }",
        "class B extends C { void f() { m().m(); } }",
    ),
    *("class C extends B { void m(int a) {} }", "interface I { C m(); }", "class D implements I { C m() { y.m(); } }"),
]
GO = [
    *("package p", 'import "m/p"', "type C struct{ B }", "type B struct{}", "func (c C) M() C { return c }"),
    *("type I interface{ M() C }", "func F(c p.C) { c.M().M(); G() }", "func G() B { return B{} }"),
]
RUST = [
    *("mod a;", "mod b;", "use crate::a::*;", "pub use super::*;", "pub struct C;", "use w::C;"),
    *(
        "impl C { fn m(&self) -> Self { C } }",
        "trait T { fn m(&self); }",
        "impl T for C {}",
        "fn f(c: C) { c.m().m(); }",
    ),
]
CPP = [
    *('#include "a.h"', '#include "p/a.h"', "struct C { C* m(); };", "C* C::m() { return this; }", "int f(C* c);"),
    *("int f(C* c) { c->m()->m(); g(); }", "static int g() { f(0); }", "int g() {}", "struct B : C { C* m(); };"),
]
CSHARP = [
    *("global using P;", "namespace P;", "partial class C { C M() => this; }", "partial class C : B { }"),
    *("class B { void F(C c) { c.M().E(); } }", "static class X { static C E(this B b) => null; }"),
]
TEXTS = {
    **dict.fromkeys(["p/C.java", "q/B.java"], JAVA),
    **dict.fromkeys(["p/a.go", "p/b.go", "main.go"], GO),
    **dict.fromkeys(["w/src/lib.rs", "w/src/a.rs", "w/src/b.rs"], RUST),
    **dict.fromkeys(["a.h", "p/a.h", "a.cc", "b.cc"], CPP),
    **dict.fromkeys(["A.cs", "w/B.cs"], CSHARP),
    **dict.fromkeys(["a.py", "a/__init__.py", "p/__init__.py", "p/b.py", "src/p/b.py", "tests/test_a.py"], PYTHON),
    **dict.fromkeys(["a.ts", "a.js", "w/index.ts", "w/a.ts"], SCRIPT),
}
MANIFESTS = {
    "go.mod": ["module m", "module n"],
    "w/Cargo.toml": ['package.name = "w"', 'package.name = "v"'],
    "w/w.csproj": ["<Project/>"],
    "tsconfig.json": [f'{{"compilerOptions": {{"paths": {{"@/*": ["{folder}/*"]}}}}}}' for folder in (".", "w")],
    "w/package.json": ['{"name": "w"}', '{"name": "w", "main": "a.js"}', '{"name": "v"}'],
}


@st.composite
def change(draw: st.DrawFn) -> tuple[str, FileParse | None]:
    family = draw(st.shared(st.sampled_from(sorted({family_of(each) for each in TEXTS})), key="family"))
    path = draw(st.sampled_from([*(each for each in TEXTS if family_of(each) == family), *MANIFESTS]))
    if draw(st.integers(0, 4)) == 4:
        return path, None
    if path in MANIFESTS:
        return path, parsed(path, draw(st.sampled_from(MANIFESTS[path])))
    return path, parsed(path, "\n".join(draw(st.lists(st.sampled_from(TEXTS[path]), min_size=2, max_size=7))))


@settings(max_examples=300, deadline=None)
@given(st.lists(st.lists(change(), min_size=1, max_size=6).map(dict), min_size=3, max_size=8))
def test_any_updates_give_the_links_of_a_fresh_resolver(updates: list[dict[str, FileParse | None]]) -> None:
    resolver = Resolver()
    tree: dict[str, FileParse] = {}
    known: dict[str, FileLinks] = {}
    for changes in updates:
        tree = {path: parse for path, parse in (tree | changes).items() if parse is not None}
        known = {path: links for path, links in known.items() if path in tree} | resolver.update(changes)
        assert known == Resolver().update(dict(reversed(tree.items())))
        resolver = (
            Resolver(msgpack.decode(msgpack.encode(resolver.state()), type=ResolverState), tree.__getitem__)
            if len(changes) % 2
            else resolver
        )
        # Alone, a file meets no answer that another file left behind.
        assert all(resolver.update({path: parse}) == {path: known[path]} for path, parse in tree.items())


STARS = {
    "{}.py": [
        *("from {} import *", "from os import *", "def f(): ...", "def _g(): ...", "from {} import f"),
        *("__all__ = ['f', '_g']", "__all__ = ['h'] + x", "f(); _g(); h()", "import {0}; {0}.f(); {0}.h()"),
    ],
    "{}.ts": [
        *("export * from './{}'", "export * from 'react'", "export function f() {{}}"),
        *("export {{ f }} from './{}'", "import {{ f as g }} from './{}'; g()"),
    ],
    "src/{}.rs": ["pub use crate::{}::*;", "use super::*;", "pub fn f() {{}}", "fn g() {{ f(); crate::{}::f(); }}"],
    "{}.h": ['#include "{}.h"', "static int f() {{}}", "int f();", "int g() {{ f(); }}"],
}


@pytest.mark.parametrize("pattern", STARS)
def test_shared_maps_of_imports_give_what_a_plain_walk_gives_through_any_updates(pattern, monkeypatch):
    random, resolver, tree, known = Random(1), Resolver(), {}, {}
    monkeypatch.setattr(facts, "_MOST_LOOSE_READS", 3)
    monkeypatch.setattr("ingest.code.resolver._SPARE_GROUPS", 0)

    def walking(most):
        for module in (stars, c_modules):
            monkeypatch.setattr(module, "MOST_WALKED", most)

    changes = {"src/lib.rs": parsed("src/lib.rs", "mod a; mod b; mod c; mod d; mod e; pub use a::*;")}
    for _ in range(200):
        lines = [STARS[pattern][0]] * random.randrange(3) + random.choices(STARS[pattern], k=3)
        path = pattern.format(random.choice("abcde"))
        changes[path] = parsed(path, "\n".join(each.format(random.choice("abcde")) for each in lines))
        tree |= changes
        walking(random.randrange(3))
        known |= resolver.update(changes)
        walking(1000)
        assert known == Resolver().update(tree)
        changes = {}


def test_an_unchanged_caller_follows_its_target() -> None:
    resolver = Resolver()
    assert resolver.update({"a.py": parsed("a.py", "from b import f\nf()")})["a.py"].links == ()
    imports, calls = Link("IMPORTS", "", "b.py", "", "certain"), Link("CALLS", "", "b.py", "f", "certain")
    assert resolver.update({"b.py": parsed("b.py", "def f(): ...")})["a.py"].links == (calls, imports)
    assert resolver.update({"b.py": parsed("b.py", "def g(): ...")})["a.py"][:3] == ((imports,), set(), {"": 1})
    assert {path: each[:3] for path, each in resolver.update({"b.py": None}).items()} == {"a.py": ((), set(), {})}


def test_an_edit_that_no_one_depends_on_relinks_one_file() -> None:
    resolver = Resolver()
    resolver.update({"a.py": parsed("a.py", "from b import f\nf()"), "b.py": parsed("b.py", "def f(): return 1")})
    assert list(resolver.update({"b.py": parsed("b.py", "def new(): ...\ndef f(): return new()")})) == ["b.py"]
