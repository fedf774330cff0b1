"""What people say and do: their messages, and WhatsApp's own marketing switch.

They are applied in sets, in the same few queries however many there are.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from hashlib import sha256
from itertools import groupby
from typing import Any

from django.db.models import Q

from campaigns.claims import claimed_id
from campaigns.models import JoinLink
from contacts.entries import watching
from contacts.models import Contact, Referral
from core.bulk import update_rows
from core.outbox.publishing import is_wanted
from deliveries.inbox import (
    announcing,
    asks,
    attachments,
    joining,
    number_changes,
    senders,
    writers,
)
from deliveries.inbox.writers import Written
from deliveries.models import Attempt, Reply, Webhook
from deliveries.models.inbox import ANYONE
from deliveries.runs import number_history, reactions
from deliveries.sending import direct, people, windows
from deliveries.sending.arrivals import Arrival
from optouts.keywords import actions
from optouts.ledger import LedgerEntry, aliases
from optouts.models import EntryKind, Intent, Source
from whatsapp import phones
from whatsapp.events import IdentityChange, Message, Personal, Preference, Signup

# A reaction or a deletion starts no automatic send.
UNSPOKEN = ("reaction", "revoke")
ANSWERED_BY_RULES = (Intent.OPT_OUT, Intent.OPT_IN, Intent.HELP)


def contact_ids(arrivals: Sequence[Arrival[Personal]]) -> set[int]:
    named = {address for arrival in arrivals for address in senders.addresses_in(arrival.event)}
    found = {*named, *aliases.resolve(named).values()}
    return set(Contact.objects.filter(phone__in=found).values_list("pk", flat=True))


def apply(arrivals: Sequence[Arrival[Any]], now: datetime) -> None:
    in_order = sorted(arrivals, key=lambda one: one.event.at or one.received_at)
    received: list[tuple[Written[Message], Reply]] = []
    # A change of number alters who is who, so no set reaches across one.
    for is_change, run in groupby(in_order, lambda one: isinstance(one.event, IdentityChange)):
        if is_change:
            for arrival in run:
                number_changes.record(arrival.event, arrival.event.at or arrival.received_at)
        else:
            written = writers.identify(_without_repeats(list(run)))
            _set_preferences([one for one in written if not isinstance(one.event, Message)])
            messages = [one for one in written if isinstance(one.event, Message)]
            received += zip(messages, _receive(messages, now), strict=True)
    asks.grant(received, now)
    _invite_offers([reply for _, reply in received if not reply.asked_for_id], now)


def _without_repeats(arrivals: Sequence[Arrival[Any]]) -> list[Arrival[Any]]:
    ids = [_message_id(one.event) if isinstance(one.event, Message) else "" for one in arrivals]
    seen = set(Reply.objects.filter(message_id__in=ids).values_list("message_id", flat=True))
    new = []
    for message_id, arrival in zip(ids, arrivals, strict=True):
        if not (message_id and message_id in seen):
            seen.add(message_id)
            new.append(arrival)
    return new


def _message_id(event: Message) -> str:
    return event.message_id or sha256(repr(event).encode()).hexdigest()


def _set_preferences(written: Sequence[Written[Preference | Signup]]) -> None:
    entries = [_entry(one) for one in written]
    doubtful = [
        entry._replace(address=other, campaign="")
        for one, entry in zip(written, entries, strict=True)
        if entry.kind == EntryKind.META_STOP
        for other in one.lookalikes()
    ]
    changes = actions.record_in_turn([*entries, *doubtful])
    number_history.carry_from({one.address for one in written})
    _note_stops(
        [
            one
            for one, entry, change in zip(written, entries, changes, strict=False)
            if entry.kind == EntryKind.META_STOP and change.changed
        ]
    )


def _entry(one: Written[Preference | Signup]) -> LedgerEntry:
    address, at = one.address, one.said_at
    if isinstance(one.event, Signup):
        origin = f"WhatsApp sign-up link {one.event.signup_id}".strip()
        return LedgerEntry(address, EntryKind.OPT_IN, Source.META, at=at, origin=origin)
    if one.event.stopped:
        return LedgerEntry(address, EntryKind.META_STOP, Source.META, at=at, campaign=one.slug)
    return LedgerEntry(address, EntryKind.META_RESUME, Source.META, at=at)


def _receive(written: Sequence[Written[Message]], now: datetime) -> list[Reply]:
    links = joining.links_in([one.event for one in written])
    said = [_said(one, link) for one, link in zip(written, links, strict=True)]
    # The opt-in alone may bring a contact into an audience, so this looks before it is recorded.
    with watching([one.address for one, link in zip(written, links, strict=True) if link]):
        heard = actions.apply_rules(said)
        _admit(written, links, heard)
    _note_ads(written)
    replies, doubtful, stops, confirmations = [], [], [], []
    for one, words, result in zip(written, said, heard, strict=True):
        replies.append(reply := _reply(one, result.action, now))
        if result.action in windows.MAY_BE_A_STOP:
            doubtful += [
                words._replace(
                    address=other, message_id=f"{words.message_id[:200]}:{other[4:6]}", campaign=""
                )
                for other in one.lookalikes()
            ]
        if result.action == "opt_out" and result.changed:
            stops.append(one)
        if result.reply and not (reply.backfill or reply.standby):
            confirmations.append(direct.confirmation(reply, result.reply, now))
    actions.apply_rules(doubtful)
    number_history.carry_from({reply.address for reply in replies if reply.action != "nothing"})
    Reply.objects.bulk_create(replies)
    files = zip(replies, (one.event.file for one in written), strict=True)
    attachments.note([(reply, file) for reply, file in files if file], now)
    Attempt.objects.bulk_create(confirmations)
    if written and is_wanted(written[0].arrival.numbers[0]):
        announcing.announce(replies)
    _note_stops(stops)
    _note_messages([reply for reply in replies if not reply.backfill])
    return replies


def _admit(
    written: Sequence[Written[Message]],
    links: Sequence[JoinLink | None],
    heard: Sequence[actions.RuleResult],
) -> None:
    contacts = joining.admit(
        [
            joining.Joiner(one.address, one.event.name, link)
            for one, link, result in zip(written, links, heard, strict=True)
            if result.action == "opt_in" and not one.event.backfill
        ]
    )
    for one in written:
        if (contact := contacts.get(one.address)) and contact != one.contact:
            one.contact, one.prompt = contact, None


def _note_ads(written: Sequence[Written[Message]]) -> None:
    Referral.objects.bulk_create(
        Referral(address=one.address, ad_id=ad.id, headline=ad.headline, url=ad.url, at=one.at)
        for one in written
        if (ad := one.event.ad)
    )


def _said(one: Written[Message], link: JoinLink | None) -> actions.IncomingText:
    event = one.event
    # What was not said to us is no opt-in. In a history it may take back a STOP.
    start = None if event.standby else EntryKind.RESTART if event.backfill else EntryKind.START
    return actions.IncomingText(
        one.address,
        # A claim's words are ours, whatever the campaign is called.
        text="" if claimed_id(event.text) else event.text,
        payload=event.payload,
        at=one.said_at,
        message_id=_message_id(event),
        button=event.kind in ("button", "interactive"),
        campaign=one.slug,
        start=start,
        invitation=actions.Invitation(f"Join link “{link}”", link.wording) if link else None,
    )


def _reply(one: Written[Message], action: str, now: datetime) -> Reply:
    event = one.event
    is_ours = not (event.backfill or event.standby)
    waits = is_ours and event.kind != "reaction" and action not in ANSWERED_BY_RULES
    return Reply(
        message_id=_message_id(event),
        number=one.prompt.campaign.number if one.prompt else one.arrival.numbers[0],
        address=one.address,
        contact=one.contact,
        delivery=one.prompt,
        at=one.at,
        name=event.name,
        kind=event.kind[:40],
        text=event.text,
        action=action,
        backfill=event.backfill,
        standby=event.standby,
        place=event.place and asdict(event.place),
        handled_at=None if waits else now,
    )


def _note_messages(replies: Sequence[Reply]) -> None:
    fields = ("last_wrote_at", "undeliverable_cleared_at")
    contacts = set()
    for reply in replies:
        if reply.contact:
            people.advance(reply.contact, reply.at, *fields)
            contacts.add(reply.contact)
    update_rows(contacts, fields)
    people.recount_streaks([contact for contact in contacts if contact.undeliverable_streak])
    reactions.count_replies([one for one in replies if one.action not in windows.MAY_BE_A_STOP])


def _note_stops(stops: Sequence[Written[Any]]) -> None:
    reactions.count_stops([(one.prompt, one.at) for one in stops])
    if any(phones.is_user_id(one.address) for one in stops):
        # A status in the backlog may be what tells us whose phone this is.
        others = Webhook.objects.waiting().exclude(Q(is_part=True) | Q(senders=ANYONE), urgent=True)
        others.update(urgent=True, senders=ANYONE)


def _invite_offers(replies: Sequence[Reply], now: datetime) -> None:
    by_number: defaultdict[int, set[int | None]] = defaultdict(set)
    for reply in replies:
        is_ours = reply.contact_id and not (reply.backfill or reply.standby)
        if is_ours and reply.kind not in UNSPOKEN and reply.action not in windows.MAY_BE_A_STOP:
            by_number[reply.number_id].add(reply.contact_id)
    for number_id, ids in by_number.items():
        windows.arm(people.locked(ids).values(), number_id, now)
