from typing import Any

from django.core.management import CommandParser

from config.api import keys
from config.api.models import ApiKey, KeyScope
from core.audit import COMMAND_LINE
from core.commands import BaseCommand
from core.refusals import Refusal


class Command(BaseCommand):
    help = "Create, list and revoke keys for the REST API."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="Print a new key, once.")
        create.add_argument("name")
        create.add_argument(
            "--scope",
            action="append",
            default=[],
            help=f"One of {', '.join(KeyScope.values)}; repeat it for more. The default is read.",
        )
        create.add_argument(
            "--per-minute",
            type=int,
            default=keys.PER_MINUTE,
            metavar="N",
            help="The most requests.",
        )
        actions.add_parser("list", help="List the keys in use.")
        revoke = actions.add_parser("revoke", help="Stop a key from working.")
        revoke.add_argument("prefix", help="How the key starts, as `list` shows it.")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        in_use = ApiKey.objects.filter(revoked_at=None)
        if action == "create":
            _, secret = keys.issue(
                COMMAND_LINE, options["name"], options["scope"], options["per_minute"]
            )
            self.stdout.write(secret)
        elif action == "list":
            for key in in_use:
                self.stdout.write(f"{key.prefix}\t{','.join(key.scopes)}\t{key.name}")
        else:
            matches = [key for key in in_use if key.prefix == options["prefix"]]
            if not matches:
                raise Refusal("No key in use starts that way. `apikey list` shows them.")
            for key in matches:
                keys.revoke(COMMAND_LINE, key)
                self.stdout.write(f"Revoked {key}.")
