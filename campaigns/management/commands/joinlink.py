from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from campaigns.joining.forms import JoinLinkForm
from campaigns.options import find_number
from core import audit
from core.commands import BaseCommand
from core.forms import valid
from core.text import storable


class Command(BaseCommand):
    help = "Make a link by which people opt in."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="Make a join link, and print it.")
        create.add_argument("name", metavar="NAME")
        create.add_argument("--word", required=True, help="What people send to join.")
        create.add_argument("--wording", required=True, metavar="TEXT", help="What they agree to.")
        create.add_argument("--tag", dest="tag_name", default="", metavar="T")
        create.add_argument("--number", metavar="ID", help="Needed if there are several.")

    @transaction.atomic
    def handle(self, *args: Any, number: str | None, **options: Any) -> None:
        typed = {name: storable(options[name]) for name in ("name", "word", "wording", "tag_name")}
        link = valid(JoinLinkForm({**typed, "number": find_number(number).pk})).save()
        audit.log(audit.COMMAND_LINE, link, "Added.")
        self.stdout.write(link.url)
