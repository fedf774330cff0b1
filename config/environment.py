"""Reads each setting from the environment, and refuses a bad one by name.

A blank variable counts as unset. No message repeats a value that may hold a password.
"""

import os
import warnings
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import phonenumbers
from django.core.exceptions import ImproperlyConfigured
from environ import Env

from config import keyfile

SQLITE = "django.db.backends.sqlite3"
POSTGRESQL = "django.db.backends.postgresql"


def load_dotenv() -> None:
    """Fill what the environment leaves unset from `.env` in the current folder."""
    if Path(".env").is_file():
        try:
            Env.read_env(".env", encoding="utf-8-sig")
        except ValueError as error:
            raise ImproperlyConfigured(".env must be plain text in UTF-8.") from error


def text(name: str, default: str = "") -> str:
    # Not `Env.str`, which takes a key that starts with "$" for the name of another variable.
    return os.environ.get(name, "").strip() or default


def flag(name: str) -> bool:
    value = text(name, "off").lower()
    if value not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ImproperlyConfigured(f"{name} must be on or off, not {value!r}.")
    return value in ("1", "true", "yes", "on")


def count(name: str, default: int, *, least: int, most: int) -> int:
    value = text(name, str(default))
    if not (value.isdecimal() and len(value) < 10 and least <= int(value) <= most):
        raise ImproperlyConfigured(
            f"{name} must be a whole number from {least} to {most}, not {value!r}."
        )
    return int(value)


def home() -> Path:
    path = Path(text("REPRISE_HOME", "data")).expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"REPRISE_HOME: cannot use {path} as a folder ({error.strerror})."
        ) from error
    return path


def secret_keys(key_file: Path | None) -> list[str]:
    """The key in use, then the old ones that are still accepted."""
    fallbacks = [key.strip() for key in text("SECRET_KEY_FALLBACKS").split(",") if key.strip()]
    if key_file is None:
        return [text("SECRET_KEY"), *fallbacks]
    try:
        keys = keyfile.load(key_file)
    except (OSError, UnicodeError) as error:
        raise ImproperlyConfigured(
            f"Cannot keep a secret key in {key_file} ({error}). Fix that, or set SECRET_KEY."
        ) from error
    if not keys:
        raise ImproperlyConfigured(f"{key_file} is empty. Put the key back, or set SECRET_KEY.")
    return keys + fallbacks


def public_url() -> str:
    url = text("PUBLIC_URL", "http://127.0.0.1:8000").rstrip("/")
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        port = parts.port
    except ValueError:
        host = ""
    if (
        not host
        or parts.scheme not in ("http", "https")
        or any(mark in url.partition("://")[2] for mark in "/?#@* ")
    ):
        raise ImproperlyConfigured(
            "PUBLIC_URL must be a scheme and a host with no path, as in https://wa.example.com."
        )
    # Written as a browser writes an origin, since the two are compared.
    host = f"[{host}]" if ":" in host else host
    usual = port in (None, {"http": 80, "https": 443}[parts.scheme])
    return f"{parts.scheme}://{host}" if usual else f"{parts.scheme}://{host}:{port}"


def time_zone() -> str:
    name = text("TIME_ZONE", "UTC")
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ImproperlyConfigured(
            f"TIME_ZONE must be a name such as Asia/Kolkata or UTC, not {name!r}."
        ) from error
    return name


def region() -> str | None:
    code = text("DEFAULT_REGION").upper()
    if code and code not in phonenumbers.SUPPORTED_REGIONS:
        raise ImproperlyConfigured(
            f"DEFAULT_REGION must be a two-letter country code such as IN or BR, not {code!r}."
        )
    return code or None


def database(home: Path) -> dict[str, Any]:
    config: dict[str, Any] = {"ENGINE": SQLITE, "NAME": str(home / "reprise.sqlite3")}
    if url := text("DATABASE_URL"):
        try:
            with warnings.catch_warnings(action="ignore"):
                config = Env.db_url_config(url)
        except ValueError:
            config = {}
    engine, name = config.get("ENGINE"), config.get("NAME")
    if engine not in (SQLITE, POSTGRESQL) or name in ("", ":memory:"):
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgres://user:password@host:5432/name, with any"
            " punctuation in the password percent-encoded. Leave it unset for SQLite."
        )
    options: dict[str, Any] = {"connect_timeout": 10}
    if engine == SQLITE:
        config["ENGINE"] = "config.sqlite"
        options = {
            # A transaction takes the write lock at its start, where it can wait for it.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "cached_statements": 512,  # A busy worker goes round more than the default holds.
            # FULL: a claim that a power cut undid would be sent a second time.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
            " PRAGMA secure_delete=ON; PRAGMA cache_size=-32000;"
            # Index pages change many times in 32 MB of log, and are then copied once.
            " PRAGMA journal_size_limit=67108864; PRAGMA wal_autocheckpoint=8000",
        }
    return {
        **config,
        "OPTIONS": options | config.get("OPTIONS", {}),
        # psycopg's own pool does not survive the fork of a django-q worker.
        # SQLite opens at once, and a connection that each web thread kept would keep its cache too.
        "CONN_MAX_AGE": 0 if engine == SQLITE else 600,
        "CONN_HEALTH_CHECKS": True,
        # Behind PgBouncer, the next fetch may go to a connection that does not hold the cursor.
        "DISABLE_SERVER_SIDE_CURSORS": True,
    }


def email() -> dict[str, Any]:
    """Django's EMAIL_* settings. With no EMAIL_URL, mail goes nowhere."""
    try:
        config: dict[str, Any] = Env.email_url_config(text("EMAIL_URL", "dummymail://"))
    except (ValueError, ImproperlyConfigured) as error:
        raise ImproperlyConfigured(
            "EMAIL_URL must look like smtp+tls://user:password@host:587."
        ) from error
    return {name: value for name, value in config.items() if value is not None}
