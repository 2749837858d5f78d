import json
import threading
import uuid
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
import zstandard

from graph.errors import BadInput
from graph.store.erasures import Erasure, scrubbed, secrets_in
from graph.store.leases import Lease
from graph.text.hashing import digest
from ingest.documents import follower
from ingest.index import indexer, uploads
from tests.service import running_service


def uncompressed(data):
    return zstandard.decompress(data) if data.startswith(zstandard.FRAME_HEADER) else zlib.decompress(data)


def everything_stored(lore):
    values = (
        value for (node,) in lore.cypher("MATCH (n) WHERE NOT n:Vector RETURN properties(n)") for value in node.values()
    )
    return "\n".join(
        uncompressed(each).decode(errors="replace") if isinstance(each, bytes) else str(each) for each in values
    ).lower()


def test_erase_removes_the_text_from_every_version_index_and_cache_and_keeps_it_out(lore, settings, repo):
    word = "zq" + uuid.uuid4().hex.translate(str.maketrans("0123456789", "ghjkmnpqrt"))
    secret = f'Door "{word}"'
    source = f"def enter():\n    '''Say {secret} at the gate.'''\n    return 1\n"
    repo.commit({"door.py": source}, f"Add {secret}")
    first = lore.index(repo)
    repo.commit({"door.py": source.replace("1", "2")}, f"Fix crash with {secret}")
    lore.index(repo)
    claim = lore.claim(repo, f"The phrase is {secret}.", evidence=[{"source": "enter", "quote": secret}])
    lore.apply(repo, {"op": "revise", "id": claim, "text": f"It was {secret}."})
    lore.ask("retract", id=claim, reason=f"Leaks {secret}")
    lore.await_vectors(repo)
    spans = [
        span
        for layer in ("code", "knowledge")
        for span in lore.service.store.versions.opened(f"{layer}:{first.repo}", after=0, until=10**9)
    ]
    vectors = [digest(each.version["summary"]) for each in spans if word in each.version.get("summary", "")]

    with running_service(settings) as replica:
        assert replica.ask("browse", repo, text=word)["items"]
        erased = lore.ask("erase", text=secret, reason="A password")
        for service in (lore, replica):
            for axes in ({}, {"known_at": first.revision}):
                assert service.ask("browse", repo, text=word, vectors=False, **axes)["items"] == []
                assert "Say [erased] at the gate." in service.text(
                    "resolve", repo, id="enter", depth="evidence", **axes
                )
            assert word not in json.dumps(service.ask("history", id=claim))
    assert word not in everything_stored(lore)
    assert vectors and lore.cypher("MATCH (v:Vector) WHERE v.summary_key IN $keys RETURN v", keys=vectors) == []
    assert lore.service.store.ledger.record(erased["revision"]).reason == "erase: A password"

    repo.commit({"copy.py": source + "\n"}, f"Again {secret}")
    lore.index(repo)
    with pytest.raises(BadInput, match="was erased"):
        lore.claim(repo, f"Again {secret}")
    assert word not in everything_stored(lore)
    assert lore.ask("resolve", repo, id="copy.py::enter")["ranges"] == [[1, 3]]


def test_what_cannot_be_erased_is_refused_and_nothing_changes(lore, gateway):
    lore.claim(gateway, "Text.", describes="hypothesis")
    revision = lore.ask("status")["revision"]
    for text, message in [
        ("parse_limits", "ids cannot be erased"),
        ("hypothesis", "structure of"),
        ("short", "at least 8"),
    ]:
        with pytest.raises(BadInput, match=message):
            lore.ask("erase", text=text, reason="test")
    assert lore.ask("status")["revision"] == revision


def test_a_url_is_erased_from_the_contracts_of_the_files_that_use_it(lore, repo):
    word = "zq" + uuid.uuid4().hex[:9].translate(str.maketrans("0123456789", "ghjkmnpqrt"))
    caller = "import requests\nfrom hooks import URL\ndef f(): requests.post(URL)"
    repo.commit({"hooks.py": f'URL = "http://chat/hook/{word}"', "a.py": caller})
    lore.index(repo)
    assert word in lore.text("contracts", repo)
    lore.ask("erase", text=word, reason="A webhook")
    assert "http://chat/hook/[erased]" in lore.text("contracts", repo)
    assert word not in everything_stored(lore)


PHRASE = 'the "blue" door-key of Zoë'


