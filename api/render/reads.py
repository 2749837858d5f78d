"""The text form of `browse`, `resolve`, `traverse` and `locate`."""

import re
from collections.abc import Iterator, Sequence, Sized

from api.render.incidents import EDGE_TITLES, by_file, card_blocks, incident_text, rationale_text, some_ids, text_blocks
from graph.model import options
from graph.model.ids import is_code_id
from graph.model.reads import Answer, Browsed, CodeDiff, FileHit, Link, LinkGroup, Located, Resolved, TicketCard, Walk
from graph.query.brief.text import brief_parts
from graph.query.excerpts import shortened
from graph.query.paging import Block, code_lines, listed, page, short_id
from graph.query.statement_text import statement_text
from graph.text.phrasing import counted

_INWARD = {
    "DEFINES": "Defined in",
    "IMPORTS": "Imported by",
    "CALLS": "Called by",
    "USES": "Used by",
    "EXTENDS": "Extended by",
    "OVERRIDES": "Overridden by",
    "PROVIDES": "Provided by",
    "CONSUMES": "Consumed by",
    "TESTS": "Tested by",
    "MOVED_TO": "Moved from",
    "DERIVED_FROM": "Source of",
    "ABOUT": "Subject of",
    "IMPLEMENTED_BY": "Implements",
    "CHECKED_BY": "Checks",
    "SUPPORTED_BY": "Evidence for",
    "LEARNED_FROM": "Taught",
    "INTRODUCED_BY": "Introduced",
    "VIOLATED": "Violated by",
    "SUPERSEDES": "Superseded by",
    "FIXED_BY": "Fixes",
    "MERGED_AS": "Merges",
    "INCLUDES": "Came in with",
    "MENTIONED_BY": "Mentions",
    "DUPLICATE_OF": "Duplicates",
}
# Reasons that only a file has, and that change how far to trust its rank.
_ALWAYS_SAID = ("not read: ", "learned: ")
_BRIEF_FILES, _BRIEF_FIXES = 5, 2
_TESTS_ON_A_CARD = 2
_REASONS_ON_A_CARD = 2
_SIGNATURE_CHARS = 160
_COMMIT_TITLE = re.compile(r' ([0-9a-f]{8}) ".*"$')


def located_text(answer: Located, budget: int) -> str:
    """Only the best hit has reasons and lines, and the lists are short, unless the caller has asked for more."""
    is_brief = budget <= options.Locate.max_chars and len(answer.files) <= options.Locate.limit
    files, fixes = (
        (answer.files[:_BRIEF_FILES], answer.incidents[:_BRIEF_FIXES]) if is_brief else (answer.files, answer.incidents)
    )
    explained = answer.symbols[:1] if is_brief else answer.symbols
    titled = {each.commit[:8] for each in fixes}

    def heading(title: str, shown: Sized, found: Sized) -> str:
        return title if len(shown) == len(found) else f"{title} ({len(shown)} of {len(found)}; raise --max-chars)"

    blocks = []
    for rank, hit in enumerate(files, 1):
        details = [f"   {each}" for each in hit.reasons if each.startswith(_ALWAYS_SAID)]
        if not is_brief or (rank == 1 and all((x.repo, x.path) != (hit.repo, hit.path) for x in explained)):
            details = [_reasons(hit, titled), *code_lines(hit.excerpt if not (is_brief and explained) else [])]
        text = "\n".join([f"{rank}. {short_id(answer, hit.id)}", *details])
        blocks.append(Block(heading("Files", files, answer.files), "files", rank, text))
    for rank, symbol in enumerate(explained, 1):
        lines = [f"{rank}. {short_id(answer, symbol.id)} (line {symbol.line})", _reasons(symbol, titled)]
        blocks.append(Block("Symbols", "symbols", 1.4 * rank, "\n".join([*lines, *code_lines(symbol.excerpt)])))
    if others := [short_id(answer, each.id) for each in answer.symbols[len(explained) :]]:
        blocks.append(Block("Symbols", "lists of further symbols", 1.5, f"then {by_file(others)}"))
    for rank, fix in enumerate(fixes, 1):
        where = f"fixed at {some_ids(answer, fix.fixed_at) or 'code that is gone'}"
        text = incident_text(answer, fix, "" if is_brief and rank > 1 else where)
        blocks.append(Block(heading("Similar past fixes", fixes, answer.incidents), "past fixes", 2.5 * rank, text))
    blocks += [
        Block("Lessons", "lessons", 1.2 * rank, f"{statement_text(each)}\n  via: {_flat(each.via or '')}")
        for rank, each in enumerate(answer.lessons, 1)
    ]
    return page(answer, blocks, budget)


