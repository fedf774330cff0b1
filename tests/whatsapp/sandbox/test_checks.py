import pytest

from tests.whatsapp.sending import ASHA, button, client_of, events, send, statuses, template, texts
from whatsapp import payloads
from whatsapp.results import Accepted, ProviderError

NAME = texts("body", "Asha")
COUPON = [texts("header", "Asha"), NAME, button(1, "copy_code", "coupon_code", "W26")]
OFFER = [NAME, button(0, "copy_code", "coupon_code", "W26"), button(1, "url", "text", "w26")]
ENDS = {
    "type": "limited_time_offer",
    "parameters": [{"type": "limited_time_offer", "limited_time_offer": {"expiration_time_ms": 9}}],
}
DRAFT = {"name": "spring", "language": "en_US", "category": "MARKETING"}


def header(kind, **content):
    return {"type": "header", "parameters": [{"type": kind, kind: content}]}


def draft(text, **more):
    return DRAFT | {"components": [{"type": "BODY", "text": text, **more}]}


@pytest.mark.parametrize(
    "content",
    [
        template("weekend_sale", texts("body", "Asha", "20%")),
        template("winter_sale", texts("body", first_name="Asha"), language="es"),
        template("coupon", *COUPON, button(0, "url", "text", "w26")),
        template("flash_offer", *OFFER, ENDS),
        template("catalogue", NAME, header("document", link="https://shop.example/a.pdf")),
        template("shop_opening", NAME, header("location", latitude=18.5, longitude=73.8)),
    ],
)
def test_a_correct_template_is_accepted(sandbox, content):
    assert isinstance(send(sandbox, content=content), Accepted)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (template("no_such_template"), 132001),
        (template("hello", language="fr"), 132001),
        (template("weekend_sale", NAME), 132000),
        (template("hello", texts("header", "Asha")), 132000),
        (template("winter_sale", NAME), 100),
        (template("winter_sale", texts("body", surname="Rao")), 100),
        (template("weekend_sale", texts("body", "Asha", "")), 100),
        (template("weekend_sale", texts("body", "Asha\nRao", "20%")), 132018),
        (template("weekend_sale", texts("body", "Asha     Rao", "20%")), 132018),
        (template("weekend_sale", texts("body", "A" * 1000, "20%")), 132005),
        (template("coupon", *COUPON), 131008),
        (template("coupon", *COUPON, button(0, "url", "text", "a b")), 100),
        (template("coupon", *COUPON, button(0, "quick_reply", "payload", "x")), 132018),
        (template("flash_offer", *OFFER), 131008),
        (template("catalogue", NAME), 132012),
        (template("catalogue", NAME, header("image", link="https://shop.example/a.jpg")), 132012),
        (template("new_arrivals", NAME, header("image", id="12345")), 131009),
        (payloads.text("x" * 4097), 100),
        (template() | {"to": "919000000001"}, 131009),
        (template() | {"to": "+918000000001"}, 131021),
        (template() | {"messaging_product": None}, 100),
        ({"type": "template", "template": 7}, 132001),
    ],
)
def test_a_wrong_request_is_refused_with_metas_code_and_nothing_follows(sandbox, content, code):
    assert send(sandbox, content=content).code == code
    assert (len(sandbox.requests), sandbox.taken, events(sandbox)) == (1, [], [])


@pytest.mark.parametrize(("status", "code"), [("PAUSED", 132015), ("DISABLED", 132016)])
def test_a_template_that_meta_stops_is_announced_and_refused(sandbox, status, code):
    sandbox.manager().change_template("hello", status=status)
    assert send(sandbox).code == code
    [change] = events(sandbox)
    assert (change.name, change.language, change.status) == ("hello", "en_US", status)


def test_each_account_has_its_own_token_and_templates(sandbox):
    other = sandbox.add_number(account_id="100000000000002", token="other-token")
    sandbox.manager(other).templates.clear()
    assert send(sandbox, number=other).code == 132001
    with client_of(sandbox) as client:
        sandbox.number.token = "a-new-token"
        assert client.send(payloads.envelope(ASHA, template(), "")).code == 190


