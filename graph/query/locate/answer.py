"""`locate`: the files and symbols where a bug is likely to be, each with its reasons and lines."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from graph.errors import NotFound
from graph.model.ids import repo_of
from graph.model.reads import FileHit, Line, Located, LocateRequest, SymbolHit
from graph.model.tuning import Tuning
from graph.query.boilerplate import read_report
from graph.query.bug_report import Report
from graph.query.context import ReadContext
from graph.query.excerpts import best_lines, numbered
from graph.query.lessons.finding import lessons_for, similar_incidents
from graph.query.locate.gather import Features, gather
from graph.query.locate.learned import LEARNED, adjusted, title_terms, tuning_id, tuning_of
from graph.query.locate.mentions import NAMED
from graph.query.locate.scoring import (
    LAYER_OF,
    OF_SYMBOLS,
    PRIORS,
    Layer,
    Scored,
    Table,
    Weights,
    default_weights,
    score,
)
from graph.snapshot.documents import Document
from graph.text.phrasing import counted

_MOST_REASONS = 3
_WORTH_SAYING = 0.08
_LEAST_COVERED = 0.25
_LEAST_TELLING = 0.4
_MOST_PLACES = 5
_DIRECT = ("named_path", "named_module", *NAMED, "traceback", "linked_line", "quoted_message")


class Gain(NamedTuple):
    signal: str
    document: Document
    amount: float
    reason: str | None = None  # of what was learned; the clues have all others


class Ranked(NamedTuple):
    document: Document
    score: float
    gains: list[Gain]
    features: Features
    best_symbol: Document | None = None  # of a file


class Ranking(NamedTuple):
    files: list[Ranked]
    symbols: list[Ranked]


def locate(context: ReadContext, request: LocateRequest) -> Located:
    if not context.corpora:
        raise NotFound("; ".join([*context.notes, "there is no indexed code to search; run: lorebase index PATH"]))
    report = read_report(context, request.text)
    gathered = gather(context, report, vectors=request.vectors, limit=request.limit)
    names = {step.timeline: repo for repo, step in context.view.focused_steps.items()}
    ranked = [names[each.clues.corpus.timeline] for each in gathered.features]
    tunings = {repo: tuning_of(context.knowledge, repo) for repo in ranked}
    if others := len(names) - len(ranked):
        passed_over = f"{counted(others, 'other repo')} matched the report less; name a repo to search it"
        context.notes.append(f"ranked only in {', '.join(ranked)}, since {passed_over}")
    repos = list(zip(gathered.features, tunings.values(), strict=True))
    ranking = rank(repos, default_weights(), title_terms(report), request.limit)
    context.notes += [
        f"ranked with what `evolve` learned; see `lorebase history {tuning_id(repo)}`"
        for repo, tuning in tunings.items()
        if tuning.alters_ranking
    ]
    files = [_file_hit(hit, report) for hit in ranking.files]
    symbols = [_symbol_hit(hit, report) for hit in ranking.symbols]
    _note_weakness(context, report, ranking.files)
    _note_shared_message(context, gathered.features)
    incidents = similar_incidents(context, report, gathered.similar, request.limit)
    lessons = lessons_for(context, request, resembled=gathered.lessons, places=[symbols, files], incidents=incidents)
    return context.complete(Located(files=files, symbols=symbols, incidents=incidents, lessons=lessons))


def rank(repos: Sequence[tuple[Features, Tuning]], weights: Weights, terms: Set[str], limit: int) -> Ranking:
    """`terms` are those of the report's title."""
    rankings = [_rank(features, weights, tuning, terms, limit) for features, tuning in repos]
    files, symbols = (
        sorted((hit for each in rankings for hit in each[side]), key=lambda hit: (-hit.score, hit.document.id))[:limit]
        for side in (0, 1)
    )
    return Ranking(files, symbols)


def _rank(features: Features, usual: Weights, tuning: Tuning, terms: Set[str], limit: int) -> Ranking:
    tables, scored = features.tables, score(features.tables, usual)
    tuned, weights, reasons = adjusted(tables, usual, tuning, [each.path for each in features.files], terms)
    if tuning.alters_ranking:
        scored = _on_scale_of(scored, score(tuned, weights))
    best_of_file = {int(tables.file_of_symbol[row]): row for row in reversed(scored.symbol_order)}
    inherited = {name: each * weights["files"][OF_SYMBOLS] for name, each in weights["evidence"].items()}
    own = {name: max(weights["symbols"].get(name, 0), inherited.get(name, 0)) for name in LAYER_OF}
    ranking = Ranking([], [])
    for row in scored.file_order[:limit]:
        file, best = features.files[row], best_of_file.get(row)
        gains = list(_gains(tables.files, row, file, weights["files"]))
        if row in reasons:
            gains.append(Gain(LEARNED, file, float(tuned.files.columns[LEARNED][row]), reasons[row]))
        symbol = None if best is None else features.symbols[best]
        if symbol and best is not None:
            gains += _gains(tables.symbols, best, symbol, inherited)
        ranking.files.append(
            Ranked(file, float(scored.files[row]), gains, features, symbol if symbol != file else None)
        )
    for row in [row for row in scored.symbol_order if features.symbols[row].qualname][:limit]:
        symbol = features.symbols[row]
        gains = list(_gains(tables.symbols, row, symbol, own))
        ranking.symbols.append(Ranked(symbol, float(scored.symbols[row]), gains, features))
    return ranking


