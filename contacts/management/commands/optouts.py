import json
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

import spreadsheets
from contacts import lookup
from contacts.imports import jobs, opt_outs
from core import audit
from core.commands import BaseCommand
from core.downloads import print_table
from core.refusals import Refusal, as_refusal
from optouts import ledger, lists, typed
from optouts.ledger import by_staff
from optouts.list_rows import HEADER, Choices, ListReader
from optouts.models import Consent, Scope
from spreadsheets import BadFile, Table, dates

REGION_HELP = "The country of numbers that have no country code, such as IN."


class Command(BaseCommand):
    help = "Import, add or export opt-outs."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        load = actions.add_parser("import", help="Opt out a list, or those in it who said no.")
        load.add_argument("file", type=Path)
        load.add_argument("--region", default="", help=REGION_HELP)
        load.add_argument("--phone-column", default="", help="The column's name or letter.")
        load.add_argument("--consent-column", default="", help="The one that tells who said no.")
        load.add_argument("--everyone", action="store_true", help="Whatever the columns say.")
        load.add_argument("--date-order", default="", choices=[dates.DAY_FIRST, dates.MONTH_FIRST])
        load.add_argument("--encoding", default="", help="If it is guessed wrongly.")
        load.add_argument("--dry-run", action="store_true", help="List who would be blocked.")
        load.add_argument("--json", action="store_true", help="Print the result as JSON.")

        add = actions.add_parser("add", help="Opt out one number.")
        add.add_argument("phone")
        add.add_argument("--scope", choices=Scope.values, default=Scope.ALL.value)
        add.add_argument("--region", default="", help=REGION_HELP)
        add.add_argument("--note", default="", help="How they asked, for the ledger.")

        export = actions.add_parser("export", help="Print everyone who is opted out.")
        export.add_argument("--format", choices=list(spreadsheets.FORMATS), default="csv")

    def handle(self, *args: Any, **options: Any) -> None:
        actions = {"import": self._import, "add": self._add, "export": self._export}
        actions[options["action"]](options)

    @as_refusal(BadFile)
    def _import(self, options: dict[str, Any]) -> None:
        path = options["file"]
        try:
            file = path.open("rb")
        except OSError as error:
            raise Refusal(f"{path} cannot be opened: {error.strerror}.") from None
        choices = Choices(**{choice.name: options[choice.name] for choice in fields(Choices)})
        with file:
            if not file.seekable():
                raise Refusal(f"{path} is a pipe. Save the list as a file first.")
            with spreadsheets.read(file, encoding=choices.encoding, every_mobile=True) as table:
                pk, report, notes = _take(table, path.name, choices, options["dry_run"])
        if options["json"]:
            self.stdout.write(json.dumps({"id": pk} | _as_json(report, options["dry_run"])))
        else:
            for line in _as_text(report, options["dry_run"]):
                self.stdout.write(line)
            if pk and report.added:
                self.stdout.write(
                    f"To take it back: reprise contacts undo-import {pk} --reason WHY"
                )
        for note in notes:
            self.stderr.write(note, style_func=str)
        if report.rows and not (report.added or report.already):
            row, reason = (report.rejected or report.left_alone)[0]
            raise Refusal(f"No opt-out was imported. Row {row}: {reason}")

    def _add(self, options: dict[str, Any]) -> None:
        address = lookup.read_number(options["phone"], typed.region(options["region"]))
        changed = by_staff.opt_out(address, options["scope"], audit.COMMAND_LINE, options["note"])
        scope = "all campaigns" if ledger.standing(address).own == Scope.ALL else "marketing"
        self.stdout.write(
            f"{address} {'is now' if changed else 'was already'} opted out of {scope}."
        )
        if warning := lookup.unmatched_warning(address):
            self.stderr.write(warning, self.style.WARNING)

    def _export(self, options: dict[str, Any]) -> None:
        audit.log(audit.COMMAND_LINE, Consent, "Exported opt-outs.")
        rows = lists.export(Consent.objects.opted_out())
        print_table(self.stdout, options["format"], HEADER, rows)


def _take(
    table: Table, filename: str, choices: Choices, dry_run: bool
) -> tuple[int | None, lists.ListReport, list[str]]:
    """The import's id, what it did, and how it read the file."""
    if dry_run:
        reader = ListReader(table, choices)
        return None, lists.preview(map(reader.read, table.rows())), reader.notes
    plan = opt_outs.plan(table, choices)
    with tqdm(total=table.layout.rows, unit=" rows", disable=None, leave=False) as bar:
        for job in jobs.run_here(table, filename, plan, is_opt_outs=True):
            bar.update(job.rows - bar.n)
    return job.pk, opt_outs.report(job), plan["notes"]


def _as_json(report: lists.ListReport, dry_run: bool) -> dict[str, object]:
    """Every row that opts nobody out is under `rejected`, so that the counts add up."""
    result = {
        "rows": report.rows,
        "added": report.added,
        "already": report.already,
        "rejected": [problem._asdict() for problem in sorted(report.rejected + report.left_alone)],
    }
    if report.left_alone:
        result["left_alone"] = len(report.left_alone)
    if report.warnings:
        result["warnings"] = [problem._asdict() for problem in report.warnings]
    if dry_run:
        result["would_block"] = [
            {"row": stop.row, "phone": address, "scope": stop.scope, "at": stop.at or None}
            for stop in report.new
            for address in stop.addresses
        ]
    return result


def _as_text(report: lists.ListReport, dry_run: bool) -> Iterator[str]:
    if dry_run:
        yield "Dry run: nobody was changed."
    left_alone = f" Left alone: {len(report.left_alone):,}." if report.left_alone else ""
    yield (
        f"Rows: {report.rows:,}. Opted out: {report.added:,}. Nothing new: {report.already:,}."
        f"{left_alone} Rejected: {len(report.rejected):,}."
    )
    for stop in report.new:
        yield f"Row {stop.row} would block {' and '.join(stop.addresses)}."
    for row, reason in sorted(report.rejected + report.warnings):
        yield f"Row {row}: {reason}"
