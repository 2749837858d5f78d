"""What every command that calls a model begins with: the endpoint, the caps, the prompts and the cache."""

import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from api.cli.checkout import checkout_marks
from api.cli.client import Client
from api.inputs import structured_file
from graph.errors import BadInput
from graph.wire.modelling import Briefing
from ingest.model.budget import Budget, Prices
from ingest.model.cache import ReplyCache
from ingest.model.endpoint import Endpoint
from ingest.model.library import Library


class Access(NamedTuple):
    url: str | None
    model: str | None
    timeout: float
    unlisted: bool

    def open(self) -> tuple[Endpoint, str]:
        if not self.url:
            raise BadInput(
                "name an OpenAI-compatible endpoint with --endpoint or LOREBASE_LLM_URL; there is no default"
            )
        if not self.model:
            raise BadInput("name the model with --model or LOREBASE_LLM_MODEL")
        key = os.environ.get("LOREBASE_LLM_KEY", "").strip() or None
        return Endpoint(self.url, key=key, timeout=self.timeout), self.model


class Limits(NamedTuple):
    max_tokens: int
    max_cost: float | None
    price_in: float | None
    price_out: float | None
    reply_tokens: int

    def budget(self) -> Budget:
        if not all(math.isfinite(each) for each in self if each is not None):
            raise BadInput("a price or a cap must be a number")
        if self.price_in is None or self.price_out is None:
            if self.price_in is not None or self.price_out is not None:
                raise BadInput("give both --price-in and --price-out")
            return Budget(self.max_tokens, self.max_cost)
        return Budget(self.max_tokens, self.max_cost, Prices(self.price_in, self.price_out))


class Session:
    def __init__(self, repo: str | None, prompts: Path | None, *, sentence: str | None = None) -> None:
        own = _prompt_files(prompts) if prompts else {}
        self.post = Client.connect().post
        asked = {"repo": repo, "checkout": checkout_marks(Path()), "sentence": sentence}
        self.briefing = Briefing.model_validate_json(self.post("extract/briefing", asked))
        self.library = Library.load(self.briefing, own)
        self.cache = ReplyCache(service=os.environ.get("LOREBASE_URL", ""), erasures=self.briefing.erasures)


def _prompt_files(folder: Path) -> dict[str, Callable[[], object]]:
    files = [each for each in folder.glob("*") if each.suffix.lower() in (".yaml", ".yml")]
    if not files:
        raise BadInput(f"{folder} is no folder with prompts such as code.yaml; see docs/models.md")
    return {f"{each.stem}.yaml": partial(structured_file, str(each)) for each in files}
