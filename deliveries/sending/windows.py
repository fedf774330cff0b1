"""Window sends: a waiting offer goes while the person's 24-hour window is open."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q, QuerySet

from campaigns.models import Campaign
from campaigns.models.campaign import ending_after
from contacts.models import Contact
from core import audit, clock
from core.formatting import stamp
from core.refusals import Refusal
from deliveries.models import Attempt, Delivery, Reply
from deliveries.rules import gate
from deliveries.rules.facts import WINDOW, Offer, Person
from deliveries.rules.holdout import in_holdout
from deliveries.rules.outcomes import RETURNED, WINDOW_SENDS, Kind, Outcome, Position, Reason, State
from deliveries.rules.windows import (
    LULL,
    Ask,
    may_go_in_window,
    may_go_when_asked,
    window_opened_at,
)
from deliveries.sending import holds, people
from deliveries.sending.terms import Terms, has_expired
from deliveries.sending.transitions import save_outcomes

MAY_BE_A_STOP = ("opt_out", "review")
LONGEST_CONVERSATION = timedelta(days=30)


def is_eligible(delivery: Delivery, ask: str = "") -> bool:
    if delivery.window_used or delivery.closed:
        return False
    position = delivery.position
    return may_go_when_asked(position, ask) if ask else may_go_in_window(position)


def one_each(deliveries: Iterable[Delivery], now: datetime, ask: str = "") -> dict[int, Delivery]:
    """Of one campaign's, by contact. Where someone has several: the newest that could go."""
    ranked = sorted(deliveries, key=lambda d: (is_eligible(d, ask), d.pk))
    return {one.contact_id: one for one in ranked if not has_expired(one, now)}


def heeded(delivery: Delivery) -> Collection[Reason]:
    """The gate's waits that hold the window send that is lined up."""
    if delivery.window_by_staff:
        return gate.STAFF_WINDOW_WAITS
    return gate.ASKED_WINDOW_WAITS if delivery.asked_with else gate.AUTOMATIC_WINDOW_WAITS


def postpone(delivery: Delivery, wait: gate.Wait, person: Person) -> None:
    if delivery.asked_with and wait.reason is Reason.REVIEW and person.wrote_at:
        # A review can end at any moment, so it is kept for as long as their window is open.
        delivery.window_due_at = min(wait.until, person.wrote_at + WINDOW)
        if delivery.position == Position(Outcome.QUEUED):
            delivery.position = Position(Outcome.QUEUED, Reason.REVIEW)
    elif person.window_open(wait.until):
        delivery.window_due_at = wait.until
    else:
        drop(delivery, Reason.WINDOW_CLOSED)


def drop(delivery: Delivery, reason: Reason) -> None:
    """Call off a window send. Whatever else was planned for the delivery stands."""
    delivery.window_due_at = None
    if delivery.outcome == Outcome.QUEUED and delivery.due_at is None:
        delivery.position = Position(Outcome.SKIPPED, reason)


def arm(writers: Collection[Contact], number_id: int, now: datetime) -> None:
    """Line up one offer for each of these locked people, who have just written to this number."""
    automatic = _open_offers(now).filter(Q(send_on_reply=True) | Q(only_on_reply=True))
    unserved = {contact.pk: contact for contact in writers}
    for campaign in automatic.filter(number_id=number_id):
        if campaign.reply_words:
            continue
        held = bool(holds.hold_on(campaign, now))
        deliveries = one_each(campaign.deliveries.filter(contact__in=unserved), now)
        if campaign.only_on_reply:
            members = campaign.audience(now).filter(pk__in=unserved.keys() - deliveries.keys())
            for contact_id in members.values_list("pk", flat=True):
                deliveries[contact_id] = enrolment(campaign, contact_id)
        times = []
        for contact_id, delivery in deliveries.items():
            if is_eligible(delivery):
                # One that is on hold may never go, so it does not use up the window.
                contact = unserved[contact_id] if held else unserved.pop(contact_id)
                if delivery.window_is_automatic or not delivery.window_due_at:
                    times.append((delivery, (contact.last_wrote_at or now) + LULL))
        line_up(times)


