"""Offers that a person asks for, by a reply word or a claim link."""

from urllib.parse import parse_qs, urlsplit

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from campaigns import checks
from campaigns.claims import claim_link
from campaigns.models import JoinLink
from core import clock
from core.refusals import Refusal
from deliveries.impact.rounds import LABELS, reached_in
from deliveries.inbox import applying
from deliveries.models import Delivery, Reply
from deliveries.runs import actions
from deliveries.support import waiting
from deliveries.support.explanations import explain
from deliveries.support.outlook import outlook_of
from optouts import ledger
from optouts.keywords import reviews
from optouts.models import Review
from tests.fixtures.shop import STAFF


def write(shop, contact, *texts):
    for text in texts:
        shop.sandbox.person(contact.phone).write(text)
    shop.run()


def offers(shop, contact):
    return sum(bool(one.template) for one in shop.sandbox.person(contact.phone).requests)


def claim(campaign):
    return parse_qs(urlsplit(claim_link(campaign)).query)["text"][0]


def to_answer():
    return [reply.text for reply in waiting.unanswered()]


def told(delivery):
    now = clock.now()
    return " ".join(explain(delivery, outlook_of(delivery, now), delivery.attempts.all(), now))


@pytest.fixture
def asha(shop):
    return shop.person()


@pytest.mark.parametrize("text", [" Ｙｅｓ please! 🙏", "yesss", "SI"])
def test_a_reply_word_brings_the_offer_at_once(shop, asha, text):
    sale = shop.launch(reply_words=["Yes", "Sí"])
    write(shop, asha, text)
    assert shop.where(sale) == ("delivered", "")
    assert to_answer() == []
    assert "by its reply word" in told(shop.delivery(sale))


def test_nothing_else_enrols_anyone(shop, sandbox, asha):
    outsider = shop.people(1, tag="others")[0]
    sale = shop.launch(reply_words=["YES"], send_on_reply=True)
    shop.run()
    phone = sandbox.person(asha.phone)
    phone.write_to_other_app("YES")
    phone.wrote("YES", hours_ago=0)
    write(shop, asha, "Yes, my parcel is late", "Hello")
    write(shop, outsider, "YES")
    shop.later(minutes=10)
    assert (shop.report(sale)["audience"], sale.state, sandbox.requests) == (0, "running", [])
    assert sorted(to_answer()) == ["Hello", "YES", "Yes, my parcel is late"]


def test_a_button_asks_and_neither_our_cap_nor_quiet_hours_hold_it(shop, sandbox, asha):
    shop.launch("winter_sale", language="en_US", params={"first_name": "friend"})
    sale = shop.launch(reply_words=["Tell me more"])
    shop.run()
    shop.wait(hours=5)
    sandbox.person(asha.phone).tap("Tell me more")
    shop.run()
    assert shop.where(sale) == ("delivered", "")


def test_the_cooldown_does_not_hold_it_and_it_goes_once(shop, sandbox, asha):
    sandbox.withhold(asha.phone, times=1)
    shop.launch(retry=False, send_on_reply=True)
    sale = shop.launch(reply_words=["YES"])
    shop.run()
    write(shop, asha, "YES", "YES")
    write(shop, asha, "YES")
    shop.later(minutes=10)
    assert (shop.where(sale), offers(shop, asha), to_answer()) == (("delivered", ""), 2, [])
    shop.wait(days=2)
    write(shop, asha, "YES")
    assert (offers(shop, asha), to_answer()) == (2, ["YES"])


def test_an_opt_out_stops_it_until_they_opt_in_and_ask_again(shop, asha):
    sale = shop.launch(reply_words=["YES"])
    write(shop, asha, "STOP")
    write(shop, asha, "YES")
    assert (shop.where(sale), to_answer()) == (("skipped", "opted_out"), ["YES"])
    shop.wait(minutes=1)
    write(shop, asha, "START")
    assert offers(shop, asha) == 0
    write(shop, asha, "YES")
    assert offers(shop, asha) == 1


def test_a_pause_holds_it(shop, asha):
    sale = shop.launch(reply_words=["YES"])
    actions.pause(sale, STAFF)
    write(shop, asha, "YES")
    assert (offers(shop, asha), to_answer()) == (0, ["YES"])
    actions.resume(sale, STAFF)
    shop.run()
    assert (offers(shop, asha), to_answer()) == (1, [])


@pytest.mark.parametrize(
    ("decision", "end"), [("dismissed", ("delivered", "")), ("all", ("skipped", "opted_out"))]
)
def test_a_review_holds_it_until_it_is_decided(shop, asha, decision, end):
    sale = shop.launch(reply_words=["YES"])
    write(shop, asha, "cancel", "YES")
    shop.later(hours=2)
    assert (shop.where(sale), offers(shop, asha)) == (("queued", "review"), 0)
    assert "possible opt-out is dismissed" in told(shop.delivery(sale))
    reviews.close(Review.objects.get(), decision, STAFF)
    shop.run()
    assert shop.where(sale) == end


