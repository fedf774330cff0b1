from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from deliveries.models import Attempt, Reply
from deliveries.pages.support import person as person_page
from deliveries.pages.support.urls import urlpatterns
from deliveries.runs import actions
from optouts import ledger
from tests.factories.deliveries import ReplyFactory

PHONE = "+919000000001"


@pytest.fixture
def asha(shop):
    return shop.person(phone=PHONE, name="Asha Sample")


def titles(desk):
    return [entry.title for entry in desk.response.context["entries"]]


def test_any_way_of_writing_the_number_finds_the_person(desk, shop, asha):
    shop.launch()
    shop.run()
    for typed in [
        *("+91 90000 00001", "919000000001", "0091-9000000001", "090000 00001", "9000000001"),
        *("\u202a+91 90000 00001\u202c", "९०००००००0१", "https://wa.me/919000000001?text=hi"),
        shop.sandbox.person(PHONE).user_id,
        Attempt.objects.get().message_id,
    ]:
        desk.look_up(typed)
        assert desk.response.context.get("contact") == asha, typed


def test_whatsapps_form_of_a_brazilian_number_finds_the_person(desk, shop):
    contact = shop.person(phone="+5541980000001")
    desk.look_up("554180000001")
    assert desk.response.context["contact"] == contact


@pytest.mark.parametrize("typed", ["hello", "12", "9" * 300, "a\0", "wamid.NOSUCH", "9000070001"])
def test_what_names_nobody_is_refused_with_a_cause(desk, typed):
    desk.look_up(typed)
    assert desk.response.context["form"].errors["q"]


def test_a_name_finds_a_contact_or_a_stranger_who_wrote(desk_of, shop, asha):
    desk, ravi = desk_of("Support"), shop.person(name="Ravi Sample")
    shop.sandbox.person("+919000070001").write("Hello", name="Émile Sample")
    shop.run()
    for typed in ("asha", "Sample,  Asha"):
        desk.look_up(typed)
        assert desk.response.context["contact"] == asha
    assert "Not a contact" in desk.look_up("émile")
    desk.look_up("sample")
    found = [match.address for match in desk.response.context["matches"]]
    assert found == [PHONE, ravi.phone, "+919000070001"]
    assert "Asha Sample" in desk.look_up(PHONE[-6:])
    assert "Nobody has that name" in desk_of("Marketer").look_up("émile")


@pytest.mark.parametrize(("role", "may_edit"), [("Support", False), ("Marketer", True)])
def test_a_contacts_own_addresses_lead_to_their_one_page(desk_of, shop, role, may_edit):
    contact, client = shop.person(fields={"city": "Pune"}), desk_of(role).client
    for name in ("admin:contacts_contact_change", "contacts:edit"):
        page = client.get(reverse(name, args=[contact.pk]), follow=True)
        assert page.resolver_match.view_name == "support:person"
        assert "Pune" in page.text
        assert ("?edit" in page.text) == may_edit


def test_a_search_among_contacts_that_finds_none_offers_everyone_else(desk):
    page = desk.client.get(reverse("admin:contacts_contact_changelist"), {"q": "Gopal"})
    assert reverse("support:person", query={"q": "Gopal"}) in page.text


def test_possible_opt_outs_names_contacts_and_strangers(desk, shop, asha):
    for phone in (PHONE, "+919000070001"):
        shop.sandbox.person(phone).write("Can you stop by our office?", name="Gopal Passerby")
    shop.run()
    page = desk.client.get(reverse("optouts:reviews")).text
    assert (page.count("Asha Sample"), page.count("Gopal Passerby")) == (1, 1)


def test_it_answers_for_a_stranger(desk):
    assert "not among our contacts, so no campaign has gone to it" in desk.look_up("+919000070001")


def test_it_shows_the_stop_of_a_stranger_known_only_by_user_id(desk, shop):
    stranger = shop.sandbox.person("+919000070001")
    stranger.write("STOP", hide_phone=True)
    shop.run()
    assert "It is also on our opt-out list" in desk.look_up(stranger.user_id)
    assert set(titles(desk)) == {"Automatic reply", "Opted out", "They wrote"}


def test_it_says_why_a_contact_was_never_sent_to(desk, shop, asha):
    shop.person(tag="vip")
    shop.launch(tag="vip")
    shop.launch(only_on_reply=True)
    shop.launch(starts_at=timezone.now() + timedelta(days=1))
    shop.later(minutes=5)
    text = desk.look_up(asha)
    assert "It went to the tag “vip”, and Asha was not among them at the time" in text
    assert "who write to us while it is on" in text
    assert "It starts on Saturday 18:00 IST" in text
    assert "after its list was drawn up" in desk.look_up(shop.person(tag="vip"))


def test_a_withheld_message_is_explained_with_its_retry_and_what_meta_would_ask(desk, shop, asha):
    shop.sandbox.withhold(PHONE)
    shop.launch(name="Sale")
    shop.run()
    text = desk.look_up(asha)
    assert "We will try again on Saturday 18:00 IST" in text
    assert f"Code131049 Message id{Attempt.objects.get().message_id}" in text
    assert titles(desk) == ["Retry 1 of Sale", "Sale", "Opted in"]

    shop.later(hours=25)
    assert "our first retry reached Asha's phone" in desk.look_up(asha)


