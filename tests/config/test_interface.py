"""What has been released keeps working. Add to these lists; never take from them."""

import re
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class
from django.urls import resolve

from deliveries.reports import export
from deliveries.rules.outcomes import Outcome, Reason
from tests.config.test_manual import commands

CAMPAIGN_OPTIONS = (
    "--name --param --start --offer-ends --retry --no-retry --max-retries --send-on-reply"
    " --no-send-on-reply --only-on-reply --holdout --exclude-inactive --link-url --translate"
    " --retry-timing --reply-word"
)
COMMANDS = {
    "serve": "--host --port --no-worker --no-web",
    "work": "",
    "qcluster": "",
    "connect": "--phone-number-id --account-id --provider --api-url --rate --no-rate"
    " --marketing-api --legacy-limit-codes",
    "contacts import": "--tag --region --consent --consent-wording --dry-run --json",
    "contacts export": "--tag --format",
    "optouts import": "--region --phone-column --json",
    "optouts add": "--scope --region --note",
    "optouts export": "--format",
    "campaign create": f"--template --language --number --tag --segment {CAMPAIGN_OPTIONS}",
    "campaign set": f"--accept-template {CAMPAIGN_OPTIONS}",
    "campaign preview": "--json",
    "campaign report": "--json",
    "campaign export": "--format",
    **{f"campaign {verb}": "" for verb in ("test", "launch", "pause", "resume", "cancel")},
    "sending": "",
    "apikey create": "--scope --per-minute",
    "apikey list": "",
    "apikey revoke": "",
    "backup": "",
    "restore": "",
    "rotatekey": "",
    "sandbox": "--port",
    "demo": "--port --fresh",
}
SETTINGS = (
    "REPRISE_HOME DATABASE_URL SECRET_KEY SECRET_KEY_FALLBACKS EMAIL_URL EMAIL_FROM TRUSTED_PROXIES"
    " PUBLIC_URL TIME_ZONE DEFAULT_REGION DEBUG WORKERS WEB_WORKERS"
)
ROUTES = (
    "/ /admin/ /webhooks/meta/ /webhooks/kapso/ /l/TOKEN /healthz /healthz/workers"
    " /api/v1/openapi.json /api/v1/campaigns/sale/report"
)
OUTCOMES = (
    "queued accepted delivered retry_scheduled withheld undeliverable experiment failed skipped"
    " unknown"
)
REASONS = (
    "cancelled offer_ended opted_out no_consent holdout converted undeliverable us_paused"
    " missing_value too_long window_closed paused review cooldown resting frequency_cap"
    " quiet_hours messaging_limit throttled retries_used retry_off"
)
EXPORT = "phone name outcome reason error_code attempts next_attempt_at delivered_at read_at"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_options(name):
    first = name.split()[0]
    parser = load_command_class(get_commands()[first], first).create_parser("", first)
    assert set(COMMANDS[name].split()) <= dict(commands(first, parser))[name]


def test_the_settings_are_still_offered():
    # Another test holds these headings equal to what the code reads.
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    assert set(SETTINGS.split()) <= set(re.findall(r"^## `(\w+)`", page, re.MULTILINE))


@pytest.mark.parametrize("route", ROUTES.split())
def test_a_route_is_still_served(route):
    assert resolve(route).func.__name__ != "catch_all_view"


def test_reports_and_exports_keep_their_words():
    assert Outcome.values == OUTCOMES.split()
    assert set(REASONS.split()) <= set(Reason.values)
    assert list(export.HEADER[:9]) == EXPORT.split()
