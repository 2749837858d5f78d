"""Suggests parent keys for a column from names and comments, and ranks the suggestions."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Literal, NamedTuple

from graph.model.data import End
from ingest.data import words
from ingest.data.naming import Field, NameParse, Names, label_of
from ingest.data.words import GENERIC, Words, abbreviates, in_pinyin, is_chinese, is_cut_short, same, words_of

# A `fair` name counts only if the values are telling too.
Strength = Literal["strong", "fair", "weak"]

_PEOPLE = "(people)"


class Rule(IntEnum):
    """A later rule outranks an earlier one."""

    PREFIX = 0
    PERSON = 1
    RESEMBLES = 2
    ABBREVIATION = 3
    TABLE_ENDING = 4
    ROLE = 5
    SELF = 6
    SAME_NAME = 7
    TABLE_NAME = 8
    SUBTYPE = 9
    COMMENT = 10


class Hint(NamedTuple):
    parent: End
    rule: Rule
    strength: Strength
    why: str
    # Settles a tie within a rule: the length of the match, agreeing markers, and how near the two tables are.
    closeness: tuple[int, ...] = ()

    @property
    def rank(self) -> tuple[int, ...]:
        return (self.strength != "weak", self.rule, *self.closeness)

    def outranked(self) -> "Hint":
        return self._replace(strength="weak", why=f"{self.why}, but the name points first to another table")


class Match(NamedTuple):
    rule: Rule
    strength: Strength
    why: str
    length: int = 0


class Hints:
    """Comparing every column with every other is quadratic, so a column meets only the keys that share a clue."""

    def __init__(self, names: dict[str, Names], *, may_be_key: Callable[[Names, Field], bool]) -> None:
        self._names = names
        self._entities = {"".join(entity) for each in names.values() for entity in each.entities}
        self._keys: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        for table, each in names.items():
            clues = {clue for entity in each.entities for clue in _clues(entity)}
            clues |= {_PEOPLE} if each.holds_people else set()
            for column, field in each.fields.items():
                own = field in each.own_keys
                if own or (
                    (field.is_keylike or field.column.kind == "text" or each.leads(field)) and may_be_key(each, field)
                ):
                    spellings = (spelling for reading in field.readings for spelling in _spellings(reading.stem))
                    initials = (f"{''.join(reading.stem)}." for reading in field.readings if own)
                    for clue in {*spellings, *initials, *(clues if own else ())}:
                        self._keys[clue].add((table, column))

    def of(self, child: Names, field: Field) -> list[Hint]:
        """Best first, with one hint for each parent key."""
        stems = [reading.stem for reading in field.readings if reading.stem]
        clues = {clue for stem in stems for clue in _clues(stem)} | {_PEOPLE for stem in stems if _is_role(stem)}
        clues |= {f"{word[:4]}*" for stem in stems for word in stem if field.is_keylike}
        keys = {key for clue in clues for key in self._keys.get(clue, ())}
        keys |= {(child.table.name, key.column.name) for key in child.own_keys}
        if comment := (field.column.comment or "").lower():
            named = (table for table in self._names if table.rpartition(".")[2].lower() in comment)
            keys |= {(table, column) for table in named for column in self._names[table].fields}
        keys.discard((child.table.name, field.column.name))
        hints = (
            self.between(child, field, self._names[table], self._names[table].fields[key])
            for table, key in sorted(keys)
        )
        return sorted(filter(None, hints), key=lambda hint: hint.rank, reverse=True)

    def of_prefix(self, child: Names, field: Field, prefix: str) -> list[Hint]:
        """Values that start with `WO-` hint at `work_orders`, whatever their column is called."""
        alias = Field(field.column, (prefix, "id"), (NameParse(words_of(prefix), "id"),))
        return [
            hint._replace(rule=Rule.PREFIX, strength="weak", why=f"its values start with {prefix}")
            for hint in self.of(child, alias)
            if hint.strength != "weak" or hint.rule == Rule.ABBREVIATION
        ]

    def between(self, child: Names, field: Field, parent: Names, key: Field) -> Hint | None:
        matches = [*_by_comment(field, parent, key), *_by_same_name(child, field, parent, key)]
        if key in parent.own_keys and not (child is parent and field in child.own_keys):
            for reading in field.readings:
                matches += (
                    _doubted(each, child, field, reading, key) for each in self._by_table(child, reading, parent)
                )
        if not matches:
            return None
        rule, strength, why, length = max(matches, key=lambda each: (each.strength != "weak", each.rule, each.length))
        if _are_homonyms(field, key) and rule != Rule.COMMENT:
            strength, why = "weak", f"the comments differ: {field.column.comment} and {key.column.comment}"
        markers = {each.marker for each in field.readings} & {each.marker for each in key.readings}
        closeness = (
            length,
            rule != Rule.PERSON or child is not parent,
            bool(markers),
            not parent.is_copy,
            child.schema == parent.schema,
            child.is_staging == parent.is_staging,
            any(same(each.stem, parent.words) for each in field.readings),
        )
        return Hint(End(table=parent.table.name, columns=(key.column.name,)), rule, strength, why, closeness)

    def _by_table(self, child: Names, reading: NameParse, parent: Names) -> Iterator[Match]:
        stem, title = reading.stem, parent.table.name
        glued = "".join(stem)
        if not stem:
            return
        if child is parent and (glued in words.ANCESTORS or (glued in words.SUPERIORS and child.holds_people)):
            yield Match(Rule.SELF, "strong", "the name points at another row of its table")
        elif parent.holds_people and _is_role(stem):
            yield Match(Rule.PERSON, "weak", f"it names a role, and {title} holds people")
        for entity in parent.entities:
            if same(stem, entity):
                yield Match(Rule.TABLE_NAME, "strong", f"it is named after {title}", 1)
            elif any(same((*own, *stem), entity) for own in child.entities):
                yield Match(Rule.TABLE_NAME, "strong", f"{title} is named after its table and it", 2)
            elif size := _ending(stem, entity):
                generic = "".join(entity) in GENERIC and child is not parent
                yield Match(Rule.ROLE, "fair" if generic else "strong", f"it is a role of {title}", size)
            elif len(entity) > len(stem) and _ending(entity, stem):
                yield Match(Rule.TABLE_ENDING, *self._by_ending(child, stem, entity, title))
            elif reading.marker and (abbreviates(stem, entity) or abbreviates(entity, stem)):
                doubtful = is_cut_short(stem, entity) or is_cut_short(entity, stem)
                yield Match(Rule.ABBREVIATION, "weak" if doubtful else "fair", f"it abbreviates {title}")
            elif _resembles(reading, entity):
                yield Match(Rule.RESEMBLES, "weak", f"it resembles {title}")

    def _by_ending(self, child: Names, stem: Words, entity: Words, title: str) -> tuple[Strength, str, int]:
        """`user_id` fits `auth_user`. `type_id` fits `customer_type` only in a table that is about customers."""
        why = f"{title} ends with its name"
        if any(own[0] == entity[0] and own[0] not in words.LAYERS for own in child.entities):
            return "strong", why, 1
        belongs_elsewhere = "".join(entity[: -len(stem)]) in self._entities
        return "weak" if belongs_elsewhere or "".join(stem) in GENERIC else "fair", why, 0


def _by_comment(field: Field, parent: Names, key: Field) -> Iterator[Match]:
    comment, table = field.column.comment, parent.table.name.rpartition(".")[2]
    if comment and table.lower() in comment.lower():
        reference = rf"(?<![a-z0-9_]){re.escape(table)}(?:\.|\(|表的?){re.escape(key.column.name)}(?![a-z0-9_])"
        if re.search(reference, comment, re.IGNORECASE):
            yield Match(Rule.COMMENT, "strong", f"its comment names {table}.{key.column.name}")


def _by_same_name(child: Names, field: Field, parent: Names, key: Field) -> Iterator[Match]:
    for ours in field.readings:
        for theirs in key.readings:
            if not theirs.stem or "".join(theirs.stem) in GENERIC or bool(ours.marker) != bool(theirs.marker):
                continue
            if child is not parent and same(ours.stem, theirs.stem):
                own = key in parent.own_keys
                if not own and not parent.leads(key):
                    yield Match(Rule.SAME_NAME, "weak", "the names agree, but it is not that table's own key")
                elif not own and parent.is_unique_by_chance(key):
                    yield Match(Rule.SAME_NAME, "weak", "the names agree, but a few rows may be unique by chance")
                elif not own and field.words == key.words and _is_subtype(child, parent, theirs):
                    yield Match(Rule.SUBTYPE, "strong", f"the names agree, and its table extends {parent.table.name}")
                else:
                    sure = ours.marker == theirs.marker and (ours.marker or field.column.kind == "text")
                    yield Match(Rule.SAME_NAME, "strong" if sure else "fair", "the two keys have one name", own)
            elif ours.marker and parent.leads(key) and (size := _ending(ours.stem, theirs.stem)):
                match = Match(Rule.ROLE, "strong", f"it is a role of {key.column.name}", size)
                yield _doubted(
                    match if key in parent.own_keys else match._replace(strength="fair"), child, field, ours, key
                )
            elif ours.marker and key in parent.own_keys and len(ours.stem) > 1 and abbreviates(theirs.stem, ours.stem):
                strength: Strength = "weak" if is_cut_short(theirs.stem, ours.stem) else "fair"
                yield Match(Rule.ABBREVIATION, strength, f"{key.column.name} abbreviates it")


def _is_subtype(child: Names, parent: Names, key: NameParse) -> bool:
    """`student_grade.person_id` belongs to `student.person_id` sooner than to `person`."""
    if "".join(key.stem) in "".join(parent.words):
        return False
    return "".join(child.words).startswith("".join(parent.words)) and child.words != parent.words


def _doubted(match: Match, child: Names, field: Field, reading: NameParse, key: Field) -> Match:
    """Lowers a match that is known to mislead."""
    stem, counts = reading.stem, field.column.kind != "text"
    if match.rule == Rule.ROLE and any("".join(stem[:size]) in words.FOREIGN for size in (1, 2, 3)):
        return match._replace(strength="weak", why="it names an id from another system")
    if match.rule == Rule.SELF and any(each.words == (*stem, "type") for each in child.fields.values()):
        return match._replace(strength="weak", why="another column says which table it points at")
    if counts and reading.marker == "number" and all(each.marker != "number" for each in key.readings):
        return match._replace(strength="weak", why="it may be a count or a position")
    if counts and match.strength == "strong" and field.words[-1:] in (("no",), ("nr",), ("code",)):
        # `line_no` is seldom a `lines.id`.
        return match if any(each.marker == reading.marker for each in key.readings) else match._replace(strength="fair")
    if counts and not reading.marker and match.rule not in (Rule.SELF, Rule.PERSON) and match.strength != "weak":
        plural = field.column.name.lower().endswith("s") and not field.words[-1].endswith("s")
        doubtful = plural or field.is_measure or match.rule not in (Rule.TABLE_NAME, Rule.ROLE)
        return match._replace(strength="weak" if doubtful else "fair")
    return match


def _are_homonyms(field: Field, key: Field) -> bool:
    """`gdh` is 工单号 in one table and 管道号 in another."""
    ours, theirs = words_of(label_of(field.column.comment)), words_of(label_of(key.column.comment))
    if not (is_chinese("".join(ours)) and is_chinese("".join(theirs))) or ours[:2] == theirs[:2]:
        return False
    return in_pinyin(ours[:2])[1] == in_pinyin(theirs[:2])[1]


def _ending(long: Words, short: Words) -> int:
    """The length of `short` if `long` ends with it, at the start of a word or, in a name with no breaks, anywhere."""
    whole, end = "".join(long), "".join(short)
    if len(end) < 2 or whole == end:
        return 0
    at_a_word = any(same(long[start:], short) for start in range(1, len(long)))
    return len(end) if at_a_word or (len(long) == 1 and len(end) > 4 and whole.endswith(end)) else 0


def _resembles(reading: NameParse, entity: Words) -> bool:
    """`ship_via` and `shipper`, `user_created_id` and `user`."""
    stem = reading.stem
    if reading.marker is None and stem[-1] not in words.PREPOSITIONS:
        return False
    return any(len(word) > 3 and word not in GENERIC and entity[-1].startswith(word) for word in stem)


def _spellings(words: Words) -> set[str]:
    glued = "".join(words)
    return {glued, *(in_pinyin(words) if is_chinese(glued) else ())} - {""}


def _clues(words: Words) -> set[str]:
    """Whatever two names have in common if one ends the other, abbreviates it or resembles it."""
    glued = "".join(words)
    endings = (spelling for start in range(len(words)) for spelling in _spellings(words[start:]))
    initials = "".join(word[0] for word in words)
    return {f"{initials}.", f"{glued}.", f"*{glued[-5:]}", f"{words[-1][:4]}*", *endings}


def _is_role(stem: Words) -> bool:
    return stem[-1] in words.ROLES or stem[-1] == "by"