def browsed_text(answer: Browsed, budget: int) -> str:
    blocks = []
    for rank, item in enumerate(answer.items, 1):
        label = item.address or short_id(answer, item.id)
        lines = [f"{rank}. {label} [{item.kind}] {'; '.join(item.reasons)}", item.summary]
        blocks.append(
            Block(
                "",
                "items",
                rank,
                statement_text(item.statement) if item.statement else "\n   ".join(filter(None, lines)),
            )
        )
    return page(answer, blocks, budget)


def resolved_text(answer: Resolved, budget: int) -> str:
    blocks = [Block("", "headings", 0, "\n".join(_card(answer)))]
    blocks += [Block("", "lines of its doc", 1 + n / 3, line) for n, line in enumerate((answer.doc or "").splitlines())]
    blocks += [Block("", "statements", 0, statement_text(each, gaps=True)) for each in filter(None, [answer.statement])]
    parts = brief_parts(answer.brief, most=3 if answer.path else 5, gaps=not answer.path) if answer.brief else {}
    blocks += [Block("", "parts of its brief", 1.2, each) for each in parts.values()]
    blocks += _ticket_blocks(answer, answer.ticket)
    blocks += card_blocks(answer, answer.incident) if answer.incident else []
    blocks += _past_blocks(answer)
    section = f"Known about it ({_count(len(answer.claims), answer.claim_count)})"
    blocks += [
        Block(section, "statements", rank / 2, statement_text(each)) for rank, each in enumerate(answer.claims, 1)
    ]
    source = code_lines(answer.excerpt, width=1200 if answer.address else 200)
    blocks += [Block("Source", "lines of source", 1 + n / 10, line) for n, line in enumerate(source)]
    blocks += [Block("Diff", "diffs of files", 9 + n, code_diff_text(each)) for n, each in enumerate(answer.diffs)]
    blocks += _link_blocks(answer)
    blocks += _wiki_blocks(answer)
    section = f"Possibly called by ({_count(len(answer.possible_callers), answer.possible_caller_count)})"
    blocks += [
        listed(section, "possible callers", rank, f"  {short_id(answer, each.id)} [{each.reason}]")
        for rank, each in enumerate(answer.possible_callers, 1)
    ]
    blocks += text_blocks(answer.incident) if answer.incident else []
    return page(answer, blocks, budget)


def code_diff_text(diff: CodeDiff) -> str:
    commits = [f"{each.id.rpartition('@')[2][:12]} {each.date} {shortened(each.title, 80)}" for each in diff.commits]
    commits += [f"and {diff.more_commits:,} more"] if diff.more_commits else []
    lines = [f"{diff.id}: no diff, since {diff.missing}" if diff.missing else f"{diff.id}:"]
    lines += [f"changed in{' one or more of' * bool(commits[1:])}: {'; '.join(commits)}"] if commits else []
    return "\n  ".join([*lines, *diff.lines, *([f"and {diff.more_lines:,} more lines"] if diff.more_lines else [])])


def walk_text(answer: Walk, budget: int) -> str:
    ending = f"stopped by {answer.stopped_by}" if answer.stopped_by else "complete"
    start = answer.nodes[0]
    size = f"{counted(len(answer.nodes), 'node')}, {counted(len(answer.edges), 'edge')}"
    heading = f"{short_id(answer, start.id)}: {size}, {ending}"
    blocks = [Block("", "headings", 0, heading)]
    order = {node.id: place for place, node in enumerate(answer.nodes)}
    marks = {node.id: " (gone)" for node in answer.nodes if not node.present}
    marks |= {node.id: f" [{node.kind}, {node.status}]" for node in answer.nodes if node.status}
    marks |= {node.id: f" {node.name}" for node in answer.nodes if node.kind == "section"}
    marks |= {
        node.id: f"{marks[node.id]} {node.name}; formula: {node.formula}" for node in answer.nodes if node.formula
    }
    for rank, link in sorted(
        enumerate(answer.edges, 1), key=lambda each: min(order[each[1].source], order[each[1].target])
    ):
        outward = order[link.source] <= order[link.target]
        near, far = (link.source, link.target) if outward else (link.target, link.source)
        arrow = f"{link.type} ->" if outward else f"<- {link.type}"
        text = f"  {arrow} {short_id(answer, far)}{_doubt(link)}{marks.get(far, '')}"
        blocks.append(Block("" if near == start.id else short_id(answer, near), "edges", rank, text))
    return page(answer, blocks, budget)


