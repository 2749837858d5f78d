import json
import socket
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from api.agents.hooks import Hook
from api.client import Client
from tests.api.agents.test_chats import claude, lines
from tests.service import LAUNCHER


@pytest.fixture
def hook(lore, monkeypatch):
    """One conversation. What a hook leaves running is awaited."""
    monkeypatch.setenv("LOREBASE_URL", lore.url)
    session, children, start = uuid.uuid4().hex, [], subprocess.Popen

    def noted(*arguments, **options):
        child = start(*arguments, **options)
        children.extend([child] if options.get("start_new_session") else [])
        return child

    def fire(name, folder, *, repo=None, **fields):
        event = {"hook_event_name": name, "session_id": session, "cwd": str(folder), **fields}
        answer = Hook(event, repo=repo, seconds=120).answer()
        assert [each.wait() for each in children] == [0] * len(children)
        return answer

    monkeypatch.setattr(subprocess, "Popen", noted)
    return fire


def context(answer):
    assert answer.keys() <= {"hookSpecificOutput"}
    return answer["hookSpecificOutput"]["additionalContext"] if answer else ""


def edit(hook, repo, path, **fields):
    return context(hook("PreToolUse", repo.path, tool_input={"file_path": str(repo.path / path)}, **fields))


def test_a_files_rules_come_once_until_the_context_is_lost(known, hook):
    with ThreadPoolExecutor() as pool:
        texts = list(pool.map(lambda _: edit(hook, known, "billing/limits.py"), range(3)))
    text = "".join(texts)
    assert {key for key, each in known.ids.items() if text.count(f"- {each} [") == 1} == {"rule", "lesson", "folder"}
    assert known.named(text) == {"rule", "lesson", "folder", "concept"}
    assert all(
        part in text for part in ("[lesson, asserted]", "only if: v2 only", "remedy: Compare", "source: proposed by")
    )
    assert all(each.startswith("<lorebase note=") and each.count("</lorebase>") == 1 for each in filter(None, texts))
    assert edit(hook, known, "billing/limits.py") == edit(hook, known, "billing/new.py") == ""
    assert known.named(edit(hook, known, "billing/new/file.py", agent_id="sub")) == {"folder"}

    # By name, or the projects that other tests leave would use up the budget.
    index = context(hook("SessionStart", known.path, repo=known.name, source="compact"))
    assert ("project" in known.named(index), "sign commits" in index) == (True, False)
    assert "rule" in known.named(edit(hook, known, "billing/limits.py"))


def test_a_session_starts_with_the_index_of_its_checkout(known, hook):
    assert f"# Project memory: {known.name} at " in context(hook("SessionStart", known.path))


def test_a_rule_about_one_file_waits_for_its_edit_unless_it_blocks(lore, hook, repo):
    repo.commit({"a.py": f"# {repo.path.name}\ndef pay(): ...\n"})
    lore.index(repo)
    lore.claim(repo, "Payments are retried twice.", about=["pay"], kind="lesson")
    lore.claim(repo, "Never log a card number.", about=["pay"], blocking=True)
    index = context(hook("SessionStart", repo.path, repo=repo.path.name))
    assert "card number" in index and "retried" not in index and "left out: 1 about single files" in index
    assert "retried" in (told := edit(hook, repo, "a.py")) and "gap:" not in told
    assert "retried" in lore.text("memory", repo)


def test_a_stated_task_brings_its_rules_once_and_small_talk_none(lore, hook, repo, tmp_path, monkeypatch):
    repo.commit({"a.py": f"# {repo.path.name}\n"})
    lore.index(repo)
    rule = lore.claim(repo, "Jobs must be idempotent.", asked_as=["Send a reminder mail from a background worker"])
    task = (
        "The landing page needs a new hero picture, a darker footer and larger fonts on tablets. "
        "Marketing also wants the cookie banner translated into French and Spanish before Friday. "
        "Then send the welcome mail from a background worker."
    )
    prompts = ("yes, go on", "Rename the variable in the parser's loop", task, task)
    texts = [context(hook("UserPromptSubmit", repo.path, prompt=each)) for each in prompts]
    assert [rule in each for each in texts] == [False, False, True, False] and "reminder" not in texts[2]

    sent, post = [], Client.post
    monkeypatch.setattr(Client, "post", lambda *call, **options: sent.append(call) or post(*call, **options))
    assert hook("UserPromptSubmit", tmp_path, prompt=task) == {} and "hero" not in str(sent)


def test_conditions_and_checkouts_decide(known, hook, repo, tmp_path):
    assert edit(hook, known, "billing/gen/a.py") == edit(hook, repo, "billing/limits.py") == ""
    assert edit(hook, known, tmp_path / "billing/limits.py") == ""
    elsewhere = {"file_path": str(repo.path / "billing/limits.py")}
    assert hook("PreToolUse", known.path, repo=known.name, tool_input=elsewhere) == {}
    assert "needs review: " in edit(hook, known, "old.py")
    (tmp_path / "link").symlink_to(known.path)
    assert "Never call the bank here." in edit(hook, known, tmp_path / "link/web/view.py")


