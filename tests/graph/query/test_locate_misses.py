"""What would otherwise outrank or hide the code that is at fault."""

import pytest

from graph.query.bug_report import Boilerplate, Report
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document

CLAMP = """export function clampVolume(level, ceiling) {
  if (level > ceiling) { return ceiling - 1; }
  return level;
}
"""
FORM = """name: Bug
body:
  - type: textarea
    attributes:
      label: Telemetry snapshot
  - type: checkboxes
    attributes:
      options:
        - label: I searched the ledger archive
"""
FILES = {
    "src/mixer.js": CLAMP,
    "dist/volume.js": CLAMP,
    "types/volume.d.ts": "/** Stops at the ceiling. */\nexport function clampVolume(level, ceiling): number;\n",
    "include/ring.h": "/* Drains the ring buffer, and drops no sample. */\nint ring_drain(struct ring *buffer);\n",
    "native/ring.c": "int ring_drain(struct ring *buffer) {\n  if (buffer->n) return buffer->n - 1;\n  return 0;\n}\n",
    "src/options.go": (
        "package src\n\n// Options configure the router.\ntype Options struct {\n"
        "\t// StrictSlash redirects a path with a trailing slash.\n\tStrictSlash bool\n}\n"
    ),
    "src/serve.go": (
        "package src\n\nfunc serve(o Options, path string) string {\n"
        '\tif o.StrictSlash {\n\t\treturn redirect(path + "/")\n\t}\n\treturn path\n}\n'
    ),
    "src/lease.rs": 'pub fn renew(n: u8) {\n    panic!("the permit for {} has already been spent", n);\n}\n',
    "src/pool/mod.rs": 'pub fn take(n: u8) {\n\n    panic!("the permit for {n} has already been spent");\n}\n',
    "src/links.js": 'export function home() { return "https://github.com/acme/radio on linux"; }\n',
    "src/telemetry.js": "export function telemetrySnapshot(ledger) { return ledger.archive.search(); }\n",
    ".github/ISSUE_TEMPLATE/bug.yml": FORM,
}


@pytest.fixture(scope="module")
def locate(lore, new_repo):
    repo = new_repo()
    repo.commit(FILES)
    lore.index(repo)
    return lambda text: lore.ask("locate", repo, text=text, vectors=False)


def paths(answer):
    return [each["path"] for each in answer["files"]]


def test_code_that_runs_outranks_its_declarations_and_its_build(locate):
    assert paths(locate("`clampVolume` stops one below the ceiling"))[0] == "src/mixer.js"
    assert paths(locate("ring_drain drops a sample of the buffer"))[:2] == ["native/ring.c", "include/ring.h"]


def test_a_test_or_an_example_of_its_name_makes_no_header_a_declaration(lore, repo):
    code = "inline int drain_ring(int level) {\n  return level - 1;\n}\n"
    main = "int main() { return 0; }\n"
    repo.commit({"include/aa.hpp": code, "include/bb.hpp": code, "tests/aa.cpp": main, "examples/aa.cpp": main})
    lore.index(repo)
    first, second = lore.ask("locate", repo, text="drain_ring drops a level", vectors=False)["files"][:2]
    assert (first["path"], second["path"]) == ("include/aa.hpp", "include/bb.hpp")


def test_code_that_acts_on_an_option_outranks_the_place_that_documents_it(locate):
    best = locate("`StrictSlash` redirects twice")["symbols"][0]
    assert best["name"] == "serve" and any("StrictSlash" in each for each in best["reasons"])


def test_a_template_versions_and_addresses_are_no_evidence(locate):
    report = "The volume is too low"
    filled = (
        f"{report}\n### Telemetry snapshot\n- [X] I searched the ledger archive\n"
        "https://github.com/acme/radio\n**OS:** linux\n└── telemetry v1.2.0"
    )
    assert locate(filled)["files"] == locate(report)["files"]


def test_every_place_with_the_quoted_error_is_named(locate):
    answer = locate("Crash on start\nerror: the permit for 7 has already been spent")
    assert {each["name"] for each in answer["symbols"][:2]} == {"renew", "take"}
    assert any(each.endswith("src/lease.rs:2, src/pool/mod.rs:3") for each in answer["notes"])


def test_a_rust_path_names_its_function(locate):
    best = locate("radio::pool::take hangs")["symbols"][0]
    assert best["name"] == "take" and paths(locate("`crate::pool` hangs"))[0] == "src/pool/mod.rs"


@pytest.mark.parametrize(
    ("line", "terms"),
    [
        ("https://github.com/acme/radio/blob/main/src/mixer.js#L2", {"src", "mixer", "js", "l2"}),
        ("https://gitlab.com/acme/radio/-/issues/412", {"412"}),
        ("GET http://localhost:8080/basket fails", {"get", "basket", "fail"}),
        ("![screenshot](https://example.org/a.png)", set()),
        ("rustc 1.60.0 (7737e0b5c 2022-04-04)", set()),
        ("go version go1.17 linux/amd64", set()),
        ("timeout = 2.5", {"timeout"}),
    ],
)
def test_what_is_left_of_a_line(line, terms):
    assert Report.of(f"Crash\n{line}").query.weights.keys() == {"crash", *terms}


def test_a_title_that_looks_like_a_version_is_kept():
    assert "parser" in Report.of("parser 2.1").query.weights


def test_words_that_most_tickets_have_count_for_little():
    empty = Corpus("knowledge:radio")
    contents = [{"kind": "ticket", "name": "", "shelf": "ticket", "terms": {"firmwar": 1}} for _ in range(40)]
    contents[0]["terms"]["antenna"] = 1
    added = [Document.of(str(number), each, empty.vocabulary) for number, each in enumerate(contents)]
    boilerplate = Boilerplate(tickets=[empty.moved(1, removed=(), added=added)])
    telling = Report.of("antenna firmware", boilerplate=boilerplate).telling
    assert telling["firmwar"] < 0.1 and telling["antenna"] == 1


def test_a_short_reply_names_every_function_before_further_files(lore, repo):
    body = "def parse_invoice_{0}(invoice):\n    return invoice.total_amount * {0}\n"
    repo.commit({f"billing/part_{n}.py": body.format(n) for n in range(10)})
    lore.index(repo)
    text = lore.text("locate", repo, text="invoice total amount is wrong", vectors=False, max_chars=800)
    assert all(f"::parse_invoice_{n}" in text for n in range(10)) and "files" in text.partition("cut to fit:")[2]
