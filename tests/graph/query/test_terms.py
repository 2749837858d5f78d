from hypothesis import given
from hypothesis import strategies as st

from graph.text.phrasing import counted_from_plural
from graph.text.terms import count_terms, plain_words


def test_an_identifier_counts_whole_and_in_parts_however_it_is_spelt():
    assert count_terms("getHTTPStatus") == count_terms("get_http_status") == count_terms("GET_HTTP_STATUS")
    assert set(count_terms("userName")) == {"user", "name", "usernam"}


def test_chinese_is_split_into_pairs_and_from_latin_beside_it():
    assert set(count_terms("销售订单order")) == {"销售", "售订", "订单", "order"}


def test_composed_and_decomposed_accents_are_one_term():
    assert count_terms("caf\u00e9") == count_terms("cafe\u0301") != {}


def test_plain_words():
    assert plain_words("Cart.getHTTPStatus") == "cart get http status"


@given(st.text())
def test_no_term_holds_a_separator(text):
    assert not [term for term in count_terms(text) if term.split() != [term] or set(term) & set('"\\')]


def test_one_of_something_is_counted_in_the_singular():
    plurals = ("past fixes", "stories", "lines of its doc", "mismatches", "reasons why it is here")
    singulars = ["1 past fix", "1 story", "1 line of its doc", "1 mismatch", "1 reason why it is here"]
    assert [counted_from_plural(1, each) for each in plurals] == singulars
    assert counted_from_plural(2, "past fixes") == "2 past fixes"
