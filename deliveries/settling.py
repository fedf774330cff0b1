"""The one way that news of an attempt is applied, be it a response, a status or a lost lease."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db import transaction

from campaigns.models import Campaign, Number
from contacts.models import Contact
from deliveries import facts, people
from deliveries.models import Attempt, Delivery
from deliveries.rules import positions, statuses
from deliveries.rules.outcomes import RETURNED, SENT, Kind, State
from deliveries.rules.positions import Try
from deliveries.rules.statuses import News
from deliveries.rules.streaks import TELLING
from deliveries.sending import direct, faults
from deliveries.sending.jobs import Ref
from optouts import aliases, ledger
from optouts.common.bulk import update_rows
from whatsapp.errors import Action, explain

SUMMARY_FIELDS = (
    *("error_code", "requests", "retries", "sent_at", "withheld_at", "delivered_at", "read_at"),
    *("recovered_by", "billable", "window_due_at", "window_used", "retry_asked", "resend_of"),
)


class Report(NamedTuple):
    ref: Ref
    news: News
    # Another address by which WhatsApp knows the person.
    alias: str = ""


@dataclass(frozen=True, slots=True)
class Change:
    attempt: Attempt
    before: News
    was: State

    @property
    def is_new_failure(self) -> bool:
        # A code can mean something else once the response says that the message was held.
        news = self.attempt.news
        return bool(news.failure) and (news.failure, news.held) != (
            self.before.failure,
            self.before.held,
        )


@transaction.atomic
def settle(reports: Sequence[Report], now: datetime) -> list[Change]:
    if not reports:
        return []
    contacts = people.locked(report.ref.contact_id for report in reports)
    attempts = _attempts_around([report.ref for report in reports])
    numbers = Number.objects.in_bulk()
    changes = _merge(reports, attempts, numbers)
    changed = [change.attempt for change in changes]
    update_rows(changed, Attempt.NEWS_FIELDS)

    _learn_aliases(reports, attempts, contacts)
    _note_on_people(changes, contacts)
    _move_deliveries(changes, attempts.values(), contacts, now)
    direct.requeue([change.attempt for change in changes if change.was not in RETURNED], now)

    failed = [change.attempt for change in changes if change.is_new_failure]
    _honour_opt_outs(failed, contacts)
    faults.respond([attempt for attempt in failed if not attempt.delivered_at], numbers, now)
    return changes


def _attempts_around(refs: Sequence[Ref]) -> dict[int, Attempt]:
    """These attempts, and every other attempt of their deliveries."""
    found = list(Attempt.objects.filter(delivery__in={r.delivery_id for r in refs} - {None}))
    # One to a stranger has no contact to lock, so these are locked themselves.
    alone = Attempt.objects.filter(pk__in=[r.attempt_id for r in refs if r.delivery_id is None])
    found += alone.select_for_update(no_key=True).order_by("pk")
    return {attempt.pk: attempt for attempt in sorted(found, key=lambda attempt: attempt.pk)}


def _merge(
    reports: Sequence[Report], attempts: dict[int, Attempt], numbers: dict[int, Number]
) -> list[Change]:
    heard: defaultdict[int, list[News]] = defaultdict(list)
    for report in reports:
        heard[report.ref.attempt_id].append(report.news)
    changes = []
    for attempt_id, pieces in heard.items():
        attempt = attempts[attempt_id]
        legacy = numbers[attempt.number_id].legacy_limit_codes
        news = before = attempt.news
        for piece in pieces:
            news = statuses.merge(news, piece, legacy=legacy)
        if news != before:
            changes.append(Change(attempt, before, State(attempt.state)))
            attempt.news = news
            attempt.state = statuses.state_of(news, legacy=legacy)
    return changes


def _phone(attempt: Attempt, contacts: dict[int, Contact]) -> str:
    """Empty for a person who has been erased since."""
    return (contacts[attempt.contact_id].phone or "") if attempt.contact_id else attempt.address


def _learn_aliases(
    reports: Sequence[Report], attempts: dict[int, Attempt], contacts: dict[int, Contact]
) -> None:
    pairs = {(r.alias, _phone(attempts[r.ref.attempt_id], contacts)) for r in reports if r.alias}
    if new := sorted((alias, phone) for alias, phone in pairs if phone and alias != phone):
        aliases.link(new)


def _note_on_people(changes: Sequence[Change], contacts: dict[int, Contact]) -> None:
    touched, recount = set(), set()
    for change in changes:
        attempt = change.attempt
        if attempt.contact_id is None:
            continue
        contact = contacts[attempt.contact_id]
        if attempt.delivery_id:
            if attempt.marketing and attempt.delivered_at and not change.before.delivered_at:
                contact.marketing_delivered += 1
                touched.add(contact)
            if attempt.read_at and not change.before.read_at:
                people.advance(contact, attempt.read_at, "last_read_at", "last_engaged_at")
                touched.add(contact)
        on_a_streak = contact.withheld_streak or contact.undeliverable_streak
        if {change.was, attempt.state} & {State.WITHHELD, State.UNDELIVERABLE} or (
            on_a_streak and attempt.state in TELLING
        ):
            recount.add(contact)
    update_rows(touched, ["marketing_delivered", "last_read_at", "last_engaged_at"])
    people.recount_streaks(recount)


def _honour_opt_outs(failed: Sequence[Attempt], contacts: dict[int, Contact]) -> None:
    for attempt in failed:
        phone = _phone(attempt, contacts)
        if phone and attempt.failed_at and explain(attempt.error_code).action is Action.OPT_OUT:
            wording = f"Meta refused a send with error {attempt.error_code}."
            ledger.meta_preference(phone, stopped=True, at=attempt.failed_at, wording=wording)


def _move_deliveries(
    changes: Sequence[Change],
    attempts: Iterable[Attempt],
    contacts: dict[int, Contact],
    now: datetime,
) -> None:
    # Meta taking a message that was in flight changes nothing above the attempt.
    changes = [c for c in changes if (c.was, c.attempt.state) != (State.SENDING, State.ACCEPTED)]
    delivery_ids = {change.attempt.delivery_id for change in changes if change.attempt.delivery_id}
    deliveries = list(Delivery.objects.filter(pk__in=delivery_ids))
    moved = {change.attempt.pk for change in changes if change.attempt.state != change.was}
    history: defaultdict[int | None, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        history[attempt.delivery_id].append(attempt)

    undecided: defaultdict[int, list[tuple[Delivery, list[Try]]]] = defaultdict(list)
    for delivery in deliveries:
        own = history[delivery.pk]
        tries = [as_try(attempt) for attempt in own]
        position = positions.settled(tries)
        _sum_up(delivery, own, tries)
        # News of an older attempt matters only where it bears on whether the message got through.
        older_matters = any(attempt.pk in moved for attempt in own) and (
            delivery.outcome in SENT or (position is not None and position.outcome in SENT)
        )
        if own[-1].pk not in moved and not older_matters:
            continue
        _forget_spent_requests(delivery, tries[-1])
        if position:
            delivery.position = position
        else:
            delivery.contact = contacts[delivery.contact_id]
            undecided[delivery.campaign_id].append((delivery, tries))

    for campaign in Campaign.objects.filter(pk__in=undecided).select_related("number"):
        offer = facts.offer_of(campaign)
        batch = undecided[campaign.pk]
        persons = facts.persons_of([delivery for delivery, _ in batch], campaign, offer, now)
        for (delivery, tries), person in zip(batch, persons, strict=True):
            requests = delivery.staff_requests
            delivery.position = positions.after_attempts(tries, requests, offer, person, now)
            if tries[-1].kind is Kind.WINDOW and tries[-1].state in RETURNED:
                delivery.window_due_at = now + positions.back_off(tries)
    update_rows(deliveries, (*Delivery.POSITION_FIELDS, *SUMMARY_FIELDS))


def as_try(attempt: Attempt) -> Try:
    kind, state = Kind(attempt.kind), State(attempt.state)
    if state is State.THROTTLED:
        return Try(kind, state, attempt.failed_at, explain(attempt.error_code).wait)
    return Try(kind, state, attempt.failed_at)


def _forget_spent_requests(delivery: Delivery, last: Try) -> None:
    delivery.window_due_at = None
    if last.state is State.WITHHELD:
        delivery.retry_asked = False
    if last.kind is not Kind.RESEND:
        delivery.resend_of = ""


def _sum_up(delivery: Delivery, attempts: Sequence[Attempt], tries: Sequence[Try]) -> None:
    taken = [attempt for attempt in attempts if attempt.state not in RETURNED]
    withheld = [attempt for attempt in taken if attempt.state == State.WITHHELD]
    arrived = [attempt for attempt in taken if attempt.delivered_at]
    recovered = [attempt for attempt in arrived if withheld and attempt.pk > withheld[0].pk]

    delivery.requests = sum(attempt.state != State.NOT_SENT for attempt in attempts)
    delivery.retries = positions.retries_made(tries)
    delivery.sent_at = taken[-1].started_at if taken else None
    delivery.withheld_at = max((a.failed_at for a in withheld if a.failed_at), default=None)
    delivery.delivered_at = min((a.delivered_at for a in arrived if a.delivered_at), default=None)
    delivery.read_at = min((a.read_at for a in arrived if a.read_at), default=None)
    delivery.recovered_by = recovered[0].round if recovered else ""
    delivery.billable = any(not attempt.free for attempt in arrived)
    delivery.window_used = any(attempt.kind == Kind.WINDOW for attempt in taken)
    # A throttled retry is still a withheld delivery, so it keeps the code that says so.
    telling = attempts[-1] if attempts[-1].state == State.GLITCH else (taken or attempts)[-1]
    delivery.error_code = None if arrived else telling.error_code
