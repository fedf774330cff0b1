"""Fills in a delivery's or a campaign's event when it is about to be sent.

The change itself writes only what changed, which keeps its transaction short.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Max

from campaigns.models import Campaign
from core.bulk import update_rows
from core.outbox.models import OutboxEvent
from deliveries.models import Delivery
from deliveries.reports import export, summary
from deliveries.reports.unreached import unreached
from deliveries.rules.outcomes import is_unreached
from deliveries.sending.transitions import UNREACHED
from deliveries.sending.unapplied import Unapplied
from optouts.keywords import reviews

REVIEW_WAIT = timedelta(minutes=15)
LONGEST_HOLD = timedelta(days=7)


def prepare(events: Sequence[OutboxEvent], now: datetime) -> list[OutboxEvent]:
    """Those of one endpoint's events that may go now. The rest are put off, or end as outdated."""
    held = _recheck([event for event in events if event.type == UNREACHED], now)
    for event, until in held.items():
        event.due_at, event.state = until, event.state if until else OutboxEvent.State.OUTDATED
    update_rows(held, ["due_at", "state"])

    going = [event for event in events if event not in held]
    partial = [event for event in going if not event.is_complete]
    _fill_deliveries([event for event in partial if event.subject.startswith("delivery:")])
    _fill_campaigns([event for event in partial if event.subject.startswith("campaign:")])
    update_rows([event for event in partial if event.is_complete], ["data", "is_complete"])
    return going


def _recheck(events: Sequence[OutboxEvent], now: datetime) -> dict[OutboxEvent, datetime | None]:
    """An SMS may follow these. Gives those that must not go, each with when to look again."""
    if not events:
        return {}
    unapplied = Unapplied.read(now)  # Before the ledger, as a claim does.
    deliveries = Delivery.objects.filter(pk__in=map(_subject_id, events))
    still = dict(deliveries.filter(unreached()).values_list("pk", "contact__phone"))
    phones = set(still.values())
    wrote = unapplied.among(phones) if unapplied else phones
    set_aside = unapplied.waits(phones, now) if unapplied else {}
    in_review = deliveries.filter(contact__phone__in=reviews.open_addresses())
    undecided = {one.pk for one in in_review if is_unreached(one.outcome, one.reason)}
    # One who was unreached twice while the first event waited is announced once.
    alike = OutboxEvent.objects.filter(subject__in=[event.subject for event in events])
    groups = alike.values_list("endpoint", "type", "subject").annotate(latest=Max("pk"))
    latest = {pk for *_, pk in groups}

    held: dict[OutboxEvent, datetime | None] = {}
    for event in events:
        pk = _subject_id(event)
        if event.pk not in latest:
            held[event] = None
        elif pk not in still:
            may_clear = pk in undecided and now - event.at < LONGEST_HOLD
            held[event] = now + REVIEW_WAIT if may_clear else None
        elif still[pk] in set_aside:
            held[event] = now + REVIEW_WAIT
        elif still[pk] in wrote:
            held[event] = now
    return held


def _fill_deliveries(events: Sequence[OutboxEvent]) -> None:
    lines = export.lines_by_id([_subject_id(event) for event in events])
    for event in events:
        line = lines.get(_subject_id(event), {})
        if event.type == UNREACHED:
            event.data = line  # Afresh for each try, so that it has the phone that they have now.
        else:
            line = {name: value for name, value in line.items() if name != "claim_link"}
            event.data, event.is_complete = line | event.data, True


def _fill_campaigns(events: Sequence[OutboxEvent]) -> None:
    campaigns = Campaign.objects.filter(pk__in=map(_subject_id, events))
    reports = {campaign.pk: summary.report(campaign) for campaign in campaigns}
    for event in events:
        event.data, event.is_complete = reports.get(_subject_id(event), {}) | event.data, True


def _subject_id(event: OutboxEvent) -> int:
    return int(event.subject.partition(":")[2])
