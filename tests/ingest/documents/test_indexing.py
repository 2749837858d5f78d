"""What `index` and `ingest` make of documents, and how it follows their changes."""

import json
import threading

import pytest

from graph.errors import Unavailable
from graph.model.access import SERVICE
from graph.model.documents import Section
from graph.model.reads import ReadRequest
from graph.model.records import Claim, Concept
from graph.store.ledger import Cause
from ingest.documents import follower, storing
from ingest.documents.follower import follow_documents
from ingest.index import following
from tests.ingest.documents.samples import CART, GLOSSARY, GUIDE, PRICES, madr, nygard
from tests.service import name_of

FILES = {"shop/cart.py": CART, "docs/guide.md": GUIDE, "docs/prices.md": PRICES}


def live(lore, repo, kind):
    knowledge = lore.service.context(SERVICE, ReadRequest()).knowledge
    return [each for each in knowledge.live(kind) if each.scopes == [name_of(repo)]]


def links(lore, repo):
    """By each section's address, with a section's address in place of its id."""
    sections = live(lore, repo, Section)
    addresses = {each.id: each.address for each in sections}
    return {
        each.address: sorted(addresses.get(target) or target.partition(":")[2] for target in each.targets)
        for each in sections
        if each.targets
    }


def decisions(lore, repo):
    return {each.text.partition(" (")[0]: each for each in live(lore, repo, Claim)}


@pytest.fixture(scope="module")
def documented(lore, new_repo):
    repo = new_repo()
    repo.commit(FILES | {"docs/concept.md": GLOSSARY, "docs/adr/0001-storage.md": madr(), "vendor/x/README.md": GUIDE})
    repo.indexed = lore.index(repo)
    return repo


def test_a_small_repo_has_its_documents_when_index_returns(lore, documented):
    assert not documented.indexed.documents_pending
    assert documented.indexed.documents.findings.asserted == 3
    assert links(lore, documented) == {
        "docs/guide.md#filling-the-basket": ["docs/prices.md#rounding", "shop/cart.py::Cart.add_item"],
        "docs/guide.md#vouchers": ["shop/cart.py", "shop/cart.py::apply_discount"],
    }
    again = lore.index(documented)
    assert again.documents.revision == 0


def test_a_section_is_found_and_shown_from_both_ends(lore, documented):
    (found,) = lore.ask("browse", documented, text="voucher", kind="section", vectors=False)["items"]
    section = lore.ask("resolve", documented, id=found["address"])
    assert (section["id"], section["headings"]) == (found["id"], ["Shopping guide", "Vouchers"])
    assert (section["path"], section["ranges"], section["grade"]) == ("docs/guide.md", [[9, 11]], None)
    assert [each["written"] for each in section["mentions"] if not each["target"]] == ["total"]
    assert "docs/guide.md#vouchers" in lore.text("resolve", documented, id="apply_discount")
    assert lore.neighbours(documented, "shop/cart.py::apply_discount", "MENTIONS", "in") == [found["id"]]
    outline = lore.ask("resolve", documented, id="docs/guide.md")["sections"]
    assert [each["address"].partition("#")[2] for each in outline] == [
        "shopping-guide",
        "filling-the-basket",
        "vouchers",
    ]


def test_concepts_and_decisions_are_recalled_with_their_quotes(lore, documented):
    (concept,) = lore.ask("recall", documented, text="What is an SKU?")["concepts"]
    assert (concept["text"], concept["grade"]) == ("库存单位: 可以单独计数的一种商品。", "asserted")
    decision = lore.ask("resolve", id=decisions(lore, documented)["Where orders are stored"].id, depth="evidence")
    assert decision["statement"]["evidence"][0]["quote"] == "status: accepted"
    assert [each["address"] for each in decision["sections"]] == ["docs/adr/0001-storage.md#decision-outcome"]


