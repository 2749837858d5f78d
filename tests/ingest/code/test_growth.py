"""Ordinary shapes of code, whose resolving must cost in proportion to their size. Work is counted, never timed."""

import sys

import pytest

from ingest.code.resolve import linker
from ingest.code.resolver import Resolver
from tests.ingest.code.trees import parsed, resolved


def typescript_barrel(size):
    yield "index.ts", "".join(f'export * from "./m{i}";\n' for i in range(size))
    for i in range(size):
        other = f"f{(i + 1) % size}"
        yield f"m{i}.ts", f'import {{{other}}} from "./index";\nexport function f{i}() {{ {other}(); }}\n'


def python_star_imports(size):
    yield "p/__init__.py", "".join(f"from .m{i} import *\n" for i in range(size))
    for i in range(size):
        yield f"p/m{i}.py", f"from p import *\nfrom os import *\ndef f{i}():\n    f{(i + 1) % size}(); len([])\n"


def rust_prelude(size):
    yield "src/lib.rs", "pub mod prelude;\n" + "".join(f"mod m{i};\n" for i in range(size))
    yield "src/prelude.rs", "".join(f"pub use crate::m{i}::*;\n" for i in range(size))
    for i in range(size):
        yield f"src/m{i}.rs", f"use crate::prelude::*;\npub fn f{i}() {{ f{(i + 1) % size}(); }}\n"


def c_umbrella_header(size):
    yield "all.h", "".join(f'#include "m{i}.h"\n' for i in range(size))
    for i in range(size):
        yield f"m{i}.h", f'#include "all.h"\nint f{i}(void);\n'
        yield f"m{i}.c", f'#include "m{i}.h"\nint f{i}(void) {{ return f{(i + 1) % size}(); }}\n'


def go_interfaces(size, more=""):
    yield "go.mod", "module x\n"
    for i in range(size):
        methods = ["Close() error", *([f"{more}{i}() error"] if more else [])]
        bodies = "".join(f"func (t T) {each} {{ return nil }}\n" for each in methods)
        types = f"type Closer interface {{ {'; '.join(methods)} }}\ntype T struct{{}}\n"
        yield f"p{i}/a.go", f"package p{i}\n{types}{bodies}func Use(c Closer) {{ c.Close() }}\n"


def go_interfaces_that_differ(size):
    return go_interfaces(size, more="Own")


def java_client(members):
    head = "package p;\nimport org.springframework.web.client.RestTemplate;\npublic class Api {\nRestTemplate rest;\n"
    return f"{head}String get(String u) {{ return rest.getForObject(u, String.class); }}\n{members}}}\n"


def java_url_constants(size):
    urls = "".join(f'static final String U{i} = BASE + "/r{i}";\n' for i in range(size))
    yield "src/p/K.java", f'package p;\npublic class K {{\nstatic final String BASE = "http://orders/api";\n{urls}}}\n'
    calls = "".join(f'void m{i}(String id) {{ get(K.U{i} + "/" + id); }}\n' for i in range(size))
    yield "src/p/Api.java", java_client(calls)


def java_long_method_with_many_callers(size):
    sends = "".join(f'get("http://orders/r{i}");\n' for i in range(size))
    calls = "".join(f'void m{i}() {{ sendAll("x"); }}\n' for i in range(size))
    yield "src/p/Api.java", java_client(f"void sendAll(String a) {{ {sends} }}\n{calls}")


def java_client_made_in_many_places(size):
    yield "src/p/Api.java", java_client("String url;\nApi(String url) { this.url = url; }\n")
    for i in range(size):
        body = f'void a() {{ new Api("http://h{i}"); }}\nvoid b(Api api) {{ api.get(api.url + "/r"); }}'
        yield f"src/p/U{i}.java", f"package p;\nclass U{i} {{ {body} }}\n"


def work_of(tree):
    """The calls made, the links found, and the bytes kept to know what an update affects."""
    parses, resolver, calls = {path: parsed(path, text) for path, text in tree}, Resolver(), 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        found = resolver.update(parses)
    finally:
        sys.setprofile(None)
    state = resolver.state()
    return calls, sum(len(each.links) for each in found.values()), sum(map(len, [*state.reads.values(), *state.groups]))


@pytest.mark.parametrize(
    "shape",
    [
        *(typescript_barrel, python_star_imports, rust_prelude, c_umbrella_header),
        *(go_interfaces, go_interfaces_that_differ),
        *(java_url_constants, java_long_method_with_many_callers, java_client_made_in_many_places),
    ],
)
def test_four_times_the_code_is_four_times_the_work(shape):
    work_of(shape(2))  # compiles patterns
    for small, large in zip(work_of(shape(30)), work_of(shape(120)), strict=True):
        assert 0 < large < 4.6 * small


@pytest.mark.parametrize("shape", [typescript_barrel, python_star_imports, rust_prelude, c_umbrella_header])
def test_each_call_through_a_barrel_is_found_and_an_edit_relinks_only_who_asked(shape):
    tree, resolver = dict(shape(60)), Resolver()
    found = resolver.update({path: parsed(path, text) for path, text in tree.items()})
    calls = {
        (one.source, one.target, one.confidence) for each in found.values() for one in each.links if one.type == "CALLS"
    }
    assert calls == {(f"f{i}", f"f{(i + 1) % 60}", "certain") for i in range(60)}
    caller, edited = ([path for path in tree if f"m{i}." in path][-1] for i in (6, 7))
    relinked = resolver.update({edited: parsed(edited, tree[edited].replace("f7", "g"))})
    assert {caller, edited} <= relinked.keys() and len(relinked) <= 3


def test_a_type_reaches_every_one_of_many_equal_interfaces():
    size = linker.MOST_TWINS + 5
    found = resolved(dict(go_interfaces(size)))
    edges = [((path, one.source), one[2:4]) for path in found for one in found[path].links if one.type == "OVERRIDES"]
    direct = {target for source, target in edges if source == ("p9/a.go", "T.Close")}
    assert direct == {("p0/a.go", "Closer.Close"), ("p9/a.go", "Closer.Close")}
    onward = {target for source, target in edges if source in direct}
    assert direct | onward == {(f"p{i}/a.go", "Closer.Close") for i in range(size)}
