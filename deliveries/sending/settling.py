"""The one way that a receipt is applied, be it from a response, a status or a lost lease."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from campaigns.models import Number
from contacts.models import Contact
from core.bulk import Snapshot, update_rows
from core.prepared import Prepared
from deliveries.models import Attempt
from deliveries.rules import statuses
from deliveries.rules.outcomes import RETURNED, State
from deliveries.rules.statuses import Receipt
from deliveries.rules.streaks import TELLING
from deliveries.sending import direct, faults, outcomes, people
from deliveries.sending.jobs import AttemptRef
from deliveries.sending.outcomes import AttemptChange
from optouts import ledger
from optouts.ledger import aliases
from whatsapp.errors import Action, explain

_numbers = Prepared(Number.objects.all)


class AttemptUpdate(NamedTuple):
    ref: AttemptRef
    receipt: Receipt
    # Another address by which WhatsApp knows the person.
    alias: str = ""


@transaction.atomic(savepoint=False)
def settle(updates: Sequence[AttemptUpdate], now: datetime) -> list[Attempt]:
    """Gives the attempts that were reported on, as they now stand."""
    if not updates:
        return []
    contacts = people.locked(update.ref.contact_id for update in updates)
    attempts = _attempts_around([update.ref for update in updates])
    numbers = {number.pk: number for number in _numbers()}
    snapshot = Snapshot(attempts.values(), Attempt.RECEIPT_FIELDS)
    changes = _merge(updates, attempts, numbers)
    for change in changes:
        if not _phone(change.attempt, contacts):
            # Erased since. Meta's id for the message would give their number away.
            change.attempt.message_id = change.attempt.error_detail = ""
    snapshot.save()

    _learn_aliases(updates, attempts, contacts)
    _note_on_people(changes, contacts)
    outcomes.move(changes, attempts.values(), contacts, now)
    outcomes.reconsider_waits(changes, now)
    outcomes.replan_other_retries(changes, contacts, now)
    outcomes.offer_again_in_windows(changes, contacts, now)
    direct.requeue([change.attempt for change in changes if change.was not in RETURNED], now)

    failed = [change.attempt for change in changes if change.is_new_failure]
    _honour_opt_outs(failed, contacts)
    faults.respond([attempt for attempt in failed if not attempt.delivered_at], numbers, now)
    return [attempts[pk] for pk in dict.fromkeys(update.ref.attempt_id for update in updates)]


def _attempts_around(refs: Sequence[AttemptRef]) -> dict[int, Attempt]:
    """These attempts, and every other attempt of their deliveries."""
    found = _attempts_of({r.delivery_id for r in refs if r.delivery_id})
    if alone := [r.attempt_id for r in refs if r.delivery_id is None]:
        # One to a stranger has no contact to lock, so these are locked themselves.
        found += Attempt.objects.filter(pk__in=alone).select_for_update(no_key=True).order_by("pk")
    return {attempt.pk: attempt for attempt in sorted(found, key=lambda attempt: attempt.pk)}


@Prepared
def _attempts_of(delivery_ids: Collection[int]) -> QuerySet[Attempt]:
    return Attempt.objects.filter(delivery__in=delivery_ids)


def _merge(
    updates: Sequence[AttemptUpdate], attempts: dict[int, Attempt], numbers: dict[int, Number]
) -> list[AttemptChange]:
    receipts: defaultdict[int, list[Receipt]] = defaultdict(list)
    for update in updates:
        receipts[update.ref.attempt_id].append(update.receipt)
    changes = []
    for attempt_id, pieces in receipts.items():
        attempt = attempts[attempt_id]
        legacy = numbers[attempt.number_id].legacy_limit_codes
        receipt = before = attempt.receipt
        for piece in pieces:
            receipt = statuses.merge(receipt, piece, legacy=legacy)
        if receipt != before:
            changes.append(AttemptChange(attempt, before, State(attempt.state)))
            attempt.receipt = receipt
            attempt.state = statuses.state_of(receipt, legacy=legacy)
    return changes


def _phone(attempt: Attempt, contacts: dict[int, Contact]) -> str:
    """Where it went. Empty for a person who has been erased since."""
    if attempt.address or not attempt.contact_id:
        return attempt.address
    return contacts[attempt.contact_id].phone or ""


def _learn_aliases(
    updates: Sequence[AttemptUpdate], attempts: dict[int, Attempt], contacts: dict[int, Contact]
) -> None:
    pairs = {(r.alias, _phone(attempts[r.ref.attempt_id], contacts)) for r in updates if r.alias}
    if new := sorted((alias, phone) for alias, phone in pairs if phone and alias != phone):
        aliases.link(new)


def _note_on_people(changes: Sequence[AttemptChange], contacts: dict[int, Contact]) -> None:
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
