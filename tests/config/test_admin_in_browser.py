from playwright.sync_api import expect

from tests.factories.users import UserFactory
from tests.fixtures.browser import fill_login


def test_an_admin_gives_a_colleague_a_login_and_the_log_says_so(sign_in, open_page, live_server):
    page = sign_in(UserFactory(role="Admin", username="ada"))
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("alert")).to_contain_text("No heartbeat")

    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Users").click()
    page.locator("a[href$='/user/add/']").click()
    page.get_by_label("Username").fill("sami")
    page.get_by_label("Support", exact=True).check()
    for field in ("password1", "password2"):
        page.fill(f"[name={field}]", "another made-up one")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name="Settings").first.click()
    page.get_by_role("link", name="Audit log").click()
    expect(page.locator("#result_list tr", has_text="sami")).to_contain_text("ada")

    theirs = fill_login(open_page(live_server.url), "sami", "another made-up one")
    expect(theirs.get_by_role("heading", name="Inbox")).to_be_visible()
    theirs.get_by_role("link", name="Settings").click()
    expect(theirs.get_by_role("link", name="Your jobs")).to_be_visible()
    expect(theirs.get_by_role("link", name="Users")).to_have_count(0)
    theirs.goto("/admin/auth/user/")
    expect(theirs.get_by_role("heading")).to_have_text("Your role does not include this")


def test_a_lists_filters_open_by_keyboard(sign_in):
    page = sign_in(UserFactory(role="Admin"))
    page.goto("/admin/auth/user/")

    page.get_by_role("button", name="Filters").press("Enter")

    expect(page.locator("#changelist-filter")).to_be_visible()


def test_choosing_a_file_leaves_the_other_fields_alone(sign_in):
    page = sign_in(UserFactory(role="Admin"))
    file = {"name": "stops.csv", "mimeType": "text/csv", "buffer": b"phone\n+919000000001\n"}

    page.goto("/admin/contacts/import/add/")
    page.set_input_files("[name=file]", file)
    expect(page.locator("[name=sheet]")).to_have_value("")

    page.goto("/admin/optouts/import/")
    page.set_input_files("[name=file]", file)
    page.get_by_role("button", name="See who will be blocked").click()
    page.get_by_role("button", name="Opt out 1 person").click()
    expect(page.get_by_text("Undo this import")).to_be_visible()
    page.goto("/admin/optouts/")
    expect(page.locator("#result_list tbody tr")).to_contain_text(["+919000000001"])
