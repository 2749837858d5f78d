"""A turn goes only to the checkout in which it was typed, is stored once, and is read only by its author."""

import json
import uuid
from types import SimpleNamespace

import pytest

from graph.errors import BadInput, NotFound
from graph.model.govern import Outcome, Write
from graph.model.origins import Chat, source_id
from tests.api.agents.test_chats import claude, lines
from tests.api.agents.test_hooks import hook  # noqa: F401

PRIVATE = "I am interviewing at Initech."
RULE = "Never log card numbers in pay.py."


def stored_chats(lore, repo):
    """Every version that was ever written."""
    rows = lore.cypher(
        "MATCH (v) WHERE v.kind = 'chat' AND v.body CONTAINS $name RETURN v.body AS body", name=repo.path.name
    )
    return [json.loads(body) for (body,) in rows]


def said_in(lore, repo):
    return sorted({each["text"].removeprefix("User: ") for each in stored_chats(lore, repo)})


@pytest.fixture
def checkouts(lore, new_repo):
    shop, bank, diary = new_repo(), new_repo(), new_repo()
    for each in (shop, bank, diary):
        each.commit({"api/pay.py": f"NAME = '{each.path.name}'\n"})
    lore.index(shop), lore.index(bank)
    return SimpleNamespace(shop=shop, bank=bank, diary=diary)


def claude_session(turns):
    return lines(*(claude("user", said, cwd=str(folder)) for folder, said in turns))


def codex_session(turns, *, context_first):
    records = [{"type": "session_meta", "payload": {"id": "c1", "cwd": str(turns[0][0])}}]
    for folder, said in turns:
        turn = [
            {"type": "turn_context", "payload": {"cwd": str(folder)}},
            {"type": "event_msg", "payload": {"type": "user_message", "message": said}},
        ]
        records += turn if context_first else turn[::-1]
        records.append({"type": "event_msg", "payload": {"type": "exec_command_begin", "cwd": "/elsewhere"}})
    return lines(*records)


@pytest.mark.parametrize("agent", ["claude", "codex", "codex with the context last"])
def test_ingest_takes_only_the_turns_of_its_checkout(lore, checkouts, run, tmp_path, agent):
    shop, bank, diary = vars(checkouts).values()
    turns = [(diary.path, "One"), (shop.path, "Two"), (bank.path, "Three"), (shop.path / "api", "Four"), ("/x", "Five")]
    text = claude_session(turns) if agent == "claude" else codex_session(turns, context_first=agent == "codex")
    (file := tmp_path / "chat.jsonl").write_text(text)
    assert "left out 3 turns typed in " in run(shop.path, "ingest", file)
    run(diary.path, "ingest", file, "--repo", bank.path.name)
    assert (said_in(lore, shop), said_in(lore, bank)) == (["Four", "Two"], ["Three"])


def test_a_chat_from_another_machine_needs_its_repos_name(lore, checkouts, run, tmp_path):
    shop, file = checkouts.shop, tmp_path / "chat.jsonl"
    file.write_text(claude_session([("/home/ada/other", "One"), ("/home/ada/third", "Two")]))
    run(shop.path, "ingest", file)
    assert said_in(lore, shop) == []
    run(shop.path, "ingest", file, "--repo", shop.path.name)
    assert said_in(lore, shop) == ["One"]
    text = claude_session([("/home/ada/other", "Three"), (f"/home/ada/{checkouts.bank.path.name}/api", "Four")])
    lore.ask("ingest", checkouts.bank, files=[{"name": "chat.jsonl", "text": text}])
    assert said_in(lore, checkouts.bank) == ["Four"]


