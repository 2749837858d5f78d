"""Merges the deliveries of one ticket, and reconstructs the ticket at a past time.

A delivery is one copy of the ticket from a sync, webhook or export. Merging is a union, so order and repeats make no
difference.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import TypeVar

from pydantic import BaseModel, JsonValue

from graph.model.ticket import Comment, Delivery, TicketEvent, TicketLink, TicketState

M = TypeVar("M", bound=BaseModel)
_UNDATED = datetime.fromtimestamp(0, UTC)
_GATHERED = {"comments", "events", "links"}
# Of two states with the same timestamp, the later one in this order wins.
_STAGES = ("reopened", "open", "closed", "merged")
# These change without a date of their own, and often tell how a ticket ended.
_CLOSING_FIELDS = ("resolution", "labels", "commits", "commit_subjects", "head_commit")


class Sighting(BaseModel):
    """A value that a field was seen to have."""

    value: JsonValue
    times: list[datetime]  # the first and the last; for the state, all


class TicketHistory(BaseModel, frozen=True):
    said: dict[str, list[Sighting]]
    comments: list[Comment] = []
    events: list[TicketEvent] = []
    links: list[TicketLink] = []

    @classmethod
    def of(cls, delivery: Delivery) -> "TicketHistory":
        delivery = _in_utc(delivery)
        values = delivery.model_dump(mode="json", exclude=_GATHERED, exclude_defaults=True)
        times = [delivery.updated or _last_activity(delivery)]
        said = {name: [Sighting(value=value, times=times)] for name, value in values.items()}
        parts = {name: [_in_utc(each) for each in getattr(delivery, name)] for name in _GATHERED}
        return merged([cls(said=said, **parts)])

    @cached_property
    def present(self) -> Delivery:
        values = {name: _newest(sightings) for name, sightings in self.said.items()}
        # Not every source can tell: a list of issues shows a pull request too, and calls a merged one closed.
        values |= {"kind": "pull"} if self._ever("kind", "pull") else {}
        values |= {"state": "merged"} if self._ever("state", "merged") else {}
        comments = {(each.created, each.text): each for each in self.comments if _is_shown(each)}
        events = sorted([*self.events, *self._inferred_events()], key=_event_order)
        gathered = {"comments": list(comments.values()), "events": events, "links": self.links}
        now = Delivery.model_validate(values | gathered)
        if now.state == "open":
            now.closed = now.resolution = None
        return now

    @cached_property
    def first_sign(self) -> datetime:
        return self.present.created or min(each.times[0] for each in self.said["key"])

    def at(self, moment: datetime) -> Delivery | None:
        """The ticket as it was at `moment`, or else as it was first seen. None if it did not exist yet."""
        now, last = self.present, _last_activity(self.present)
        if last <= moment:
            return now
        if self.first_sign > moment:
            return None
        seen = {name: _seen_by(each, moment) for name, each in self.said.items()}
        values = {name: _newest(seen[name] or [_oldest(each)]) for name, each in self.said.items()}
        then = Delivery.model_validate(values | {"kind": now.kind, "state": _state_at(now, moment), "updated": None})
        then.comments = [each for each in now.comments if (each.updated or each.created or last) <= moment]
        then.events = [each for each in now.events if (each.time or last) <= moment]
        then.links = [each for each in now.links if (each.time or now.merged or last) <= moment]
        then.closed = max(closings(then), default=None) if then.state != "open" else None
        if then.state != "merged":
            then.merged = then.merge_commit = None
        if then.closed is None or then.closed < max(closings(now)):
            unknown = [name for name in _CLOSING_FIELDS if not seen.get(name)]
            return then.model_copy(update={name: Delivery.model_fields[name].get_default() for name in unknown})
        return then

    def _ever(self, name: str, value: str) -> bool:
        return any(each.value == value for each in self.said.get(name, []))

    def _inferred_events(self) -> list[TicketEvent]:
        """Infers closings and reopenings from the states that were seen, since most sources list no events."""
        told = {(each.time, each.kind) for each in self.events if each.time and each.kind in ("closed", "reopened")}
        ends = {(datetime.fromisoformat(str(each.value)), "closed") for each in self.said.get("closed", [])}
        seen = {(time, str(each.value)) for each in self.said.get("state", []) for time in each.times}
        found, is_closed = [], False
        for time, sign in sorted({*told, *ends, *seen}, key=lambda each: (each[0], _STAGES.index(each[1]))):
            was_closed, is_closed = is_closed, sign in ("closed", "merged")
            if is_closed != was_closed and time > _UNDATED:
                found.append(TicketEvent(kind="closed" if is_closed else "reopened", time=time))
        return [each for each in found if (each.time, each.kind) not in told]


def merged(histories: Sequence[TicketHistory]) -> TicketHistory:
    names = sorted({name for each in histories for name in each.said})
    return TicketHistory(
        said={name: _sightings(name, [one for each in histories for one in each.said.get(name, [])]) for name in names},
        comments=_comments(one for each in histories for one in each.comments),
        events=sorted(_distinct(one for each in histories for one in each.events), key=_event_order),
        links=_distinct(one for each in histories for one in each.links),
    )


def merge(deliveries: Iterable[Delivery]) -> Delivery:
    """Merges one ticket's deliveries. For each field, the newest delivery that has a value wins."""
    return merged([TicketHistory.of(each) for each in deliveries]).present