def test_an_upload_serves_its_own_kind_of_header_for_thirty_days(sandbox, clock):
    with client_of(sandbox) as client:
        media_id = client.upload_media("Zoë's list.pdf", "application/pdf", b"%PDF\r\n\xff\x00")
    assert (sandbox.uploads[0].filename, sandbox.uploads[0].size) == ("Zoë's list.pdf", 8)
    catalogue = template("catalogue", NAME, header("document", id=media_id))
    picture = template("new_arrivals", NAME, header("image", id=media_id))
    assert send(sandbox, content=picture).code == 132012
    clock.skip(days=29)
    assert isinstance(send(sandbox, content=catalogue), Accepted)
    clock.skip(days=1)
    assert send(sandbox, content=catalogue).code == 131009


def test_free_text_arrives_only_within_a_day_of_their_writing_to_that_number(sandbox, clock):
    other, thanks = sandbox.add_number(), payloads.text("Thanks")
    sandbox.person(ASHA).write("Hello")
    send(sandbox, content=thanks)
    send(sandbox, content=thanks, number=other)
    clock.skip(hours=24)
    send(sandbox, content=thanks)
    assert statuses(sandbox) == ["sent", "delivered", 131047, 131047]


def test_the_marketing_endpoint_takes_only_marketing_templates(sandbox):
    utility = template("order_update", texts("body", "Asha", "17"))
    assert send(sandbox, content=utility, marketing_api=True).code == 134100
    assert send(sandbox, content=payloads.text("Hi"), marketing_api=True).code == 131055
    send(sandbox, marketing_api=True)
    assert [request.category for request in sandbox.taken] == ["marketing_lite"]


def test_some_marketing_may_go_only_by_the_marketing_endpoint(sandbox):
    sandbox.manager().add_template("bid", "Our sale is on.", optimization_spec={"bid_amount": 5})
    assert send(sandbox, content=template("bid")).code == 131061
    sandbox.number.marketing_api_only = True
    assert send(sandbox).code == 131063
    assert isinstance(send(sandbox, content=template("bid"), marketing_api=True), Accepted)


def test_an_account_that_is_not_onboarded_falls_back_unless_strict(sandbox):
    sandbox.number.onboarded = False
    strict = template() | {"product_policy": "STRICT"}
    assert send(sandbox, content=strict, marketing_api=True).code == 134102
    send(sandbox, marketing_api=True)
    assert [request.category for request in sandbox.taken] == ["marketing"]


def test_sends_past_the_rate_are_throttled(sandbox):
    sandbox.number.rate, sandbox.number.enforce_rate = 0.001, True
    assert send(sandbox).code == 130429


def test_a_new_template_is_reviewed_and_then_synced_for_the_marketing_endpoint(new_sandbox, clock):
    sandbox, spring = new_sandbox(clock=clock, review_seconds=60), template("spring")
    with client_of(sandbox) as client:
        assert client.create_template(draft("Spring is here."))["status"] == "PENDING"
    assert send(sandbox, content=spring).code == 132001
    clock.skip(minutes=1)
    assert [change.status for change in events(sandbox)] == ["APPROVED"]
    assert isinstance(send(sandbox, content=spring), Accepted)
    assert send(sandbox, content=spring, marketing_api=True).code == 134101
    clock.skip(minutes=10)
    assert isinstance(send(sandbox, content=spring, marketing_api=True), Accepted)


@pytest.mark.parametrize(
    ("submitted", "cause"),
    [
        (draft("Hello.") | {"name": "Spring Sale"}, "lowercase"),
        (draft("Hello.") | {"name": "hello"}, "already exists"),
        (draft("Hi {{1}}, welcome."), "example.body_text"),
        (draft("Hi {{1}}", example={"body_text": [["Asha"]]}), "start or end"),
        (draft("Hi {{name}}, welcome."), "parameter_format"),
        (draft("x" * 1025), "too long"),
        (DRAFT, "needs a body"),
    ],
)
def test_a_template_that_meta_would_refuse_is_refused(sandbox, submitted, cause):
    with client_of(sandbox) as client, pytest.raises(ProviderError, match=cause):
        client.create_template(submitted)
