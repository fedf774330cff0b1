"""Carousels, and the sample files that a new template's headers need."""

import pytest

from tests.whatsapp.sending import button, client_of, send, template, texts
from whatsapp.results import Accepted, ProviderError
from whatsapp.sandbox.samples import buttons, carousel, header, link, quick_reply

PICTURE = {
    "type": "header",
    "parameters": [{"type": "image", "image": {"link": "https://shop.example/a.jpg"}}],
}
CARD = [PICTURE, texts("body", "₹900"), button(0, "url", "text", "coats")]
BODY = {"type": "BODY", "text": "Our picks."}
MORE = buttons(quick_reply("More"))


def lookbook(*cards, indexes=(0, 1)):
    sent = [{"card_index": n, "components": card} for n, card in zip(indexes, cards, strict=False)]
    return template("lookbook", texts("body", "Asha"), {"type": "carousel", "cards": sent})


def create(client, *components, category="MARKETING"):
    draft = {"name": "spring", "language": "en", "category": category}
    return client.create_template(draft | {"components": [BODY, *components]})


@pytest.fixture
def meta(sandbox):
    with client_of(sandbox) as client:
        yield client


@pytest.fixture
def image(meta):
    handle = meta.upload_sample("Zoë & co.png", "image/png", b"\x89PNG\r\n")
    return header("IMAGE") | {"example": {"header_handle": [handle]}}


def test_a_whole_carousel_is_accepted(sandbox):
    assert isinstance(send(sandbox, content=lookbook(CARD, CARD)), Accepted)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (lookbook(CARD), 132012),
        (lookbook(CARD, CARD, indexes=(1, 2)), 132012),
        (lookbook(CARD, CARD[1:]), 132012),
        (lookbook(CARD, CARD[:2]), 131008),
        (lookbook(CARD, [PICTURE, texts("body", "9" * 160), CARD[2]]), 132005),
    ],
)
def test_a_faulty_card_fails_the_message(sandbox, content, code):
    assert send(sandbox, content=content).code == code


def test_a_media_header_needs_the_handle_of_its_own_kind_of_file(meta, image):
    with pytest.raises(ProviderError, match="header_handle"):
        create(meta, header("IMAGE"))
    with pytest.raises(ProviderError, match="uploaded video"):
        create(meta, image | {"format": "VIDEO"})

    assert create(meta, image)["status"] == "PENDING"


def test_a_sample_is_uploaded_though_the_token_may_not_inspect_itself(sandbox, meta):
    sandbox.script(management=True, error=100, times=1)

    assert meta.upload_sample("a.pdf", "application/pdf", b"%PDF-")


def test_a_new_carousel_is_held_to_metas_rules(meta, image):
    card, shop = [image, MORE], link("Shop", "https://shop.example/")
    for components, cause in [
        ([carousel(card)], "2 to 10"),
        ([carousel(*[card] * 11)], "2 to 10"),
        ([carousel(card, [MORE])], "image or video"),
        ([carousel(card, [*card, BODY])], "same components"),
        ([carousel(card, [image, buttons(shop)])], "same components"),
        ([carousel(*[[image, buttons(shop, shop, shop)]] * 2)], "up to 2"),
        ([carousel(*[[image, BODY | {"text": "x" * 161}]] * 2)], "too long"),
        ([MORE, carousel(card, card)], "a body and cards"),
    ]:
        with pytest.raises(ProviderError, match=cause):
            create(meta, *components)
    with pytest.raises(ProviderError, match="marketing only"):
        create(meta, carousel(card, card), category="UTILITY")

    assert create(meta, carousel(card, card))["status"] == "PENDING"