def welcome_automatic(
    deliveries: Sequence[Delivery], campaign: Campaign, now: datetime
) -> set[int]:
    """Which of these may go unasked: one offer a window, and never after a possible opt-out."""
    if campaign.reply_words or not (campaign.send_on_reply or campaign.only_on_reply):
        return set()
    contact_ids = [delivery.contact_id for delivery in deliveries]
    replies = Reply.objects.filter(
        contact__in=contact_ids, backfill=False, at__gt=now - LONGEST_CONVERSATION
    )
    conversations = defaultdict(list)
    for reply in replies.order_by("at", "pk"):
        if reply.number_id == campaign.number_id:
            conversations[reply.contact_id].append(reply)
    offers = Attempt.objects.filter(contact__in=contact_ids, kind__in=WINDOW_SENDS)
    offers = offers.exclude(state__in=RETURNED).order_by("pk")
    offered_at = dict(offers.values_list("contact_id", "started_at"))

    welcome = set()
    for delivery in deliveries:
        said, offered = conversations[delivery.contact_id], offered_at.get(delivery.contact_id)
        opened = window_opened_at(reply.at for reply in said)
        if not opened or (offered and offered >= opened) or said[-1].standby:
            continue
        if said[-1].action not in MAY_BE_A_STOP and said[-1].at + LULL <= now:
            welcome.add(delivery.pk)
    return welcome


def coming(deliveries: Sequence[Delivery], now: datetime) -> dict[int, datetime]:
    """When each window send that is lined up will go, leaving out those that will be called off."""
    armed = defaultdict(list)
    for delivery in deliveries:
        if delivery.window_due_at and is_eligible(delivery, delivery.asked_with):
            armed[delivery.campaign].append(delivery)
    found = {}
    for campaign, theirs in armed.items():
        terms = Terms(campaign)
        welcome = welcome_automatic(theirs, campaign, now + LULL)
        for delivery, offer, person in terms.cases(theirs, now):
            wanted = not delivery.window_is_automatic or delivery.pk in welcome
            fits = not terms.unfit(delivery)
            if wanted and fits and (at := _passes_at(delivery, offer, person, now)):
                found[delivery.pk] = at
    return found


@transaction.atomic
def stop_automatic(contact: Contact, campaign: Campaign, user: User) -> None:
    """No offer goes unasked from the campaign's number until their window has closed."""
    now, number = clock.now(), campaign.number
    contact = people.locked([contact.pk])[contact.pk]
    theirs = contact.deliveries.filter(campaign__number=number)
    offers = Attempt.objects.filter(contact=contact, campaign=campaign, kind__in=WINDOW_SENDS)
    if campaign.is_triggered:  # An earlier window may have had another of its deliveries.
        offers = offers.filter(started_at__gt=now - WINDOW)
    if gone := offers.exclude(state__in=RETURNED).first():
        raise Refusal(f"Too late: “{campaign}” was sent on {stamp(gone.started_at)}.")
    armed = theirs.exclude(window_due_at=None)
    if armed.filter(campaign=campaign, window_by_staff=True).exists():
        raise Refusal(f"Too late: a colleague has just sent “{campaign}”.")
    if armed.filter(campaign=campaign).exclude(asked_with="").exists():
        raise Refusal(f"Too late: they have just asked for “{campaign}”.")
    deliveries = [delivery for delivery in armed if delivery.window_is_automatic]
    for delivery in deliveries:
        drop(delivery, Reason.WINDOW_CLOSED)
    save_outcomes(deliveries, "window_due_at")
    # It stands as this window's one offer, so writing again brings no other.
    Attempt.objects.create(
        kind=Kind.WINDOW,
        state=State.DROPPED,
        number=number,
        contact=contact,
        address=contact.phone or "",
        started_at=now,
        asked_by=user,
    )
    audit.log(user, contact, f"Stopped the automatic send of “{campaign}”.")


def writing(person: Person, now: datetime) -> Person:
    """The person, were they to write now. That also shows that their number works."""
    return replace(person, wrote_at=now, undeliverable_streak=0)


def may_go_if_they_write(delivery: Delivery, now: datetime) -> bool:
    campaign = _open_offers(now).filter(pk=delivery.campaign_id).first()
    return bool(campaign and not _objection(delivery, delivery.contact, campaign, now, writes=True))


