"""Runs one module's `main` inside the scratch workspace that the environment names."""

import sys
from importlib import import_module

import django

django.setup()
module, *arguments = sys.argv[1:]
import_module(f"benchmarks.{module}").main(*arguments)
