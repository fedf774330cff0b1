"""People who opt in by writing, and the ads that they come from."""

import pytest
import requests
from django.db import connection
from django.test.utils import CaptureQueriesContext

from campaigns.joining import links
from campaigns.models import Join
from contacts.models import Contact, Referral
from contacts.models.conditions import Condition
from core import clock
from deliveries.housekeeping import erasure
from deliveries.inbox import effects
from deliveries.models import SetAside, Webhook
from optouts import ledger
from optouts.ledger import proof
from optouts.models import Intent, Match, Rule
from tests.factories.campaigns import JoinLinkFactory
from tests.factories.contacts import SegmentFactory, TagFactory
from tests.factories.users import UserFactory

MEERA, OTHER = "+919000070001", "+919000070002"
AD = {"source_id": "42", "headline": "<b>Rugs</b>", "source_url": "https://example.test/rugs"}


@pytest.fixture
def link(shop):
    yield JoinLinkFactory(
        name="Poster", word="JOIN CLUB", tag=TagFactory(name="club"), number=shop.number
    )
    assert not SetAside.objects.exists()


@pytest.fixture
def meera(shop):
    return shop.sandbox.person(MEERA)


def joined():
    return links.with_counts().get().joined


def tags(phone):
    return [tag.name for tag in Contact.objects.get(phone=phone).tags.all()]


def from_ad(operator, *ads):
    segment = SegmentFactory(where=[Condition("ad", operator, values=ads)])
    return {contact.phone for contact in segment.contacts(clock.now())}


def test_a_stranger_who_taps_the_link_is_a_tagged_contact_with_proof(shop, link, meera):
    meera.tap_link(link.url, name="Meera Sample")
    shop.run()

    agreed = proof.of(MEERA).agreed
    assert (agreed.origin, agreed.wording) == ("Join link “Poster”", link.wording)
    assert Contact.objects.get().name == "Meera Sample"
    assert (tags(MEERA), joined()) == (["club"], 1)
    assert "subscribed" in meera.requests[0].body["text"]["body"]
    campaign = shop.launch(tag="club")
    shop.run()
    assert shop.outcomes(campaign) == {"delivered": 1}


def test_start_makes_a_contact_too(shop, link, meera):
    meera.write("start", name="Meera")
    shop.run()

    assert (Contact.objects.get().name, tags(MEERA), joined()) == ("Meera", [], 0)


def test_joining_again_counts_and_confirms_once(shop, link, meera):
    for texts in (["JOIN CLUB", "join club!"], ["Hi, join club please 🙂"]):
        for text in texts:
            meera.write(text)
        shop.later(minutes=1)

    assert (joined(), len(meera.requests)) == (1, 1)


@pytest.mark.parametrize("text", ["JOIN", "I will not join club", "join club tomorrow?", "👍"])
def test_only_the_whole_message_counts(shop, link, meera, text):
    meera.write(text)
    shop.run()

    assert not Contact.objects.exists()
    assert not ledger.standing(MEERA).opted_in


@pytest.mark.parametrize("text", ["JOIN CLUB", "START"])
def test_history_and_another_apps_thread_give_nothing(shop, link, meera, text):
    meera.wrote(text, hours_ago=2)
    meera.write_to_other_app(text)
    shop.run()

    assert not (Contact.objects.exists())
    assert not (joined())
    assert not (meera.requests)
    assert not ledger.standing(MEERA).opted_in


def test_it_lifts_our_opt_out_and_keeps_their_name(shop, link, meera):
    shop.person(phone=MEERA, name="Meera Sample")
    meera.write("STOP")
    shop.run()
    shop.wait(minutes=1)
    meera.tap_link(link.url, name="M")
    shop.run()

    assert ledger.standing(MEERA).label == "opted_in"
    assert Contact.objects.get().name == "Meera Sample"


def test_nobody_under_metas_opt_out_is_told_that_they_are_subscribed(shop, link, meera):
    meera.stop()
    shop.wait(minutes=1)
    meera.tap_link(link.url)
    shop.run()

    assert (ledger.standing(MEERA).label, meera.requests) == ("opted_out", [])


def test_a_rule_that_comes_to_hear_the_word_as_a_stop_wins(shop, link, meera):
    Rule.objects.create(name="Ours", phrases="join club", match=Match.WHOLE, action=Intent.OPT_OUT)
    meera.tap_link(link.url)
    shop.run()

    assert (ledger.standing(MEERA).label, joined()) == ("opted_out", 0)


@pytest.mark.parametrize(("text", "tagged"), [("JOIN CLUB", ["club"]), ("START", [])])
def test_a_user_id_becomes_a_contact_once_its_phone_is_known(shop, link, meera, text, tagged):
    meera.write(text, name="Meera", hide_phone=True, referral=AD)
    shop.run()
    assert not (Contact.objects.exists())
    assert not (meera.requests)

    meera.write("Is the shop open?")
    shop.later(minutes=1)

    assert (Contact.objects.get().name, tags(MEERA), joined()) == ("Meera", tagged, len(tagged))
    assert ledger.standing(MEERA).label == "opted_in"
    assert from_ad("any", "42") == {MEERA}


