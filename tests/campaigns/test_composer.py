from datetime import timedelta
from urllib.parse import unquote

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from campaigns import editing, states
from campaigns.messages import languages
from campaigns.messages.composer import Composer, MissingValue, TooLong, compose_template
from campaigns.messages.patterns import Pattern, split_fallback, with_fallback
from campaigns.models import Campaign
from campaigns.templatetags.bubble import whatsapp
from contacts.models import Contact
from core.refusals import Refusal
from tests.factories.campaigns import CampaignFactory, TemplateFactory
from whatsapp.sandbox.samples import buttons, header, link, quick_reply

ASHA = Contact(name="Asha Rao", phone="+919000000001", fields={"city": "Pune"})


def compose(body, params, *extra, contact=ASHA, tracked="", **options):
    campaign = CampaignFactory(template__body=body, template__extra=extra, params=params, **options)
    return Composer(campaign).compose(contact, tracked)


def parameters(message, index=0):
    return message.content["template"]["components"][index]["parameters"]


def test_each_named_value_carries_its_parameter_name():
    message = compose("Hi {{who}} of {{town}}, bye {{who}}.", {"who": "{name}", "town": "{city}"})

    assert message.text == "Hi Asha Rao of Pune, bye Asha Rao."
    assert parameters(message) == [
        {"type": "text", "parameter_name": "who", "text": "Asha Rao"},
        {"type": "text", "parameter_name": "town", "text": "Pune"},
    ]


def test_numbered_values_go_in_the_order_of_their_numbers():
    body = "Count " + " ".join(f"{{{{{n}}}}}" for n in range(11, 0, -1)) + " down."

    message = compose(body, {str(n): f"v{n}" for n in range(1, 12)})

    assert parameters(message) == [{"type": "text", "text": f"v{n}"} for n in range(1, 12)]


def test_a_template_without_variables_is_sent_without_components():
    assert "components" not in compose("We are open.", {}).content["template"]


def test_the_header_and_the_body_each_have_their_own_first_variable():
    params = {"header": "{city}", "1": "{first_name}"}

    message = compose("Hi {{1}}.", params, header("TEXT", "News from {{1}}"))

    assert (message.header, message.text) == ("News from Pune", "Hi Asha.")


def test_a_body_variable_named_header_does_not_take_the_headers_value():
    params = {"header": "top", "body.header": "middle"}

    message = compose("A {{header}}.", params, header("TEXT", "The {{title}}"))

    assert (message.header, message.text) == ("The top", "A middle.")


@pytest.mark.parametrize("name", ["", " \t "])
def test_a_blank_first_name_takes_the_fallback_or_is_missing(name):
    nameless = Contact(name=name)

    assert compose("Hi {{1}}!", {"1": "{first_name|there}"}, contact=nameless).text == "Hi there!"
    for value in ("{first_name}", "dear {first_name}", "{first_name|}"):
        with pytest.raises(MissingValue):
            compose("Hi {{1}}!", {"1": value}, contact=nameless)


def test_line_breaks_tabs_and_runs_of_spaces_are_collapsed():
    contact = Contact(fields={"street": " 1 High\r\nStreet\t\tPune      West\u2028"})

    message = compose("To {{1}}.\nBye", {"1": "the\n{street}"}, contact=contact)

    assert parameters(message)[0]["text"] == "the 1 High Street Pune West"
    assert message.text == "To the 1 High Street Pune West.\nBye"


@pytest.mark.parametrize("name", ["{city}", "{{2}}", "{link}", r"\1 \g<0>", "{x|y} %s {0}"])
def test_a_persons_value_is_never_read_as_a_placeholder(name):
    contact = Contact(name=name, fields={"city": "Pune"})

    message = compose("A {{1}} B {{2}}.", {"1": "{name}", "2": "{city}"}, contact=contact)

    assert message.text == f"A {name} B Pune."


def test_a_plain_brace_can_be_written():
    assert compose("A {{1}}.", {"1": r"\{name\} :}"}).text == "A {name} :}."


def test_a_url_buttons_value_is_percent_encoded_and_keeps_its_index():
    contact = Contact(fields={"city": "São Paulo/SP&x=1#"})
    row = buttons(quick_reply("More"), link("Shop", "https://shop.example/{{1}}"))

    message = compose("Hi.", {"button.1": "in/{city}?off=50% now"}, row, contact=contact)

    [button] = message.content["template"]["components"]
    assert (button["sub_type"], button["index"]) == ("url", "1")
    assert parameters(message)[0]["text"] == ("in/S%C3%A3o%20Paulo%2FSP%26x%3D1%23?off=50%25%20now")


@given(st.text(st.characters(codec="utf-8")).filter(str.split))
def test_any_value_survives_its_encoding_and_cannot_shape_the_address(value):
    encoded = Pattern.parse("{x}").url(lambda field: value)

    assert unquote(encoded) == " ".join(value.split())
    assert not set(encoded) & set("/?&=#: ")


def test_a_copy_code_and_a_quick_replys_payload_are_sent_in_their_own_shapes():
    row = buttons({"type": "COPY_CODE"}, quick_reply("Yes"), quick_reply("No"))

    message = compose("Hi.", {"button.0": "SAVE20", "button.1": "yes-{city}"}, row)

    assert [part["parameters"] for part in message.content["template"]["components"]] == [
        [{"type": "coupon_code", "coupon_code": "SAVE20"}],
        [{"type": "payload", "payload": "yes-Pune"}],
    ]


