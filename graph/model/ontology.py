"""The kinds and verbs that a write may use."""

from collections.abc import Collection
from difflib import SequenceMatcher, get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import ConfigDict, Field

from graph.errors import BadInput
from graph.model.base import Request

CODE_KINDS = ("file", "function", "class", "field", "test")
Kind = Annotated[str, Field(pattern=r"^[^\W\d_][\w-]{0,39}$")]
VerbName = Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_]{1,39}$")]


class Verb(Request):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    sources: list[Kind] = Field(alias="from", min_length=1)
    targets: list[Kind] = Field(alias="to", min_length=1)
    single: bool = False
    synonyms: list[str] = []


class Ontology(Request):
    concept_kinds: dict[Kind, str] = {}
    claim_kinds: dict[Kind, str] = {}
    verbs: dict[VerbName, Verb] = {}
    name_suffixes: list[Annotated[str, Field(min_length=1)]] = []

    def extended(self, extension: "Ontology") -> "Ontology":
        return Ontology(
            concept_kinds=self.concept_kinds | extension.concept_kinds,
            claim_kinds=self.claim_kinds | extension.claim_kinds,
            verbs=self.verbs | extension.verbs,
            name_suffixes=[*self.name_suffixes, *extension.name_suffixes],
        )

    def groups(self) -> dict[str, Collection[str]]:
        return {"concept": self.concept_kinds, "claim": self.claim_kinds, "code": CODE_KINDS}

    def check_kind(self, group: str, kind: str) -> None:
        if kind not in (kinds := self.groups()[group]):
            nearest = get_close_matches(kind.lower(), kinds, 1, 0)[0]
            raise BadInput(
                f"the ontology has no {group} kind {kind!r}; the nearest is {nearest}, of {', '.join(kinds)}"
            )

    def check_verb(self, verb: str, source: str, target: str) -> None:
        """`source` and `target` are the kinds of the ends."""
        fitting = [name for name, each in self.verbs.items() if self._joins(each, source, target)]
        if verb in fitting:
            return
        if known := self.verbs.get(verb):
            fault = f"{verb} joins {'/'.join(known.sources)} to {'/'.join(known.targets)}, not {source} to {target}"
        else:
            fault = f"the ontology has no verb {verb}"
        if not fitting:
            raise BadInput(f"{fault}; no verb joins {source} to {target}, so add one with `lorebase ontology apply`")
        nearest = max(fitting, key=lambda name: self._likeness(verb, name))
        raise BadInput(f"{fault}; the nearest allowed verb is {nearest}")

    def _joins(self, verb: Verb, source: str, target: str) -> bool:
        groups = self.groups()
        return all(
            any(kind in groups.get(allowed, (allowed,)) for allowed in ends)
            for kind, ends in ((source, verb.sources), (target, verb.targets))
        )

    def _likeness(self, asked: str, name: str) -> float:
        spellings = (verb_name(each) for each in (name, *self.verbs[name].synonyms))
        return max(SequenceMatcher(None, asked, spelling).ratio() for spelling in spellings)


def verb_name(written: str) -> str:
    """`part of` and `part-of` are PART_OF."""
    return "_".join(written.replace("-", " ").upper().split())


@cache
def base_ontology() -> Ontology:
    return Ontology.model_validate(yaml.safe_load(Path(__file__).with_name("base.yaml").read_text(encoding="utf-8")))
