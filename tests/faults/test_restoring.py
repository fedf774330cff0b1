"""A restore never leads to a second copy, and an admin can release what never went."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from campaigns import checks
from campaigns.models import Number
from deliveries import worker
from deliveries.housekeeping.restoring import after_restore
from deliveries.models import Attempt
from deliveries.runs import actions, releasing
from deliveries.sending import resends
from optouts import ledger
from optouts.models import Scope, Source
from tests.factories.users import UserFactory
from tests.fixtures.shop import STAFF


def restore(shop, **age):
    """The database as it stands is the backup, and this much time has been lost."""
    taken_at = timezone.now()
    shop.wait(**age or {"minutes": 10})
    return after_restore(taken_at)


def release(campaign):
    call_command("campaign", "release", campaign.slug, stdout=(said := StringIO()))
    return said.getvalue()


def behind_our_cap(shop):
    shop.launch()
    return shop.launch()


def in_quiet_hours(shop):
    shop.wait(hours=4)
    return shop.launch()


def behind_the_daily_limit(shop):
    shop.person(tag="others")
    Number.objects.update(messaging_limit=1, sync_due_at=None)
    shop.launch(tag="others")
    shop.run()
    return shop.launch()


def cooling_down(shop):
    shop.sandbox.script(fail=131049, times=1)
    shop.launch(retry=False)
    shop.run()
    return shop.launch()


def paused(shop):
    return actions.pause(shop.launch(), STAFF)


@pytest.mark.parametrize(
    "waiting", [behind_our_cap, in_quiet_hours, behind_the_daily_limit, cooling_down, paused]
)
def test_a_first_send_is_in_doubt_whatever_it_waited_for(shop, sandbox, waiting):
    shop.person()
    sale = waiting(shop)
    shop.run()
    assert shop.delivery(sale).outcome == "queued"
    assert restore(shop) == 1
    actions.resume(sale, STAFF)
    shop.later(days=2)
    assert (shop.delivery(sale).requests, *shop.where(sale)) == (0, "unknown", "")

    assert release(sale).startswith("Released 1.")
    shop.later(hours=12 if waiting is in_quiet_hours else 0)
    assert shop.outcomes(sale) == {"delivered": 1}
    assert sale.attempts.get().kind == "first"


@pytest.mark.parametrize(
    ("options", "hours", "left"),
    [
        ({}, 23, ("retry_scheduled", "")),
        ({}, 25, ("unknown", "")),
        ({"retry": False}, 23, ("withheld", "retry_off")),
        ({"retry": False}, 25, ("unknown", "")),
        ({"send_on_reply": True}, 1, ("unknown", "")),
    ],
)
def test_a_withheld_one_is_in_doubt_once_it_could_have_gone_again(
    shop, sandbox, options, hours, left
):
    sandbox.withhold(shop.person().phone)
    sale = shop.launch(**options)
    shop.run()
    before = shop.delivery(sale)
    restore(shop, hours=hours)
    assert shop.where(sale) == left
    if left[0] == "unknown":
        release(sale)
        after = shop.delivery(sale)
        for field in ("outcome", "reason", "retries", "sent_at", "error_code", "window_used"):
            assert getattr(after, field) == getattr(before, field)


def test_staff_may_have_used_a_window_that_was_open(shop, sandbox):
    asha = shop.person()
    sandbox.withhold(asha.phone)
    shop.launch()
    shop.run()
    sandbox.person(asha.phone).write("Any offers?")
    shop.run()
    assert restore(shop) == 1


def test_the_holdout_and_offers_that_were_over_are_not_in_doubt(shop, sandbox):
    sandbox.withhold(shop.person().phone)
    shop.launch(retry=False)
    shop.run()
    shop.later(days=8)
    paused(shop).deliveries.update(held_out=True)
    assert restore(shop) == 0


def test_campaigns_with_nobody_to_mark_are_held_or_warned_about(shop, sandbox):
    shop.person()
    later = shop.launch(starts_at="2027-01-10T12:00+05:30")
    on_reply, draft = shop.launch(only_on_reply=True), shop.draft()
    restore(shop)
    shop.later(days=2)
    assert not sandbox.requests
    for campaign in (later, on_reply, draft):
        campaign.refresh_from_db()
        assert "restored from a backup" in campaign.pause_reason
    assert (later.state, on_reply.state) == ("paused", "paused")
    assert draft.pause_reason in checks.warnings(draft, timezone.now())
    assert not actions.launch(draft, STAFF).pause_reason


def test_a_release_passes_the_gate_and_leaves_other_unknowns_alone(shop, sandbox):
    silent, resent, leaver, asha = shop.people(4)
    sale = shop.launch()
    sale.deliveries.exclude(contact=silent).update(due_at=timezone.now() + timedelta(hours=1))
    for contact in (silent, resent):
        sandbox.script(to=contact.phone, status=502)
    shop.run()
    resends.ask(shop.delivery(sale, silent), STAFF, accept_risk=True)
    assert restore(shop) == 4
    resends.ask(shop.delivery(sale, resent), STAFF, accept_risk=True)
    shop.run()
    ledger.opt_out(leaver.phone, scope=Scope.ALL, source=Source.STAFF)

    assert release(sale).startswith("Released 2.")
    shop.run()
    assert shop.outcomes(sale) == {"unknown": 2, "skipped": 1, "delivered": 1}
    assert [request.to for request in sandbox.requests] == [silent.phone, resent.phone, asha.phone]
    with pytest.raises(CommandError, match="No delivery"):
        release(sale)


def test_the_workers_finish_a_long_release(shop, monkeypatch):
    shop.people(7)
    sale = shop.launch()
    restore(shop)
    monkeypatch.setattr(releasing, "CHUNK", 2)
    monkeypatch.setattr(actions, "PATIENCE", 0)
    release(sale)
    assert shop.outcomes(sale) == {"queued": 2, "unknown": 5}
    worker.work()
    assert shop.outcomes(sale) == {"accepted": 7}
    assert Attempt.objects.count() == 7


@pytest.mark.parametrize(("role", "outcome"), [("Admin", "queued"), ("Marketer", "unknown")])
def test_only_an_admin_has_the_button(shop, client, role, outcome):
    shop.person()
    sale = shop.launch()
    restore(shop)
    client.force_login(UserFactory(role=role))
    page = client.get(reverse("marketing:campaign", args=[sale.slug])).text
    assert "because of a restore" in page
    assert ("Release them</button>" in page) == (role == "Admin")
    client.post(reverse("marketing:release", args=[sale.slug]))
    assert shop.delivery(sale).outcome == outcome
