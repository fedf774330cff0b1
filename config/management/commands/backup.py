from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from campaigns.models import Policy
from config.ops.backups.saving import save
from core import audit
from core.commands import BaseCommand


class Command(BaseCommand):
    help = "Write the whole workspace to one file. Reprise may keep running meanwhile."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_: Any) -> None:
        manifest = save(file)
        audit.log(audit.COMMAND_LINE, Policy.load(), "Took a backup of the workspace.")
        self.stdout.write(f"Backed up to {file}.")
        if manifest.keys:
            self.stdout.write("It holds the secret key and everyone's details, so guard it.")
        else:
            self.stdout.write("SECRET_KEY is not in it. Keep that safe too: a restore needs it.")
