"""What is read from a document's text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.documents.paths import documents_among
from ingest.documents.storing import read_documents
from tests.ingest.documents.samples import GLOSSARY, GUIDE, madr, nygard


def read(name, text):
    (found,) = read_documents({name: text}, "shop", are_files=True)
    return found


def concepts(name, text):
    return {
        each.statement.name: (each.statement.definition, *each.statement.aliases)
        for each in read(name, text).extraction.findings
    }


def decisions(**texts):
    named = {f"docs/adr/{name[1:].replace('_', '-')}.md": text for name, text in texts.items()}
    return {
        each.extraction.name[9:13]: each.extraction.findings[0]
        for each in read_documents(named, "shop", are_files=True)
        if each.extraction.findings
    }


def rejected(text):
    return {each.option: each.reason for each in decisions(n0001_a=text)["0001"].statement.rejected_options}


def test_only_a_repos_own_documents_are_read():
    own = {
        "README.md",
        "docs/index.txt",
        "docs/ref/cart.txt",
        "docs/order/history.md",
        "guide/术语.rst",
        "tests/README.md",
    }
    others = {"docs/conf.py", "docs/requirements.txt", "notes.txt", "LICENSE.md", "CHANGELOG.md", "HISTORY.rst"}
    others |= {"docs/releases/1.2.txt", "node_modules/a/README.md", "tests/roots/a/glossary.rst", "AGENTS.md"}
    assert documents_among(own | others) == own


def test_markdown_is_cut_at_headings_and_not_in_code():
    text = (
        "---\ntitle: 2024-01-01: plans\n---\nFirst.\n\n## Use\n```sh\n# no heading\n```\nUse\n---\n### `Cart` *too*\n"
    )
    assert [(each.anchor, each.headings[1:]) for each in read("a.md", text).sections] == [
        ("", []),
        ("use", ["Use"]),
        ("use-1", ["Use"]),
        ("cart-too", ["Use", "Cart too"]),
    ]
    assert read("a.md", text).extraction.title == "2024-01-01: plans"


def test_sphinx_markup_gives_mentions_in_their_context():
    text = """.. _carts:

=====
Carts
=====

.. currentmodule:: shop.cart

.. include:: /etc/hostname

.. class:: Cart(owner)

   .. method:: add_item(item)

      Unlike :meth:`the sum <total>`, it :unknown:`changes` the ``ItemList``::

          ``NotThis``

.. note:: See :ref:`Prices` and :doc:`/ref/tax`.

.. A comment on ``NorThis``.