def test_new_limits_do_not_release_it_and_it_ends_with_their_window(shop, asha):
    sale = shop.launch(reply_words=["YES"])
    write(shop, asha, "cancel", "YES")
    actions.change(sale, STAFF, retry=False, own_hours=True)
    shop.later(hours=25)
    shop.later(days=3)
    assert (shop.where(sale), offers(shop, asha)) == (("skipped", "window_closed"), 0)


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("Stop!", "as an opt-out"),
        ("cancel", "opt-out"),
        ("HELP", "help"),
        ("👍", "needs a letter"),
        ("vip club", "join link"),
    ],
)
def test_a_word_that_means_something_else_is_refused(shop, asha, word, cause):
    JoinLink.objects.create(name="Till", word="VIP-CLUB", wording="Offers", number=shop.number)
    with pytest.raises(Refusal, match=cause):
        shop.draft(reply_words=["YES", word])


def test_reply_words_are_fixed_at_launch_and_a_shared_one_is_pointed_out(shop, asha):
    first, second = shop.launch(reply_words=["YES"]), shop.draft(reply_words=["yes"])
    assert "gets both" in " ".join(checks.warnings(second, clock.now()))
    with pytest.raises(Refusal, match="after the launch"):
        actions.change(first, STAFF, reply_words=["OK"])
    with pytest.raises(Refusal, match="broadcasts nothing"):
        actions.change(second, STAFF, only_on_reply=False)
    assert not actions.change(second, STAFF, reply_words=[]).campaign.only_on_reply


def test_many_requests_take_no_more_queries_than_a_few(shop, sandbox):
    def queries(count):
        for contact in shop.people(count):
            sandbox.person(contact.phone).write("YES")
        shop.hear()
        with CaptureQueriesContext(connection) as made:
            applying.apply_batch()
        shop.run()
        return len(made)

    shop.person()
    sale = shop.launch(reply_words=["YES"])
    shop.run()
    assert queries(3) >= queries(20)
    assert shop.outcomes(sale) == {"delivered": 23}


@pytest.mark.parametrize(
    ("phone", "code", "before"),
    [
        ("+919000000001", 131049, "withheld"),
        ("+919000000001", 131026, "undeliverable"),
        ("+919000000001", 130472, "experiment"),
        ("+12125550123", None, "skipped"),
    ],
)
def test_a_claim_reaches_the_unreached_as_a_round_of_its_own(shop, phone, code, before):
    contact = shop.person(phone=phone)
    if code:
        shop.sandbox.script(error=code, times=1)
    sale = shop.launch(retry=False)
    shop.run()
    assert shop.where(sale)[0] == before
    shop.wait(hours=5)
    write(shop, contact, claim(sale), claim(sale))
    write(shop, contact, claim(sale))

    assert (shop.where(sale), offers(shop, contact)) == (("delivered", ""), 2 if code else 1)
    reached = {name: Delivery.objects.filter(reached_in(sale, name)).count() for name in LABELS}
    assert reached == dict.fromkeys(LABELS, 0) | {"claim": 1}
    assert "link" in told(shop.delivery(sale))
    assert to_answer() == []


def test_a_claim_takes_the_place_of_a_planned_retry(shop, sandbox, asha, admin_client):
    sandbox.withhold(asha.phone, times=1)
    sale = shop.launch()
    shop.run()
    write(shop, asha, claim(sale))
    shop.later(days=2)
    delivery = shop.delivery(sale)
    assert (delivery.recovered_by, delivery.retries, offers(shop, asha)) == ("claim", 0, 2)
    page = admin_client.get(reverse("marketing:campaign", args=[sale.slug]), follow=True)
    assert "Claimed by link" in page.text


def test_a_throttled_claim_goes_a_little_later(shop, sandbox, asha):
    sandbox.script(error=131026, times=1)
    sale = shop.launch()
    shop.run()
    sandbox.script(error=130429, times=1)
    write(shop, asha, claim(sale))
    assert shop.where(sale) == ("undeliverable", "")
    shop.later(minutes=5)
    assert shop.where(sale) == ("delivered", "")


def test_a_forwarded_link_brings_nothing(shop, sandbox, asha):
    outsider = shop.people(1, tag="others")[0]
    sale = shop.launch()
    shop.run()
    sandbox.person("+919111111111").write(claim(sale))
    write(shop, outsider, claim(sale))
    write(shop, asha, claim(sale))
    shop.later(minutes=10)
    assert (len(sandbox.requests), shop.outcomes(sale)) == (1, {"delivered": 1})
    assert len(to_answer()) == 3


@pytest.mark.parametrize(
    "name", ["STOP", "Last stop. Unsubscribe me. No more offers", "बंद करो", "🎉", "特卖 " * 40]
)
def test_a_claim_is_no_opt_out_whatever_the_name_and_outlives_it(shop, sandbox, asha, name):
    sandbox.withhold(asha.phone, times=1)
    sale = shop.launch(name=name)
    shop.run()
    text = claim(sale)
    actions.change(sale, STAFF, name="Renamed")
    write(shop, asha, f"Hi! {text} Thanks")
    assert (shop.where(sale), Reply.objects.get().action) == (("delivered", ""), "nothing")
    assert ledger.standing(asha.phone).label == "opted_in"


@pytest.mark.parametrize("change", ["{}. Stop messaging me", "Stop messaging me. {}"])
def test_a_claim_with_their_own_words_added_is_heard_as_usual(shop, sandbox, asha, change):
    sandbox.withhold(asha.phone, times=1)
    sale = shop.launch()
    shop.run()
    write(shop, asha, change.format(claim(sale)))
    assert (offers(shop, asha), Reply.objects.get().action) == (1, "opt_out")
