from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from campaigns.models import Template
from deliveries.models import Reply, SavedReply
from deliveries.support import conversations
from optouts import ledger
from optouts.keywords import reviews
from tests.factories.deliveries import ReplyFactory
from tests.fixtures.guard import hidden_inputs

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


def opened(desk, reply=None):
    """The text of the inbox, with that message's conversation open, or the latest's."""
    return desk.get("replies", **{"with": (reply or Reply.objects.latest("pk")).pk})


def rows(desk, **query):
    desk.get("replies", **query)
    return desk.response.context["rows"]


def waiting(desk, **query):
    found = []
    for row in rows(desk, **query):
        opened(desk, row.reply)
        found.append(desk.response.context["conversation"])
    return found


def press(desk, name, page=None, **data):
    """A button of the conversation, on that page or on one that is opened now."""
    if page is None:
        opened(desk)
        page = desk.response
    about = {name: page.context[key] for name, key in (("q", "address"), ("next", "here"))}
    seen = page.context["conversation"].seen
    return desk.post(name, seen=seen, **about, **hidden_inputs(page), **data)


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


def test_what_the_rules_answered_does_not_wait_and_the_rest_outlasts_its_window(desk, shop, asha):
    write(shop, "In blue?")
    shop.wait(hours=25)
    write(shop, "STOP", phone="+919000070001")
    assert [(row.reply.text, row.window) for row in rows(desk)] == [("In blue?", None)]
    assert [bool(row.window) for row in rows(desk, show="all")] == [True, False]
    assert [bool(row.window) for row in rows(desk, show="all", oldest=1)] == [False, True]
    assert len(rows(desk, show="open")) == 2


def test_a_template_answers_a_message_whose_window_has_closed(desk, shop, asha):
    reply = write(shop, "Where is my order?")
    shop.wait(days=2)
    assert "Answer with a template" in opened(desk)
    shop.sandbox.script(fail=131026, times=1)
    for comes_back in (True, False):
        send_template(desk, shop, seen=reply.pk, send="")
        assert not rows(desk)
        shop.later(minutes=1)
        assert bool(rows(desk)) == comes_back


def test_a_stranger_whose_window_has_closed_is_offered_no_template(desk, shop):
    write(shop, "Do you deliver?")
    shop.wait(days=2)
    assert "needs a contact who has opted in" in opened(desk)
    assert b"Answer with a template" not in desk.response.content


def test_done_closes_it_until_it_is_reopened_or_they_write_again(desk, shop, asha):
    write(shop, "In blue?")
    assert "Marked as done" in press(desk, "done")
    assert not rows(desk)
    press(desk, "reopen")
    assert len(rows(desk)) == 1
    press(desk, "done")
    write(shop, "Or green?")
    assert [row.reply.text for row in rows(desk)] == ["Or green?"]


def test_done_closes_nothing_that_they_wrote_to_another_number(desk, shop, asha):
    other = shop.sandbox.add_number()
    shop.sandbox.connect(other)
    shop.sandbox.person(PHONE, other).write("To the other shop")
    write(shop, "In blue?")
    press(desk, "done")
    assert [row.reply.text for row in rows(desk)] == ["To the other shop"]


def test_done_on_a_stale_page_hides_no_answer_that_failed_since(desk, shop, asha):
    answer(desk, write(shop, "In blue?"))
    opened(desk)
    stale = desk.response
    shop.sandbox.script(fail=131026)
    shop.run()
    assert "which may not have arrived" in press(desk, "done", stale)
    assert len(rows(desk)) == 1


def test_whoever_answers_is_handling_it_until_it_is_handed_over_or_done(desk_of, shop, asha):
    sami, noor = desk_of("Support"), desk_of("Admin")
    reply = write(shop, "In blue?")
    opened(noor)
    stale = noor.response
    answer(sami, reply)
    assert [row.assignee for row in rows(sami, show="mine")] == [sami.user]
    assert f"is now {sami.user}" in press(noor, "assign", stale, user=noor.user.pk)
    press(noor, "assign", user=noor.user.pk)
    answer(sami, write(shop, "Or green?"), "That too.")
    assert (len(rows(sami, show="mine")), len(rows(noor, show="mine"))) == (0, 1)
    assert "valid choice" in press(noor, "assign", user=desk_of("Marketer").user.pk)
    press(noor, "done")
    assert not rows(noor, show="mine")


