import json
from argparse import ArgumentParser, BooleanOptionalAction
from datetime import datetime, time, timedelta
from typing import Any

from django.core.management import CommandParser

import spreadsheets
from campaigns import checks, editing
from campaigns.models import Campaign, TestRecipient
from campaigns.options import AUDIENCES, TYPED
from core import audit, clock
from core.audit import COMMAND_LINE
from core.commands import BaseCommand
from core.downloads import print_table
from core.refusals import Refusal
from deliveries.reports import export, launch_check, preview, summary, trigger_check, wording
from deliveries.reports.samples import EVERYONE
from deliveries.runs import actions
from deliveries.sending import direct, holds

STATE_CHANGES = {
    "launch": actions.launch,
    "pause": actions.pause,
    "resume": actions.resume,
    "cancel": actions.cancel,
}
# How argparse takes each type of option. Any other is text, which the option itself reads.
ARGUMENTS: dict[Any, dict[str, Any]] = {
    bool: {"action": BooleanOptionalAction},
    int: {"type": int, "metavar": "N"},
    datetime: {"metavar": "TIME"},
    time: {"metavar": "HH:MM"},
    timedelta: {"metavar": "D"},
    list[str]: {"action": "append"},
    dict[str, str]: {"action": "append", "metavar": "KEY=VALUE"},
}


