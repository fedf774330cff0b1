from playwright.sync_api import expect

from deliveries.models import SavedReply
from tests.deliveries.support.test_attachments import PHOTO, SAMPLES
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

    page.get_by_role("link", name="Inbox").first.click()
    page.get_by_label("Find a person").fill("090000 00001")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Copy for the customer").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("We tried to send you a message")
    assert "We will try again on Saturday" in copied

    page.get_by_role("link", name="Inbox").click()
    page.get_by_role("link", name="My sister got your offer").click()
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


def press_twice(page, name):
    """Both clicks reach the server, as on a slow connection."""
    button = page.get_by_role("button", name=name, exact=True).first
    button.evaluate(
        """async (button) => {
            const body = new URLSearchParams(new FormData(button.form, button));
            const url = button.form.getAttribute("action") ?? location.href;
            await fetch(url, { method: "POST", body, redirect: "manual", credentials: "include" });
        }"""
    )
    button.dblclick()


def test_a_resend_or_a_note_acts_once_from_a_double_click_or_a_second_tab(sign_in, shop):
    asha = shop.person(phone=PHONE, name="Asha Sample")
    shop.sandbox.script(reset=True, taken=False)
    campaign = shop.launch(name="Sale")
    shop.run()
    page = sign_in(UserFactory(role="Support"))
    page.goto("/admin/support/failures/list/")
    page.get_by_label("Select Asha").check()
    page.get_by_label("Note", exact=True).fill("Rang her")
    press_twice(page, "Add note")
    expect(page.get_by_text("Note added to 1 delivery").first).to_be_visible()
    assert shop.delivery(campaign).note == "Rang her"

    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(f"/admin/support/person/?q={asha.phone[1:]}")
        tab.get_by_role("button", name="Send again").click()
    press_twice(page, "Send 1 message again anyway")
    expect(page.get_by_text("1 message will go again now").first).to_be_visible()
    shop.later(minutes=5)
    other.get_by_role("button", name="Send 1 message again anyway").click()
    expect(other.get_by_role("alert")).to_contain_text("is now unknown, after 2 tries")
    shop.later(minutes=5)
    assert len(shop.sandbox.requests) == 2


def test_answers_go_once_keep_their_drafts_and_never_miss_what_came_since(sign_in, shop):
    asha, ravi = shop.person(phone=PHONE, name="Asha Sample"), shop.person(name="Ravi Sample")
    shop.sandbox.withhold(ravi.phone)
    shop.launch(name="Sale", send_on_reply=True)
    shop.run()
    shop.sandbox.person(PHONE).write("In blue?")
    shop.sandbox.person(ravi.phone).write("My parcel came broken")
    shop.run()
    page, colleague = (sign_in(UserFactory(role="Support")) for _ in range(2))
    # As if each pressed Send in the seconds before their page fetched the news.
    for tab in (page, colleague):
        tab.route("**/*version=*", lambda route: route.fulfill(status=204))
        tab.goto("/admin/support/replies/")
    to_asha, to_ravi = (f"Your answer to {one.phone}" for one in (asha, ravi))
    page.get_by_role("link", name="Ravi Sample").click()
    page.get_by_label(to_ravi).fill("So sorry")
    for tab in (page, colleague):
        tab.get_by_role("link", name="Asha Sample").click()
    page.get_by_label(to_asha).fill("Yes, in blue")
    press_twice(page, "Send")
    expect(page.get_by_text("Sending your answer").first).to_be_visible()
    page.get_by_role("link", name="Ravi Sample").click()
    expect(page.get_by_label(to_ravi)).to_have_value("So sorry")
    page.get_by_role("button", name="Stop this offer").click()
    expect(page.get_by_text("No offer will follow")).to_be_visible()

    colleague.get_by_label(to_asha).fill("Only in green")
    colleague.get_by_role("button", name="Send", exact=True).first.click()
    expect(colleague.get_by_role("alert")).to_contain_text("“Yes, in blue”, by")
    expect(colleague.get_by_label("Your answer")).to_have_value("Only in green")
    colleague.get_by_label("Your answer").fill("Yes, in blue")
    colleague.get_by_role("button", name="Send", exact=True).click()
    expect(colleague.get_by_text("so it was not sent again")).to_be_visible()

    shop.sandbox.person(ravi.phone).write("It was the lamp")
    shop.later(minutes=6)
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("It was the lamp")
    shop.sandbox.script(ravi.phone, fail=131026, times=1)
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.locator("main")).to_contain_text("Nobody is waiting")
    shop.run()
    page.reload()
    expect(page.locator(".rp-bubble.is-lost").last).to_contain_text("So sorry")
    expect(page.get_by_label(to_ravi)).to_have_value("")
    assert [request.text for request in shop.sandbox.requests[2:]] == ["Yes, in blue", "So sorry"]


def test_the_inbox_shows_files_takes_in_news_and_sends_a_saved_reply_with_a_photo(sign_in, shop):
    shop.person(phone=PHONE, name="Asha Sample")
    SavedReply.objects.create(title="Returns", text="Sorry {first_name}, we will collect it.")
    asha = shop.sandbox.person(PHONE)
    asha.send_file("image", "image/jpeg", PHOTO, caption="It came like this")
    asha.send_file("video", "video/mp4", (SAMPLES / "h264.mp4").read_bytes())
    shop.run()
    user = UserFactory(role="Support")
    page = sign_in(user, viewport={"width": 360, "height": 740})
    page.goto("/admin/support/replies/")
    page.get_by_role("link", name="Asha Sample").click()
    expect(page.get_by_role("region", name="Conversations", exact=True)).to_be_hidden()
    page.wait_for_function("document.querySelector('.rp-picture img').naturalWidth > 0")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.get_by_label("Saved replies").select_option(label="Returns")
    page.get_by_label("Attach").set_input_files(SAMPLES / "rgb.jpg")
    asha.write("Can you replace it?")
    shop.run()
    expect(page.get_by_role("log")).to_contain_text("Can you replace it?", timeout=30_000)
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.get_by_label("Handled by")).to_have_value(str(user.pk))
    shop.run()
    assert shop.sandbox.taken[0].body["image"]["caption"] == "Sorry Asha, we will collect it."
    assert shop.sandbox.marked_read

    page.get_by_label("Handled by").select_option("")
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    page.get_by_role("link", name="Back to the list").click()
    expect(page.locator("main")).to_contain_text("Nobody is waiting")
