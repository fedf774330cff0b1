"""What a launch would do, found by putting the audience through the real gate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from campaigns.messages.composer import Composer
from campaigns.models import Campaign, Policy
from contacts.models import Contact
from core.bulk import chunks
from deliveries.reports.daily_limit import LimitQueue
from deliveries.reports.samples import EVERYONE, Sample, draw
from deliveries.rules import gate, positions
from deliveries.rules.facts import Person
from deliveries.rules.gate import Stop, Wait
from deliveries.rules.outcomes import Reason
from deliveries.runs.forecaster import Forecaster
from deliveries.sending import allowance, facts, holds
from deliveries.sending.terms import compose

CHUNK = 2000

Verdict = Stop | Wait | None


@dataclass
class Preview:
    forecaster: Forecaster
    skipped: Counter[str] = field(default_factory=Counter)
    waiting: Counter[str] = field(default_factory=Counter)
    # Of those who will be sent to.
    countries: Counter[str] = field(default_factory=Counter)
    # Left out by `exclude_unlikely`, and so not part of the audience.
    unlikely: int = 0
    # How many people the figures are estimated from, if not from everyone.
    sample_size: int = 0
    expected_withheld: dict[str, int] | None = None

    @property
    def sampled(self) -> bool:
        return self.sample_size > 0

    @property
    def sendable(self) -> int:
        return self.countries.total()

    @property
    def audience(self) -> int:
        return self.sendable + self.skipped.total()

    def as_json(self) -> dict[str, Any]:
        return {
            "audience": self.audience,
            "sendable": self.sendable,
            "skipped": dict(self.skipped),
            "waiting": dict(self.waiting),
            "expected_withheld": self.expected_withheld,
        }


def preview(campaign: Campaign, now: datetime, sample: int = EVERYONE) -> Preview:
    """With `sample`, an audience larger than that is judged from about so many of its people."""
    if campaign.is_triggered:  # Its launch sends nothing.
        return Preview(Forecaster.load(campaign, now))
    return preview_from(draw(campaign, now, over=sample, wanted=sample), campaign, now)


def preview_from(sample: Sample, campaign: Campaign, now: datetime) -> Preview:
    found, start = Preview(Forecaster.load(campaign, now)), _start(campaign, now)
    scale, queue = sample.scale, _limit_queue(campaign, sample.of, now)
    queued = 0
    for contact, person, verdict in _gated(campaign, sample.ids, now):
        if campaign.exclude_unlikely and found.forecaster.unlikely(contact):
            found.unlikely += 1
        elif isinstance(verdict, Stop):
            found.skipped[verdict.reason.value] += 1
        else:
            found.countries[contact.country] += 1
            found.forecaster.add(contact, campaign.only_on_reply or person.window_open(start))
            if verdict:
                found.waiting[verdict.reason.value] += 1
            if queue:
                # In whole people, which add up to the estimate however the scale rounds.
                queued += 1
                weight = int(queued * scale) - int((queued - 1) * scale)
                queue.add(contact.pk, person, verdict, weight)

    if not sample.is_whole:
        found.sample_size = len(sample.ids)
        _scale_up(found, scale, sample.of)
    if queue:
        scale *= _apply_limit(found, queue)
    found.expected_withheld = found.forecaster.expected(scale)
    return found


def verdicts(
    campaign: Campaign, ids: Sequence[int], now: datetime
) -> Iterator[tuple[Contact, Verdict]]:
    """The gate's word on each of these, in order of id, but for those left out as unlikely."""
    forecaster = Forecaster.load(campaign, now) if campaign.exclude_unlikely else None
    for contact, _, verdict in _gated(campaign, ids, now):
        if not (forecaster and forecaster.unlikely(contact)):
            yield contact, verdict


def _gated(
    campaign: Campaign, ids: Sequence[int], now: datetime
) -> Iterator[tuple[Contact, Person, Verdict]]:
    composer, policy, start = Composer(campaign), Policy.load(), _start(campaign, now)
    offer = facts.offer_of(campaign, policy, composer)
    paused = holds.number_hold(campaign.number, now, policy)
    heeded = () if campaign.only_on_reply else gate.EVERY_WAIT
    for some in chunks(ids, CHUNK):
        contacts = list(Contact.objects.filter(pk__in=some).order_by("pk"))
        persons = facts.persons(
            contacts, campaign.number, start, marketing=offer.marketing, campaign=campaign
        )
        for contact, person in zip(contacts, persons, strict=True):
            if campaign.only_on_reply:
                person.wrote_at = start  # Nothing goes until they have.
            message = compose(composer, contact, contact.pk)
            unfit = message if isinstance(message, Reason) else None
            verdict = gate.check(offer, person, start, unfit=unfit, heeded=heeded)
            if isinstance(verdict, Wait):
                verdict = positions.after_wait(verdict, offer, person)
            if paused and not isinstance(verdict, Stop):
                verdict = Wait(Reason.PAUSED, verdict.until if verdict else start)
            yield contact, person, verdict


def _start(campaign: Campaign, now: datetime) -> datetime:
    return max(campaign.starts_at or now, now)


def _scale_up(found: Preview, scale: float, size: int) -> None:
    for counts in (found.skipped, found.waiting, found.countries):
        for key in counts:
            counts[key] = int(counts[key] * scale)
    found.unlikely = int(found.unlikely * scale)
    # What rounding lost goes to the largest group, so that the parts still add up.
    if counts := found.countries or found.skipped:
        counts[counts.most_common(1)[0][0]] += size - found.unlikely - found.audience


def _limit_queue(campaign: Campaign, size: int, now: datetime) -> LimitQueue | None:
    """None where the daily limit has room for everyone."""
    limit, start = campaign.number.messaging_limit, _start(campaign, now)
    if not limit or size + allowance.count(start)[0] <= limit:
        return None
    offer = replace(facts.offer_of(campaign), ends_at=campaign.offer_end(now))
    return LimitQueue(limit, offer, start)


def _apply_limit(found: Preview, queue: LimitQueue) -> float:
    """Leave out those who get no place in time. Gives the share of the sendable that remains."""
    delayed, unsent = queue.play()
    found.waiting[Reason.MESSAGING_LIMIT.value] += delayed
    found.waiting -= Counter({str(reason): people for reason, people in unsent.items()})
    if not (left_out := min(unsent.total(), found.sendable)):
        return 1
    found.skipped[Reason.MESSAGING_LIMIT.value] = left_out
    # Who they are is settled only as it sends, so each group loses its share.
    remaining, share = found.sendable - left_out, 1 - left_out / found.sendable
    for country, people in found.countries.items():
        found.countries[country] = int(people * share)
    found.countries[found.countries.most_common(1)[0][0]] += remaining - found.sendable
    return share
