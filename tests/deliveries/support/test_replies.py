from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from campaigns.models import Template
from deliveries.models import Reply
from optouts import ledger

PHONE = "+919000000001"


@pytest.fixture
def asha(shop):
    return shop.person(phone=PHONE, name="Asha Sample")


def write(shop, text, phone=PHONE, **how):
    shop.sandbox.person(phone).write(text, **how)
    shop.run()
    return Reply.objects.latest("pk")


def answer(desk, reply, text="Yes, in blue."):
    return desk.post("answer", q=reply.address, number=reply.number_id, seen=reply.pk, text=text)


def waiting(desk, **query):
    desk.get("replies", **query)
    return desk.response.context["conversations"]


def test_a_persons_messages_are_one_conversation_with_the_time_left_after_the_last(
    desk, shop, asha
):
    write(shop, "Hello")
    shop.wait(hours=2)
    write(shop, "In blue?")
    shop.wait(hours=21, minutes=30)
    [conversation] = waiting(desk)
    assert [line.reply.text for line in conversation.lines] == ["Hello", "In blue?"]
    assert timedelta(minutes=149) < conversation.window.left <= timedelta(minutes=150)
    assert conversation.window.is_closing


def test_what_the_rules_answered_and_what_can_no_longer_be_answered_do_not_wait(desk, shop, asha):
    write(shop, "In blue?")
    shop.wait(hours=25)
    write(shop, "STOP", phone="+919000070001")
    assert not waiting(desk)
    assert len(waiting(desk, show="open")) == 1
    assert [bool(c.window) for c in waiting(desk, show="all")] == [True, False]


def test_an_answer_reaches_the_person_once_and_closes_the_conversation(desk, shop, asha):
    reply = write(shop, "In blue?")
    assert "Sending your answer" in answer(desk, reply)
    assert "already been sent" in answer(desk, reply)
    shop.run()
    assert [request.text for request in shop.sandbox.requests] == ["Yes, in blue."]
    assert not waiting(desk)
    assert waiting(desk, show="open")[0].lines[-1].attempt.state == "delivered"


def test_a_stranger_with_only_a_user_id_can_be_answered(desk, shop):
    answer(desk, write(shop, "In blue?", hide_phone=True))
    shop.run()
    assert [request.delivered for request in shop.sandbox.requests] == [True]


def test_a_message_that_came_after_the_page_was_drawn_stays_open(desk, shop, asha):
    seen = write(shop, "In blue?")
    write(shop, "Or green?")
    desk.post("done", q=PHONE, seen=seen.pk)
    assert [line.reply.text for line in waiting(desk)[0].lines] == ["Or green?"]


def test_an_answer_after_the_window_closes_is_refused_and_its_text_is_kept(desk, shop, asha):
    reply = write(shop, "In blue?")
    shop.wait(hours=24, seconds=1)
    text = answer(desk, reply, "A long and careful answer")
    assert "window closed" in text
    assert "A long and careful answer" in text
    shop.run()
    assert not shop.sandbox.requests


def test_an_opt_out_in_one_step_drops_the_planned_retry_at_once(desk, shop, asha):
    shop.sandbox.withhold(PHONE)
    campaign = shop.launch()
    shop.run()
    assert "Opt-out recorded" in desk.post("opt_out", q=PHONE, scope="marketing")
    assert shop.where(campaign) == ("withheld", "opted_out")
    assert ledger.history(PHONE).last().actor == desk.user.username
    assert "already opted out" in desk.post("opt_out", q=PHONE, scope="marketing")


def test_the_button_beside_a_reply_sends_the_withheld_offer_once(desk, shop, asha):
    shop.sandbox.person(PHONE).cap(hours=100)
    campaign = shop.launch(name="Sale")
    shop.run()
    assert "window is closed" in desk.post("offer", q=PHONE, campaign=campaign.slug)

    write(shop, "I got no offer")
    assert "Send “Sale”" in desk.get("replies")
    assert "Send now, in their open window" in desk.look_up(asha)
    assert "is on its way" in desk.post("offer", q=PHONE, campaign=campaign.slug)
    assert "already on its way" in desk.post("offer", q=PHONE, campaign=campaign.slug)
    shop.run()
    assert shop.delivery(campaign).recovered_by == "window"
    assert "Send “Sale”" not in desk.get("replies")
    assert len(shop.sandbox.requests) == 2


def test_no_offer_is_offered_or_sent_after_a_stop(desk, shop, asha):
    shop.sandbox.withhold(PHONE)
    campaign = shop.launch(name="Sale")
    shop.run()
    write(shop, "STOP")
    assert "Send “Sale”" not in desk.get("replies", show="open") + desk.look_up(asha)
    assert "Opted out." in desk.post("offer", q=PHONE, campaign=campaign.slug)


def test_nobody_is_invited_to_answer_a_stop_until_the_person_writes_again(desk, shop, asha):
    for text, invited in (("STOP", False), ("Where is my order?", True)):
        write(shop, text)
        for page, query in (("replies", {"show": "open"}), ("person", {"q": PHONE})):
            desk.get(page, **query)
            assert (b"Write an answer" in desk.response.content) == invited
        shop.wait(minutes=1)


def send_template(desk, shop, name="order_update", **more):
    query = {"q": PHONE, "template": Template.objects.filter(name=name).first().pk}
    values = {"value-1": "{first_name}", "value-2": "A17", **more}
    return desk.post("template", query, number=shop.number.pk, **values)


def test_a_utility_template_is_previewed_and_then_sent_with_no_window(desk, shop, asha):
    assert "Hi Asha, order A17 is on its way" in send_template(desk, shop)
    shop.run()
    assert not shop.sandbox.requests
    send_template(desk, shop, send="")
    shop.run()
    assert [request.template for request in shop.sandbox.taken] == ["order_update"]


def test_a_template_is_refused_if_it_is_marketing_or_the_person_opted_out(desk, shop, asha):
    send_template(desk, shop, "weekend_sale", send="")
    ledger.opt_out(PHONE, scope="all", source="staff")
    assert "Opted out" in send_template(desk, shop, send="")
    shop.run()
    assert not shop.sandbox.requests


def test_more_conversations_take_no_more_queries(desk, shop, asha, django_assert_max_num_queries):
    people = shop.people(6)
    shop.sandbox.script(fail=131049)
    shop.launch()
    shop.run()
    write(shop, "Hello")
    with CaptureQueriesContext(connection) as before:
        desk.get("replies")
    allowed = len(before)
    for person in people:
        shop.sandbox.person(person.phone).write("Hello")
    shop.run()
    with django_assert_max_num_queries(allowed):
        assert len(waiting(desk)) == 7
