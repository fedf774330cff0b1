"""Runs the gate on one campaign's due deliveries, and writes an attempt for each that passes."""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial

from django.db.models import QuerySet

from campaigns.messages.composer import Composed, Composer
from campaigns.models import Campaign
from contacts import engagement
from core.bulk import insert_rows
from core.prepared import Prepared
from deliveries.models import Attempt, Delivery
from deliveries.rules import gate, positions, retries
from deliveries.rules.facts import Offer, Person
from deliveries.rules.forecast import withheld_lately
from deliveries.rules.gate import Stop, Wait
from deliveries.rules.outcomes import WINDOW_SENDS, Kind, Outcome, Position, Reason
from deliveries.sending import rivals, windows
from deliveries.sending.dispatch import Dispatch
from deliveries.sending.jobs import AttemptRef
from deliveries.sending.terms import Terms
from deliveries.sending.transitions import save_outcomes

# Those turned back use no slot, so a batch may look at many more people than it sends to.
MOST_LOOKED_AT = 500
# A triggered delivery's template may be held when the campaign's present one is not.
OLD_MESSAGE_HELD_FOR = timedelta(minutes=5)

ATTEMPT_FIELDS = (
    *("delivery", "campaign", "contact", "number", "template", "kind", "retry", "started_at"),
    *("marketing", "tier", "country", "in_window", "withheld_lately"),
)
DELIVERY_FIELDS = ("error_code", "requests", "marketing", "sent_at", "window_due_at", "window_used")


