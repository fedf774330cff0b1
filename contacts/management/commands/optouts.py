import json
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from tqdm import tqdm

import spreadsheets
from contacts import lookup
from optouts import ledger, lists, staff, typed
from optouts.common import audit
from optouts.common.downloads import print_table
from optouts.common.refusals import Refusal, as_command_error
from optouts.models import Consent, Scope

REGION_HELP = "The country of numbers that have no country code, such as IN."


class Command(BaseCommand):
    help = "Import, add or export opt-outs."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        load = actions.add_parser("import", help="Opt out everyone in a file.")
        load.add_argument("file", type=Path)
        load.add_argument("--region", default="", help=REGION_HELP)
        load.add_argument("--phone-column", default="", help="The column's name or letter.")
        load.add_argument("--json", action="store_true", help="Print the result as JSON.")

        add = actions.add_parser("add", help="Opt out one number.")
        add.add_argument("phone")
        add.add_argument("--scope", choices=Scope.values, default=Scope.ALL.value)
        add.add_argument("--region", default="", help=REGION_HELP)
        add.add_argument("--note", default="", help="How they asked, for the ledger.")

        export = actions.add_parser("export", help="Print everyone who is opted out.")
        export.add_argument("--format", choices=list(spreadsheets.FORMATS), default="csv")

    @as_command_error()
    def handle(self, *args: Any, **options: Any) -> None:
        actions = {"import": self._import, "add": self._add, "export": self._export}
        actions[options["action"]](options)

    def _import(self, options: dict[str, Any]) -> None:
        path = options["file"]
        try:
            file = path.open("rb")
        except OSError as error:
            raise Refusal(f"{path} cannot be opened: {error.strerror}.") from None
        with file, tqdm(unit=" rows", disable=None, leave=False) as bar:
            if not file.seekable():
                raise Refusal(f"{path} is a pipe. Save the list as a file first.")

            def progress(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            report = lists.import_file(
                file,
                path.name,
                audit.COMMAND_LINE,
                region=options["region"],
                phone_column=options["phone_column"],
                progress=progress,
            )
        self._report(report, as_json=options["json"])
        if report.rows and report.rejected == report.rows:
            row, reason = report.problems[0]
            raise Refusal(f"No opt-out was imported. Row {row}: {reason}")

    def _report(self, report: lists.Report, *, as_json: bool) -> None:
        if as_json:
            counts = {"rows": report.rows, "added": report.added, "already": report.already}
            rejected = [problem._asdict() for problem in report.problems]
            self.stdout.write(json.dumps({**counts, "rejected": rejected}))
            return
        self.stdout.write(
            f"Rows: {report.rows:,}. Opted out: {report.added:,}."
            f" Nothing new: {report.already:,}. Rejected: {report.rejected:,}."
        )
        for row, reason in report.problems:
            self.stdout.write(f"Row {row}: {reason}")

    def _add(self, options: dict[str, Any]) -> None:
        address = lookup.read_number(options["phone"], typed.region(options["region"]))
        changed = staff.opt_out(address, options["scope"], audit.COMMAND_LINE, options["note"])
        scope = "all campaigns" if ledger.standing(address).own == Scope.ALL else "marketing"
        self.stdout.write(
            f"{address} {'is now' if changed else 'was already'} opted out of {scope}."
        )
        if warning := lookup.unmatched_warning(address):
            self.stderr.write(warning, self.style.WARNING)

    def _export(self, options: dict[str, Any]) -> None:
        audit.log(audit.COMMAND_LINE, Consent, "Exported opt-outs.")
        rows = lists.export(Consent.objects.opted_out())
        print_table(self.stdout, options["format"], lists.HEADER, rows)
