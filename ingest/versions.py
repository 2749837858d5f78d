"""The versions under which derived data is stored. Raising one makes the next run derive that data again.

Raise a number whenever the same input gives another output. `tests/ingest/index/test_versions.py` notices that on its
samples, and names the number. Data is also derived again when a number that it rests on rises.
"""

# What a checkout reads from git: a file's redacted text, parse and terms, a commit's record, and blame.
READER = 6
# The links that the resolver finds between parsed files, and their contracts.
RESOLVER = 4
# The nodes and edges that are made of all that.
FACTS = 1
# The sections and statements of documents.
DOCUMENTS = 1
# The candidates and signals of `locate`, which `eval` saves for each case.
SIGNALS = 2

# The encoding in which a checkout sends files. A service refuses any but its own.
PARSE_FORMAT = 3


def reader_version() -> str:
    return f"r{READER}"


def extractor_of(reader: str) -> str:
    """The version of all the code between a checkout and its Step."""
    return f"{reader}.{RESOLVER}.{FACTS}"