def test_an_edit_rewrites_only_its_section_and_an_older_commit_does_not_show_it(lore, repo):
    first = repo.commit(FILES)
    before = lore.index(repo).revision
    repo.commit(
        {"docs/guide.md": GUIDE.replace("How a customer buys.", "How a\ncustomer\n\nbuys a `Cart` of quinces.")}
    )
    after = lore.index(repo).revision
    changed = set(lore.service.store.timelines.changed(after=before, until=after))
    assert [each.anchor for each in live(lore, repo, Section) if each.id in changed] == ["shopping-guide"]
    assert lore.ask("resolve", repo, id="docs/guide.md#vouchers")["ranges"] == [[12, 14]]
    asked = {"text": "quinces voucher", "kind": "section", "vectors": False}
    assert len(lore.ask("browse", repo, **asked)["items"]) == 2
    assert [each["address"] for each in lore.ask("browse", repo, at=first, **asked)["items"]] == [
        "docs/guide.md#vouchers"
    ]
    assert lore.neighbours(repo, "shop/cart.py::Cart", "MENTIONS", "in", at=first) == []


def test_links_follow_code_and_documents_that_come_move_and_go(lore, repo):
    repo.commit({"docs/guide.md": GUIDE})
    lore.index(repo)
    assert links(lore, repo) == {}
    repo.commit(FILES)
    lore.index(repo)
    assert links(lore, repo)["docs/guide.md#filling-the-basket"] == [
        "docs/prices.md#rounding",
        "shop/cart.py::Cart.add_item",
    ]
    repo.commit({"shop/cart.py": None, "shop/basket.py": CART, "docs/prices.md": None})
    lore.index(repo)
    assert links(lore, repo) == {
        "docs/guide.md#filling-the-basket": ["shop/basket.py::Cart.add_item"],
        "docs/guide.md#vouchers": ["shop/basket.py", "shop/basket.py::apply_discount"],
    }
    repo.commit({"shop/basket.py": CART.replace("add_item", "put_item"), "old.py": "def apply_discount():\n    pass\n"})
    lore.index(repo)
    assert links(lore, repo) == {
        "docs/guide.md#filling-the-basket": ["shop/basket.py::Cart.put_item"],
        "docs/guide.md#vouchers": ["shop/basket.py"],
    }
    repo.commit({"shop/basket.py": None, "old.py": None})
    lore.index(repo)
    assert links(lore, repo) == {}


def test_a_glossary_that_is_edited_renamed_and_deleted(lore, repo):
    def concepts():
        return {each.name: (each.id, each.status) for each in live(lore, repo, Concept)}

    repo.commit({"concept.md": GLOSSARY})
    lore.index(repo)
    first = concepts()
    repo.commit({"concept.md": GLOSSARY.replace("全部商品", "所有商品")})
    assert lore.index(repo).notes == []
    second = concepts()
    assert second["库存单位"] == first["库存单位"]
    assert second["订单"][0] != first["订单"][0] and second["订单"][1] == "active"
    repo.commit({"concept.md": None, "docs/术语.md": GLOSSARY.replace("全部商品", "各种商品")})
    assert lore.index(repo).documents.skipped == []
    third = concepts()
    assert third["库存单位"] == first["库存单位"]
    assert third["订单"][0] != second["订单"][0] and third["订单"][1] == "active"
    assert {each.name for each in live(lore, repo, Section)} == {"docs/术语.md"}
    repo.commit({"docs/术语.md": None, "a.py": ""})
    lore.index(repo)
    assert (concepts(), live(lore, repo, Section)) == ({}, [])


