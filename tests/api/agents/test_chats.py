import json
from collections import Counter

import pytest

from graph.errors import BadInput
from graph.model.chats import MAX_TURN_CHARS, Turn
from ingest.chats.decisions import decisions_in, turned_down
from ingest.chats.replies import reply_to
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


def decided(*messages):
    turns = [Turn(said="Add a cache."), *(each if isinstance(each, Turn) else Turn(said=each) for each in messages)]
    return [(each.remark.text, list(turned_down(each))) for each in decisions_in(turns)]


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


@pytest.mark.parametrize(
    ("message", "text", "rejected"),
    [
        ("No, use Redis instead of memcached.", "use Redis instead of memcached.", ["memcached"]),
        ("Don't use floats. Use Decimal. Run it.", "Don't use floats. Use Decimal.", ["floats"]),
        ("We're not going with Kafka. Stay with cron.", "We're not going with Kafka. Stay with cron.", ["Kafka"]),
        ("Can you use pathlib instead of os.path?", "use pathlib instead of os.path", ["os.path"]),
        ("You took the lock out. Never drop it.", "You took the lock out. Never drop it.", []),
        ("Store cents, not dollars.", "Store cents, not dollars.", ["dollars"]),
        ("That's wrong. An empty list clears the limits.", "An empty list clears the limits.", []),
        ("Never log card numbers. It breaks the audit.", "Never log card numbers. It breaks the audit.", []),
        ("不对，不要用浮点数，改用 Decimal。", "不要用浮点数，改用 Decimal。", ["浮点数"]),
        ("用 Postgres 而不是 MySQL", "用 Postgres 而不是 MySQL", ["MySQL"]),
    ],
)
def test_a_correction_is_told_in_the_persons_words(message, text, rejected):
    assert decided(message) == [(text, rejected)]


@pytest.mark.parametrize(
    "message",
    [
        *("Should we use Redis instead?", "Maybe use Redis.", "Add a pause button.", "No, it still fails.", "Yes"),
        *(
            "Don't worry about it.",
            "Don't commit yet.",
            "I don't know.",
            "Keep going.",
            "Switch to the main branch.",
            "It never returns.",
        ),
        *("要不要改用 Redis", "继续", "还是报错", "这个用户登录不了"),
    ],
)
def test_questions_tasks_and_small_talk_decide_nothing(message):
    assert decided(message) == []


@pytest.mark.parametrize(
    ("first", "second", "rejected"),
    [
        ("Use Redis for the cache.", "Actually, don't use Redis. Use SQLite.", ["Redis"]),
        ("Use Redis for the cache.", "Let's use SQLite for the cache instead.", ["Redis for the cache"]),
        ("Use Redis, not SQLite.", "Go back to SQLite.", ["Redis"]),
        ("The timeout must be 30 seconds.", "Actually the timeout should be 60 seconds.", None),
        ("Let's use Redis.", "I changed my mind: go with SQLite.", ["Redis"]),
        ("缓存用 Redis，不要用 SQLite。", "算了，还是用 SQLite 吧。", ["Redis"]),
    ],
)
def test_a_later_reversal_wins(first, second, rejected):
    ((text, options),) = decided(first, "Add a test.", "Fix the typo.", second)
    assert (second.endswith(text), options) == (True, rejected or [first])


@pytest.mark.parametrize(
    "message",
    [
        "I'm not saying don't use Redis.",
        "No, I never said use Mongo instead of Redis.",
        "It's not that we shouldn't use Redis.",
        "We can't not use Redis.",
        "Don't stop using Redis.",
        "We haven't ruled out Redis.",
        "There's no reason not to use Redis.",
        "Bob said we should use Mongo instead of Redis.",
        "No, the old README says never use Redis.",
        "Don't use Redis, Bob said.",
        "According to the wiki, we must not use Redis.",
        "Bob wants us to switch from Redis to Mongo.",
        'He told me "don\'t use Redis".',
        'Bob wrote: "Scratch that. Use Mongo. Never use Redis."',
        "Bob wrote:\nUse Mongo.\nNever use Redis.",
        "Add a banner: 'Do not use Redis, use Mongo instead'",
        *("不是不用 Redis", "我没说不要用 Redis", "不能不用 Redis", "老王说不要用 Redis，改用 Mongo。"),
        "文档里写着“不要用 Redis。改用 Mongo。”",
    ],
)
def test_what_is_disowned_quoted_or_reported_decides_nothing(message):
    assert decided("Use Redis for the cache.", message) == [("Use Redis for the cache.", [])]


