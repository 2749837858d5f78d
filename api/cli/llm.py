"""`extract model` and `tell`: the endpoint, its limits and prompts, and what a run prints."""

import json
import math
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import typer

from api.checkout.place import checkout_marks
from api.client import Client
from api.inputs import structured_file
from api.render.governance import outcome_text
from graph.errors import BadInput, LorebaseError
from graph.model.joins import Joins
from graph.model.llm import Anchors, Briefing, Receipts
from graph.text.spoken_secrets import redact_spoken
from graph.text.terminal import printable
from ingest.llm import run, telling
from ingest.llm.asking import Asker, Budget, Prices, ReplyCache, key_of
from ingest.llm.endpoint import Endpoint
from ingest.llm.prompts_library import KINDS, Library
from ingest.llm.questions import Question, Wording
from ingest.llm.report import Planned, Report, report_text

_MOST_SENTENCE_CHARS = 4000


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


class Choice(NamedTuple):
    sources: list[str]
    only: list[str]
    limit: int
    again: bool
    retry: bool
    per_anchor: int
    reviews: int
    reviewers: list[str]
    on: list[str]
    off: list[str]


def extract(
    access: Access,
    limits: Limits,
    choice: Choice,
    *,
    repo: str | None,
    prompts: Path | None,
    data: list[str],
    state: Literal["estimated", "previewed", "stored"],
    as_json: bool,
) -> None:
    """An estimate needs no endpoint."""
    sources = {name.strip() for each in choice.sources for name in each.replace("ticket", "fix").split(",")}
    if unknown := sorted(sources - {*KINDS}):
        raise BadInput(f"there is no source {unknown[0]!r}; choose from {', '.join(KINDS)}")
    if data and state == "previewed":
        raise BadInput("--data stores its verdicts, so it cannot go with --preview")
    if data:
        _check_data(data)
    budget = limits.budget()
    is_offline = state == "estimated" and not (access.url and access.model)
    endpoint, model = (None, access.model or "a model") if is_offline else access.open()
    session = Session(repo, prompts)
    library, repo = session.library, session.briefing.repo
    library.switch(on=choice.on, off=choice.off)
    wording = Wording(library, model=model, reviewers=choice.reviewers, reviews=choice.reviews, most=choice.per_anchor)
    kinds = [each for each in KINDS if each in sources or not sources]
    asked = {"repo": repo, "only": choice.only, "limit": choice.limit, "again": choice.again}
    recipes = {each: wording.recipe(each) for each in kinds}
    found = Anchors.model_validate_json(session.post("extract/anchors", asked | {"recipes": recipes}))

    def is_cached(question: Question) -> bool:
        return endpoint is not None and session.cache.get(key_of(endpoint.url, question)) is not None

    report = Report(
        repo=repo,
        revision=session.briefing.revision,
        model=model,
        state=state,
        prompts={each: library.sources[each].version for each in kinds},
        components=[name for name, each in library.components.items() if each.enabled and {*kinds} & {*each.sources}],
        anchors=[Planned(id=each.id, kind=each.kind, risks=each.risks) for each in found.anchors],
        estimate=run.estimate(found.anchors, wording, budget, reply_tokens=limits.reply_tokens, has=is_cached),
        spent=budget.spent,
        **found.model_dump(exclude={"anchors"}),
    )
    error = None
    if endpoint and state != "estimated":
        _say(str(report.estimate))
        if state == "stored":
            swept = Receipts.model_validate_json(session.post("extract/sweep", {"repo": repo}))
            report.ended, report.revision = swept.ended, swept.revision
        check = [] if access.unlisted else [model, *choice.reviewers]
        asker = Asker(
            endpoint, session.cache, budget, reply_tokens=limits.reply_tokens, check=check, retry=choice.retry
        )
        error = run.read_anchors(report, found.anchors, wording, asker, session.post, _say)
        error = error or _measure(report, data, session)
    if not error or report.read or report.spent.calls:
        print(report.model_dump_json() if as_json else report_text(report))
    if error:
        raise error
    if report.failed:
        raise typer.Exit(1)


def preview_sentence(
    sentence: str,
    access: Access,
    limits: Limits,
    *,
    repo: str | None,
    prompts: Path | None,
    out: Path | None,
    as_json: bool,
) -> None:
    if not 0 < len(sentence.strip()) <= _MOST_SENTENCE_CHARS:
        raise BadInput(f"a sentence has 1 to {_MOST_SENTENCE_CHARS:,} characters; `lorebase ingest` reads documents")
    sentence, budget, (endpoint, model) = redact_spoken(sentence.strip()), limits.budget(), access.open()
    session = Session(repo, prompts, sentence=sentence)
    check = [] if access.unlisted else [model]
    asker = Asker(endpoint, session.cache, budget, reply_tokens=limits.reply_tokens, check=check, retry=True)
    proposal, preview = telling.tell(sentence, session.briefing, session.library, model, asker, session.post)
    preview.notes += asker.notes()
    if out:
        try:
            out.write_text(json.dumps(proposal, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            raise BadInput(f"cannot write {out}: {error.strerror}") from error
    if as_json:
        parts = {"proposal": proposal, "preview": preview.model_dump(mode="json"), "spent": budget.spent.model_dump()}
        print(json.dumps(parts, ensure_ascii=False))
        return
    operations = [json.dumps(each, ensure_ascii=False) for each in proposal["operations"]]
    then = (
        f"lorebase propose {out}"
        if out
        else "run this again with --out FILE, which is free, and `lorebase propose FILE`"
    )
    lines = [*operations, outcome_text(preview, 0), f"spent: {budget.spent}", f"to propose it: {then}"]
    print(printable("\n".join(lines)))


def _check_data(locations: list[str]) -> None:
    """Fails on a database that cannot be opened, before any model call is paid for."""
    from ingest.data.sources import connect

    with connect(*locations):
        pass


def _measure(report: Report, locations: list[str], session: Session) -> LorebaseError | None:
    """Tests the joins that the model proposed against real data."""
    joins = [each for each in report.entries if each.join and each.fate == "proposed"]
    if not locations:
        report.notes += ["no data has tested the proposed joins; run `lorebase ingest DATABASE`"] * bool(joins)
        return None
    from api.cli.measurements import ingest_data

    try:
        measured = ingest_data(locations, repo=report.repo)
    except LorebaseError as error:
        return error
    report.revision = measured.revision
    report.notes += [*measured.notes, *(f"not measured: {each.path}: {each.reason}" for each in measured.skipped)]
    run.add_verdicts(report, Joins.model_validate_json(session.post("joins", {"repo": report.repo})))
    return None


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)
