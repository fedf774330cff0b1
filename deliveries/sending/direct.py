"""Messages to one person that belong to no delivery: confirmations, replies, one-offs and tests."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db.models import Max, QuerySet

from campaigns.messages import media
from campaigns.messages.composer import Composed, Composer, compose_template
from campaigns.messages.event_values import sample_values, with_event
from campaigns.messages.previews import MOST_SAMPLED, first_suited
from campaigns.models import Campaign, Number, Policy, Template, TestRecipient
from contacts.models import Contact
from core import audit, clock
from core.prepared import Prepared
from core.refusals import Refusal
from deliveries.models import Attachment, Attempt, Reply
from deliveries.rules import gate
from deliveries.rules.facts import WINDOW, Offer
from deliveries.rules.gate import Stop, Wait
from deliveries.rules.outcomes import RETURNED, Kind, Reason, State
from deliveries.rules.positions import FIRST_BACK_OFF, GLITCH_TRIES
from deliveries.sending import answers, facts, holds, people
from deliveries.sending.dispatch import Dispatch
from deliveries.sending.jobs import AttemptRef
from deliveries.sending.links import sample_link
from optouts import ledger
from optouts.ledger import aliases
from whatsapp import payloads, phones
from whatsapp.errors import explain

MOST_RETURNS = 5
# Nobody expects one of these to turn up days after it was asked for.
SHELF_LIFE = timedelta(hours=24)


def confirmation(message: Reply, text: str, now: datetime) -> Attempt:
    """The answer that an opt-out rule gives to a message. Saving it queues it."""
    attempt = _text(Kind.CONFIRMATION, message.number, message.address, message.contact, text, now)
    attempt.confirms = message.action if message.action in ("opt_out", "opt_in") else ""
    return attempt


def reply(
    number: Number, address: str, text: str, actor: audit.Actor, file: Attachment | None = None
) -> Attempt:
    """With a `file`, which the provider has already, the text is its caption."""
    text, longest = text.strip(), payloads.CAPTION_LENGTH if file else payloads.TEXT_LENGTH
    if not (text or file):
        raise Refusal("Write a reply first.")
    if len(text) > longest:
        most = f"{longest:,} characters{' with a file' if file else ''}"
        raise Refusal(f"WhatsApp takes {most}, and this has {len(text):,}.")
    address = aliases.resolve([address])[address]
    attempt = _text(Kind.REPLY, number, address, people.contact_at(address), text, clock.now())
    if file is None:
        return _queue(attempt, actor)
    kind = media.BY_CONTENT_TYPE[file.content_type].kind
    attempt.content = payloads.file(kind, file.media_id, file.filename, text)
    file.attempt = _queue(attempt, actor)
    file.save()
    return attempt


def one_off(
    number: Number, contact: Contact, template: Template, params: dict[str, str], actor: audit.Actor
) -> Attempt:
    if template.category.upper() != "UTILITY":
        raise Refusal("Only a utility template can go to one person. Offers go in a campaign.")
    if template.account_id != number.account_id:
        raise Refusal("That template belongs to another WhatsApp account than this number.")
    message = compose_template(template, params, contact)
    return _queue(_template(Kind.ONE_OFF, number, contact.phone or "", message), actor)


def send_test(campaign: Campaign, recipient: TestRecipient, actor: audit.Actor) -> Attempt:
    """Send the team's own number what one of the audience would get."""
    composer = Composer(campaign)
    if composer.hold:
        raise Refusal(composer.hold)
    audience = campaign.audience(clock.now()).order_by("pk")[:MOST_SAMPLED]
    samples = [*audience, Contact(phone=recipient.phone, name=recipient.name)]
    values = sample_values(campaign)
    samples = [with_event(contact, values) for contact in samples]
    sample = first_suited(composer.versions[0], samples) or samples[0]
    message = composer.compose(sample, sample_link(campaign))
    return _queue(_template(Kind.TEST, campaign.number, recipient.phone, message), actor)


@Prepared
def numbers_with_due(now: datetime) -> QuerySet[Attempt, int]:
    return Attempt.objects.filter(due_at__lte=now).values_list("number_id", flat=True)


def claim(dispatch: Dispatch) -> bool:
    now = dispatch.now
    if dispatch.number.pk not in numbers_with_due(now):
        return False
    due = Attempt.objects.filter(due_at__lte=now, number=dispatch.number).order_by("due_at", "pk")
    unapplied, most = dispatch.unapplied, dispatch.slots.left
    attempts = list(due.select_for_update(skip_locked=True, no_key=True)[: most + unapplied.spare])
    addresses = [attempt.address for attempt in attempts]
    wrote, waits = unapplied.among(addresses), unapplied.waits(addresses, now)
    for attempt in [one for one in attempts if one.address not in wrote][:most]:
        if attempt.template_id and dispatch.daily_limit.in_doubt:
            continue
        verdict = _check(attempt, dispatch.policy, now, dispatch.daily_limit.frees_at)
        match verdict or waits.get(attempt.address):
            case Stop(reason):
                attempt.state, attempt.reason, attempt.due_at = State.DROPPED, reason, None
                answers.reopen_if_lost(attempt)
            case Wait(reason, until):
                attempt.reason, attempt.due_at = reason, until
            case None:
                attempt.state, attempt.reason, attempt.due_at = State.SENDING, "", None
                attempt.started_at = slot = dispatch.slots.take()
                ref = AttemptRef(attempt.pk, None, attempt.contact_id)
                content = attempt.content or {}
                dispatch.add_job(ref, attempt.address, content, slot, marketing=attempt.marketing)
                if not attempt.in_window:
                    dispatch.daily_limit.add_one()
        attempt.save()
    return bool(attempts)


