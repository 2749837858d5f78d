"""Which tests a command runs, with and without coverage."""

import json
import sqlite3
from base64 import b64encode
from contextlib import closing

import pytest

from graph.errors import BadInput
from graph.query.impact.runners.shortening import AllPlaces, fewest
from tests.graph.query.impact.conftest import impact, listed

APP = """class Kind:
    def convert(self, value):
        return value


class Choice(Kind):
    def convert(
        self, value
    ):
        return value.lower()


def parse(kind, value):
    return kind.convert(value)


def by_name(name):
    return globals()["hid" + name]()


def hidden():
    return 1


def lonely():
    return 2
"""
FILES = {
    "app.py": APP,
    "tests/conftest.py": "import pytest, app\n@pytest.fixture\ndef choice():\n    return app.Choice()\n",
    "tests/test_a.py": """import app

def test_direct():
    app.by_name("den")

def test_fixture(choice):
    getattr(choice, "con" + "vert")("A")

def test_nothing():
    pass
""",
}
DIRECT, FIXTURE = "tests/test_a.py::test_direct", "tests/test_a.py::test_fixture"
# Loading the module runs each line of a signature.
RAN = {"": [1, 2, 6, 7, 8, 9, 13, 17, 21, 25], f"{DIRECT}[x]|run": [18, 22], f"{FIXTURE}|run": [10]}


def data_file(ran):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            "CREATE TABLE coverage_schema (version); CREATE TABLE file (id, path); CREATE TABLE context (id, context);"
            "CREATE TABLE line_bits (file_id, context_id, numbits);"
            "CREATE TABLE arc (file_id, context_id, fromno, tono);"
            "INSERT INTO file VALUES (1, '/ci/work/app.py'), (2, '/ci/venv/site-packages/other/app.py');"
        )
        for number, (context, lines) in enumerate(ran.items()):
            database.execute("INSERT INTO context VALUES (?, ?)", (number, context))
            bits = sum(1 << each for each in lines).to_bytes(8, "little")
            database.execute("INSERT INTO line_bits VALUES (1, ?, ?)", (number, bits))
        database.commit()
        return {"name": ".coverage", "base64": b64encode(database.serialize()).decode()}


def command(lore, repo, place, **fields):
    (found,) = impact(lore, repo, place, **fields)["commands"]
    return found["basis"], found["command"].removeprefix("python -m pytest").split()


def indexed(lore, repo, files=FILES):
    repo.commit(files)
    lore.index(repo)
    return repo


def test_without_coverage_a_command_widens_as_far_as_it_must(lore, repo):
    indexed(lore, repo)
    assert command(lore, repo, "by_name", limit=1) == ("calls", [DIRECT])
    assert command(lore, repo, "Choice.convert") == ("widened", [FIXTURE])
    assert command(lore, repo, "hidden") == ("suite", [])


def test_a_mock_of_another_function_of_its_module_leaves_a_test_sure(lore, repo):
    other = "\ndef test_other(mocker):\n    mocker.patch('app.lonely')\n"
    indexed(lore, repo, FILES | {"tests/test_a.py": FILES["tests/test_a.py"] + other})
    assert command(lore, repo, "by_name") == ("calls", [DIRECT])
    indexed(lore, repo, {"tests/test_a.py": FILES["tests/test_a.py"] + other.replace("app.lonely", "app")})
    assert impact(lore, repo, "by_name")["commands"][0]["reason"].startswith("no test is sure to run by_name")


def test_a_mock_on_the_way_leaves_no_test_sure(lore, repo):
    app = "def fee():\n    pass\ndef charge():\n    fee()\ndef pay():\n    charge()\n"
    test = "import app\ndef quiet(mocker):\n    mocker.patch('app.charge')\ndef test_pay():\n    app.pay()\n"
    indexed(lore, repo, {"app.py": app, "tests/test_a.py": test})
    assert (command(lore, repo, "fee")[0], command(lore, repo, "pay")[0]) == ("widened", "calls")


def test_a_predicate_in_the_products_tests_module_is_no_test(lore, repo):
    test = "from app.tests import test_odd as odd\ndef test_it():\n    assert odd(1)\ndef test_no():\n    pass\n"
    indexed(lore, repo, {"app/tests.py": "def test_odd(value):\n    return value % 2\n", "tests/test_a.py": test})
    assert command(lore, repo, "app/tests.py::test_odd")[1] == ["tests/test_a.py"]


def test_a_loop_may_run_an_iterator_that_is_also_called_by_name(lore, repo):
    code = """pub struct Walk;
impl Iterator for Walk {
    fn next(&mut self) -> Option<u8> { None }
}
pub fn walk() -> Walk { Walk }
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn by_hand() { walk().next(); }
    #[test]
    fn looping() { for _ in walk() {} }
    #[test]
    fn unrelated() {}
}
"""
    indexed(lore, repo, {"Cargo.toml": '[package]\nname = "w"\n', "src/lib.rs": code})
    words = " ".join(command(lore, repo, "Walk.next")[1])
    assert "by_hand" in words and "looping" in words and "unrelated" not in words


