"""SQL that makes two key columns comparable, even where one says `WO-0042` and the other `42`."""

import re
from collections import Counter
from typing import NamedTuple

from graph.model.data import Column, Rewrite
from ingest.data.database import literal, quoted

_NUMBERED = re.compile(r"(\D{0,12}?)(\d+)")
_MAX_PREFIXES = 5


class Spelling(NamedTuple):
    """How one column writes its ids, as far as a sample shows."""

    column: Column
    prefixes: tuple[str, ...] = ()
    numbered: bool = True
    padded: bool = False

    @property
    def letters(self) -> str:
        return _letters(self.prefixes[0]) if self.prefixes else ""

    def sql(self, value: str, *, as_number: bool) -> str:
        if self.column.kind == "decimal":
            whole = f"cast(cast({value} as bigint) as text)"
            is_whole = f"abs({value}) < 1e18 and {value} = round({value})"
            value = f"case when {is_whole} then {whole} else cast({value} as text) end"
        text = f"upper(trim(cast({value} as text)))"
        if not as_number:
            return f"nullif({text}, '')"
        cuts = (
            f"when substr({text}, 1, {len(each)}) = {literal(each)} then substr({text}, {len(each) + 1})"
            for each in self.prefixes
        )
        bare = f"case {' '.join(cuts)} else {text} end" if self.prefixes else text
        return f"case when {text} != '' then coalesce(nullif(ltrim({bare}, '0'), ''), '0') end"

    def __str__(self) -> str:
        if not is_text(self.column):
            return "a number"
        digits = "digits padded with zeros" if self.padded else "digits"
        return f"{' or '.join(self.prefixes)} and {digits}" if self.prefixes else f"text of {digits}"


class Respelling(NamedTuple):
    child: Spelling
    parent: Spelling
    as_number: bool

    def described(self) -> Rewrite:
        child, parent = (side.sql(quoted(side.column.name), as_number=self.as_number) for side in self[:2])
        description = f"the child has {self.child}, the parent {self.parent}"
        return Rewrite(
            description=description if self.as_number else "case and outer spaces are ignored",
            child_sql=child,
            parent_sql=parent,
            dropped=self.child.letters if self.as_number and not self.parent.letters else "",
        )


def is_text(column: Column) -> bool:
    return column.kind not in ("integer", "decimal")


def spelling_of(column: Column, sample: list[str]) -> Spelling:
    if not is_text(column):
        return Spelling(column)
    # SQLite's upper() knows only ASCII.
    tidy = {re.sub("[a-z]+", lambda letters: letters[0].upper(), each.strip(" ")) for each in sample}
    numbered = [found for each in sorted(tidy) if (found := _NUMBERED.fullmatch(each))]
    # A lone minus is a sign.
    prefixes = Counter(found[1] for found in numbered if found[1] not in ("", "-"))
    letters = _letters(prefixes.most_common(1)[0][0]) if prefixes else ""
    ours = [prefix for prefix, _ in prefixes.most_common() if _letters(prefix) == letters][:_MAX_PREFIXES]
    # A prefix that few values have may be part of somebody's name, or the mark of another kind of thing.
    common = sum(prefixes[each] for each in ours) > max(1, prefixes.total() // 2)
    return Spelling(
        column,
        prefixes=tuple(sorted(ours, key=lambda each: (-len(each), each))) if common else (),
        numbered=2 * len(numbered) >= len(tidy),
        padded=any(re.match(r"0\d", found[2]) for found in numbered),
    )


def respelling(child: Spelling, parent: Spelling) -> Respelling:
    """`PO-0042` is not `WO-0042`: prefixes are dropped only if they agree, or if one side has none."""
    agree = not child.letters or not parent.letters or child.letters == parent.letters
    return Respelling(child, parent, as_number=child.numbered and parent.numbered and agree)


def _letters(prefix: str) -> str:
    return re.sub(r"[\W_]", "", prefix)