def as_of(deliveries: Iterable[Delivery], time: datetime) -> Delivery | None:
    """One ticket as its deliveries prove it to have stood at `time`. None unless they prove that it existed.

    Trackers do not date the edit of a title, a description or a label. So those come only from a delivery whose
    `updated` is no later than `time`. Of the others, only what carries an early enough date of its own is kept.
    """
    deliveries = list(deliveries)
    known = [then for each in deliveries if (then := _known_by(each, time))]
    if not known:
        return None
    then = merge(known)
    # The kind is part of the ticket's identity, so it comes from all deliveries.
    then.kind = merge(deliveries).kind
    if closings(then) or then.merged:
        then.state = _state_at(then, time)
    then.closed = max(closings(then), default=None) if then.state != "open" else None
    then.resolution = then.resolution if then.state != "open" else None
    then.updated = _last_activity(then)
    return then


def closings(delivery: Delivery) -> list[datetime]:
    return [each.time for each in delivery.events if each.time and each.kind in ("closed", "merged")]


def _sightings(name: str, sightings: list[Sighting]) -> list[Sighting]:
    first = sightings[0]
    if len(first.times) == 1 and all((each.value, each.times) == (first.value, first.times) for each in sightings):
        return [first]
    times: defaultdict[str, set[datetime]] = defaultdict(set)
    for each in sightings:
        times[json.dumps(each.value)].update(each.times)
    found = [
        Sighting(value=json.loads(value), times=sorted(seen if name == "state" else {min(seen), max(seen)}))
        for value, seen in sorted(times.items())
    ]
    # It differs in every delivery, and only the newest tells anything.
    return [max(found, key=_recency)] if name == "updated" else found


def _comments(comments: Iterable[Comment]) -> list[Comment]:
    newest: dict[object, Comment] = {}
    for each in sorted(comments, key=_comment_rank):
        is_gone = each.deleted and each.id
        newest[each.id or (each.author, each.created, each.text)] = (
            Comment(id=each.id, text="", deleted=True) if is_gone else each
        )
    return sorted(newest.values(), key=lambda each: (each.created or _UNDATED, each.model_dump_json()))


def _comment_rank(comment: Comment) -> tuple[bool, bool, datetime, bool, str]:
    """A sort key for the copies of one comment. The last one wins."""
    is_released, is_withheld = (comment.visibility == each for each in ("released", "withheld"))
    return comment.deleted, is_released, comment.updated or _UNDATED, is_withheld, comment.model_dump_json()


def _is_shown(comment: Comment) -> bool:
    return not comment.deleted and comment.visibility != "withheld"


def _distinct(parts: Iterable[M]) -> list[M]:
    return [each for _, each in sorted({each.model_dump_json(): each for each in parts}.items())]


def _event_order(event: TicketEvent) -> tuple[datetime, bool, str]:
    return event.time or _UNDATED, event.kind != "reopened", event.model_dump_json()


def _recency(sighting: Sighting) -> tuple[datetime, int, int, str]:
    text = json.dumps(sighting.value)
    stage = _STAGES.index(sighting.value) if sighting.value in _STAGES else 0
    return sighting.times[-1], stage, len(text), text


def _newest(sightings: list[Sighting]) -> JsonValue:
    return max(sightings, key=_recency).value


def _oldest(sightings: list[Sighting]) -> Sighting:
    return min(sightings, key=lambda each: each.times[0])


def _seen_by(sightings: list[Sighting], moment: datetime) -> list[Sighting]:
    cut = (Sighting(value=each.value, times=[time for time in each.times if time <= moment]) for each in sightings)
    return [each for each in cut if each.times]


def _state_at(now: Delivery, moment: datetime) -> TicketState | None:
    if now.state == "merged" and (now.merged or now.closed or _last_activity(now)) <= moment:
        return "merged"
    turns = [each.kind for each in now.events if each.time and each.time <= moment and each.kind != "referenced"]
    return "closed" if turns[-1:] == ["closed"] else "open" if now.state or turns else None


def _last_activity(delivery: Delivery) -> datetime:
    """The latest timestamp anywhere in the delivery."""
    times = [delivery.created, delivery.updated, delivery.closed, delivery.merged]
    times += [each.updated or each.created for each in delivery.comments]
    times += [each.time for each in delivery.events] + [each.time for each in delivery.links]
    return max(filter(None, times), default=_UNDATED)


def _in_utc(model: M) -> M:
    """The same moment in two zones is one value."""
    times = {name: each for name, each in vars(model).items() if isinstance(each, datetime)}
    moved = {name: each.astimezone(UTC) for name, each in times.items() if each.utcoffset()}
    return model.model_copy(update=moved) if moved else model


def _known_by(delivery: Delivery, time: datetime) -> Delivery | None:
    def by_then(moment: datetime | None) -> bool:
        return moment is not None and moment <= time

    # A mention elsewhere does not move a ticket's `updated`, so its parts are judged by their own dates.
    stages = delivery.created, delivery.closed, delivery.merged
    is_early = by_then(delivery.updated) and all(by_then(each or time) for each in stages)
    undated = time if is_early else None
    comments = [
        each for each in delivery.comments if by_then(each.updated or undated) and by_then(each.created or time)
    ]
    parts = {
        "comments": [each for each in comments if is_early or not each.deleted],
        "events": [each for each in delivery.events if by_then(each.time or undated)],
        "links": [each for each in delivery.links if by_then(each.time or undated)],
    }
    if is_early:
        return delivery.model_copy(update=parts)
    if not (by_then(delivery.created) or any(parts.values())):
        return None
    lasting = delivery.model_dump(include={"tracker", "project", "key", "kind", "url", "author"})
    dates = {name: moment for name in ("created", "closed", "merged") if by_then(moment := getattr(delivery, name))}
    merging = {"state": "merged", "merge_commit": delivery.merge_commit} if "merged" in dates else {}
    return Delivery.model_validate(lasting | dates | merging | parts)
