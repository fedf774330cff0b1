"""Runs a command in a process of its own, forked from one that has the libraries imported.

Importing them is most of what a short command costs. The settings and all of Reprise's own code
are still loaded afresh each time.
"""

import gc
import multiprocessing
import os
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

# None of these may read the settings as it is imported.
LIBRARIES = [
    "cryptography.fernet",
    "django.contrib.admin",
    "django.contrib.postgres.fields",
    "django.core.management.commands.migrate",
    "django.core.management.commands.shell",
    "django.db.backends.postgresql.base",
    "django.db.backends.sqlite3.base",
    "django.test",
    "django_stubs_ext",
    "environ",
    "nameparser",
    "phonenumbers",
    "pydantic.main",
    "pydantic.types",
    "rapidfuzz",
    "requests",
    "time_machine",
    "vobject",
]
STREAMS = ("stdin", "stdout", "stderr")

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(LIBRARIES)


def run(arguments, *, input, timeout, cwd, env):
    """What `subprocess.run` would give for `manage.py` with these arguments."""
    with TemporaryDirectory() as folder:
        stdin, stdout, stderr = files = [Path(folder, name) for name in STREAMS]
        stdin.write_text(input)
        process = context.Process(target=_manage, args=(arguments, files, cwd, env))
        process.start()
        try:
            process.join(timeout)
            assert not process.is_alive(), f"Gave up waiting for {arguments}\n{stderr.read_text()}"
        finally:
            process.kill()
            process.join()
        return CompletedProcess(arguments, process.exitcode, stdout.read_text(), stderr.read_text())


def _manage(arguments, files, cwd, env):
    gc.freeze()
    for descriptor, file in enumerate(files):
        os.dup2(os.open(file, os.O_RDWR | os.O_CREAT), descriptor)
    sys.stdin = os.fdopen(0)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path += filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = ["manage.py", *arguments]

    from django.conf import settings  # noqa: PLC0415

    assert not settings.configured, "One of LIBRARIES has read the settings."
    from config.cli import main  # noqa: PLC0415

    main()
