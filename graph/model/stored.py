"""Every class of record that a knowledge timeline may hold."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from graph.model import documents, evolution, origins, records, study, tables

AnyRecord = Annotated[
    records.Claim
    | records.Concept
    | records.Relation
    | records.Contradiction
    | records.Tombstone
    | records.Feedback
    | records.RuledOut
    | records.Proposal
    | records.Snapshot
    | records.OntologyVersion
    | records.Ticket
    | records.PullRequest
    | records.Withheld
    | records.TicketLink
    | records.Observation
    | evolution.Round
    | evolution.Tuned
    | origins.Document
    | origins.Chat
    | origins.Skill
    | study.Studied
    | documents.Section
    | tables.Table
    | tables.Column,
    Field(discriminator="form"),
]
RECORDS: TypeAdapter[AnyRecord] = TypeAdapter(AnyRecord)
