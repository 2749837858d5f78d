from datetime import datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from graph.model.ticket import Comment, Delivery, TicketEvent, TicketLink
from graph.model.ticket_history import TicketHistory, as_of, merge, merged
from tests.ingest.tickets.tracker import card, day, deliver, issue
from tests.service import name_of

DAYS = st.integers(0, 4).map(lambda number: datetime.fromisoformat(day(number)))
MAYBE = st.none() | DAYS
WORDS = st.sampled_from(["", "apple", "pear"])
COMMENTS = st.builds(
    Comment, id=st.sampled_from([None, "1", "2"]), text=WORDS, created=MAYBE, updated=MAYBE, deleted=st.booleans()
)
DELIVERIES = st.builds(
    Delivery,
    tracker=st.just("github"),
    key=st.just("1"),
    title=st.none() | WORDS,
    state=st.sampled_from([None, "open", "closed", "merged"]),
    labels=st.none() | st.lists(WORDS, max_size=2),
    created=MAYBE,
    updated=MAYBE,
    closed=MAYBE,
    comments=st.lists(COMMENTS, max_size=2),
    events=st.lists(st.builds(TicketEvent, time=MAYBE), max_size=2),
    links=st.lists(st.builds(TicketLink, key=st.just("2"), time=MAYBE), max_size=1),
)


def at(number):
    return datetime.fromisoformat(day(number))


@st.composite
def two_orders(draw):
    deliveries = draw(st.lists(DELIVERIES, min_size=2, max_size=4))
    repeats = draw(st.lists(st.sampled_from(deliveries), max_size=2))
    return deliveries, draw(st.permutations(deliveries + repeats))


@settings(max_examples=150, deadline=None)
@given(two_orders())
def test_order_and_repeats_make_no_difference(orders):
    once, shuffled = orders
    dossier = TicketHistory.of(shuffled[0])
    for each in shuffled[1:]:
        dossier = merged([TicketHistory.model_validate_json(dossier.model_dump_json()), TicketHistory.of(each)])
    assert dossier.model_dump() == merged([TicketHistory.of(each) for each in once]).model_dump()


@settings(max_examples=4, deadline=None)
@given(two_orders())
def test_nor_do_they_in_the_store(lore, new_repo, orders):
    one, other = (name_of(new_repo()) for _ in range(2))
    once, shuffled = ([each.model_dump(mode="json") for each in order] for order in orders)
    deliver(lore, one, *once)
    revision = [deliver(lore, other, each) for each in shuffled][-1]["revision"]
    assert card(lore, one, "#1", depth="evidence") == card(lore, other, "#1", depth="evidence")
    assert deliver(lore, other, *once)["revision"] == revision


@settings(max_examples=150, deadline=None)
@given(st.lists(DELIVERIES, min_size=1, max_size=3), DAYS)
def test_nothing_later_is_in_a_ticket_as_of_a_time(deliveries, time):
    if then := as_of(deliveries, time):
        early = [each for each in deliveries if each.updated and each.updated <= time]
        assert then.title in {None, *(each.title for each in early)}
        assert then.labels in [None, *(each.labels for each in early)]
        times = [then.created, then.updated, then.closed, *(each.time for each in (*then.events, *then.links))]
        times += [moment for each in then.comments for moment in (each.created, each.updated)]
        assert all(each <= time for each in times if each)


def test_as_of_keeps_what_is_dated_and_withholds_the_rest():
    comments = [
        {"text": "early", "created": day(1), "updated": day(1)},
        {"text": "edited later", "created": day(1), "updated": day(4)},
        {"text": "edited who knows when", "created": day(1)},
    ]
    events = [{"kind": "closed", "time": day(2)}, {"kind": "reopened", "time": day(4)}]
    late = Delivery(**issue(1, "Fixed by rounding", updated=day(5), comments=comments, events=events))
    then = as_of([late], at(3))
    assert (then.title, then.state, [each.text for each in then.comments]) == (None, "closed", ["early"])
    assert as_of([late, Delivery(**issue(1, "Totals are wrong"))], at(3)).title == "Totals are wrong"
    assert (as_of([late], at(5)).title, as_of([late], at(5)).state) == ("Fixed by rounding", "open")
    assert as_of([late], at(-1)) is None


def test_a_ticket_seen_closed_and_then_open_was_reopened():
    now = merge([Delivery(**issue(1, updated=day(4))), Delivery(**issue(1, closed=2, resolution="fixed"))])
    assert [(each.kind, each.time) for each in now.events] == [("closed", at(2)), ("reopened", at(4))]
    assert (now.state, now.resolution, now.closed) == ("open", None, None)
