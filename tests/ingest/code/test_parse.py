from textwrap import dedent

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack

from graph.errors import Unavailable
from graph.model.sources import Pack
from ingest.code.languages import LANGUAGES
from ingest.code.model import FileParse, SymbolDef
from ingest.code.packs import checked_parse, make_pack
from ingest.code.parse import outline, parse
from ingest.code.resolver import Resolver
from tests.ingest.code.trees import resolved, sent

PYTHON = '''\
"""Prices, 价格."""
RATE = "é"; import os

@register
class Cart(Base):
    """Holds items."""
    limit: int = 3

    def __init__(self,
                 items):
        self.items = local = items

    @property
    def 总价(self) -> int:
        def inner(): pass

    @总价.setter
    def 总价(self, value):
        self.items = []
'''
SCRIPT = """\
const fs = require('fs'), LIMIT = 3
/** Adds 二. */
export const add = (a, b) => { const local = 1 }
function View() { this.root = 1 }
View.prototype.render = function () {}
var app = {}
app.use = function use() {}
exports.compile = function () {}
module.exports = { run() {}, add }
const api = { users: { list: () => 1 }, size: 2 }
export default class { #n = 1; static of() {} get n() {} }
describe('cart', () => {
  it.each([1])(`adds`, () => {})
})
"""
TYPED = """\
export interface Shape { area(): number; sides: number }
type Id = string
enum Color { Red }
namespace Geo.Flat { export const unit = 1 }
export function f(a: string): void
export function f(a: any) {}
abstract class Box {
  constructor(private readonly size: number) {}
  @logged
  open() {}
}
"""


def kinds(text: str, language: str) -> str:
    return ", ".join(f"{symbol.kind} {symbol.qualname}" for symbol in parse(text, language).symbols)


def test_python_symbols_have_ranges_signatures_and_docs() -> None:
    result = parse(PYTHON, "python")
    assert (result.doc, result.error_lines) == ("Prices, 价格.", ())
    assert result.symbols == (
        SymbolDef("RATE", "RATE", "field", "", ((2, 2),), 'RATE = "é"'),
        SymbolDef("Cart", "Cart", "class", "", ((4, 19),), "class Cart(Base)", "Holds items."),
        SymbolDef("Cart.limit", "limit", "field", "Cart", ((7, 7),), "limit: int = 3"),
        SymbolDef("Cart.__init__", "__init__", "function", "Cart", ((9, 11),), "def __init__(self, items)"),
        SymbolDef("Cart.items", "items", "field", "Cart", ((11, 11),), "self.items = local = items"),
        SymbolDef("Cart.总价", "总价", "function", "Cart", ((13, 15), (17, 19)), "def 总价(self) -> int"),
        SymbolDef("Cart.总价.inner", "inner", "function", "Cart.总价", ((15, 15),), "def inner()"),
    )


def test_javascript_defines_by_assignment_too() -> None:
    assert kinds(SCRIPT, "javascript") == (
        "field LIMIT, function add, function View, field View.root, function View.render, field app, function app.use, "
        "function compile, function run, field api, function api.users.list, class default, field default.#n, "
        "function default.of, function default.n, function cart, function cart.adds"
    )
    add = SymbolDef("add", "add", "function", "", ((3, 3),), "export const add = (a, b) =>", "Adds 二.")
    assert parse(SCRIPT, "javascript").symbols[1] == add


def test_typescript_types_are_classes() -> None:
    assert kinds(TYPED, "typescript") == (
        "class Shape, function Shape.area, field Shape.sides, class Id, class Color, field Color.Red, class Geo, "
        "class Geo.Flat, field Geo.Flat.unit, function f, class Box, function Box.constructor, field Box.size, "
        "function Box.open"
    )
    ranges = outline(TYPED, "typescript")
    assert (ranges["f"], ranges["Box.open"]) == (((5, 5), (6, 6)), ((9, 10),))


def test_signatures_and_docs_are_cut() -> None:
    (symbol,) = parse(f'def f({"a, " * 500}):\n    "{"文" * 900}"', "python").symbols
    assert (len(symbol.signature), symbol.doc) == (300, "文" * 600)


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_empty_file_has_nothing(language: str) -> None:
    assert parse("", language) == FileParse()


@pytest.mark.parametrize("broken", ["x = foo(1,", "x = [", "if x", "x = 'open", "x = {1: (", "1st_try"])
def test_a_python_syntax_error_hides_no_later_definition(broken: str) -> None:
    text = f"class A:\n    def bad(self):\n        {broken}\n\n    def good(self):\n        pass\n\n"
    text += "def last():\n    pass\n"
    names = outline(text, "python")
    assert (names["A.good"], names["last"], names["A.bad"][0][0]) == (((5, 6),), ((8, 9),), 2)
    assert parse(text, "python").error_lines == (3,)


@pytest.mark.parametrize("language", ["javascript", "typescript"])
@pytest.mark.parametrize("broken", ["foo(1,", "if (x) {", "const a = [", "let = = 1"])
def test_a_script_syntax_error_hides_no_later_definition(broken: str, language: str) -> None:
    text = f"class A {{\n  bad() {{\n    {broken}\n  }}\n  good() {{\n  }}\n}}\nfunction last() {{\n}}\n"
    assert outline(text, language) == {"A": ((1, 7),), "A.bad": ((2, 4),), "A.good": ((5, 6),), "last": ((8, 9),)}
    assert parse(text, language).error_lines == (3,)


