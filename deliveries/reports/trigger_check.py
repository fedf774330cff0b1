"""The check before a triggered campaign's launch: a trial on the events that came lately."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from campaigns import received
from campaigns.models import Campaign, Event
from contacts.models import Contact
from contacts.segments import counting
from core.formatting import counted
from deliveries.models import Delivery, EventResult
from deliveries.reports.launch_check import Cost, cost_of
from deliveries.reports.retry_timing import timings
from deliveries.rules import gate
from deliveries.rules.facts import Offer
from deliveries.sending.terms import Terms

LATELY = timedelta(days=7)
MOST_TRIED = 500


@dataclass
class Trial:
    """In events. It knows nothing of waits, repeats or cancelling, so `sendable` is the most."""

    countries: Counter[str] = field(default_factory=Counter)  # Of those that would be sent.
    unsent: Counter[str] = field(default_factory=Counter)  # By why, in words.

    @property
    def sendable(self) -> int:
        return self.countries.total()

    @property
    def events(self) -> int:
        return self.sendable + self.unsent.total()

    @property
    def scope(self) -> str:
        if self.events == MOST_TRIED:
            return f"The newest {MOST_TRIED} events"
        return f"{counted(self.events, 'event')} in the last {LATELY.days} days"

    @property
    def reasons(self) -> list[tuple[str, int]]:
        return self.unsent.most_common()


@dataclass(frozen=True)
class TriggerCheck:
    offer: Offer
    members: counting.Size  # Of the audience, now.
    trial: Trial
    cost: Cost  # Of the trial.
    retries: int  # That fit, for a message that started now.


def trigger_check(campaign: Campaign, now: datetime) -> TriggerCheck:
    terms, fit = Terms(campaign), timings(campaign, now)
    events = received.newest(campaign.on_event, MOST_TRIED) if campaign.on_event else []
    trial = _try(terms, [event for event in events if event.at > now - LATELY], now)
    return TriggerCheck(
        terms.current,
        counting.size(campaign.audience(now)),
        trial,
        cost_of(trial.countries, terms.current.marketing),
        len(fit.spread if campaign.spreads_retries else fit.soon),
    )


def _try(terms: Terms, events: list[Event], now: datetime) -> Trial:
    """As if each came now, since who people are and what they agreed to are known only for now."""
    campaign, trial = terms.campaign, Trial()
    contacts = Contact.objects.in_bulk({event.address for event in events}, field_name="phone")
    members = set(campaign.audience(now).filter(phone__in=contacts).values_list("phone", flat=True))
    deliveries = []
    for event in events:
        if event.address not in contacts:
            trial.unsent[EventResult.Result.NOT_A_CONTACT.label] += 1
        elif event.address not in members:
            trial.unsent[EventResult.Result.NOT_IN_AUDIENCE.label] += 1
        else:
            own = {"event_values": event.values, "link_url": event.link}
            contact, end = contacts[event.address], terms.current.ends_at
            deliveries.append(
                Delivery(id=0, campaign=campaign, contact=contact, offer_ends_at=end, **own)
            )
    for delivery, offer, person in terms.cases(deliveries, now):
        if stop := gate.check(offer, person, now, unfit=terms.unfit(delivery), heeded=()):
            trial.unsent[stop.reason.label] += 1
        else:
            trial.countries[delivery.contact.country] += 1
    return trial
