import os
import sys
from argparse import BooleanOptionalAction
from getpass import getpass
from typing import Any

from django.core.management import CommandParser
from django.views.decorators.debug import sensitive_variables

from campaigns.models.template import APPROVED
from campaigns.numbers import connections, credentials
from core.audit import COMMAND_LINE
from core.commands import BaseCommand
from whatsapp.providers import PROVIDERS

SETTINGS = (
    *("phone_number_id", "account_id", "provider", "api_url"),
    *("rate", "clear_rate", "marketing_api", "legacy_limit_codes", "watch_outside"),
)


class Command(BaseCommand):
    help = (
        "Add or update a WhatsApp number, check it and sync its templates. It asks for any of"
        " WHATSAPP_TOKEN, WHATSAPP_WEBHOOK_SECRET and WHATSAPP_VERIFY_TOKEN that is not set."
        " On an update, what you leave out is kept."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--phone-number-id", required=True, metavar="ID")
        parser.add_argument("--account-id", required=True, metavar="ID")
        parser.add_argument("--provider", choices=list(PROVIDERS))
        parser.add_argument("--api-url", metavar="URL", help="With the API's version.")
        rate = parser.add_mutually_exclusive_group()
        rate.add_argument("--rate", type=int, metavar="N", help="Messages a second.")
        rate.add_argument(
            "--no-rate", dest="clear_rate", action="store_true", help="Go by Meta's rate again."
        )
        parser.add_argument(
            "--marketing-api",
            action=BooleanOptionalAction,
            help="Send marketing through the Marketing Messages API.",
        )
        parser.add_argument(
            "--legacy-limit-codes",
            action=BooleanOptionalAction,
            help="Count errors 1026 and 131026 as withheld.",
        )
        parser.add_argument(
            "--watch-outside",
            action=BooleanOptionalAction,
            help="Take account of the messages that other apps send from this number.",
        )

    @sensitive_variables()
    def handle(self, *args: Any, **options: Any) -> None:
        given = {name: options[name] for name in SETTINGS}
        given |= {name: _secret(name, label) for name, label in credentials.SECRETS.items()}
        number = connections.connect(COMMAND_LINE, **given)
        approved = number.templates.filter(status=APPROVED).count()
        limit = f"{number.messaging_limit:,} people" if number.messaging_limit else "none"
        provider = number.get_provider_display()
        lines = [
            f"Connected {number}.",
            f"Rate: {number.rate:,} a second. Daily limit: {limit}.",
            f"Set --rate to what your {provider} plan allows." if number.needs_own_rate else "",
            f"Templates: {number.templates.count():,}, of which {approved:,} approved.",
            f"Webhook address: {number.webhook_url}",
            "Marketing goes through the Marketing Messages API." if number.marketing_api else "",
            "Errors 1026 and 131026 count as withheld." if number.legacy_limit_codes else "",
            "Other apps' messages are watched." if number.watch_outside else "",
            f"The number is still paused. {number.pause_reason}" if number.pause_reason else "",
        ]
        self.stdout.write("\n".join(filter(None, lines)))


def _secret(name: str, label: str) -> str:
    if secret := os.environ.get(f"WHATSAPP_{name.upper()}"):
        return secret
    return getpass(f"{label.capitalize()} (blank keeps it): ") if sys.stdin.isatty() else ""
