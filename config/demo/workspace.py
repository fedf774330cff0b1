"""Gets the demo's home ready: fills it the first time, and picks up where it was after that."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from campaigns.models import Number
from config.demo import days, history, scenario, shop
from config.demo.clock import this_morning
from core import clock
from core.refusals import Refusal, as_refusal
from whatsapp.sandbox import Sandbox
from whatsapp.sandbox.population import REALISTIC

POPULATION = replace(REALISTIC, capped=scenario.TODAY.capped)


@contextmanager
def opened(*, fresh: bool, report: Callable[[str], None]) -> Iterator[Sandbox]:
    """The sandbox, running, with the workspace's number pointed at it."""
    if not settings.DEMO:
        raise Refusal("Start the demo with `reprise demo`, which keeps it apart from real data.")
    home: Path = settings.REPRISE_HOME
    # Written last, so a fill that was cut short is done again.
    saved_sandbox = home / "sandbox.json"
    sandbox = Sandbox(seed=1, clock=clock.now, population=POPULATION, review_seconds=5)
    sandbox.number.name, sandbox.number.batch = shop.NAME, 100
    with _locked(home), sandbox:
        if fresh or not saved_sandbox.exists():
            saved_sandbox.unlink(missing_ok=True)
            _fill(sandbox, home, report)
            sandbox.save(saved_sandbox)
        else:
            _reopen(sandbox, saved_sandbox)
        days.resume()
        connection.close()
        try:
            yield sandbox
        finally:
            sandbox.save(saved_sandbox)


@contextmanager
def _locked(home: Path) -> Iterator[None]:
    with (home / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(f"The demo in {home} is already running. Stop that one first.") from None
        yield


def _fill(sandbox: Sandbox, home: Path, report: Callable[[str], None]) -> None:
    connection.close()
    for file in home.glob("*.sqlite3*"):
        file.unlink()
    today = this_morning()
    days.move_to(today - history.LENGTH)
    with connection.cursor() as cursor:
        # A fill that is lost is only played again, so it need not wait for the disk.
        cursor.execute("PRAGMA synchronous=OFF")
    call_command("migrate", verbosity=0)
    history.History(sandbox, home).play(today, report)


def _reopen(sandbox: Sandbox, saved_sandbox: Path) -> None:
    with as_refusal(ValueError):
        sandbox.load(saved_sandbox)
    call_command("migrate", verbosity=0)
    Number.objects.update(api_url=sandbox.api_url)
