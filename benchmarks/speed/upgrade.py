"""Times `migrate` on a large workspace that has release 1.0's schema."""

import time
from typing import Any

from django.db import connection
from django.db.migrations import RunPython
from django.db.migrations.executor import MigrationExecutor

from benchmarks.speed import copies, processor, seed
from benchmarks.speed.bench import Bench, say
from campaigns.models import Campaign
from contacts.models import Tag

RELEASED = [
    ("deliveries", "0003_counting_indexes"),
    *((app, "0001_initial") for app in ("campaigns", "contacts", "optouts", "config")),
]
WORTH_A_LINE = 1  # Seconds.


def main(size: str) -> None:
    fill(int(size))
    time_all()


def fill(people: int) -> None:
    """The seed is taken back to the old schema, and multiplied there."""
    seed.grow(Bench(statuses=["sent", "delivered"], latency=0))
    Campaign.objects.update(everyone=False, tag=Tag.objects.get(name=seed.CUSTOMERS))
    for target in [*RELEASED, ("core", None)]:
        executor = MigrationExecutor(connection)
        for migration in executor.loader.graph.nodes.values():
            for step in migration.operations if migration else ():
                if isinstance(step, RunPython) and not step.reverse_code:
                    step.reverse_code = RunPython.noop  # The seed has nothing that these moved.
        executor.migrate([target])
    old = MigrationExecutor(connection).loader.project_state(RELEASED).apps
    copies.multiply(people, old)
    say("Deliveries", f"{old.get_model('deliveries', 'Delivery').objects.count():,}")


def time_all() -> None:
    def clocks() -> tuple[float, float]:
        return time.monotonic(), time.process_time() + processor.spent()

    def report(label: str, since: tuple[float, float]) -> None:
        seconds, spent = (now - then for now, then in zip(clocks(), since, strict=True))
        if seconds >= WORTH_A_LINE:
            say(label, f"{seconds:5.1f} s, processor {spent:5.1f} s")

    def note(action: str, migration: Any = None, fake: bool = False) -> None:
        nonlocal last
        if action == "apply_start":
            last = clocks()
        elif action == "apply_success":
            report(str(migration), last)

    first = last = clocks()
    executor = MigrationExecutor(connection, note)
    executor.migrate(executor.loader.graph.leaf_nodes())
    report("The whole upgrade", first)
