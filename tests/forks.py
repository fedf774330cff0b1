"""Runs a command in a process of its own, forked from one that has Reprise loaded.

Loading it is most of what a short command costs. The settings are still read afresh each time.
"""

import multiprocessing
import os
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

STREAMS = ("stdin", "stdout", "stderr")

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(["tests.preloaded"])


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
    # Not at the top, which the tests' own process imports too.
    from config.cli import main  # noqa: PLC0415
    from tests.preloaded import read_settings_again  # noqa: PLC0415

    for descriptor, file in enumerate(files):
        os.dup2(os.open(file, os.O_RDWR | os.O_CREAT), descriptor)
    sys.stdin = os.fdopen(0)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path += filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = ["manage.py", *arguments]
    read_settings_again()
    main()
