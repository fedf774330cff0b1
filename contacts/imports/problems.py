"""The rows that an import rejected or warned about."""

from collections.abc import Iterator

from contacts.imports.guessing import PROBLEM_COLUMNS
from contacts.imports.plans import Plan
from contacts.models import Import, RowProblem
from spreadsheets.columns.headers import Role

PAGE = 1000


def each(job: Import, *, rejected: bool) -> Iterator[RowProblem]:
    problems, after = job.problems.filter(is_rejected=rejected).order_by("row"), 0
    while page := list(problems.filter(row__gt=after)[:PAGE]):
        yield from page
        after = page[-1].row


def rejected_table(job: Import) -> tuple[list[str], Iterator[list[object]]]:
    """The rows as the file had them, after their number and cause: ready to correct and import."""
    plan = Plan.from_json(job.plan)
    names = [
        name or ("" if role in (Role.FIELD, Role.IGNORE) else role)
        for name, role in zip(job.layout["header"], plan.roles, strict=True)
    ]
    rows = ([problem.row, problem.reason, *problem.cells] for problem in each(job, rejected=True))
    return [*PROBLEM_COLUMNS, *names], rows