def test_a_tracked_link_fills_the_text_whole_and_our_own_button_with_its_token(settings):
    row = buttons(link("Shop", settings.PUBLIC_URL + "/l/{{1}}"))
    theirs = settings.PUBLIC_URL + "/l/abc123"

    message = compose("See {{1}} now.", {"1": "{link}"}, row, tracked=theirs)

    assert message.text == f"See {theirs} now."
    assert parameters(message, 1) == [{"type": "text", "text": "abc123"}]


def test_a_linked_document_is_sent_untouched_and_with_its_file_name():
    address = "https://files.example/Winter%20list.pdf?sig=a+b,c~"

    message = compose("Hi.", {"header": address}, header("DOCUMENT"))

    assert parameters(message)[0]["document"] == {"link": address, "filename": "Winter list.pdf"}


@pytest.mark.parametrize(
    ("key", "fits", "extra"),
    [
        ("1", 1020, []),
        ("header", 58, [header("TEXT", "A {{1}}")]),
        ("button.0", 20, [buttons({"type": "COPY_CODE"})]),
    ],
)
def test_a_value_one_character_past_the_limit_is_too_long(key, fits, extra):
    params = {"1": "x", key: "{name}"}

    assert compose("Hi {{1}}.", params, *extra, contact=Contact(name="x" * fits)).content
    with pytest.raises(TooLong):
        compose("Hi {{1}}.", params, *extra, contact=Contact(name="x" * (fits + 1)))


def test_a_limited_time_offer_follows_the_offers_current_end(draft, asha):
    params = {"1": "{first_name}", "button.0": "FLASH", "button.1": "flash"}
    campaign = states.launch(draft("flash_offer", params), "test")
    later = timezone.now() + timedelta(days=9)

    campaign = editing.change(campaign, "test", offer_ends_at=later)

    [parameter] = parameters(Composer(campaign).compose(asha), 1)
    assert parameter["limited_time_offer"] == {"expiration_time_ms": int(later.timestamp() * 1000)}


@pytest.mark.parametrize(
    ("offered", "language", "country", "chosen"),
    [
        ("en pt_BR pt_PT", "pt_PT", "BR", "pt_PT"),
        ("en pt_BR pt_PT", "pt-br", "", "pt_BR"),
        ("en pt_BR pt_PT", "pt", "PT", "pt_PT"),
        ("en pt_BR", "pt", "", "pt_BR"),
        ("en pt_BR", "pt-PT", "PT", "pt_BR"),
        ("pt_PT pt_BR", "pt", "AO", "pt_PT"),
        ("en es_AR es", "es_MX", "MX", "es"),
        ("en fil", "fi", "FI", "en"),
        ("en pt_BR", "", "BR", "en"),
    ],
)
def test_a_person_gets_the_nearest_language_or_the_default(offered, language, country, chosen):
    assert languages.choose(offered.split(), language, country) == chosen


def test_a_translation_is_used_with_its_own_values_where_it_has_them():
    campaign = CampaignFactory(params={"first_name": "{name|there}", "first_name@es": "{name|tú}"})
    same = {"name": campaign.template.name}
    TemplateFactory(**same, language="es", body="Hola {{first_name}}.")
    TemplateFactory(**same, language="fr", body="Salut {{first_name}}.", status="PENDING")
    TemplateFactory(**same, language="de", body="Hallo {{first_name}}.", account_id="other")
    composer = Composer(campaign)

    texts = [composer.compose(Contact(language=code)).text for code in ("es", "fr", "de")]

    assert texts == ["Hola tú.", *["Hi there, our sale is on."] * 2]
    campaign.translate = False
    assert Composer(campaign).compose(Contact(language="es")).template.language == "en"


def test_one_marketing_language_makes_the_whole_campaign_marketing():
    campaign = CampaignFactory(template__category="UTILITY")
    assert not Composer(campaign).marketing

    TemplateFactory(name=campaign.template.name, language="es")

    assert Composer(campaign).marketing


def test_a_batch_is_composed_with_one_query(django_assert_num_queries):
    campaign = Campaign.objects.get(pk=states.launch(CampaignFactory(), "test").pk)

    with django_assert_num_queries(1):
        composer = Composer(campaign)
        assert [composer.compose(ASHA) for _ in range(20)]


def test_a_one_off_is_filled_in_or_refused_with_the_cause():
    assert compose_template(TemplateFactory(), {"first_name": "{city}"}, ASHA).text == (
        "Hi Pune, our sale is on."
    )
    for extra, params, cause in [
        (header("GIF"), {}, "gif header"),
        (header("LOCATION"), {"header": "{city}"}, "not a latitude"),
        (header("IMAGE"), {}, "header has no value"),
        (header("IMAGE"), {"header": "/etc/hostname"}, "https://"),
    ]:
        with pytest.raises(Refusal, match=cause):
            compose_template(TemplateFactory(body="Hi.", extra=[extra]), params, ASHA)


@pytest.mark.parametrize("text", ["{a|x} and {b|x}", "{a|x} {b|y}", "{a} {b|y}", "{a|}", r"\{a}"])
def test_the_forms_fallback_box_loses_nothing(text):
    assert with_fallback(*split_fallback(text)) == text


def test_the_preview_styles_text_and_keeps_markup_as_text():
    assert whatsapp("*Hi* _<b>_ {{first_name}} a_b_c 2*3*4") == (
        "<b>Hi</b> <i>&lt;b&gt;</i> <mark>{{first_name}}</mark> a_b_c 2*3*4"
    )