def test_a_refused_message_shows_its_trace_id(desk, shop, asha):
    shop.sandbox.script(error=130403)
    shop.launch()
    shop.run()
    trace_id = Attempt.objects.get().trace_id
    assert trace_id
    assert trace_id in desk.look_up(asha)


def test_a_failure_and_a_delivery_of_one_message_are_both_on_the_timeline(desk, shop, asha):
    shop.sandbox.script(statuses=["failed", "delivered"], fail=131026)
    shop.launch()
    shop.run()
    assert "arrived on at least one of their devices" in desk.look_up(asha)
    steps = desk.response.context["entries"][0].steps
    assert {"Failure reported", "Delivered"} <= {step.label for step in steps}


def test_a_paused_campaign_promises_no_time(desk, shop, asha):
    actions.pause(shop.launch(), "tests")
    assert "Sending is paused. It will be tried when that ends" in desk.look_up(asha)


def test_it_shows_the_proof_of_consent_and_that_only_a_confirmation_followed_a_stop(
    desk, shop, asha
):
    shop.sandbox.person(PHONE).write("STOP")
    shop.run()
    shop.launch()
    shop.later(hours=1)
    text = desk.look_up(asha)
    assert "Send me offers" in text
    assert "It was not sent because Asha had opted out" in text
    assert [sent.attempt.kind for sent in desk.response.context["after_opt_out"].sent] == [
        "confirmation"
    ]


def test_a_message_that_crossed_with_a_late_stop_is_owned_up_to(desk, shop, asha):
    shop.sandbox.person(PHONE).write("STOP")
    late = shop.sandbox.take_webhooks()
    shop.wait(minutes=1)
    shop.launch()
    shop.run()
    shop.wait(minutes=1)
    shop.hear(late)
    shop.run()
    assert "Sent before their opt-out reached us" in desk.look_up(asha)


def test_clearing_undeliverable_lets_the_next_campaign_try(desk, shop, asha):
    shop.sandbox.script(fail=131026, times=2)
    for _ in range(2):
        shop.launch()
        shop.run()
    assert "Campaigns skip this number" in desk.look_up(asha)
    assert "Campaigns skip this number" not in desk.post("clear_undeliverable", q=PHONE)
    campaign = shop.launch()
    shop.run()
    assert shop.where(campaign) == ("delivered", "")


def test_erasing_needs_a_confirmation_and_keeps_the_totals_and_the_block(desk_of, shop, asha):
    admin, campaign = desk_of("Admin"), shop.launch()
    shop.sandbox.person(PHONE).write("My address is 1 Madeup Lane")
    shop.run()
    assert "This cannot be undone" in admin.post("erase", q=PHONE)
    assert "Madeup Lane" in admin.look_up(PHONE)

    admin.post("erase", q=PHONE, understood="on")
    text = admin.look_up(PHONE)
    assert "details were erased" in text
    assert "Asha" not in text
    assert not Reply.objects.exists()
    assert shop.outcomes(campaign) == {"delivered": 1}
    assert ledger.standing(PHONE).blocks(marketing=False)


def test_a_long_history_is_cut_and_can_be_opened(desk, shop, asha, monkeypatch):
    monkeypatch.setattr(person_page, "ENTRIES", 3)
    ReplyFactory.create_batch(5, contact=asha, number=shop.number)
    assert "Show older entries" in desk.look_up(asha)
    assert len(titles(desk)) == 3
    assert "Show older entries" not in desk.look_up(asha, all=1)
    assert len(titles(desk)) == 6


def test_peoples_text_stays_text(desk, shop):
    contact = shop.person(name="<script>alert(1)</script>")
    shop.sandbox.person(contact.phone).write("<img src=x onerror=alert(1)>")
    shop.launch()
    shop.run()
    for page in ("person", "replies", "template"):
        desk.get(page, q=contact.phone, **{"with": Reply.objects.get().pk})
        assert b"<script>alert" not in desk.response.content
        assert b"<img src=x" not in desk.response.content


def test_a_marketer_reads_the_timeline_without_the_messages_or_the_buttons(desk_of, shop, asha):
    shop.sandbox.person(PHONE).write("A private matter")
    shop.launch(name="Sale")
    shop.run()
    marketer = desk_of("Marketer")
    assert "A private matter" not in marketer.look_up(asha)
    assert "Sale" in titles(marketer)
    assert b'method="post" action="/admin/support/' not in marketer.response.content


@pytest.mark.parametrize(
    ("role", "allowed"),
    [("Marketer", lambda name: name == "person"), ("Support", lambda name: name != "erase")],
)
def test_each_page_and_button_checks_permission(desk_of, role, allowed):
    client = desk_of(role).client
    for pattern in urlpatterns:
        ids = dict.fromkeys(pattern.pattern.converters, 1)
        response = client.post(reverse(f"support:{pattern.name}", kwargs=ids))
        assert (response.status_code != 403) == allowed(pattern.name), pattern.name


@pytest.mark.parametrize(
    "name", ["act", "opt_out", "clear_undeliverable", "answer", "done", "offer", "stop_offer"]
)
def test_a_button_cannot_be_pressed_by_a_link(desk, name):
    assert desk.client.get(reverse(f"support:{name}"), {"q": PHONE}).status_code == 302
