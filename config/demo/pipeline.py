"""Runs the real pipeline against the sandbox, at whatever time the scenario has reached."""

from datetime import datetime

from config.demo import days
from deliveries import worker
from deliveries.inbox import intake
from whatsapp.sandbox import Sandbox


def run_at(moment: datetime, sandbox: Sandbox) -> None:
    days.move_to(moment)
    run(sandbox)


def run(sandbox: Sandbox) -> None:
    """Send what is due and receive what comes back, until neither leads to more."""
    _receive_webhooks(sandbox)
    worker.work()
    while _receive_webhooks(sandbox):
        worker.work()


def _receive_webhooks(sandbox: Sandbox) -> bool:
    """Hand the sandbox's signed webhooks to the intake, as the web server will later."""
    webhooks, signers = sandbox.take_webhooks(), intake.signers()
    for webhook in webhooks:
        environ = {
            f"HTTP_{name.upper().replace('-', '_')}": value
            for name, value in webhook.headers.items()
        }
        intake.receive(webhook.provider, webhook.body, environ, signers)
    return bool(webhooks)
