"""The sandbox as a process: `python -m whatsapp.sandbox`, and the `sandbox` command."""

import signal
import sys
import threading
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from whatsapp.providers import DEFAULT, PROVIDERS
from whatsapp.sandbox.population import PERFECT, REALISTIC
from whatsapp.sandbox.sandbox import Sandbox
from whatsapp.sandbox.simulation import Clock, wall_clock

POPULATIONS = {"realistic": REALISTIC, "perfect": PERFECT}
REVIEW_SECONDS = 5
SAVE_SECONDS = 5


class CannotServe(Exception):
    """The message says why, for the person who typed the command."""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=_within(0, 65535), default=8001, help="0 picks a free one. Default: 8001.")
    add("--webhook-url", help="The site that gets the webhooks, such as http://127.0.0.1:8000.")
    add("--provider", choices=list(PROVIDERS), default=DEFAULT.name)
    add("--population", choices=list(POPULATIONS), default="realistic", help="How people behave.")
    add("--seed", default="0", help="The same seed gives the same people.")
    add("--latency", type=_within(0, 600_000), default=0, help="Milliseconds before each answer.")
    add("--rate", type=_within(1, 10**6), help="Refuse sends past this many a second.")
    add("--state", type=Path, help="A file that keeps people and templates across restarts.")
    add("--webhook-connections", type=_within(1, 1000), default=4, help="Default: 4.")
    add("--webhook-batch", type=_within(1, 1000), default=1, help="The most events in one body.")
    add("--no-bodies", action="store_true", help="Log requests without their bodies.")


def serve(options: Mapping[str, Any], clock: Clock = wall_clock) -> None:
    """Runs until SIGINT or SIGTERM."""
    stopping = threading.Event()
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: stopping.set())
    sandbox, state = _start(options, clock), options["state"]
    # In one write, as a caller may close the pipe once it has read the address.
    print(_instructions(sandbox, options["webhook_url"]), end="", flush=True)
    try:
        while not stopping.wait(SAVE_SECONDS):
            if state:
                sandbox.save(state)
    finally:
        sandbox.stop()
    if state:
        sandbox.save(state)


def _start(options: Mapping[str, Any], clock: Clock) -> Sandbox:
    try:
        sandbox = Sandbox(
            seed=options["seed"],
            clock=clock,
            population=POPULATIONS[options["population"]],
            port=options["port"],
            webhook_url=options["webhook_url"],
            webhook_connections=options["webhook_connections"],
            latency=options["latency"] / 1000,
            review_seconds=REVIEW_SECONDS,
            keep_bodies=not options["no_bodies"],
        )
        sandbox.number.provider = options["provider"]
        sandbox.number.batch = options["webhook_batch"]
        if options["rate"]:
            sandbox.number.rate, sandbox.number.enforce_rate = options["rate"], True
        if state := options["state"]:
            if state.exists():
                sandbox.load(state)
            sandbox.save(state)
        return sandbox.start()
    except ValueError as error:
        raise CannotServe(str(error)) from None
    except OSError as error:
        what = error.filename or f"port {options['port']}"
        raise CannotServe(f"The sandbox cannot use {what}: {error.strerror}.") from None


def _instructions(sandbox: Sandbox, webhook_url: str | None) -> str:
    number = sandbox.number
    webhooks = f"go to {webhook_url}" if webhook_url else "are held, as there is no --webhook-url"
    program = "reprise" if sys.argv[0].endswith("reprise") else "python manage.py"
    return (
        f"The sandbox is at {sandbox.url} and reaches nobody: all of it is simulated.\n"
        f"Webhooks {webhooks}. To connect its number:\n\n"
        f"  WHATSAPP_TOKEN={number.token} WHATSAPP_WEBHOOK_SECRET={number.webhook_secret} \\\n"
        f"  WHATSAPP_VERIFY_TOKEN={number.verify_token} {program} connect \\\n"
        f"    --phone-number-id {number.phone_number_id} --account-id {number.account_id} \\\n"
        f"    --provider {number.provider} --api-url {sandbox.api_url}\n"
    )


def _within(least: int, most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not least <= int(text) <= most:
            raise ArgumentTypeError(f"must be from {least} to {most}")
        return int(text)

    return whole_number
