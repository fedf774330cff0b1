from typing import Any

from django.core import checks
from django.core.management import base

from core.refusals import as_command_error


class BaseCommand(base.BaseCommand):
    # All of Django's checks would load every page and route, which is a sixth of a short
    # command's time. `migrate` and `serve` run them all.
    requires_system_checks = [checks.Tags.compatibility]

    @as_command_error()
    def execute(self, *args: Any, **options: Any) -> Any:
        return super().execute(*args, **options)
