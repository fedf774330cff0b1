from typing import Any

from django.core.management import CommandError
from django.db import InterfaceError, OperationalError
from tqdm import tqdm

from core.commands import BaseCommand
from deliveries.housekeeping import chores, health
from deliveries.worker import Worker

# Long enough for a database to restart.
PATIENCE = 60


class Command(BaseCommand):
    help = "Do all that is due now, as the workers would, and exit when nothing is."

    def handle(self, *args: Any, **options: Any) -> None:
        pulse = health.HeartbeatWriter()
        with tqdm(desc="Sent", unit=" messages", disable=None, leave=False, delay=1) as bar:

            def on_step() -> None:
                pulse()
                bar.update(worker.recorded - bar.n)

            worker = Worker(on_step)
            try:
                worker.work(PATIENCE)
                while chores.do_occasional():
                    pass
            except (OperationalError, InterfaceError) as error:
                cause = str(error).partition("\n")[0]
                raise CommandError(f"The database failed: {cause}. Run `work` again.") from error
        self.stdout.write(f"Nothing more is due. Sends made: {worker.recorded:,}.")
