"""Contacts as a table that imports back unchanged, with the proof of their consent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import QuerySet

from contacts import details, limits
from contacts.engagement import tier
from contacts.imports.guessing import PROBLEM_COLUMNS
from contacts.models import Contact, Tagging
from core import clock
from core.downloads import Table
from optouts.keyring import digest
from optouts.ledger import locking
from optouts.ledger.rules import Event, fold, proof_of_opt_in, stops_in_force
from optouts.models import ConsentEvent, Source
from spreadsheets.columns import engagement_columns, headers, updates_columns
from spreadsheets.columns import vocabulary as known

PAGE = 1000
HEADER = [
    *("phone", "name", "tags", "fields", "consent", "engagement", "language", "time_zone"),
    *("consent_at", "consent_source", "consent_wording", "opt_out_at", "opt_out_scope"),
    "updates_opt_in",
]
FIELDS = HEADER.index("fields")
NO_CONSENT = ("none", None, None, None, None, None, False)


def table(contacts: QuerySet[Contact], format: str) -> tuple[list[str], Iterator[list[object]]]:
    """A header and rows for `spreadsheets.write`. Outside JSON, each field has its own column."""
    if format == "jsonl":
        return HEADER, _rows(contacts)
    keys = limits.field_names(contacts)
    return _header(keys), _spread(_rows(contacts), keys)


def page_table(contacts: QuerySet[Contact], format: str) -> Table:
    keys = None if format == "jsonl" else limits.field_names(contacts)
    return Table(HEADER if keys is None else _header(keys), partial(page_rows, keys=keys))


def page_rows(ids: Sequence[int], keys: list[str] | None) -> Iterator[list[object]]:
    rows = _rows(Contact.objects.filter(pk__in=ids))
    return rows if keys is None else _spread(rows, keys)


def _header(keys: list[str]) -> list[str]:
    return [*HEADER[:FIELDS], *HEADER[FIELDS + 1 :], *map(_column, keys)]


def _spread(rows: Iterator[list[Any]], keys: list[str]) -> Iterator[list[object]]:
    return ([*row[:FIELDS], *row[FIELDS + 1 :], *map(row[FIELDS].get, keys)] for row in rows)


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


def _rows(contacts: QuerySet[Contact]) -> Iterator[list[Any]]:
    now = clock.now()
    columns = ["phone", "name", "fields", "language", "time_zone"]
    for page in _pages(contacts, *columns, "last_engaged_at", "marketing_delivered"):
        tags = _tags([row[0] for row in page])
        consents = _consents([row[1] for row in page])
        for pk, phone, name, fields, language, zone, engaged_at, delivered in page:
            consent, *proof = consents.get(phone, NO_CONSENT)
            engagement = tier(engaged_at, delivered, now).value
            person = [phone, name, sorted(tags[pk]), fields]
            yield [*person, consent, engagement, language or None, zone or None, *proof]


def _pages(contacts: QuerySet[Contact], *columns: str) -> Iterator[list[tuple[Any, ...]]]:
    """By id, so that no cursor stays open for as long as a slow download takes."""
    rows, after = contacts.filter(erased_at=None).order_by("pk").values_list("pk", *columns), 0
    while page := list(rows.filter(pk__gt=after)[:PAGE]):
        yield page
        after = page[-1][0]


def _tags(ids: list[int]) -> dict[int, list[str]]:
    tags = defaultdict(list)
    for pk, name in Tagging.objects.filter(contact__in=ids).values_list("contact", "tag__name"):
        tags[pk].append(name)
    return tags


def _consents(phones: list[str]) -> dict[str, tuple[object, ...]]:
    """From each person's events, under whichever of their addresses those were recorded."""
    keys = {digest(phone): phone for phone in phones}
    owners = locking.owners_around(keys)
    found = ConsentEvent.objects.counting().filter(key__in={*keys, *owners, *owners.values()})
    events, proofs = defaultdict(list), {}
    for key, dated, origin, wording, *values in found.values_list(
        "key", "dated", "origin", "wording", "pk", *Event._fields[1:]
    ):
        event = Event(*values)
        events[owners.get(key, key)].append(event)
        at = event.since if dated else None
        proofs[event.arrival] = (at, origin or Source(event.source).label, wording or None)
    return {
        phone: _consent(theirs, proofs)
        for key, phone in keys.items()
        if (theirs := events.get(owners.get(key, key)))
    }


def _consent(
    events: Sequence[Event], proofs: dict[int, tuple[datetime | None, str, str | None]]
) -> tuple[object, ...]:
    standing = fold(events)
    opt_in = proof_of_opt_in(events)
    proof = proofs[opt_in.arrival] if opt_in else (None, None, None)
    scope = standing.scope
    stopped = (stops_in_force(events)[0].since, scope.value) if scope else (None, None)
    return standing.label, *proof, *stopped, standing.updates_only