def _ticket_blocks(answer: Answer, card: TicketCard | None) -> Iterator[Block]:
    if card is None:
        return
    facts = [card.standing, card.category, ", ".join(card.labels), ", ".join(card.versions), card.url]
    lines = [card.title or "(no title)", "; ".join(filter(None, facts))]
    yield Block("", "headings", 0, "\n".join(shortened(each, 300) for each in lines if each))
    for rank, link in enumerate(card.ties, 1):
        doubt = "" if link.confidence == "certain" else f" ({link.confidence})"
        lapse = f"; SUPERSEDED: {link.superseded}" if link.superseded else ""
        text = f"  {link.type} {short_id(answer, link.target)}{doubt}: {link.basis}{lapse}"
        yield Block("Fixes and merges", "links", rank / 4, text)
    for rank, line in enumerate((card.body or "").splitlines()):
        yield Block("Description", "lines of its description", 1 + rank / 3, f"  {shortened(line, 400)}".rstrip())
    shown = len(card.comments)
    section = f"Comments ({shown if shown == card.comment_count else f'{shown} of {card.comment_count:,}'})"
    for rank, comment in enumerate(card.comments, 1):
        heading = " ".join(
            filter(None, [comment.created.date().isoformat() if comment.created else None, comment.author])
        )
        yield Block(section, "comments", 3 + rank, f"- {heading}: {shortened(' '.join(comment.text.split()), 600)}")


def _past_blocks(answer: Resolved) -> Iterator[Block]:
    """The summary of some code quotes only the first fixes that it stems from, and gives the others a line each."""
    is_summary = bool(answer.path) and not answer.excerpt
    why = answer.why[:_REASONS_ON_A_CARD] if is_summary else answer.why
    more = f" ({len(why)} of {len(answer.why)}; --depth detail has all)" if answer.why[len(why) :] else ""
    for rank, each in enumerate(why, 1):
        yield Block(f"Why it is here{more}", "reasons why it is here", 1.5 * rank - 1, rationale_text(answer, each))
    told = {each.id for each in why}
    section = f"What broke here before ({_count(len(answer.incidents), answer.incident_count)})"
    for rank, hit in enumerate(answer.incidents, 1):
        elsewhere = "" if "fixed here" in hit.reasons else some_ids(answer, hit.fixed_at)
        remarks = [", ".join(hit.reasons), elsewhere and f"fixed at {elsewhere}"]
        if hit.tests and (rank == 1 or not is_summary):
            remarks.append(f"tested by {some_ids(answer, hit.tests, most=1 if is_summary else 2)}")
        remark = "; ".join(filter(None, remarks))
        if hit.id in told and remark == "fixed here":
            continue
        if hit.id in told:
            text = f"- {short_id(answer, hit.id)} (above): {remark}"
        else:
            text = incident_text(answer, hit, "" if remark == "fixed here" else remark)
        yield Block(section, "past incidents", rank, "\n".join([text, *code_lines(hit.excerpt[1:])]))


def _wiki_blocks(answer: Resolved) -> Iterator[Block]:
    own = "Links to" if answer.address else "Written in" if answer.statement else "Sections"
    lists = (("Mentioned in", answer.mentioned_in, answer.mention_count), (own, answer.sections, answer.section_count))
    for title, hits, count in lists:
        for rank, hit in enumerate(hits, 1):
            doubt = "" if hit.confidence == "certain" else f" ({hit.confidence})"
            text = f"  {hit.address}{doubt}: {shortened(hit.title, 120)}"
            yield Block(f"{title} ({_count(len(hits), count)})", "sections", 1.5 * rank, text)
    if names := [each.written for each in answer.mentions if not each.target and each.way != "prose"]:
        yield Block("Not linked, as it names nothing or several things", "names", 8, f"  {', '.join(names[:12])}")