购物车
------
"""
    first, second = read("docs/cart.txt", text).sections
    assert (first.labels, second.headings) == (["carts"], ["Carts", "购物车"])
    assert [(each.way, each.written, each.context) for each in first.mentions] == [
        ("role", "Cart", "shop.cart"),
        ("role", "Cart.add_item", "shop.cart"),
        ("role", "total", "shop.cart.Cart"),
        ("code", "ItemList", None),
        ("label", "prices", None),
        ("page", "/ref/tax", None),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.rst",
            "Words\n=====\n\n.. glossary::\n   :sorted:\n\n   Cart\n   Basket\n      What is\n      :term:`bought`.\n",
        ),
        ("a.md", "```{glossary}\nCart\nBasket\n  What is bought.\n```\n"),
        ("a.md", "| Term | Aliases | Meaning |\n|-|-|-|\n| **Cart** | Basket | What is bought. |\n"),
        ("a.md", "# Guide\n\n## 3. Terminology\n\n- **Cart** (also Basket): What is bought.\n"),
        ("a.md", "# 名词解释\n\n1. Cart（又称 Basket）：What is bought.\n"),
        ("GLOSSARY.md", "Cart / Basket\n: What is *bought*.\n"),
        ("glossary.md", "# Words\n\n## C\n\n### Cart (aka Basket)\n\nWhat is bought.\n"),
        ("glossary.rst", "Cart / Basket\n    What is bought.\n"),
        (
            "a.rst",
            "====  =======  ==========\nTerm  Synonym  Definition\n====  =======  ==========\n"
            "Cart  Basket   What is\n               bought.\n====  =======  ==========\n",
        ),
    ],
)
def test_each_form_of_glossary_gives_the_same_concept(name, text):
    assert concepts(name, text) == {"Cart": ("What is bought.", "Basket")}


@pytest.mark.parametrize(
    ("written", "names"),
    [
        *((each, [each]) for each in ("Pick / Pack ratio", "A / B test", "CI / CD", "拣货 / 打包比率")),
        ("拣包比（Pick / Pack ratio）", ["拣包比", "Pick / Pack ratio"]),
        ("Stock keeping unit / SKU", ["Stock keeping unit", "SKU"]),
        ("订单 / Sales order", ["订单", "Sales order"]),
    ],
)
def test_a_slash_parts_a_term_only_between_names_for_one_thing(written, names):
    assert concepts("glossary.md", f"**{written}**: A figure.\n") == {names[0]: ("A figure.", *names[1:])}


def test_aliases_are_other_names_and_not_remarks():
    assert concepts("concept.md", GLOSSARY)["订单"] == ("顾客一次购买的全部商品。", "Order")
    text = "**Order (retail)**: A sale. Also known as a purchase.\n\n**Tab**: A debt when also called upon.\n"
    assert {name: each[1:] for name, each in concepts("glossary.md", text).items()} == {
        "Order (retail)": ("Order", "purchase"),
        "Tab": (),
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("guide.md", GUIDE),
        ("README.md", "# Shop\n\n## Features\n\n- **Fast**: it is.\n- **Small**: it is.\n"),
        ("options.md", "| Name | Description |\n|-|-|\n| port | Where it listens. |\n| host | Its name. |\n"),
        ("concepts.md", "# Concepts\n\n## Why carts?\n\nTo buy.\n\n## How to pay\n\nBy card.\n\n## Taxes\n\nSome.\n"),
        ("concepts.md", "# Concepts\n\n- **[Carts](a.md)**: read on.\n- **[Taxes](b.md)**: read on.\n"),
        ("terms.md", "# Terms and Conditions\n\n## Liability\n\nNone.\n\n## Refunds\n\nNone.\n"),
        ("glossary.md", "# Glossary\n\n**Note**: keep it sorted.\n\n**Never** leave one out.\n"),
    ],
)
def test_an_ordinary_page_has_no_concepts(name, text):
    assert concepts(name, text) == {}


def test_a_decision_stands_alone_with_what_it_turned_down():
    found = decisions(n0007_storage=madr("{ accepted }"))["0007"]
    assert found.accepted
    assert (
        found.statement.text == "Where orders are stored (ADR 7, status: accepted): "
        'Chosen option: "PostgreSQL", because it has transactions.'
    )
    assert rejected(madr()) == {"MongoDB": "an order and its stock cannot change together", "Flat files": None}
    assert decisions(n0001_a=madr(outcome="We go with option 2."))["0001"].statement.text.endswith("\nChosen: MongoDB")


@pytest.mark.parametrize(
    ("outcome", "losers"),
    [
        ("We will use PostgreSQL rather than MongoDB.", ["MongoDB", "Flat files"]),
        ("As for now, options 1 and 3 were chosen.", ["MongoDB"]),
        ("It was decided not to use MongoDB.", ["MongoDB"]),
        ("We chose PostgreSQL and rejected MongoDB.", ["MongoDB", "Flat files"]),
        ("We chose PostgreSQL, not MongoDB.", ["MongoDB", "Flat files"]),
        ("We chose option 1 for its SQL. MongoDB was rejected.", ["MongoDB", "Flat files"]),
        ("Option 2 is too loose, so the first it is.", []),
        ("A database will do.", []),
        ("TBD", []),
    ],
)
def test_an_option_is_rejected_only_where_the_outcome_shows_it(outcome, losers):
    assert list(rejected(madr(outcome=outcome))) == losers


@pytest.mark.parametrize(
    ("options", "outcome", "losers"),
    [
        ("Mailgun, Amazon SES", "We will move from Mailgun to SES.", []),
        ("Mailgun, Simple Email Service", "We decided to replace Mailgun with SES.", []),
        ("Mailgun, SES, Postmark", "We will move from Mailgun to SES.", ["Mailgun", "Postmark"]),
        ("Mailgun, SES", "We rejected Mailgun in favour of SES.", ["Mailgun"]),
        ("Mailgun, SES", "Option 1 keeps bouncing. We will move to option 2.", ["Mailgun"]),
        ("Mailgun, Amazon SES", "决定从 Mailgun 迁移到 SES。", []),
        ("Mailgun, SES", "放弃 Mailgun 改用 SES。", ["Mailgun"]),
        ("Redis cluster, Postgres", "Redis, with a Postgres fallback.", []),
        ("A store in memory, Postgres", "We chose Redis in front of Postgres.", []),
        ("Redis, Postgres, Files", "Redis, with a Postgres fallback.", ["Files"]),
        ("Redis, Postgres, Files", "We chose Redis, but keep Postgres for reports.", ["Files"]),
        ("Redis, PostgreSQL, Files", "We will use Redis for sessions. Orders go to Postgres.", ["Files"]),
        ("Redis, Postgres", "We will use Redis to guard against overload and to reject duplicates.", ["Postgres"]),
        ("Redis, Postgres, Files", "Chosen options: Redis, because it is fast, and Postgres for orders.", ["Files"]),
        ("Remove the cache, Keep the cache", 'Chosen option: "Remove the cache".', ["Keep the cache"]),
    ],
)
def test_what_is_chosen_or_kept_is_never_listed_as_rejected(options, outcome, losers):
    listed = "".join(f"* {each}\n" for each in options.split(", "))
    text = f"# A choice\n\n## Considered Options\n\n{listed}\n## Decision Outcome\n\n{outcome}\n"
    assert list(rejected(text)) == losers


def test_a_winner_among_the_alternatives_is_known_by_a_part_of_its_name():
    text = nygard(1, "Mail", "Accepted", "We will move from Mailgun to SES.")
    assert list(rejected(f"{text}\n## Alternatives considered\n\n* Amazon SES\n* Mailgun\n")) == ["Mailgun"]


def test_a_chinese_record():
    text = (
        "# ADR-003：消息队列选型\n\n- **状态**：已采纳\n\n## 背景\n\n需要削峰。\n\n## 备选方案\n\n### 方案一：Kafka\n\n"
        "- 优点：吞吐高\n- 缺点：没有定时消息\n\n### 方案二：RocketMQ\n\n- 缺点：社区较小\n\n## 决策\n\n采用方案二。\n"
    )
    (found,) = read("设计/消息队列.md", text).extraction.findings
    assert found.accepted
    assert found.statement.text == "消息队列选型 (ADR 3, status: 已采纳): 采用方案二。\nChosen: 方案二：RocketMQ"
    assert [(each.option, each.reason) for each in found.statement.rejected_options] == [
        ("方案一：Kafka", "没有定时消息")
    ]


@pytest.mark.parametrize(
    ("status", "accepted", "ended"),
    [
        ("Approved", True, False),
        ("Pending", False, False),
        ("Not yet accepted", False, False),
        ("experimental", False, False),
        ("{proposed | accepted | superseded by ADR-0001}", False, False),
        ("Deprecated", True, True),
        ("Accepted\n\nSuperceded by [9. A rejected draft](0009-gone.md)", True, True),
        ("已废弃", True, True),
        ("未通过", True, False),
        ("Accepted (2024-03-01, Ada Byron)", True, False),
        ("Accepted, not yet implemented", True, False),
        ("Accepted. Will be superseded by ADR 9.", True, False),
        ("Accepted, to be superseded by ADR 9", True, False),
        ("Accepted; superseded by ADR 9 once that ships", True, False),
        ("Accepted\n\nThe old API is deprecated.", True, False),
        ("Accepted, reverted 2022-03", True, True),
        ("Accepted by the board, but later withdrawn", True, True),
        ("Accepted\nRolled back in March", True, True),
        ("已通过（后已撤销）", True, True),
        ("已通过，将被 ADR 9 取代", True, False),
        ("Accepted, but we went back to coffee", False, False),
        ("Accepted (on hold)", False, False),
        ("Rejected, later accepted", False, False),
        ("Undecided", False, False),
        ("未生效", False, False),
    ],
)
def test_what_a_status_means(status, accepted, ended):
    found = decisions(n0002_a=nygard(2, "Tea", status, "We drink tea."))["0002"]
    assert (found.accepted, bool(found.ended)) == (accepted, ended)
    assert found.statement.text.startswith("Rejected") == (status == "未通过")


def test_a_record_replaces_another_whole_or_in_part():
    found = decisions(
        n0001_a=nygard(1, "Net", "Accepted", "Three subnets.\n\nThese ranges were superseded by [4](0004-d.md)."),
        n0002_b=nygard(2, "Names", "Accepted", "By hand.", "This may be superseded by ADR 4 one day."),
        n0003_c=nygard(3, "Mail", "Superseded by ADR-0004", "By post."),
        n0004_d=nygard(4, "Cloud", "Accepted", "All moves."),
        n0005_e=nygard(5, "DNS", "Proposed", "By DNS.", "This ADR supersedes ADR 2."),
    )
    assert {key: each.ended for key, each in found.items() if each.ended} == {
        "0003": "superseded by ADR 4, Cloud (0004-d.md)"
    }
    assert found["0004"].supersedes == ["docs/adr/0003-c.md"]
    assert [each.text for each in found["0001"].statement.exceptions] == [
        'the part that ADR 4, Cloud (0004-d.md) replaces: "These ranges were superseded by 4."'
    ]


def test_templates_are_left_out():
    blank = madr(outcome='Chosen option: "{title of option 1}", because {why}.').replace(
        "Where orders are stored", "{short title}"
    )
    assert list(decisions(n0000_template=madr(), n0001_copy=blank, n0002_template_engine=madr())) == ["0002"]


PIECES = [
    *(
        "\n",
        "\n\n",
        "  ",
        "# ",
        "## ",
        "Glossary",
        "Status",
        "Decision",
        "Context",
        "Considered Options",
        "词",
        "a",
        "- ",
    ),
    *("**", "`", "::", ": ", "|", "|-|-|", "===", "== ==", "+--+", "---", ".. ", "glossary::", "list-table::", "* - "),
    *(
        "[",
        "](",
        ")",
        "(",
        "Superseded by ",
        "ADR 1",
        "Option 1",
        "```",
        "{glossary}",
        "Term",
        "Definition",
        ">>>",
        "\t",
    ),
]


@settings(max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join),
    st.sampled_from(["glossary.md", "glossary.rst", "adr/0001-a.md"]),
)
def test_any_text_is_read_and_quoted_as_it_stands(text, name):
    found = read(name, text)
    assert all(each.text in text for each in found.sections)
    assert all(each.quote in text for finding in found.extraction.findings for each in finding.statement.evidence)


def test_labels_under_a_term_are_no_terms():
    text = "# Glossary\n\n## Yield\n\n- **Owner**: Quality\n- **Aliases**: FPY\n\n## Lot\n\n**Owner**: Planning\n"
    assert concepts("a.md", text) == {"Yield": ("- Owner: Quality\n- Aliases: FPY", "FPY"), "Lot": ("Owner: Planning",)}


def test_the_last_status_counts_and_prose_can_turn_an_option_down():
    status = "Proposed 2024-01-05\n\nAccepted 2024-02-01"
    text = nygard(1, "Retries", status, "Retry three times. We rejected endless retries because they hide outages.")
    assert decisions(n0001_a=text)["0001"].accepted
    assert rejected(text) == {"endless retries": "they hide outages."}