def _on_scale_of(usual: Scored, tuned: Scored) -> Scored:
    """Shifts tuned scores to the usual top score, so that a tuning cannot lift one repo's hits over another's."""
    if tuned.file_order and usual.file_order:
        tuned = tuned._replace(
            files=tuned.files + (usual.files[usual.file_order[0]] - tuned.files[tuned.file_order[0]])
        )
    if tuned.symbol_order and usual.symbol_order:
        lift = usual.symbols[usual.symbol_order[0]] - tuned.symbols[tuned.symbol_order[0]]
        tuned = tuned._replace(symbols=tuned.symbols + lift)
    return tuned


def _gains(table: Table, row: int, document: Document, weights: Mapping[str, float]) -> Iterator[Gain]:
    for signal, weight in weights.items():
        if signal in table.columns and signal not in PRIORS and (amount := weight * table.columns[signal][row]) > 0:
            yield Gain(signal, document, float(amount))


def _file_hit(hit: Ranked, report: Report) -> FileHit:
    file = hit.document
    reasons = _reasons(hit, report) + ([f"not read: {file.skip}"] if file.skip else [])
    return FileHit(
        id=file.id,
        repo=repo_of(file.id),
        path=file.path,
        score=round(hit.score, 4),
        reasons=reasons,
        excerpt=_excerpt(hit, report, hit.best_symbol, count=1),
    )


def _symbol_hit(hit: Ranked, report: Report) -> SymbolHit:
    symbol = hit.document
    return SymbolHit(
        id=symbol.id,
        repo=repo_of(symbol.id),
        path=symbol.path,
        name=symbol.name,
        kind=symbol.kind,
        line=hit.features.blobs[symbol.id].outline[symbol.qualname][0][0],
        score=round(hit.score, 4),
        reasons=_reasons(hit, report),
        excerpt=_excerpt(hit, report, symbol, count=3),
    )


def _excerpt(hit: Ranked, report: Report, symbol: Document | None, *, count: int) -> list[Line]:
    clues, blob = hit.features.clues, hit.features.blobs[hit.document.id]
    traced = clues.lines.get(hit.document.id)
    ranges = blob.outline[symbol.qualname] if symbol else [(1, len(blob.lines))]
    weights = clues.corpus.weights(hit.document.partition, report.query.weights)
    others = [line.number for line in best_lines(blob.lines, ranges, weights, count=count) if line.number != traced]
    return numbered(blob.lines, sorted([traced, *others[: count - 1]] if traced else others))


def _reasons(hit: Ranked, report: Report) -> list[str]:
    """The signals that added most, in words."""
    gains: dict[str, float] = {}
    shared = hit.features.clues.corpus.matched(hit.document, report.query.weights)
    telling = [term for term in shared if report.telling[term] >= _LEAST_TELLING] or shared
    words = f"words: {report.query.spell(telling)}" if shared else ""
    for gain in hit.gains:
        if reason := gain.reason or (words if LAYER_OF[gain.signal] is Layer.WORDS else _reason(hit, gain)):
            gains[reason] = gains.get(reason, 0) + gain.amount
    best = sorted(gains, key=lambda reason: -gains[reason])[:_MOST_REASONS]
    return best[:1] + [reason for reason in best[1:] if gains[reason] >= _WORTH_SAYING * gains[best[0]]]


def _reason(hit: Ranked, gain: Gain) -> str:
    """That of the signal's clue. A signal that is only a column has none."""
    signals = hit.features.clues.signals
    if LAYER_OF[gain.signal] is not Layer.MESSAGES:
        clue = signals.get(gain.signal, {}).get(gain.document.id)
        return clue.reason if clue else gain.signal.replace("_", " ")
    voters = (signals[each].get(gain.document.id) for each in ("similar_fix", "similar_commit"))
    return next((clue.reason for clue in voters if clue), "its commits' messages have the report's words")


def _note_shared_message(context: ReadContext, repos: Sequence[Features]) -> None:
    """Names all the places that have the longest quoted message, since the ranking may show only one of them."""
    messages = [each for features in repos for each in features.clues.messages.items()]
    longest = max((message for message, _ in messages), key=len, default="")
    places = sorted((symbol.path, line) for message, found in messages if message == longest for symbol, line in found)
    if len(places) > 1:
        listed = ", ".join(f"{path}:{line}" for path, line in places[:_MOST_PLACES])
        more = ", …" if places[_MOST_PLACES:] else ""
        context.notes.append(f'the quoted "{longest[:40]}" stands in several places: {listed}{more}')


def _note_weakness(context: ReadContext, report: Report, files: Sequence[Ranked]) -> None:
    """Adds a note when little supports the best hit, since a ranking always has a first place."""
    if not files:
        context.notes.append("nothing indexed matches this report; is it about another repo?")
        return
    best, clues = files[0], files[0].features.clues
    covered = len(clues.corpus.matched(best.document, report.title_query.weights))
    pointed_at = any(clues.signals[each].get(best.document.id, (0,))[0] > 0.25 for each in _DIRECT)
    if not pointed_at and covered <= max(
        _LEAST_COVERED * len(report.title_query.weights), len(report.title_query.weights) > 2
    ):
        context.notes.append("weak evidence: the best file shares few words with the report, so treat these as guesses")
