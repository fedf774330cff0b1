"""Reprise, loaded once in the process that `forks` forks its commands from."""

import gc
import importlib
import os
import sys
from contextlib import suppress

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connections
from django.db.migrations.loader import MigrationLoader
from django.utils.functional import empty

LATE_IMPORTS = [
    "config.cli",
    "config.ops.readiness",
    "config.urls",
    "django.core.management.commands.migrate",
    "django.core.management.commands.shell",
    "django.db.backends.postgresql.base",
    "time_machine",
]

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()
for name in LATE_IMPORTS:
    importlib.import_module(name)
MigrationLoader(None)
gc.freeze()


def read_settings_again():
    """From this process's own environment, for Django and for all that has kept a copy."""
    del sys.modules["config.settings"], connections["default"], connections.settings
    settings._wrapped, connections._settings = empty, None
    # The command meets a bad setting again, and says so as it always does.
    with suppress(ImproperlyConfigured):
        sys.modules["django_q.conf"].Conf.SECRET_KEY = settings.SECRET_KEY
        importlib.reload(sys.modules["axes.conf"])
