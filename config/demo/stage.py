"""Runs the real pipeline against the sandbox through days that pass in a moment."""

from datetime import datetime, timedelta

from django.db.models import Min
from django.utils import timezone

from config.demo import days
from deliveries import worker
from deliveries.inbox import intake
from deliveries.models import Delivery
from whatsapp.sandbox import Sandbox

# What falls due this close together goes in one step.
STRIDE = timedelta(minutes=2)


class Stage:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox

    def run(self) -> None:
        """Send what is due and hear what comes back, until neither leads to more."""
        self._hear()
        worker.work()
        while self._hear():
            worker.work()

    def pass_to(self, moment: datetime) -> None:
        """Let time pass, stopping wherever a message falls due."""
        while (due := self._next_due()) and due + STRIDE < moment:
            days.move_to(due + STRIDE)
            self.run()
        days.move_to(moment)
        self.run()

    def wait(self, **span: float) -> None:
        self.pass_to(timezone.now() + timedelta(**span))

    def _next_due(self) -> datetime | None:
        waiting = Delivery.objects.filter(due_at__gt=timezone.now())
        due: datetime | None = waiting.aggregate(at=Min("due_at"))["at"]
        return due

    def _hear(self) -> bool:
        """Hand the sandbox's signed webhooks to the intake, as the web server will later."""
        webhooks, signers = self.sandbox.take_webhooks(), intake.signers()
        for webhook in webhooks:
            environ = {
                f"HTTP_{name.upper().replace('-', '_')}": value
                for name, value in webhook.headers.items()
            }
            intake.receive(webhook.provider, webhook.body, environ, signers)
        return bool(webhooks)
