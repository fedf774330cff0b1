import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from deliveries import worker
from deliveries.housekeeping import alerts, health, restoring
from deliveries.models import Attempt
from deliveries.sending import resends
from tests.factories.deliveries import AttemptFactory
from tests.factories.users import UserFactory
from tests.fixtures.shop import STAFF


@pytest.fixture
def team(db, settings):
    settings.EMAIL_URL = "memorymail://"
    for role in ("Admin", "Marketer", "Support"):
        UserFactory(role=role, email=f"{role.lower()}@example.test")


def check_twice():
    alerts.check(timezone.now())
    alerts.check(timezone.now())


@pytest.mark.parametrize(
    ("fault", "subject", "told"),
    [
        ({"error": 190}, "is paused", ["admin"]),
        ({"error": 132001}, "is paused", ["admin", "marketer"]),
        ({"fail": 131026}, "failing", ["admin", "support"]),
    ],
)
def test_an_alert_goes_once_to_those_who_can_act(shop, team, mailoutbox, fault, subject, told):
    shop.people(12)
    shop.sandbox.script(**fault)
    shop.launch()
    shop.run()
    check_twice()
    [mail] = mailoutbox
    assert subject in mail.subject
    assert mail.to == [f"{name}@example.test" for name in told]


def test_a_template_that_meta_pauses_raises_an_alert(shop, team, mailoutbox):
    shop.person()
    shop.launch()
    shop.sandbox.manager().change_template("hello", status="PAUSED")
    shop.run()
    check_twice()
    [mail] = mailoutbox
    assert "hello" in mail.body


def test_withheld_messages_never_raise_an_alert(shop, team, mailoutbox):
    shop.people(30)
    shop.sandbox.script(fail=131049)
    sale = shop.launch()
    shop.run()
    check_twice()
    assert (shop.outcomes(sale), mailoutbox) == ({"retry_scheduled": 30}, [])


def test_the_workers_send_the_weekly_report(shop, team, mailoutbox):
    shop.person()
    shop.launch()
    shop.run()
    shop.wait(days=3)
    call_command("work", stdout=StringIO())
    assert [mail.subject[:31] for mail in mailoutbox] == ["[Reprise] Your week on WhatsApp"]


def test_health_names_a_missing_heartbeat_and_an_old_backlog(shop):
    def problem():
        return health.status(timezone.now()).problem

    assert "no worker has run" in problem()
    health.HeartbeatWriter()()
    assert problem() == ""
    shop.person()
    shop.launch()
    shop.wait(minutes=11)
    assert problem() == "No heartbeat from any worker for 11 minutes."
    health.HeartbeatWriter()()
    assert problem() == "Backlog: a message has been due for 11 minutes."
    worker.work()
    shop.hear()
    shop.wait(minutes=11)
    health.HeartbeatWriter()()
    assert problem() == "Backlog: a webhook has waited for 11 minutes."


def test_an_attempt_whose_worker_died_is_unknown_once_its_lease_runs_out(shop, sandbox):
    lost = AttemptFactory(state="sending", message_id="", delivery__outcome="accepted")
    worker.work()
    assert Attempt.objects.get().state == "sending"
    shop.later(minutes=2)
    lost.delivery.refresh_from_db()
    assert (lost.delivery.outcome, sandbox.requests) == ("unknown", [])


def test_after_a_restore_whatever_has_since_fallen_due_is_unknown(shop, sandbox):
    asha = shop.person()
    shop.person(tag="others")
    sandbox.withhold(asha.phone)
    sale = shop.launch()
    scheduled = shop.launch(tag="others", starts_at="2027-01-09T12:00+05:30")
    shop.run()
    shop.wait(hours=25)
    assert restoring.after_restore(timezone.now() - timedelta(hours=25)) == 2
    shop.run()
    assert shop.where(sale) == shop.where(scheduled) == ("unknown", "")
    assert len(sandbox.requests) == 1

    resends.ask(shop.delivery(scheduled), STAFF, accept_risk=True)
    shop.run()
    assert shop.where(scheduled) == ("delivered", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("report nothing", "no campaign with the slug nothing"),
        ("create new --template hello --tag nobody", "nobody"),
        ("create new --template nothing --tag customers", "nothing"),
        ("create new --template hello --tag customers --param 1", "KEY=VALUE"),
        ("create new --template hello --tag customers --start soon", "soon"),
        ("create sale-1 --template hello --tag customers", "already exists"),
        ("set sale-1", "at least one option"),
        ("set sale-1 --max-retries 3", "1 or 2|once or twice"),
        ("set sale-1 --holdout 10", "after the launch"),
        ("launch sale-1", "Only a draft"),
        ("test sale-1", "no test numbers"),
    ],
)
def test_the_campaign_command_refuses_with_the_cause(shop, arguments, cause):
    shop.person()
    shop.launch()
    with pytest.raises(CommandError, match=cause):
        call_command("campaign", *arguments.split())


def test_the_campaign_command_says_what_it_did(shop, sandbox):
    def say(arguments):
        out = StringIO()
        call_command(*arguments.split(), stdout=out, stderr=StringIO())
        return out.getvalue()

    sandbox.withhold(*(contact.phone for contact in shop.people(2)))
    shop.person(no_consent=True)
    say("campaign create sale --template hello --tag customers --no-retry")
    check = say("campaign preview sale")
    assert "1      No recorded opt-in" in check
    assert (
        "takes under a minute. The offer ends on Fri 15 Jan, 12:30 UTC.\nRetries are off." in check
    )
    assert json.loads(say("campaign preview sale --json")) == {
        **{"audience": 3, "sendable": 2, "skipped": {"no_consent": 1}},
        **{"waiting": {}, "expected_withheld": None},
    }
    assert say("campaign launch sale") == "sale is running.\n"
    assert say("work") == "Nothing more is due. Sends made: 2.\n"
    shop.run()
    assert "2 retries planned, the first on Saturday 12:30 UTC." in say("campaign set sale --retry")
    assert say("campaign pause sale") == "sale is paused.\n"
    assert say("campaign resume sale") == "sale is running.\n"
    assert "2 retries dropped." in say("campaign set sale --no-retry")
    assert say("campaign cancel sale") == "sale is cancelled.\n"
    assert say("campaign export sale").count("withheld,retry_off,131049,1") == 2


def test_a_131049_that_the_backup_had_not_applied_leads_to_no_second_retry(shop, sandbox):
    sandbox.withhold(shop.person().phone)
    sale = shop.launch()
    worker.work()
    shop.hear()
    shop.wait(hours=52)
    assert restoring.after_restore(timezone.now() - timedelta(hours=52)) == 1
    shop.run()
    assert (len(sandbox.requests), *shop.where(sale)) == (1, "unknown", "")


def test_the_campaign_command_sets_the_holdout_and_the_window_toggles(shop):
    shop.person()
    sale = shop.draft()
    flags = ["--holdout", "10", "--only-on-reply", "--send-on-reply", "--max-retries", "1"]
    call_command("campaign", "set", sale.slug, *flags, stdout=StringIO())
    sale.refresh_from_db()
    assert (sale.holdout_percent, sale.only_on_reply, sale.send_on_reply) == (10, True, True)
    assert sale.max_retries == 1
