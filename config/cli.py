"""The entry point behind both `reprise` and `python manage.py`."""

import gc
import os
import resource
import sys
from argparse import ArgumentParser

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, handle_default_options
from django.db import OperationalError
from django.utils.module_loading import import_string

from config import logs
from core.refusals import Refusal

# A worker keeps hundreds of connections, and macOS starts a process with room for 256 files.
OPEN_FILES = 4096


def main() -> None:
    command, *arguments = sys.argv[1:] or ["help"]
    _choose_settings(command, arguments)
    logs.catch_uncaught()
    _allow_open_files()
    # What is imported lasts as long as the process. Searching it for garbage again and again,
    # and once more on the way out, would be a quarter of a short command's time.
    gc.set_threshold(20_000)
    try:
        django.setup()
        gc.freeze()
        if not {"-h", "--help"} & set(arguments):
            # By name, because it uses models, which cannot be imported before the line above.
            import_string("config.ops.readiness.require_for")(command)
        execute_from_command_line()
    except (ImproperlyConfigured, Refusal) as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {logs.redact(str(error))}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again as it flushed on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _choose_settings(command: str, arguments: list[str]) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--settings")
    parser.add_argument("--pythonpath")
    handle_default_options(parser.parse_known_args(arguments)[0])
    if command == "demo":
        # The demo must never open a real workspace's key or database.
        os.environ["DJANGO_SETTINGS_MODULE"] = "config.demo.settings"
