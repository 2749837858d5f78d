"""`locate`: where a bug is likely to be, with the reason and the lines for each place."""

from collections.abc import Sequence

from graph.errors import NotFound
from graph.ids import repo_of
from graph.phrasing import counted
from graph.retrieve.documents import Document
from graph.retrieve.excerpts import best_lines, numbered
from graph.retrieve.lessons.finding import lessons_for
from graph.retrieve.lessons.similar import similar_incidents
from graph.retrieve.locate.gather import gather
from graph.retrieve.locate.learned import title_terms, tuning_id, tuning_of
from graph.retrieve.locate.mentions import NAMED
from graph.retrieve.locate.ranking import Gain, Ranked, rank
from graph.retrieve.locate.report import Report
from graph.retrieve.locate.scoring import weights_for
from graph.retrieve.locate.signals import LAYER_OF, Layer
from graph.retrieve.reading import Reading
from graph.wire.reads import FileHit, Line, Located, LocateRequest, SymbolHit

_MOST_REASONS = 3
_WORTH_SAYING = 0.08
_LEAST_COVERED = 0.25
_DIRECT = ("named_path", "named_module", *NAMED, "traceback", "linked_line")


def locate(reading: Reading, request: LocateRequest) -> Located:
    if not reading.corpora:
        raise NotFound("; ".join([*reading.notes, "there is no indexed code to search; run: lorebase index PATH"]))
    report = Report.of(request.text, among=reading.corpora.values())
    gathered = gather(reading, report, vectors=request.vectors, limit=request.limit)
    weights = weights_for([file.path for each in gathered.features for file in each.files])
    names = {step.timeline: repo for repo, step in reading.view.focused_steps.items()}
    ranked = [names[each.clues.corpus.timeline] for each in gathered.features]
    tunings = {repo: tuning_of(reading.knowledge, repo) for repo in ranked}
    if others := len(names) - len(ranked):
        passed_over = f"{counted(others, 'other repo')} matched the report less; name a repo to search it"
        reading.notes.append(f"ranked only in {', '.join(ranked)}, since {passed_over}")
    repos = list(zip(gathered.features, tunings.values(), strict=True))
    ranking = rank(repos, weights, title_terms(report), request.limit)
    reading.notes += [
        f"ranked with what `evolve` learned; see `lorebase history {tuning_id(repo)}`"
        for repo, tuning in tunings.items()
        if tuning.alters_ranking
    ]
    files = [_file_hit(hit, report) for hit in ranking.files]
    symbols = [_symbol_hit(hit, report) for hit in ranking.symbols]
    _note_weakness(reading, report, ranking.files)
    incidents = similar_incidents(reading, report, gathered.similar, request.limit)
    lessons = lessons_for(reading, request, resembled=gathered.lessons, places=[symbols, files], incidents=incidents)
    return reading.complete(Located(files=files, symbols=symbols, incidents=incidents, lessons=lessons))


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
    weights = clues.corpus.weights(hit.document.shelf, report.query.weights)
    others = [line.number for line in best_lines(blob.lines, ranges, weights, count=count) if line.number != traced]
    return numbered(blob.lines, sorted([traced, *others[: count - 1]] if traced else others))


def _reasons(hit: Ranked, report: Report) -> list[str]:
    """The signals that added most, in words."""
    gains: dict[str, float] = {}
    shared = hit.features.clues.corpus.matched(hit.document, report.query.weights)
    words = f"words: {report.query.spell(shared)}" if shared else ""
    for gain in hit.gains:
        if reason := gain.reason or (words if LAYER_OF[gain.signal] is Layer.WORDS else _reason(hit, gain)):
            gains[reason] = gains.get(reason, 0) + gain.amount
    best = sorted(gains, key=lambda reason: -gains[reason])[:_MOST_REASONS]
    return best[:1] + [reason for reason in best[1:] if gains[reason] >= _WORTH_SAYING * gains[best[0]]]


def _reason(hit: Ranked, gain: Gain) -> str:
    signals = hit.features.clues.signals
    if LAYER_OF[gain.signal] is not Layer.MESSAGES:
        return signals[gain.signal][gain.document.id].reason
    voters = (signals[each].get(gain.document.id) for each in ("similar_fix", "similar_commit"))
    return next((clue.reason for clue in voters if clue), "its commits' messages have the report's words")


def _note_weakness(reading: Reading, report: Report, files: Sequence[Ranked]) -> None:
    """A ranking always has a first place, which must not pass for a finding when little supports it."""
    if not files:
        reading.notes.append("nothing indexed matches this report; is it about another repo?")
        return
    best, clues = files[0], files[0].features.clues
    covered = len(clues.corpus.matched(best.document, report.title_query.weights))
    pointed_at = any(clues.signals[each].get(best.document.id, (0,))[0] > 0.25 for each in _DIRECT)
    if not pointed_at and covered <= max(
        _LEAST_COVERED * len(report.title_query.weights), len(report.title_query.weights) > 2
    ):
        reading.notes.append("weak evidence: the best file shares few words with the report, so treat these as guesses")
