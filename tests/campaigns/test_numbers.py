from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command
from django.utils import timezone

from campaigns import states
from campaigns.models import Number, Policy
from campaigns.numbers import connections, syncing
from core.refusals import Refusal
from deliveries.worker import work
from tests.factories.campaigns import NumberFactory
from whatsapp.events import AccountChange


@pytest.fixture
def connect(sandbox, monkeypatch):
    """Runs the command with the sandbox's secrets, but for those that are overridden."""

    def connect(*arguments, **secrets):
        for name, value in {**sandbox.secrets(), **secrets}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("sys.stdin", StringIO())
        output = StringIO()
        call_command("connect", *sandbox.connect_arguments(), *arguments, stdout=output)
        return output.getvalue()

    return connect


def test_connecting_reads_the_number_and_stores_no_secret_in_the_clear(sandbox, connect):
    sandbox.number.tier, sandbox.number.quality = "TIER_2K", "YELLOW"

    output = connect()

    number = Number.objects.get()
    assert (number.rate, number.messaging_limit, number.quality) == (1000, 2000, "YELLOW")
    assert number.token == sandbox.number.token
    assert "http://127.0.0.1:8000/webhooks/meta/" in output
    everything = f"{output} {Number.objects.values()[0]} {list(LogEntry.objects.values())}"
    assert not [secret for secret in sandbox.secrets().values() if secret in everything]


def test_connecting_again_updates_the_number_and_keeps_what_is_left_out(sandbox, connect):
    connect("--rate", "5", "--marketing-api", "--legacy-limit-codes")

    connect("--no-legacy-limit-codes", **dict.fromkeys(sandbox.secrets(), ""))

    number = Number.objects.get()
    assert (number.rate, number.marketing_api, number.legacy_limit_codes) == (5, True, False)
    assert number.webhook_secret == sandbox.number.webhook_secret
    connect("--no-rate")
    assert Number.objects.get().rate == 1000


def test_secrets_are_asked_for_on_a_terminal(sandbox, monkeypatch):
    answers = iter(sandbox.secrets().values())
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("campaigns.management.commands.connect.getpass", lambda _: next(answers))

    call_command("connect", *sandbox.connect_arguments(), stdout=StringIO())

    assert Number.objects.get().verify_token == sandbox.number.verify_token


@pytest.mark.parametrize(
    ("arguments", "secrets", "cause"),
    [
        ([], {"WHATSAPP_TOKEN": "wrong-secret"}, "error 190"),
        ([], {"WHATSAPP_TOKEN": "wrong-secret\nX: y"}, "Copy it again"),
        ([], {"WHATSAPP_TOKEN": ""}, "WHATSAPP_TOKEN"),
        ([], {"WHATSAPP_WEBHOOK_SECRET": ""}, "would miss a STOP"),
        (["--account-id", "7"], {}, "templates could not be read"),
        (["--phone-number-id", "../me"], {}, "phone number ID"),
        (["--rate", "0"], {}, "from 1 to"),
    ],
)
def test_a_connection_that_does_not_work_is_refused_and_not_saved(
    connect, arguments, secrets, cause
):
    with pytest.raises(CommandError, match=cause) as error:
        connect(*arguments, **secrets)

    assert "wrong-secret" not in str(error.value)
    assert not Number.objects.exists()


def test_plain_http_is_refused_before_any_request_unless_it_is_loopback(connect, monkeypatch):
    monkeypatch.setattr(syncing, "Client", None)

    with pytest.raises(CommandError, match="https://"):
        connect("--api-url", "http://gateway.invalid/v25.0")


def test_a_wrong_token_does_not_replace_a_good_one(sandbox, connect):
    connect()

    with pytest.raises(CommandError):
        connect(WHATSAPP_TOKEN="wrong")

    assert Number.objects.get().token == sandbox.number.token


def test_the_stored_token_is_never_sent_to_a_new_address(number, new_sandbox):
    other = new_sandbox()
    ids = {"phone_number_id": number.phone_number_id, "account_id": number.account_id}

    with pytest.raises(Refusal, match="address has changed, so enter the token"):
        connections.connect("test", **ids, api_url=other.api_url)

    assert not other.calls
    moved = connections.connect("test", **ids, api_url=other.api_url, token=other.number.token)
    assert (moved.api_url, moved.token) == (other.api_url, other.number.token)


