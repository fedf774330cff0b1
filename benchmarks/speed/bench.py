"""A shop joined to a loopback provider, and the product's own processes to measure."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import requests
from django.conf import settings
from django.core.management import call_command

from benchmarks.speed.copies import phone
from campaigns import editing
from campaigns.models import Campaign, Number, Policy
from campaigns.models.number import MAX_RATE
from campaigns.numbers import connections
from core import clock
from deliveries.runs import actions
from whatsapp.sandbox import Sandbox

LATENCY = 0.15
ACTOR = "benchmark"
PORT = urlsplit(settings.PUBLIC_URL).port
# Linux counts a parent's memory toward its child's peak, so a small process stands in between.
MEASURE = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Bench:
    def __init__(self, statuses: Sequence[str] = (), latency: float = LATENCY) -> None:
        call_command("migrate", verbosity=0)
        self.sandbox = Sandbox(latency=latency, keep_bodies=False, webhook_connections=128).start()
        self.sandbox.script(statuses=list(statuses))
        ours, self._people = self.sandbox.number, 0
        connections.connect(
            ACTOR,
            phone_number_id=ours.phone_number_id,
            account_id=ours.account_id,
            api_url=self.sandbox.api_url,
            token=ours.token,
            webhook_secret=ours.webhook_secret,
            rate=MAX_RATE,
        )
        # Every rule of the gate stays on. The quiet hours are moved to when this is not running.
        policy, local = Policy.load(), clock.now().astimezone(ZoneInfo("Asia/Kolkata"))
        policy.quiet_start = (local + timedelta(hours=8)).time()
        policy.quiet_end = (local + timedelta(hours=19)).time()
        policy.save()

    def write_people(self, count: int) -> Path:
        path = settings.REPRISE_HOME / f"people-{self._people}.csv"
        with path.open("w") as file:
            file.write("phone,name,city\n")
            for n in range(self._people, self._people + count):
                file.write(f"{phone(n)},Asha Sample{n},Pune\n")
        self._people += count
        return path

    def import_people(self, count: int) -> tuple[str, Cost]:
        path = self.write_people(count)
        tag = path.stem
        return tag, measure("contacts", "import", path, "--tag", tag, "--consent", "checkout")

    def draft(self, tag: str, slug: str = "") -> Campaign:
        params = {"1": "{first_name|there}", "2": "{city}"}
        return editing.create(
            ACTOR, slug=slug or tag, template="weekend_sale", tag=tag, params=params
        )

    def launch(self, count: int, rate: int = MAX_RATE) -> Campaign:
        """A campaign to that many new people."""
        return self.start(self.import_people(count)[0], rate)

    def start(self, tag: str, rate: int) -> Campaign:
        """A campaign to the people with this tag, with the provider's log started afresh."""
        Number.objects.update(rate_override=rate, unheard=0, unheard_since=None)
        self.sandbox.requests.clear()
        return actions.launch(self.draft(tag), ACTOR)

    def ticks(self) -> list[float]:
        return [request.tick for request in self.sandbox.requests]

    def rate(self) -> float:
        """Requests a second at the provider, once the first tenth has warmed everything up."""
        ticks = self.ticks()[len(self.sandbox.requests) // 10 :]
        return (len(ticks) - 1) / (ticks[-1] - ticks[0])

    def wait_for_sends(self, count: int) -> None:
        wait_until(lambda: len(self.sandbox.requests) >= count)


def reprise(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "config", *map(str, arguments)]


def baseline(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "benchmarks.part", "speed.baselines", *map(str, arguments)]


def measure(*arguments: object) -> Cost:
    began = time.monotonic()
    command = [sys.executable, "-c", MEASURE, *reprise(*arguments)]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return Cost(time.monotonic() - began, float(done.stdout))


@contextmanager
def running(command: Sequence[str], **environment: str) -> Iterator[None]:
    process = subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL, start_new_session=True
    )
    try:
        yield
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def serving(*options: str) -> Iterator[None]:
    def is_up() -> bool:
        with suppress(requests.ConnectionError):
            return requests.get(f"{settings.PUBLIC_URL}/healthz", timeout=10).ok
        return False

    with running(reprise("serve", "--port", PORT, *options)):
        wait_until(is_up)
        yield


def wait_until(condition: Callable[[], object], patience: float = 600) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The benchmark is stuck.")
        time.sleep(0.2)


def say(label: str, figure: str) -> None:
    print(f"{label:<58}{figure}", flush=True)
