from decimal import Decimal

from django.utils import timezone

from campaigns.models import Price
from deliveries.impact import clicks, conversions
from deliveries.impact.rounds import by_round, count_reached, reached_in
from deliveries.models import Attempt, Delivery
from deliveries.runs.attempt_counts import count_attempts
from deliveries.sending import resends


def rounds_of(campaign):
    return by_round(campaign, count_attempts(campaign), count_reached(campaign))


def table(campaign, *figures):
    return {r.name: tuple(getattr(r, f) for f in figures) for r in rounds_of(campaign).rounds}


def test_each_person_counts_in_the_round_that_reached_them(shop):
    shop.wait(hours=1)  # Daytime in India and in Washington.
    at_once, second, third, writer, never, resent = shop.people(6)
    american = shop.person(phone="+12025550123")
    shop.sandbox.withhold(second.phone, writer.phone)
    shop.sandbox.withhold(third.phone, times=2)
    shop.sandbox.withhold(never.phone, times=None)
    shop.sandbox.script(to=resent.phone, fail=131026, times=1)
    Price.objects.create(country="", amount="0.25")
    campaign = shop.launch(send_on_reply=True)
    shop.run()
    resends.ask(shop.delivery(campaign, resent), "tests")
    for person in (writer, american):
        shop.sandbox.person(person.phone).write("Do you have it in blue?")
    shop.run()
    shop.later(minutes=6)
    shop.later(hours=24)
    shop.later(hours=49)
    for person in (at_once, second):
        shop.sandbox.person(person.phone).read()
    shop.sandbox.person(third.phone).write("STOP")
    shop.run()
    clicks.record(shop.delivery(campaign, second), timezone.now())
    for key, (person, amount) in enumerate([(second, 10), (second, 5), (at_once, 2), (never, 7)]):
        conversions.record(person.phone, key=str(key), amount=Decimal(amount))

    figures = ("sent", "delivered", "read", "clicked", "converted", "opted_out", "amount", "cost")
    assert table(campaign, *figures) == {
        "first": (6, 1, 1, 0, 1, 0, 2, 0.25),
        "retry_1": (3, 1, 1, 1, 1, 0, 15, 0.25),
        "retry_2": (2, 1, 0, 0, 0, 1, 0, 0.25),
        "window": (2, 2, 0, 0, 0, 0, 0, 0.5),
        "resend": (1, 1, 0, 0, 0, 0, 0, 0.25),
    }
    found = rounds_of(campaign)
    assert (found.converted_unreached, found.amount_unreached) == (1, 7)
    for row in found.rounds:
        assert Delivery.objects.filter(reached_in(campaign, row.name)).count() == row.delivered


def test_a_cost_is_unknown_until_every_billed_country_has_a_price(shop):
    shop.person()
    shop.person(phone="+5541980000001")
    campaign = shop.launch()
    shop.run()
    assert table(campaign, "delivered", "cost") == {"first": (2, None)}

    Price.objects.create(country="IN", amount="0.01")
    assert table(campaign, "cost") == {"first": (None,)}

    Price.objects.create(country="BR", amount="0.06")
    assert table(campaign, "cost") == {"first": (Decimal("0.07"),)}


def test_what_was_free_withheld_or_throttled_costs_nothing(shop):
    free, withheld = shop.people(2)
    shop.sandbox.withhold(withheld.phone)
    shop.sandbox.script(to=free.phone, error=131056, times=1)
    campaign = shop.launch()
    shop.run()
    shop.later(minutes=5)
    Attempt.objects.filter(contact=free).update(free=True)

    assert table(campaign, "sent", "delivered", "cost") == {"first": (2, 1, 0)}
