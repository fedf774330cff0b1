"""What a campaign offers in each of its deliveries.

In a broadcast they are all alike. A triggered delivery has its own offer end, its event's values,
and the message as it was when the event came.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from campaigns.messages.composer import Composed, Composer, MissingValue, TooLong
from campaigns.messages.event_values import with_event
from campaigns.models import Campaign, Policy, Revision
from contacts.models import Contact
from deliveries.models import Delivery
from deliveries.rules.facts import Offer, Person
from deliveries.rules.outcomes import Reason
from deliveries.sending import facts
from deliveries.sending.links import link_for


class Terms:
    """Build one for each batch: it reads the campaign and its templates as they are now."""

    def __init__(
        self, campaign: Campaign, policy: Policy | None = None, composer: Composer | None = None
    ) -> None:
        self.campaign = campaign
        composer = composer or Composer(campaign)
        self.current = facts.offer_of(campaign, policy, composer)
        self._composers: dict[int | None, Composer] = {None: composer}

    def composer(self, delivery: Delivery) -> Composer:
        if (pk := delivery.revision_id) and pk not in self._composers:
            self._composers[pk] = Composer(self.campaign, Revision.objects.get(pk=pk))
        return self._composers[pk]

    def offer(self, delivery: Delivery) -> Offer:
        if (own_end := delivery.offer_ends_at) is None:
            return self.current
        return replace(
            self.current,
            ends_at=min(own_end, self.campaign.offer_ends_at or own_end),
            marketing=self.composer(delivery).marketing,
            spread_from=self.current.spread_from and delivery.offer_starts_at,
        )

    def message(self, delivery: Delivery) -> Composed | Reason:
        """The person's message, or the gate's reason why it cannot be filled in."""
        composer, contact = self.composer(delivery), delivery.contact
        if delivery.offer_ends_at is None:
            return compose(composer, contact, delivery.pk or 0)
        if composer.uses_link and not (delivery.link_url or self.campaign.link_url):
            return Reason.MISSING_VALUE
        contact = with_event(contact, delivery.event_values)
        return compose(composer.ending(self.offer(delivery).ends_at), contact, delivery.pk)

    def unfit(self, delivery: Delivery) -> Reason | None:
        message = self.message(delivery)
        return message if isinstance(message, Reason) else None

    def cases(
        self, deliveries: Sequence[Delivery], now: datetime
    ) -> list[tuple[Delivery, Offer, Person]]:
        """Each delivery, whose contact is already loaded, with all that the rules ask about it."""
        offers = [self.offer(delivery) for delivery in deliveries]
        kinds = defaultdict(list)
        for delivery, offer in zip(deliveries, offers, strict=True):
            kinds[offer.marketing].append(delivery)
        persons = {
            marketing: iter(facts.persons_of(theirs, self.campaign, now, marketing=marketing))
            for marketing, theirs in kinds.items()
        }
        return [
            (delivery, offer, next(persons[offer.marketing]))
            for delivery, offer in zip(deliveries, offers, strict=True)
        ]


def compose(composer: Composer, contact: Contact, delivery_id: int) -> Composed | Reason:
    """The person's message, or the gate's reason why it cannot be filled in."""
    try:
        return composer.compose(contact, link_for(delivery_id) if composer.uses_link else "")
    except MissingValue:
        return Reason.MISSING_VALUE
    except TooLong:
        return Reason.TOO_LONG


def has_expired(delivery: Delivery, now: datetime) -> bool:
    """Is a triggered delivery's own offer over? Nothing reopens it, unlike a campaign's."""
    return delivery.offer_ends_at is not None and delivery.offer_ends_at <= now
