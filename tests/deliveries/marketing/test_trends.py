from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pytest
from django.utils import timezone

from deliveries.models import Attempt
from deliveries.reports.activity import activity, retries_due
from deliveries.reports.periods import Days
from deliveries.reports.saturation import saturation
from deliveries.reports.templates import template_rates
from tests.factories.deliveries import AttemptFactory, DeliveryFactory
from tests.factories.users import UserFactory

WEEK = Days(date(2027, 1, 4), date(2027, 1, 10))


def attempts(delivery, *, days_ago, sent, withheld, **fields):
    at = timezone.now() - timedelta(days=days_ago)
    states = Counter(withheld=withheld, delivered=sent - withheld).elements()
    Attempt.objects.bulk_create(
        AttemptFactory.build(delivery=delivery, started_at=at, state=state, **fields)
        for state in states
    )


def test_a_person_counts_on_the_day_that_their_message_was_last_sent(shop, sale):
    unread = sale.deliveries.filter(outcome="delivered", read_at=None, recovered_by="").first()
    shop.sandbox.person(unread.contact.phone).read()  # A day after it was sent.
    shop.run()

    by_day = {one.rate.label: [s.count for s in one.steps][4:] for one in activity(WEEK).series}

    assert by_day["Reached"] == [4, 2, 0]
    assert by_day["Read"] == [sale.deliveries.exclude(read_at=None).count(), 0, 0]
    assert by_day["Ever withheld"] == [0, 3, 0]
    assert by_day["Opted out"] == [1, 0, 0]


def test_days_begin_at_the_workspaces_midnight(db):
    midnight = datetime(2027, 1, 3, 18, 30, tzinfo=UTC)
    for at in (midnight - timedelta(microseconds=1), midnight, midnight + timedelta(days=7)):
        DeliveryFactory(outcome="delivered", sent_at=at)

    reached = activity(WEEK).series[0]

    assert (reached.before.count, reached.steps[0].count, reached.rate.figure.count) == (1, 1, 1)


def test_retries_are_listed_by_day_and_overdue_ones_are_not_lost(sale):
    [coming] = retries_due(date(2027, 1, 9))
    [overdue] = retries_due(date(2027, 1, 13))

    assert (coming.cohort.days.first, coming.count) == (date(2027, 1, 11), 1)
    assert (overdue.cohort.days.last, overdue.count) == (date(2027, 1, 12), 1)


def test_home_gives_a_new_workspace_its_first_steps(marketer):
    text = marketer.text("/admin/")

    assert "Connect a WhatsApp number Ask your admin" in text
    assert "Import contacts who opted in To do" in text
    assert "No campaigns yet" in marketer.text("/admin/results/")
    assert "Launch a campaign" in marketer.text("/admin/saturation/")
    assert "Choose a longer period" in marketer.text("/admin/template-results/?days=x")


def test_home_leads_support_to_their_work_and_shows_no_figures_without_a_role(db, client):
    client.force_login(UserFactory(role="Support"))
    assert client.get("/admin/", follow=True).resolver_match.view_name == "support:replies"

    client.force_login(UserFactory())
    assert "ask an admin to add you" in client.get("/admin/").text


def test_saturation_counts_first_marketing_attempts_that_meta_took(db, clock):
    delivery = DeliveryFactory()
    attempts(delivery, days_ago=0, sent=4, withheld=1)
    attempts(delivery, days_ago=0, sent=3, withheld=3, kind="retry")
    attempts(delivery, days_ago=0, sent=3, withheld=0, marketing=False)
    AttemptFactory(delivery=delivery, state="throttled")

    found = saturation(timezone.localdate())

    assert found.overall.latest.rate == 0.25
    assert [trend.label for trend in found.tables["Country"]] == ["India"]


@pytest.mark.parametrize(
    ("sent", "withheld", "rising"),
    [(100, 25, True), (100, 9, False), (10, 8, False), (100, 0, False)],
    ids=["a clear rise", "within chance", "too few to judge", "a fall"],
)
def test_only_a_clear_rise_is_flagged(marketer, sent, withheld, rising):
    delivery = DeliveryFactory()
    attempts(delivery, days_ago=10, sent=100, withheld=5, tier="inactive")
    attempts(delivery, days_ago=0, sent=sent, withheld=withheld, tier="inactive")

    assert ("Inactive people Rising" in marketer.text("/admin/saturation/")) == rising
    assert ("WhatsApp is holding back more" in marketer.text("/admin/")) == rising


def test_a_templates_rates_add_up_its_campaigns(shop, sale):
    shop.people(2, tag="others")
    shop.launch(tag="others")
    shop.run()

    [row] = template_rates(WEEK)

    assert (row.name, row.delivered.count) == ("hello", 8)
    assert (row.opted_out.rate, row.withheld.rate) == (1 / 8, 3 / 11)
    assert template_rates(WEEK.before) == []
