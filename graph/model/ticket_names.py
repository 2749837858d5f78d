"""The ids of tickets and pull requests, and the references to them in messages and descriptions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from graph.model.ticket import Delivery, TicketLink

_PROJECT = r"[\w.-]{1,100}(?:/[\w.-]{1,100}){1,8}"
_TICKET_URL = (
    rf"https?://[\w.:-]{{1,200}}/(?P<site>{_PROJECT}?)(?:/-)?/(?P<page>issues|work_items|pull|merge_requests)/"
)
# In ASCII mode a Chinese character is a word boundary.
_REFERENCE = re.compile(
    rf"{_TICKET_URL}(?P<on_page>\d{{1,9}})\b(?P<anchor>[/#]\w[\w/#-]*)?"
    rf"|(?<![\w/&.-])(?:(?P<project>{_PROJECT})|(?P<word>(?i:bug|issue|pr|ab)) ?)?"
    # Azure DevOps writes `AB#12`, and Bugzilla `Bug 1234`.
    r"(?P<sign>[#!]|(?i:gh-)|(?i:bug):? (?=\d{3}))"
    r"(?P<number>[1-9]\d{0,8})\b(?! +0x|\.\d|-\w)"
    r"|(?:https?://\S{1,200}/browse/|(?<![A-Za-z0-9]))(?P<key>[A-Z][A-Z0-9]{1,14}-\d{1,9})(?![A-Za-z0-9]|\.\d)"
    r"|--bug=(?P<tapd>\d{1,19})",
    re.ASCII,
)
_CLAIM = re.compile(
    r"(?:(?<![/-])\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|solves)(?: for)?|修复了?|解决了?|关闭)"
    r"[*_]{0,2}[:： \t]{0,3}[*_]{0,2} ?(?:(?:the )?(?:issues?|bugs?|tickets?):? ?)?[(\[<]?$",
    re.IGNORECASE | re.ASCII,
)
_HEDGE = re.compile(
    r"(?:\b(?:partial(?:ly)?|partly|part of|not|never|may|might|could|would|will|maybe|possibly|probably|hopefully"
    r"|almost|mostly|helps?|towards?|before|if|whether"
    r"|(?:attempt|try|tri|need|requir|step|way|order|prerequisite)\w* (?:to|at|for))"
    r"|n['’]t) (?:\w+ ){0,2}$|(?:部分|尝试|未|没有|不)$",
    re.IGNORECASE | re.ASCII,
)
_HEDGE_AFTER = re.compile(r"\?|['’]s\b|,? \(?(?:only )?(?:partial|partly|in part)", re.IGNORECASE)
_LIST = re.compile(r"[)\]>]?(?: ?[,，、&] ?(?:and )?| and | )(?:issue )?", re.IGNORECASE)
_ANCHOR = re.compile(
    r'\[[^\]\n]{0,200}\]\((https?://[^\s)]{1,500})\)|<a href="([^"]{1,500})"[^>]{0,200}>[^<]{0,200}</a>'
)
# Code, quotations, what a template left in comments, and the release notes that a bot folds into its pull request.
_NOT_OWN_WORDS = re.compile(
    r"^ {0,3}```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)|<blockquote>.*?(?:</blockquote>|\Z)|^ {0,3}>[^\n]*|`[^`\n]{1,200}`",
    re.DOTALL | re.MULTILINE,
)
_UNDOING = re.compile(r"""\W{0,3}(?:revert|回滚)\w* ["'“]""", re.IGNORECASE)
_FIXED_BY = re.compile(
    r"(?:\b(?:fixed|closed|resolved|solved|addressed|done|implemented|completed)(?: now| this)?"
    r"(?: (?:in|on) ma(?:ster|in))?[ ,]+(?:by|in|via|with|through|as of)"
    r"(?: (?:the )?(?:merg(?:e of|ing|ed)|PR|pull request|commit))?:?|已在|已由)"
    r" ?[(\[`]?$",
    re.IGNORECASE | re.ASCII,
)
_FIXED_AFTER = re.compile(
    r"[)`]? (?:has |should have )?(?:fixe[sd]|(?:re)?solve[sd]|addresse[sd]) (?:this|it)\b(?!\?)", re.I
)
_CLOSING_SINCE = re.compile(r"\b(?:clos(?:e|ed|ing)|fixed)\b[\w ,]{0,20} (?:now that|since|as|when) $", re.IGNORECASE)
_IS_MERGED = re.compile(r" (?:is|was|has been|got) merged", re.IGNORECASE)
_DUPLICATE = re.compile(r"(?:^|(?:\bis|\bas|'s) (?:an? )?|[.,] )dup(?:e|licate)? of:? ?$", re.IGNORECASE | re.MULTILINE)
_NOT_WHOLLY = re.compile(r"(?:\b(?:not|never|partial(?:ly)?|partly|mostly|half|than|part)|n['’]t) (?:\w+ ){0,2}$", re.I)
_HASH = re.compile(r"(?:https?://\S{1,300}/commits?/|(?<![\w/#-]))([0-9a-f]{7,64})\b", re.ASCII)
_QUOTED_HASH = re.compile(r"`([0-9a-f]{7,64})`")
_CONTEXT_CHARS = 60

