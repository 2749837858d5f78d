"""Suggests parent keys from values alone. Small integers overlap by chance, so the values must be distinctive."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from graph.model.data import End, JoinFigures
from ingest.data.database import literal, quoted
from ingest.data.naming import Field, Names
from ingest.data.schema import Schema
from ingest.data.spellings import is_text

MAX_PARENTS = 3
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_PROBES = 20
_PROBES_PER_QUERY = 20_000
_MIN_NUMBERS = 10
_MIN_REACH = 0.5
_MIN_REACH_UNNAMED = 0.8
_LARGE_NUMBER = 100_000


def lookalikes(schema: Schema, orphans: list[tuple[Names, Field]]) -> dict[End, list[End]]:
    """For each column, the keys that hold nearly all of a few of its values. Each key is read once."""
    probes = {
        _end(names, field): (field, values) for names, field in orphans if (values := _probes(schema, names, field))
    }
    found: defaultdict[End, list[tuple[int, End]]] = defaultdict(list)
    for names in schema.searched if probes else []:
        for key in names.fields.values():
            if (key in names.own_keys or key.is_keylike or names.leads(key)) and schema.may_be_key(names, key):
                alike = {
                    end: values
                    for end, (field, values) in probes.items()
                    if is_text(field.column) == is_text(key.column)
                }
                held = set(_held(schema, names, key, set().union(*alike.values())))
                for end, values in alike.items():
                    if (
                        (is_text(key.column) or end.table != names.table.name)
                        and end != _end(names, key)
                        and len(values & held) >= 0.8 * len(values)
                    ):
                        found[end].append((names.table.rows or 0, _end(names, key)))
    # The smallest table that holds the values is the likeliest to be what they are about.
    return {
        end: [key for _, key in sorted(keys, key=lambda each: each[0])[:MAX_PARENTS]] for end, keys in found.items()
    }


def could_refer(schema: Schema, child: tuple[Names, Field], parent: tuple[Names, Field]) -> bool:
    """A cheap look before a guess is measured in full. Ids that may need rewriting always pass."""
    values = _some(schema.sample(*child))
    if not (values and is_text(child[1].column) and is_text(parent[1].column)):
        return True
    return 2 * len(set(_held(schema, *parent, values))) >= len(values)


def are_telling(figures: JoinFigures, sample: list[str], *, keylike: bool = True) -> bool:
    """Whether the overlap is more than chance.

    Codes and large numbers are; small ones must cover most of the parent.
    """
    small = sum(each.partition(".")[0].isdecimal() and float(each.partition(".")[0]) < _LARGE_NUMBER for each in sample)
    distinctive = 2 * small < len(sample) and not figures.rewrite
    return (
        distinctive
        or figures.matched_distinct >= (_MIN_REACH if keylike else _MIN_REACH_UNNAMED) * figures.parent.distinct
    )


def _probes(schema: Schema, names: Names, field: Field) -> set[str]:
    values = list(dict.fromkeys(schema.sample(names, field)))
    if (
        field.is_generic
        or all(map(_DATE.match, values))
        or field.is_measure
        or field in names.own_keys
        or len(values) < 2
    ):
        return set()
    if not is_text(field.column):
        values = [each.partition(".")[0] for each in values if each.partition(".")[0].isdecimal()]
        if len(values) < _MIN_NUMBERS and not field.is_keylike:
            return set()
    return _some(values)


def _some(values: list[str]) -> set[str]:
    return {each for each in values[:: len(values) // _PROBES + 1] if len(each) <= 64 and each.isprintable()}


def _held(schema: Schema, names: Names, key: Field, values: set[str]) -> Iterator[str]:
    text = is_text(key.column)
    value = f"cast({quoted(key.column.name)} as text)" if text else quoted(key.column.name)
    remaining = iter(sorted(values))
    while batch := list(islice(remaining, _PROBES_PER_QUERY)):
        listed = ", ".join(map(literal, batch) if text else batch)
        relation = schema.database.relation(names.table.name)
        for (each,) in schema.database.rows(f"select distinct {value} from {relation} where {value} in ({listed})"):
            yield each if text else str(int(each))


def _end(names: Names, field: Field) -> End:
    return End(table=names.table.name, columns=(field.column.name,))
