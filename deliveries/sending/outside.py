"""What other apps' messages mean for ours: the cooldown, and our own cap."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from campaigns.models import Number
from contacts.models import Contact
from deliveries.models import OutsideMessage
from deliveries.rules.gate import CAP_PERIOD
from optouts.keyring import digest


@dataclass(slots=True)
class OutsideMarketing:
    """One person's last week."""

    withheld_at: datetime | None = None
    # When each message that reached them was sent.
    delivered: list[datetime] = field(default_factory=list)


def lately(
    contacts: Sequence[Contact], number: Number, now: datetime
) -> dict[str, OutsideMarketing]:
    """By phone. On a watched number, it includes what came before they were a contact."""
    since = now - CAP_PERIOD
    phones = {
        digest(one.phone): one.phone
        for one in contacts
        if one.phone and (number.watch_outside or (one.last_outside_at or since) > since)
    }
    if not phones:
        return {}
    rows = OutsideMessage.objects.filter(person__in=phones, sent_at__gt=since, marketing=True)
    messages = list(rows.order_by("sent_at"))
    # Our own send is counted already. Whoever sent one that was withheld, the cooldown holds.
    ours = rows.maybe_ours() if any(message.suspect_id for message in messages) else []
    found: defaultdict[str, OutsideMarketing] = defaultdict(OutsideMarketing)
    for message in messages:
        theirs = found[phones[message.person]]
        if message.delivered_at:
            theirs.delivered += [] if message.pk in ours else [message.sent_at]
        elif message.withheld_at:
            theirs.withheld_at = max(message.withheld_at, theirs.withheld_at or since)
    return found


def history(addresses: Collection[str], limit: int) -> list[OutsideMessage]:
    """The marketing that reached one person or was withheld from them, newest first."""
    rows = OutsideMessage.objects.filter(person__in=set(map(digest, addresses)), marketing=True)
    settled = rows.exclude(delivered_at=None, withheld_at=None).exclude(pk__in=rows.maybe_ours())
    return list(settled.order_by("-sent_at")[:limit])


def disown(message_ids: Collection[str]) -> None:
    """These have proved to be our own messages."""
    OutsideMessage.objects.filter(message__in=set(map(digest, message_ids))).delete()


def move(old: str, new: str) -> None:
    OutsideMessage.objects.filter(person=digest(old)).update(person=digest(new))


def forget(addresses: Collection[str]) -> None:
    OutsideMessage.objects.filter(person__in=set(map(digest, addresses))).delete()
