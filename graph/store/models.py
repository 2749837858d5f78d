"""The nodes that keep time, sources, vectors and access, declared with neomodel. Facts are in `entities`."""

from typing import Any

from neomodel import (
    ArrayProperty,
    BooleanProperty,
    FloatProperty,
    IntegerProperty,
    RelationshipTo,
    StringProperty,
    StructuredNode,
)
from neomodel.properties import Property, validator


class BytesProperty(Property[bytes]):
    @validator
    def inflate(self, value: Any) -> bytes:
        return bytes(value)

    @validator
    def deflate(self, value: Any) -> bytes:
        return bytes(value)


class Ledger(StructuredNode):
    """The one counter of system time, and the store's format version."""

    key = StringProperty(unique_index=True)
    revision = IntegerProperty()
    format = IntegerProperty()
    erasures = IntegerProperty()
    redaction = IntegerProperty()  # the version of the rules that all stored text has passed
    sealed_after = IntegerProperty()
    migrating_from = IntegerProperty()
    importing = BooleanProperty()
    imports = IntegerProperty()
    imported = StringProperty()


class Present(StructuredNode):
    """How far the plain nodes and edges have followed the ledger. All that write nodes or edges take its lock."""

    key = StringProperty(unique_index=True)
    revision = IntegerProperty()
    turn = IntegerProperty()  # odd while edges change sides
    due = FloatProperty()  # when the next statement begins or ceases to hold
    pending = ArrayProperty(StringProperty())  # ids to look at again, or * for all
    drawn = BytesProperty()


class Revision(StructuredNode):
    """One published write: who, why, from which source and when."""

    number = IntegerProperty(unique_index=True)
    time = FloatProperty(index=True)
    actor = StringProperty()
    reason = StringProperty()
    source = StringProperty()
    scopes = ArrayProperty(StringProperty())
    seal = IntegerProperty()


class Tally(StructuredNode):
    """What one position of a timeline wrote. Each list is a count and a sum of hashes."""

    key = StringProperty(unique_index=True)
    timeline = StringProperty()
    position = IntegerProperty()
    opened_versions = ArrayProperty(IntegerProperty())
    closed_versions = ArrayProperty(IntegerProperty())
    opened_packs = ArrayProperty(IntegerProperty())
    closed_packs = ArrayProperty(IntegerProperty())
    opened_edges = ArrayProperty(IntegerProperty())
    closed_edges = ArrayProperty(IntegerProperty())
    records = ArrayProperty(IntegerProperty())


class Repo(StructuredNode):
    name = StringProperty(unique_index=True)
    first_revision = IntegerProperty()
    serial = IntegerProperty()
    blame_bound = IntegerProperty()
    origins = ArrayProperty(StringProperty())
    hub = StringProperty()
    branch = StringProperty()
    branch_rule = StringProperty()
    on_branch_at = FloatProperty()
    at_tip_at = FloatProperty()
    retired_in = ArrayProperty(IntegerProperty())
    steps = RelationshipTo("Step", "HAS_STEP")


class Step(StructuredNode):
    """One indexed state of a repo. It has no revision until it is published."""

    composite_indexes = (("repo", "revision"), ("repo", "commit"))

    key = StringProperty(unique_index=True)
    repo = StringProperty()
    number = IntegerProperty()
    commit = StringProperty()
    commit_time = IntegerProperty()
    head = IntegerProperty()
    revision = IntegerProperty()
    extractor = StringProperty()
    fingerprint = StringProperty()
    history_gaps = ArrayProperty(StringProperty())
    published_in = RelationshipTo("Revision", "PUBLISHED_IN")


class Tag(StructuredNode):
    repo = StringProperty(index=True)
    name = StringProperty()
    commit = StringProperty()
    revision = IntegerProperty()


class Checkout(StructuredNode):
    """A hash of a folder or a remote that was indexed as this repo."""

    key = StringProperty(unique_index=True)
    mark = StringProperty(index=True)
    kind = StringProperty()
    origin = StringProperty()
    repo = StringProperty()
    seen = IntegerProperty()


class Lease(StructuredNode):
    key = StringProperty(unique_index=True)
    holder = StringProperty()
    until = IntegerProperty()


class Blob(StructuredNode):
    """A file's pack, with its redacted text, parse and terms, by blob hash and extractor version."""

    key = StringProperty(unique_index=True)
    repo = StringProperty()
    pack = BytesProperty()


class CommitSource(StructuredNode):
    """A commit as a checkout reported it, and what comparing its tree with an earlier Step showed."""

    composite_indexes = (("repo", "serial"),)

    key = StringProperty(unique_index=True)
    repo = StringProperty()
    sha = StringProperty()
    parents = ArrayProperty(StringProperty())
    time = IntegerProperty()
    record = BytesProperty()
    digest = StringProperty()
    reader = StringProperty()
    partial = BooleanProperty()
    serial = IntegerProperty()
    moves = StringProperty()
    assumed_parent = StringProperty()
    is_fix = BooleanProperty()
    blame = StringProperty()
    blame_partial = BooleanProperty()
    blame_reader = StringProperty()


class Vector(StructuredNode):
    """Also labelled with its model's space, which has an index of its own."""

    key = StringProperty(unique_index=True)
    timeline = StringProperty()
    summary_key = StringProperty()
    embedding = BytesProperty()


class VectorProgress(StructuredNode):
    key = StringProperty(unique_index=True)
    timeline = StringProperty()
    position = IntegerProperty()
    pending = IntegerProperty()
    stored = IntegerProperty()


class Timeline(StructuredNode):
    """The knowledge that needs one set of scopes to be seen."""

    name = StringProperty(unique_index=True)
    scopes = ArrayProperty(StringProperty())
    first = IntegerProperty()
    last = IntegerProperty()
    summarised = IntegerProperty()


class Receipt(StructuredNode):
    """That a write with an idempotency key was done."""

    key = StringProperty(unique_index=True)
    request = StringProperty()
    record = StringProperty()
    revision = IntegerProperty()
    state = StringProperty()
    risk = StringProperty()


class Token(StructuredNode):
    hash = StringProperty(unique_index=True)
    name = StringProperty()
    user = StringProperty()
    roles = ArrayProperty(StringProperty())
    repos = ArrayProperty(StringProperty())
    agent = BooleanProperty()
    issued = IntegerProperty()
    revoked = IntegerProperty()


class Conversation(StructuredNode):
    key = StringProperty(unique_index=True)
    anchors = ArrayProperty(StringProperty())


class SyncCursor(StructuredNode):
    key = StringProperty(unique_index=True)
    reached = StringProperty()


class TestRun(StructuredNode):
    key = StringProperty(index=True)
    repo = StringProperty()
    revision = IntegerProperty()
    outcomes = BytesProperty()


class TaskRun(StructuredNode):
    """A task of an agent. It is a log and no knowledge, so it lies outside the ledger."""

    uid = StringProperty(db_property="id", unique_index=True)
    repo = StringProperty(index=True)
    subject = StringProperty(index=True)
    opened = FloatProperty()
    closed = BooleanProperty()
    entries = IntegerProperty()
    body = StringProperty()


class RunEntry(StructuredNode):
    """A read, a note or the closing of a task run."""

    key = StringProperty(unique_index=True)
    run = StringProperty(index=True)
    number = IntegerProperty()
    body = StringProperty()


class Erasure(StructuredNode):
    revision = IntegerProperty()
    salt = StringProperty()
    hash = StringProperty()
    start = StringProperty()
    length = IntegerProperty()
