"""Pairs the fields on the two sides of a contract, and says how a pair differs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph.model.contracts import Aspect
from graph.model.ports import DataField
from graph.query.contracts.services import plain
from graph.query.contracts.sites import Pair, RepoField, Site


class Difference(NamedTuple):
    aspect: Aspect
    consumer: str
    provider: str


def paired_fields(wanted: Sequence[RepoField], offered: Sequence[RepoField]) -> list[Pair]:
    """Pairs fields by name, ignoring case and underscores, which serialisers change."""
    by_name = {plain(each.field.name): each for each in offered}
    pairs = (Pair(each, other) for each in wanted if (other := by_name.get(plain(each.field.name))))
    return [each for each in pairs if each.consumer.id != each.provider.id]


def paired_messages(wanted: Sequence[RepoField], offered: Sequence[RepoField]) -> list[Pair]:
    """Pairs protobuf fields by name, or else by number, which is all that the wire format has."""
    others = _by_shape(offered)
    pairs = []
    for shape, fields in _by_shape(wanted).items():
        pairs += (named := paired_fields(fields, others[shape]))
        numbered = {each.field.number: each for each in others[shape]}
        unnamed = (each for each in fields if not any(pair.consumer == each for pair in named))
        pairs += [
            Pair(each, other) for each in unnamed if (other := numbered.get(each.field.number)) and other.id != each.id
        ]
    return pairs


def paired_shapes(consumer: Site, provider: Site) -> list[Pair]:
    """Pairs the fields of each consumer class with a provider class of the same name or mostly the same fields."""
    wanted, offered = (_by_shape([RepoField(each.repo, f) for f in each.end.fields]) for each in (consumer, provider))
    pairs = []
    for shape, fields in wanted.items():
        likeness = []
        for other, theirs in offered.items():
            shared = paired_fields(fields, theirs)
            is_namesake = shape.rpartition(".")[2] == other.rpartition(".")[2]
            if is_namesake or (len(shared) > 1 and 2 * len(shared) > min(len(fields), len(theirs))):
                likeness.append((is_namesake, len(shared) / (len(fields) + len(theirs)), shared))
        pairs += max(likeness, key=lambda each: each[:2])[2] if likeness else []
    return pairs


def differences(ours: DataField, theirs: DataField) -> Iterator[Difference]:
    """Compares only what both sides declare. A protobuf message declares everything, including a missing default."""
    is_message = ours.number is not None and theirs.number is not None
    if is_message and ours.number != theirs.number:
        yield Difference("number", str(ours.number), str(theirs.number))
    if ours.type.rpartition(".")[2] != theirs.type.rpartition(".")[2] if is_message else _clash(ours, theirs):
        yield Difference("type", ours.type, theirs.type)
    if None not in (ours.optional, theirs.optional) and ours.optional != theirs.optional:
        yield Difference("optionality", *("optional" if each.optional else "required" for each in (ours, theirs)))
    if (is_message or None not in (ours.default, theirs.default)) and _value(ours) != _value(theirs):
        yield Difference("default", ours.default or "none", theirs.default or "none")


def _clash(ours: DataField, theirs: DataField) -> bool:
    natures = {ours.nature, theirs.nature}
    # JavaScript has one type for all numbers.
    is_lenient = natures == {"integer", "number"} and any(
        each.type == "number" and each.place[0].endswith(("ts", "tsx")) for each in (ours, theirs)
    )
    return len(natures) == 2 and "" not in natures and not is_lenient


def _value(field: DataField) -> str | float | None:
    text = field.default and field.default.strip("\"'")
    try:
        return text and float(text.rstrip("fdLm"))
    except ValueError:
        return text.lower() if text and text.lower() in ("true", "false") else text


def _by_shape(fields: Sequence[RepoField]) -> defaultdict[str, list[RepoField]]:
    shapes = defaultdict(list)
    for each in fields:
        shapes[each.field.shape].append(each)
    return shapes
