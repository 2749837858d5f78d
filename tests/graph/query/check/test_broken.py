"""What a change breaks, in every language. One repo holds them all, and each case is a few replacements in it."""

import difflib
import json

import pytest

from ingest.check import inspector

TREE = {
    "py/__init__.py": "from .pay import charge\n",
    "py/pay.py": """import os
from abc import ABC, abstractmethod
from dataclasses import dataclass


def charge(amount, currency="EUR"):
    return os.getenv(currency), amount


class Gateway(ABC):
    def __init__(self, url):
        self.url = url

    @abstractmethod
    def settle(self, batch): ...

    def refund_all(self):
        return self.settle([])


@dataclass
class Receipt:
    total: int
""",
    "py/shop.py": """from py import charge
from py.pay import Gateway, Receipt


class Card(Gateway):
    def settle(self, batch):
        return self.url


def buy(anything):
    # charge is called below
    charge(1, currency="USD")
    anything.refund_all()
    return Card("u"), Receipt(total=1)
""",
    "js/lib.js": "export function price(item, rate) {\n  return item * rate\n}\nexport default function all() {}\n",
    "js/app.js": "import all, { price } from './lib.js'\nexport function show(x) {\n  return price(x, 2) + all()\n}\n",
    "js/old.cjs": "function trim(s) {\n  return s\n}\nmodule.exports = { trim }\n",
    "js/user.cjs": "const old = require('./old.cjs')\nfunction tidy() {\n  return old.trim('')\n}\n",
    "ts/base.ts": "export abstract class Shape {\n  abstract area(unit: string): number\n  scale(by: number) {}\n}\n",
    "ts/ids.ts": "type Id = string\nexport function show(id: Id) {}\n",
    "ts/own.ts": "export class Own {\n  static #tidy() {}\n  run() {\n    Own.#tidy()\n  }\n}\n",
    "ts/box.ts": """import { Shape } from './base'
export class Box extends Shape {
  area(unit: string) { return 1 }
  grow() { this.scale(2) }
}
""",
    "go.mod": "module example.com/m\n",
    "store/store.go": """package store

type Saver interface {
	Save(key string) error
}

type Disk struct{ Root string }

func (d *Disk) Save(key string) error { return nil }

func Open(root string) *Disk { return &Disk{Root: root} }
""",
    "store/more.go": 'package store\n\nfunc temp() {\n\td := Open("/tmp")\n\td.Save("k")\n}\n',
    "main.go": 'package main\n\nimport "example.com/m/store"\n\nfunc main() {\n\tstore.Open(".")\n}\n',
    "java/a/Tax.java": """package a;
public class Tax {
    public Tax(int rate) {}
    public int of(int amount) { return 1; }
    public String toString() { return ""; }
}
""",
    "java/b/Vat.java": """package b;
import a.Tax;
public class Vat extends Tax {
    Vat() { super(1); }
    @Override public int of(int amount) { return 2; }
    static void run(Tax tax) {
        tax.of(1);
        tax.toString();
    }
}
""",
    "Cargo.toml": '[package]\nname = "m"\n',
    "src/lib.rs": "mod net;\nuse crate::net::{dial, Conn};\npub fn go(c: Conn) {\n    dial(1);\n    c.shut(true);\n}\n",
    "src/heap.rs": "extern crate alloc;\nuse alloc::vec;\nuse anyhow::{anyhow, Error};\nuse std::convert::TryFrom;\n"
    "impl TryFrom<u8> for vec::Vec<Error> {}\n",
    "src/walk.rs": """pub struct Options { depth: u8 }
pub struct Walk;
impl Walk {
    pub fn depth(&self, most: u8) {}
}
fn level(of: u8) -> u8 { of }
fn check() {
    assert!(level(1) == 1,
        "one");
    assert_eq!(level(2), 2);
    with(|walk| walk.depth(1));
}
mod tests {
    fn prepare() {}
    fn first() { prepare(); }
}
""",
    "src/net.rs": "pub struct Conn;\nimpl Conn {\n    pub fn shut(&self, hard: bool) {}\n}\npub fn dial(to: u16) {}\n",
    "cs/Mail.cs": "namespace M;\npublic class Mail {\n    public void Send(string to, int tries = 1) {}\n}\n",
    "cs/Job.cs": 'namespace M;\nclass Job {\n    void Run(Mail mail) {\n        mail.Send("a", tries: 2);\n    }\n}\n',
    "c/sum.h": "int sum(int a, int b);\n",
    "c/sum.c": '#include "sum.h"\nint sum(int a, int b) { return a + b; }\n',
    "c/use.c": '#include "sum.h"\nint twice(int a) {\n  return sum(a, a);\n}\n',
    "cpp/pad.hpp": "class Pad {\n public:\n  int fill(int n, int c = 0);\n};\n",
    "cpp/pad.cpp": '#include "pad.hpp"\nint Pad::fill(int n, int c) {}\nint use(Pad p) {\n  return p.fill(1);\n}\n',
    "ts/kind.ts": "export interface Kind {\n  id: string\n}\nexport const Kind = make()\nexport function mint() {}\n",
    "ts/all.ts": "export * from './kind'\nexport * from './ids'\n",
    "ts/use.ts": "import { Kind, mint } from './all'\nexport function build() {\n  mint()\n  return new Kind()\n}\n",
    "java/a/Form.java": """package a;
public abstract class Form {
    boolean signed;
    public void signed() {}
    abstract int pages();
}
""",
    "java/b/Slip.java": """package b;
import a.Form;
abstract class Paper extends Form {}
class Slip extends Paper {
    @Override int pages() { return 1; }
    void file(Form form) {
        form.signed();
    }
}
""",
    "src/entry.rs": """pub trait Sized2 {
    fn size(&self) -> u8;
}
pub struct Entry { path: u8, depth: u8 }
impl Entry {
    pub fn path(&self) -> u8 { self.path }
}
""",
    "src/main.rs": """mod entry;
use entry::{Entry, Sized2};
impl Sized2 for Entry {
    fn size(&self) -> u8 { self.path() }
}
fn new(depth: u8) -> Entry {
    Entry { path: 1, depth }
}
""",
    "py/fast.pyx": "x = 1\n",
    "js/one.cjs": "function once() {}\nmodule.exports = once\n",
    "js/two.cjs": "const once = require('./one.cjs')\nfunction twice() {\n  once()\n}\n",
    "ts/bus.ts": "export interface Bus {\n  on(): void\n}\nexport class Bus {}\nclass Van extends Bus {}\n",
    "java/a/Box.java": "package a;\nclass Base {}\nclass Box extends Base {\n int size;\n int size() { f(size); }\n}\n",
    "package.json": '{\n"name": "m"\n}\n',
}


