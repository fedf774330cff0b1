import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse
from playwright.sync_api import expect

from campaigns.models import Policy
from config.api.models import ApiKey
from contacts.details import Details
from contacts.upsert import upsert
from deliveries.models import Attempt
from tests.factories.contacts import ContactFactory
from tests.factories.users import PASSWORD, UserFactory
from tests.fixtures.browser import fill_login


@pytest.fixture
def page(sign_in):
    return sign_in(UserFactory(role="Admin", username="ada"))


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def sign_in_again(page):
    page.fill("[name=username]", "ada")
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")


def test_saving_an_open_contact_keeps_what_was_imported_since(page):
    asha = ContactFactory(tags=["old"])
    page.goto(reverse("admin:contacts_contact_change", args=[asha.pk]))
    page.get_by_role("link", name="Edit", exact=True).click()
    page.fill("[name=tags]", "old, mine")
    upsert([Details(asha.phone, fields={"city": "Pune"}, tags=("vip",))], source="import", actor="")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("“city” is now Pune")
    press(page, "Save")
    asha.refresh_from_db()
    assert asha.fields == {"city": "Pune"}
    assert [tag.name for tag in asha.tags.all()] == ["mine", "old", "vip"]


def test_saving_an_open_policy_keeps_another_admins_cap(page):
    page.goto(reverse("admin:campaigns_policy_changelist"))
    page.fill("[name=resting_days]", "9")
    Policy.objects.update(cap_per_week=1)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("“Offers in any 7 days” is now 1")
    press(page, "Save")
    assert (Policy.load().cap_per_week, Policy.load().resting_days) == (1, 9)


def test_a_double_click_and_a_reload_make_one_key(page):
    page.goto(reverse("admin:config_apikey_add"))
    page.fill("[name=name]", "Web shop")
    page.get_by_role("button", name="Create the key").dblclick()
    secret = page.locator("#secret").inner_text()
    page.reload()
    expect(page.locator("#secret")).to_have_text(secret)
    assert ApiKey.objects.count() == 1


def test_what_was_typed_comes_back_after_signing_in_but_no_secret_does(page):
    page.goto(reverse("admin:campaigns_number_add"))
    for name in ("phone_number_id", "account_id"):
        page.fill(f"[name={name}]", "123")
    for name in ("token", "webhook_secret"):
        page.fill(f"[name={name}]", "made-up-secret")
    page.check("[name=marketing_api]")
    Session.objects.all().delete()
    press(page, "Connect")
    assert "made-up-secret" not in page.evaluate("JSON.stringify(sessionStorage)")
    sign_in_again(page)
    expect(page.get_by_text("Nothing was sent or saved")).to_be_visible()
    expect(page.locator("[name=account_id]")).to_have_value("123")
    expect(page.locator("[name=marketing_api]")).to_be_checked()
    expect(page.locator("[name=token]")).to_have_value("")


def test_a_form_outlives_signing_in_again_in_another_tab(page):
    page.goto(reverse("admin:config_apikey_add"))
    page.fill("[name=name]", "Web shop")
    Session.objects.all().delete()
    fill_login(page.context.new_page(), "ada", PASSWORD)
    press(page, "Create the key")
    expect(page.locator("[name=name]")).to_have_value("Web shop")
    assert not ApiKey.objects.exists()
    press(page, "Create the key")
    assert ApiKey.objects.get().name == "Web shop"


def test_an_answer_outlives_the_session_and_is_sent_only_when_asked(shop, page):
    shop.sandbox.person(shop.person().phone).write("Is it in stock?")
    shop.run()
    page.get_by_role("link", name="Inbox").first.click()
    page.get_by_role("link", name="Is it in stock?").click()
    page.get_by_placeholder("Write an answer").fill("Yes, in blue.")
    Session.objects.all().delete()
    press(page, "Send")
    sign_in_again(page)
    expect(page.get_by_text("Nothing was sent or saved")).to_be_visible()
    expect(page.get_by_placeholder("Write an answer")).to_have_value("Yes, in blue.")
    assert not Attempt.objects.exists()
    press(page, "Send")
    assert Attempt.objects.get().text == "Yes, in blue."
