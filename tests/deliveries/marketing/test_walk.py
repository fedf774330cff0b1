"""A marketer's work, from a draft to a follow-up, in Chromium."""

import pytest
from playwright.sync_api import expect

from contacts.models import Contact
from deliveries.reports import caching
from tests.factories.campaigns import TestRecipientFactory
from tests.factories.users import UserFactory
from tests.fixtures.shop import Shop

PHONE = {"width": 375, "height": 740}


@pytest.fixture
def shop(transactional_db, sandbox, client):
    """On the real clock, which the browser's cookies go by."""
    shop = Shop(sandbox, client, clock=None)
    shop.policy(quiet_start=None, quiet_end=None)
    return shop


def test_from_the_check_to_a_follow_up(sign_in, shop):
    shop.sandbox.withhold(shop.people(3)[0].phone, times=1)
    shop.person(marketing_delivered=3)
    shop.draft(name="Winter sale", retry=False)
    page = sign_in(UserFactory(role="Marketer"))
    page.on("dialog", lambda dialog: dialog.accept())

    page.goto("/admin/results/")
    page.get_by_role("link", name="Winter sale").click()
    page.get_by_role("switch", name="Leave out the inactive").click()
    expect(page.get_by_role("link", name="Will be sent to 3")).to_be_visible()
    page.get_by_role("button", name="Launch now").click()
    expect(page.locator("#state")).to_have_text("Running")

    shop.run()
    # With no reload: the results and the state arrive by themselves.
    expect(page.get_by_role("link", name="Reached 2")).to_be_visible(timeout=30_000)
    expect(page.locator("#state")).to_have_text("Finished", timeout=30_000)

    page.goto("/admin/results/")
    page.get_by_role("switch", name="Retry withheld messages in Winter sale").press("Space")
    expect(page.get_by_text("1 retry planned, the first on")).to_be_visible()
    expect(page.get_by_role("switch", name="in Winter sale")).to_be_focused()

    page.get_by_role("link", name="Winter sale").click()
    page.get_by_role("listitem").filter(has_text="Ever withheld").get_by_role("link").click()
    expect(page.locator("#people tbody tr")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "retry_scheduled" in download.value.path().read_text()
    page.get_by_label("Tag for a follow-up").fill("missed it")
    page.get_by_role("button", name="Tag them all").click()
    expect(page.get_by_text("to 1 person")).to_be_visible()
    assert Contact.objects.filter(tags__name="missed it").count() == 1


def test_every_page_counts_in_the_background_and_fits_a_dark_phone(sign_in, shop, monkeypatch):
    monkeypatch.setattr(caching, "MANY_ROWS", 1)
    shop.sandbox.withhold(shop.people(3, name="W" * 80)[0].phone, times=1)
    shop.launch(slug="sale", name="W" * 120)
    shop.run()
    shop.draft(slug="next")
    page = sign_in(UserFactory(role="Marketer"), viewport=PHONE, color_scheme="dark")
    paths = ("", "results/", "results/sale/", "results/next/check/", "people/", "saturation/")

    for path in (*paths, "template-results/"):
        page.goto(f"/admin/{path}")
        expect(page.locator("html.dark h1")).to_be_visible()
        expect(page.locator(".rp-loading")).to_have_count(0, timeout=30_000)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


def test_a_tests_result_arrives_without_a_reload(sign_in, shop):
    shop.person()
    shop.sandbox.withhold(TestRecipientFactory().phone, times=1)
    shop.draft(slug="sale")
    page = sign_in(UserFactory(role="Marketer"))
    page.goto("/admin/results/sale/check/")

    page.get_by_role("button", name="Send a test").click()
    expect(page.locator("#tests")).to_contain_text("Queued")
    shop.run()

    expect(page.locator("#tests")).to_contain_text("Withheld", timeout=30_000)


def test_on_a_phone_the_retry_switch_is_in_sight_and_stays_under_the_finger(sign_in, shop):
    shop.sandbox.withhold(shop.people(2)[0].phone, times=1)
    shop.launch(slug="sale")
    shop.run()
    page = sign_in(UserFactory(role="Marketer"), viewport=PHONE)
    page.goto("/admin/results/sale/")
    switch = page.get_by_role("switch", name="Retry withheld messages")
    expect(switch).to_be_in_viewport()
    assert page.get_by_role("button", name="Menu").bounding_box()["width"] >= 44

    for scrolled, said in [(0, "Retries are off"), (150, "Retries are on")]:
        page.evaluate(f"scrollTo(0, {scrolled})")
        before = switch.bounding_box()["y"]
        switch.click()
        expect(page.locator("#rp-messages").get_by_text(said)).to_be_in_viewport()
        page.wait_for_load_state()
        assert switch.bounding_box()["y"] == pytest.approx(before, abs=1)
