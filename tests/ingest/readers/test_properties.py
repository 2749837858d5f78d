import re

import pytest
from hypothesis import HealthCheck, given, settings

from graph.errors import BadInput
from tests.ingest.readers.damage import damaged
from tests.ingest.readers.table import READERS

SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": lambda text: text.removesuffix("\n").encode(),
}


def check(reader, name, data):
    try:
        result = reader.read(name, data)
    except BadInput as refusal:
        assert re.search(r"\w{2}", str(refusal))
    else:
        last = len(re.findall(rb"\r\n?|\n", data)) + 1
        assert all(1 <= line <= last for line in reader.lines(result))


@pytest.mark.parametrize("kind", READERS)
def test_a_damaged_file_is_read_or_refused_with_a_cause_and_its_positions_lie_within_it(kind):
    reader = READERS[kind]

    @settings(
        derandomize=True,
        deadline=None,
        database=None,
        max_examples=reader.examples,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(damaged(reader.samples))
    def holds(file):
        check(reader, *file)

    holds()


@pytest.mark.parametrize("kind", READERS)
def test_a_file_reads_the_same_however_it_was_saved(kind):
    reader = READERS[kind]
    for name, text in reader.samples.items():
        expected = reader.read(name, text.encode())
        assert expected, name
        for way, save in SAVED.items():
            assert reader.read(name, save(text)) == expected, (name, way)