def test_a_hook_sends_each_turn_to_its_own_checkout(lore, checkouts, hook, tmp_path):  # noqa: F811
    shop, bank, diary = vars(checkouts).values()
    turns, file = [(shop.path, "One"), (bank.path, "Two"), (diary.path, "Three")], tmp_path / "chat.jsonl"
    file.write_text(claude_session(turns))
    hook("Stop", diary.path, repo=shop.path.name, transcript_path=str(file))
    assert (said_in(lore, shop), said_in(lore, bank)) == (["One"], [])
    turns += [(shop.path, each) for each in ("Use Redis for the cache.", "Go on", "Fine", "Good")]
    for more in ([], [(shop.path, "Actually, don't use Redis. Use SQLite.")]):
        file.write_text(claude_session([*turns, *more]))
        hook("Stop", diary.path, transcript_path=str(file))
    assert (len(stored_chats(lore, bank)), len(said_in(lore, shop)), said_in(lore, diary)) == (1, 6, [])
    assert "Use SQLite." in lore.text("study", shop, kinds=["chat"])


def test_each_turn_is_stored_once(lore, repo):
    repo.commit({"a.py": ""})
    lore.index(repo)
    turns = [{"said": f"Never use lib{number}. " + "Look at this. " * 40} for number in range(8)]
    for count in range(1, len(turns) + 1):
        lore.ask("ingest/chats", repo, transcripts=[{"name": "chat", "turns": turns[:count]}])
    assert len(stored_chats(lore, repo)) == len(turns)


@pytest.fixture
def people(lore):
    """Ada sends her chats with an agent's token, and reads with her own."""
    suffix = uuid.uuid4().hex[:6]

    def token(name, *roles, **fields):
        return lore.using(lore.ask("token/create", name=name + suffix, roles=list(roles), **fields)["token"])

    return SimpleNamespace(
        agent=token("agent", "proposer", user=f"ada{suffix}", agent=True),
        ada=token("ada", "proposer"),
        reader=token("reader", "proposer"),
        reviewer=token("reviewer", "reviewer"),
        admin=token("admin", "admin"),
    )


def store_as_format_4(person, repo, text):
    """A chat was one record on its repo's timeline."""
    name, service = repo.path.name, person.service
    chat = Chat(form="chat", id=source_id(name, "chat"), scopes=[name], scope=name, name="chat", heading=PRIVATE)

    def plan(changes):
        changes.put(chat.model_copy(update={"text": text}), direct=True)
        return Outcome(revision=0, state="applied")

    service.governance.writer.write(service.store.tokens.caller(person.token), Write(), plan, reason="extract")
    finding = {"key": "1", "statement": {"kind": "constraint", "text": RULE, "evidence": [{"quote": RULE}]}}
    sent = {"kind": "chat", "name": "chat", "text": text, "extractor": "chat", "findings": [finding]}
    person.ask("ingest/sources", repo, extractions=[sent])


def everything_seen(person, repo, ids, revision):
    asks = [(command, {"id": each}) for command in ("history", "traverse") for each in ids]
    asks += [("resolve", {"id": each, "depth": "evidence"}) for each in ids]
    asks += [("browse", {"text": "interviewing card"}), ("recall", {"text": "log card numbers", "candidates": True})]
    asks += [(command, fields | {"known_at": revision}) for command, fields in asks]
    asks = [(command, fields | {"repo": repo.path.name}) for command, fields in [*asks, ("review/list", {})]]
    asks += [("review/show", {"id": each}) for each in ids] + [("diff", {"old": revision - 2, "new": revision})]
    asks.append(("study", {"repo": repo.path.name, "kinds": ["chat"], "again": True}))
    seen = []
    for command, fields in asks:
        try:
            seen.append(person.ask(command, **fields))
        except NotFound as error:
            seen.append(str(error))
    return json.dumps(seen)


