"""Lets go what a restore put in doubt, once an admin knows that it never went."""

from collections import defaultdict
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from campaigns.models import Campaign
from core import audit
from core.prepared import Prepared
from core.refusals import Refusal
from deliveries.models import Attempt, Delivery, Run
from deliveries.rules import positions
from deliveries.rules.outcomes import Kind, Outcome, Position, State
from deliveries.sending import outcomes, people
from deliveries.sending.terms import Terms
from deliveries.sending.transitions import save_outcomes

CHUNK = 1000
# These words tell a restore's attempt from a real one, in release 1.0's wording too.
MARK = "the backup that this workspace was restored from"
DETAIL = f"It may have gone after {MARK}."
_releasing = Prepared(lambda: Run.objects.filter(last_released_id__isnull=False))


def in_doubt(campaign: Campaign) -> QuerySet[Delivery]:
    """Those that are `unknown` because of a restore, and for no other reason."""
    silent = Attempt.objects.filter(delivery=OuterRef("pk"), state=State.UNKNOWN)
    later = Attempt.objects.filter(delivery=OuterRef("delivery"), pk__gt=OuterRef("pk"))
    marked = silent.filter(~Exists(later), error_detail__contains=MARK)
    return campaign.deliveries.filter(
        Exists(marked),
        ~Exists(silent.exclude(error_detail__contains=MARK)),
        outcome=Outcome.UNKNOWN,
    )


def awaits_release(campaign: Campaign) -> bool:
    idle = Run.objects.filter(campaign=campaign, last_released_id=None)
    return idle.exists() and in_doubt(campaign).exists()


def begin(campaign: Campaign, actor: audit.Actor) -> int:
    """Gives how many will be released."""
    if not (count := in_doubt(campaign).count()):
        raise Refusal(f"No delivery of {campaign.slug} is in doubt because of a restore.")
    with transaction.atomic():
        Run.objects.filter(campaign=campaign).update(last_released_id=0)
        audit.log(actor, campaign, f"Released the {count:,} that a restore had put in doubt.")
    return count


def release_next(now: datetime) -> bool:
    return sum(release_chunk(run.pk, now) for run in _releasing()) > 0


@transaction.atomic
def release_chunk(campaign_id: int, now: datetime) -> bool:
    """True if there was any left to do."""
    run = Run.objects.select_for_update(no_key=True).get(campaign=campaign_id)
    if run.last_released_id is None:
        return False
    rest = run.campaign.deliveries.filter(pk__gt=run.last_released_id).order_by("pk")
    rows = list(rest.values_list("pk", "outcome")[:CHUNK])
    deliveries = people.locked_deliveries([pk for pk, was in rows if was == Outcome.UNKNOWN])
    still = in_doubt(run.campaign).filter(pk__in=[delivery.pk for delivery in deliveries])
    doubted = set(still.values_list("pk", flat=True))
    _release([delivery for delivery in deliveries if delivery.pk in doubted], run, now)
    run.last_released_id = rows[-1][0] if len(rows) == CHUNK else None
    run.save(update_fields=["last_released_id"])
    return True


def _release(deliveries: list[Delivery], run: Run, now: datetime) -> None:
    """Take away the attempt that stood for the doubt, and let the rules place each afresh."""
    history: defaultdict[int | None, list[Attempt]] = defaultdict(list)
    for attempt in Attempt.objects.filter(delivery__in=deliveries).order_by("pk"):
        history[attempt.delivery_id].append(attempt)
    for delivery, offer, person in Terms(run.campaign).cases(deliveries, now):
        *real, doubt = history[delivery.pk]
        summaries = outcomes.sum_up(delivery, real)
        position = positions.after_attempts(summaries, delivery.overrides, offer, person, now)
        ready = position == Position(Outcome.QUEUED, due_at=now)
        if ready or (doubt.kind == Kind.RESEND and position.outcome is not Outcome.UNKNOWN):
            # All at one time, so that the most engaged still go first.
            position = Position(Outcome.QUEUED, due_at=delivery.offer_starts_at or run.began_at)
        elif position == Position(Outcome.QUEUED):
            delivery.window_due_at = now
        delivery.position = position
    Attempt.objects.filter(pk__in=[own[-1].pk for own in history.values()]).delete()
    save_outcomes(deliveries, *outcomes.SUMMARY_FIELDS)
    outcomes.wake([delivery.contact_id for delivery in deliveries], now)