def test_opening_it_marks_it_read_in_whatsapp_once(desk, shop, asha):
    reply = write(shop, "In blue?")
    write(shop, "Or green?")
    url = reverse("support:mark_read")
    for _ in range(2):
        assert desk.client.post(url, {"q": PHONE, "seen": reply.pk}).status_code == 204
    assert shop.sandbox.marked_read == [reply.message_id]
    assert not shop.sandbox.requests
    assert rows(desk)[0].reply.read_at is None


def test_a_saved_reply_is_offered_with_their_name_or_without(desk, shop, asha):
    SavedReply.objects.create(title="Hello", text="Hi {first_name}, {thanks} {name|friend}!")
    for phone, text in (
        (PHONE, "Hi Asha, {thanks} Asha Sample!"),
        ("+919000070001", "Hi, {thanks} friend!"),
    ):
        opened(desk, write(shop, "In blue?", phone=phone))
        assert f'<option value="{text}">Hello' in desk.response.text


def test_an_offer_that_was_withheld_shows_beside_their_question(desk, shop, asha):
    shop.sandbox.withhold(PHONE)
    shop.launch(name="Sale")
    shop.run()
    assert "· Withheld, so they did not see it" in opened(desk, write(shop, "Is there a sale?"))


def test_a_waiting_message_is_shown_however_long_the_conversation(desk, shop, asha, monkeypatch):
    monkeypatch.setattr(conversations, "LINES", 2)
    first = write(shop, "First")
    for _ in range(3):
        shop.wait(minutes=1)
        ReplyFactory(contact=asha, number=shop.number, text="Noise", handled_at=first.at)
    text = opened(desk)
    assert [one.text for one in desk.response.context["conversation"].theirs] == [
        "First",
        "Noise",
        "Noise",
    ]
    assert "Show earlier messages" in text


@pytest.mark.parametrize("asked", ["", "x", "-1", "9" * 30, "999999"])
def test_an_address_that_names_no_conversation_shows_the_list(desk, asked):
    assert "Choose a conversation" in desk.get("replies", **{"with": asked})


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
    assert "so it stays open" in desk.post("done", q=PHONE, seen=seen.pk)
    assert [row.reply.text for row in rows(desk)] == ["Or green?"]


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
    assert "Send “Sale”" in opened(desk)
    assert "Send now, in their open window" in desk.look_up(asha)
    assert "is on its way" in desk.post("offer", q=PHONE, campaign=campaign.slug)
    assert "already on its way" in desk.post("offer", q=PHONE, campaign=campaign.slug)
    shop.run()
    assert shop.delivery(campaign).recovered_by == "window"
    assert "Send “Sale”" not in opened(desk)
    assert len(shop.sandbox.requests) == 2


def test_no_offer_is_offered_or_sent_after_a_stop(desk, shop, asha):
    shop.sandbox.withhold(PHONE)
    campaign = shop.launch(name="Sale")
    shop.run()
    write(shop, "STOP")
    assert "Send “Sale”" not in opened(desk) + desk.look_up(asha)
    assert "Opted out." in desk.post("offer", q=PHONE, campaign=campaign.slug)


def test_nobody_is_invited_to_answer_a_stop_until_the_person_writes_again(desk, shop, asha):
    for text, invited in (("STOP", False), ("Where is my order?", True)):
        write(shop, text)
        opened(desk)
        assert (b"Write an answer" in desk.response.content) == invited
        shop.wait(minutes=1)


def send_template(desk, shop, name="order_update", seen="", **more):
    query = {"q": PHONE, "seen": seen, "template": Template.objects.filter(name=name).first().pk}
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
        assert len(rows(desk)) == 7


def test_an_upgrade_lists_only_what_went_unanswered_in_the_last_week(desk, shop):
    def old(text, days=0, **fields):
        at = timezone.now() - timedelta(days=days)
        return ReplyFactory(number=shop.number, text=text, at=at, **fields)

    old("Unanswered", days=6)
    old("Long ago", days=8)
    old("STOP", action="opt_out")
    old("👍", kind="reaction")
    old("From the history", backfill=True)
    reviewed = old("Stop these, and where is my order?", action="opt_out")
    reviews.ask(
        reviewed.address, text=reviewed.text, at=reviewed.at, message_id=reviewed.message_id
    )
    migration = import_module("deliveries.migrations.0013_inbox")
    migration.close_what_needs_no_answer(apps, connection.schema_editor())
    assert [row.reply.text for row in rows(desk)] == [reviewed.text, "Unanswered"]
