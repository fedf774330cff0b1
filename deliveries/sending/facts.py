"""Reads the rules' facts from the database, a batch of people at a time."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import Any

from django.db.models import QuerySet

from campaigns.messages.composer import Composer
from campaigns.models import Campaign, Number, Policy
from contacts.engagement import Tier, tier
from contacts.models import Contact
from core import clock
from core.prepared import Prepared
from deliveries.models import Delivery
from deliveries.rules.facts import WINDOW, Limits, Offer, Person
from deliveries.rules.gate import CAP_PERIOD
from deliveries.rules.holdout import in_holdout
from deliveries.rules.hours import QuietHours
from deliveries.rules.outcomes import SENT
from deliveries.sending import outside, people
from optouts import ledger
from optouts.keywords import reviews


def limits_of(policy: Policy, campaign: Campaign | None = None) -> Limits:
    hours = campaign if campaign and campaign.own_hours else policy
    return Limits(
        quiet_hours=QuietHours(hours.quiet_start, hours.quiet_end),
        cap_gap=timedelta(hours=policy.cap_hours),
        cap_per_week=policy.cap_per_week,
        rest=timedelta(days=policy.resting_days),
        us_paused=policy.us_paused,
        exclude_inactive=policy.exclude_inactive,
    )


def offer_of(
    campaign: Campaign, policy: Policy | None = None, composer: Composer | None = None
) -> Offer:
    """The campaign as the rules see it. A draft is taken as if it were launched now."""
    return Offer(
        ends_at=campaign.offer_end(clock.now()),
        limits=limits_of(policy or Policy.load(), campaign),
        marketing=(composer or Composer(campaign)).marketing,
        cancelled=campaign.state == Campaign.State.CANCELLED,
        # A timed retry would be a broadcast.
        retry=campaign.retry and not campaign.only_on_reply,
        max_retries=campaign.max_retries,
        spread_from=campaign.offer_start(clock.now()) if campaign.spreads_retries else None,
    )


def persons_of(
    deliveries: Sequence[Delivery], campaign: Campaign, now: datetime, *, marketing: bool
) -> list[Person]:
    """The facts for each of a campaign's deliveries, whose contacts are already loaded."""
    contacts = [delivery.contact for delivery in deliveries]
    own = [delivery.pk for delivery in deliveries]
    found = persons(contacts, campaign.number, now, marketing=marketing, campaign=campaign, own=own)
    for delivery, person in zip(deliveries, found, strict=True):
        if delivery.duplicate:
            person.number_changed = True
            person.opted_out &= bool(delivery.contact.phone)  # Merged away, not erased.
        if delivery.pk:  # The draw goes by the contact's id, which a merge can change.
            person.holdout = delivery.held_out
        person.opted_out |= delivery.closed
        person.converted = bool(delivery.converted_at or delivery.cancel_event_at)
    return found


def persons(
    contacts: Sequence[Contact],
    number: Number,
    now: datetime,
    *,
    marketing: bool,
    campaign: Campaign | None = None,
    own: Sequence[int | None] = (),
) -> list[Person]:
    """The facts for each contact, in the same few queries however many there are.

    `own` has the id of each one's delivery, which does not count against itself.
    """
    phones = [contact.phone for contact in contacts if contact.phone]
    standings = ledger.standings(phones)
    in_review = reviews.open_since(phones) if marketing else {}
    wrote = people.last_wrote(phones, number)
    sent = _sent_lately([contact.pk for contact in contacts if contact.pk], campaign, now)
    elsewhere = outside.lately(contacts, number, now) if marketing else {}

    found = []
    for contact, own_id in zip_longest(contacts, own):
        if not contact.phone:
            found.append(Person(opted_in=False))
            continue
        standing = standings[contact.phone]
        lately = [send for pk, send in sent.get(contact.pk, {}).items() if pk != own_id]
        person = Person(
            zone=contact.zone,
            # A move ends the opt-in at the old number, and is the better reason to give.
            opted_in=standing.agrees(marketing) or standing.left_at is not None,
            number_changed=standing.left_at is not None,
            opted_out=standing.blocks(marketing),
            inactive=tier(contact.last_engaged_at, contact.marketing_delivered, now)
            == Tier.INACTIVE,
            in_us=contact.country == "US",
            undeliverable_streak=contact.undeliverable_streak,
            last_undeliverable_at=contact.last_undeliverable_at,
            withheld_streak=contact.withheld_streak,
            last_withheld_at=contact.last_withheld_at,
            wrote_at=wrote.get(contact.phone),
            review_since=in_review.get(contact.phone),
        )
        if lately:
            person.marketed_at = tuple(sorted(at for at, marketed in lately if marketed))
            person.counted_today = any(at > now - WINDOW for at, _ in lately)
        if theirs := elsewhere.get(contact.phone):
            person.outside_withheld_at = theirs.withheld_at
            person.marketed_at = tuple(sorted([*person.marketed_at, *theirs.delivered]))
        if campaign:
            person.holdout = in_holdout(campaign.holdout_seed, contact.pk, campaign.holdout_percent)
        found.append(person)
    return found


def _sent_lately(
    contact_ids: Collection[int], campaign: Campaign | None, now: datetime
) -> dict[int, dict[int, tuple[datetime, bool]]]:
    # Only a triggered campaign can have sent them another.
    left_out = campaign.pk if campaign and not campaign.is_triggered else None
    sent: defaultdict[int, dict[int, tuple[datetime, bool]]] = defaultdict(dict)
    for pk, contact_id, campaign_id, at, marketing in _sent_since(contact_ids, now - CAP_PERIOD):
        if campaign_id != left_out:
            sent[contact_id][pk] = at, marketing
    return sent


@Prepared
def _sent_since(contact_ids: Collection[int], since: datetime) -> QuerySet[Delivery, Any]:
    sent = Delivery.objects.filter(contact__in=contact_ids, outcome__in=SENT, sent_at__gt=since)
    return sent.values_list("pk", "contact_id", "campaign_id", "sent_at", "marketing")
