from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from campaigns.messages import catalogue
from campaigns.models import Template
from campaigns.numbers import syncing
from contacts.models import Contact, Tag
from contacts.models.conditions import Condition
from deliveries.models import Delivery
from deliveries.reports import caching
from deliveries.reports.launch_check import launch_check
from deliveries.reports.rises import opt_out_rate
from tests.factories.contacts import ContactFactory, SegmentFactory
from tests.factories.deliveries import DeliveryFactory
from whatsapp.events import TemplateChange


def test_the_policy_leaves_the_inactive_out_of_marketing_once_it_is_asked_to(shop):
    silent, reader = shop.people(2, marketing_delivered=3)
    Contact.objects.filter(pk=reader.pk).update(last_engaged_at=timezone.now())
    draft = shop.draft(slug="draft")
    before = launch_check(draft, timezone.now())
    assert (before.left_out, before.inactive.total) == (0, 1)

    shop.policy(exclude_inactive=True)
    after = launch_check(draft, timezone.now())
    campaign = shop.launch()
    shop.run()

    assert (after.preview.skipped, after.inactive.total) == ({"inactive": 1}, 0)
    assert shop.where(campaign, silent) == ("skipped", "inactive")
    assert shop.where(campaign, reader) == ("delivered", "")


def test_turning_the_rule_on_drops_an_inactive_persons_retry(shop):
    shop.sandbox.withhold(shop.person(marketing_delivered=3).phone, times=1)
    campaign = shop.launch()
    shop.run()

    shop.policy(exclude_inactive=True)
    shop.later(hours=25)

    assert shop.where(campaign) == ("withheld", "inactive")


def test_saturation_can_be_narrowed_to_people_who_were_never_an_audience(marketer, sale):
    tag = Tag.objects.create(name="vip")
    tag.contacts.add(*Contact.objects.filter(deliveries__recovered_by="retry_1"))
    tag.contacts.add(Contact.objects.get(last_read_at__isnull=False))
    url = f"/admin/saturation/?members=tag:{tag.pk}"

    assert "People tagged vip 2 of 3 withheld" in marketer.text(url)
    figures = marketer.figures(url)
    assert {url: len(marketer.rows(url)) for url in figures} == figures

    segment = SegmentFactory(name="Indians", where=[Condition("country", "any", values=["IN"])])
    assert "People in Indians 3 of 9" in marketer.text(
        f"/admin/saturation/?members=segment:{segment.pk}"
    )


@pytest.mark.parametrize("key", ["tag:999", "tag:", "tag:x", "user:1", f"tag:{10**30}", "\0"])
def test_an_unknown_tag_or_segment_is_not_found(marketer, key):
    assert marketer.get("/admin/saturation/", {"members": key}).status_code == 404


def reach(count, *, days_ago, left, left_days_ago=None):
    now, campaign = timezone.now(), DeliveryFactory().campaign
    at = now - timedelta(days=days_ago)
    left_at = at if left_days_ago is None else now - timedelta(days=left_days_ago)
    Delivery.objects.bulk_create(
        Delivery(
            campaign=campaign,
            contact=contact,
            outcome="delivered",
            sent_at=at,
            opted_out_at=left_at if n < left else None,
        )
        for n, contact in enumerate(Contact.objects.bulk_create(ContactFactory.build_batch(count)))
    )


@pytest.mark.parametrize(("left", "rising"), [(6, True), (2, False), (0, False)])
def test_home_flags_a_rise_in_opt_outs_only_when_the_counts_support_it(marketer, left, rising):
    reach(300, days_ago=10, left=0)
    reach(40, days_ago=0, left=left)

    assert ("More people are opting out. 15% of" in marketer.text("/admin/")) == rising


def test_a_large_workspaces_rises_are_counted_in_the_background(marketer, monkeypatch):
    monkeypatch.setattr(caching, "MANY_ROWS", 1)
    reach(300, days_ago=10, left=0)
    reach(40, days_ago=0, left=6)

    first = marketer.get("/admin/").text

    assert "Needs attention" not in first
    assert 'hx-get="/admin/attention/"' in first
    assert "More people are opting out" in marketer.text("/admin/attention/")
    assert "More people are opting out" in marketer.text("/admin/")


def test_late_opt_outs_count_against_the_week_of_their_message(db, clock):
    reach(100, days_ago=8, left=10, left_days_ago=1)
    reach(40, days_ago=0, left=0)

    rate = opt_out_rate(timezone.localdate())

    assert (rate.earlier.rate, rate.latest.rate, rate.is_rising) == (0.1, 0, False)


def test_home_flags_a_rating_that_fell_until_it_rises_again(marketer, shop):
    number, template = shop.number, Template.objects.filter(name="hello").first()
    info, listing = syncing.read(number)
    steps = [("YELLOW", "medium"), ("RED", "low"), ("RED", "low"), ("YELLOW", ""), ("GREEN", "")]
    for quality, word in steps:
        syncing.record(number, replace(info, quality=quality), listing, timezone.now(), trust=True)
        text = marketer.text("/admin/")
        assert (f"rating of {number} fell to {word}" in text) == bool(word)

    for quality, word in steps:
        catalogue.apply_change(
            TemplateChange(
                account_id=template.account_id,
                template_id=template.meta_id,
                name=template.name,
                language=template.language,
                quality=quality,
            )
        )
        assert (f"rating of {template} fell to {word}" in marketer.text("/admin/")) == bool(word)
