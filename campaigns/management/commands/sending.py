from typing import Any

from django.core.management import CommandParser

from campaigns import switch
from core.audit import COMMAND_LINE
from core.commands import BaseCommand


class Command(BaseCommand):
    help = "Pause or resume all sending."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["pause", "resume"])

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        paused = action == "pause"
        adverb = "now" if switch.set_paused(paused, COMMAND_LINE) else "already"
        self.stdout.write(f"All sending is {adverb} {'paused' if paused else 'on'}.")