def test_what_was_cut_or_revised_comes_later_and_a_fixs_lesson_too(lore, hook, repo):
    repo.commit({"a.py": "def f(n):\n    return 2**n\n"})
    fix = repo.commit({"a.py": "def f(n):\n    return min(2**n, 60)\n"}, "Fix the queue stalling overnight")
    lore.index(repo)
    about = [f"{repo.path.name}:a.py"]
    ids = [
        lore.claim(repo, f"{word} " * count, about=about) for word, count in (("ab", 900), ("cd", 900), ("ef", 2000))
    ]
    ids.append(lore.claim(repo, "Cap each delay.", kind="lesson", learned_from=[f"{repo.path.name}@fix-{fix[:12]}"]))
    texts = [edit(hook, repo, "a.py") for _ in range(3)]
    assert ("cut to fit: " in texts[0], texts[2], max(map(len, texts)) < 4500) == (True, "", True)
    assert ["".join(texts).count(each) for each in ids] == [1, 1, 1, 1]
    lore.apply(repo, {"op": "revise", "id": ids[0], "text": "Shorter now."})
    assert "Shorter now." in edit(hook, repo, "a.py")


def test_a_turn_is_ingested_without_what_the_hook_said(lore, known, hook, repo, tmp_path):
    repo.commit({"a.py": ""}, repo.path.name)  # With another test's history, it would be a clone of that repo.
    told = edit(hook, known, "web/view.py")
    transcript = tmp_path / "chat.jsonl"
    said = ("Add a cache.", f"{told}\nNever log card numbers.")
    transcript.write_text(lines(*(claude("user", each, cwd=str(repo.path)) for each in said)))
    revision = lore.ask("status")["revision"]
    assert hook("Stop", repo.path, transcript_path=str(transcript)) == {}
    assert lore.ask("status")["revision"] == revision
    lore.index(repo)
    assert hook("PreCompact", repo.path, transcript_path=str(transcript)) == {}
    (lead,) = lore.ask("study", repo, kinds=["chat"])["leads"]
    assert lead["passages"][0]["text"] == "User: Add a cache.\nUser: Never log card numbers."


def test_a_transcript_that_was_not_sent_is_reported_once(hook, known, monkeypatch):
    monkeypatch.delenv("LOREBASE_URL")
    answers = [hook("Stop", known.path, transcript_path="chat.jsonl") for _ in range(3)]
    assert ["lorebase up" in each.get("systemMessage", "") for each in answers] == [False, True, False]


def test_a_service_that_hangs_or_is_down_blocks_nothing(lore, known):
    def fire(url, session):
        event = {"hook_event_name": "PreToolUse", "session_id": session, "tool_input": {"file_path": "old.py"}}
        done = lore.cli("hook", cwd=known.path, stdin=json.dumps(event).encode(), LOREBASE_URL=url)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "could not be asked" in fire(url, "down")["systemMessage"]
        silent.listen()
        answer = fire(url, "hung")
        assert "no answer came within 0.75 s" in answer["systemMessage"]
        assert list(answer["hookSpecificOutput"]) == ["hookEventName", "additionalContext"]
        assert fire(url, "hung") == {"hookSpecificOutput": answer["hookSpecificOutput"]}


@pytest.mark.parametrize(
    "stdin", ["", "[]", '{"hook_event_name": "PreToolUse", "tool_input": {"file_path": "\\u0000"}}']
)
def test_bad_input_blocks_nothing(run, tmp_path, stdin):
    answer = json.loads(run(tmp_path, "hook", "--wait", "60", "--of-a-later-release", stdin=stdin))
    assert {"systemMessage"} <= answer.keys() <= {"systemMessage", "hookSpecificOutput"}


def test_a_usage_error_blocks_nothing(run, tmp_path):
    assert "--repo: expected one argument" in run(tmp_path, "hook", "--repo", stdin="{}")


def test_a_hook_imports_no_heavy_library(known, hook):
    event = {"hook_event_name": "PreToolUse", "session_id": "light", "tool_input": {"file_path": "old.py"}}
    command = [sys.executable, "-P", "-X", "importtime", LAUNCHER, "hook", "--wait", "120"]
    done = subprocess.run(command, input=json.dumps(event), cwd=known.path, capture_output=True, text=True, check=True)
    assert "The constant is one." in done.stdout
    assert not {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()} & {
        "pydantic",
        "neo4j",
        "rich",
        "numpy",
        "typer",
    }


def test_the_rules_of_code_follow_it_into_a_file_that_is_not_committed(lore, hook, repo):
    code = "def fee(order):\n    return round(order.total * order.rate + order.base, 2)\n"
    repo.commit({"a.py": code, "README": repo.path.name})
    lore.index(repo)
    lore.claim(repo, "Fees have two decimals.", about=["fee"])
    (repo.path / "a.py").rename(repo.path / "b.py")
    assert "Fees have two decimals." in edit(hook, repo, "b.py")
