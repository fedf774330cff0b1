from pathlib import Path
from typing import Any

from django.conf import settings

from campaigns.models import Policy
from config import keyfile
from core import audit
from core.commands import BaseCommand
from optouts import keyring


class Command(BaseCommand):
    help = (
        "Move the database over to SECRET_KEY from a key in SECRET_KEY_FALLBACKS."
        " With no SECRET_KEY set, replace the generated key with a new one."
    )

    def handle(self, **_: Any) -> None:
        if settings.KEY_FILE:
            self._replace_generated_key(settings.KEY_FILE)
            self.stdout.write("The generated key is replaced. Restart Reprise, and sign in again.")
        else:
            keyring.rewrap()
            self.stdout.write("The database now uses SECRET_KEY. Remove SECRET_KEY_FALLBACKS.")
        audit.log(audit.COMMAND_LINE, Policy.load(), "Rotated the secret key.")

    def _replace_generated_key(self, key_file: Path) -> None:
        new, old = keyfile.new_key(), keyfile.load(key_file)
        # The file holds both keys until the database has changed, so a crash locks nobody out.
        keyfile.write(key_file, [new, *old])
        settings.SECRET_KEY = new
        settings.SECRET_KEY_FALLBACKS = [*old, *settings.SECRET_KEY_FALLBACKS]
        keyring.rewrap()
        keyfile.write(key_file, [new])
