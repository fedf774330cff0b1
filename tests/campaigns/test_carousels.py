"""Campaigns whose template is a carousel, or has a location header."""

from datetime import timedelta
from io import BytesIO
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command
from django.utils import timezone

from campaigns import checks, editing, states
from campaigns.messages import media
from campaigns.messages.composer import Composer
from campaigns.messages.versions import tracked_prefix
from campaigns.models import Campaign, Media, Template, TestRecipient
from campaigns.numbers import syncing
from deliveries.models import Delivery
from deliveries.pages.support.forms import SendForm
from deliveries.sending import direct
from deliveries.worker import work
from tests.campaigns.files import JPEG, PDF, PNG
from tests.factories.contacts import ContactFactory
from whatsapp import templates
from whatsapp.sandbox.samples import card, carousel, header, link

WORDS = {
    "1": "{first_name}",
    "card.0.1": "₹900",
    "card.0.button.0": "coats/{city}",
    "card.1.1": "₹300",
    "card.1.button.0": "scarves",
}
LINKED = {**WORDS, **{f"card.{n}.header": f"https://files.example/{n}.jpg" for n in (0, 1)}}
BROWSER = {"User-Agent": "Mozilla/5.0"}


def file(name="coats.png", data=PNG):
    return media.read(name, BytesIO(data))


def cards_in(request):
    cards = request.body["template"]["components"][-1]["cards"]
    return [[part["parameters"][0] for part in card["components"]] for card in cards]


def problems(campaign):
    return " ".join(checks.problems(campaign, timezone.now()))


def test_each_card_is_sent_with_its_own_file_and_values(sandbox, draft):
    params = {**WORDS, "card.1.header": "https://files.example/{city}.jpg"}
    states.launch(draft("lookbook", params, files={"card.0.header": file()}), "test")

    work()

    [(coats, scarves)] = map(cards_in, sandbox.taken)
    assert coats[0]["image"] == {"id": sandbox.uploads[0].media_id}
    assert scarves[0]["image"] == {"link": "https://files.example/Pune.jpg"}
    assert [part["text"] for part in coats[1:] + scarves[1:]] == [
        *("₹900", "coats/Pune", "₹300", "scarves")
    ]


def test_nothing_goes_until_every_cards_file_is_uploaded(sandbox, draft):
    files = {"card.0.header": file(), "card.1.header": file("scarves.jpg", JPEG)}
    campaign = draft("lookbook", WORDS, files=files)

    media.upload_next(timezone.now())
    assert "being uploaded" in Composer(campaign).hold

    work()
    direct.send_test(campaign, TestRecipient.objects.create(phone="+919000000077"), "test")
    work()
    sent = {parts[0]["image"]["id"] for parts in cards_in(sandbox.taken[0])}
    assert sent == {upload.media_id for upload in sandbox.uploads}


def test_the_command_changes_one_cards_file_and_leaves_the_other(draft, tmp_path):
    paths = {"card.0.header": tmp_path / "a.png", "card.1.header": tmp_path / "b.png"}
    for path in (*paths.values(), tmp_path / "c.png"):
        path.write_bytes(PNG)
    draft("lookbook", WORDS | {key: str(path) for key, path in paths.items()}, local_files=True)

    call_command("campaign", "set", "sale", "--param", f"card.1.header={tmp_path / 'c.png'}")

    campaign = Campaign.objects.get()
    assert (campaign.params, [*map(str, campaign.files.values())]) == (WORDS, ["a.png", "c.png"])
    assert Media.objects.count() == 2
    assert editing.duplicate(campaign, "test").files == campaign.files


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"card.1.header": ""}, "image header of card 2 (card.1.header) has no file"),
        ({"card.0.header": "https://files.example/a.mp4"}, "(card.0.header) takes JPEG or PNG"),
        ({"card.1.1": ""}, "variable card.1.1 has no value"),
        ({"card.0.button.0": ""}, "card.0.button.0, for “Shop now”, has no value"),
        ({"card.2.1": "₹5"}, "no variable card.2.1"),
        ({"card.1.1": "9" * 160}, "text of card 2 comes to 190 characters"),
    ],
)
def test_a_faulty_card_stops_the_launch(draft, params, cause):
    assert cause in problems(draft("lookbook", LINKED | params))


