import logging

import pytest

from config.logs import RedactingFormatter, redact


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("Authorization: Bearer rp_abcDEF", "rp_abcDEF"),
        ("GET /webhooks/meta/?hub.verify_token=open-sesame&hub.mode=subscribe", "open-sesame"),
        ("{'X-API-Key': 'open sesame'}", "sesame"),
        ('{"webhook_secret": "open sesame"}', "sesame"),
        ("Account(token='open sesame')", "sesame"),
        ("postgres://reprise:open@sesame@db/reprise", "sesame"),
        ("Malformed access token EAAGmadeUpMadeUpMadeUpMadeUp", "madeUp"),
        ("Key (phone)=(+919000000001) already exists", "9000000001"),
        ("GET /admin/person/?q=%2B91+90000+00001", "90000"),
        ("GET /admin/person/?q=%2B91%2090000%2000001", "90000"),
    ],
)
def test_a_secret_or_a_phone_is_hidden(line, secret):
    assert secret not in redact(line)


def test_ordinary_words_are_left_alone():
    line = "The token has expired at 2027-01-09 18:04:00 (code 190); 25000 messages wait"
    assert redact(line) == line


def test_a_traceback_is_redacted_with_its_causes(settings):
    error = ValueError(settings.SECRET_KEY)
    error.__cause__ = KeyError("+919000000001")
    record = logging.makeLogRecord(
        {"msg": "Sending to %s", "args": ("+5541980000001",), "exc_info": (ValueError, error, None)}
    )
    line = RedactingFormatter().format(record)
    assert "KeyError" in line
    assert not any(part in line for part in (settings.SECRET_KEY, "9000000001", "980000001"))


@pytest.mark.parametrize("name", ["django", "django.server", "django-q", "_granian", "axes"])
def test_no_library_logs_round_the_redacting_handler(name):
    logger = logging.getLogger(name)
    assert logger.propagate
    assert all(isinstance(handler, logging.NullHandler) for handler in logger.handlers)
