"""The campaign's pages say only what is so."""

from datetime import timedelta

from django.utils import timezone

from deliveries.reports import summary, wording
from deliveries.runs import actions
from tests.factories.campaigns import TestRecipientFactory
from tests.fixtures.shop import STAFF

PAGE = "/admin/results/sale/"
GREETING = {"template": "weekend_sale", "params": {"1": "{first_name}", "2": "20%"}}


def test_the_check_says_when_nobody_would_be_sent_to(marketer, shop):
    shop.people(2)
    shop.wait(hours=4)
    shop.draft(slug="sale", offer_ends_at=timezone.now() + timedelta(hours=9))

    text = marketer.text(PAGE)

    assert "Nobody would be sent this." in text
    assert "Quiet hours where they are They would have to wait too long for this offer. 2" in text


def test_a_scheduled_campaign_shows_its_message_audience_and_start(marketer, shop):
    shop.person(name="")
    shop.person(name="Asha Shah")
    sale = shop.launch(slug="sale", starts_at=timezone.now() + timedelta(days=1), **GREETING)

    text = marketer.text(PAGE)
    assert "Hi Asha," in text
    assert "It starts Saturday 18:00 IST. The audience has 2 people now." in text

    actions.pause(sale, STAFF)
    text = marketer.text(PAGE)
    assert "Paused before its start" in text
    assert "Getting ready" not in text


def test_a_retry_that_would_not_fit_is_not_said_to_have_met_the_offers_end(marketer, shop):
    shop.sandbox.withhold(shop.person().phone, times=1)
    sale = shop.launch(slug="sale", offer_ends_at=timezone.now() + timedelta(hours=20))
    shop.run()
    people = "/admin/people/?show=withheld&campaign=sale&reason=offer_ended"

    for text in (marketer.text(PAGE), marketer.text(people), wording.report(summary.report(sale))):
        assert "The next retry would not fit" in text
        assert "The offer ended first" not in text
    shop.later(hours=21)
    assert "The offer ended first" in marketer.text(PAGE)


def test_the_retry_switch_describes_its_retries_and_is_dead_once_the_offer_ends(marketer, shop):
    shop.person()
    shop.launch(slug="sale", max_retries=1)
    shop.run()
    assert "Once, a day after it is withheld." in marketer.text(PAGE)
    assert 'name="retry" value="off">' in marketer.get(PAGE).text

    shop.later(days=8)

    assert 'name="retry" value="off" disabled>' in marketer.get(PAGE).text
    assert 'name="send_on_reply" value="on" disabled>' in marketer.get(PAGE).text
    assert 'name="retry"' not in marketer.get("/admin/results/", follow=True).text


def test_sent_is_one_figure_although_an_attempt_can_end_as_skipped(marketer, shop):
    shop.sandbox.script(to=shop.people(3)[0].phone, fail=131050)
    shop.launch(slug="sale")
    shop.run()

    text = marketer.text(PAGE)

    assert text.count("Sent ") == 1
    assert "Sent 2" in text
    assert "Attempts" in marketer.text("/admin/people/?show=sent&campaign=sale&round=first")


def test_each_tests_result_shows_on_the_check_whoever_is_first_in_the_audience(marketer, shop):
    shop.person(name="")
    shop.person(name="Asha Shah")
    shop.draft(slug="sale", **GREETING)
    testers = [TestRecipientFactory(name=name) for name in ("Tess", "Wim", "Rui")]
    shop.sandbox.withhold(testers[1].phone, times=1)
    shop.sandbox.script(to=testers[2].phone, fail=131026)

    for tester in testers:
        marketer.press(f"{PAGE}test/", recipient=tester.pk)
    assert "Tess Queued" in marketer.text(PAGE)
    shop.run()

    text = marketer.text(PAGE)
    for result in ("Tess Delivered", "Wim Withheld", "Rui Undeliverable", "code is 131026"):
        assert result in text
