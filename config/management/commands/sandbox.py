from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from core import clock
from core.commands import BaseCommand
from core.refusals import as_refusal
from whatsapp.sandbox import command as sandbox


class Command(BaseCommand):
    help = "Run a simulated WhatsApp provider that posts its webhooks to PUBLIC_URL."

    def add_arguments(self, parser: CommandParser) -> None:
        sandbox.add_arguments(parser)
        parser.set_defaults(webhook_url=settings.PUBLIC_URL)

    @as_refusal(sandbox.CannotServe)
    def handle(self, **options: Any) -> None:
        sandbox.serve(options, clock=clock.now)
