"""The text form of task runs and of their report."""

from collections.abc import Iterable, Iterator, Sequence

from graph.model.runs import TRAILER, Attribution, Run, RunLine, RunReport, Runs, Suggestion
from graph.query.paging import beyond_limit
from graph.query.statement_text import one_line
from graph.text.phrasing import some
from graph.text.terminal import printable

_MOST_READS = 20
_FIGURES = ("recalled", "applied", "helped", "harmed", "dismissed", "unexplained")
_SAYS = {"record": "by the record", "agent": "as the agent {} says", "person": "as {} says"}


def opened_text(run: Run, _: int) -> str:
    lines = [f"{run.id} is {run.result} in {run.repo}" + (f", for {run.ticket}" if run.ticket else "")]
    lines += [f"Give reads --run {run.id}. A merged commit that ends in `{TRAILER}: {run.id}` closes it."]
    return printable("\n".join(lines))


def noted_text(run: Run, _: int) -> str:
    """Short, since whoever adds to a run knows the rest."""
    lines = [f"{run.id} {run.result}: {one_line(run.basis, 400)}", *_unexplained(run), *_causes(run), *_notes(run)]
    return printable("\n".join(lines))


def run_text(run: Run, _: int) -> str:
    lines = [_line(run), f"  {one_line(run.basis, 400)}"]
    lines += [f"  summary: {one_line(run.summary, 600)}"] if run.summary else []
    lines += _section("Acceptance", [f"[{_words(each.state)}] {one_line(each.text)}" for each in run.acceptance])
    lines += _section("Reads", list(_reads(run)))
    uses = [f"{each.id} changed {each.changed}{', and harmed' * each.harmed}: {each.note}" for each in run.uses]
    lines += _section("Uses", [*(one_line(each, 600) for each in uses), *_unexplained(run)])
    lines += _section("Steps", [f"{number}. {one_line(each)}" for number, each in enumerate(run.steps, 1)])
    lines += _section("Evidence", list(_evidence(run)))
    lines += _section("Causes", _causes(run))
    return printable("\n".join([*lines, *_notes(run)]))


def runs_text(answer: Runs, _: int) -> str:
    lines = [*map(_line, answer.runs), *(["there are more; raise --limit"] if answer.has_more else [])]
    return printable("\n".join(lines)) or "There is no such run."


def run_report_text(report: RunReport, _: int) -> str:
    lines = [f"runs: {_counts(report.results.items()) or 'none'}; revision {report.revision}"]
    if causes := _counts([*report.causes.items(), ("unattributed", report.unattributed)]):
        lines.append(f"causes: {causes}")
    rows = [
        " ".join(f"{getattr(each, name):>{len(name)}}" for name in _FIGURES)
        + f"  {each.id} [{each.kind}{f', {each.status}' * (each.status != 'active')}] {one_line(each.text, 80)}"
        for each in report.statements
    ]
    lines += _section("Statements, in runs", rows and [" ".join(_FIGURES), *rows])
    lines += _section("Read but not applied", [line for each in report.unapplied for line in _suggestion(each)])
    idle = [each for each in report.kinds if each.kind in report.unconsumed]
    kinds = [f"{each.kind}: {each.stored:,} stored, {each.recalled:,} recalled" for each in idle]
    lines += _section("Kinds that no run applied", kinds)
    lines += _section("Candidate skills", [line for each in report.skills for line in _suggestion(each)])
    return printable("\n".join([*lines, *beyond_limit(report.left_out), *(f"note: {each}" for each in report.notes)]))


def _line(run: RunLine) -> str:
    place = ", ".join(filter(None, [run.ticket or run.repo, run.author, run.opened.date().isoformat()]))
    return f"{run.id} [{run.result}] {one_line(run.goal)} ({place})"


def _reads(run: Run) -> Iterator[str]:
    yield from [f"{len(run.reads) - _MOST_READS:,} earlier ones are in --json"] if run.reads[_MOST_READS:] else []
    for read in run.reads[-_MOST_READS:]:
        shown = "refused" if read.refused else some([each.id for each in read.items]) or "nothing"
        yield f"{read.command} {one_line(read.text or '', 60)}".rstrip() + f" -> {shown}"


def _unexplained(run: Run) -> list[str]:
    spoken_of = {each.id for each in run.uses}
    silent = [each for each in run.recalled if each.startswith(("claim-", "concept-")) and each not in spoken_of]
    return [f"recalled, and not said to apply or not: {some(silent)}"] if silent else []


def _evidence(run: Run) -> Iterator[str]:
    for each in run.tests:
        source = "the run's own reports" if each.source == "run" else "ingested reports"
        failed = f"; failed: {some(each.failed)}" if each.failed else ""
        yield one_line(f"{source} at {each.commit[:12]}: {each.passed:,} passed{failed}", 1000)
    if fix := run.fix:
        commits = some([each[:12] for each in fix.commits])
        yield f"fix {commits} ({'; '.join(filter(None, [fix.ground, fix.lapsed]))}): {some(fix.files)}"
    for search in run.searches:
        place = f"had a file of the fix in place {search.rank}" if search.rank else "missed the fix's files"
        yield f"locate {one_line(search.text, 60)} {place}"


def _causes(run: Run) -> list[str]:
    if run.result == "failed" and not run.attributions:
        return ["the record does not decide the cause; state it with `lorebase run attribute`"]
    return [line for each in run.attributions for line in _attribution(each)]


def _attribution(found: Attribution) -> Iterator[str]:
    about = f" ({some(found.about)})" if found.about else ""
    yield f"{_words(found.cause)}{about}, {_SAYS[found.by].format(found.author)}: {one_line(found.reason, 600)}"
    yield from [f"  disputed: {found.disputed}"] if found.disputed else []
    yield from (f"  ruled out, {_words(each.cause)}: {one_line(each.reason, 300)}" for each in found.ruled_out)


def _suggestion(suggestion: Suggestion) -> Iterator[str]:
    failures = f", failed for it: {suggestion.failures:,}" if suggestion.failures else ""
    name = suggestion.of or suggestion.id
    yield f"{name} (runs: {len(suggestion.runs):,}{failures}) {one_line(suggestion.text, 400)}"
    if suggestion.state != "new":
        yield f"  its proposal is {suggestion.state}: lorebase review show {suggestion.id}"
    elif suggestion.operation:
        yield f"  {suggestion.advice}: lorebase run propose {name}"
    else:
        yield f"  {suggestion.advice}"


def _notes(run: Run) -> list[str]:
    return [f"note: {one_line(each, 600)}" for each in run.notes]


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", title, *(f"  {each}" for each in lines)] if lines else []


def _counts(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count:,} {_words(name)}" for name, count in counts if count)


def _words(name: str) -> str:
    return name.replace("_", " ")
