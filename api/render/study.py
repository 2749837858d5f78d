"""The text form of `study`. What we ask of the model stands apart from the leads, which are marked as data."""

from collections import Counter
from collections.abc import Iterator
from shlex import join

from graph.model.study import CodeFacts, Lead, Passage, Study
from graph.text.marks import as_data
from graph.text.phrasing import counted
from graph.text.terminal import printable
from ingest.study.questions import QUESTIONS

OVER_HTTP = 'Post the same request again with "answers": [...] and "written_by": your name'
_REMINDER = (
    "As before, propose only what is true today, is not evident from the code and its comments, prevents a likely "
    'mistake, and is new. Otherwise answer "nothing".'
)


def study_text(study: Study, _: int = 0, *, how: str = OVER_HTTP) -> str:
    """`how` says how to send answers through the caller's interface."""
    return "\n".join(filter(None, [preface(study, how), as_data(data) if (data := leads_text(study)) else ""]))


def preface(study: Study, how: str) -> str:
    """It holds no text of a lead. The instructions are left out for a caller who has already answered by them."""
    at = f" at {study.commit[:12]}" if study.commit else ""
    left = ", ".join(f"{count:,} {kind}" for kind, count in study.left.items())
    counts = (
        f"{counted(len(study.leads), 'lead')} below, {study.answered:,} answered"
        + f"; at most {left} left" * bool(left)
    )
    lines = [f"{study.repo}{at}, revision {study.revision}: {counts}"]
    fates = Counter(each.fate for each in study.receipts)
    if fates:
        stored = "; a preview, so nothing was stored" if study.previewed else ""
        lines.append(f"Your answers: {', '.join(f'{count} {fate}' for fate, count in fates.items())}{stored}")
        lines += ["Correct the refused ones and send them again, or answer nothing."] * bool(fates["refused"])
    if study.leads:
        lines += ["", _REMINDER if fates else study.instructions]
        lines += [f"For a {kind} lead: {QUESTIONS[kind]}" for kind in dict.fromkeys(x.kind for x in study.leads)]
        lines += [
            "",
            f"{how}. The reply has the next leads. Unless you were told how many to do, stop after "
            "twelve in a row with nothing. A later call goes on from there.",
        ]
    elif not study.left:
        lines.append("No lead is left here. Proposals await `lorebase review list`.")
    return printable("\n".join([*lines, *(f"note: {each}" for each in study.notes)]))


def leads_text(study: Study) -> str:
    told = (each for each in study.receipts if each.fate != "nothing")
    lines = [f"{x.lead}: {' '.join(filter(None, [x.fate, x.id]))}" + f": {x.reason}" * bool(x.reason) for x in told]
    return "\n\n".join(filter(None, [printable("\n".join(lines)), *map(lead_text, study.leads)]))


def lead_text(lead: Lead) -> str:
    lines = [f"=== {lead.id} (value {lead.value:.2f})" + f" {lead.title}" * (lead.kind not in ("fix", "revert"))]
    lines += [line for each in lead.passages for line in _passage(each)]
    lines += ["--- recorded already", *(f"- {each}" for each in lead.known)] if lead.known else []
    return printable("\n".join(lines))


def _passage(passage: Passage) -> Iterator[str]:
    if passage.diff and not passage.text:
        command = join(["git", "show", passage.diff.commit[:12], "--", *passage.diff.paths[:3]])
        yield f"--- {passage.title} is not at hand: {command}"
    else:
        # So that a ticket cannot pose as another passage or lead.
        lines = (f" {each}" if each.startswith(("===", "---")) else each for each in passage.text.split("\n"))
        yield from [f"--- {passage.title}", *lines]


def code_facts_text(answer: CodeFacts, _: int) -> str:
    lines = [f"{counted(len(answer.facts), 'fact')} at {answer.commit[:12]}, found by their shape; none is proposed"]
    for each in answer.facts:
        head = f"- {each.path}:{each.line} [{each.kind}] {each.about.partition('::')[2]}".rstrip()
        lines.append("\n    ".join([head, *each.text.split("\n")]))
    return printable("\n".join([*lines, *["there are more; name a path, or raise --limit"] * answer.has_more]))
