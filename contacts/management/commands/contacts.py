import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.management.base import CommandParser
from tqdm import tqdm

import spreadsheets
from contacts import exports, tagging
from contacts.imports import guessing, jobs, listing, problems, undo
from contacts.imports.plans import Plan
from contacts.models import Contact, Import
from core import audit
from core.bulk import chunks
from core.commands import BaseCommand
from core.downloads import print_table
from core.paging import is_id
from core.refusals import Refusal, as_refusal
from core.text import one_line
from optouts.models import OptInScope
from spreadsheets import BadFile, Table, dates
from spreadsheets.columns import consent_columns, phone_columns
from spreadsheets.columns.headers import Role

PROBLEMS_SHOWN = 50


class Command(BaseCommand):
    help = "Import contacts from a spreadsheet, undo an import, or export them."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        add = actions.add_parser("import", help="Add or update people from a file.").add_argument
        add("file", type=Path, help="CSV, TSV, text, Excel, vCard or JSON Lines")
        add("--tag", action="append", default=[], help="tag everyone in the file; may be repeated")
        add("--region", help="the country of numbers that have no country code, such as IN")
        add("--consent", default="", metavar="SOURCE", help="where these people opted in")
        add("--consent-wording", default="", metavar="TEXT", help="what they agreed to")
        add("--as-entry", action="store_true", help="let them start campaigns that send on entry")
        add(
            "--consent-scope",
            choices=OptInScope.values,
            default=OptInScope.ALL.value,
            help="whether they agreed to all messages, or to updates only",
        )
        add("--dry-run", action="store_true", help="count what would happen, and change nobody")
        add("--json", action="store_true", help="print the result as JSON")
        for option in ("--phone-column", "--name-column", "--consent-column"):
            add(option, default="", metavar="COLUMN", help="its header or letter")
        add(
            "--field-column",
            action="append",
            default=[],
            metavar="COLUMN",
            help="keep it as a plain field, whatever it looks like; may be repeated",
        )
        add("--date-order", choices=[dates.DAY_FIRST, dates.MONTH_FIRST], help="for 01/02/2024")
        add("--sheet", default="", help="the sheet of a workbook")
        add("--encoding", default="", help="if it is guessed wrongly, such as cp1250")

        add = actions.add_parser("undo-import", help="Take back what an import did.").add_argument
        add("id", help="the import's id, as it printed it")
        add("--reason", default="", help="why; needed for an opt-out list")

        add = actions.add_parser("export", help="Write contacts to standard output.").add_argument
        add("--tag", help="only the people with this tag")
        add("--format", choices=list(spreadsheets.FORMATS), default="csv")

    @as_refusal(BadFile)
    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "export":
            self._export(options["tag"], options["format"])
        elif options["action"] == "undo-import":
            self._undo(options["id"], options["reason"])
        else:
            file, encoding, sheet = _open(options["file"]), options["encoding"], options["sheet"]
            with spreadsheets.read(file, encoding=encoding, sheet=sheet) as table:
                self._import(table, options)

    def _undo(self, pk: str, reason: str) -> None:
        job = Import.objects.filter(pk=pk, dry_run=False).first() if is_id(pk) else None
        if job is None:
            raise Refusal(f"There is no import {pk}.")
        if job.state == Import.State.UNDONE:
            self.stdout.write(f"Import {pk} was already undone.")
            return
        undo.start(job, audit.COMMAND_LINE, reason)
        while job.state == Import.State.UNDOING:
            job = undo.advance(job)
        self.stdout.write(f"Import {pk} is undone. {listing.undo_summary(job)}")

    def _export(self, tag_name: str | None, format: str) -> None:
        people = Contact.objects.all()
        if tag_name is not None:
            if not (tag := tagging.find(tag_name)):
                raise Refusal(f"There is no tag “{one_line(tag_name)}”.")
            people = people.filter(tags=tag)
        header, rows = exports.table(people, format)
        audit.log(audit.COMMAND_LINE, Contact, f"Exported contacts as {format}.")
        print_table(self.stdout, format, header, tqdm(rows, unit=" people", **_PROGRESS))

    def _import(self, table: Table, options: dict[str, Any]) -> None:
        plan = _plan(table, options)
        plan.check()
        steps = jobs.run_here(table, options["file"].name, asdict(plan), dry_run=options["dry_run"])
        with tqdm(total=table.layout.rows, unit=" rows", **_PROGRESS) as progress:
            for job in steps:
                progress.update(job.rows - progress.n)
        notes = table.layout.notes + guessing.cautions(plan, table.header)
        if options["json"]:
            for piece in _as_json(job, guessing.columns_to_check(plan, table.header)):
                self.stdout.write(piece, ending="")
        else:
            # A reason quotes the file, in letters that the terminal's encoding may lack.
            encoding = getattr(self.stdout, "encoding", None) or "utf-8"
            text = "\n".join(_as_text(job))
            self.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
        for note in notes:
            self.stderr.write(note, style_func=str)
        if job.dry_run:
            jobs.delete(job)


