"""The rows that an import rejected or warned about."""

from collections import defaultdict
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
    rows = ([problem.row, problem.reason, *problem.cells] for problem in each(job, rejected=True))
    return [*PROBLEM_COLUMNS, *_names(job)], rows


def plan_for_corrections(job: Import, header: list[str], guessed: list[Role]) -> Plan:
    """The job's own plan, for its rejected rows. A column that it did not have keeps its guess."""
    plan, earlier = Plan.from_json(job.plan), defaultdict(list)
    for name, role in zip(_names(job), plan.roles, strict=True):
        earlier[name].append(role)
    plan.roles = [
        earlier[name].pop(0) if earlier[name] else guess
        for name, guess in zip(header, guessed, strict=True)
    ]
    return plan


def _names(job: Import) -> list[str]:
    return [
        name or ("" if role in (Role.FIELD, Role.IGNORE) else role)
        for name, role in zip(job.layout["header"], job.plan["roles"], strict=True)
    ]