def requeue(settled: Sequence[Attempt], now: datetime) -> None:
    """Queue a copy of each that provably did not go, since an attempt is one request."""
    for attempt in settled:
        returned = attempt.state in RETURNED and attempt.state != State.PAUSED
        if attempt.delivery_id or not attempt.address:
            continue
        tries = GLITCH_TRIES if attempt.state == State.GLITCH else MOST_RETURNS
        if returned and attempt.returns + 1 < tries:
            wait = max(FIRST_BACK_OFF * (1 << attempt.returns), explain(attempt.error_code).wait)
            same = ("kind", "number_id", "template_id", "contact_id", "address", "asked_by_id")
            copy = Attempt.objects.create(
                **{name: getattr(attempt, name) for name in (*same, "content", "text", "confirms")},
                state=State.QUEUED,
                reason=Reason.THROTTLED,
                returns=attempt.returns + 1,
                started_at=attempt.started_at,
                due_at=now + wait,
            )
            Attachment.objects.filter(attempt=attempt).update(attempt=copy)
        else:
            answers.reopen_if_lost(attempt)


def _text(
    kind: Kind, number: Number, address: str, contact: Contact | None, text: str, now: datetime
) -> Attempt:
    return Attempt(
        kind=kind,
        number=number,
        address=address,
        contact=contact,
        content=payloads.text(text),
        text=text,
        state=State.QUEUED,
        started_at=now,
        due_at=now,
    )


def _template(kind: Kind, number: Number, phone: str, message: Composed) -> Attempt:
    attempt = _text(kind, number, phone, people.contact_at(phone), message.text, clock.now())
    attempt.template, attempt.content = message.template, message.content
    return attempt


def _queue(attempt: Attempt, actor: audit.Actor) -> Attempt:
    now, policy = clock.now(), Policy.load()
    if hold := holds.number_hold(attempt.number, now, policy):
        raise Refusal(hold)
    if verdict := _check(attempt, policy, now):
        raise Refusal(f"It cannot be sent now. {verdict.reason.label}.")
    twins = Attempt.objects.filter(delivery=None, address=attempt.address, text=attempt.text)
    twins = twins.filter(state__in=[*answers.UNDER_WAY, State.UNKNOWN])
    twins = twins.filter(kind=attempt.kind, started_at__gt=now - timedelta(seconds=10))
    # Two photos in a row have the same text, which is none.
    if any(twin.template_id or twin.content == attempt.content for twin in twins):
        raise Refusal("The same message went to them a moment ago.")
    attempt.asked_by = actor if isinstance(actor, User) else None
    attempt.save()
    return attempt


def _check(
    attempt: Attempt, policy: Policy, now: datetime, limit_frees_at: datetime | None = None
) -> Stop | Wait | None:
    address, template = attempt.address, attempt.template
    wrote_at = people.last_wrote([address], attempt.number).get(address)
    attempt.in_window = wrote_at is not None and now < wrote_at + WINDOW
    if template is None:
        return _check_text(attempt, wrote_at)
    if attempt.contact and attempt.contact.phone not in (None, address):
        return Stop(Reason.NUMBER_CHANGED)
    if not template.is_approved:
        return Stop(Reason.PAUSED)

    attempt.marketing = template.is_marketing
    contact = attempt.contact or Contact(phone=address, country=phones.country(address))
    [person] = facts.persons([contact], attempt.number, now, marketing=attempt.marketing)
    person.wrote_at, heeded = wrote_at, gate.EVERY_WAIT
    if attempt.kind == Kind.TEST:
        # Being on the team's list is the opt-in. An opt-out still holds, and so does the cooldown.
        withheld = Attempt.objects.filter(delivery=None, address=address, state=State.WITHHELD)
        last = withheld.aggregate(at=Max("failed_at"))["at"]
        last = max(filter(None, [last, person.last_withheld_at]), default=None)
        person = replace(person, opted_in=True, inactive=False, last_withheld_at=last)
        heeded = gate.TEST_WAITS
    offer = Offer(attempt.started_at + SHELF_LIFE, facts.limits_of(policy), attempt.marketing)
    return gate.check(offer, person, now, limit_frees_at=limit_frees_at, heeded=heeded)


def _check_text(attempt: Attempt, wrote_at: datetime | None) -> Stop | None:
    if not (attempt.in_window and wrote_at):
        return Stop(Reason.WINDOW_CLOSED)
    standing = ledger.standings([attempt.address])[attempt.address]
    if standing.left_at and wrote_at <= standing.left_at:
        return Stop(Reason.NUMBER_CHANGED)
    if attempt.confirms and standing.blocks(marketing=True) != (attempt.confirms == "opt_out"):
        return Stop(Reason.CANCELLED)
    # Someone who opted out may still ask a question. Someone whose last word was STOP has not.
    if attempt.kind == Kind.REPLY and standing.blocks(marketing=False):
        said = Reply.objects.filter(address=attempt.address, number=attempt.number, at=wrote_at)
        if said.filter(action="opt_out").exists():
            return Stop(Reason.OPTED_OUT)
    return None
