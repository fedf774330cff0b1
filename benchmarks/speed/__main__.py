import sys
from importlib import import_module

import django
from django.core.management import call_command

django.setup()
part, *arguments = sys.argv[1:]
if part != "baselines":
    call_command("migrate", verbosity=0)
import_module(f"benchmarks.speed.{part}").main(*arguments)