class SendBatch:
    def __init__(self, dispatch: Dispatch, campaign: Campaign, composer: Composer) -> None:
        self._dispatch, self._campaign = dispatch, campaign
        self._terms = Terms(campaign, dispatch.policy, composer)
        limits = self._terms.current.limits
        self._capped = bool(limits.cap_gap or limits.cap_per_week)
        self._going: list[tuple[Delivery, Person, Composed, Kind]] = []
        self._waits: dict[str, Wait] = {}

    def claim_due(self, most: int, sooner: Collection[Campaign]) -> None:
        """Claim up to `most` sends. `sooner` are the other due offers that end before this one."""
        due = partial(_due, self._campaign.pk, self._dispatch.now)
        most = min(most, self._dispatch.slots.left)
        deliveries = self._lock(due, most)
        contested = self._contested(deliveries, sooner)
        sent = self._gate_due(deliveries, most, contested)
        # Those who give way come round again, so looking further would rewrite them without end.
        turned_back = len(deliveries) == most and sent + len(contested) < most / 2
        if turned_back and not self._dispatch.daily_limit.in_doubt:
            deliveries = self._lock(due, MOST_LOOKED_AT)
            self._gate_due(deliveries, most - sent, self._contested(deliveries, sooner))

    def claim_windows(self, ids: Sequence[int]) -> None:
        now = self._dispatch.now
        due = partial(_due_in_window, ids[:MOST_LOOKED_AT], now)
        deliveries = self._lock(due, self._dispatch.slots.left)
        welcome = windows.welcome_automatic(deliveries, self._campaign, now)
        for delivery, offer, person in self._cases(deliveries):
            is_wanted = delivery.pk in welcome or not delivery.window_is_automatic
            is_eligible = windows.is_eligible(delivery, delivery.asked_with)
            if not (is_wanted and is_eligible and person.window_open(now)):
                windows.drop(delivery, Reason.WINDOW_CLOSED)
                continue
            match self._check(delivery, offer, person, windows.heeded(delivery)):
                case Stop(reason):
                    windows.drop(delivery, reason)
                case Wait() as wait:
                    windows.postpone(delivery, wait, person)
                case Composed() as message:
                    self._going.append((delivery, person, message, delivery.window_kind))
        self._write(deliveries)

    def _cases(self, deliveries: Sequence[Delivery]) -> Iterator[tuple[Delivery, Offer, Person]]:
        """In a triggered campaign, one person may be here twice. What has just passed counts."""
        now = self._dispatch.now
        for delivery, offer, person in self._terms.cases(deliveries, now):
            for other, *_ in self._going if delivery.triggered_at else ():
                if other.contact_id == delivery.contact_id:
                    person.counted_today = True
                    person.marketed_at += (now,) if self._terms.offer(other).marketing else ()
            yield delivery, offer, person

    def _lock(self, due: Callable[..., list[Delivery]], limit: int) -> list[Delivery]:
        if not limit:
            return []
        unapplied = self._dispatch.unapplied
        found = due(most=limit + unapplied.spare)
        for delivery in found:
            delivery.campaign = self._campaign
        phones = [delivery.contact.phone for delivery in found]
        wrote, self._waits = unapplied.among(phones), unapplied.waits(phones, self._dispatch.now)
        return [delivery for delivery in found if delivery.contact.phone not in wrote][:limit]

    def _contested(self, deliveries: Sequence[Delivery], sooner: Collection[Campaign]) -> set[int]:
        """Which of these people an offer that ends sooner has yet to go to."""
        if not (sooner and self._terms.current.marketing):
            return set()
        ids, now = [delivery.contact_id for delivery in deliveries], self._dispatch.now
        if self._capped:
            due = rivals.due_in(sooner, ids, now)
        else:
            due = rivals.hurry(sooner, ids, self._dispatch.number, now)
        return due | rivals.to_enrol(sooner, ids)

    def _gate_due(self, deliveries: list[Delivery], most: int, contested: Collection[int]) -> int:
        now = self._dispatch.now
        if not self._capped:
            # With no cap to wait on, they keep their place and go on the next turn.
            deliveries = [one for one in deliveries if one.contact_id not in contested]
        seen = []
        for delivery, offer, person in self._cases(deliveries):
            if len(self._going) == most or self._dispatch.daily_limit.in_doubt:
                break
            seen.append(delivery)
            person.sooner_offer_due = delivery.contact_id in contested
            verdict = self._check(delivery, offer, person)
            is_stopped = isinstance(verdict, Stop)
            if not is_stopped and (plan := self._retry_withdrawn(delivery, offer, person)):
                delivery.position = plan
            elif isinstance(verdict, Composed):
                self._going.append((delivery, person, verdict, delivery.next_kind))
                if gate.uses_daily_limit(person, now):
                    self._dispatch.daily_limit.add_one()
            else:
                overrides = delivery.overrides
                delivery.position = positions.turned_back(
                    delivery.position, verdict, overrides, offer
                )
        return self._write(seen)

    def _check(
        self,
        delivery: Delivery,
        offer: Offer,
        person: Person,
        heeded: Collection[Reason] = gate.EVERY_WAIT,
    ) -> Stop | Wait | Composed:
        if not delivery.contact.phone:
            return Stop(Reason.OPTED_OUT)
        message = self._terms.message(delivery)
        verdict = gate.check(
            offer,
            person,
            self._dispatch.now,
            unfit=message if isinstance(message, Reason) else None,
            limit_frees_at=self._dispatch.daily_limit.frees_at,
            heeded=heeded,
        ) or self._waits.get(delivery.contact.phone)
        if not verdict and self._terms.composer(delivery).hold:
            return Wait(Reason.PAUSED, self._dispatch.now + OLD_MESSAGE_HELD_FOR)
        return verdict or (Stop(message) if isinstance(message, Reason) else message)

    def _retry_withdrawn(self, delivery: Delivery, offer: Offer, person: Person) -> Position | None:
        """The last word on a retry, whatever made it due: the toggle may have just been flipped."""
        if delivery.outcome != Outcome.RETRY_SCHEDULED:
            return None
        withheld, now = delivery.withheld, self._dispatch.now
        is_early = now < retries.timer(withheld, offer, person.zone)
        if is_early or retries.refusal(withheld, offer, person):
            return retries.plan_retry(withheld, offer, person, now)
        return None

    def _write(self, deliveries: Sequence[Delivery]) -> int:
        going, self._going = self._going, []
        dispatch = self._dispatch
        slots = [dispatch.slots.take() for _ in going]
        insert_rows(
            Attempt,
            ATTEMPT_FIELDS,
            (self._attempt(*one, slot) for one, slot in zip(going, slots, strict=True)),
        )
        attempt_ids = dict(_attempt_ids([delivery.pk for delivery, *_ in going])) if going else {}
        for (delivery, _, message, kind), slot in zip(going, slots, strict=True):
            delivery.position = Position(Outcome.ACCEPTED)
            delivery.error_code = delivery.window_due_at = None
            delivery.requests += 1
            delivery.marketing, delivery.sent_at = self._terms.composer(delivery).marketing, slot
            delivery.window_used |= kind in WINDOW_SENDS
            ref = AttemptRef(attempt_ids[delivery.pk], delivery.pk, delivery.contact_id)
            to = str(delivery.contact.phone)
            dispatch.add_job(
                ref, to, message.content, slot, marketing=message.template.is_marketing
            )
        save_outcomes(deliveries, *DELIVERY_FIELDS)
        return len(going)

    def _attempt(
        self, delivery: Delivery, person: Person, message: Composed, kind: Kind, slot: datetime
    ) -> tuple[object, ...]:
        contact, now = delivery.contact, self._dispatch.now
        return (
            *(delivery.pk, delivery.campaign_id, contact.pk, self._dispatch.number.pk),
            *(message.template.pk, kind, delivery.retries + 1 if kind is Kind.RETRY else 0, slot),
            self._terms.composer(delivery).marketing,
            engagement.tier(contact.last_engaged_at, contact.marketing_delivered, now),
            contact.country,
            person.window_open(now),
            withheld_lately(contact.last_withheld_at, now),
        )


@Prepared
def _due(campaign_id: int, now: datetime, *, most: int) -> QuerySet[Delivery]:
    due = Delivery.objects.filter(campaign=campaign_id, due_at__lte=now)
    return _free(due).order_by("due_at", "rank", "pk")[:most]


@Prepared
def _due_in_window(ids: Sequence[int], now: datetime, *, most: int) -> QuerySet[Delivery]:
    return _free(Delivery.objects.window_due(now).filter(pk__in=ids)).order_by("pk")[:most]


def _free(due: QuerySet[Delivery]) -> QuerySet[Delivery]:
    """A person whom another worker holds is left for the next claim, so a claim cannot deadlock."""
    return due.select_related("contact").select_for_update(skip_locked=True, no_key=True)


@Prepared
def _attempt_ids(deliveries: list[int]) -> QuerySet[Attempt, tuple[int | None, int]]:
    """In order, so that in a dict each delivery is left with its latest."""
    attempts = Attempt.objects.filter(delivery__in=deliveries)
    return attempts.order_by("pk").values_list("delivery_id", "pk")