def test_a_definition_with_a_broken_header_keeps_its_name() -> None:
    text = "def bad(a, b:\n    return [a\n\nclass C(Base:\n    def m(self):\n        pass\n"
    assert outline(text, "python") == {"bad": ((1, 2),), "C": ((4, 6),), "C.m": ((5, 6),)}


def test_a_broken_call_in_a_test_block_hides_no_other_block() -> None:
    text = "describe('a', () => {\n  it('b', () => {\n    f()\n    g('open)\n  })\n"
    text += "  it('c', () => {\n    h('x')\n  })\n})"
    assert outline(text, "typescript") == {"a": ((1, 9),), "a.b": ((2, 5),), "a.c": ((6, 8),)}


def test_code_inside_a_string_stays_text_during_recovery() -> None:
    text = 'def a():\n    return """\ndef fake():\n    pass\n"""\n\ndef b():\n    x = (\n\ndef c():\n    pass\n'
    assert list(outline(text, "python")) == ["a", "b", "c"]


@pytest.mark.parametrize("path", ["a.py", "a.ts"])
@pytest.mark.parametrize(
    "expression",
    ["(" * 3000 + "f()" + ")" * 3000, "f()" + ".g()" * 3000, "f(" * 3000 + ")" * 3000, "f()" + " + f()" * 3000],
    ids=["parentheses", "chain", "calls", "sum"],
)
def test_depth_overflows_no_stack(path: str, expression: str) -> None:
    definition = "def f(): pass" if path == "a.py" else "function f() {}"
    assert ("CALLS", "", path, "f", "certain") in resolved({path: f"{definition}\nx = {expression}\n"})[path].links


def test_a_large_file_is_read_to_its_end() -> None:
    names = outline("".join(f"def f{n}():\n    return '值'\n" for n in range(5000)), "python")
    assert (len(names), names["f4999"]) == (5000, ((9999, 10000),))


@settings(max_examples=300, deadline=None)
@given(st.sampled_from([("a.py", PYTHON), ("a.js", SCRIPT), ("a.ts", TYPED + SCRIPT)]), st.data())
def test_damaged_text_parses_outlines_encodes_and_resolves(sample: tuple[str, str], data: st.DataObject) -> None:
    path, text = sample
    language = {"a.py": "python", "a.js": "javascript", "a.ts": "typescript"}[path]
    for _ in range(data.draw(st.integers(0, 4))):
        start = data.draw(st.integers(0, len(text)))
        text = (
            text[:start]
            + data.draw(st.text("(){}[]'\"`:.,=@ \n\té", max_size=3))
            + text[start + data.draw(st.integers(0, 20)) :]
        )
    result = parse(text, language)
    assert outline(text, language) == {symbol.qualname: symbol.ranges for symbol in result.symbols}
    assert sent(text, language) == result
    names = {"", *outline(text, language)}
    assert all({link.source, link.target} <= names for link in Resolver().update({path: result})[path].links)


def plain_pack():
    return msgpack.decode(zstandard.decompress(make_pack(PYTHON, parse(PYTHON, "python")).encode()))


@pytest.mark.parametrize("place", [(0,), (1,), (2,), (3,), (4,), (4, 1), *((3, each) for each in range(8))], ids=str)
@pytest.mark.parametrize("junk", [True, -1, [[1]], {"a": 1}])
def test_a_pack_of_a_wrong_shape_is_refused(place, junk) -> None:
    row = plain_pack()
    (row[place[0]] if place[1:] else row)[place[-1]] = junk
    with pytest.raises(ValueError, match="Expected"):
        checked_parse(Pack.decode(zstandard.compress(msgpack.encode(row))))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda row: row[4].pop(), "different symbols"),
        (lambda row: row[2].update({min(row[2]): [[1, 999]]}), "outline"),
        (lambda row: row[3][3].append("unheard_of"), "names no symbol"),
        (lambda row: row[3][0][0].__setitem__(2, "module"), "bad kind"),
        (lambda row: row[3][0][0].__setitem__(5, "x" * 301), "too long"),
        (lambda row: row[4][0][1].update(word=256), "<= 255"),
    ],
)
def test_a_pack_whose_parts_disagree_is_refused(damage, cause) -> None:
    damage(row := plain_pack())
    with pytest.raises(ValueError, match=cause):
        checked_parse(Pack.decode(zstandard.compress(msgpack.encode(row))))


def test_other_bytes_are_no_pack() -> None:
    whole = make_pack(PYTHON, None).encode()
    deep = b"\x94\xa0\xc0\x80" + b"\x91" * 100_000 + b"\xc0"
    for data in (
        b"",
        b"{}",
        whole[:-1],
        *map(zstandard.compress, [b"", b"\xc1", deep, msgpack.encode(["a" * 200_000])]),
    ):
        with pytest.raises(ValueError):
            Pack.decode(data, most_bytes=200_000)


def test_a_missing_grammar_is_an_error_that_names_the_wheel(monkeypatch: pytest.MonkeyPatch) -> None:
    row = LANGUAGES["python"]._replace(wheel="tree-sitter-absent", grammar="tree_sitter_absent:language")
    monkeypatch.setitem(LANGUAGES, "absent", row)
    with pytest.raises(Unavailable, match="reinstall tree-sitter-absent"):
        parse("", "absent")


def test_a_manifest_may_have_comments_and_trailing_commas() -> None:
    text = dedent("""\
        { // the "root"
          "compilerOptions": { /* x */ "paths": { "@/*": ["src/*"], }, },
        }""")
    assert parse(text, "tsconfig.json") == FileParse(settings={"paths @/*": ("src/*",)})
    assert parse("{\n  nope", "package.json") == FileParse(error_lines=(2,))