def test_a_tap_on_a_cards_stop_button_opts_out(sandbox, draft, asha, client):
    states.launch(draft("lookbook", LINKED), "test")
    work()

    sandbox.person(asha.phone).tap("Stop promotions", card=1)
    sandbox.deliver(client)
    work()
    later = states.launch(draft("lookbook", LINKED, slug="later"), "test")
    work()

    assert Delivery.objects.get(campaign=later).reason == "opted_out"


@pytest.fixture
def tracked(sandbox, number, draft):
    shop = link("Shop", tracked_prefix() + "{{1}}")
    sandbox.manager().add_template("picks", "Our picks.", carousel(*[card("New.", shop)] * 2))
    syncing.sync(number)
    headers = {key: value for key, value in LINKED.items() if key.endswith("header")}
    return lambda params: draft("picks", headers | params, link_url="https://shop.example/")


def test_a_cards_tracked_button_counts_the_click_and_leads_to_its_own_page(
    sandbox, tracked, client
):
    states.launch(tracked({"card.1.button.0": "https://shop.example/scarves?a=1"}), "test")
    work()
    base = urlsplit(tracked_prefix()).path
    first, second = (base + parts[1]["text"] for parts in cards_in(sandbox.taken[0]))

    assert client.get(second, headers=BROWSER).url == "https://shop.example/scarves?a=1"
    assert Delivery.objects.get().clicked_at
    for query in ("", "?to=card.0.header", "?to=https://other.example/"):
        assert client.get(first + query).url == "https://shop.example/"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("scarves", "must be the address that it leads to"),
        ("https://no spaces", "not a whole address"),
        ("https://shop.example/{city}", "cannot hold a field"),
    ],
)
def test_a_cards_own_address_is_checked(tracked, value, cause):
    assert cause in problems(tracked({"card.0.button.0": value}))


def test_a_file_that_no_campaign_took_up_is_pruned_after_a_day(draft):
    draft("catalogue", {}, files={"header": file("used.pdf", PDF)})
    file("left.png").save()

    media.prune(timezone.now())
    assert Media.objects.count() == 2
    media.prune(timezone.now() + timedelta(hours=25))
    assert str(Media.objects.get()) == "used.pdf"


def test_each_person_is_sent_their_own_place_or_skipped(sandbox, draft):
    ContactFactory(name="Ravi", tags=["vip"], fields={"shop": "-33.8688, 151.2093"})
    lost = ContactFactory(name="Mira", tags=["vip"], fields={"shop": "near the station"})
    params = {"1": "{name}", "header": "{shop|18.5204 73.8567}", "header.name": "Rao, Sons & Co"}
    states.launch(draft("shop_opening", params), "test")

    work()

    places = [r.body["template"]["components"][0]["parameters"][0] for r in sandbox.taken]
    assert sorted([*place["location"].values()] for place in places) == [
        ["-33.8688", "151.2093", "Rao, Sons & Co"],
        ["18.5204", "73.8567", "Rao, Sons & Co"],
    ]
    assert Delivery.objects.get(contact=lost).reason == "missing_value"


def test_support_sends_one_person_a_place(sandbox, number, asha):
    sandbox.manager().add_template("pickup", "It is ready.", header("LOCATION"), category="UTILITY")
    syncing.sync(number)
    template = Template.objects.get(name="pickup")
    typed = {"number": number.pk, "value-header": "18.52, 73.85", "value-header.address": "1 Road"}
    form = SendForm(template, typed)
    assert form.is_valid()

    direct.one_off(number, asha, template, form.params, "test")
    work()

    [place] = sandbox.taken[0].body["template"]["components"][0]["parameters"]
    assert place["location"] == {"latitude": "18.52", "longitude": "73.85", "address": "1 Road"}


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("18.52,73.85", ("18.52", "73.85")),
        (" (\N{MINUS SIGN}33.9 ;  +151.2) ", ("-33.9", "151.2")),
        ("18,52", None),
        ("18,52 73,85", None),
        ("91.0, 73.85", None),
        ("18.52, 180.1", None),
        ("nan, inf", None),
    ],
)
def test_coordinates_are_read_as_maps_copy_them_and_never_guessed(typed, read):
    assert templates.coordinates(typed) == read
