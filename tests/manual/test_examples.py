"""Runs the manual's examples from its own text, page by page, in the project of `example.py`."""

import json
import os
import re
import subprocess
import sys
import uuid
from itertools import pairwise

import httpx
import pytest
import yaml
from typer.testing import CliRunner

from api.cli.main import app
from tests.manual.example import build
from tests.manual.pages import MANUAL, blocks, commands, lorebase_commands
from tests.repos import GitRepo

# As much of Flask's src/flask/sessions.py as the tutorial names.
FLASK_SESSIONS = """class SecureCookieSessionInterface:
    def get_signing_serializer(self, app):
        keys = list(app.config["SECRET_KEY_FALLBACKS"])
        keys.append(app.secret_key)
        return keys
"""
# Lines that begin so are only parsed, by test_text.py. Every other `lorebase` line runs, and must exit with 0.
ONLY_PARSED = {
    "changes the store for all tests": ["token create", "token revoke", "erase", "ontology apply", "undo before-"],
    "starts, stops or checks the local servers": ["up", "down", "serve", "doctor", "browser"],
    "starts a Neo4j of its own": ["eval .", "eval --cases", "evolve"],
    "needs a store of its own, as in tests/graph/trust": ["export", "import", "verify"],
    "changes what the other examples read": ["retire", "index . --default-branch"],
    "depends on the agents that are installed, as in tests/api/agents/test_init.py": ["init"],
    "never ends": ["index . --watch"],
    "opens a web browser": ["review open"],
    "needs GitHub or a language model": ["sync github", "extract model", "tell", "eval --tasks"],
}
# The first builds on `evolve`, and the second has a repo and a test of its own.
OTHER_PAGES = {"docs/evolve.md", "docs/tutorial.md"}
# What these show is from another repo.
OUTPUT_NOT_COMPARED = {"README.md"}
# Each of these lines must also print this, so that an empty answer does not pass for a working example.
MUST_PRINT = {
    "locate A coupon": "shop/pricing.py",
    "resolve apply_discount --links": "Cart.total",
    "traverse Cart.total": "apply_discount",
    "check --diff": "get_signing_serializer",
    "browse discount": "apply_discount",
    "traverse apply_discount": "Cart.total",
    "recall how are prices": "whole cents",
    "recall what does an empty": "clears the limits",
    "study --kind chat": "Use Redis",
    "study shop/": "=== fix-",
    "study --answers": "1 proposed",
    "resolve get_signing_serializer --at": "get_signing_serializer",
    "impact apply_discount": "test_cap",
    "impact basket_total": "showTotal",
    "contracts --kind": "/basket-total",
    "resolve #12": "FIXED_BY",
    "browse signed": "#12",
    "browse rounding": "docs/prices.md#rounding",
    "extract code": "[guards]",
    "ingest report.xml": "verified",
    "joins orders": "verified",
    "check --sql": "verified",
    "run show": "succeeded",
    "hook": "Never log a card number",
    "memory shop/": "Never log a card number",
}
UNRUN = tuple(f"lorebase {each}" for starts in ONLY_PARSED.values() for each in starts)


def runs(command):
    return not str(command).startswith(UNRUN)


def has_examples(page):
    has_query = any(language == "cypher" for language, _ in blocks(page))
    return page not in OTHER_PAGES and (has_query or any(map(runs, lorebase_commands(page))))


