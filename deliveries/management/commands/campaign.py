import json
from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.utils import timezone

import spreadsheets
from campaigns import checks, states
from campaigns.models import Campaign, TestRecipient
from core import audit
from core.audit import COMMAND_LINE
from core.downloads import print_table
from core.refusals import Refusal, as_command_error
from deliveries.reports import export, launch_check, preview, summary, wording
from deliveries.runs import actions
from deliveries.sending import direct, holds

OPTIONS = (
    *("name", "starts_at", "offer_ends_at", "retry", "max_retries", "send_on_reply"),
    *("only_on_reply", "holdout_percent", "exclude_inactive", "link_url", "translate"),
)


class Command(BaseCommand):
    help = "Create, steer and report on campaigns."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, text: str) -> ArgumentParser:
            sub = actions.add_parser(name, help=text, description=text)
            sub.add_argument("slug", metavar="SLUG")
            return sub

        create = action("create", "Make a draft.")
        create.add_argument("--template", required=True, metavar="NAME")
        create.add_argument("--language", metavar="L", help="The default language.")
        create.add_argument("--number", metavar="ID")
        audience = create.add_mutually_exclusive_group(required=True)
        audience.add_argument("--tag", metavar="T")
        audience.add_argument("--segment", metavar="S")
        _add_options(create)

        change = action("set", "Change a campaign's options.")
        change.add_argument(
            "--accept-template", action="store_true", help="Take up its wording as it is now."
        )
        _add_options(change)

        action("preview", "Show what a launch would do. Sends nothing.").add_argument(
            "--json", action="store_true"
        )
        action("test", "Send it to the team's test numbers.")
        action("launch", "Start sending, now or at its start.")
        action("pause", "Stop sending until it is resumed.")
        action("resume", "Carry on sending.")
        action("cancel", "Drop all that waits, for good.")
        action("report", "Count its people by outcome.").add_argument("--json", action="store_true")
        action("export", "List its people with their outcomes.").add_argument(
            "--format", choices=spreadsheets.FORMATS, default="csv"
        )

    @as_command_error()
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
            case "report":
                report = summary.report(campaign)
                self.stdout.write(json.dumps(report) if options["json"] else wording.report(report))
                self._warn(holds.hold_on(campaign, timezone.now()))
            case "export":
                print_table(self.stdout, options["format"], export.HEADER, export.rows(campaign))
                audit.log(COMMAND_LINE, campaign, "Exported its people.")
            case _:
                self._steer(campaign, action)

    def _create(self, slug: str, options: dict[str, Any]) -> None:
        chosen = {
            name: options[name] for name in ("template", "language", "number", "tag", "segment")
        }
        campaign = states.create(
            COMMAND_LINE, slug=slug, local_files=True, **chosen, **_given(options, {})
        )
        self.stdout.write(f"Created the draft {campaign.slug}.")
        self._advise(campaign)

    def _set(self, campaign: Campaign, options: dict[str, Any]) -> None:
        given = _given(options, campaign.params)
        if options["accept_template"]:
            given["accept_template"] = True
        if not given:
            raise Refusal("Give at least one option to change, such as --no-retry.")
        replanned = actions.change(campaign, COMMAND_LINE, local_files=True, **given)
        self.stdout.write(f"Changed {campaign.slug}. {wording.replanned(replanned)}".strip())

    def _preview(self, campaign: Campaign, as_json: bool) -> None:
        now = timezone.now()
        if as_json:
            self.stdout.write(json.dumps(preview.preview(campaign, now).as_json()))
        else:
            self.stdout.write(wording.check(launch_check.launch_check(campaign, now, sample=None)))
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

    def _steer(self, campaign: Campaign, action: str) -> None:
        step = {
            "launch": actions.launch,
            "pause": actions.pause,
            "resume": actions.resume,
            "cancel": actions.cancel,
        }[action]
        campaign = step(campaign, COMMAND_LINE)
        self.stdout.write(f"{campaign.slug} is {campaign.state}.")
        if action in ("launch", "resume"):
            self._warn(holds.hold_on(campaign, timezone.now()))

    def _advise(self, campaign: Campaign) -> None:
        if campaign.is_draft:
            now = timezone.now()
            for problem in checks.problems(campaign, now):
                self._warn(f"To fix before the launch: {problem}")
            for warning in checks.warnings(campaign, now):
                self._warn(warning)

    def _warn(self, text: str) -> None:
        if text:
            self.stderr.write(text, self.style.WARNING)


def _add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--name")
    parser.add_argument("--param", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--start", dest="starts_at", metavar="TIME")
    parser.add_argument(
        "--offer-ends",
        dest="offer_ends_at",
        metavar="TIME",
        help="A date alone is the end of that day.",
    )
    parser.add_argument("--retry", action=BooleanOptionalAction, help="Retry withheld messages.")
    parser.add_argument("--max-retries", type=int, metavar="N", help="1 or 2.")
    parser.add_argument(
        "--send-on-reply", action=BooleanOptionalAction, help="Send when they write."
    )
    parser.add_argument("--only-on-reply", action=BooleanOptionalAction, help="Broadcast nothing.")
    parser.add_argument("--holdout", dest="holdout_percent", type=int, metavar="PERCENT")
    parser.add_argument("--exclude-inactive", action=BooleanOptionalAction)
    parser.add_argument("--link-url", metavar="URL", help="Where {link} leads.")
    parser.add_argument(
        "--translate", action=BooleanOptionalAction, help="Send each person their own language."
    )


def _given(options: dict[str, Any], params: dict[str, str]) -> dict[str, Any]:
    given = {name: options[name] for name in OPTIONS if options[name] is not None}
    for param in options["param"]:
        key, equals, value = param.partition("=")
        if not (key.strip() and equals):
            raise Refusal(f"--param takes KEY=VALUE, such as 1={{first_name}}, and not “{param}”.")
        given["params"] = params = {**params, key.strip(): value}
    return given
