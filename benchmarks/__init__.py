"""Measurements and simulations. Importing this sets Django up, apart from any real workspace."""

import os
from tempfile import TemporaryDirectory

import django
from django.apps import apps

if not apps.ready:
    _home = TemporaryDirectory(prefix="reprise-benchmarks-")
    os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", REPRISE_HOME=_home.name)
    django.setup()