class Reader:
    """Does what a reader would: saves the files that a page shows, types its commands, and fills in the ids."""

    def __init__(self, lore, folder):
        self.lore = lore
        self.suffix = uuid.uuid4().hex[:8]
        self.checkout = build(folder, self.suffix)
        self.git = GitRepo(self.checkout).git
        self.head = self.git("rev-parse", "HEAD")
        self.printed = {}
        self.done = 0
        lore.index(self.checkout, blame=10)
        lore.await_vectors(self.checkout.name)
        # The README proposes the file that this page shows.
        self.data("yaml", next(text for _, text in blocks("docs/knowledge.md") if text.startswith("# rule.yaml")))

    def read(self, page):
        for language, text in blocks(page):
            if language == "cypher":
                self.query(self.filled(text))
            elif language in ("json", "yaml"):
                self.data(language, text)
            output = ""
            for command in commands(language, text):
                output = self.type(command, output if command.piped else "")
                if page not in OUTPUT_NOT_COMPARED:
                    lines = [line.strip() for line in output.replace(self.suffix, "").splitlines()]
                    assert {line.strip() for line in command.shown} - {"...", *lines} == set(), output

    def filled(self, text):
        text = re.sub(r"(?<![\w/])shop(?=[:@#!])|(?<=['\":])shop(?=['\"])|storefront", rf"\g<0>{self.suffix}", text)
        text = re.sub(r"^before-cleanup$", rf"\g<0>-{self.suffix}", text)
        return re.sub(r"\b(ID|RUN|REVISION)\b", lambda found: self.printed[found[0]], text)

    def query(self, text):
        rows = self.lore.cypher(text)
        assert any(self.checkout.name in repr(row) for row in rows), text
        self.done += 1

    def data(self, language, text):
        if named := re.match(r"# (\S+\.yaml)\n", text):
            (self.checkout / named[1]).write_text(self.filled(text))
        elif text.startswith('{"run"'):
            for line in text.splitlines():
                self.feedback(json.loads(self.filled(line)))
        elif "op" in (json.loads if language == "json" else yaml.safe_load)(text):
            assert "added" in self.lorebase(["propose", "-", "--preview"], self.filled(text))
            self.done += 1

    def feedback(self, arguments):
        call = {"name": "feedback", "arguments": arguments}
        reply = httpx.post(
            f"{self.lore.url}/mcp?repo={self.checkout.name}",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            headers={"Accept": "application/json, text/event-stream", **self.lore.headers},
        )
        result = reply.json()["result"]
        assert not result.get("isError"), result
        self.printed["RUN"] = re.search(r"\brun-\w+", result["content"][0]["text"])[0]
        self.done += 1

    def type(self, command, stdin):
        program, *words = command.words
        if program == "lorebase" and runs(command):
            output = self.lorebase([self.filled(each) for each in words], stdin)
            for start, wanted in MUST_PRINT.items():
                assert wanted in output or not str(command).startswith(f"lorebase {start}"), output
            self.done += 1
            return output
        if program == "curl":
            url = words[1].replace("http://127.0.0.1:7690", self.lore.url)
            typed = [value for flag, value in pairwise(words) if flag == "-H"]
            token = self.lorebase(["token", "show"], "").strip()
            headers = dict(each.replace("$(lorebase token show)", token).split(": ") for each in typed)
            assert httpx.post(url, headers=headers, content=self.filled(words[words.index("-d") + 1])).json()["files"]
            self.done += 1
        if program == "pytest":
            return self.pytest(*words)
        if program == "git" and words[0] in ("diff", "commit"):
            return self.git(*words) + "\n"
        # Installing, cloning, exporting variables and benchmarks are left out.
        return " ".join(words) if program == "echo" else ""

    def lorebase(self, words, stdin):
        done = CliRunner().invoke(app, words, input=stdin, catch_exceptions=False)
        assert done.exit_code == 0, (words, done.output)

        for command, name, pattern in (
            ("propose", "ID", r"\b((?:claim|concept|relation)-\w+)"),
            ("feedback", "ID", r"\b(feedback-\w+)"),
            ("run open", "RUN", r"\b(run-\w+)"),
            ("retract", "REVISION", r"revision (\d+)"),
        ):
            if " ".join(words).startswith(command):
                self.printed[name] = re.search(pattern, done.stdout)[1]
        return done.stdout

    def pytest(self, *words):
        environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": ""}
        command = [sys.executable, "-m", "pytest", *words]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def reader(lore, tmp_path_factory):
    return Reader(lore, tmp_path_factory.mktemp("manual"))


@pytest.mark.parametrize("page", [page for page in MANUAL if has_examples(page)])
def test_examples_run(page, reader, monkeypatch):
    monkeypatch.chdir(reader.checkout)
    monkeypatch.setenv("LOREBASE_URL", reader.lore.url)
    before = reader.done
    try:
        reader.read(page)
    finally:
        reader.git("reset", "--hard", reader.head)
    assert reader.done > before


def test_the_tutorials_rule_stops_a_change_until_it_is_retracted(lore, tmp_path, monkeypatch):
    flask = GitRepo(tmp_path / f"flask{uuid.uuid4().hex[:8]}")
    flask.commit({"src/flask/sessions.py": FLASK_SESSIONS}, f"Start {flask.path.name}")
    monkeypatch.chdir(flask.path)
    monkeypatch.setenv("LOREBASE_URL", lore.url)
    claim, output, verdicts = "", "", []
    for language, text in blocks("docs/tutorial.md"):
        if language == "yaml":
            (flask.path / "rule.yaml").write_text(text)
        for command in commands(language, text):
            program, *words = (claim if each == "ID" else each for each in command.words)
            if program == "lorebase" and runs(command):
                done = CliRunner().invoke(app, words, input=output if command.piped else "", catch_exceptions=False)
                if words[0] == "check":
                    verdicts.append(done.exit_code)
                else:
                    assert done.exit_code == 0, (words, done.output)
                if words[0] == "propose":
                    claim = re.search(r"claim-\w+", done.stdout)[0]
            elif program == "git" and words[0] != "clone":
                output = flask.git(*words) + "\n"
            elif program == "perl":
                subprocess.run(command.words, check=True)
    assert verdicts == [1, 0]


def test_the_lists_above_name_real_lines():
    lines = [str(each) for page in MANUAL for each in lorebase_commands(page)]
    starts = [*UNRUN, *(f"lorebase {each}" for each in MUST_PRINT)]
    assert [start for start in starts if not any(each.startswith(start) for each in lines)] == []
