from typing import Any

from django.core.management import CommandParser

from core.audit import COMMAND_LINE
from core.commands import BaseCommand
from deliveries.outbox import endpoints


class Command(BaseCommand):
    help = "Tell another system what happens here, by Standard Webhooks."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="Add an endpoint, and print its signing secret, once.")
        add.add_argument("url")
        add.add_argument(
            "--event",
            action="append",
            metavar="TYPE",
            help=f"One of {', '.join(endpoints.TYPES)}; repeat it for more."
            " The default is all but message.received.",
        )

    def handle(self, *, url: str, event: list[str] | None, **_: Any) -> None:
        self.stdout.write(endpoints.add(COMMAND_LINE, url, event or endpoints.DEFAULT_TYPES)[1])
