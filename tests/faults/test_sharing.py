"""A small campaign never waits for a large one to finish."""

from collections import Counter

import pytest
from django.utils import timezone

from campaigns import states
from deliveries.models import Attempt, Pace, Run
from deliveries.runs import enrolment, winding_up
from deliveries.sending import claim
from tests.fixtures.shop import STAFF

NOTICE = {"template": "order_update", "params": {"1": "Asha", "2": "4412"}}
SOON = "2027-01-10T12:00+05:30"


class Threads:
    """Has room for so many sends at each claim, and makes none."""

    def __init__(self, room):
        self.room, self.claimed = room, []

    def warm_up(self):
        pass

    def submit(self, jobs):
        self.claimed += [(job.body["template"]["name"], job.body["to"]) for job in jobs]


def claims(count, room):
    Run.objects.exclude(enrolled_at=None).update(proven_at=timezone.now())
    threads = Threads(room)
    for _ in range(count):
        Pace.objects.update(next_slot_at=None)
        claim.claim(threads)
        Attempt.objects.update(state="accepted")  # Or a slow run would look like a hang.
    return threads.claimed


def test_a_notice_goes_during_a_sale_to_the_same_people_and_no_slot_is_wasted(shop):
    shop.people(40)
    for contact in shop.people(3, tag="waiting"):
        contact.tags.add(shop.draft().tag)
    shop.launch(offer_ends_at=SOON)
    shop.launch(tag="waiting", **NOTICE)
    assert Counter(name for name, _ in claims(2, room=10)) == {"hello": 17, "order_update": 3}


@pytest.mark.parametrize("room", [1, 2, 4])
def test_campaigns_share_equally_however_few_the_slots(shop, room):
    shop.people(10)
    campaigns = [shop.launch(**NOTICE) for _ in range(3)]
    claims(6, room)
    assert [campaign.attempts.count() for campaign in campaigns] == [2 * room] * 3


@pytest.mark.parametrize("cap", [{}, {"cap_hours": 0, "cap_per_week": 0}], ids=["cap", "no cap"])
def test_for_one_person_the_offer_that_ends_first_still_goes_first(shop, cap):
    shop.policy(**cap)
    shop.people(20)
    both, other = shop.people(2, tag="few")
    both.tags.add(shop.draft().tag)
    later = shop.launch("weekend_sale", tag="few", params={"1": "Asha", "2": "Pune"})
    shop.launch(offer_ends_at=SOON)
    early = claims(4, room=2)
    assert ("weekend_sale", other.phone) in early
    if cap:
        assert [name for name, to in early if to == both.phone] == ["hello", "weekend_sale"]
    else:
        assert shop.where(later, both) == ("queued", "frequency_cap")
        assert ("hello", both.phone) in claims(10, room=2)


def test_a_small_audience_is_enrolled_beside_a_large_one_and_does_not_overtake_it(
    shop, monkeypatch
):
    monkeypatch.setattr(enrolment, "TURN", 0)
    # By id, since PostgreSQL's carry on from earlier tests.
    monkeypatch.setattr(enrolment, "IDS_A_CHUNK", shop.people(6)[1].pk)
    last = shop.person(tag="few")
    large = shop.draft(offer_ends_at=SOON)
    last.tags.add(large.tag)
    small = shop.draft(tag="few")
    for campaign in (large, small):
        states.launch(campaign, STAFF)
    while not large.deliveries.exists():
        enrolment.enrol_next(timezone.now())
    assert len(set(Run.objects.values_list("last_enrolled_id", flat=True))) == 1
    assert Run.objects.count() == 2

    while enrolment.enrol_chunk(small, timezone.now()):
        pass
    assert not claims(1, room=5)
    assert shop.where(small) == ("queued", "frequency_cap")


def test_campaigns_are_wound_up_side_by_side(shop, monkeypatch):
    monkeypatch.setattr(winding_up, "CHUNK", 2)
    shop.people(6)
    campaigns = [states.cancel(shop.launch(), STAFF) for _ in range(2)]
    winding_up.wind_up_next(timezone.now())
    assert [shop.outcomes(one) for one in campaigns] == [{"queued": 4, "skipped": 2}] * 2
