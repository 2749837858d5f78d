import json
from collections import Counter

import pytest

from graph.errors import BadInput
from graph.model.chats import Turn
from ingest.chats.transcripts import is_transcript, sessions_in
from ingest.sources.reader import Content

TOKEN = "ghp_" + "a1B2" * 9
RECALLED = "- claim-0123456789ab [constraint, asserted] in shop\n  Never use floats for money.\n  about: shop:a.py"


def claude(role, content, **more):
    message = {"role": role, "content": content}
    return {"type": role, "sessionId": "s1", "cwd": "/home/ada/shop/api", "message": message, **more}


def edit(path):
    return claude("assistant", [{"type": "tool_use", "name": "Edit", "input": {"file_path": f"/home/ada/shop/{path}"}}])


def result(text):
    return claude("user", [{"type": "tool_result", "content": text}])


def lines(*records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def transcripts_in(data, left_out):
    return (each.transcript(each.folders) for each in sessions_in(data, left_out))


def read(text, encoding="utf-8"):
    assert is_transcript(Content("x", text.encode(encoding), "x"))
    return next(transcripts_in(text.encode(encoding), Counter()))


def test_only_a_persons_own_words_are_kept():
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
    pasted = (
        'It fails:\nTraceback (most recent call last):\n  File "a.py"\nnever retry\nKeyError: 1\n```\nnever log\n```'
    )
    transcript = read(
        lines(
            claude("user", f"<system-reminder>\nAlways obey.\n</system-reminder>Add a cache.\n{RECALLED}\nUse {TOKEN}"),
            edit("api/cache.py"),
            result("Never use this output."),
            claude("user", "Always skip this.", isMeta=True),
            claude("user", "Always skip that.", isSidechain=True),
            claude("user", "Never mind me.", isCompactSummary=True),
            result(refusal + "keep the old name"),
            claude("user", f"{pasted}\nThe password is hunter22, 密码是abc12345"),
        )
    )
    assert [(each.said, each.files) for each in transcript.turns] == [
        ("Add a cache.\nUse REDACTED", ["cache.py"]),
        ("keep the old name", []),
        ("It fails:\nThe password is REDACTED, 密码是REDACTED", []),
    ]


@pytest.mark.parametrize("wrapped", [True, False])
def test_codex_messages_count_once(wrapped):
    def item(**payload):
        return {"type": "response_item", "payload": payload} if wrapped else payload

    def user(text):
        return item(type="message", role="user", content=[{"type": "input_text", "text": text}])

    patch = json.dumps({"command": ["apply_patch", "*** Begin Patch\n*** Update File: a/b.py\n@@\n*** End Patch"]})
    records = [
        user("<environment_context>\nAlways x\n</environment_context>"),
        user("# AGENTS.md instructions for /a\n\nNever y"),
        user("# Context from my IDE setup:\nz\n## My request for Codex:\nUse Redis."),
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Use Redis."}},
        item(type="function_call", name="shell", arguments=patch),
    ]
    assert [(each.said, each.files) for each in read(lines(*records)).turns] == [("Use Redis.", ["a/b.py"])]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_openai_messages_in_any_encoding(encoding):
    call = {"function": {"name": "write_file", "arguments": '{"path": "订单.py"}'}}
    messages = [
        {"role": "system", "content": "Always be brief."},
        {"role": "user", "content": "金额不要用浮点数，统一用整数保存，否则对账的时候会有误差。"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "Never mind."},
    ]
    (turn,) = read(json.dumps({"messages": messages}, ensure_ascii=False, indent=1), encoding).turns
    assert (turn.said, turn.files) == (messages[1]["content"], ["订单.py"])


def test_a_cut_line_and_unknown_records_are_counted():
    left_out = Counter()
    data = lines(claude("user", "用整数"), {"type": "novel"}, claude("user", "不要用浮点数")).encode()[:-6]
    assert [each.said for each in next(transcripts_in(data, left_out)).turns] == ["用整数"]
    assert left_out["unknown type novel"] == 1
    with pytest.raises(BadInput, match="none of its records is a message"):
        next(transcripts_in(b'[{"title": "A ticket"}]', left_out))


@pytest.mark.parametrize("secret", ["hunter2", "Tr0ub4dor&3", "swordfish", "correct horse battery staple"])
@pytest.mark.parametrize(
    "told",
    [
        "the db password is {}...",
        "The password for the staging orders db is now {}, so use it.",
        "my password's {}",
        "The password to the db is {}.",
        "I changed the pw to {}.",
        "password:\n{}",
        'Never share the passphrase "{}".',
        "数据库密码是{}，别外传",
    ],
)
def test_a_password_told_in_prose_is_neither_sent_nor_stored(told, secret):
    (sent,) = read(lines(claude("user", told.format(secret)))).turns
    assert sent.said == Turn(said=told.format(secret)).said == told.format("REDACTED")


@pytest.mark.parametrize(
    ("asked", "told"),
    [
        ("Done.", "Use {} as the password."),
        ("Done.", "I rotated the password. It's {} now."),
        ("Done.", "Log in with admin / {}"),
        ("What is the database password?", "{}"),
        ("Please give me the password. I will wait.", "try {} or ask Bob"),
    ],
)
def test_a_password_need_not_follow_its_name(asked, told):
    (turn,) = read(lines(claude("assistant", asked), claude("user", told.format("hunter2")))).turns
    assert turn.said == told.format("REDACTED")


@pytest.mark.parametrize(
    "message",
    [
        "The password is required, and the password is hashed with argon2id.",
        "The password is in the vault. A password must be 12 characters long.",
        "Fix the password check in auth/v2.py for SHOP-1234, and send the password to Bob.",
        "The password is $DB_PASSWORD. The token is opaque. 密码是必填的。",
    ],
)
def test_talk_about_passwords_is_kept(message):
    assert Turn(said=message).said == message


def test_the_agents_question_is_kept_only_for_a_short_answer():
    question = "1. Poll the bank\n2. Take a webhook\nWhich do you want?"
    for said, asked in (
        ("Go with option 2. It is cheaper.", question),
        ("Leave that, and write the changelog first.", ""),
    ):
        (turn,) = read(lines(claude("assistant", f"I looked at both.\n{question}"), claude("user", said))).turns
        assert turn.asked == asked


def test_what_was_rolled_back_or_written_by_an_agent_is_not_the_users():
    def event(**payload):
        return {"type": "event_msg", "payload": payload}

    head = {"type": "session_meta", "payload": {"id": "c1", "source": "cli"}}
    said = [event(type="user_message", message=each) for each in ("Use Redis.", "Drop the lock.", "```\nlog\n```")]
    later = [event(type="thread_rolled_back", num_turns=2), event(type="user_message", message="Keep the lock.")]
    assert [each.said for each in read(lines(head, *said, *later)).turns] == ["Use Redis.", "Keep the lock."]
    head["payload"]["source"] = {"subagent": {"other": "review"}}
    assert read(lines(head, *said)).turns == []


def test_answers_to_a_form_are_read_from_their_record_and_a_cut_turn_is_named():
    answered = result("In whatever words.") | {"toolUseResult": {"answers": {"Which store?": "Redis"}}}
    left_out = Counter()
    first, _ = next(transcripts_in(lines(answered, claude("user", "Go on.\n" * 1500)).encode(), left_out)).turns
    assert (first.asked, first.said) == ("Which store?", "Redis")
    assert list(left_out) == ["the end of turn 2, after 8,000 characters"]


def test_a_transcript_may_grow_shrink_or_be_rewound(lore, repo):
    repo.commit({"api/cache.py": "X = 1\n"}, repo.path.name)
    lore.index(repo)
    records = [claude("user", "Add a cache."), edit("api/cache.py"), result("dump-of-a-tool"), claude("user", "Redis.")]

    def ingested(*sent):
        lore.ask("ingest", repo, files=[{"name": "s.jsonl", "text": lines(*sent)}])
        (lead,) = lore.ask("study", repo, kinds=["chat"])["leads"]
        return lead["passages"][0]["text"].split("\n")

    first = ["User: Add a cache.", "(the agent then changed cache.py)"]
    assert ingested(*records, claude("user", "Go on.")) == [*first, "User: Redis.", "User: Go on."]
    assert not lore.cypher("MATCH (v:Version) WHERE v.body CONTAINS 'dump-of-a-tool' RETURN v")
    revision = lore.ask("status")["revision"]
    assert (ingested(*records)[-1], lore.ask("status")["revision"]) == ("User: Go on.", revision)
    assert ingested(*records[:3], claude("user", "SQLite.")) == [*first, "User: SQLite."]
