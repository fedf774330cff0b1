from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandParser

from config.two_factor import authenticators
from core.audit import COMMAND_LINE
from core.commands import BaseCommand
from core.refusals import Refusal
from core.text import storable


class Command(BaseCommand):
    help = "Reset a user's two-factor login."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        reset = actions.add_parser("reset", help="Forget their app and their recovery codes.")
        reset.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        user = User.objects.filter(username=storable(username)).first()
        if user is None:
            raise Refusal(f"There is no user {username!r}.")
        if not authenticators.turn_off(COMMAND_LINE, user):
            self.stdout.write(f"{user} has not turned on two-factor login.")
        elif authenticators.is_required():
            self.stdout.write(f"Reset. {user} sets it up again at the next sign-in.")
        else:
            self.stdout.write(f"Reset. {user} now signs in with the password alone.")
