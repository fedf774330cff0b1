from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from core.refusals import Refusal
from deliveries.impact.conversions import record
from deliveries.models import Conversion
from deliveries.runs import actions
from tests.factories.deliveries import DeliveryFactory


def test_a_person_who_converted_gets_no_retry(shop):
    person = shop.person()
    shop.sandbox.withhold(person.phone)
    campaign = shop.launch()
    shop.run()

    record(person.phone, key="order-1", campaign=campaign)

    assert shop.where(campaign) == ("withheld", "converted")
    actions.change(campaign, "tests", retry=False)
    actions.change(campaign, "tests", retry=True)
    shop.later(hours=25)
    assert len(shop.sandbox.requests) == 1


def test_a_conversion_that_overtakes_the_131049_still_stops_the_retry(shop):
    person = shop.person()
    shop.sandbox.script(to=person.phone, statuses=[])
    campaign = shop.launch()
    shop.run()

    record(person.phone, key="order-1")
    shop.sandbox.person(person.phone).report("failed", 131049)
    shop.run()

    assert shop.where(campaign) == ("withheld", "converted")


def test_a_repeat_gives_back_the_first_conversion(db):
    delivery = DeliveryFactory()
    sale = {"key": "order-1", "amount": Decimal("19.90"), "campaign": delivery.campaign}

    first, again = (record(delivery.contact.phone, **sale) for _ in range(2))

    assert (first, again) == ((Conversion.objects.get(), True), (Conversion.objects.get(), False))


@pytest.mark.parametrize("differs", ["amount", "address", "campaign"])
def test_a_key_cannot_name_two_different_conversions(db, differs):
    ours, other = DeliveryFactory(), DeliveryFactory()
    sale = {"address": ours.contact.phone, "amount": Decimal(5), "campaign": ours.campaign}
    another = {"address": other.contact.phone, "amount": Decimal(6), "campaign": other.campaign}
    record(key="order-1", **sale)

    with pytest.raises(Refusal, match="already names"):
        record(key="order-1", **sale | {differs: another[differs]})


@pytest.mark.parametrize("people", [1, 6])
def test_repeats_at_the_same_moment_make_one_conversion(transactional_db, people):
    first = DeliveryFactory()
    deliveries = [first, *DeliveryFactory.create_batch(people - 1, campaign=first.campaign)]
    together = Barrier(6)

    def report(delivery):
        together.wait()
        try:
            return record(delivery.contact.phone, key="order-1", campaign=first.campaign)[1]
        except Refusal:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        created = list(pool.map(report, deliveries * (6 // people)))

    assert created.count(True) == Conversion.objects.count() == 1
    assert first.campaign.deliveries.exclude(converted_at=None).count() == 1


def test_with_no_campaign_named_it_goes_to_the_newest_offer_that_was_on(shop):
    person = shop.person()
    long = shop.launch()
    shop.wait(days=1)
    before_short = timezone.now()
    short = shop.launch(offer_ends_at=timezone.now() + timedelta(days=1))

    assert record(person.phone, key="1")[0].campaign == short
    assert record(person.phone, key="2", at=before_short)[0].campaign == long
    shop.wait(days=2)
    assert record(person.phone, key="3")[0].campaign == long
    shop.wait(days=7)
    with pytest.raises(Refusal, match="Name the campaign"):
        record(person.phone, key="4")
    assert record(person.phone, key="1")[0].campaign == short


def test_a_campaign_gets_no_credit_for_a_stranger_or_for_an_earlier_sale(shop):
    person = shop.person()
    campaign = shop.launch()

    with pytest.raises(Refusal, match="not been enrolled"):
        record("+919000099999", key="1", campaign=campaign)
    with pytest.raises(Refusal, match="dated before"):
        record(person.phone, key="1", campaign=campaign, at=timezone.now() - timedelta(hours=1))
