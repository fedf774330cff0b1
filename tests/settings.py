"""The product's own settings, in a scratch home."""

import atexit
import os
import shutil
import tempfile

home = tempfile.mkdtemp(prefix="reprise-tests-")
atexit.register(shutil.rmtree, home, ignore_errors=True)
os.environ.update(REPRISE_HOME=home, SECRET_KEY="only-for-tests-" * 4, TIME_ZONE="UTC")

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

# A file, so that threads and servers see one database; a name per run, so that runs can overlap.
DATABASES["default"]["TEST"] = {
    "NAME": f"{home}/test.sqlite3"
    if "sqlite" in DATABASES["default"]["ENGINE"]
    else f"test_reprise_{os.getpid()}"
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