FORGES = ("github", "gitlab")
# Their plain numbers would collide with those of the forge that holds the same repo's pull requests.
_PREFIXED = ("zentao", "tapd")


class Reference(NamedTuple):
    """A ticket that a text names. `closes` is set only if the text clearly claims to fix it."""

    project: str | None  # in lower case; None for that of the text itself
    name: str  # `#12`, `!12`, `#SHOP-12` or `#tapd-12`
    closes: bool = False
    in_title: bool = False
    says_bug: bool = False  # `bug #12`, which is how ZenTao's are named

    @property
    def is_keyed(self) -> bool:
        """Whether it names a ticket without the help of a project."""
        return not self.name[1:].isdigit()

    @property
    def family(self) -> str | None:
        """The project, or what all the keys of one share. None for a plain number."""
        return self.name[1:].rpartition("-")[0].casefold() if self.is_keyed else self.project


def references_in(text: str) -> tuple[Reference, ...]:
    """The first line counts as the title."""
    return tuple(dict.fromkeys(_references(spoken(text))))


def sole_reference(text: str) -> Reference | None:
    found = _REFERENCE.fullmatch(text.strip())
    return _reference(found) if found else None


def spoken(text: str) -> str:
    """The text without code, quotations and HTML comments, and with each link replaced by its URL."""
    return _ANCHOR.sub(lambda link: link[1] or link[2], _NOT_OWN_WORDS.sub(" ", text))


def references_of(pull: Delivery) -> tuple[Reference, ...]:
    return _described(pull.title or "", pull.body or "")


@lru_cache(maxsize=30_000)
def _described(title: str, body: str) -> tuple[Reference, ...]:
    return references_in(f"{title}\n{body}")


@lru_cache(maxsize=100_000)
def fixes_named_in(comment: str) -> tuple[Reference | str, ...]:
    """The pull requests, and the hashes of the commits, that a comment on a ticket gives as its fix."""
    text = spoken(_QUOTED_HASH.sub(r"\1", comment))
    named: list[tuple[re.Match[str], Reference | str]] = [(each, each[1]) for each in _HASH.finditer(text)]
    named += [(each, _reference(each)) for each in _REFERENCE.finditer(text) if not each["anchor"]]
    given, until = [], None
    for found, what in sorted(named, key=lambda each: each[0].start()):
        if _is_given_as_fix(found) or (until is not None and _LIST.fullmatch(text, until, found.start())):
            given.append(what)
            until = found.end()
    return tuple(given)


