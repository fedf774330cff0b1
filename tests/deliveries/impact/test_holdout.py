from decimal import Decimal

import pytest
from django.template.loader import render_to_string

from campaigns.models import Campaign
from deliveries.impact import conversions
from deliveries.impact.holdout import Arm, Comparison, compare
from deliveries.rules.holdout import in_holdout
from deliveries.runs import actions


def comparison(holdout, others):
    return Comparison(Arm(*holdout, Decimal(0)), Arm(*others, Decimal(0)))


def test_the_groups_are_those_of_the_draw_whoever_was_reached(shop):
    people = shop.people(15) + shop.people(15, no_consent=True)
    campaign = shop.draft(holdout_percent=50)
    Campaign.objects.update(holdout_seed=1)
    held = [person for person in people if in_holdout(1, person.pk, 50)]
    others = [person for person in people if person not in held]
    shop.sandbox.withhold(others[0].phone)
    campaign = actions.launch(campaign, "tests")
    shop.run()
    for key, person in enumerate([held[0], others[0], others[1], others[1]]):
        conversions.record(person.phone, key=str(key), amount=Decimal(10))

    assert compare(campaign) == Comparison(Arm(len(held), 1, 10), Arm(len(others), 2, 30))


def test_a_campaign_with_no_holdout_has_no_comparison(shop):
    shop.person()

    assert compare(shop.launch()) is None


@pytest.mark.parametrize(
    ("holdout", "others", "words"),
    [
        ((1000, 10), (9000, 270), "About 180 more converted"),
        ((50, 0), (950, 20), "won as many as 31 people, or lost as many as 48"),
        ((1000, 60), (9000, 90), "The holdout did better"),
        ((1000, 0), (9000, 0), "No conversions have been reported"),
    ],
)
def test_the_page_claims_a_difference_only_beyond_chance(holdout, others, words):
    context = {"comparison": comparison(holdout, others)}

    assert words in render_to_string("deliveries/impact/holdout.html", context)


def test_the_interval_is_the_one_worked_out_from_wilson_s_bounds():
    # 56 of 70 against 48 of 80 differ by 0.2, within 0.052 to 0.334.
    assert comparison((80, 48), (70, 56)).extra == {"low": 4, "mid": 14, "high": 23}
