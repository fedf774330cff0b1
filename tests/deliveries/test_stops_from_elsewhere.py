"""A STOP counts wherever the provider shows it, and however it spells the number."""

import pytest

from deliveries.housekeeping import upgrading
from deliveries.models import Webhook
from optouts import ledger
from optouts.ledger import aliases
from optouts.models import Source
from tests.whatsapp import bodies

ASHA = "+919000000001"
ORANGE, MTN, SHORT = "+2250707123456", "+2250507123456", "+22507123456"
DIALECTS = [{}, {"provider": "kapso"}, {"provider": "kapso", "kapso_format": "v1"}]


@pytest.fixture(params=DIALECTS, ids=["meta", "kapso", "kapso v1"])
def phone(request, shop, sandbox):
    number = sandbox.add_number(**request.param)
    shop.number = sandbox.connect(number)
    return sandbox.person(ASHA, number)


@pytest.fixture
def post(shop, sandbox):
    def post(**lists):
        value = {"metadata": {"phone_number_id": shop.number.phone_number_id}, **lists}
        sandbox.manager().announce("messages", value)
        shop.run()

    return post


def stopped(*phones):
    return [phone for phone in phones if ledger.standing(phone).scope]


@pytest.mark.parametrize(
    "stop",
    [lambda one: one.write_to_other_app("STOP"), lambda one: one.wrote("STOP", hours_ago=1)],
    ids=["standby", "history"],
)
def test_it_is_urgent_honoured_and_not_answered(shop, sandbox, phone, stop):
    shop.person(phone=ASHA)
    sale = shop.launch()
    stop(phone)
    shop.hear()
    assert Webhook.objects.get().urgent
    shop.run()
    assert (shop.where(sale), sandbox.requests) == (("skipped", "opted_out"), [])


def test_a_start_from_elsewhere_is_no_opt_in(shop, phone):
    phone.write_to_other_app("START")
    phone.wrote("START", hours_ago=1)
    shop.run()
    assert ledger.standing(ASHA).label == "none"


@pytest.mark.parametrize(("start", "label"), [(1, "opted_in"), (3, "opted_out")])
def test_a_history_counts_in_the_order_it_was_written(shop, phone, start, label):
    shop.person(phone=ASHA)
    phone.wrote("START", hours_ago=start)
    shop.run()
    phone.wrote("STOP", hours_ago=2)
    shop.run()
    assert ledger.standing(ASHA).label == label


def test_an_old_stop_does_not_undo_a_start_said_to_us_since(shop, phone):
    phone.write("START")
    shop.run()
    phone.wrote("STOP", hours_ago=2)
    shop.run()
    assert ledger.standing(ASHA).label == "opted_in"


def test_neither_starts_an_automatic_send_and_history_opens_no_window(shop, sandbox, phone):
    asha = shop.person(phone=ASHA)
    sandbox.withhold(ASHA)
    shop.launch(send_on_reply=True)
    shop.run()
    phone.wrote("hello", hours_ago=0)
    shop.run()
    asha.refresh_from_db()
    assert asha.last_wrote_at is None
    phone.write_to_other_app("hello")
    shop.run()
    shop.later(minutes=10)
    assert len(sandbox.requests) == 1


def test_metas_refusal_of_another_apps_message_is_an_opt_out(post):
    post(standby={"statuses": [bodies.status("failed", errors=[{"code": 131050}])]})
    assert ledger.standing(ASHA).meta


@pytest.mark.parametrize("number", ["+2290197123456", ORANGE])
def test_a_stop_from_the_old_eight_digits_blocks_the_ten(shop, sandbox, number):
    shop.person(phone=number)
    shop.person(phone=MTN)
    assert len(sandbox.person(number).wa_id) == 11
    sandbox.person(number).write("STOP")
    shop.run()
    assert stopped(number, MTN) == [number]


def test_two_ivorian_numbers_that_end_alike_are_two_people(shop, sandbox):
    shop.person(phone=ORANGE)
    shop.person(phone=MTN)
    sandbox.person(MTN).write("STOP")
    shop.run()
    assert stopped(ORANGE, MTN) == [MTN]


def test_whatsapps_word_on_whose_eight_digits_they_are_wins(shop, post):
    shop.person(phone=ORANGE)
    shop.person(phone=MTN)
    aliases.link([(SHORT, MTN)])
    post(messages=[bodies.message(**{"from": SHORT[1:]})])
    assert stopped(ORANGE, MTN) == [MTN]


@pytest.mark.parametrize(("sent_to", "blocked"), [(False, [MTN]), (True, [])])
def test_the_only_contact_who_could_have_said_it_is_blocked(shop, post, sent_to, blocked):
    shop.person(phone=MTN, time_zone="Asia/Kolkata")
    if sent_to:
        shop.launch()
        shop.run()
    post(messages=[bodies.message(**{"from": SHORT[1:]})])
    assert stopped(MTN) == blocked


def test_an_upgrade_finds_the_stops_kept_under_eight_digits(db):
    for short in (SHORT, "+22997123456"):
        ledger.opt_out(short, scope="all", source=Source.KEYWORD)
    upgrading.catch_up()
    assert stopped(ORANGE, MTN, "+2290197123456") == [ORANGE, "+2290197123456"]


def test_a_signup_is_an_opt_in_and_lifts_no_opt_out(shop, sandbox):
    sandbox.person(ASHA).sign_up("77")
    shop.run()
    assert ledger.history(ASHA).get().origin == "WhatsApp sign-up link 77"
    assert ledger.standing(ASHA).label == "opted_in"
    sandbox.person(ASHA).stop()
    shop.wait(seconds=5)
    sandbox.person(ASHA).sign_up()
    shop.run()
    assert ledger.standing(ASHA).label == "opted_out"


def test_a_removed_partner_pauses_the_number(shop, sandbox):
    why = {"reason": "PRIMARY_INACTIVITY", "initiated_by": "SYSTEM"}
    news = {"event": "PARTNER_REMOVED", "disconnection_info": why}
    sandbox.manager().announce("account_update", news)
    shop.run()
    shop.number.refresh_from_db()
    assert "disconnected from the Cloud API (primary inactivity)" in shop.number.pause_reason
