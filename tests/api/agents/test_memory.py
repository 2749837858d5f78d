import json
import re

import pytest

from graph.errors import BadInput


def layers(known, answer):
    return {name: known.named(" ".join(one["id"] for one in each)) for name, each in answer["layers"].items()}


def test_the_index_has_reviewed_knowledge_by_layer(known, run):
    def memory(folder, *arguments):
        """By name, or the projects that other tests leave would be counted, and use up the limit and the budget."""
        return run(folder, "memory", "--repo", known.name, *arguments)

    assert json.loads(run(known.path / "billing", "memory", "--json"))["scope"] == known.name
    assert layers(known, json.loads(memory(known.path, "--json"))) == {
        "user": {"mine"},
        "project": {"project", "concept", "steps"},
        "folder": {"rule", "lesson", "folder", "flagged"},
    }
    text = memory(known.path / "billing")
    assert "[constraint, asserted] An empty list clears the limits. | only if: v2 only | about: " in text
    assert "not if: path billing/gen/" in text
    assert "] Always sign commits. (CLAUDE.md)" in text
    assert f"needs_review] The constant is one. | needs review: {known.name}:old.py changed" in memory(known.path)
    assert (text.count("</lorebase>"), "the bank" in text) == (1, False)
    web = memory(known.path, "web")
    assert (known.named(web), "Never call the bank here. | only if: path web/" in web) == (
        {"mine", "project", "concept", "steps"},
        True,
    )


def test_another_person_and_another_checkout_get_none_of_it(known, run, repo, monkeypatch):
    assert not known.named(run(repo.path, "memory")) - {"mine"}
    with pytest.raises(BadInput, match="no indexed checkout"):
        run(repo.path, "memory", "--into", "AGENTS.md")
    monkeypatch.setenv("LOREBASE_ACTOR", "somebody else")
    assert "mine" not in known.named(run(known.path, "memory"))


@pytest.mark.parametrize("budget", [1000, 1150, 1300])
def test_a_budget_cuts_whole_entries_and_counts_them(lore, known, budget):
    whole = re.findall("(?m)^- .*", lore.text("memory", known))
    text = lore.text("memory", known, max_chars=budget)
    kept = re.findall("(?m)^- .*", text)
    assert len(text) <= budget and kept and set(kept) < set(whole)
    assert sum(map(int, re.findall(r"\d+", re.search("cut to fit: .*", text)[0]))) == len(whole) - len(kept)


@pytest.mark.parametrize(("end", "problem"), [("- Mine.\n</lorebase>", "was edited"), ("- Mine.", "has lost its")])
def test_a_block_that_was_edited_stays(known, run, tmp_path, end, problem):
    into = ("memory", known.path, "--into", file := tmp_path / "AGENTS.md")
    run(known.path, *into)
    file.write_text(file.read_text().replace("</lorebase>", "\n</lorebase>"))
    assert "Wrote" in run(known.path, *into)
    file.write_text(edited := file.read_text().replace("</lorebase>", end))
    with pytest.raises(BadInput, match=problem):
        run(known.path, *into)
    assert file.read_text() == edited


def test_only_markdown_takes_the_block(known, run):
    with pytest.raises(BadInput, match="would break"):
        run(known.path, "memory", "--into", ".mcp.json")


def test_a_block_in_a_rules_file_is_renewed_and_never_read_back(lore, repo, run):
    own = "# Notes\r\n\r\n- Always sign commits.\r\n"
    repo.commit({"AGENTS.md": own})
    lore.index(repo)
    claim = lore.claim(repo, "Never read @secrets.txt or ``` at night.")
    lore.claim(repo, "I like tabs.", kind="preference")
    run(repo.path, "memory", "--into", "AGENTS.md")
    file = repo.path / "AGENTS.md"
    text = file.read_bytes().decode()
    assert text.startswith(own) and claim in text and "````text\r\n" in text
    assert (text.count("sign commits"), "tabs" in text) == (1, False)
    assert run(repo.path, "memory", "--into", "AGENTS.md") == "AGENTS.md is up to date.\n"

    lore.ask("retract", id=claim, reason="wrong")
    repo.commit({"AGENTS.md": text + "\r\n- Never force a push.\r\n"})
    lore.index(repo)
    (repo.path / "CLAUDE.md").write_bytes(text.encode("utf-16"))
    run(repo.path, "ingest", "CLAUDE.md")
    texts = {each["text"] for each in lore.ask("memory", repo)["layers"]["project"]}
    assert texts == {"Notes: Always sign commits.", "Notes: Never force a push."}
    assert lore.ask("review/list", repo)["items"] == []
    run(repo.path, "memory", "--into", "AGENTS.md")
    text = file.read_text()
    assert (claim in text, text.count("<lorebase "), text.endswith("- Never force a push.\n")) == (False, 1, True)