def diff_to(tree, *replacements):
    """Each replacement is a path, a text in it and what takes its place. None for both deletes the file."""
    changed = dict(tree)
    for path, old, new in replacements:
        assert not old or old in changed[path]
        changed[path] = changed[path].replace(old, new) if old else new
    return "".join(
        line
        for path, text in changed.items()
        for line in difflib.unified_diff(
            tree.get(path, "").splitlines(True),
            (text or "").splitlines(True),
            f"a/{path}" if path in tree else "/dev/null",
            f"b/{path}" if text else "/dev/null",
        )
    )


def places(answer):
    return sorted(
        f"{each['place']['path']}:{each['place']['line']}{'?' * (each['confidence'] == 'possible')}"
        for each in answer["broken"]
    )


@pytest.fixture(scope="module")
def polyglot(lore, new_repo):
    repo = new_repo()
    repo.commit(TREE)
    lore.index(repo)
    return repo


PAY, SHOP, STORE, TAX = "py/pay.py", "py/shop.py", "store/store.go", "java/a/Tax.java"
FORM, SLIP, ENTRY = "java/a/Form.java", "java/b/Slip.java", "src/entry.rs"
RENAMED = [(each, "package store", "package disk") for each in (STORE, "store/more.go")]
CASES = {
    "py rename": ([(PAY, "def charge", "def bill")], "py/__init__.py:1 py/shop.py:1 py/shop.py:12"),
    "py alias": ([(PAY, "def charge", "def bill"), (PAY, "class Gateway", "charge = bill\nclass Gateway")], ""),
    "py export": ([("py/__init__.py", "from .pay import charge", "X = 1")], "py/shop.py:1 py/shop.py:12"),
    "py keyword": ([(PAY, "currency", "unit")], "py/shop.py:12"),
    "py optional": ([(PAY, '"EUR"', '"EUR", note=None')], ""),
    "py own import": ([(PAY, "import os\n", "")], "py/pay.py:6"),
    "py inherited constructor": ([(PAY, "self, url", "self, url, key")], "py/shop.py:14"),
    "py field": ([(PAY, "self.url =", "self.address =")], "py/shop.py:7"),
    "py dataclass": ([(PAY, "total: int", "amount: int")], "py/shop.py:14"),
    "py base renamed": ([(PAY, "settle", "clear")], "py/shop.py:6"),
    "py base signature": ([(PAY, "batch)", "batch, day=None)")], "py/shop.py:6"),
    "py override renamed": ([(SHOP, "def settle", "def clear")], "py/shop.py:5"),
    "py unknown receiver": ([(PAY, "refund_all", "refund")], "py/shop.py:13?"),
    "py syntax": ([(PAY, 'currency="EUR"):', 'currency="EUR":')], "py/pay.py:6"),
    "py indentation": ([(PAY, "    return os", "return os"), (PAY, "import os\n", "import os\n\n")], "py/pay.py:8"),
    "py new call": (
        [("py/new.py", "", "from py import pay\n\npay.charge()\npay.invented()\n")],
        "py/new.py:3 py/new.py:4?",
    ),
    "py undefined": ([("py/new.py", "", "print(len([]))\ncharge(1)\n")], "py/new.py:2?"),
    "py wildcard": ([("py/new.py", "", "from os.path import *\njoin()\n")], ""),
    "js rename": ([("js/lib.js", "price", "cost")], "js/app.js:1 js/app.js:3"),
    "js default": ([("js/lib.js", "export default ", "export ")], "js/app.js:1 js/app.js:3"),
    "js deleted": ([("js/lib.js", None, None)], "js/app.js:1 js/app.js:3"),
    "js reordered": ([("js/lib.js", "item, rate", "rate, item")], "js/app.js:3?"),
    "js optional": ([("js/lib.js", "rate) {", "rate, tax) {\n  if (tax) return 0")], ""),
    "js required": ([("js/lib.js", "rate) {", "rate, tax) {\n  log(tax.rate)")], "js/app.js:3?"),
    "js handed on": ([("js/lib.js", "rate) {", "rate, tax) {\n  log(tax)")], ""),
    "js shifted": ([("js/lib.js", "item, rate) {", "tax, item, rate) {\n  log(tax)")], "js/app.js:3?"),
    "jsdoc optional": (
        [
            ("js/lib.js", "rate) {", "rate, tax) {\n  log(tax.rate)"),
            ("js/lib.js", "export function", "/** @param {number} [tax] */\nexport function"),
        ],
        "",
    ),
    "commonjs": ([("js/old.cjs", "trim", "strip")], "js/user.cjs:3"),
    "ts signature": ([("ts/base.ts", "by: number", "by: number, x: number")], "ts/box.ts:4"),
    "ts namespace": (
        [
            ("ts/ids.ts", "type Id = string", "namespace ids {\n  export type Id = string\n}"),
            ("ts/ids.ts", ": Id", ": ids.Id"),
        ],
        "",
    ),
    "ts untyped": ([("ts/base.ts", "by: number", "by: number, x")], "ts/box.ts:4"),
    "ts private": ([("ts/own.ts", "  static #tidy() {}\n", "\n")], "ts/own.ts:4"),
    "ts abstract": ([("ts/base.ts", "area", "size")], "ts/box.ts:3"),
    "go rename": ([(STORE, "func Open", "func New")], "main.go:6 store/more.go:4"),
    "go results": ([(STORE, "string) *Disk", "string) (*Disk, error)")], "store/more.go:4"),
    "go type": ([(STORE, "Open(root string", "Open(root int")], "main.go:6 store/more.go:4"),
    "go method": ([(STORE, "Disk) Save", "Disk) Put")], "store/more.go:5 store/store.go:7?"),
    "go field": ([(STORE, "Root string", "Dir string")], "store/store.go:11"),
    "go moved": (
        [(STORE, "func Open", "func open"), ("store/b.go", "", "package store\nfunc Open(r string) *Disk {}\n")],
        "",
    ),
    "go undefined": (
        [("store/b.go", "", 'package store\nfunc f() {\n\tOpen(string("r"))\n\tshut()\n}\n')],
        "store/b.go:4?",
    ),
    "go syntax": ([(STORE, "return nil }", "return nil")], "store/store.go:9"),
    "java rename": ([(TAX, "int of", "int on")], "java/b/Vat.java:5 java/b/Vat.java:7"),
    "java arity": ([(TAX, "int amount", "int amount, int year")], "java/b/Vat.java:5 java/b/Vat.java:7"),
    "java constructor": ([(TAX, "int rate", "")], "java/b/Vat.java:4"),
    "java inherited": ([(TAX, '    public String toString() { return ""; }\n', "")], ""),
    "rust rename": ([("src/net.rs", "dial", "connect")], "src/lib.rs:2 src/lib.rs:4"),
    "rust method": ([("src/net.rs", "shut", "end")], "src/lib.rs:5"),
    "rust signature": ([("src/net.rs", ", hard: bool", "")], "src/lib.rs:5"),
    "rust extern crate": ([("src/heap.rs", "u8", "u16")], ""),
    "rust crate's namesake": ([("src/heap.rs", "{anyhow, Error}", "Error")], ""),
    "rust rename in a macro": ([("src/walk.rs", "fn level", "fn height")], "src/walk.rs:8 src/walk.rs:10"),
    "rust signature in a macro": ([("src/walk.rs", "of: u8", "of: u8, by: u8")], "src/walk.rs:8 src/walk.rs:10"),
    "rust method with a field's name": ([("src/walk.rs", "fn depth", "fn deepest")], "src/walk.rs:11?"),
    "rust module becomes a crate": ([("src/lib.rs", "mod net;\nuse crate::", "extern crate net;\nuse ")], ""),
    "rust inner module": ([("src/walk.rs", "fn prepare", "fn set_up")], "src/walk.rs:15"),
    "rust prelude": ([("src/heap.rs", "use std::convert::TryFrom;\n", "")], ""),
    "c# rename": ([("cs/Mail.cs", "Send", "Post")], "cs/Job.cs:4"),
    "c# keyword": ([("cs/Mail.cs", "tries", "attempts")], "cs/Job.cs:4"),
    "c rename": ([("c/sum.h", "sum(", "add("), ("c/sum.c", "sum(", "add(")], "c/use.c:3"),
    "c definition": ([("c/sum.c", "sum(", "add(")], "c/use.c:3"),
    "c signature": ([(each, "int b", "int b, int c") for each in ("c/sum.h", "c/sum.c")], "c/use.c:3"),
    "c++ default": ([("cpp/pad.hpp", "= 0", "= 0, int d = 0"), ("cpp/pad.cpp", "int c", "int c, int d")], ""),
    "c++ signature": ([(each, "int n,", "int n, int m,") for each in ("cpp/pad.hpp", "cpp/pad.cpp")], "cpp/pad.cpp:4"),
    "java method with a field's name": ([(FORM, "void signed", "void sign")], "java/b/Slip.java:7"),
    "rust method beside its field": ([(ENTRY, "fn path", "fn whole")], "src/main.rs:4"),
    "rust field in a literal": ([(ENTRY, "path: u8", "way: u8"), (ENTRY, "self.path", "self.way")], "src/main.rs:7"),
    "rust field in shorthand": ([(ENTRY, "depth:", "level:")], "src/main.rs:7"),
    "ts value with a type's name": ([("ts/kind.ts", "const Kind", "const Sort")], "ts/use.ts:4"),
    "ts type with a value's name": ([("ts/kind.ts", "interface Kind", "interface Sort")], ""),
    "ts type and value become a class": (
        [("ts/kind.ts", "interface Kind", "class Kind"), ("ts/kind.ts", "export const Kind = make()\n", "")],
        "",
    ),
    "ts star export": (
        [("ts/all.ts", "export * from './kind'\n", "")],
        "ts/use.ts:1 ts/use.ts:1 ts/use.ts:3 ts/use.ts:4",
    ),
    "ts unused star export": ([("ts/all.ts", "export * from './ids'\n", "")], ""),
    "java package": ([(FORM, "package a", "package c")], "java/b/Slip.java:2 java/b/Slip.java:3 java/b/Slip.java:6"),
    "go package": ([(STORE, "package store", "package disk")], "main.go:6 store/store.go:1"),
    "go whole package": (RENAMED, "main.go:6"),
    "go package under an alias": (
        [
            *RENAMED,
            ("main.go", "import ", "import store "),
        ],
        "",
    ),
    "go generator and tests": (
        [("store/gen.go", "", "//go:build ignore\n\npackage main\n"), ("store/a_test.go", "", "package store_test\n")],
        "",
    ),
    "rust field beside its method": ([(ENTRY, "path: u8", "way: u8")], "src/entry.rs:6 src/main.rs:7"),
    "go made a test": ([(STORE, None, None), ("store/s_test.go", "", TREE[STORE])], "main.go:6 store/more.go:4"),
    "java new abstract": ([(FORM, "abstract int", "abstract int copies();\n    abstract int")], "java/b/Slip.java:4"),
    "java new abstract, done": (
        [
            (FORM, "abstract int", "abstract int copies();\n abstract int"),
            (SLIP, "Form {}", "Form { int copies() {} }"),
        ],
        "",
    ),
    "java new method": ([(FORM, "abstract int", "void copy() {}\n    abstract int")], ""),
    "java no base": ([(SLIP, "Slip extends Paper", "Slip")], "java/b/Slip.java:5"),
    "java foreign base": ([(SLIP, "Slip extends Paper", "Slip extends java.awt.Page")], ""),
    "rust new required": ([(ENTRY, "    fn size", "    fn tag(&self);\n    fn size")], "src/main.rs:3"),
    "rust new provided": ([(ENTRY, "    fn size", "    fn tag(&self) {}\n    fn size")], ""),
    "ts new abstract": ([("ts/base.ts", "  scale", "  abstract edges(): number\n  scale")], "ts/box.ts:2"),
    "go new required": ([(STORE, "\tSave(", "\tFlush()\n\tSave(")], "store/store.go:8?"),
    "py new abstract": (
        [(PAY, "    def refund", "    @abstractmethod\n    def void(self): ...\n    def refund")],
        "py/shop.py:5?",
    ),
    "py new hook": (
        [(PAY, "    def refund", "    def void(self):\n        raise NotImplementedError\n    def refund")],
        "",
    ),
    "c# named, then positional": ([("cs/Job.cs", '"a", tries: 2', 'to: "a", 2')], ""),
    "js rebuilt bundle": ([("dist/all.js", "", "import './gone.js'\n")], ""),
    "c# this": ([("cs/Job.cs", '"a"', "this")], ""),
    "py no module": ([("py/new.py", "", "import py.pays\n")], "py/new.py:1?"),
    "py no relative module": ([("py/new.py", "", "from .cache import get\n")], "py/new.py:1?"),
    "py generated module": ([("py/new.py", "", "from ._version import number\nimport numpy.linalg\n")], ""),
    "py compiled module": ([("py/new.py", "", "from .fast import run\n")], ""),
    "py other module": (
        [(SHOP, "Gateway, Receipt", "Gateway; from py.new import Receipt"), ("py/new.py", "", "X = 1\n")],
        "py/shop.py:2? py/shop.py:14?",
    ),
    "js no module": ([("js/new.js", "", "import './libs.js'\nimport './a.css'\nimport 'left-pad'\n")], "js/new.js:1?"),
    "py moved without imports": (
        [(PAY, "EUR", "USD"), ("py/new.py", "", "def f():\n    return os.sep\n")],
        "py/new.py:2?",
    ),
    "go moved without imports": (
        [("main.go", '"."', '"/"'), ("b.go", "", 'package main\nvar d = store.Open("")\n')],
        "b.go:2?",
    ),
    "py invented method": ([(PAY, "self.settle([])", "self.wind_up([])")], "py/pay.py:18?"),
    "py new field": ([(PAY, "return self.settle([])", "self.owed = 1\n        return self.owed")], ""),
    "commonjs object": ([("js/one.cjs", "= once", "= { once }")], "js/two.cjs:3"),
    "commonjs function": ([("js/old.cjs", "{ trim }", "trim")], "js/user.cjs:3"),
    "go method deleted": (
        [(STORE, "func (d *Disk) Save(key string) error { return nil }\n", "")],
        "store/more.go:5 store/store.go:7?",
    ),
    "go tools": ([("tools.go", "", "//go:build tools\n\npackage tools\n")], ""),
    "go package and its importer": (
        [*RENAMED, ("main.go", 'store.Open(".")', 'store := disk.Open(".") // was store.Open\n\tstore.Save("k")')],
        "",
    ),
    "java field pulled up": (
        [("java/a/Box.java", " int size;\n", ""), ("java/a/Box.java", "Base {}", "Base { int size; }")],
        "",
    ),
    "ts merged interface": ([("ts/bus.ts", "  on()", "  off(): void\n  on()")], ""),
    "ts parameter called abstract": ([("ts/base.ts", "  scale", "  tell(abstract: string) {}\n  scale")], ""),
    "json": ([("package.json", '"m"', '"m" 1')], "package.json:2"),
}


