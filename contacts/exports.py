"""Contacts as a table that imports back unchanged, with the proof of their consent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from django.db.models import QuerySet

from contacts import details, limits
from contacts.engagement import tier
from contacts.imports.guessing import PROBLEM_COLUMNS
from contacts.models import Contact, Tagging
from core import clock
from core.bulk import chunks, read_rows
from core.downloads import ExportTable
from optouts.keyring import by_digest
from optouts.ledger import locking
from optouts.ledger.rules import PastEvent, fold, proof_of_opt_in, stops_in_force
from optouts.models import ConsentEvent, Source
from spreadsheets.columns import engagement_columns, headers, updates_columns
from spreadsheets.columns import vocabulary as known

PAGE = 1000
HEADER = [
    *("phone", "name", "tags", "fields", "consent", "engagement", "language", "time_zone"),
    *("consent_at", "consent_source", "consent_wording", "opt_out_at", "opt_out_scope"),
    "updates_opt_in",
]
NO_CONSENT = ("none", None, None, None, None, None, False)


def table(contacts: QuerySet[Contact], format: str) -> tuple[list[str], Iterator[list[object]]]:
    """A header and rows for `spreadsheets.write`."""
    header, keys = _layout(contacts, format)
    return header, _rows(contacts, keys)


def page_table(contacts: QuerySet[Contact], format: str) -> ExportTable:
    header, keys = _layout(contacts, format)
    return ExportTable(header, partial(page_rows, keys=keys))


def page_rows(ids: Sequence[int], keys: list[str] | None) -> Iterator[list[object]]:
    return _rows(Contact.objects.filter(pk__in=ids), keys)


def _layout(contacts: QuerySet[Contact], format: str) -> tuple[list[str], list[str] | None]:
    """The header and, outside JSON, the fields, each of which has a column of its own."""
    if format == "jsonl":
        return HEADER, None
    keys = limits.field_names(contacts)
    return [*(name for name in HEADER if name != "fields"), *map(_column, keys)], keys


def _column(key: str) -> str:
    """The key itself, unless an import could take that for something other than this field."""
    is_plain = (
        key == details.field_key(key)
        and key not in HEADER + PROBLEM_COLUMNS
        and headers.role(key) is headers.Role.FIELD
        and not (updates_columns.role(key) or updates_columns.role(key, ["yes"]))
        and not engagement_columns.role(key)
        and not headers.names_status(key)
        and not headers.is_one_of(key, known.BARE_OPT_OUT | known.COUNTRY | known.CODE)
    )
    return key if is_plain else headers.FIELD_PREFIX + key


def _rows(contacts: QuerySet[Contact], keys: list[str] | None) -> Iterator[list[object]]:
    now = clock.now()
    columns = ["id", "phone", "name", "fields", "language", "time_zone"]
    columns += ["last_engaged_at", "marketing_delivered"]
    # By id, so that no cursor stays open for as long as a slow download takes.
    for page in chunks(read_rows(contacts.filter(erased_at=None), columns, PAGE), PAGE):
        tags = _tags([row[0] for row in page])
        consents = _consents([row[1] for row in page])
        for pk, phone, name, fields, language, zone, engaged_at, delivered in page:
            consent, *proof = consents.get(phone, NO_CONSENT)
            engagement = tier(engaged_at, delivered, now).value
            person = [phone, name, sorted(tags[pk])]
            rest = [consent, engagement, language or None, zone or None, *proof]
            if keys is None:
                yield [*person, fields, *rest]
            else:
                yield [*person, *rest, *map(fields.get, keys)]


def _tags(ids: list[int]) -> dict[int, list[str]]:
    tags = defaultdict(list)
    for pk, name in Tagging.objects.filter(contact__in=ids).values_list("contact", "tag__name"):
        tags[pk].append(name)
    return tags


def _consents(phones: list[str]) -> dict[str, tuple[object, ...]]:
    """From each person's events, under whichever of their addresses those were recorded."""
    keys = by_digest(phones)
    owners = locking.owners_around(keys)
    found = ConsentEvent.objects.not_voided().filter(key__in={*keys, *owners, *owners.values()})
    events, proofs = defaultdict(list), {}
    for key, dated, origin, wording, *values in found.values_list(
        "key", "dated", "origin", "wording", "pk", *PastEvent._fields[1:]
    ):
        event = PastEvent(*values)
        events[owners.get(key, key)].append(event)
        at = event.since if dated else None
        proofs[event.arrival] = (at, origin or Source(event.source).label, wording or None)
    return {
        phone: _consent(theirs, proofs)
        for key, phone in keys.items()
        if (theirs := events.get(owners.get(key, key)))
    }


def _consent(
    events: Sequence[PastEvent], proofs: dict[int, tuple[datetime | None, str, str | None]]
) -> tuple[object, ...]:
    standing = fold(events)
    opt_in = proof_of_opt_in(events)
    proof = proofs[opt_in.arrival] if opt_in else (None, None, None)
    scope = standing.scope
    stopped = (stops_in_force(events)[0].since, scope.value) if scope else (None, None)
    return standing.label, *proof, *stopped, standing.updates_only
