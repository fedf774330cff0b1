"""What an admin does with an endpoint. The page and the command both call these."""

from base64 import b64encode
from collections.abc import Collection
from datetime import datetime, timedelta
from secrets import token_bytes
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.views.decorators.debug import sensitive_variables

from campaigns import states
from core import audit, clock
from core.audit import Actor
from core.bulk import chunks, read_ids
from core.formatting import counted
from core.outbox import addresses, publishing, queue
from core.outbox.models import Endpoint, OutboxEvent
from core.outbox.posting import PostingThread
from core.outbox.retries import Answer
from core.refusals import Refusal
from deliveries.inbox import announcing as inbox
from deliveries.sending import transitions
from optouts import keyring
from optouts.ledger import announcing as ledger

TYPES = {
    transitions.DELIVERED: "A campaign's message arrived",
    transitions.UNREACHED: "WhatsApp will not bring someone the offer, so try SMS or email",
    transitions.FAILED: "A campaign's message failed",
    ledger.OPTED_IN: "Someone opted in",
    ledger.OPTED_OUT: "Someone opted out",
    inbox.RECEIVED: "Someone wrote to you",
    states.PAUSED: "A campaign was paused",
    states.FINISHED: "A campaign finished",
}
DEFAULT_TYPES = [name for name in TYPES if name != inbox.RECEIVED]
TEST = "webhook.test"
MOST_ENDPOINTS = 20
OLD_SECRET_SIGNS_FOR = timedelta(hours=24)
FRESH_START = {"failing_since": None, "failed_turns": 0, "resting_until": None}


@sensitive_variables()
def add(actor: Actor, url: str, types: Collection[str] = DEFAULT_TYPES) -> tuple[Endpoint, str]:
    """Gives the signing secret too, which nothing shows again."""
    if Endpoint.objects.count() >= MOST_ENDPOINTS:
        raise Refusal(f"A workspace can have {MOST_ENDPOINTS} webhooks. Delete one first.")
    fields, secret = _checked(url, types, Endpoint.objects.all()), _new_secret()
    with transaction.atomic():
        endpoint = Endpoint.objects.create(
            **fields, sealed_secret=keyring.encrypt(secret), created_at=clock.now()
        )
        audit.log(actor, endpoint, f"Added, for {', '.join(endpoint.types)}.")
    return endpoint, secret


def change(actor: Actor, endpoint: Endpoint, url: str, types: Collection[str]) -> None:
    fields = _checked(url, types, Endpoint.objects.exclude(pk=endpoint.pk))
    said = f"Now for {', '.join(fields['types'])}."
    if fields["url"] == endpoint.url:
        _save(actor, endpoint, said, **fields)
    else:
        _save(actor, endpoint, f"Changed the address. {said}", **fields, **FRESH_START)


def switch_on(actor: Actor, endpoint: Endpoint) -> None:
    if endpoint.off_since:
        _save(actor, endpoint, "Switched on.", off_since=None, off_reason="", **FRESH_START)


def switch_off(actor: Actor, endpoint: Endpoint) -> None:
    if not endpoint.off_since:
        _save(actor, endpoint, "Switched off.", off_since=clock.now())


@sensitive_variables()
def rotate(actor: Actor, endpoint: Endpoint) -> str:
    """The old secret signs beside the new one for a while, so the receiver refuses nothing."""
    secret = _new_secret()
    _save(
        actor,
        endpoint,
        "Rotated the secret.",
        sealed_secret=keyring.encrypt(secret),
        sealed_old_secret=endpoint.sealed_secret if _unsealed(endpoint.sealed_secret) else "",
        old_secret_until=clock.now() + OLD_SECRET_SIGNS_FOR,
    )
    return secret


@transaction.atomic
def delete(actor: Actor, endpoint: Endpoint) -> None:
    audit.log(actor, endpoint, "Deleted.")
    endpoint.delete()


@sensitive_variables()
def secrets_of(endpoint: Endpoint, now: datetime) -> list[str]:
    if not (secret := _unsealed(endpoint.sealed_secret)):
        raise Refusal("Its secret cannot be read. Rotate the secret.")
    old_signs = endpoint.old_secret_until and endpoint.old_secret_until > now
    return (
        [secret, old] if old_signs and (old := _unsealed(endpoint.sealed_old_secret)) else [secret]
    )


def send_test(endpoint: Endpoint) -> Answer:
    """Post one event now, even if the endpoint is off, and wait. It is not tried again."""
    now = clock.now()
    event = OutboxEvent(
        endpoint=endpoint, webhook_id=publishing.new_id(), type=TEST, at=now, data={}
    )
    turn = PostingThread(endpoint.url, secrets_of(endpoint, now), [queue.as_post(event)])
    turn.run()
    answer = turn.answers[event.webhook_id]
    with transaction.atomic():
        if Endpoint.objects.select_for_update(no_key=True).filter(pk=endpoint.pk):
            event.state = OutboxEvent.State.SENT  # Or "Replay" would count a failed test.
            event.save()
            queue.log_attempts(endpoint, {event: answer}, now)
    return answer


def replay(actor: Actor, endpoint: Endpoint, events: QuerySet[OutboxEvent]) -> int:
    """Send these again under their old ids, with all their tries. Gives how many."""
    ids, now = read_ids(events, "pk"), clock.now()
    for some in chunks(ids, 2000):
        again = OutboxEvent.objects.filter(pk__in=some)
        again.update(state=OutboxEvent.State.WAITING, due_at=now, failures=0)
    if ids:
        _save(actor, endpoint, f"Replayed {counted(len(ids), 'event')}.", resting_until=None)
    return len(ids)


def _checked(url: str, types: Collection[str], others: QuerySet[Endpoint]) -> dict[str, Any]:
    url = url.strip()
    if unknown := [name for name in types if name not in TYPES]:
        raise Refusal(f"There is no event “{unknown[0]}”. Choose from: {', '.join(TYPES)}.")
    addresses.check(url, allow_private=settings.WEBHOOKS_ALLOW_PRIVATE)
    for other in others.filter(url=url):
        if twice := [name for name in other.types if name in types]:
            raise Refusal(f"That address already gets {twice[0]}, and would get each one twice.")
    return {"url": url, "types": [name for name in TYPES if name in types]}


@transaction.atomic
def _save(actor: Actor, endpoint: Endpoint, message: str, **fields: Any) -> None:
    if not Endpoint.objects.filter(pk=endpoint.pk).update(**fields):
        raise Refusal("Someone has just deleted this webhook.")
    endpoint.refresh_from_db()
    audit.log(actor, endpoint, message)


def _new_secret() -> str:
    return f"whsec_{b64encode(token_bytes(32)).decode()}"


def _unsealed(sealed: str) -> str:
    try:
        return keyring.decrypt(sealed)
    except Refusal:
        return ""
