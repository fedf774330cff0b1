from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from core import clock
from core.commands import BaseCommand
from whatsapp.sandbox import command as sandbox


class Command(BaseCommand):
    help = "Run a simulated WhatsApp provider that posts its webhooks to PUBLIC_URL."

    def add_arguments(self, parser: CommandParser) -> None:
        sandbox.add_arguments(parser)
        parser.set_defaults(webhook_url=settings.PUBLIC_URL)

    def handle(self, **options: Any) -> None:
        try:
            sandbox.serve(options, clock=clock.now)
        except sandbox.CannotServe as error:
            raise CommandError(str(error)) from error
