import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from evolve.eval import own_fixes
from ingest.git.checkout import Checkout


def test_a_repos_own_fixes_are_asked_with_their_tickets_in_a_scratch_home(lore, story, tmp_path):
    issues = [
        {
            "number": int(each["key"]),
            "title": each["title"],
            "state": each.get("state", "open"),
            "labels": [{"name": "bug"}],
            "html_url": f"https://github.com/acme/post/issues/{each['key']}",
            **{f"{name}_at": each.get(name) for name in ("created", "updated", "closed")},
        }
        for each in story.tickets
    ]
    (tmp_path / "issues.json").write_text(json.dumps(issues))
    revision = lore.ask("status")["revision"]
    done = lore.cli("eval", story.repo.path, "--tickets", tmp_path / "issues.json", "--work", tmp_path, "--json")
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    assert sorted(each["id"] for each in results["cases"]) == ["1", "2"] and not results["skipped"]
    assert "all" in [each.text for each in ElementTree.fromstring(Path(results["chart"]).read_text())]
    assert lore.ask("status")["revision"] == revision


def test_without_tickets_the_message_is_the_report_and_a_note_says_so(story):
    cases, _, notes = own_fixes.from_messages(Checkout.open(story.repo.path), 1)
    assert [(each.id, each.base_commit) for each in cases] == [(story.fix[:12], story.base)]
    assert "post/sheds.py" in cases[0].patch and "test_sheds" not in cases[0].patch
    assert "flatter" in notes[0]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([], "give a repository"),
        (["--cases", "cases.jsonl"], "give a repository"),
        (["--cases", "missing.jsonl", "--repos", "."], "cannot read missing.jsonl"),
        (["--cases", "cases.jsonl", "--repos", ".", "--work", "work"], "there is no clone of acme/post"),
    ],
)
def test_bad_input_is_named_before_anything_starts(lore, story, tmp_path, arguments, problem):
    (tmp_path / "cases.jsonl").write_text(story.case("a", story.base, "Report", "a.py::f").model_dump_json())
    done = lore.cli("eval", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and problem in done.stderr
    assert not list(tmp_path.glob("work/homes/*/"))