@pytest.mark.parametrize("hidden", [False, True])
def test_erasure_removes_the_join_and_the_ad(shop, link, meera, hidden):
    meera.tap_link(link.url, name="Meera", hide_phone=hidden, referral=AD)
    shop.run()
    erasure.erase(meera.user_id if hidden else MEERA, "tests")

    assert not (Join.objects.exists())
    assert not (Referral.objects.exists())


def test_only_a_word_sent_after_an_erasure_brings_them_back(shop, link, meera):
    meera.tap_link(link.url)
    shop.run()
    meera.tap_link(link.url)
    shop.wait(minutes=1)
    erasure.erase(MEERA, "tests")
    shop.later(minutes=1)
    assert not Contact.objects.exists()

    meera.tap_link(link.url)
    shop.run()
    assert (ledger.standing(MEERA).label, tags(MEERA), joined()) == ("opted_in", ["club"], 1)


def test_two_joiners_who_are_one_person_count_once(shop, link, meera):
    meera.tap_link(link.url, referral=AD)
    shop.sandbox.person(OTHER).tap_link(link.url)
    shop.later(minutes=1)
    shop.wait(minutes=1)
    meera.change_number(OTHER)
    shop.run()

    assert (joined(), from_ad("ever")) == (1, {OTHER})


def test_a_word_that_arrives_after_they_left_makes_no_contact_at_the_old_number(shop, link, meera):
    meera.tap_link(link.url)
    late = shop.sandbox.take_webhooks()
    shop.wait(minutes=1)
    meera.change_number(OTHER)
    shop.run()
    shop.hear(late)
    shop.run()

    assert not Contact.objects.filter(phone=MEERA).exists()


@pytest.mark.parametrize("hidden", [False, True])
def test_the_next_owner_of_a_number_is_a_contact_of_their_own(shop, link, meera, hidden):
    former = shop.person(phone=MEERA, name="Meera")
    meera.write("Hello", referral=AD)
    shop.run()
    shop.wait(minutes=1)
    meera.change_number(OTHER, hide_phone=hidden)
    shop.run()
    shop.wait(days=90)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("whatsapp.sandbox.identities.user_id", lambda phone: "IN.555000111")
        meera.tap_link(link.url, name="Ravi")
    shop.run()
    assert (Contact.objects.get(phone=MEERA).name, tags(MEERA)) == ("Ravi", ["club"])
    shop.launch()
    shop.run()
    assert not any(request.template for request in meera.requests)

    shop.sandbox.person(OTHER).write("Hello")
    shop.run()
    assert (Contact.objects.get(phone=OTHER), tags(OTHER)) == (former, ["customers"])
    assert from_ad("ever") == {OTHER}


def test_a_crowd_joins_in_as_many_queries_as_a_few(shop, link):
    def queries(people):
        for n in people:
            shop.sandbox.person(f"+9190000{n:05}").tap_link(link.url, referral=AD)
        shop.hear()
        with CaptureQueriesContext(connection) as made:
            effects.apply_bodies(effects.read_bodies(Webhook.objects.waiting()), clock.now())
        return len(made)

    queries(range(1, 3))
    assert queries(range(10, 13)) == queries(range(20, 40))
    assert joined() == 25


@pytest.mark.parametrize(
    "settings", [{}, {"provider": "kapso"}, {"provider": "kapso", "kapso_format": "v1"}]
)
def test_the_ad_is_on_their_page_and_in_segments(shop, link, client, settings):
    number = shop.sandbox.add_number(**settings)
    shop.sandbox.connect(number)
    shop.person(phone=OTHER)
    meera = shop.sandbox.person(MEERA, number)
    meera.write("Can I get more info on this?", referral=AD)
    shop.later(days=1)
    meera.write("START")
    shop.run()

    assert from_ad("ever") == from_ad("any", "42") == {MEERA}
    assert (from_ad("never"), from_ad("any", "7")) == ({OTHER}, set())
    client.force_login(UserFactory(role="Admin"))
    pk = Contact.objects.get(phone=MEERA).pk
    for path in (f"contacts/contact/{pk}/change/", f"support/person/?q={MEERA[1:]}"):
        assert "“&lt;b&gt;Rugs&lt;/b&gt;” (ad 42)" in client.get(f"/admin/{path}", follow=True).text


def test_the_sandbox_taps_links_through_its_control_route(shop, link):
    def tap(url):
        body = {"person": MEERA, "url": url, "name": "Meera", "referral": AD}
        return requests.post(f"{shop.sandbox.url}/sandbox/tap_link", json=body, timeout=10)

    assert "none of the sandbox's numbers" in tap("https://wa.me/1?text=JOIN").json()["error"]
    assert tap(link.url).ok
    shop.run()
    assert (joined(), from_ad("any", "42")) == (1, {MEERA})