@pytest.mark.parametrize("is_old", [False, True], ids=["turns", "format 4"])
def test_only_what_was_reviewed_is_shared(lore, repo, people, is_old):
    repo.commit({"pay.py": "X = 1\n"})
    lore.index(repo)
    if is_old:
        store_as_format_4(people.agent, repo, f"User: {PRIVATE}\n\nUser: {RULE}\n")
    else:
        turns = [{"said": PRIVATE}, {"said": RULE}]
        people.agent.ask("ingest/chats", repo, transcripts=[{"name": "chat", "turns": turns}])
        (lead,) = people.agent.ask("study", repo, kinds=["chat"])["leads"]
        answers = [{"lead": lead["id"], "nothing": PRIVATE}, {"lead": lead["id"], "text": RULE, "quotes": [RULE]}]
        for each in answers:
            people.agent.ask("study", repo, answers=each)
    revision = lore.ask("status")["revision"]
    (item,) = people.reviewer.ask("review/list", repo)["items"]
    chats = sorted({each["id"] for each in stored_chats(lore, repo)})

    def seen_by(person):
        text = everything_seen(person, repo, [item["id"], *chats], revision)
        return RULE in text, "Initech" in text

    persons = (people.ada, people.reader, people.reviewer, people.admin)
    assert list(map(seen_by, persons)) == [(True, True), (False, False), (True, False), (True, False)]
    assert people.reader.ask("review/list", repo)["total"] == 0
    people.reviewer.ask("review/approve", id=item["id"])
    assert list(map(seen_by, persons)) == [(True, True), *[(True, False)] * 3]
    assert not {each["id"] for each in people.reader.ask("traverse", id=item["id"])["nodes"]} & set(chats)

    guess = {
        "op": "add_claim",
        "kind": "constraint",
        "text": "A guess.",
        "evidence": [{"source": chats[0], "quote": "I"}],
    }
    with pytest.raises(NotFound):
        people.reviewer.propose(repo, guess)
    if is_old:
        with pytest.raises(BadInput, match="the name of a chat"):
            people.reviewer.ask("ingest/sources", repo, extractions=[{"name": "chat", "text": "x", "extractor": "x"}])


def test_a_chat_of_format_4_goes_on_as_turns(lore, repo, people):
    repo.commit({"pay.py": "X = 1\n"})
    lore.index(repo)
    store_as_format_4(people.agent, repo, f"User: {PRIVATE}\n\nAgent: Shall I?\nUser: Yes.\n\nUser: {RULE}\n")
    turns = [{"number": 3, "said": RULE}, {"number": 4, "said": "Thanks"}]
    people.agent.ask("ingest/chats", repo, transcripts=[{"name": "chat", "turns": turns}])
    studied = people.ada.ask("study", repo, kinds=["chat"])["leads"]
    assert sorted(each["passages"][0]["text"][:12] for each in studied) == ["User: I am i", "User: Thanks"]
    items = people.reviewer.ask("review/list", repo)["items"]
    (rule,) = [each for each in items if RULE in each["text"]]
    (evidence,) = people.reviewer.ask("review/approve", id=rule["id"])["changes"][0]["after"]["evidence"]
    shown = [each["text"] for each in people.ada.ask("resolve", id=evidence["source"])["excerpt"]]
    assert list(filter(None, shown)) == [
        f"User: {PRIVATE}",
        "Agent: Shall I?",
        "User: Yes.",
        f"User: {RULE}",
    ]


def test_retracting_a_turn_retracts_its_chat_for_good(lore, repo):
    repo.commit({"pay.py": "X = 1\n"})
    lore.index(repo)
    sent = {"transcripts": [{"name": "chat", "turns": [{"said": PRIVATE}, {"said": "Go on"}]}]}
    lore.ask("ingest/chats", repo, **sent)
    first, second = sorted({each["id"] for each in stored_chats(lore, repo)})
    assert lore.ask("retract", id=first, reason="private")["state"] == "applied"
    assert lore.ask("ingest/chats", repo, **sent)["skipped"] == [{"path": "chat", "reason": "it was retracted"}]
    with pytest.raises(NotFound):
        lore.ask("resolve", id=second)
