"""Writing a carousel and filling it in, where files are chosen and forms are mistyped."""

from playwright.sync_api import expect

from campaigns.models import Campaign, Template
from tests.campaigns.files import PNG
from tests.factories.users import UserFactory
from whatsapp import templates

expect.set_options(timeout=30_000)


def card(page, number):
    return page.get_by_role("group", name=f"Card {number}", exact=True)


def picture(name):
    return {"name": name, "mimeType": "image/png", "buffer": PNG}


def test_a_marketer_writes_a_carousel_and_a_typo_loses_no_file(sign_in, number):
    page = sign_in(UserFactory(role="Marketer"))
    page.goto("/admin/campaigns/template/add/")
    preview = page.get_by_role("complementary", name="Preview")

    page.get_by_label("Name", exact=True).fill("Picks")
    page.get_by_label("Format").select_option(label="A carousel of images")
    page.get_by_label("Message", exact=True).fill("Our picks for the week.")
    for index, name in enumerate(["coats", "scarves"], 1):
        card(page, index).get_by_label("Sample image").set_input_files(picture(f"{name}.png"))
        card(page, index).get_by_label("Text").fill(f"New {name}.")
    expect(preview.get_by_alt_text("scarves.png")).to_be_visible()
    expect(preview.get_by_text("New scarves.")).to_be_in_viewport(ratio=0.9)
    expect(card(page, 3)).to_be_hidden()

    page.get_by_role("button", name="Submit to Meta").click()
    expect(card(page, 2)).to_contain_text("Using scarves.png")
    expect(preview.get_by_alt_text("scarves.png")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("picks")
    page.get_by_role("button", name="Submit to Meta").click()

    expect(page.get_by_text("In review")).to_be_visible()
    cards = templates.read(Template.objects.get(name="picks").components).cards
    assert [card.body for card in cards] == ["New coats.", "New scarves."]


def test_a_marketer_fills_in_a_carousel_on_a_phone_and_loses_no_file(sign_in, number, asha):
    page = sign_in(UserFactory(role="Marketer"), viewport={"width": 390, "height": 800})
    lookbook = Template.objects.get(name="lookbook")
    page.goto(f"/admin/compose/?template={lookbook.pk}&audience=tag:{asha.tags.get().pk}")
    preview = page.get_by_role("complementary", name="Preview")

    page.get_by_label("Campaign name").fill("Picks")
    page.get_by_label("Tracked link leads to").fill("https://shop")
    card(page, 1).get_by_label("Image", exact=True).set_input_files(picture("coats.png"))
    card(page, 1).get_by_label("{{1}}").fill("₹900")
    with page.expect_response("**/compose/values/**"):  # Which draws the fields afresh.
        page.get_by_label("Send each person their own language").click()
    expect(preview).to_contain_text("Wool coats, from ₹900")
    expect(preview.get_by_alt_text("coats.png")).to_be_visible()

    page.get_by_role("button", name="Save and check").click()
    expect(card(page, 1)).to_contain_text("Using coats.png")
    expect(preview.get_by_alt_text("coats.png")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_label("Tracked link leads to").fill("")
    card(page, 2).get_by_label("Image", exact=True).set_input_files(picture("scarves.png"))
    page.get_by_role("button", name="Save and check").click()

    page.wait_for_url("**/check/")
    assert [*map(str, Campaign.objects.get().files.values())] == ["coats.png", "scarves.png"]
