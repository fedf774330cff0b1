from typing import Any

from django.core import checks
from django.core.exceptions import ValidationError
from django.core.management import base

from core.refusals import Refusal


class BaseCommand(base.BaseCommand):
    # All of Django's checks would load every page and route, which is a sixth of a short
    # command's time. `migrate`, `serve` and `demo` run them all.
    requires_system_checks: Any = [checks.Tags.compatibility]

    def execute(self, *args: Any, **options: Any) -> Any:
        """A refusal is printed on standard error, with no traceback."""
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise base.CommandError(str(refusal)) from refusal
        except ValidationError as error:
            raise base.CommandError(" ".join(error.messages)) from error