class Command(BaseCommand):
    help = "Create, launch and report on campaigns."

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = parser.add_subparsers(dest="action", required=True)

        def action(name: str, text: str) -> ArgumentParser:
            sub = subcommands.add_parser(name, help=text, description=text)
            sub.add_argument("slug", metavar="SLUG")
            return sub

        create = action("create", "Make a draft.")
        create.add_argument("--template", required=True, metavar="NAME", help="An approved one.")
        create.add_argument("--language", metavar="L", help="The default language.")
        create.add_argument("--number", metavar="ID", help="Its id, if you have several.")
        _add_options(create, needs_audience=True)

        change = action("set", "Change a campaign's options.")
        change.add_argument(
            "--accept-template", action="store_true", help="Take up its wording as it is now."
        )
        change.add_argument("--template", metavar="NAME", help="In a draft or a triggered one.")
        change.add_argument("--language", metavar="L", help="The default language.")
        _add_options(change, needs_audience=False)

        action("preview", "Show what a launch would do. Sends nothing.").add_argument(
            "--json", action="store_true"
        )
        action("test", "Send it to the team's test numbers.")
        action("launch", "Start sending, now or at its start.")
        action("pause", "Stop sending until it is resumed.")
        action("resume", "Carry on sending.")
        action("cancel", "Drop all that waits, for good.")
        action("release", "Queue again all that a restore marked unknown, if none of it went.")
        action("report", "Count its people by outcome.").add_argument("--json", action="store_true")
        listing = action("export", "List its people with their outcomes.")
        listing.add_argument("--format", choices=spreadsheets.FORMATS, default="csv")
        listing.add_argument(
            "--unreached", action="store_true", help="Only those, with fields and the claim link."
        )

    def handle(self, *args: Any, action: str, slug: str, **options: Any) -> None:
        if action == "create":
            self._create(slug, options)
            return
        actions.catch_up()
        campaign = Campaign.objects.filter(slug=slug).first()
        if campaign is None:
            raise Refusal(f"There is no campaign with the slug {slug}.")
        match action:
            case "set":
                self._set(campaign, options)
            case "preview":
                self._preview(campaign, options["json"])
            case "test":
                self._test(campaign)
            case "release":
                count = actions.release(campaign, COMMAND_LINE)
                self.stdout.write(f"Released {count:,}. The sending rules apply to each as usual.")
                self._warn(holds.hold_on(campaign, clock.now()))
            case "report":
                report = summary.report(campaign)
                self.stdout.write(json.dumps(report) if options["json"] else wording.report(report))
                self._warn(holds.hold_on(campaign, clock.now()))
            case "export" if options["unreached"]:
                self._export_unreached(campaign, options["format"])
            case "export":
                print_table(self.stdout, options["format"], export.HEADER, export.rows(campaign))
                audit.log(COMMAND_LINE, campaign, "Exported its people.")
            case _:
                self._change_state(campaign, action)

    def _create(self, slug: str, options: dict[str, Any]) -> None:
        chosen = {name: options[name] for name in ("template", "language", "number")}
        campaign = editing.create(
            COMMAND_LINE, slug=slug, local_files=True, **chosen, **_given(options, {})
        )
        self.stdout.write(f"Created the draft {campaign.slug}.")
        self._advise(campaign)

    def _set(self, campaign: Campaign, options: dict[str, Any]) -> None:
        given = _given(options, campaign.params)
        given |= {name: options[name] for name in ("template", "language") if options[name]}
        if options["accept_template"]:
            given["accept_template"] = True
        if not given:
            raise Refusal("Give at least one option to change, such as --no-retry.")
        replanned = actions.change(campaign, COMMAND_LINE, local_files=True, **given)
        self.stdout.write(f"Changed {campaign.slug}. {wording.replanned(replanned)}".strip())

    def _preview(self, campaign: Campaign, as_json: bool) -> None:
        now = clock.now()
        if as_json:
            self.stdout.write(json.dumps(preview.preview(campaign, now).as_json()))
        elif campaign.is_triggered:
            ahead = trigger_check.trigger_check(campaign, now)
            self.stdout.write(wording.trigger_check(campaign, ahead))
        else:
            self.stdout.write(wording.check(launch_check.launch_check(campaign, now, EVERYONE)))
        self._advise(campaign)

    def _test(self, campaign: Campaign) -> None:
        recipients = TestRecipient.objects.all()
        if not recipients:
            raise Refusal(
                "There are no test numbers. An admin adds them on the sending policy page."
            )
        for recipient in recipients:
            direct.send_test(campaign, recipient, COMMAND_LINE)
            self.stdout.write(f"Queued a test for {recipient}.")

    def _export_unreached(self, campaign: Campaign, format: str) -> None:
        print_table(self.stdout, format, *export.unreached_table(campaign, format))
        audit.log(COMMAND_LINE, campaign, "Exported its unreached people.")
        if campaign.state == Campaign.State.CANCELLED or not campaign.offer_is_on:
            self._warn("The offer is over, so its claim link brings nothing.")

    def _change_state(self, campaign: Campaign, action: str) -> None:
        campaign = STATE_CHANGES[action](campaign, COMMAND_LINE)
        self.stdout.write(f"{campaign.slug} is {campaign.state}.")
        if action in ("launch", "resume"):
            self._warn(holds.hold_on(campaign, clock.now()))

    def _advise(self, campaign: Campaign) -> None:
        if campaign.is_draft:
            now = clock.now()
            for problem in checks.problems(campaign, now):
                self._warn(f"To fix before the launch: {problem}")
            for warning in checks.warnings(campaign, now):
                self._warn(warning)

    def _warn(self, text: str) -> None:
        if text:
            self.stderr.write(text, self.style.WARNING)


def _add_options(parser: ArgumentParser, *, needs_audience: bool) -> None:
    audience = parser.add_mutually_exclusive_group(required=needs_audience)
    for option in TYPED:
        (audience if option.name in AUDIENCES else parser).add_argument(
            option.flag or f"--{option.name.replace('_', '-')}",
            dest=option.name,
            help=option.summary.replace("%", "%%"),
            **ARGUMENTS.get(option.type, {}),
        )


def _given(options: dict[str, Any], params: dict[str, str]) -> dict[str, Any]:
    given = {o.name: options[o.name] for o in TYPED if options[o.name] is not None}
    for param in given.pop("params", ()):
        key, equals, value = param.partition("=")
        if not (key.strip() and equals):
            raise Refusal(f"--param takes KEY=VALUE, such as 1={{first_name}}, and not “{param}”.")
        given["params"] = params = {**params, key.strip(): value}
    return given