@lru_cache(maxsize=100_000)
def duplicates_named_in(comment: str) -> tuple[Reference, ...]:
    found = _REFERENCE.finditer(spoken(comment))
    return tuple(_reference(each) for each in found if _DUPLICATE.search(_before(each)) and not _is_asked(each))


def _is_given_as_fix(found: re.Match[str]) -> bool:
    before = _before(found)
    if claim := _FIXED_BY.search(before):
        return not _NOT_WHOLLY.search(before[: claim.start()])
    if _CLOSING_SINCE.search(before) and _IS_MERGED.match(found.string, found.end()):
        return True
    return _FIXED_AFTER.match(found.string, found.end()) is not None


def _is_asked(found: re.Match[str]) -> bool:
    return _HEDGE_AFTER.match(found.string, found.end()) is not None


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - _CONTEXT_CHARS) : found.start()]


def _references(text: str) -> Iterator[Reference]:
    title = text.partition("\n")[0]
    # A revert quotes the claim that it takes back.
    quoted = len(title) if _UNDOING.match(title) else 0
    claimed_until = None
    for found in _REFERENCE.finditer(text):
        start, end = found.span()
        goes_on = claimed_until is not None and _LIST.fullmatch(text, claimed_until, start)
        is_claimed = bool(goes_on or _claims(_before(found)))
        closes = is_claimed and start >= quoted and not found["anchor"] and not _is_asked(found)
        claimed_until = end if closes else None
        yield _reference(found)._replace(closes=closes, in_title=quoted <= start < len(title) or bool(found["tapd"]))


def _reference(found: re.Match[str]) -> Reference:
    project = found["site"] or found["project"]
    return Reference(project and project.casefold(), _name(found), says_bug=(found["word"] or "").lower() == "bug")


def _claims(before: str) -> bool:
    claim = _CLAIM.search(before)
    return claim is not None and not before.endswith("\n") and not _HEDGE.search(before[: claim.start()])


def _name(found: re.Match[str]) -> str:
    if found["key"] or found["tapd"]:
        return f"#{found['key']}" if found["key"] else f"#tapd-{found['tapd']}"
    is_merge_request = found["sign"] == "!" or found["page"] == "merge_requests"
    return ("!" if is_merge_request else "#") + (found["number"] or found["on_page"])


def local_name(ticket: Delivery) -> str:
    """What names it within its project. GitLab numbers merge requests apart from issues."""
    sign = "!" if (ticket.tracker, ticket.kind) == ("gitlab", "pull") else "#"
    prefix = f"{ticket.tracker}-" if ticket.tracker in _PREFIXED else ""
    return sign + prefix + quote(ticket.key.strip().lstrip("#!") or ticket.key, safe="")


def linked(ticket: Delivery, link: TicketLink) -> Reference:
    """The far end of a link that the tracker recorded."""
    kind = link.kind or ("pull" if link.verb in ("closed_by", "mentioned_by") else "issue")
    other = Delivery(tracker=ticket.tracker, project=link.project or ticket.project, key=link.key, kind=kind)
    return Reference(forge_project(other), local_name(other))


def forge_project(ticket: Delivery) -> str | None:
    return ticket.project.casefold() if ticket.project and ticket.tracker in FORGES else None


def ticket_id(scope: str, ticket: Delivery, home: str | None) -> str:
    """A scope may hold several projects' tickets. All but those of its `home` project carry their project's name."""
    project, name = forge_project(ticket), local_name(ticket)
    return scope + name if project in (None, home) else f"{scope}#{quote(project or '')}{name}"


def home_project(scope: str, tickets: Sequence[Delivery]) -> str | None:
    """For a scope's first tickets: the project that it is named after, or else that with the most pull requests."""
    projects = Counter(project for each in tickets if (project := forge_project(each)))
    pulls = Counter(forge_project(each) for each in tickets if each.kind == "pull")
    return max(
        projects,
        key=lambda each: (each.rpartition("/")[2] == scope.casefold(), pulls[each], projects[each], each),
        default=None,
    )
