from base64 import b32decode

from django_otp.oath import totp
from playwright.sync_api import expect

from tests.factories.users import PASSWORD, UserFactory

expect.set_options(timeout=30_000)


def test_an_admin_requires_it_sets_it_up_and_signs_in_with_a_recovery_code(sign_in):
    admin = UserFactory(role="Admin")
    page = sign_in(admin)
    page.goto("/admin/auth/user/")
    page.get_by_role("button", name="Require two-factor login").click()

    key = b32decode(page.locator("#key").inner_text().replace(" ", ""))
    page.get_by_label("Code", exact=True).fill(f"{totp(key):06}")
    page.get_by_role("button", name="Turn on").dblclick()
    recovery_code = page.locator("#codes").inner_text().split()[0]
    page.get_by_role("link", name="I have saved them").click()
    expect(page.get_by_role("button", name="Stop requiring")).to_be_visible()

    page.context.clear_cookies()
    page.goto("/admin/two-factor/")
    page.fill("[name=username]", admin.username)
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.get_by_label("Code", exact=True).fill(recovery_code)
    page.get_by_role("button", name="Continue").dblclick()

    expect(page.get_by_role("main")).to_contain_text("You have 9 recovery codes left")
