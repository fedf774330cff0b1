import pytest
from django.urls import reverse

from campaigns import options
from campaigns.models import Number
from campaigns.numbers import connections
from contacts.models import Contact
from core.refusals import Refusal
from deliveries.housekeeping import corrections
from deliveries.runs import actions
from optouts import ledger
from optouts.ledger import proof
from optouts.models import Source
from tests.fixtures.guard import hidden_inputs
from tests.fixtures.shop import STAFF

WRONG, RIGHT = "+919000000001", "+919000000002"


def waiting_campaign(shop):
    """Its audience is enrolled, and waits for the night to end."""
    shop.wait(hours=4)
    campaign = shop.launch()
    shop.run()
    assert shop.outcomes(campaign) == {"queued": 1}
    return campaign


def test_what_waits_goes_to_the_corrected_phone_with_the_same_proof(shop):
    asha = shop.person(phone=WRONG)
    campaign = waiting_campaign(shop)
    corrections.correct_phone(asha, RIGHT, STAFF, keep_opt_in=True)
    shop.later(hours=12)
    assert shop.outcomes(campaign) == {"delivered": 1}
    assert [len(shop.sandbox.person(phone).requests) for phone in (WRONG, RIGHT)] == [0, 1]
    assert proof.of(RIGHT).agreed.wording == "Send me offers"
    assert not ledger.standing(WRONG).opted_in


def test_an_opt_in_stays_behind_unless_staff_say_that_it_follows(shop):
    asha = shop.person(phone=WRONG)
    campaign = waiting_campaign(shop)
    corrections.correct_phone(asha, RIGHT, STAFF, keep_opt_in=False)
    shop.later(hours=12)
    assert shop.where(campaign) == ("skipped", "no_consent")


@pytest.mark.parametrize("stopped", [WRONG, RIGHT])
def test_an_opt_out_at_either_phone_holds(shop, stopped):
    asha = shop.person(phone=WRONG)
    campaign = waiting_campaign(shop)
    ledger.opt_out(stopped, scope="all", source=Source.KEYWORD)
    corrections.correct_phone(asha, RIGHT, STAFF, keep_opt_in=True)
    shop.later(hours=12)
    assert shop.where(campaign) == ("skipped", "opted_out")
    assert ledger.standing(stopped).scope == ledger.standing(RIGHT).scope == "all"


def test_another_contacts_phone_is_refused(shop):
    shop.person(phone=RIGHT)
    with pytest.raises(Refusal, match="already a contact"):
        corrections.correct_phone(shop.person(phone=WRONG), RIGHT, STAFF, keep_opt_in=True)


def test_an_open_contact_records_no_opt_in_for_a_phone_that_it_did_not_show(shop, admin_client):
    asha = shop.person(phone=WRONG)
    url = reverse("admin:contacts_contact_change", args=[asha.pk], query={"edit": 1})
    typed = {**hidden_inputs(admin_client.get(url)), "origin": "the till"}
    admin_client.post(reverse("corrections:phone", args=[asha.pk]), {"phone": RIGHT})
    assert f"is now {RIGHT}" in admin_client.post(url, typed).text
    assert not ledger.standing(RIGHT).opted_in


def test_deleting_a_contact_does_not_block_the_number(shop, admin_client):
    admin_client.post(reverse("corrections:delete", args=[shop.person(phone=RIGHT).pk]))
    assert not Contact.everyone.exists()
    shop.person(phone=RIGHT)
    campaign = shop.launch()
    shop.run()
    assert shop.outcomes(campaign) == {"delivered": 1}
    with pytest.raises(Refusal, match="have been messaged"):
        corrections.delete(Contact.objects.get(), STAFF)


def test_a_deleted_contact_is_sent_nothing_and_the_totals_hold(shop):
    asha = shop.person(phone=WRONG)
    campaign = waiting_campaign(shop)
    corrections.delete(asha, STAFF)
    shop.later(hours=12)
    assert shop.outcomes(campaign) == {"skipped": 1}
    assert not Contact.objects.exists()
    assert ledger.standing(WRONG).scope is None


def test_a_retired_number_sends_nothing_until_it_is_connected_again(shop):
    shop.person()
    campaign = waiting_campaign(shop)
    connections.retire(shop.number, STAFF)
    with pytest.raises(Refusal, match="retired"):
        connections.resume(shop.number, STAFF)
    shop.later(hours=12)
    assert shop.outcomes(campaign) == {"queued": 1}

    ids = {name: getattr(shop.number, name) for name in ("phone_number_id", "account_id")}
    connections.connect(STAFF, **ids)
    shop.later(minutes=5)
    assert shop.outcomes(campaign) == {"delivered": 1}


def test_a_stop_that_reaches_a_retired_number_is_honoured(shop):
    shop.person(phone=RIGHT)
    connections.retire(shop.number, STAFF)
    shop.sandbox.person(RIGHT).write("STOP")
    shop.run()
    assert ledger.standing(RIGHT).scope == "all"
    assert not shop.sandbox.person(RIGHT).requests


def test_a_retired_number_is_not_offered(shop, admin_client):
    draft = shop.draft(tag=shop.person().tags.get().name)
    admin_client.post(reverse("admin:campaigns_number_retire", args=[shop.number.pk]))
    assert Number.objects.get().retired_at
    with pytest.raises(Refusal, match="No WhatsApp number"):
        options.find_number(None)
    with pytest.raises(Refusal, match="is retired"):
        actions.launch(draft, STAFF)
