"""The fold of one person's events into where they stand. Pure: no database and no clock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from optouts.models.choices import UNDONE_BY, EntryKind, OptInScope, Scope

# How far another party's clock may run ahead of ours before its dates count as wrong.
CLOCK_SKEW = timedelta(minutes=5)

BY_ADMIN = (EntryKind.LIFT, EntryKind.META_LIFT)


class PastEvent(NamedTuple):
    arrival: int  # Its place in the ledger.
    kind: str
    scope: str
    at: datetime
    recorded_at: datetime
    source: str = ""
    campaign: str = ""
    dated: bool = True

    @property
    def since(self) -> datetime:
        """When it began to count: a date still to come counts from when we heard of it."""
        return min(self.at, self.recorded_at)

    @property
    def is_future_dated(self) -> bool:
        return self.at > self.recorded_at

    @property
    def is_about_updates(self) -> bool:
        return self.scope == OptInScope.UPDATES


@dataclass(frozen=True, slots=True)
class Standing:
    opted_in: bool = False  # To all messages.
    own: Scope | None = None
    meta: bool = False
    # When its owner changed number, unless someone has opted in here since.
    left_at: datetime | None = None
    # An opt-in to updates, which stands beside any to all messages and can outlast it.
    updates: bool = False

    def agrees(self, marketing: bool) -> bool:
        """Whether an opt-in covers such a message. An opt-out is a separate matter."""
        return self.opted_in or (self.updates and not marketing)

    @property
    def takes_updates(self) -> bool:
        return self.agrees(marketing=False) and not self.blocks(marketing=False)

    @property
    def updates_only(self) -> bool:
        return self.takes_updates and not self.opted_in

    def blocks(self, marketing: bool) -> bool:
        """Whether an opt-out covers such a message. Having no opt-in is a separate matter."""
        return self.scope == Scope.ALL or (marketing and self.scope is not None)

    @property
    def scope(self) -> Scope | None:
        """What the two kinds of opt-out cover between them."""
        return self.own or (Scope.MARKETING if self.meta else None)

    @property
    def label(self) -> str:
        return "opted_out" if self.scope else "opted_in" if self.opted_in else "none"


def fold(events: Sequence[PastEvent]) -> Standing:
    stops = stops_in_force(events)
    own = {stop.scope for stop in stops if stop.kind == EntryKind.OPT_OUT}
    agreed = {event.is_about_updates for event in opt_ins_in_force(events)}
    return Standing(
        opted_in=False in agreed,
        updates=True in agreed,
        own=Scope.ALL if own - {Scope.MARKETING} else Scope.MARKETING if own else None,
        meta=any(stop.kind == EntryKind.META_STOP for stop in stops),
        left_at=max((move.at for move in _moves_in_force(events)), default=None),
    )


def _moves_in_force(events: Sequence[PastEvent]) -> Iterable[PastEvent]:
    for move in events:
        if move.kind == EntryKind.MOVED and not any(undoes(event, move) for event in events):
            yield move


def opt_ins_in_force(events: Sequence[PastEvent]) -> Iterable[PastEvent]:
    withdrawals = [event for event in events if event.kind in (EntryKind.WITHDRAW, EntryKind.MOVED)]
    for event in events:
        if event.kind in UNDONE_BY[EntryKind.WITHDRAW] and all(
            undoes(event, no) for no in withdrawals if withdraws(no.scope, event.scope)
        ):
            yield event


def withdraws(scope: str, opt_in_scope: str) -> bool:
    """A no to marketing leaves an opt-in to updates, and a no to updates leaves a full one."""
    return not scope or (scope == OptInScope.UPDATES) == (opt_in_scope == OptInScope.UPDATES)


def proof_of_opt_in(events: Sequence[PastEvent]) -> PastEvent | None:
    """The opt-in to show: the widest, then one with a date, then the latest."""
    return max(
        opt_ins_in_force(events),
        key=lambda event: (not event.is_about_updates, event.dated, event.at, -event.arrival),
        default=None,
    )


def stops_in_force(events: Sequence[PastEvent]) -> list[PastEvent]:
    """The opt-outs that nothing has undone: the widest first, then the oldest."""
    stops = [event for event in events if event.kind in (EntryKind.OPT_OUT, EntryKind.META_STOP)]
    if not stops:
        return []
    lifts = [one for one in events if one.kind not in UNDONE_BY and not one.is_about_updates]
    # Asking anew for updates leaves an opt-out standing for marketing.
    updates = [event for event in opt_ins_in_force(events) if event.is_about_updates]
    standing = [
        stop._replace(scope=Scope.MARKETING) if any(undoes(one, stop) for one in updates) else stop
        for stop in stops
        if not any(undoes(lift, stop) for lift in lifts)
    ]
    return sorted(standing, key=lambda stop: (stop.scope != Scope.ALL, stop.at, stop.arrival))


def undoes(lift: PastEvent, stop: PastEvent) -> bool:
    """When each happened decides, not when we heard. A tie or a doubt leaves the stop standing."""
    if lift.kind not in UNDONE_BY[stop.kind]:
        return False
    if stop.kind == EntryKind.MOVED and not lift.dated:
        return False  # An old file, imported again, says nothing of the number's next owner.
    if lift.arrival < stop.arrival:
        # A date still to come must not lift what has yet to be said. And WhatsApp's times are
        # whole seconds, so a stop within the lift's second may well be the later of the two.
        return not lift.is_future_dated and lift.at.replace(microsecond=0) > stop.at
    if lift.kind in BY_ADMIN:
        return True
    if stop.at > stop.recorded_at + CLOCK_SKEW and not lift.is_future_dated:
        # A stop with a wrong date held from when we heard of it, and must not hold for ever.
        return lift.at > stop.recorded_at
    return lift.at > stop.at
