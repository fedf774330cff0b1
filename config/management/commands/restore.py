from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from config.ops.backups.restoring import restore
from core.commands import BaseCommand


class Command(BaseCommand):
    help = "Fill an empty workspace from a backup, with all sending paused."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_: Any) -> None:
        restored = restore(file)
        taken_at = timezone.localtime(restored.taken_at).isoformat(timespec="seconds")
        self.stdout.write(
            f"Restored the workspace as it was at {taken_at}. All sending is paused.\n"
            "Deliveries that could have gone out since then are now"
            f" marked unknown: {restored.marked_unknown:,}.\n"
            "If you know that a campaign has sent nothing since, run `campaign release SLUG`.\n"
            "Campaigns that start later or wait for a reply are paused, and a draft may have been"
            " launched since. Check each before it goes."
        )
        self.stderr.write(
            f"Warning: opt-outs after {taken_at} are missing, and so are erasures."
            " Enter them again before you run `sending resume`.",
            self.style.WARNING,
        )
