import re

import pytest
from django.urls import reverse

from deliveries.housekeeping import erasure
from deliveries.models import Delivery
from deliveries.runs import actions
from deliveries.support.explanations import IN_WINDOW
from optouts import ledger
from optouts.keywords import reviews
from optouts.models import Review
from tests.deliveries.support.test_histories import MAYBE_STOP
from tests.deliveries.support.test_replies import PHONE, answer, opened, waiting, write


@pytest.fixture
def asha(shop):
    return shop.person(phone=PHONE, name="Asha Sample")


def shown(desk):
    return re.search(r'name="shown" value="([^"]+)"', desk.response.content.decode())[1]


def test_a_refused_resend_is_told_apart_from_the_send_that_had_no_answer(desk, shop, asha):
    shop.sandbox.script(reset=True, taken=False, times=1)
    campaign = shop.launch()
    shop.run()
    shop.wait(hours=1)
    shop.sandbox.script(error=130403)
    desk.post("act", action="resend", ids=[shop.delivery(campaign).pk], accept_risk="yes")
    shop.run()
    text = desk.look_up(asha)
    assert re.search(r"18:00 IST, but WhatsApp did not answer", text)
    assert re.search(r"19:00 IST, and that copy did not arrive", text)


def test_someone_erased_and_imported_again_is_not_said_to_have_been_left_out(desk, shop, asha):
    shop.launch()
    shop.run()
    erasure.erase(PHONE, "tests")
    text = desk.look_up(shop.person(phone=PHONE))
    assert "cannot say whether it went to them" in text
    assert "Not included" not in text
    assert IN_WINDOW not in text


@pytest.mark.parametrize("why", ["opted out", "cancelled"])
def test_no_window_send_is_promised_that_the_gate_would_stop(desk, shop, asha, why):
    shop.person(tag="vip")
    campaign = shop.launch(tag="vip")
    shop.run()
    assert IN_WINDOW in desk.look_up(asha)
    if why == "cancelled":
        actions.cancel(campaign, "tests")
    else:
        ledger.opt_out(PHONE, scope="marketing", source="staff")
    assert IN_WINDOW not in desk.look_up(asha)


def test_marketing_is_said_to_wait_for_a_decision_only_while_it_does(desk, shop, asha):
    write(shop, MAYBE_STOP)
    assert "Marketing waits for a decision, until Monday" in desk.look_up(asha)
    shop.wait(days=3, minutes=1)
    assert "no longer holds marketing back" in desk.look_up(asha)


@pytest.mark.parametrize(
    "fault", [{"error": 131047}, {"fail": 131026}, {"error": 131042}, {"reset": True}]
)
def test_an_answer_that_does_not_get_there_comes_back_with_its_text(desk, shop, asha, fault):
    write(shop, "Hello")
    reply = write(shop, "In blue?")
    shop.sandbox.script(times=1, **fault, **({"taken": False} if "reset" in fault else {}))
    answer(desk, reply)
    shop.run()
    [conversation] = waiting(desk)
    *theirs, ours = conversation.lines
    assert [line.reply.text for line in theirs] == ["Hello", "In blue?"]
    assert (ours.attempt.text, ours.is_lost, bool(ours.trouble)) == ("Yes, in blue.", True, True)
    desk.post("done", q=PHONE, seen=reply.pk)
    assert not waiting(desk)


def test_an_answer_that_is_only_throttled_does_not_come_back(desk, shop, asha):
    reply = write(shop, "In blue?")
    shop.sandbox.script(error=130429, times=1)
    answer(desk, reply)
    shop.run()
    assert not waiting(desk)


@pytest.mark.parametrize("decision", Review.Decision.values)
def test_deciding_a_possible_opt_out_leaves_the_question_to_answer(desk, shop, asha, decision):
    write(shop, MAYBE_STOP)
    reviews.close(Review.objects.get(), decision, "tests")
    shop.run()
    assert waiting(desk)[0].is_waiting


def test_a_second_decision_is_told_who_made_the_first(desk, shop, asha):
    write(shop, MAYBE_STOP)
    review = Review.objects.get()
    reviews.close(review, "dismissed", "ravi")
    url = reverse("optouts:decide", args=[review.pk])
    page = desk.client.post(url, {"decision": "all"}, follow=True).content.decode()
    assert "ravi has already decided “Not an opt-out”" in page
    assert not ledger.standing(PHONE).scope


def test_a_marketer_cannot_read_a_reviewed_message_anywhere(desk_of, shop, asha):
    write(shop, MAYBE_STOP)
    reviews.close(Review.objects.get(), "marketing", "tests")
    pages = [
        reverse("support:person", query={"q": PHONE}),
        reverse("admin:contacts_contact_change", args=[asha.pk]),
        reverse("admin:optouts_consent_changelist"),
        reverse("admin:optouts_consentevent_changelist"),
        reverse("optouts:reviews", query={"decided": 1}),
    ]
    for role, count in (("Marketer", 0), ("Support", 4)):
        client = desk_of(role).client
        assert sum(MAYBE_STOP in client.get(url, follow=True).text for url in pages) == count


@pytest.mark.parametrize("campaign", [{"send_on_reply": True}, {"only_on_reply": True}])
def test_a_stopped_offer_stays_stopped_until_the_window_closes(desk, shop, asha, campaign):
    if "send_on_reply" in campaign:
        shop.sandbox.script(fail=131049, times=1)
    sale = shop.launch(name="Sale", retry=False, **campaign)
    shop.run()
    before, coming = len(shop.sandbox.requests), "“Sale” will be sent to them automatically"
    write(shop, "My parcel came broken")
    assert coming in opened(desk)
    assert f"{coming} on Friday 18:05" in desk.look_up(asha).replace("18:04", "18:05")
    assert "Stopped." in desk.post("stop_offer", q=PHONE, campaign=sale.slug)
    write(shop, "And it was late")
    assert coming not in opened(desk) + desk.look_up(asha)
    shop.later(minutes=10)
    assert len(shop.sandbox.requests) == before

    shop.wait(hours=25)
    write(shop, "Hello again")
    shop.later(minutes=6)
    assert len(shop.sandbox.requests) == before + 1
    assert "Too late" in desk.post("stop_offer", q=PHONE, campaign=sale.slug)


def test_all_is_not_acted_on_once_the_list_has_other_members(desk, shop):
    shop.people(3)
    shop.sandbox.script(fail=131026)
    shop.launch()
    shop.run()
    first = Delivery.objects.first().pk
    desk.post("act", action="review", ids=[first])
    desk.get("cause")
    opened = shown(desk)
    desk.post("act", action="reopen", ids=[first])
    desk.post("act", action="review", ids=[Delivery.objects.last().pk])
    asked = {"action": "review", "everything": "on", "note": "Told the shop"}
    assert "The list has changed" in desk.post("act", shown=opened, **asked)
    assert b'value="Told the shop"' in desk.response.content
    assert not Delivery.objects.exclude(note="").exists()
    assert "2 deliveries marked" in desk.post("act", shown=shown(desk), **asked)
