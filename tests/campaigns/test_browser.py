"""The parts that only a browser runs: previews that follow the typing."""

from playwright.sync_api import expect

from campaigns.models import Campaign, Template
from tests.campaigns.files import PNG
from tests.factories.campaigns import EventFactory, TemplateFactory
from tests.factories.contacts import ContactFactory
from tests.factories.users import UserFactory

expect.set_options(timeout=30_000)


def test_a_marketer_builds_a_campaign_and_watches_its_preview(sign_in, number, asha):
    ContactFactory(name="", tags=["vip"])
    page = sign_in(UserFactory(role="Marketer"))
    page.goto("/admin/compose/")
    preview = page.get_by_role("complementary", name="Preview")

    page.get_by_label("Campaign name").fill("New coats")
    page.get_by_label("Send to", exact=True).select_option(label="vip")
    expect(page.locator("#rp-count")).to_contain_text("2 people")
    page.get_by_label("Template", exact=True).select_option(
        label="new_arrivals (en_US) · marketing"
    )
    page.get_by_label("{{1}}").fill("dear ")
    page.get_by_role("button", name="first_name").click()
    expect(preview).to_contain_text("Hi dear Asha, these")

    page.get_by_role("button", name="Next person").click()
    expect(preview).to_contain_text("Would be skipped")
    page.get_by_label("If they have none").fill("friend")
    expect(preview).to_contain_text("Hi dear friend, these")
    picture = {"name": "coats.png", "mimeType": "image/png", "buffer": PNG}
    page.get_by_label("Header image").set_input_files(picture)
    expect(preview.get_by_alt_text("coats.png")).to_be_visible()
    expect(preview).not_to_contain_text("Before you can launch")

    page.get_by_role("button", name="Save and check").click()
    page.wait_for_url("**/check/")
    expect(page.get_by_alt_text("coats.png")).to_be_visible()
    assert Campaign.objects.get().params == {"1": "dear {first_name|friend}"}


def test_a_marketer_writes_a_template_on_a_phone(sign_in, number):
    page = sign_in(UserFactory(role="Marketer"), viewport={"width": 390, "height": 800})
    page.goto("/admin/campaigns/template/add/")
    preview = page.get_by_role("complementary", name="Preview")

    page.get_by_label("Name", exact=True).fill("primavera")
    page.get_by_label("Language").fill("es")
    page.get_by_label("Message", exact=True).fill("Hola {{nombre}}, ya es *primavera*.")
    page.get_by_label("Example of {{nombre}}").press_sequentially("Eva", delay=250)
    expect(preview).to_contain_text("Hola Eva, ya es primavera.")
    expect(preview).to_contain_text("Detener promociones")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.get_by_role("button", name="Submit to Meta").click()
    expect(page.get_by_text("In review")).to_be_visible()
    assert Template.objects.get(name="primavera").language == "es"


def test_metas_verdict_on_a_template_shows_without_a_reload(sign_in, number):
    template = TemplateFactory(status="PENDING")
    page = sign_in(UserFactory(role="Marketer"))
    listing = page.context.new_page()
    page.goto(f"/admin/campaigns/template/{template.pk}/change/")
    listing.goto(f"/admin/campaigns/template/?q={template.name}")
    expect(listing.locator("tbody")).to_contain_text("In review")

    Template.objects.filter(pk=template.pk).update(status="APPROVED")

    expect(page.get_by_role("link", name="Use in a campaign")).to_be_visible()
    expect(listing.locator("tbody")).to_contain_text("Approved")


def test_a_marketer_makes_an_offer_on_request_with_a_buttons_word(sign_in, number, asha):
    page = sign_in(UserFactory(role="Marketer"))
    page.goto("/admin/compose/")
    page.get_by_label("Campaign name").fill("This week")
    page.get_by_label("Send to", exact=True).select_option(label="vip")
    page.get_by_label("Template", exact=True).select_option(label="hello (en_US) · marketing")
    words, save = page.get_by_label("Reply words"), page.get_by_role("button", name="Save and")
    expect(words).to_be_hidden()

    page.get_by_label("Send when they ask").check()
    expect(page.get_by_label("Retry withheld messages")).to_be_hidden()
    save.click()
    expect(page.get_by_text("Give the word")).to_be_visible()
    words.fill("YES, stop")
    save.click()
    expect(page.get_by_text("take it as an opt-out")).to_be_visible()
    expect(page.get_by_role("button", name="Stop promotions")).to_have_count(0)
    words.fill("YES")
    page.get_by_role("button", name="Tell me more").dblclick()
    save.click()
    expect(page.get_by_text("When they reply “YES” or “Tell me more”")).to_be_visible()

    page.go_back()
    expect(words).to_have_value("YES, Tell me more")
    page.get_by_label("Send to a list").check()
    save.click()
    page.wait_for_url("**/check/")
    assert Campaign.objects.values_list("only_on_reply", "reply_words").get() == (False, [])


def test_a_marketer_makes_a_cart_reminder_from_an_event_that_came(sign_in, number, asha):
    EventFactory(name="cart_abandoned", contact=asha, values={"item": "a blue kurta"})
    page = sign_in(UserFactory(role="Marketer"))
    page.goto("/admin/compose/")
    preview = page.get_by_role("complementary", name="Preview")
    expect(page.get_by_label("Wait first")).to_be_hidden()

    page.get_by_label("Send it only then").check()
    page.get_by_label("Send when something happens").check()
    expect(page.get_by_label("Send nothing more")).to_be_checked()
    expect(page.get_by_label("Send it only then")).to_be_hidden()
    page.get_by_label("Campaign name").fill("Cart")
    page.get_by_role("button", name="cart_abandoned").click()
    expect(page.get_by_text("The latest arrived")).to_be_visible()
    page.get_by_label("Wait first").fill("1 hour")
    page.get_by_label("Send to", exact=True).select_option(label="Everyone")
    expect(page.locator("#rp-count")).to_contain_text("1 person today. An event starts")
    page.get_by_label("Template", exact=True).select_option(
        label="weekend_sale (en_US) · marketing"
    )
    page.get_by_label("{{1}}").fill("{first_name}")
    page.get_by_label("{{2}}").focus()
    page.get_by_role("button", name="event.item").click()
    expect(preview).to_contain_text("Hi Asha, our weekend sale is on, with a blue kurta off")
    page.get_by_text("For your shop's developer").click()
    expect(page.locator("#rp-request-1")).to_contain_text('"item": "Example item"')

    page.get_by_role("button", name="Save and check").click()
    expect(page.get_by_text("Launching sends nothing by itself")).to_be_visible()
