"""What a plan would make of a file's first rows."""

from dataclasses import dataclass

from contacts import upsert
from contacts.details import NO_UPDATES, Details
from contacts.imports import uploads
from contacts.imports.plans import Plan
from contacts.imports.rows import Reader
from contacts.models import Import
from core import clock
from optouts import ledger
from optouts.models import Scope


@dataclass(frozen=True)
class PreviewRow:
    row: int
    verdict: str  # New, Update, Duplicate or Rejected.
    problem: str
    person: Details | None = None
    consent: str = ""  # Where they stand once the row is imported.

    @property
    def fields(self) -> list[tuple[str, str]]:
        # In a template, `fields.items` would be the value of a field called "items".
        return list(self.person.fields.items()) if self.person else []


def lines(job: Import) -> list[PreviewRow]:
    with uploads.open_table(job) as table:
        reader = Reader(Plan.from_json(job.plan), table.header, job.filename, clock.now())
        readings = [reader.read(row) for row in table.sample()]
    people = upsert.merged(reading.person for reading in readings if reading.person)
    standings = ledger.standings(person.phone for person in people)
    verdicts, consents = {}, {}
    for person, result in zip(people, upsert.dry_run(people), strict=True):
        verdicts[person.phone] = "New" if result.created else "Update"
        consents[person.phone] = _consent(person, standings[person.phone])

    found = []
    for reading in readings:
        if who := reading.person:
            verdict = verdicts.pop(who.phone, "Duplicate")
            found.append(
                PreviewRow(reading.row.number, verdict, reading.problem, who, consents[who.phone])
            )
        else:
            found.append(PreviewRow(reading.row.number, "Rejected", reading.problem))
    return found


def _consent(person: Details, standing: ledger.Standing) -> str:
    if scopes := {standing.scope, person.opt_out and person.opt_out.scope} - {None}:
        return "opted_out" if Scope.ALL in scopes else "opted_out_of_marketing"
    if person.opt_in or (standing.opted_in and not person.withdraws):
        return "opted_in"
    keeps_updates = standing.updates and person.updates != NO_UPDATES
    return "updates" if keeps_updates or (person.updates and person.updates.opt_in) else "none"
