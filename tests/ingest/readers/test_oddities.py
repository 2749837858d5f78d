"""The right values for what the properties found."""

import json

import pytest

from graph.model.files import SentFile
from ingest.documents.inline import plain
from ingest.files import sent_files
from ingest.tickets.trackers.markup import html_text
from tests.ingest.readers import samples
from tests.ingest.readers.table import READERS, ingested

ENDLESS = f"&#{'9' * 5000};"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>a <![b] c</p>", "a <![b] c"),
        ("<p><![if !supportLists]>1.<![endif]> a<!-- b --></p>", "1. a"),
        ("<p>a < b, it's <b title='c > d'>so</b></p>", "a < b, it's so"),
        (f"<p>a{ENDLESS}&#35;</p>", "a\ufffd#"),
    ],
    ids=range(4),
)
def test_what_is_no_markup_is_text(html, text):
    assert html_text(html) == text


def test_a_reference_past_unicode_is_an_unknown_character():
    assert plain(f"a{ENDLESS}&#35;") == "a\ufffd#"
    mapper = f"<mapper><select>select '{ENDLESS}' from a</select></mapper>"
    assert READERS["MyBatis"].read("aMapper.xml", mapper.encode())[0][0].text == "select '\ufffd' from a"


def test_a_span_counts_despite_half_a_character_and_an_impossible_address():
    spans = samples.OTLP["spans.json"].replace("shop3", "shop\\ud800").replace("shop:80", "a℀b")
    traffic = ingested("spans.json", spans.encode())[0].sightings[0].traffic
    assert (traffic.consumer, traffic.provider, traffic.name) == ("shop?", "shop2", "/orders/{id}")


def test_half_a_character_in_a_records_type_costs_no_message():
    records = [{"role": "user", "content": "Add it."}, {"type": "\ud800"}]
    assert ingested("a.json", json.dumps(records).encode())[0].transcripts[0].turns[0].said == "Add it."


def test_mysqls_empty_string_is_no_column():
    (upload,) = ingested("a.sql", b'select id from orders where note = ""')
    assert [each.name for each in upload.described.tables[0].columns] == ["id", "note"]


@pytest.mark.parametrize(
    ("statement", "lost"),
    [
        ('create table b (x int references a (""))', "a foreign key of b was left out"),
        ("create table b (x int, primary key (LONG))", "the table b was left out"),
        ("select 1 from a join b on b.LONG = a.id", "a join of"),
        ("select var_map('a') from b", "the query at line 2 was not read"),
    ],
)
def test_what_sql_cannot_be_stored_or_parsed_costs_only_itself(statement, lost):
    upload, skipped = ingested("a.sql", f"create table a (id int);\n{statement}".replace("LONG", "x" * 1001).encode())
    assert upload.described.tables[0].name == "a"
    assert skipped.reason.startswith(lost)


def test_a_number_too_long_to_print_is_unknown_to_jinja():
    model = "select {{ 0x" + "f" * 5000 + " }} as size from {{ ref('a') }}"
    assert ingested("b.sql", model.encode())[0].described.tables[0].columns[0].name == "size"


def test_a_file_without_a_name_is_refused():
    (file,) = sent_files([SentFile(name="", text="# A")])
    assert file.content.reason == "it has no name"
