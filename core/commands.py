from django.core import checks
from django.core.management import base


class BaseCommand(base.BaseCommand):
    # All of Django's checks would load every page and route, which is a sixth of a short
    # command's time. `migrate` and `serve` run them all.
    requires_system_checks = [checks.Tags.compatibility]