@pytest.mark.parametrize(("code", "lifted"), [(190, True), (131042, False), (None, False)])
def test_connecting_lifts_only_a_pause_that_credentials_caused(sandbox, number, code, lifted):
    connections.pause(number, "Something is wrong.", code)

    assert (sandbox.connect().pause_reason == "") == lifted


def test_a_number_is_synced_each_hour_and_a_failure_is_shown_and_tried_again(sandbox, number):
    assert not syncing.refresh_next(timezone.now())
    later = timezone.now() + syncing.SYNC_EVERY
    sandbox.script(management=True, status=503, times=1)
    sandbox.number.quality = "RED"

    assert syncing.refresh_next(later)
    assert "503" in Number.objects.get().sync_error
    assert not syncing.refresh_next(later)

    assert syncing.refresh_next(later + timedelta(minutes=5))
    assert Number.objects.values_list("quality", "sync_error").get() == ("RED", "")


def test_account_webhooks_change_the_limit_and_pause_the_number(sandbox, client, number):
    sandbox.manager().change_limit("TIER_250")
    sandbox.manager().restrict()
    sandbox.deliver(client)

    work()

    number.refresh_from_db()
    assert number.messaging_limit == 250
    assert "barred the account" in number.pause_reason


@pytest.mark.parametrize(("code", "lifted"), [(131031, True), (190, False), (None, False)])
def test_a_reinstatement_lifts_only_the_accounts_own_pause(code, lifted):
    number = NumberFactory()
    connections.pause(number, "Paused.", code)

    connections.apply_change(AccountChange(number.account_id, blocked=False), [number])

    assert (Number.objects.get().pause_reason == "") == lifted


@pytest.mark.parametrize(
    ("sends", "seconds", "deaf"), [(500, 120, True), (499, 9999, False), (9999, 119, False)]
)
def test_a_number_is_deaf_after_500_sends_and_two_minutes_until_resumed(sends, seconds, deaf):
    now = timezone.now()
    number = NumberFactory(unheard=sends, unheard_since=now - timedelta(seconds=seconds))
    assert number.webhooks_missing(now) == deaf

    connections.resume(number, "test")

    assert not number.webhooks_missing(now)


def test_only_marketing_goes_through_the_marketing_messages_api(sandbox, draft):
    sandbox.connect(marketing_api=True)
    states.launch(draft(), "test")
    states.launch(draft("order_update", {"1": "{name}", "2": "7"}, slug="order"), "test")

    work()

    assert {request.template: request.endpoint for request in sandbox.taken} == {
        "winter_sale": "marketing_messages",
        "order_update": "messages",
    }


def test_the_switch_stops_all_sending_until_it_is_resumed(sandbox, draft):
    states.launch(draft(), "test")

    for _ in range(2):
        call_command("sending", "pause", stdout=StringIO())
    work()
    assert not sandbox.requests

    call_command("sending", "resume", stdout=StringIO())
    work()
    assert (len(sandbox.taken), Policy.load().sending_paused) == (1, False)
    assert LogEntry.objects.filter(change_message__contains="all sending").count() == 2


def test_a_kapso_number_is_told_to_set_its_plans_rate(sandbox, connect):
    sandbox.number.provider = "kapso"

    assert "your Kapso plan" in connect()
    assert "your Kapso plan" not in connect("--rate", "8")


def test_a_limit_and_a_rate_that_the_provider_will_not_tell_stay_as_they_were(sandbox):
    sandbox.number.tier = "TIER_2K"
    number = sandbox.connect()
    sandbox.number.refused_fields = [
        *("whatsapp_business_manager_messaging_limit", "messaging_limit_tier", "throughput")
    ]
    sandbox.number.quality = "YELLOW"
    syncing.sync(number)
    number.refresh_from_db()
    assert (number.messaging_limit, number.rate, number.quality) == (2000, 1000, "YELLOW")
