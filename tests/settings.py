"""The product's own settings, in a scratch home and untouched by a developer's `.env`."""

import atexit
import gc
import os
import shutil
import sys
import tempfile

# As in the product's own processes, which start through config.cli.
gc.set_threshold(20_000)
# Otherwise each of the many processes that the tests start would compile Reprise again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

home = tempfile.mkdtemp(prefix="reprise-tests-")
atexit.register(shutil.rmtree, home, ignore_errors=True)
os.environ.setdefault("DATABASE_URL", "")
os.environ.update(
    REPRISE_HOME=home,
    SECRET_KEY="only-for-tests-" * 4,
    SECRET_KEY_FALLBACKS="",
    EMAIL_URL="",
    EMAIL_FROM="",
    TRUSTED_PROXIES="",
    PUBLIC_URL="",
    TIME_ZONE="",
    DEFAULT_REGION="",
    WEBHOOKS_ALLOW_PRIVATE="",
    DEBUG="",
    WORKERS="",
    WEB_WORKERS="",
)

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

database = DATABASES["default"]
if "sqlite" in database["ENGINE"]:
    database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
# A connection that a finished thread kept would stop PostgreSQL from dropping the database.
database["CONN_MAX_AGE"] = 0

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each test's client lists every static file as it starts.
WHITENOISE_AUTOREFRESH = True
