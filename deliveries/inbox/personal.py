"""What people say and do: their messages, and WhatsApp's own marketing switch."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from hashlib import sha256

from campaigns.models import Number
from contacts.models import Contact
from deliveries import people, reactions
from deliveries.inbox import moves
from deliveries.inbox.arrivals import Arrival
from deliveries.models import Attempt, Delivery, Reply, Webhook
from deliveries.rules.outcomes import SENT
from deliveries.sending import direct, windows
from optouts import aliases, keywords, ledger
from whatsapp import phones
from whatsapp.events import IdentityChange, Message, Preference

Personal = Message | Preference | IdentityChange

# A message that quotes nothing is taken to answer the last campaign within this time.
ANSWERS_WITHIN = timedelta(days=3)
# WhatsApp's times are whole seconds, on a clock that is not ours.
CLOCK_SLACK = timedelta(seconds=5)


def contact_ids(arrivals: Sequence[Arrival[Personal]]) -> set[int]:
    events = [a.event for a in arrivals if not isinstance(a.event, IdentityChange)]
    found = aliases.resolve({event.phone or event.user_id for event in events}).values()
    return set(Contact.objects.filter(phone__in=found).values_list("pk", flat=True))


def apply(arrivals: Sequence[Arrival[Personal]], now: datetime) -> None:
    writers: defaultdict[int, set[int]] = defaultdict(set)
    for arrival in sorted(arrivals, key=lambda one: one.event.at or one.received_at):
        match event := arrival.event:
            case IdentityChange():
                moves.record(event.old, event.new, event.at or arrival.received_at)
            case Preference():
                _set_preference(event, arrival)
            case Message():
                reply = _hear(event, arrival, now)
                if reply and reply.contact_id and _invites_an_offer(reply):
                    writers[reply.number_id].add(reply.contact_id)
    for number_id, ids in writers.items():
        windows.arm(people.locked(ids).values(), number_id, now)


def _invites_an_offer(reply: Reply) -> bool:
    return not reply.backfill and reply.action not in windows.MAY_BE_A_STOP


def _identify(event: Message | Preference) -> tuple[str, Contact | None]:
    if event.phone and event.user_id:
        aliases.link([(event.user_id, event.phone)])
    address = event.phone or event.user_id
    address = aliases.resolve([address])[address]
    contact = Contact.objects.filter(phone=address).select_for_update(no_key=True).first()
    return address, contact


def _set_preference(event: Preference, arrival: Arrival[Personal]) -> None:
    address, contact = _identify(event)
    at = event.at or arrival.received_at
    prompt = _prompt(contact, arrival.numbers, min(at, arrival.received_at))
    slug = prompt.campaign.slug if prompt and event.stopped else ""
    changed = ledger.meta_preference(address, stopped=event.stopped, at=at, campaign=slug)
    if event.stopped and changed:
        _note_stop(address, prompt, at)


def _hear(event: Message, arrival: Arrival[Personal], now: datetime) -> Reply | None:
    message_id = event.message_id or sha256(repr(event).encode()).hexdigest()
    if Reply.objects.filter(message_id=message_id).exists():
        return None
    address, contact = _identify(event)
    at = min(event.at or arrival.received_at, arrival.received_at)
    prompt = _prompt(contact, arrival.numbers, at, event.context_id)
    heard = keywords.hear(
        address,
        text=event.text,
        payload=event.payload,
        at=event.at or arrival.received_at,
        message_id=message_id,
        button=event.kind in ("button", "interactive"),
        campaign=prompt.campaign.slug if prompt else "",
    )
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
        action=heard.action,
        backfill=event.backfill,
    )
    if heard.action == "opt_out" and heard.changed:
        _note_stop(address, prompt, at)
    if not event.backfill:
        if contact:
            _note_message(reply, contact)
        if heard.reply:
            direct.confirm(reply, heard.reply, now)
    return reply


def _note_message(reply: Reply, contact: Contact) -> None:
    people.advance(contact, reply.at, "last_wrote_at", "undeliverable_cleared_at")
    contact.save(update_fields=["last_wrote_at", "undeliverable_cleared_at"])
    if contact.undeliverable_streak:
        people.recount_streaks([contact])
    if reply.action not in windows.MAY_BE_A_STOP:
        reactions.count_reply(reply, contact)


def _note_stop(address: str, prompt: Delivery | None, at: datetime) -> None:
    reactions.count_stop(prompt, at)
    moves.carry_over(address, at)
    if phones.is_user_id(address):
        # A status in the backlog may be what tells us whose phone this is.
        Webhook.objects.filter(done_at=None, urgent=False).update(urgent=True)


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
