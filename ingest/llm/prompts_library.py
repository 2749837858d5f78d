"""The prompts and their components: the built-in files, a team's own, and the reviewed lessons about modelling."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Annotated, Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, Field, ValidationError, field_validator

from graph.errors import BadInput
from graph.model.base import Request
from graph.model.llm import AnchorKind, Briefing
from graph.model.ontology import Ontology
from graph.model.parts import Describes
from ingest.llm.shapes import PROPOSABLE, fault_of

KINDS: tuple[AnchorKind, ...] = get_args(AnchorKind)
_BUILT_IN = Path(__file__).with_name("prompts")
_ALL = "all"
_PLACEHOLDERS = {"frame": ("task", "lessons"), "review": ("angle",), "sentence": ()}
M = TypeVar("M", bound=BaseModel)


class Prompt(Request):
    version: int = Field(ge=1)
    text: str


class SourcePrompt(Prompt):
    describes: Describes
    proposes: list[str] = Field(min_length=1)

    @field_validator("proposes")
    @classmethod
    def _known(cls, names: list[str]) -> list[str]:
        if unknown := [each for each in names if each not in PROPOSABLE]:
            raise ValueError(f"a model cannot propose {unknown[0]}; choose from {', '.join(PROPOSABLE)}")
        return names


class Frame(Prompt):
    send_back: str


class ReviewPrompt(Prompt):
    angles: list[str] = Field(min_length=1)


class Component(Prompt):
    sources: list[AnchorKind] = Field(default=list(KINDS))
    enabled: bool = True


class Components(Request):
    components: dict[Annotated[str, Field(pattern=r"^[\w-]{1,60}$")], Component]


@dataclass(frozen=True)
class Library:
    sources: dict[AnchorKind, SourcePrompt]
    frame: Frame
    review: ReviewPrompt
    sentence: Frame
    components: dict[str, Component]
    ontology: Ontology

    @classmethod
    def load(cls, briefing: Briefing, own: Mapping[str, Callable[[], object]]) -> "Library":
        """`own` reads a team's files, by name. Each replaces the built-in one, but components are added."""
        names = {each.name for each in _BUILT_IN.glob("*.yaml")}
        if unknown := sorted(own.keys() - names):
            raise BadInput(f"{unknown[0]} is the name of no prompt; there are {', '.join(sorted(names))}")

        def read(name: str, kind: type[M], files: Mapping[str, Callable[[], object]] = own) -> M:
            file = f"{name}.yaml"
            content = files[file]() if file in files else yaml.safe_load((_BUILT_IN / file).read_text("utf-8"))
            try:
                return kind.model_validate(content)
            except ValidationError as error:
                raise BadInput(f"the prompt {file} is not valid: {fault_of(error)}") from None

        components = read("components", Components, {}).components | read("components", Components).components
        components |= {name: Component(version=1, text=text) for name, text in briefing.lessons.items()}
        sources = {kind: read(kind, SourcePrompt) for kind in KINDS}
        frames = read("frame", Frame), read("review", ReviewPrompt), read("sentence", Frame)
        for prompt, (name, needed) in zip(frames, _PLACEHOLDERS.items(), strict=True):
            if missing := [each for each in needed if each not in Template(prompt.text).get_identifiers()]:
                raise BadInput(f"the prompt {name}.yaml lacks ${missing[0]}")
        return cls(sources, *frames, components, briefing.ontology)

    def switch(self, *, on: Collection[str], off: Collection[str]) -> None:
        """A name outranks `all`."""
        if unknown := sorted({*on, *off} - {_ALL, *self.components}):
            raise BadInput(f"there is no component {unknown[0]!r}; choose from {', '.join([_ALL, *self.components])}")
        if both := sorted({*on} & {*off}):
            raise BadInput(f"{both[0]} cannot be switched both on and off")
        for name, component in self.components.items():
            deciding = next((each for each in (name, _ALL) if each in on or each in off), None)
            component.enabled = deciding in on if deciding else component.enabled

    def lessons_for(self, kind: AnchorKind) -> str:
        texts = (each.text for each in self.components.values() if each.enabled and kind in each.sources)
        return "\n".join(f"- {self.filled(each)}" for each in texts)

    def filled(self, text: str, **values: Any) -> str:
        starts = {"concept", *self.ontology.concept_kinds}
        joining = {name: verb for name, verb in self.ontology.verbs.items() if starts & {*verb.sources}}
        verbs = (f"{name} ({'/'.join(v.sources)} to {'/'.join(v.targets)})" for name, v in joining.items())
        kinds = {name: ", ".join(getattr(self.ontology, name)) for name in ("concept_kinds", "claim_kinds")}
        return Template(text).safe_substitute(verbs=", ".join(verbs), **kinds, **values).strip()