# Only on a terminal, and only for work that takes a while.
_PROGRESS: dict[str, Any] = {"disable": None, "delay": 1, "leave": False}


def _open(path: Path) -> IO[bytes]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise Refusal(f"{path} cannot be opened: {error.strerror}.") from error
    if file.seekable():
        return file
    with file:  # A pipe can be read only once, and a table is read twice.
        copy = TemporaryFile()  # noqa: SIM115 (the table closes it)
        shutil.copyfileobj(file, copy)
    return copy


def _plan(table: Table, options: dict[str, Any]) -> Plan:
    sample, region = table.sample(), options["region"] or settings.DEFAULT_REGION or ""
    phones = phone_columns.find(
        table.header, sample, options["phone_column"], region.upper()
    ).phones
    roles = guessing.roles(table.header, sample, phones)
    if options["name_column"]:
        roles = [Role.FIELD if role is Role.NAME else role for role in roles]
        roles[phone_columns.index_of(table.header, options["name_column"])] = Role.NAME
    if options["consent_column"]:
        index = phone_columns.index_of(table.header, options["consent_column"])
        if roles[index] is not Role.UPDATES or options["consent_scope"] == OptInScope.ALL:
            roles[index] = consent_columns.chosen_role(table.header[index])
    for name in options["field_column"]:
        roles[phone_columns.index_of(table.header, name)] = Role.FIELD
    return Plan(
        roles,
        region=region,
        tags=options["tag"],
        consent=options["consent"],
        consent_wording=options["consent_wording"],
        consent_scope=options["consent_scope"],
        as_entry=options["as_entry"],
        date_order=options["date_order"] or consent_columns.date_order(roles, sample),
    )


def _as_json(job: Import, columns: list[consent_columns.Note]) -> Iterator[str]:
    """In pieces, since every one of two million rows may be rejected."""
    counts = ["rows", "created", "updated", "duplicates", "opted_out"]
    head = {"id": None if job.dry_run else job.pk} | {name: getattr(job, name) for name in counts}
    yield json.dumps(head).removesuffix("}")
    lists = {"rejected": True, "warnings": False} if job.warned else {"rejected": True}
    for name, rejected in lists.items():
        yield f', "{name}": ['
        for index, page in enumerate(chunks(problems.each(job, rejected=rejected), 1000)):
            items = json.dumps([{"row": problem.row, "reason": problem.reason} for problem in page])
            yield (", " if index else "") + items[1:-1]
        yield "]"
    if columns:
        yield f', "columns_to_check": {json.dumps([note._asdict() for note in columns])}'
    yield "}\n"


def _as_text(job: Import) -> Iterator[str]:
    if job.dry_run:
        yield "Dry run: nobody was changed."
    yield (
        f"Rows: {job.rows:,}. Created: {job.created:,}. Updated: {job.updated:,}."
        f" Duplicates: {job.duplicates:,}. Rejected: {job.rejected:,}."
    )
    if job.opted_out:
        yield f"Opted out: {job.opted_out:,}. They stay so: an import never lifts an opt-out."
    for verdict, rejected, count in ("rejected", True, job.rejected), ("kept", False, job.warned):
        for problem in islice(problems.each(job, rejected=rejected), PROBLEMS_SHOWN):
            yield f"Row {problem.row} {verdict}: {problem.reason}"
        if count > PROBLEMS_SHOWN:
            yield f"And {count - PROBLEMS_SHOWN:,} more, which --json lists."
    if not job.dry_run:
        yield f"To take it back: reprise contacts undo-import {job.pk}"
