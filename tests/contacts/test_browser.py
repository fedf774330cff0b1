from django.contrib import admin
from playwright.sync_api import expect

from contacts.models import Contact
from optouts.models import ConsentEvent
from tests.factories.contacts import ContactFactory
from tests.factories.users import UserFactory

PATIENCE = 30_000


def test_all_who_match_are_tagged_though_one_page_shows(sign_in, monkeypatch):
    monkeypatch.setattr(admin.site.get_model_admin(Contact), "list_per_page", 2)
    ContactFactory.create_batch(3, name="Asha")
    ContactFactory(name="Ravi")
    page = sign_in(UserFactory(role="Marketer"))
    page.goto("/admin/contacts/?q=asha")
    expect(page.locator(".rp-list-foot")).to_contain_text("3 people", timeout=PATIENCE)
    page.check(".action-toggle")
    expect(page.locator(".action-counter")).to_have_text("2 of 2 selected")
    page.get_by_role("link", name="Select all that match").click()
    expect(page.locator(".action-counter")).to_be_hidden()
    page.select_option("[name=action]", "tag")
    page.get_by_label("Tag to add or remove").fill("vip")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("Added the tag “vip” to 3 people.")).to_be_visible(timeout=PATIENCE)


def test_a_phrase_is_tried_without_opting_anyone_out(sign_in):
    page = sign_in(UserFactory(role="Admin"))
    page.goto("/admin/optouts/rule/")
    page.get_by_label("Try a message").fill("Parar promoções, por favor")
    expect(page.locator("#verdict")).to_contain_text("opted out of marketing", timeout=PATIENCE)
    assert not ConsentEvent.objects.exists()
