import codecs
import gzip
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.text.decoding import Skip, decode

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
WESTERN = ["café", "Müller", "informações", "“quoted” – it’s", "Gibt die Größe zurück", "Créée à la demande, 5 €"]
CHINESE = ["获取用户ID列表", "计算总价，含税。", "如果id为空", "魑魅魍魉", "用户的API"]
# Too short to tell a legacy encoding by.
SCRAPS = ["à la", "¿Qué?", "INFORMAÇÃO", "订单", "A 或 B", "訂單編號"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("word", "encodings"),
    [(word, [*UNICODE, "cp1252"]) for word in WESTERN]
    + [(word, [*UNICODE, "gbk"]) for word in CHINESE]
    + [(word, UNICODE) for word in SCRAPS],
)
def test_foreign_words_survive_any_way_of_saving(word, encodings, newline):
    text = f"# {word}\nx = 1\n"
    saved = text.replace("\n", newline)
    assert {name: decode(saved.encode(name)) for name in encodings} == dict.fromkeys(encodings, text)


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("Возвращает общую стоимость заказа с учётом скидки и налогов", "cp1251"),
        ("注文の合計金額を計算して、税込みの値を返します。", "cp932"),
        ("주문의 총 금액을 계산하고 세금을 포함한 값을 반환합니다", "cp949"),
        ("計算訂單的總金額，並且傳回包含稅金的結果。", "big5"),
    ],
)
def test_a_sentence_in_another_encoding_is_detected(comment, encoding):
    text = f"# {comment}\nx = 1\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("#!/bin/python\n# -*- coding: koi8-r -*-\n# да\n", "koi8-r"),
        ("# coding: latin-1\n# café\n", "utf-8"),
        ("# coding: utf-8\n# café\n", "latin-1"),
        ("# coding: nonsense\n# café\n", "latin-1"),
        ("# coding: utf-16\n# cafés\n", "latin-1"),
        ("# coding: unicode_escape\n# café \\n\n", "latin-1"),
    ],
)
def test_a_coding_cookie_counts_unless_the_bytes_contradict_it(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("word", "encoding"), [("计算总价", "gbk"), ("金额", "gbk"), ("주문번호", "cp949"), ("informações", "cp1252")]
)
def test_a_word_on_every_row_of_a_table(word, encoding):
    text = "".join(f"{row},{word}{row}\n" for row in range(30))
    assert decode(text.encode(encoding)) == decode(text.encode("utf-16")) == decode(text.encode()) == text


def test_only_line_ends_start_lines():
    assert decode("a\x0cb\u2028c\r\nd\re\n".encode()) == "a\x0cb\u2028c\nd\ne\n"


def test_nothing_and_a_lone_mark_are_empty_text():
    assert [decode(data) for data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE)] == ["", "", ""]


def test_a_literal_nul_in_source_does_not_make_it_binary():
    assert decode(b"x = 1\n" * 30 + b"y = '\0'\n") == "x = 1\n" * 30 + "y = '\ufffd'\n"


@pytest.mark.parametrize(
    "data",
    [
        b"\0",
        b"\0" * 100,
        bytes(range(256)),
        gzip.compress(b"text", mtime=0),
        struct.pack("<7I", 0x950412DE, 0, 1, 28, 36, 3, 44) + b"\0Language: de\n\0",
    ],
    ids=["one zero", "zeros", "every byte", "gzip", "gettext"],
)
def test_binary_is_a_named_skip(data):
    assert decode(data) == Skip("binary")


@given(st.sampled_from([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, b"# coding: utf-7\n"]), st.binary())
def test_any_bytes_give_a_skip_or_storable_text(start, data):
    text = decode(start + data)
    assert isinstance(text, Skip) or not {0, 13} & set(text.encode())