def offers_for(contact: Contact, now: datetime) -> list[Campaign]:
    """The running offers that staff may send this person now."""
    theirs = list(contact.deliveries.all())
    offers = []
    for campaign in _open_offers(now):
        own = one_each((one for one in theirs if one.campaign_id == campaign.pk), now)
        if not _objection(own.get(contact.pk), contact, campaign, now):
            offers.append(campaign)
    return offers


@transaction.atomic
def send_now(contact: Contact, campaign: Campaign, actor: audit.Actor) -> None:
    now = clock.now()
    contact = people.locked([contact.pk])[contact.pk]
    running = _open_offers(now).filter(pk=campaign.pk).first()
    if running is None:
        raise Refusal(f"The offer of “{campaign}” is not running.")
    delivery = one_each(running.deliveries.filter(contact=contact), now).get(contact.pk)
    if objection := _objection(delivery, contact, running, now):
        raise Refusal(objection)
    delivery = delivery or enrolment(running, contact.pk)
    line_up([(delivery, now)], by_staff=True)
    audit.log(actor, delivery, f"Sent “{running}” in the open window.")


def _passes_at(delivery: Delivery, offer: Offer, person: Person, now: datetime) -> datetime | None:
    waits = heeded(delivery)
    at = max(delivery.window_due_at or now, now)
    while isinstance(verdict := gate.check(offer, person, at, heeded=waits), gate.Wait):
        at = verdict.until
    return at if verdict is None and person.window_open(at) else None


def _objection(
    delivery: Delivery | None,
    contact: Contact,
    campaign: Campaign,
    now: datetime,
    *,
    writes: bool = False,
) -> str:
    delivery = delivery or enrolment(campaign, contact.pk)
    if campaign.is_triggered and not delivery.pk:
        return "This goes only when something triggers it, and nothing has for them lately."
    delivery.contact = contact
    terms = Terms(campaign)
    [(_, offer, person)] = terms.cases([delivery], now)
    if writes:
        person = writing(person, now)
    if not person.window_open(now):
        return "Their window is closed. It opens for 24 hours when they write to this number."
    if reason := gate.stop(offer, person, now):
        return f"It cannot be sent. {reason.label}."
    if delivery.window_used:
        return "This offer has had its one send in an open window."
    if delivery.window_due_at and delivery.window_by_staff:
        return "It is already on its way."
    if not is_eligible(delivery):
        return f"This offer is not waiting for a window ({delivery.get_outcome_display()})."
    if unfit := terms.unfit(delivery):
        return f"It cannot be sent. {unfit.label}."
    return holds.hold_on(campaign, now)


def _open_offers(now: datetime) -> QuerySet[Campaign]:
    states = [Campaign.State.RUNNING, Campaign.State.PAUSED, Campaign.State.FINISHED]
    return (
        Campaign.objects.filter(ending_after(now), state__in=states)
        .filter(run__enrolled_at__isnull=False)
        .select_related("number", "template")
        .order_by(F("offer_ends_at").asc(nulls_first=True), "pk")
    )


def enrolment(campaign: Campaign, contact_id: int) -> Delivery:
    held_out = in_holdout(campaign.holdout_seed, contact_id, campaign.holdout_percent)
    return Delivery(campaign=campaign, contact_id=contact_id, window_only=True, held_out=held_out)


def line_up(
    times: Sequence[tuple[Delivery, datetime]], *, by_staff: bool = False, asked_with: str = ""
) -> None:
    """Plan each one's window send, saving those that are new. The caller holds the locks."""
    for delivery, at in times:
        delivery.window_due_at, delivery.window_by_staff = at, by_staff
        delivery.asked_with = asked_with
        is_asked_again = asked_with == Ask.WORD and delivery.outcome == Outcome.SKIPPED
        if is_asked_again or delivery.reason == Reason.WINDOW_CLOSED:
            delivery.position = Position(Outcome.QUEUED)
    deliveries = [delivery for delivery, _ in times]
    known = [delivery for delivery in deliveries if delivery.pk]
    save_outcomes(known, "window_due_at", "window_by_staff", "asked_with")
    Delivery.objects.bulk_create(delivery for delivery in deliveries if not delivery.pk)
