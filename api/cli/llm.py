"""`extract model` and `tell`: the endpoint, its limits, and what a run prints."""

import json
import math
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import typer

from api.checkout.lead_diffs import add_diffs
from api.checkout.place import checkout_marks
from api.client import Client
from api.render.governance import outcome_text
from api.render.study import lead_text
from graph.errors import BadInput
from graph.model.llm import Briefing
from graph.model.study import Lead, Study
from graph.text.spoken_secrets import redact_spoken
from graph.text.terminal import printable
from ingest.llm import run, telling
from ingest.llm.asking import Asker, Budget, Prices, ReplyCache, key_of
from ingest.llm.endpoint import Endpoint
from ingest.llm.questions import Question, fenced, schema_of
from ingest.study.questions import QUESTIONS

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
    def __init__(self, repo: str | None, *, sentence: str | None = None) -> None:
        self.post = Client.connect().post
        asked = {"repo": repo, "checkout": checkout_marks(Path()), "sentence": sentence}
        self.briefing = Briefing.model_validate_json(self.post("extract/briefing", asked))
        self.cache = ReplyCache(service=os.environ.get("LOREBASE_URL", ""), erasures=self.briefing.erasures)


def extract(
    access: Access,
    limits: Limits,
    choice: dict[str, object],
    *,
    repo: str | None,
    retry: bool,
    state: Literal["estimated", "previewed", "stored"],
    as_json: bool,
) -> None:
    """`choice` has the fields of `study` that choose leads. An estimate needs no endpoint."""
    budget = limits.budget()
    is_offline = state == "estimated" and not (access.url and access.model)
    endpoint, model = (None, access.model or "a model") if is_offline else access.open()
    session = Session(repo)
    repo = session.briefing.repo
    study = Study.model_validate_json(session.post("study", choice | {"repo": repo}))
    # Git may still hold what was erased, and only the service can recognise it.
    if not session.briefing.erasures:
        add_diffs(study, Path())
    questions = {each.id: _question(study, each, model) for each in study.leads}
    due = [each for each in questions.values() if not (endpoint and session.cache.get(key_of(endpoint.url, each)))]
    report = run.Report(
        repo=repo,
        revision=study.revision,
        model=model,
        state=state,
        leads=list(questions),
        left=sum(study.left.values()),
        estimate=run.estimate(due, budget, reply_tokens=limits.reply_tokens),
        spent=budget.spent,
        notes=study.notes,
    )

    def submit(answers: list[dict[str, Any]]) -> Study:
        body = {"repo": repo, "answers": answers, "written_by": model, "limit": 0, "preview": state == "previewed"}
        return Study.model_validate_json(session.post("study", body))

    error = None
    if endpoint and state != "estimated":
        _say(str(report.estimate))
        check = [] if access.unlisted else [model]
        asker = Asker(endpoint, session.cache, budget, reply_tokens=limits.reply_tokens, check=check, retry=retry)
        error = run.answer_leads(report, questions, asker, submit, _say)
    if not error or report.read or report.spent.calls:
        print(report.model_dump_json() if as_json else printable("\n".join(_report_lines(report))))
    if error:
        raise error
    if report.failed:
        raise typer.Exit(1)


def _question(study: Study, lead: Lead, model: str) -> Question:
    form = 'The user\'s message is one lead. Reply with one JSON object and nothing else: {"answers": [...]}'
    instructions = "\n".join([study.instructions, f"For this lead: {QUESTIONS[lead.kind]}", form])
    # A value falls as things are recorded, which must not outdate a cached reply.
    material = fenced([(f"{lead.id}: {lead.title}", lead_text(lead).partition("\n")[2])])
    return Question(model, instructions, material, schema_of(answers="object"))


def _report_lines(report: run.Report) -> Iterator[str]:
    leads = f"{len(report.leads):,} leads of {report.repo}"
    if report.state == "estimated":
        yield from [f"{report.model} would read {leads}; nothing was sent", *report.leads, str(report.estimate)]
    else:
        state = "preview only, nothing was stored" if report.state == "previewed" else f"revision {report.revision}"
        fates = "".join(f", {count:,} {fate}" for fate, count in Counter(x.fate for x in report.entries).items())
        yield f"{report.model} read {report.read:,} of {leads}{fates} ({state})"
        yield from (f"- {each.id} {each.text}" for each in report.entries if each.fate == "proposed")
        yield f"spent: {report.spent}; {report.cached_calls:,} replies came from the cache"
    yield from [f"up to {report.left:,} more leads are left; run it again, or raise --limit"] * bool(report.left)
    yield from (f"failed {each.path}: {each.reason}" for each in report.failed)
    if report.stopped_by:
        yield f"stopped: {report.stopped_by}; {'run it again to go on' if report.spent.calls else 'no call was made'}"
    yield from (f"note: {note}" for note in report.notes)


def preview_sentence(
    sentence: str,
    access: Access,
    limits: Limits,
    *,
    repo: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    if not 0 < len(sentence.strip()) <= _MOST_SENTENCE_CHARS:
        raise BadInput(f"a sentence has 1 to {_MOST_SENTENCE_CHARS:,} characters; `lorebase ingest` reads documents")
    sentence, budget, (endpoint, model) = redact_spoken(sentence.strip()), limits.budget(), access.open()
    session = Session(repo, sentence=sentence)
    check = [] if access.unlisted else [model]
    asker = Asker(endpoint, session.cache, budget, reply_tokens=limits.reply_tokens, check=check, retry=True)
    proposal, preview = telling.tell(sentence, session.briefing, model, asker, session.post)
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


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)
