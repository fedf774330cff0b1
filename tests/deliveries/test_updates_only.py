import pytest

from campaigns.models import Template
from contacts.models import Contact
from core.refusals import Refusal
from deliveries.housekeeping import corrections, erasure
from deliveries.reports.unreached import unreached
from deliveries.sending import direct, windows
from optouts import ledger
from optouts.ledger import proof
from optouts.models import EntryKind, OptInScope, Source
from tests.factories.users import UserFactory
from tests.fixtures.shop import STAFF
from tests.optouts.stories import ASHA, RAVI, agrees

ORDER = {"1": "{first_name}", "2": "7731"}


@pytest.fixture
def asha(shop):
    agrees(ASHA, scope=OptInScope.UPDATES)
    return shop.person(phone=ASHA, no_consent=True)


def test_they_get_a_utility_campaign_and_no_marketing(shop, asha):
    sale, update = shop.launch(), shop.launch("order_update", params=ORDER)
    shop.run()
    assert (shop.where(sale), shop.where(update)) == (("skipped", "no_consent"), ("delivered", ""))


def test_a_template_that_meta_makes_marketing_no_longer_reaches_them(shop, asha):
    update = shop.launch("order_update", params=ORDER)
    direct.one_off(shop.number, asha, Template.objects.get(name="order_update"), ORDER, STAFF)
    shop.sandbox.manager().change_template("order_update", category="MARKETING")
    shop.run()
    assert not shop.sandbox.requests
    assert shop.where(update)[0] != "delivered"


def test_staff_can_send_them_a_utility_template_but_no_offer_in_their_window(shop, asha):
    sale = shop.launch(only_on_reply=True)
    shop.sandbox.person(ASHA).write("Where is my order?")
    shop.later(minutes=10)
    with pytest.raises(Refusal, match="opt-in"):
        windows.send_now(asha, sale, STAFF)
    direct.one_off(shop.number, asha, Template.objects.get(name="order_update"), ORDER, STAFF)
    shop.run()
    assert [request.template for request in shop.sandbox.taken] == ["order_update"]


def test_they_are_among_the_unreached_of_an_update_but_not_of_an_offer(shop, asha):
    agrees(ASHA)
    shop.sandbox.script(ASHA, fail=131026, times=2)
    sale, update = shop.launch(), shop.launch("order_update", params=ORDER)
    shop.run()
    ledger.record([ledger.LedgerEntry(ASHA, EntryKind.WITHDRAW, Source.STAFF, "marketing")])
    assert [one.deliveries.filter(unreached()).count() for one in (sale, update)] == [0, 1]


def test_a_new_number_takes_their_opt_in_and_does_not_widen_it(shop, asha):
    shop.wait(seconds=5)
    shop.sandbox.person(ASHA).change_number(RAVI)
    shop.later(seconds=5)
    assert ledger.standing(RAVI).updates_only
    assert not ledger.standing(ASHA).takes_updates


def test_a_corrected_phone_takes_their_opt_in_and_does_not_widen_it(shop, asha):
    corrections.correct_phone(asha, RAVI, STAFF, keep_opt_in=True)
    assert ledger.standing(RAVI).updates_only
    assert not ledger.standing(ASHA).takes_updates


def test_erasure_ends_it(shop, asha):
    erasure.erase(ASHA, STAFF)
    assert not ledger.standing(ASHA).updates


def test_staff_record_it_and_narrow_a_full_opt_in_only_on_purpose(shop):
    shop.client.force_login(UserFactory(role="Admin"))
    form = {"origin": "The till", "scope": "updates"}
    page = shop.client.post("/admin/contacts/add/", form | {"phone": RAVI}, follow=True)
    assert "Agreed to updates only" in page.text
    assert proof.of(RAVI).standing.updates_only

    agrees(RAVI)
    url = f"/admin/contacts/{Contact.objects.get().pk}/"
    assert "still get marketing" in shop.client.post(url, form, follow=True).text
    assert ledger.standing(RAVI).opted_in
    shop.client.post(url, form | {"withdraw": "on"})
    assert ledger.standing(RAVI).updates_only