def test_a_decision_is_proposed_accepted_and_superseded(lore, repo):
    old = {"doc/adr/0001-queue.md": nygard(1, "Queue in Redis", "Accepted", "Jobs wait in Redis.")}

    def index(status):
        repo.commit(old | {"doc/adr/0002-kafka.md": nygard(2, "Queue in Kafka", status, "Jobs wait in Kafka.")})
        lore.index(repo)
        return decisions(lore, repo)

    first = index("Proposed\n\nSupercedes [1. Queue in Redis](0001-queue.md)")
    assert list(first) == ["Queue in Redis"]
    assert "Jobs wait in Kafka" in lore.text("review/list", repo)
    second = index("Accepted\n\nSupercedes [1. Queue in Redis](0001-queue.md)")
    assert list(second) == ["Queue in Kafka"]
    assert "Jobs wait in Kafka" not in lore.text("review/list", repo)
    replaced = lore.statement(first["Queue in Redis"].id)
    assert (replaced["status"], replaced["superseded_by"]) == ("superseded", [second["Queue in Kafka"].id])
    assert sorted(index("Rejected")) == ["Queue in Redis", "Rejected, and not to be followed: Queue in Kafka"]


def test_knowledge_is_brought_in_line_with_any_step(lore, repo, monkeypatch):
    monkeypatch.setattr(lore.service.following, "follows_heads", False)
    old = repo.commit(FILES | {"concept.md": GLOSSARY})
    repo.commit({"concept.md": None, "shop/cart.py": None})
    head, base = lore.index(repo).step, lore.index(repo, rev=old).step
    steps = lore.service.store.steps
    for number, concepts, linked in ((base, 2, 2), (head, 0, 1), (base, 2, 2)):
        assert lore.service.following.align(steps.numbered(name_of(repo), number)).skipped == []
        assert (len(live(lore, repo, Concept)), len(links(lore, repo))) == (concepts, linked)
    assert lore.service.following.align(steps.numbered(name_of(repo), base)).revision == 0
    # Or the service would do so in the background, and add a revision to some later test.
    lore.service.following.align(steps.numbered(name_of(repo), head))


def test_many_documents_are_read_behind_the_first_answer(lore, repo):
    repo.commit({f"docs/{n}.md": f"# Page {n}\n\nSee [on]({n + 1}.md).\n" for n in range(following._FEW_DOCUMENTS + 1)})
    assert lore.index(repo).documents_pending
    assert "documents pending" in lore.text("status", repo)
    assert "still being read" in lore.text("browse", repo, text="page", vectors=False)
    waited = json.loads(lore.cli("index", repo.path, "--wait", "--json").stdout)
    assert not waited["documents_pending"]
    assert len(links(lore, repo)) == following._FEW_DOCUMENTS
    assert lore.ask("browse", repo, text="page")["notes"] == []
    repo.git("switch", "--quiet", "--create", "side")
    repo.commit({"side.py": "side = 1\n"})
    assert not lore.index(repo).is_head
    on_branch = lore.cli("browse", "page", cwd=repo.path).stdout
    assert "docs/" in on_branch and "still being read" not in on_branch


def test_a_first_read_rewrites_a_section_once_for_all_its_links_to_later_documents(lore, repo, monkeypatch):
    monkeypatch.setattr(follower, "_SECTIONS_PER_WRITE", 1)
    later = {f"docs/{name}.md": f"# {name}\n\nSee [back](a.md).\n" for name in "bcd"}
    repo.commit(later | {"docs/a.md": "# a\n\nSee [b](b.md), [c](c.md) and [d](d.md).\n"})
    lore.index(repo)
    assert links(lore, repo) == {"docs/a.md#a": ["docs/b.md#b", "docs/c.md#c", "docs/d.md#d"]} | {
        f"docs/{name}.md#{name}": ["docs/a.md#a"] for name in "bcd"
    }
    ids = [each.id for each in live(lore, repo, Section)]
    assert lore.cypher("MATCH (v:Version) WHERE v.id IN $ids RETURN count(v)", ids=ids)[0][0] == 5


