"""What staff do to many deliveries at once: note them, mark them reviewed, ask to send again."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, QuerySet, TextField, Value, When
from django.db.models.functions import Concat
from django.utils import timezone

from core import audit
from core.bulk import chunks
from core.formatting import counted, when
from core.refusals import Refusal
from deliveries.models import Delivery
from deliveries.rules.outcomes import Position, Reason
from deliveries.sending import people, resends

MOST_MARKED = 20_000
MOST_RESENT = 200
DELIVERIES = "delivery,deliveries"


class Resent(NamedTuple):
    """What came of asking, a sentence for each kind of answer."""

    planned: list[str]
    refused: list[str]


def mark(deliveries: QuerySet[Delivery], user: User, *, reviewed: bool, note: str = "") -> int:
    values: dict[str, object] = {"reviewed_at": None, "reviewed_by": None}
    if reviewed:
        values = {"reviewed_at": timezone.now(), "reviewed_by": user}
    count = _write(deliveries, values, note)
    state = "reviewed" if reviewed else "not reviewed"
    audit.log(user, Delivery, f"Marked {counted(count, DELIVERIES)} as {state}.")
    return count


def states(deliveries: Iterable[Delivery]) -> dict[str, str]:
    """What a page shows of each, so that its buttons can tell when one has gone again since."""
    return {
        f"{one.campaign} to {one.contact.phone or f'erased person {one.contact_id}'}": (
            f"{one.get_outcome_display().lower()}, after {counted(one.requests, 'try,tries')}"
        )
        for one in deliveries
    }


def annotate(deliveries: QuerySet[Delivery], user: User, note: str) -> int:
    """Adds to what colleagues have noted, and never replaces it."""
    if not note:
        raise Refusal("Write the note first.")
    count = _write(deliveries.filter(contact__erased_at=None), {}, note)
    audit.log(user, Delivery, f"Added a note to {counted(count, DELIVERIES)}.")
    return count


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
    return Resent(_plans(positions, timezone.now()), refused)


def resendable_ids(deliveries: QuerySet[Delivery]) -> list[int]:
    ids = list(deliveries.values_list("pk", flat=True)[: MOST_RESENT + 1])
    if len(ids) > MOST_RESENT:
        raise Refusal(
            f"At most {MOST_RESENT} can be sent again at a time. Select fewer; to retry all of a"
            " campaign's withheld messages, a marketer can turn its retries on."
        )
    return ids


def _write(deliveries: QuerySet[Delivery], values: dict[str, object], note: str) -> int:
    rows = list(deliveries.values_list("pk", "contact_id")[: MOST_MARKED + 1])
    if len(rows) > MOST_MARKED:
        raise Refusal(
            f"At most {MOST_MARKED:,} can be changed at a time. Narrow the list by campaign."
        )
    added = Concat("note", Value(f"\n{note}"), output_field=TextField())
    noted = Case(When(note="", then=Value(note)), default=added, output_field=TextField())
    for chunk in chunks(rows, 1000):
        with transaction.atomic():
            people.locked(contact_id for _, contact_id in chunk)
            chosen = Delivery.objects.filter(pk__in=[pk for pk, _ in chunk])
            if values:
                chosen.update(**values)
            if note:
                # Nothing is written down about a person who has been erased.
                chosen.filter(contact__erased_at=None).update(note=noted)
    return len(rows)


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
