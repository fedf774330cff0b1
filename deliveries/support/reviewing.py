"""What staff do to many deliveries at once: note them, mark them reviewed, ask to send again."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, QuerySet, TextField, Value, When
from django.db.models.functions import Concat
from django.urls import reverse

from core import audit, batches, clock
from core.bulk import read_ids
from core.formatting import counted, when
from core.models import Job
from core.refusals import Refusal
from deliveries.models import Delivery
from deliveries.rules.outcomes import Position, Reason
from deliveries.sending import people, resends

MOST_RESENT = 200
DELIVERIES = "delivery,deliveries"


class Resent(NamedTuple):
    """What came of asking, a sentence for each kind of answer."""

    planned: list[str]
    refused: list[str]


@dataclass
class Mark:
    user_id: int
    reviewed: bool | None  # None only adds the note.
    note: str

    def apply(self, ids: Sequence[int]) -> Counter[str]:
        chosen = Delivery.objects.filter(pk__in=ids)
        people.locked(chosen.values_list("contact", flat=True))
        counts: Counter[str] = Counter()
        if self.reviewed is not None:
            at, by = (clock.now(), self.user_id) if self.reviewed else (None, None)
            counts["marked"] = chosen.update(reviewed_at=at, reviewed_by=by)
        if self.note:
            added = Concat("note", Value(f"\n{self.note}"), output_field=TextField())
            first = When(note="", then=Value(self.note))
            noted = Case(first, default=added, output_field=TextField())
            # Nothing is written down about a person who has been erased.
            counts["noted"] = chosen.filter(contact__erased_at=None).update(note=noted)
        return counts

    def finish(self, user: User, counts: Counter[str]) -> str:
        if self.reviewed is None:
            noted = counted(counts["noted"], DELIVERIES)
            audit.log(user, Delivery, f"Added a note to {noted}.")
            return f"Note added to {noted}."
        marked = counted(counts["marked"], DELIVERIES)
        state = "reviewed" if self.reviewed else "not reviewed"
        audit.log(user, Delivery, f"Marked {marked} as {state}.")
        return f"{marked} {'marked as reviewed' if self.reviewed else 'put back to review'}."


def mark(
    deliveries: QuerySet[Delivery], user: User, *, reviewed: bool, note: str = ""
) -> Job | str:
    title = "Mark deliveries as reviewed" if reviewed else "Put deliveries back to review"
    return _run_or_queue(Mark(user.pk, reviewed, note), deliveries, user, title)


def states(deliveries: Iterable[Delivery]) -> dict[str, str]:
    """What a page shows of each, so that its buttons can tell when one has gone again since."""
    return {
        f"{one.campaign} to {one.contact.phone or f'erased person {one.contact_id}'}": (
            f"{one.get_outcome_display().lower()}, after {counted(one.requests, 'try,tries')}"
        )
        for one in deliveries
    }


def annotate(deliveries: QuerySet[Delivery], user: User, note: str) -> Job | str | None:
    """Adds to what colleagues have noted, and never replaces it. None if all have been erased."""
    if not note:
        raise Refusal("Write the note first.")
    if not deliveries.filter(contact__erased_at=None).exists():
        return None
    return _run_or_queue(Mark(user.pk, None, note), deliveries, user, "Add a note to deliveries")


def resend(deliveries: Iterable[Delivery], user: User, *, accept_risk: bool) -> Resent:
    positions: list[Position] = []
    refusals: Counter[str] = Counter()
    for delivery in deliveries:
        try:
            with transaction.atomic():
                positions.append(resends.ask(delivery, user, accept_risk=accept_risk))
                # Should it fail again, someone must look again.
                Delivery.objects.filter(pk=delivery.pk).update(reviewed_at=None, reviewed_by=None)
        except Refusal as refusal:
            refusals[str(refusal)] += 1
    refused = [f"{counted(n, 'message')} not queued. {why}" for why, n in refusals.most_common()]
    return Resent(_plans(positions, clock.now()), refused)


def resendable_ids(deliveries: QuerySet[Delivery]) -> list[int]:
    ids = list(deliveries.values_list("pk", flat=True)[: MOST_RESENT + 1])
    if len(ids) > MOST_RESENT:
        raise Refusal(
            f"At most {MOST_RESENT} can be sent again at a time. Select fewer; to retry all of a"
            " campaign's withheld messages, a marketer can turn its retries on."
        )
    return ids


def _run_or_queue(
    change: Mark, deliveries: QuerySet[Delivery], user: User, title: str
) -> Job | str:
    return batches.run_or_queue(
        change,
        read_ids(deliveries, "pk"),
        user,
        title=title,
        back=reverse("support:failures"),
        permissions=["deliveries.review_delivery"],
    )


def _plans(positions: Sequence[Position], now: datetime) -> list[str]:
    times: dict[Reason | None, list[datetime]] = {}
    for position in positions:
        times.setdefault(position.reason, []).append(position.due_at or now)
    return [_plan(reason, due) for reason, due in times.items()]


def _plan(reason: Reason | None, due: Sequence[datetime]) -> str:
    messages = counted(len(due), "message")
    if reason is None:
        return f"{messages} will go again now."
    if reason is Reason.PAUSED:
        return f"{messages} will go again once sending is no longer paused."
    first = "" if len(due) == 1 else ", the first"
    return f"{messages} will go again{first} on {when(min(due))}. Why the wait: {reason.label}."
