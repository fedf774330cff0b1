"""What a plan would make of a file's first rows."""

from dataclasses import dataclass

from contacts import upsert
from contacts.details import Details
from contacts.imports import uploads
from contacts.imports.plans import Plan
from contacts.imports.rows import Reader
from contacts.models import Import
from core import clock
from optouts import ledger


@dataclass(frozen=True)
class Line:
    row: int
    verdict: str  # New, Update, Duplicate or Rejected.
    problem: str
    person: Details | None = None
    consent: str = ""  # As `Standing.label`, once the row is imported.

    @property
    def fields(self) -> list[tuple[str, str]]:
        # In a template, `fields.items` would be the value of a field called "items".
        return list(self.person.fields.items()) if self.person else []


def lines(job: Import) -> list[Line]:
    with uploads.open_table(job) as table:
        reader = Reader(Plan.from_json(job.plan), table.header, job.filename, clock.now())
        readings = [reader.read(row) for row in table.sample()]
    people = upsert.merged(reading.person for reading in readings if reading.person)
    standings = ledger.standings(person.phone for person in people)
    verdicts, consents = {}, {}
    for person, result in zip(people, upsert.foresee(people), strict=True):
        verdicts[person.phone] = "New" if result.created else "Update"
        agrees = person.opt_in or (standings[person.phone].opted_in and not person.withdraws)
        consents[person.phone] = (
            "opted_out" if result.opted_out else "opted_in" if agrees else "none"
        )

    found = []
    for reading in readings:
        if who := reading.person:
            verdict = verdicts.pop(who.phone, "Duplicate")
            found.append(
                Line(reading.row.number, verdict, reading.problem, who, consents[who.phone])
            )
        else:
            found.append(Line(reading.row.number, "Rejected", reading.problem))
    return found
