"""What to know before a launch, beyond the gate's preview: time, cost, retries and repeats."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from decimal import Decimal

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from campaigns import received
from campaigns.messages.composer import Composed
from campaigns.messages.event_values import sample_values, with_event
from campaigns.messages.previews import MOST_SAMPLED, first_suited, preview_message
from campaigns.messages.versions import versions_of
from campaigns.models import Campaign
from campaigns.prices import price_list
from contacts.engagement import Tier, tier_filter
from contacts.models import Contact
from contacts.segments import counting
from contacts.segments.counting import Size
from deliveries.models import Delivery
from deliveries.reports.cohorts import country_name
from deliveries.reports.preview import Preview, preview_from
from deliveries.reports.samples import draw
from deliveries.rules.facts import Offer, Person
from deliveries.rules.outcomes import Outcome, Reason
from deliveries.rules.retries import retries_that_fit
from deliveries.sending import facts

# As many as the gate can judge in about half a second.
EXACT_UP_TO = 4000
# A larger audience is judged from about this many, which puts a share within two points or so.
SAMPLE = 2000
LATELY = timedelta(days=30)


@dataclass(frozen=True)
class Cost:
    """The most that it can be, as only a delivered message is billed."""

    amount: Decimal
    currency: str
    unpriced: list[str]  # Countries with no price, which the amount leaves out.
    is_known: bool


@dataclass(frozen=True)
class LaunchCheck:
    preview: Preview
    offer: Offer
    # For someone in `zone` whose every message is withheld.
    retries: list[datetime]
    zone: tzinfo
    takes: timedelta
    days_by_limit: int  # How many days Meta's daily limit spreads it over.
    outlasts_offer: bool
    cost: Cost
    inactive: Size
    had_lately: int

    @property
    def left_out(self) -> int:
        return self.preview.skipped.total()


def launch_check(campaign: Campaign, now: datetime, sample: int = SAMPLE) -> LaunchCheck:
    """Whoever asks for a larger `sample` is taken to have the time for exact counts."""
    drawn = draw(campaign, now, over=max(EXACT_UP_TO, sample), wanted=sample)
    found, offer = preview_from(drawn, campaign, now), facts.offer_of(campaign)
    start = max(campaign.starts_at or now, now)
    first = Contact.objects.filter(pk__in=drawn.ids[:1]).first()
    zone = first.zone if first else timezone.get_default_timezone()
    sent_at = offer.limits.quiet_hours.next_allowed(start, zone)
    limit = campaign.number.messaging_limit
    days = -(-found.sendable // limit) if limit else 1
    takes = timedelta(seconds=found.sendable / campaign.number.rate)
    if campaign.exclude_inactive:  # They are in no sample of the audience.
        rows = inactive(campaign, now)
        idle = Size(rows.count()) if sample > SAMPLE else counting.size(rows, counting.BRIEFLY)
    elif offer.marketing and offer.limits.exclude_inactive:
        idle = Size(0)  # The gate leaves them out, so there is nothing to suggest.
    else:
        idle = Size(drawn.estimate(tier_filter(Tier.INACTIVE, now)))
    return LaunchCheck(
        found,
        offer,
        retries=retries_that_fit(sent_at, offer, Person(zone=zone)) if offer.marketing else [],
        zone=zone,
        takes=takes,
        days_by_limit=days,
        outlasts_offer=start + takes >= offer.ends_at or Reason.MESSAGING_LIMIT in found.skipped,
        cost=cost_of(found.countries, offer.marketing),
        inactive=idle,
        had_lately=drawn.estimate(_had_it_lately(campaign, now)),
    )


def inactive(campaign: Campaign, now: datetime) -> QuerySet[Contact]:
    """The inactive of its audience, whether or not it leaves them out."""
    return campaign.audience_with_inactive(now).filter(tier_filter(Tier.INACTIVE, now))


def had_lately(campaign: Campaign, now: datetime) -> QuerySet[Contact]:
    return campaign.audience(now).filter(_had_it_lately(campaign, now))


def _had_it_lately(campaign: Campaign, now: datetime) -> Q:
    """Those to whom this template was delivered lately, in any language."""
    earlier = Campaign.objects.filter(template__name=campaign.template.name).exclude(pk=campaign.pk)
    got_it = Delivery.objects.filter(
        campaign__in=earlier, outcome=Outcome.DELIVERED, delivered_at__gte=now - LATELY
    )
    return Q(Exists(got_it.filter(contact=OuterRef("pk"))))


def sample_message(campaign: Campaign, now: datetime) -> Composed:
    """The message in its default language, as one of its people would see it."""
    version = versions_of(campaign)[0]
    events = received.for_previews(campaign.on_event) if campaign.on_event else []
    theirs = (with_event(event.contact, event.values) for event in events if event.contact)
    if real := first_suited(version, theirs):
        return preview_message(version, real, campaign)
    enrolled = list(campaign.deliveries.order_by("pk").values_list("contact")[:MOST_SAMPLED])
    people = (
        Contact.objects.filter(pk__in=[pk for (pk,) in enrolled]).order_by("pk")
        if enrolled
        else counting.some(campaign.audience(now).order_by(), MOST_SAMPLED)
    )
    values = sample_values(campaign)
    samples = [with_event(contact, values) for contact in [*people, Contact()]]
    # Even a blank contact shows the fixed values and the fallbacks.
    contact = first_suited(version, samples[:-1]) or samples[0]
    return preview_message(version, contact, campaign)


def cost_of(countries: Counter[str], marketing: bool) -> Cost:
    prices, amount, unpriced = price_list(), Decimal(0), []
    for country, people in countries.most_common():
        if (price := prices.of(country, marketing)) is None:
            unpriced.append(country_name(country))
        else:
            amount += price * people
    return Cost(amount, prices.currency, unpriced, len(unpriced) < len(countries))
