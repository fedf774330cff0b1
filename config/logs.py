"""Keeps secrets and whole phone numbers out of the logs, tracebacks included."""

import logging
import os
import re
import sys
import threading
from datetime import UTC, datetime
from types import TracebackType

from django.conf import settings

from whatsapp import phones

HIDDEN = "[hidden]"
SECRET_VARIABLES = ("WHATSAPP_TOKEN", "WHATSAPP_WEBHOOK_SECRET", "WHATSAPP_VERIFY_TOKEN")
# Each pattern's group is what stays.
SECRET_SHAPES = re.compile(
    r"""
      (\bBearer\s+)[^\s'",]+
    | (://[^\s/:@]{0,100}:)[^\s/]+(?=@)
    | ((?:token|secret|password|api[-_]?key)['"]?(?:=|:\s(?=b?['"])))
      (?:b?'[^']*'|b?"[^"]*"|[^\s&,]+)
    | ([?&][\w.]{1,40}=)[^\s&'"]+  # A search for a phone is encoded past recognition.
    | (\b)EAA\w{20,}
    """,
    re.VERBOSE | re.IGNORECASE,
)


def redact(text: str) -> str:
    for secret in _known_secrets():
        text = text.replace(secret, HIDDEN)
    return phones.mask(SECRET_SHAPES.sub(lambda found: found[found.lastindex or 0] + HIDDEN, text))


def _known_secrets() -> list[str]:
    secrets = [os.environ.get(name, "") for name in SECRET_VARIABLES]
    if settings.configured:
        secrets += [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
        secrets += [settings.EMAIL_HOST_PASSWORD]
    # A very short one would blot out ordinary words.
    return [secret for secret in secrets if len(secret) >= 8]


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if getattr(record, "status_code", None) == 403:
            record.exc_info = record.exc_text = None  # Django logs a refused page like a crash.
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds")
        return f"{at} {record.levelname} {record.name}: {redact(super().format(record))}"


def catch_uncaught() -> None:
    """Send a crash through the log too, since Python would print it as it is."""
    sys.excepthook = _log_crash
    threading.excepthook = lambda crash: _log_crash(
        crash.exc_type, crash.exc_value, crash.exc_traceback
    )


def _log_crash(
    kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
) -> None:
    if kind is not SystemExit:
        logging.getLogger(__name__).critical("Unexpected error", exc_info=error)