def test_coverage_narrows_a_command_until_the_way_to_the_code_changes(lore, repo):
    indexed(lore, repo)
    first, again = (lore.ask("ingest", repo, files=[data_file(RAN)]) for _ in range(2))
    assert (first["notes"], again["revision"]) == (["3 of 6 functions ran, in 2 tests"], first["revision"])
    assert command(lore, repo, "hidden") == ("coverage", [DIRECT])
    assert listed(impact(lore, repo, "hidden"), "tests")[DIRECT].startswith("ran hidden at ")
    assert command(lore, repo, "hidden", known_at=str(first["revision"] - 1)) == ("suite", [])
    assert "no test in the coverage" in impact(lore, repo, "lonely")["commands"][0]["reason"]

    moved = f"# A comment.\n\n{APP}\n\ndef fresh():\n    return 3\n"
    indexed(lore, repo, {"app.py": moved, "tests/test_b.py": "import app\ndef test_new():\n    app.hidden()\n"})
    assert command(lore, repo, "hidden") == ("coverage", [DIRECT, "tests/test_b.py::test_new"])
    assert command(lore, repo, "fresh") == ("suite", [])

    indexed(lore, repo, {"tests/test_a.py": FILES["tests/test_a.py"].replace('getattr(choice, "con" + "vert")', "str")})
    assert command(lore, repo, "Choice.convert")[0] == "widened"


def test_a_caller_that_no_longer_calls_ends_the_trust_in_coverage(lore, repo):
    calling = APP.replace('globals()["hid" + name]()', "hidden()")
    indexed(lore, repo, FILES | {"app.py": calling})
    lore.ask("ingest", repo, files=[data_file(RAN)])
    indexed(lore, repo, {"app.py": calling.replace("return hidden()", "return 1")})
    assert command(lore, repo, "hidden")[0] == "widened"


@pytest.fixture(scope="module")
def mixed(lore, new_repo):
    files = {
        "go.mod": "module example.test/shop\n",
        "till/till.go": "package till\nfunc Open() {}\n",
        "till/fast.go": "//go:build fast && (linux || darwin)\n\npackage till\nfunc Count() {}\n",
        "till/till_test.go": "package till\nfunc TestOne(t *T) {}\nfunc TestCount(t *T) { Count() }\n",
        "till/slow_test.go": "//go:build !fast\n\npackage till\nfunc TestSlow(t *T) { Count() }\n",
        "pom.xml": "<project/>",
        "src/main/java/shop/Till.java": "package shop;\nclass Till {\n  void open() {\n  }\n}\n",
        "src/test/java/shop/DoorTest.java": "package shop;\nclass DoorTest { @Test void swings() {} }\n",
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/lib.rs": '#[cfg(all(feature = "tax", not(feature = "free")))]\npub mod tax;\n',
        "src/tax.rs": "pub fn rate() {}\n#[test]\nfn low() { rate(); }\n",
    }
    return indexed(lore, new_repo(), FILES | files)


def test_a_command_builds_the_changed_code(lore, mixed):
    assert " ".join(command(lore, mixed, "Count")[1]) == "go test ./till -tags=fast -run '^(TestCount)$'"
    assert "--features=tax" in command(lore, mixed, "rate")[1]


JACOCO = """<?xml version="1.0"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report name="a">
<sessioninfo id="shop.DoorTest"/><package name="shop"><sourcefile name="Till.java"><line nr="4" mi="0" ci="1"/>
</sourcefile></package></report>"""
CONTEXTS = {"app.py": {"executed_lines": [22], "contexts": {"22": ["test_a.test_direct"]}}}


@pytest.mark.parametrize(
    ("name", "text", "function", "test"),
    [
        ("c.json", json.dumps({"meta": {"show_contexts": True}, "files": CONTEXTS}), "hidden", "test_direct"),
        ("lcov.info", "TN:test_nothing\r\nSF:C:\\ci\\app.py\r\nDA:26,1\r\nend_of_record\r\n", "lonely", "test_nothing"),
        ("TestOne.out", "mode: set\nexample.test/shop/till/till.go:2.13,2.14 0 1\n", "till/till.go::Open", "TestOne"),
        ("jacoco.xml", JACOCO, "Till.open", "DoorTest#swings"),
    ],
)
def test_each_format_tells_which_test_ran_a_function(lore, mixed, name, text, function, test):
    lore.ask("ingest", mixed, files=[{"name": name, "text": text}])
    basis, words = command(lore, mixed, function)
    assert basis == "coverage"
    assert test in words[-1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("SF:app.py\nDA:26,1\n", "cut off"),
        ("SF:app.py\nDA:260,1\nend_of_record\n", "lines that app.py lacks"),
        ("SF:other.py\nDA:2,1\nend_of_record\n", "none is indexed"),
    ],
)
def test_coverage_that_does_not_fit_is_refused(lore, mixed, text, cause):
    with pytest.raises(BadInput, match=cause):
        lore.ask("ingest", mixed, files=[{"name": "lcov.info", "text": text}])


def test_a_long_list_names_the_groups_that_add_the_fewest_tests():
    everything = [(file, str(number)) for file in "ab" for number in range(30)]
    chosen = [*everything[:29], ("b", "0")]
    assert fewest(chosen, AllPlaces(everything), most=3) == [("a",), ("b", "0")]