@pytest.mark.parametrize("name", CASES)
def test_what_a_change_breaks(lore, polyglot, name):
    replacements, expected = CASES[name]
    answer = lore.ask("check", polyglot, diff=diff_to(TREE, *replacements))
    assert places(answer) == sorted(expected.split()), answer["broken"]
    assert answer["passed"] and not [each for each in answer["unexamined"] if each.startswith("the code in")]


def test_the_verdict_says_what_was_established(lore, polyglot):
    def report(*replacements):
        return lore.text("check", polyglot, diff=diff_to(TREE, *replacements))

    assert "\nno known rule, fix or caller is affected (1 file, 1 symbol)" in report((PAY, '"EUR"', '"GBP"'))
    broken = report((PAY, "def charge", "def bill"))
    assert "breaks 3 places" in broken and "passed" not in broken
    assert "- charge was renamed to bill\n  py/__init__.py:1 imports it\n" in broken
    assert "py/shop.py:12 buy calls it" in broken
    assert "but the code in A.swift was not examined" in report(("A.swift", "", "let a = 1\n"))


def test_a_file_that_cannot_be_examined_is_named(lore, polyglot, monkeypatch):
    monkeypatch.setattr(inspector, "misfitting", None)
    assert "the code in py/pay.py was not examined" in lore.text(
        "check", polyglot, diff=diff_to(TREE, (PAY, "EUR", ""))
    )