@pytest.mark.parametrize(
    ("phrase", "text", "left"),
    [
        (PHRASE, 'Say the "blue"\n    door-key of Zoë now', "Say [erased]\n     now"),
        (PHRASE, '# Say the\r\n# "blue" door-\r\n# key of Zoë.', "# Say [erased]\r\n# \r\n# ."),
        (PHRASE, '/* the\t"blue"  door-key\n * of Zoë */', "/* [erased]\n *  */"),
        (PHRASE, '/// the "blue"\n/// door-key of Zoë', "/// [erased]\n/// "),
        (PHRASE, json.dumps({"a": PHRASE.replace(" of", "\nof")}), '{"a": "[erased]"}'),
        (PHRASE, "x = ('the \"blue\" '\n     'door-key of Zoë')", "x = ('[erased] '\n     '')"),
        ("# open the\n# pod bay doors", "To open the pod bay doors, ask.", "To [erased], ask."),
        ("abcd1234efgh5678", '"abcd1234"\n"efgh5678"', '"[erased]"\n""'),
        ("客户的名字是张三丰", "// 客户的名字\n// 是张三丰。", "// [erased]\n// 。"),
    ],
)
def test_a_phrase_is_known_again_however_it_is_wrapped_or_escaped(phrase, text, left):
    (found,) = secrets_in(text, [Erasure.of(phrase)])
    assert scrubbed(text, found) == left


def test_a_phrase_is_not_found_in_a_name():
    assert secrets_in("ratelimit rate_limit", [Erasure.of("rate limit")]) == []


def new_phrase():
    word = "zq" + uuid.uuid4().hex.translate(str.maketrans("0123456789", "ghjkmnpqrt"))
    return word, f"{word} opens the door", f'def enter():\n    """Say {word} opens\n    the door."""\n    return 1\n'


def test_a_phrase_that_wraps_is_erased_and_stays_out(lore, repo):
    word, phrase, source = new_phrase()
    repo.commit({"door.py": source}, f"Add a door\n\n{word}\nopens the door")
    lore.index(repo)
    lore.claim(repo, f"{word} opens the\ndoor.")
    erased = lore.ask("erase", text=phrase, reason="A password")["erased"]
    assert (erased["files"], erased["commits"]) == (1, 1) and word not in everything_stored(lore)
    repo.commit({"gate.js": f"// {word} opens the\r\n// door\r\nfunction enter() {{}}\r\n"})
    lore.index(repo)
    assert word not in everything_stored(lore)
    assert lore.ask("resolve", repo, id="gate.js::enter")["ranges"][0][1] == 3
    assert lore.ask("resolve", repo, id="door.py::enter")["ranges"] == [[1, 4]]


def test_an_upload_that_began_before_an_erase_does_not_bring_the_text_back(lore, repo, monkeypatch):
    word, phrase, source = new_phrase()
    repo.commit({"door.py": source})

    def overtaken(database):
        monkeypatch.undo()
        known = uploads.known_erasures(database)
        lore.ask("erase", text=phrase, reason="A password")
        return known

    add_blobs = uploads.add_blobs

    def racing(*arguments):
        monkeypatch.setattr(uploads, "known_erasures", overtaken)
        return add_blobs(*arguments)

    monkeypatch.setattr(uploads, "add_blobs", racing)
    lore.index(repo)
    assert "Say [erased]" in lore.text("resolve", repo, id="enter", depth="evidence")
    assert word not in everything_stored(lore)


def test_an_erase_waits_for_documents_that_are_being_read(lore, repo, monkeypatch):
    word, phrase, _ = new_phrase()
    repo.commit({"docs/door.md": f"# The door\n\nSay {phrase}\n"})
    read_documents, held, erasing, is_waiting = follower.read_documents, Lease.held, [], threading.Event()

    def noting(lease, **options):
        if lease._key == f"the documents of {repo.path.name}" and options["wait"]:
            is_waiting.set()
        return held(lease, **options)

    def overtaken(*arguments, **options):
        monkeypatch.setattr(Lease, "held", noting)
        erasing.append(pool.submit(lore.ask, "erase", text=phrase, reason="A password"))
        erasing[0].add_done_callback(lambda _: is_waiting.set())
        assert is_waiting.wait(600)
        return read_documents(*arguments, **options)

    monkeypatch.setattr(follower, "read_documents", overtaken)
    with ThreadPoolExecutor() as pool:
        lore.index(repo)
    assert erasing[0].result()["erased"]["files"] == 1 and word not in everything_stored(lore)
    assert "Say [erased]" in lore.text("resolve", repo, id="docs/door.md#the-door")


def test_an_erase_waits_for_an_index_that_has_read_the_text(lore, repo, monkeypatch):
    word, phrase, source = new_phrase()
    repo.commit({"door.py": source})
    file_bundle, erasing, is_waiting = indexer.code_facts.file_bundle, [], threading.Event()
    held = Lease.held

    def noting(lease, **options):
        is_waiting.set()
        return held(lease, **options)

    def overtaken(*arguments, **options):
        monkeypatch.setattr(Lease, "held", noting)
        erasing.append(pool.submit(lore.ask, "erase", text=phrase, reason="A password"))
        assert is_waiting.wait(600)
        return file_bundle(*arguments, **options)

    monkeypatch.setattr(indexer.code_facts, "file_bundle", overtaken)
    with ThreadPoolExecutor() as pool:
        lore.index(repo)
    assert erasing[0].result()["erased"]["files"] == 1 and word not in everything_stored(lore)