@pytest.mark.parametrize("overtaken", [0, 1, 2])
def test_documents_are_linked_without_the_lock_unless_other_writes_keep_overtaking(lore, repo, monkeypatch, overtaken):
    ledger, is_locked, runs = lore.service.store.ledger, threading.local(), []

    def exclusively(work, take=ledger.exclusively):
        is_locked.now = True
        try:
            return take(work)
        finally:
            is_locked.now = False

    def relink(ids, scope, changes, link=storing.relink):
        runs.append(getattr(is_locked, "now", False))
        if len(runs) <= overtaken:
            ledger.publish(Cause("someone", "overtake", "test", ()), lambda *_: None)
        link(ids, scope, changes)

    monkeypatch.setattr(ledger, "exclusively", exclusively)
    monkeypatch.setattr(storing, "relink", relink)
    repo.commit(FILES)
    assert lore.index(repo).documents.error is None
    assert runs == [[False], [False, False], [False, False, True]][overtaken]
    assert len(links(lore, repo)) == 2


def test_documents_outside_the_repo_are_kept_and_linked(lore, repo, tmp_path):
    repo.commit({"shop/cart.py": CART, "README.md": PRICES})
    lore.index(repo)
    (tmp_path / "guide.md").write_bytes(GUIDE.replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "concept.md").write_bytes(GLOSSARY.encode("gbk"))
    read = json.loads(lore.cli("ingest", tmp_path, repo.path / "README.md", "--repo", name_of(repo), "--json").stdout)
    assert (read["read"], read["findings"]["asserted"]) == (2, 2)
    assert [each["path"] for each in read["skipped"]] == [f"{name_of(repo)}/README.md"]
    assert links(lore, repo)[f"{tmp_path}/guide.md#vouchers"] == ["shop/cart.py::apply_discount"]
    files = [{"name": f"{tmp_path}/concept.md", "text": GLOSSARY}]
    assert lore.ask("ingest", repo, files=files)["findings"]["unchanged"] == 2
    repo.commit({"shop/cart.py": None})
    lore.index(repo)
    assert links(lore, repo) == {}
    assert len(live(lore, repo, Concept)) == 2


def test_a_mention_is_linked_only_where_it_names_one_thing(lore, repo):
    expected = {
        ":class:`shop.Cart`": {"shop/cart.py::Cart": "certain"},
        ":mod:`shop.cart`": {"shop/cart.py": "certain"},
        "``Cart``": {"shop/cart.py::Cart": "possible"},
        "``json.load_all``": {},
        "``shop.json.load_all``": {"shop/json.py::load_all": "certain"},
        "``apply_discount``": {},
        "``cart.apply_discount``": {"shop/cart.py::apply_discount": "certain"},
        "``total``, cart and Cart": {},
        ":func:`open`": {},
        ".. currentmodule:: shop.json\n\n:func:`apply_discount`": {"shop/json.py::apply_discount": "certain"},
    }
    text = "".join(f"Case {n}\n=======\n\n{written}\n\n" for n, written in enumerate(expected))
    other = "def load_all(): pass\ndef apply_discount(): pass\ndef open(): pass\n"
    repo.commit({"shop/cart.py": CART, "shop/json.py": other, "docs/a.rst": text})
    lore.index(repo)
    sections = sorted(live(lore, repo, Section), key=lambda each: each.anchor)
    found = [{target.partition(":")[2]: how for target, how in each.targets.items()} for each in sections]
    assert dict(zip(expected, found, strict=True)) == expected


def test_a_read_that_breaks_off_is_told_and_carried_on(lore, repo, monkeypatch):
    def first_write_only(tree):
        yield next(follow_documents(tree))
        raise Unavailable("the database went away")

    repo.commit(FILES | {"concept.md": GLOSSARY})
    with monkeypatch.context() as patched:
        patched.setattr(following, "FOLLOWERS", [first_write_only])
        assert lore.index(repo).documents.error == "the database went away"
    assert "the database went away" in lore.text("status", repo)
    assert (len(links(lore, repo)), live(lore, repo, Concept)) == (2, [])
    assert lore.index(repo).documents.findings.asserted == 2
    assert lore.ask("status", repo)["repos"][0]["documents_done"]