@pytest.mark.parametrize("command", ["check", "impact"])
def test_a_renamed_or_moved_test_is_run_by_its_new_name(lore, repo, command):
    test = "import app\n\n\ndef test_one():\n    assert app.one() == 1\n\n\ndef test_other():\n    pass\n"
    repo.commit(tree := {"app.py": "def one():\n    return 1\n", "tests/test_a.py": test})
    lore.index(repo)

    def run(*replacements):
        (found,) = lore.ask(command, repo, diff=diff_to(tree, *replacements))["commands"]
        return found["command"].removeprefix("python -m pytest ")

    assert run(("tests/test_a.py", "test_one", "test_unit"), ("app.py", "1", "+1")) == "tests/test_a.py::test_unit"
    assert run(("tests/test_a.py", None, None), ("tests/test_b.py", "", test)) == "tests/test_b.py"


def test_callers_in_other_repos_and_across_contracts(lore, new_repo):
    library, user = new_repo(), new_repo()
    name = library.path.name
    served = {
        "pyproject.toml": f'[project]\nname = "{name}"\nversion = "1.0"\n',
        f"{name}/__init__.py": "def charge(amount):\n    return amount\n",
        "app.py": "class Order(BaseModel):\n    count: int\n    note: str\n\n"
        '@app.post("/orders")\ndef add(order: Order): ...\n',
    }
    library.commit(served)
    client = "interface Order {\n count: number\n note: string\n}\nexport function send(order: Order) {\n"
    client += f"  return fetch('http://{name}/orders', {{ method: 'POST' }})\n}}\n"
    buying = f"import {name}\n\n\ndef buy():\n    {name}.charge(1)\n"
    user.commit({"requirements.txt": f"{name}>=1\n", "buy.py": buying, "api.ts": client})
    lore.index(library)
    lore.index(user)

    def broken(*replacement):
        answer = lore.ask("check", library, diff=diff_to(served, replacement))
        assert all(each["id"].startswith(f"{user.path.name}:") for each in answer["broken"])
        return places(answer)

    assert broken(f"{name}/__init__.py", "charge", "bill") == ["buy.py:5"]
    assert broken(f"{name}/__init__.py", "(amount)", "(amount, unit)") == ["buy.py:5"]
    assert broken(f"{name}/__init__.py", "(amount)", "(amount, unit=1)") == []
    assert broken("app.py", "/orders", "/carts") == ["api.ts:6"]
    assert broken("app.py", "note:", "remark:") == ["api.ts:3"]
    assert broken("app.py", "def add", "def create") == []


