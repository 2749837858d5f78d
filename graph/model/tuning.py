"""What `evolve` may learn about one repo, and the changes that lead from one version to the next.

A candidate can do only what is written here. No field reaches the scorer, the tasks, the gate or anyone's access.
`evolve` proposes only `Reweigh` and `LearnPhrasings`. Stored rounds and tunings may hold the other kinds.
"""

from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from graph.model.base import Request
from graph.model.parts import Name, Phrasing
from graph.text.hashing import digest

Level = Literal["content", "schema", "tool", "strategy"]
MOST_ENTRIES = 1000
MASKS = "MASKS"
_MOST_LISTED = 12

Path = Annotated[str, Field(min_length=1, max_length=1500)]
Strength = Annotated[float, Field(gt=0, le=10, description="What it adds to a file's score.")]
Shifts = dict[Annotated[str, Field(pattern="^[a-z_]{1,40}$")], Annotated[float, Field(ge=-10, le=10)]]


class Frozen(Request):
    model_config = ConfigDict(frozen=True)


class Alias(Frozen):
    """A word by which reports' titles mean a file."""

    word: Name
    path: Path
    strength: Strength
    unless: tuple[Name, ...] = Field((), max_length=50, description="It does not hold for a title with one of these.")

    def __str__(self) -> str:
        return f'"{self.word}" means {self.path}' + (f" unless {' or '.join(self.unless)}" if self.unless else "")


class Mask(Frozen):
    """What looks like a bug of one file is often fixed in another."""

    shown: Path
    fixed: Path
    strength: Strength

    def __str__(self) -> str:
        return f"{self.shown} masks {self.fixed}"


class Strategy(Frozen):
    """How candidates are drawn from failures."""

    version: int = Field(1, ge=1)
    support: int = Field(2, ge=1, le=100, description="The tasks that an alias or a link must rest on.")
    conditions: bool = Field(False, description="An alias comes with the words under which it was wrong.")
    ridge: float = Field(1, gt=0, le=10_000, description="How hard a refit is pulled towards the parent's weights.")


class Tuning(Frozen):
    """The default changes nothing."""

    aliases: tuple[Alias, ...] = ()
    masks: tuple[Mask, ...] = ()
    shifts: Shifts = Field({}, description="What is added to each signal's weight in the sum for files.")
    demoted: tuple[Path, ...] = Field((), description="Files, and folders with their last slash.")
    symbols_per_file: int | None = Field(None, description="Only so many of its best symbols speak for a file.")
    strategy: Strategy = Strategy()

    @property
    def key(self) -> str:
        return digest(self.model_dump_json())

    @property
    def alters_ranking(self) -> bool:
        return self != Tuning(strategy=self.strategy)


class _Change(Frozen):
    level: ClassVar[Level]

    def model_post_init(self, _: object) -> None:
        # Records are stored without their unset fields, and could not be read again without this one.
        self.model_fields_set.add("kind")

    def applied(self, parent: Tuning) -> Tuning:
        return parent.model_copy(update=self._fields(parent))

    def _fields(self, parent: Tuning) -> dict[str, object]:
        raise NotImplementedError


class SetAliases(_Change):
    """One with the word and the path of an earlier alias replaces it, which is how that is narrowed."""

    level = "content"
    kind: Literal["aliases"] = "aliases"
    aliases: tuple[Alias, ...] = Field(min_length=1, max_length=MOST_ENTRIES)

    def _fields(self, parent: Tuning) -> dict[str, object]:
        return {"aliases": tuple({(each.word, each.path): each for each in (*parent.aliases, *self.aliases)}.values())}

    def __str__(self) -> str:
        return _listed(self.aliases)


class _Masking(_Change):
    masks: tuple[Mask, ...] = Field(min_length=1, max_length=MOST_ENTRIES)

    def _fields(self, parent: Tuning) -> dict[str, object]:
        return {"masks": tuple({(each.shown, each.fixed): each for each in (*parent.masks, *self.masks)}.values())}


class SetLinks(_Masking):
    level = "content"
    kind: Literal["links"] = "links"

    def __str__(self) -> str:
        return _listed(self.masks)


class AddVerb(_Masking):
    """A verb alone changes no answer, so it is judged with its first links."""

    level = "schema"
    kind: Literal["verb"] = "verb"

    def __str__(self) -> str:
        return f"the new verb {MASKS}, from a file to a file: {_listed(self.masks)}"


class Reweigh(_Change):
    level = "tool"
    kind: Literal["weights"] = "weights"
    shifts: Shifts = Field(min_length=1, max_length=MOST_ENTRIES)

    def _fields(self, parent: Tuning) -> dict[str, object]:
        names = sorted({*parent.shifts, *self.shifts})
        sums = {name: round(parent.shifts.get(name, 0) + self.shifts.get(name, 0), 3) for name in names}
        return {"shifts": {name: max(-10.0, min(float(each), 10.0)) for name, each in sums.items() if each}}

    def __str__(self) -> str:
        largest = sorted(self.shifts.items(), key=lambda each: -abs(each[1]))
        return "weights: " + _listed(f"{name} {shift:+.2f}" for name, shift in largest)


class Demote(_Change):
    level = "tool"
    kind: Literal["filter"] = "filter"
    paths: tuple[Path, ...] = Field(min_length=1, max_length=MOST_ENTRIES)

    def _fields(self, parent: Tuning) -> dict[str, object]:
        return {"demoted": tuple(sorted({*parent.demoted, *self.paths}))}

    def __str__(self) -> str:
        return f"ranked lower: {_listed(self.paths)}"


class SetBudget(_Change):
    level = "tool"
    kind: Literal["budget"] = "budget"
    symbols_per_file: int = Field(ge=1, le=1000)

    def _fields(self, parent: Tuning) -> dict[str, object]:
        return {"symbols_per_file": self.symbols_per_file}

    def __str__(self) -> str:
        return f"only a file's {self.symbols_per_file} best symbols speak for it"


class SetStrategy(_Change):
    level = "strategy"
    kind: Literal["strategy"] = "strategy"
    strategy: Strategy

    def _fields(self, parent: Tuning) -> dict[str, object]:
        return {"strategy": self.strategy}

    def __str__(self) -> str:
        return "strategy: " + ", ".join(f"{name} {value}" for name, value in self.strategy.model_dump().items())


class LearnPhrasings(_Change):
    """It changes statements, and leaves the tuning of `locate` as it is."""

    level = "content"
    kind: Literal["phrasings"] = "phrasings"
    phrasings: tuple[tuple[Name, Phrasing], ...] = Field(
        min_length=1, max_length=MOST_ENTRIES, description="Each with the id of its statement first."
    )

    def _fields(self, parent: Tuning) -> dict[str, object]:
        return {}

    def __str__(self) -> str:
        return _listed(f'{statement} is asked as "{text}"' for statement, text in self.phrasings)


Change = Annotated[
    Reweigh | LearnPhrasings | SetAliases | SetLinks | AddVerb | Demote | SetBudget | SetStrategy,
    Field(discriminator="kind"),
]


def _listed(entries: Iterable[object]) -> str:
    texts = list(map(str, entries))
    more = len(texts) - _MOST_LISTED
    return "; ".join(texts[:_MOST_LISTED]) + (f"; and {more:,} more" if more > 0 else "")