def _link_blocks(answer: Resolved) -> Iterator[Block]:
    card = answer.incident
    marks = {each.id: f" {each.date} {shortened(each.title, 80)}" for each in card.introduced_by} if card else {}
    marks |= dict.fromkeys(card.gone if card else [], " (gone)")
    places = {kind: place for place, kind in enumerate(EDGE_TITLES)} if card else {}
    for group in sorted(answer.links, key=lambda group: places.get(group.type, len(places))):
        if answer.ticket and group.direction == "out" and group.type in ("FIXED_BY", "MERGED_AS"):
            continue  # Its card has them, with what they rest on.
        if all(link.far_end(group.direction).startswith(("section-", "source-")) for link in group.edges) and (
            group.type in ("MENTIONS", "DEFINES") and answer.kind not in ("table", "column")
        ):
            continue  # They are listed by their addresses.
        if group.direction == "out":
            title = EDGE_TITLES[group.type] if group.type in places else group.type.replace("_", " ").capitalize()
        elif group.type in ("CAUSED_AT", "SURFACED_AT"):
            continue  # They are under what broke here before.
        else:
            title = _INWARD.get(group.type, f"Target of {group.type}")
        links, count = _worth_listing(answer, group)
        section = f"{title} ({count})"
        for rank, link in enumerate(links, 1):
            if (end := link.far_end(group.direction)) in {each.id for each in answer.sections}:
                continue
            yield listed(section, "links", rank, f"  {short_id(answer, end)}{_doubt(link)}{marks.get(end, '')}")


def _worth_listing(answer: Resolved, group: LinkGroup) -> tuple[Sequence[Link], str]:
    """A group's links without those that the card shows otherwise, and their count in words."""
    links, is_card = group.edges, answer.provenance is not None
    ends = [each.far_end(group.direction) for each in links]
    if group.type in ("DEFINES", "USES") and all(answer.id.startswith((f"{x}::", f"{x}.")) for x in ends):
        return [], ""  # Its id names its file and its class.
    if is_card and (group.type, group.direction) == ("TESTS", "in") and group.total > _TESTS_ON_A_CARD:
        links = links[:_TESTS_ON_A_CARD]
        return links, f"{len(links)} of {group.total:,}; --links tests has all"
    if is_card and (group.type, group.direction) == ("USES", "out") and answer.path and not answer.excerpt:
        # Its source shows the names that it uses, but not what tables they stand for.
        links = [link for link, end in zip(links, ends, strict=True) if not is_code_id(end)]
        return links, f"{len(links)} of {group.total:,}; --links callees has all" if ends[len(links) :] else str(
            len(links)
        )
    if group.type == "CALLS" and group.from_tests and any(each.type == "TESTS" for each in answer.links):
        links = [each for each in links if not each.from_test]
        return links, f"{_count(len(links), group.total - group.from_tests)}, and {group.from_tests:,} in tests"
    return links, _count(len(links), group.total)


def _reasons(hit: FileHit, titled: set[str]) -> str:
    """`titled` has the commits whose titles the page shows, and grows."""

    def once(found: re.Match[str]) -> str:
        is_new = found[1] not in titled
        titled.add(found[1])
        return found[0] if is_new else f" {found[1]}"

    return "   " + "; ".join(_COMMIT_TITLE.sub(once, each) for each in hit.reasons)


def _flat(text: str) -> str:
    return " ".join(text.split())


def _card(answer: Resolved) -> Iterator[str]:
    ranges = ", ".join(f"{first}-{last}" for first, last in answer.ranges[:6])
    details = [f"lines {ranges}" if ranges else None, answer.date, answer.author]
    yield " ".join([f"{answer.id} [{answer.kind}]", *filter(None, details)])
    if answer.address:
        yield f"{answer.address}: {' > '.join(answer.headings)}"
    if answer.moved_from:
        yield f"moved here from {answer.moved_from}"
    # For code, the first line names the commit, so this waits for a greater depth.
    if (source := answer.provenance) and (answer.excerpt or not answer.path or not source.commit):
        origin = f"as indexed from {source.commit[:12]}" if source.commit else "as written"
        yield f"{origin} in revision {source.revision}" + (f" by {source.actor}" if source.actor else "")
    if answer.signature:
        yield shortened(answer.signature, _SIGNATURE_CHARS)


def _count(shown: int, total: int) -> str:
    return str(total) if shown == total else f"{shown} of {total:,}; raise --limit"


def _doubt(link: Link) -> str:
    marks = filter(None, [link.by, link.confidence != "certain" and link.confidence, link.observed and "observed"])
    return f" ({text})" if (text := ", ".join(map(str, marks))) else ""
