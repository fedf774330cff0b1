"""One step of an import: the next rows are read, and then saved in one short transaction."""

from dataclasses import replace
from itertools import chain
from typing import Any

from django.db import transaction

from contacts import entries, limits, upsert
from contacts.details import Details
from contacts.imports import opt_outs, records
from contacts.imports.plans import Plan
from contacts.imports.rows import Reader, Reading
from contacts.models import Import, RowProblem, SeenPhone
from core import clock
from core.bulk import insert_rows, update_rows
from optouts.ledger import erasure
from optouts.models import Source
from spreadsheets import Bookmark, Table

ROWS = 500
# Wide rows make a shorter chunk, so that its transaction takes no longer.
CHARACTERS = 1_000_000
SEEN = ["declined", "declined_updates", "opted_out"]
OVERRULED = (
    "This no was imported before, and they have agreed again since, so they can still be messaged."
    " If they have refused again, opt them out."
)
ERASED = "This person was erased after the file was given, so their row is left out."


def advance(job: Import, table: Table) -> Import:
    """Import the rows at the job's bookmark, and return the job as it then is.

    If someone else has moved the bookmark or stopped the job meanwhile, nothing is saved.
    """
    reader: Any = (
        opt_outs.reader(job, table)
        if job.is_opt_outs
        else Reader(Plan.from_json(job.plan), table.header, job.filename, clock.now())
    )
    readings, size, is_last = [], 0, True
    for row in table.rows(Bookmark(int(job.next_place), job.next_row)):
        readings.append(reader.read(row))
        size += sum(map(len, row.cells)) + len(row.cells)
        if len(readings) == ROWS or size > CHARACTERS:
            is_last = False
            break
    bookmark = table.bookmark

    with transaction.atomic():
        current = Import.objects.select_for_update(no_key=True).get(pk=job.pk)
        if current.state != Import.State.RUNNING or current.next_row != job.next_row:
            return current
        if job.is_opt_outs:
            opt_outs.save(current, readings)
        else:
            _reject_erased(job, readings)
            _reject_past_limits(readings)
            phones = [one.person.phone for one in readings if one.person]
            with entries.watching(phones if job.plan.get("as_entry") else []):
                _save_people(current, readings)
            _save_problems(current, readings)
        current.next_place, current.next_row = str(bookmark.place), bookmark.number
        current.changed_at = clock.now()
        if is_last:
            current.state = Import.State.FINISHED
        current.save()
    return current


def _reject_erased(job: Import, readings: list[Reading]) -> None:
    """An erasure cannot delete a file that is being read, which must not bring the person back."""
    phones = [[who.phone for who in (one.person, *one.stops) if who] for one in readings]
    erased = erasure.erased_since(chain.from_iterable(phones), job.created_at)
    for reading, theirs in zip(readings, phones, strict=True):
        if not erased.isdisjoint(theirs):
            reading.person, reading.problem = None, ERASED
            reading.stops = [stop for stop in reading.stops if stop.phone not in erased]
            reading.row = reading.row._replace(cells=[])


def _reject_past_limits(readings: list[Reading]) -> None:
    read = [(reading, reading.person) for reading in readings if reading.person]
    reasons = limits.refusals([person for _, person in read])
    for (reading, person), reason in zip(read, reasons, strict=True):
        if reason:
            reading.person, reading.problem = None, reason
            reading.stops = person.refusals()


def _save_people(job: Import, readings: list[Reading]) -> None:
    rows = [reading.person for reading in readings if reading.person]
    people = upsert.merged(rows)
    seen = {f"+{met.number}": met for met in job.seen.filter(number__in=map(_number, people))}
    for index, person in enumerate(people):
        if met := seen.get(person.phone):
            opt_in = None if met.declined else person.opt_in
            updates = None if met.declined_updates > person.declines_updates else person.updates
            people[index] = replace(person, opt_in=opt_in, updates=updates)

    if job.dry_run:
        results = upsert.dry_run(people)
    else:
        effects = upsert.save(
            people,
            source=Source.IMPORT,
            actor=job.actor,
            strangers=[stop for reading in readings for stop in reading.stops],
            date_order=job.plan.get("date_order", ""),
        )
        records.keep(job, effects)
        saved = [effects[person.phone] for person in people]
        results = [upsert.Result(one.created, bool(one.standing.scope)) for one in saved]
        for reading in readings:
            if (who := reading.person) and _is_overruled(who, effects[who.phone]):
                reading.problem = f"{reading.problem} {OVERRULED}".strip()

    first_met = []
    for person, result in zip(people, results, strict=True):
        if met := seen.get(person.phone):
            job.opted_out += result.opted_out and not met.opted_out
            met.opted_out |= result.opted_out
            met.declined |= person.declines
            met.declined_updates |= person.declines_updates
        else:
            job.created += result.created
            job.updated += not result.created
            job.opted_out += result.opted_out
            said = (person.declines, person.declines_updates, result.opted_out)
            first_met.append((job.pk, _number(person), *said))
    job.duplicates += len(rows) - len(first_met)
    insert_rows(SeenPhone, ["job", "number", *SEEN], first_met)
    update_rows(seen.values(), SEEN)


def _is_overruled(person: Details, effect: upsert.SaveEffect) -> bool:
    says_no = person.withdraws or (person.opt_out is not None and person.opt_out.at is None)
    return says_no and effect.standing.label == "opted_in"


def _save_problems(job: Import, readings: list[Reading]) -> None:
    rejected = [reading for reading in readings if not reading.person]
    warned = [reading for reading in readings if reading.person and reading.problem]
    job.rejected += len(rejected)
    job.warned += len(warned)
    insert_rows(
        RowProblem,
        ["job", "is_rejected", "row", "reason", "cells"],
        [(job.pk, True, r.row.number, r.problem, r.row.cells) for r in rejected]
        + [(job.pk, False, r.row.number, r.problem, []) for r in warned],
    )


def _number(person: Details) -> int:
    return int(person.phone)
