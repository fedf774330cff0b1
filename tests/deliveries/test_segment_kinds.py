"""Segments that ask what happened in a campaign and what people bought."""

from datetime import timedelta
from decimal import Decimal
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from campaigns.models import Campaign
from contacts.models import Contact
from contacts.models.conditions import Condition, Group
from deliveries.housekeeping import erasure
from deliveries.impact import conversions
from deliveries.inbox import merging
from deliveries.models import Move
from deliveries.reports.cohorts import Cohort
from deliveries.reports.segment_kinds import OUTCOMES
from tests.factories.campaigns import CampaignFactory
from tests.factories.contacts import SegmentFactory, named
from tests.factories.deliveries import DeliveryFactory

pytestmark = pytest.mark.django_db


def members(*where):
    people = SegmentFactory(where=where).contacts(timezone.now())
    return "".join(sorted(person.name for person in people))


def in_campaign(campaign, outcome):
    return Condition("campaign", outcome, str(campaign.pk))


@pytest.fixture
def sale():
    sale, now = CampaignFactory(), timezone.now()
    stories = {
        "a": {"outcome": "delivered"},
        "b": {"outcome": "delivered", "read_at": now, "clicked_at": now},
        "c": {"outcome": "delivered", "read_at": now, "converted_at": now},
        "d": {"outcome": "withheld", "reason": "retries_used"},
        "e": {"outcome": "retry_scheduled"},
        "f": {"outcome": "withheld", "reason": "retries_used", "contact__no_consent": True},
    }
    for name, story in stories.items():
        DeliveryFactory(campaign=sale, contact__name=name, **story)
    DeliveryFactory(contact__name="g", outcome="delivered")
    return sale


def test_each_outcome_picks_the_people_that_the_results_list(sale):
    found = {outcome: members(in_campaign(sale, outcome)) for outcome in OUTCOMES}

    assert found == {
        **{"delivered": "abc", "read": "bc", "clicked": "b", "converted": "c", "unreached": "d"},
        **{"not_read": "a", "not_clicked": "ac", "not_converted": "ab"},
    }
    for outcome, show in [("not_read", "unread"), ("unreached", "unreached")]:
        assert Cohort(show, sale).deliveries().get().contact.name == found[outcome]


def test_someone_with_several_deliveries_counts_once_and_by_the_best_of_them(sale):
    for event, name in enumerate("abd", 1):
        person = Contact.objects.get(name=name)
        DeliveryFactory(campaign=sale, contact=person, outcome="delivered", event_id=event)

    found = [members(in_campaign(sale, one)) for one in ("delivered", "not_read", "unreached")]

    assert found == ["abcd", "ad", ""]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by its statistics.")
def test_each_person_is_looked_up_by_their_own_deliveries(sale):
    for outcome in OUTCOMES:
        plan = SegmentFactory(where=[in_campaign(sale, outcome)]).contacts(timezone.now()).explain()
        assert all("contact_id=?" in line for line in plan.splitlines() if " delivery_" in line)
        assert "delivery_once" in plan


def test_the_deepest_segment_allowed_can_be_left_out_of_a_campaign(sale):
    segment = SegmentFactory(where=[in_campaign(sale, "unreached")])
    for _ in range(4):
        either = [Condition("window", "open"), named("segment", "none", segment)]
        segment = SegmentFactory(where=[Condition("bought", "never"), Group(either, "any")])
    draft = Campaign(everyone=True)
    draft.exclude_segments = [segment]

    assert draft.audience(timezone.now()).count() == 6


def buy(contact, key, amount, days_ago=0):
    at = timezone.now() - timedelta(days=days_ago)
    campaign = contact.deliveries.first().campaign
    conversions.record(contact.phone, key=key, amount=Decimal(amount), campaign=campaign, at=at)


def test_purchases_add_up_once_each_in_any_order(sale):
    a, b = Contact.objects.filter(name__in="ab").order_by("name")
    for key, amount, days_ago in [("1", "0.1", 2), ("2", "0.2", 50), ("1", "0.1", 0)]:
        buy(a, key, amount, days_ago)
    buy(b, "3", "900", 40)

    assert members(Condition("purchases", "exactly", value="2")) == "a"
    assert members(Condition("purchases", "at_most", value="1")) == "bcdefg"
    assert members(Condition("spent", "exactly", value="0.3")) == "a"
    assert members(Condition("spent", "at_least", value="900")) == "b"
    assert members(Condition("bought", "within", days=1)) == ""
    assert members(Condition("bought", "ever"), Condition("bought", "not_within", days=30)) == "b"


def test_purchases_follow_a_merge_and_go_with_an_erasure(sale):
    a, b = Contact.objects.filter(name__in="ab").order_by("name")
    buy(a, "1", "10", 5)
    buy(b, "2", "20")
    a, b = Contact.objects.filter(name__in="ab").order_by("name")
    Move.objects.create(old=a.phone, new=b.phone, at=timezone.now(), done=True, merged=b)
    merging.move(a, b.phone, b)
    buyers = Contact.everyone.exclude(purchases=0, spent=0, last_purchase_at=None)
    totals = buyers.values_list("pk", "purchases", "spent", "last_purchase_at")
    assert totals.get() == (a.pk, 2, 30, b.last_purchase_at)

    buyers.update(purchases=0, spent=0, last_purchase_at=None)
    import_module("deliveries.migrations.0011_purchases_of_contacts").sum_up(apps, None)
    assert totals.get() == (a.pk, 2, 30, b.last_purchase_at)

    erasure.erase(b.phone, "tests")
    assert not buyers.exists()
