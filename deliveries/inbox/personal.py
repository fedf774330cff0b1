"""What people say and do: their messages, and WhatsApp's own marketing switch."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from hashlib import sha256

from django.db.models import Q

from campaigns.models import Number
from contacts.models import Contact
from deliveries.inbox import number_changes
from deliveries.models import Attempt, Delivery, Reply, Webhook
from deliveries.models.inbox import ANYONE
from deliveries.rules.outcomes import SENT
from deliveries.runs import number_history, reactions
from deliveries.sending import direct, people, windows
from deliveries.sending.arrivals import Arrival
from optouts import ledger
from optouts.keywords import actions
from optouts.ledger import aliases
from optouts.models import Action, Kind, Source
from whatsapp import phones
from whatsapp.events import IdentityChange, Message, Personal, Preference, Signup

# A message that quotes nothing is taken to answer the last campaign within this time.
ANSWERS_WITHIN = timedelta(days=3)
# WhatsApp's times are whole seconds, on a clock that is not ours.
CLOCK_SLACK = timedelta(seconds=5)


def contact_ids(arrivals: Sequence[Arrival[Personal]]) -> set[int]:
    named: set[str] = set()
    for event in (arrival.event for arrival in arrivals):
        if isinstance(event, IdentityChange):
            named |= {event.old, event.new}
        else:
            named |= {event.phone or event.user_id, *phones.long_forms(event.phone)}
    found = aliases.resolve(named).values()
    return set(Contact.objects.filter(phone__in=found).values_list("pk", flat=True))


def apply(arrivals: Sequence[Arrival[Personal]], now: datetime) -> None:
    writers: defaultdict[int, set[int]] = defaultdict(set)
    for arrival in sorted(arrivals, key=lambda one: one.event.at or one.received_at):
        match event := arrival.event:
            case IdentityChange():
                number_changes.record(event, event.at or arrival.received_at)
            case Preference():
                _set_preference(event, arrival)
            case Signup():
                _sign_up(event, arrival)
            case Message():
                reply = _receive_message(event, arrival, now)
                if reply and reply.contact_id and _invites_an_offer(reply):
                    writers[reply.number_id].add(reply.contact_id)
    for number_id, ids in writers.items():
        windows.arm(people.locked(ids).values(), number_id, now)


def _invites_an_offer(reply: Reply) -> bool:
    return not (reply.backfill or reply.standby) and reply.action not in windows.MAY_BE_A_STOP


def _identify(event: Message | Preference | Signup) -> tuple[str, Contact | None]:
    address = people.address_of(event.phone or event.user_id, event.user_id)
    if event.phone and event.user_id:
        aliases.link([(event.user_id, address)])
        number_changes.finish([event.user_id])
    contact = Contact.objects.filter(phone=address).select_for_update(no_key=True).first()
    return address, contact


def _set_preference(event: Preference, arrival: Arrival[Personal]) -> None:
    address, contact = _identify(event)
    at = event.at or arrival.received_at
    prompt = _prompt(contact, arrival.numbers, min(at, arrival.received_at))
    slug = prompt.campaign.slug if prompt and event.stopped else ""
    changed = ledger.meta_preference(address, stopped=event.stopped, at=at, campaign=slug)
    if event.stopped:
        for other in people.lookalikes(event.phone, address):
            ledger.meta_preference(other, stopped=True, at=at)
    if event.stopped and changed:
        _note_stop(address, prompt, at)
    number_history.carry_from([address])


def _sign_up(event: Signup, arrival: Arrival[Personal]) -> None:
    address, _ = _identify(event)
    origin = f"WhatsApp sign-up link {event.signup_id}".strip()
    ledger.opt_in(address, source=Source.META, origin=origin, at=event.at or arrival.received_at)
    number_history.carry_from([address])


def _receive_message(event: Message, arrival: Arrival[Personal], now: datetime) -> Reply | None:
    message_id = event.message_id or sha256(repr(event).encode()).hexdigest()
    if Reply.objects.filter(message_id=message_id).exists():
        return None
    address, contact = _identify(event)
    at = min(event.at or arrival.received_at, arrival.received_at)
    prompt = _prompt(contact, arrival.numbers, at, event.context_id)
    said_at, slug = event.at or arrival.received_at, prompt.campaign.slug if prompt else ""
    result = _apply_rules(event, address, said_at, message_id, slug)
    if result.action in windows.MAY_BE_A_STOP:
        for other in people.lookalikes(event.phone, address):
            _apply_rules(event, other, said_at, f"{message_id[:200]}:{other[4:6]}", "")
    if result.action != "nothing":
        number_history.carry_from([address])
    reply = Reply.objects.create(
        message_id=message_id,
        number=prompt.campaign.number if prompt else arrival.numbers[0],
        address=address,
        contact=contact,
        delivery=prompt,
        at=at,
        name=event.name,
        kind=event.kind[:40],
        text=event.text,
        action=result.action,
        backfill=event.backfill,
        standby=event.standby,
        handled_at=now if event.standby else None,
    )
    if result.action == "opt_out" and result.changed:
        _note_stop(address, prompt, at)
    if not event.backfill:
        if contact:
            _note_message(reply, contact)
        if result.reply and not event.standby:
            direct.confirmation(reply, result.reply, now).save()
    return reply


def _apply_rules(
    event: Message, address: str, at: datetime, message_id: str, campaign: str
) -> actions.Heard:
    if event.backfill or event.standby:
        country = phones.country(address)
        verdict = actions.verdict_on(event.text, payload=event.payload, country=country)
        if verdict and verdict.action == Action.OPT_IN:
            # It was not said to us, so it is no opt-in. In a history it may take back a STOP.
            if not event.standby:
                entry = ledger.Entry(address, Kind.RESTART, Source.KEYWORD, "", at, "", event.text)
                ledger.record([entry])
            return actions.Heard("nothing" if event.standby else Action.OPT_IN)
    return actions.hear(
        address,
        text=event.text,
        payload=event.payload,
        at=at,
        message_id=message_id,
        button=event.kind in ("button", "interactive"),
        campaign=campaign,
    )


def _note_message(reply: Reply, contact: Contact) -> None:
    people.advance(contact, reply.at, "last_wrote_at", "undeliverable_cleared_at")
    contact.save(update_fields=["last_wrote_at", "undeliverable_cleared_at"])
    if contact.undeliverable_streak:
        people.recount_streaks([contact])
    if reply.action not in windows.MAY_BE_A_STOP:
        reactions.count_reply(reply, contact)


def _note_stop(address: str, prompt: Delivery | None, at: datetime) -> None:
    reactions.count_stop(prompt, at)
    if phones.is_user_id(address):
        # A status in the backlog may be what tells us whose phone this is.
        others = Webhook.objects.waiting().exclude(Q(is_part=True) | Q(senders=ANYONE), urgent=True)
        others.update(urgent=True, senders=ANYONE)


def _prompt(
    contact: Contact | None, numbers: Sequence[Number], at: datetime, quoted: str = ""
) -> Delivery | None:
    """The campaign message that the person is most likely reacting to."""
    if contact is None:
        return None
    theirs = contact.deliveries.select_related("campaign__number")
    if quoted and (attempt := Attempt.objects.filter(contact=contact, message_id=quoted).first()):
        return theirs.filter(pk=attempt.delivery_id).first() if attempt.delivery_id else None
    recent = theirs.filter(outcome__in=SENT, sent_at__range=(at - ANSWERS_WITHIN, at + CLOCK_SLACK))
    ours = [
        delivery for delivery in recent.order_by("-sent_at") if delivery.campaign.number in numbers
    ]
    return ours[0] if ours else None
