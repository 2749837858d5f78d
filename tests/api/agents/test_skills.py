import pytest

from ingest.documents.agent_files.files import form_of, read_file

RULES = """# Notes for agents

@../AGENTS.md

## Never

- Call the bank from a view.
- Log a card
  number.

## Release

Do these in order:

1. Tag it.
2. Push the tag.

<!-- Always ignore this. -->
金额必须用整数。
"""
SKILL = "---\nname: rotate-keys\ndescription: Rotate the signing keys. Use when: a key #leaks\n---\nRun `rotate.sh`.\n"


def said(path, text):
    return [(each.statement.kind, each.statement.text) for each in read_file(path, text).findings]


@pytest.mark.parametrize("text", [RULES, RULES.replace("\n", "  \n"), RULES.replace("# ", "#\xa0")])
def test_each_rule_stands_alone_and_steps_stay_together(text):
    assert said("AGENTS.md", text) == [
        ("constraint", "Never: Call the bank from a view."),
        ("constraint", "Never: Log a card number."),
        ("skill", "Release: Do these in order:\n1. Tag it.\n2. Push the tag."),
        ("constraint", "Release: 金额必须用整数。"),
    ]


@pytest.mark.parametrize(
    ("path", "folder"),
    [("CLAUDE.md", []), (".claude/CLAUDE.md", []), ("web/AGENTS.md", ["web/"]), ("a/[id]/AGENTS.md", ["a/[[]id]/"])],
)
def test_rules_hold_in_their_folder(path, folder):
    assert [each.path for each in read_file(path, RULES).findings[0].statement.conditions] == folder


def test_a_page_about_agents_holds_no_rules():
    assert [form_of(each) for each in ("docs/agents.md", "agents.md", "a/skill.md")] == [None, "rules", "skill"]


@pytest.mark.parametrize(
    ("text", "head"),
    [
        (SKILL, "Skill rotate-keys: Rotate the signing keys. Use when: a key #leaks"),
        ("---\ndescription: >\n  Rotate\n  keys.\n---\nRun `rotate.sh`.", "Skill keys: Rotate keys."),
        ("Run `rotate.sh`.", "Skill keys"),
    ],
)
def test_a_skill_is_read_leniently(text, head):
    assert said("skills/keys/SKILL.md", text) == [("skill", f"{head}\nRun `rotate.sh`.")]


def test_a_long_skill_is_pointed_to_and_not_cut():
    ((_, text),) = said("keys/SKILL.md", SKILL + "# Keys\n## Prepare\n" + "Wait a moment. " * 200)
    assert text.endswith("\nBefore you use it, read all of keys/SKILL.md, which covers: Prepare.")


def test_index_reads_rules_that_recall_and_check_apply_in_their_folder(lore, repo):
    files = {"web/view.py": "A = 1\n", "jobs/run.py": "A = 1\n", "CLAUDE.md": "- Always sign commits.\n"}
    repo.commit(files | {"web/AGENTS.md": RULES, "vendor/x/AGENTS.md": "- Always use tabs.\n", "k/SKILL.md": SKILL})
    lore.index(repo)

    def recalled(text, **fields):
        return {each["text"]: each for each in lore.ask("recall", repo, text=text, **fields)["claims"]}

    def checked(path):
        diff = f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-A = 1\n+A = 2\n"
        answer = lore.ask("check", repo, diff=diff)
        assert answer["untested"] == []
        return [each["text"] for each in answer["constraints"]]

    rule, question = "Never: Call the bank from a view.", "call the bank from a view"
    before = recalled(question, path="web/view.py")
    assert (before[rule]["grade"], before[rule]["conditions"]) == ("asserted", ["path web/"])
    assert rule not in recalled(question, path="jobs/run.py")
    assert (rule in checked("web/view.py"), checked("jobs/run.py")) == (True, [])
    assert rule in recalled("web/view.py")
    assert rule in recalled("which rules apply here?", path="web/view.py")
    assert not recalled("jobs/run.py")
    assert "Always sign commits." in recalled("sign commits", path="jobs/run.py")
    assert not any("tabs" in each for each in recalled("always use tabs"))
    assert [each["kind"] for each in recalled("rotate the signing keys").values()] == ["skill"]

    repo.commit({"web/AGENTS.md": RULES.replace("- Log a card\n  number.\n", "")})
    lore.index(repo)
    after = recalled(question)[rule]
    assert (after["id"], after["status"]) == (before[rule]["id"], "active")
    assert "Never: Log a card number." not in checked("web/view.py")


def test_ingest_scopes_a_checkouts_file_to_its_folder(lore, repo):
    repo.commit({"web/view.py": "A = 1\n"})
    lore.index(repo)
    (repo.path / "web/CLAUDE.md").write_bytes(RULES.replace("\n", "\r\n").encode("utf-16"))
    assert "4 asserted" in lore.cli("ingest", "CLAUDE.md", cwd=repo.path / "web").stdout
    assert lore.ask("recall", repo, text="log a card number")["claims"][0]["conditions"] == ["path web/"]