def test_a_ban_stops_only_the_changes_that_break_it(lore, repo):
    tree = {
        "go.mod": "module example.com/b\n",
        "render/old.go": 'package render\n\nimport "encoding/json"\n',
        "render/text.go": 'package render\n\nimport "fmt"\n',
        "billing/pay.py": "def charge():\n    pass\n",
        "web/cart.py": "import billing.pay as pay\n\n\ndef total():\n    return 0\n",
    }
    repo.commit(tree)
    lore.index(repo)
    rule = {"op": "add_claim", "kind": "constraint", "text": "No.", "blocking": True}
    no_json = rule | {"forbids": {"imports": "encoding/json"}, "conditions": [{"path": "render/"}]}
    only_billing = rule | {"forbids": {"calls": "charge"}, "exceptions": [{"path": "billing/"}]}
    notes = lore.propose(repo, no_json, only_billing, preview=True)["notes"]
    assert "breaks this rule today at render/old.go:3" in notes[0] and "billing/pay.py::charge" in notes[1]
    json_id, billing_id = (lore.apply(repo, each)["id"] for each in (no_json, only_billing))

    def blocking(*replacements):
        answer = lore.ask("check", repo, diff=diff_to(tree, *replacements))
        found = [(each["id"], *each["place"].values()) for each in answer["constraints"] if each["blocks"]]
        assert answer["passed"] == (not found)
        return found

    assert blocking(("render/text.go", "fmt", "encoding/json")) == [(json_id, "render/text.go", 3)]
    assert blocking(("render/new.go", "", tree["render/old.go"])) == [(json_id, "render/new.go", 3)]
    assert blocking(("render/text.go", "fmt", "encoding/jsonl"), ("render/old.go", "render\n", "render\n// x\n")) == []
    assert blocking(("main.go", "", tree["render/old.go"])) == []
    assert blocking(("web/cart.py", "0", "pay.charge()")) == [(billing_id, "web/cart.py", 5)]
    assert blocking(("billing/pay.py", "pass\n", "pass\n\n\ncharge()\n"), ("web/cart.py", "0", "1  # charge()")) == []
    assert [each[0] for each in blocking(("web/A.swift", "", "charge()\n"))] == [billing_id]


