"""Cases made from a repository's own past fixes."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from evolve.eval.cases import Case, Cases
from evolve.eval.replay import REPO, Product, index
from evolve.eval.tickets import send
from graph.errors import BadInput
from graph.model.reads import ReadRequest
from graph.model.sources import CommitRecord
from graph.model.ticket import Delivery
from graph.query.tickets import fixed_tickets, links_of_ticket
from graph.text.hashing import digest
from ingest.code.languages import is_code, is_test_path
from ingest.git.checkout import Checkout
from ingest.git.history import read_commits
from ingest.git.process import GitFailed

_MOST_FILES = 5
_FROM_MESSAGES = (
    "each report is its fix's commit message, which was written knowing the answer, so these figures flatter; "
    "pass --tickets to ask with the real reports"
)
_FROM_TICKETS = "each report is its ticket's present title and description, since trackers do not date their edits"


class NoFixes(BadInput):
    pass


def from_messages(checkout: Checkout, last: int, *, rev: str | None = None) -> Cases:
    """Newest first."""

    def cases() -> Iterator[Case]:
        for record in read_commits(checkout, list(checkout.ancestry(checkout.commit(rev)))):
            if record.is_fix:
                yield from case_of(checkout, record.sha[:12], [record], body=record.message)

    return _newest(checkout, cases(), last, _FROM_MESSAGES, "no commit whose message says that it fixes a bug")


def from_tickets(
    checkout: Checkout, last: int, deliveries: Sequence[Delivery], product: Product, *, rev: str | None = None
) -> Cases:
    """`product` learns which commits fixed which ticket. It knows the answers, so no case is ever asked of it."""
    head = checkout.commit(rev)
    index(product, checkout, head)
    send(product, deliveries)
    context = product.context(ReadRequest(repo=REPO))
    order = context.code(REPO).history.order
    bugs = [
        (sorted((each.past.sha for each in fixed.commits), key=order.__getitem__), fixed.record.delivery)
        for ticket, fixed in sorted(fixed_tickets(context, REPO).items())
        if fixed.record.delivery.kind == "issue" and any(link.incident for link in links_of_ticket(context, ticket))
    ]

    def cases() -> Iterator[Case]:
        for shas, ticket in sorted(bugs, key=lambda bug: -order[bug[0][0]]):
            records = [each for each in read_commits(checkout, shas) if len(each.parents) == 1]
            own = [other.key for fixes, other in bugs if set(fixes) & set(shas)]
            # A ticket that was filed after its fix is a record of the answer.
            if records and ticket.title and not (ticket.created and ticket.created.timestamp() > records[0].time):
                yield from case_of(checkout, ticket.key, records, title=ticket.title, body=ticket.body, withheld=own)

    return _newest(checkout, cases(), last, _FROM_TICKETS, "no commit that these tickets name as a bug's fix")


def name_of(checkout: Checkout) -> str:
    """Two repos of one name must not share a scratch home."""
    return re.sub(r"[^\w.-]|^\W", "_", checkout.name) + "-" + digest(str(checkout.root.absolute()))[:6]


def _newest(checkout: Checkout, cases: Iterator[Case], last: int, note: str, lack: str) -> Cases:
    if not (found := list(islice(cases, last))):
        remedy = "Run `git fetch --unshallow`" if checkout.is_shallow else "Pass cases of your own with --cases"
        raise NoFixes(f"{checkout.root} has {lack}, and that changes 1 to {_MOST_FILES} files of code. {remedy}.")
    return Cases(found, [], [note])


def case_of(checkout: Checkout, name: str, fix: Sequence[CommitRecord], **report: object) -> Iterator[Case]:
    """The answer is the product code that the fix changed. A rename is no case, since both paths would be right."""
    changes = [each for record in fix for each in record.changes if is_code(each.path) and not is_test_path(each.path)]
    paths = sorted({each.path for each in changes})
    if not 0 < len(paths) <= _MOST_FILES or any(each.renamed_from for each in changes):
        return
    base = fix[0].parents[0]
    with checkout.objects() as objects:
        options = ("-p", "--diff-filter=M", "--no-ext-diff", base, fix[-1].sha, "--")
        try:
            patch = objects.run("diff-tree", "-r", *options, *(f":(literal){each}" for each in paths))
        except GitFailed as failure:
            if objects.lacks_object(failure):
                return
            raise
    if patch:
        fields = {"id": name, "repo": name_of(checkout), "base_commit": base, "fix_commits": [each.sha for each in fix]}
        yield Case.model_validate(fields | report | {"patch": patch.decode(errors="replace")})
