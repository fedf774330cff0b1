"""An opt-out list as an import: the same record, upload, workers and undo as a file of contacts."""

from dataclasses import asdict
from typing import Any

from contacts.imports import records
from contacts.models import Import, RowProblem
from contacts.upsert import SaveEffect
from core.bulk import insert_rows
from optouts import lists
from optouts.list_rows import Choices, ListReader, ListRow
from spreadsheets import Table


def plan(table: Table, choices: Choices) -> dict[str, Any]:
    """Which columns decide is kept, since finding that out may read the whole file."""
    first = ListReader(table, choices)
    return {"choices": asdict(choices), "deciding": first.deciding, "notes": first.notes}


def reader(job: Import, table: Table) -> ListReader:
    return ListReader(table, Choices(**job.plan["choices"]), job.plan["deciding"])


def save(job: Import, readings: list[ListRow]) -> None:
    report = lists.ListReport()
    changes = lists.record(report, readings, job.filename, job.actor)
    records.keep(job, {address: SaveEffect(events=one.events) for address, one in changes.items()})
    job.created += report.added
    job.duplicates += report.already
    job.left_alone += len(report.left_alone)
    job.rejected += len(report.rejected)
    job.warned += len(report.warnings)
    insert_rows(
        RowProblem,
        ["job", "is_rejected", "is_left_alone", "row", "reason"],
        [(job.pk, True, False, *problem) for problem in report.rejected]
        + [(job.pk, False, True, *problem) for problem in report.left_alone]
        + [(job.pk, False, False, *problem) for problem in report.warnings],
    )


def report(job: Import) -> lists.ListReport:
    found = lists.ListReport(job.rows, job.created, job.duplicates)
    for one in job.problems.order_by("row"):
        others = found.left_alone if one.is_left_alone else found.warnings
        (found.rejected if one.is_rejected else others).append(lists.RowNote(one.row, one.reason))
    return found
