"""A campaign's editor and buttons in Chromium: left open, clicked twice, and gone back to."""

from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from campaigns.models import Campaign
from deliveries.runs import actions
from tests.factories.contacts import ContactFactory
from tests.factories.users import UserFactory
from tests.fixtures.shop import Shop

EDIT, CHECK, RESULTS = (
    "/admin/compose/sale/edit/",
    "/admin/results/sale/check/",
    "/admin/results/sale/",
)
WINTER_SALE = "winter_sale (en_US) · marketing"


@pytest.fixture
def shop(transactional_db, sandbox, client):
    """On the real clock, which the browser's cookies go by."""
    shop = Shop(sandbox, client, clock=None)
    shop.person()
    return shop


@pytest.fixture
def tabs(sign_in, shop):
    first = sign_in(UserFactory(role="Marketer"))
    tabs = first, first.context.new_page()
    for tab in tabs:
        tab.on("dialog", lambda dialog: dialog.accept())
    return tabs


def fill_value(page, value):
    page.get_by_label("{{first_name}}").first.fill(value)
    expect(page.locator("#rp-preview")).to_contain_text(f"Hi {value},")


def press(page, name):
    with page.expect_event("load"):
        page.get_by_role("button", name=name, exact=True).click()


def press_twice(page, name):
    """The second click comes after the first request has left, and before its answer."""
    with page.expect_event("load"):
        page.get_by_role("button", name=name).evaluate(
            "button => { button.click(); setTimeout(() => button.click(), 20); }"
        )


def says(page, text):
    expect(page.locator("body")).to_contain_text(text)


def stored():
    return Campaign.objects.get()


def test_an_open_check_neither_launches_nor_discards_what_it_did_not_show(tabs, shop):
    a, b = tabs
    ContactFactory(tags=["suppliers"])
    shop.draft(slug="sale")
    a.goto(CHECK)
    b.goto(EDIT)
    b.get_by_label("Send to", exact=True).select_option(label="suppliers")
    b.get_by_label("Template", exact=True).select_option(label=WINTER_SALE)
    fill_value(b, "friend")
    press(b, "Save and check")

    press(a, "Launch now")
    says(a, "“Tag” is now suppliers; “Template” is now winter_sale")
    assert stored().is_draft

    press(b, "Launch now")
    press(a, "Discard")
    says(a, "Nothing was done. Since you opened this page, “sale” is now launched.")
    assert stored().state == "running"


def test_an_open_editor_keeps_what_was_typed_and_what_was_changed_since(tabs, shop):
    a, b = tabs
    shop.draft("winter_sale", slug="sale", language="en_US", params={"first_name": "you"})
    a.goto(EDIT)
    b.goto(EDIT)
    b.get_by_label("Retry withheld messages").uncheck()
    fill_value(b, "friend")
    press(b, "Save and check")

    a.get_by_label("Campaign name").fill("Coats")
    press(a, "Save and check")
    says(a, "“Retry withheld messages” is now off")
    expect(a.get_by_label("Campaign name")).to_have_value("Coats")
    assert stored().name == "sale"

    press(a, "Save and check")
    assert (stored().name, stored().retry) == ("Coats", False)
    assert stored().params == {"first_name": "friend"}

    b.goto(EDIT)
    b.get_by_label("Campaign name").fill("Hats")
    press(a, "Discard")
    press(b, "Save and check")
    says(b, "Someone discarded this draft")
    press(b, "Save and check")
    assert (stored().name, stored().params) == ("Hats", {"first_name": "friend"})


def test_a_double_click_and_back_make_no_second_draft(tabs):
    page, _ = tabs
    page.goto("/admin/compose/")
    page.get_by_label("Campaign name").fill("Sale")
    page.get_by_label("Send to", exact=True).select_option(label="customers")
    page.get_by_label("Template", exact=True).select_option(label=WINTER_SALE)
    fill_value(page, "you")
    press_twice(page, "Save and check")
    assert Campaign.objects.count() == 1

    for value in ("friend", "neighbour"):
        saved = stored().params["first_name"]
        page.go_back()
        expect(page.get_by_label("{{first_name}}").first).to_have_value(saved)
        fill_value(page, value)
        press(page, "Save and check")
        assert stored().params == {"first_name": value}

    press_twice(page, "Duplicate")
    assert Campaign.objects.count() == 2


def test_a_scheduled_campaign_asks_before_it_starts_early(tabs, shop):
    a, b = tabs
    shop.launch(slug="sale", starts_at=timezone.now() + timedelta(days=2))
    a.goto(RESULTS)
    press(a, "Back to draft")
    press(a, "Schedule")

    b.goto(RESULTS)
    b.get_by_role("link", name="Postpone").click()
    b.locator("[name=starts_at]").fill("")
    b.locator("[name=starts_at_time]").fill("")
    press(b, "Save")
    with b.expect_event("load"):
        b.get_by_label("Campaign name").press("Enter")
    says(b, "Start sending now?")
    assert not stored().start_has_passed

    press(b, "Save and start now")
    shop.run()
    press(a, "Back to draft")
    says(a, "“State” is now running")
    assert stored().deliveries.count() == 1


def test_a_refresh_brings_resume_but_vouches_for_nothing_else(tabs, shop):
    a, _ = tabs
    sale = shop.launch("winter_sale", slug="sale", language="en_US", params={"first_name": "you"})
    a.goto(RESULTS)
    actions.pause(sale, "test")
    actions.change(sale, "test", params={"first_name": "friend"})

    press(a, "Resume")
    says(a, "Since you opened this page, “Values” has changed.")
    assert stored().state == "paused"

    press(a, "Resume")
    assert stored().state == "running"