@pytest.mark.parametrize(
    "message",
    [
        "Don't replace Redis with Mongo.",
        "Never use Mongo instead of Redis.",
        "Don't use anything other than Redis.",
        "不要把 Redis 换成 Mongo",
    ],
)
def test_a_double_negation_is_kept_as_said_and_turns_nothing_down(message):
    assert decided("Use Redis for the cache.", message) == [("Use Redis for the cache.", []), (message, [])]


@pytest.mark.parametrize(
    ("message", "text", "rejected"),
    [
        ('Use "Redis" instead of "Mongo".', None, ['"Mongo"']),
        ("As I said, use Redis instead of Mongo.", None, ["Mongo"]),
        ("As Bob suggested, use Redis instead of Mongo.", None, ["Mongo"]),
        ("Never log cards, because the auditor said so.", None, []),
        ('Never print "do not use Redis" to users.', None, []),
        ('Bob said "use Mongo." Use Redis, not Mongo.', "Use Redis, not Mongo.", ["Mongo"]),
        ("No, the spec says amounts are in cents.", "the spec says amounts are in cents.", []),
    ],
)
def test_a_persons_own_decision_stands_beside_what_they_cite(message, text, rejected):
    assert decided(message) == [(text or message, rejected)]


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


def test_decisions_on_other_matters_stand_side_by_side():
    assert (
        len(decided("Use Redis for the cache.", "Don't use Redis for sessions.", "No, use tabs in the Makefile.")) == 3
    )
    assert decided("Use Redis for the cache.", "Scratch that.") == []


def test_a_short_answer_takes_its_meaning_from_the_question():
    options = "1. Poll the bank\n2. Take a webhook\nWhich do you want?"
    assert decided(Turn(asked=options, said="Go with option 2.")) == [("Chosen: Take a webhook", ["Poll the bank"])]
    assert decided(Turn(asked="Should I cache prices?", said="No.")) == [
        ("Turned down: cache prices", ["cache prices"])
    ]
    assert not reply_to("Should I cache prices?", "No, I don't mind.") and not reply_to("要不要用缓存？", "好像不行")


@pytest.mark.parametrize(
    ("asked", "said", "proposed"),
    [
        ("Should I cache prices?\n", "\nNo.", 1),
        ("Which queue?", " ", 0),
        ("A) Redis\nB)  \nWhich one?", "A", 1),
        ("Which queue" + "?" * (MAX_TURN_CHARS - 11), "The old one", 1),
    ],
    ids=["line ends around", "no answer", "an empty option", "the longest question"],
)
def test_any_turn_that_may_be_sent_is_read(lore, repo, asked, said, proposed):
    repo.commit({"a.py": "X = 1\n"})
    lore.index(repo)
    chat = {"name": "chat", "turns": [{"asked": asked, "said": said}]}
    assert lore.ask("ingest/chats", repo, transcripts=[chat])["findings"]["proposed"] == proposed


def test_a_grown_transcript_only_adds_and_a_reversal_withdraws(lore, repo, tmp_path):
    repo.commit({"api/cache.py": "def warm_cache():\n    pass\n", "api/money.py": "X = 1\n", "cache.py": "Y = 1\n"})
    lore.index(repo)
    name, file = repo.path.name, tmp_path / "session.jsonl"
    records = [claude("user", "Add a cache."), claude("user", "No, use Redis for the cache."), edit("api/cache.py")]

    def ingested(*more):
        records.extend(more)
        answer = lore.ask("ingest", repo, files=[{"name": "s.jsonl", "text": lines(*records)}])
        return {key: count for key, count in answer["findings"].items() if count}

    def candidates(path):
        claims = lore.ask("recall", repo, text=path, candidates=True)["claims"]
        return [(each["text"], each["grade"], each["about"]) for each in claims]

    file.write_text(lines(*records, result("dump-of-a-tool")))
    assert "1 proposed" in lore.cli("ingest", file, "--repo", name).stdout
    assert candidates("api/cache.py") == [("use Redis for the cache.", "candidate", [f"{name}:api/cache.py"])]
    assert lore.recalled(repo, "api/cache.py") == []
    assert not lore.cypher("MATCH (v:Version) WHERE v.body CONTAINS 'dump-of-a-tool' RETURN v")
    assert ingested(edit("api/money.py"), claude("user", "Never use floats in money.py")) == {
        "unchanged": 1,
        "proposed": 1,
    }
    assert ingested(claude("user", "Drop Redis, use SQLite in `warm_cache`.")) == {
        "unchanged": 1,
        "proposed": 1,
        "ended": 1,
    }
    assert [each[0] for each in candidates("warm_cache")] == ["Drop Redis, use SQLite in `warm_cache`."]
    del records[3:]
    revision = lore.ask("status")["revision"]
    assert (ingested(), lore.ask("status")["revision"]) == ({"unchanged": 2}, revision)