@pytest.mark.parametrize(
    ("banned", "path", "text"),
    [
        ("os.system", "a.py", "from os import *\n\nsystem('ls')\n"),
        ("os.Exit", "a.go", 'package a\nimport . "os"\nfunc f() { Exit(1) }\n'),
        ("std::process::exit", "a.rs", "use std::process::*;\n\nfn f() { exit(1); }\n"),
        ("System.exit", "A.java", "import static java.lang.System.*;\nclass A {\n  void f() { exit(1); }\n}\n"),
    ],
)
def test_a_banned_call_is_found_behind_a_star_import(lore, repo, banned, path, text):
    repo.commit({"README.md": "A repo.\n"})
    lore.index(repo)
    lore.claim(repo, "No.", forbids={"calls": banned}, blocking=True, conditions=[{"path": path}])
    (found,) = lore.ask("check", repo, diff=diff_to({}, (path, "", text)))["constraints"]
    assert found["blocks"] and found["place"] == {"path": path, "line": 3}
    other = text.replace("os", "so").replace("process", "thread").replace("System", "Math")
    assert lore.ask("check", repo, diff=diff_to({}, (path, "", other)))["passed"]


def test_an_assertion_is_decided_and_a_new_caller_sees_its_callee_s_rules(lore, repo):
    tree = {"a.py": "def audit():\n    pass\n\n\ndef pay():\n    audit()\n    return 1\n"}
    repo.commit(tree)
    lore.index(repo)
    assertion = {"source": "pay", "edge": "CALLS", "target": "audit"}
    rule = lore.claim(repo, "Paying is audited.", about=["pay"], assertion=assertion, blocking=True)

    def check(*replacement):
        answer = lore.ask("check", repo, diff=diff_to(tree, replacement))
        assert [each["id"] for each in answer["constraints"]] == [rule]
        return answer

    assert check("a.py", "return 1", "return 2")["passed"]
    assert not check("a.py", "    audit()\n", "")["passed"]
    answer = check("b.py", "", "from a import pay\n\n\ndef buy():\n    pay()\n")
    assert answer["passed"] and answer["files"][0]["new_symbols"] == [f"{repo.path.name}:b.py::buy"]


def test_without_a_diff_it_checks_all_since_the_merge_base(lore, repo):
    for number in range(8):
        repo.commit({"schema.py": f"def fields():\n    return {number}\n", "schema.md": f"{number}\n"})
    base = repo.commit({"use.py": "import schema\n\nschema.fields()\n"})
    repo.commit({"later.py": "X = 1\n"})
    lore.index(repo)  # The merge base itself is never indexed.
    repo.git("switch", "-qc", "work", base)
    repo.commit({"schema.py": "def columns():\n    return 7\n"})
    (repo.path / "new.py").write_text("from schema import fields")

    def check(*flags):
        return json.loads(lore.cli("check", "--json", *flags, cwd=repo.path).stdout)

    answer = check()
    assert (answer["base"], [each["path"] for each in answer["files"]]) == (base, ["schema.py", "new.py"])
    assert places(answer) == ["new.py:1", "use.py:3"]
    assert [(each["path"], each["shared"]) for each in answer["companions"]] == [("schema.md", 8)]
    assert [each["path"] for each in check("--base", "HEAD")["files"]] == ["new.py"]
