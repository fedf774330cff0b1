from playwright.sync_api import expect

from tests.factories.users import UserFactory

PHONE = "+919000000001"
PAGES = ["failures/", "failures/list/", "replies/", "person/", "person/?q=919000000001"]


def test_a_morning_in_support(sign_in, shop):
    shop.person(phone=PHONE, name="Asha Sample")
    shop.sandbox.person(PHONE).cap(hours=100)
    *refused, lost = shop.people(3)
    for person in refused:
        shop.sandbox.script(person.phone, fail=131009)
    shop.sandbox.script(lost.phone, reset=True, taken=False, times=1)
    campaign = shop.launch(name="Sale")
    shop.run()
    shop.sandbox.person(PHONE).write("My sister got your offer. Where is mine?")
    shop.run()
    page = sign_in(UserFactory(role="Support"), permissions=["clipboard-read", "clipboard-write"])
    page.on("dialog", lambda dialog: dialog.accept())
    main = page.locator("main")

    page.goto("/admin/support/failures/")
    main.get_by_role("link", name="A value in the message is missing").click()
    page.get_by_label("This page").check()
    expect(main.locator("output")).to_have_text("2 selected")
    page.get_by_label("Note", exact=True).fill("Told the shop")
    page.get_by_role("button", name="Mark reviewed").click()
    expect(main).to_contain_text("Nobody is left in this list")

    page.get_by_role("link", name="See all causes").click()
    main.get_by_role("link", name="WhatsApp did not answer").click()
    page.get_by_label(f"Select {lost.name}").check()
    page.get_by_role("button", name="Send again").click()
    page.get_by_role("button", name="Send 1 message again anyway").click()
    expect(page.get_by_text("1 message will go again now")).to_be_visible()

    page.get_by_role("link", name="Look up a person").first.click()
    page.get_by_label("Paste their number").fill("090000 00001")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Copy explanation").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("WhatsApp held this back because Asha")
    assert "We will try again on Saturday" in copied

    page.get_by_role("link", name="Replies").click()
    page.get_by_role("button", name="Send “Sale”").click()
    expect(page.get_by_text("“Sale” is on its way")).to_be_visible()
    page.get_by_placeholder("Write an answer").fill("Here it comes!")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(main).to_contain_text("Nobody is waiting")
    shop.run()
    assert shop.outcomes(campaign) == {"delivered": 2, "failed": 2}
    assert "Here it comes!" in [request.text for request in shop.sandbox.taken]

    page.set_viewport_size({"width": 360, "height": 740})
    for path in PAGES:
        page.goto(f"/admin/support/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    page.get_by_role("button", name="Opt out of all").click()
    expect(main).to_contain_text("Nothing has been sent since")
