import pytest
from playwright.sync_api import expect

from optouts.models import Rule
from tests.factories.users import UserFactory

PATIENCE = 30_000


def test_rules_are_grouped_by_language_and_tried_for_a_country(sign_in):
    Rule.objects.create(name="Shop in Rome", phrases="stop", reply="Arrivederci", countries="IT")
    Rule.objects.filter(name="Tamil: help").update(is_active=False)
    page = sign_in(UserFactory(role="Admin"))
    page.goto("/admin/optouts/rule/")
    rule = page.get_by_role("link", name="Tamil: stop offers")
    expect(rule).to_be_hidden()
    page.get_by_text("Tamil 8 rules, 1 switched off").click()
    expect(rule).to_be_visible()

    page.get_by_label("Try a message").fill("stop")
    for country, reply in [("IT", "Arrivederci"), ("IN", "You are unsubscribed")]:
        page.get_by_label("From someone in").select_option(country)
        expect(page.locator("#verdict")).to_contain_text(reply, timeout=PATIENCE)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"action": "opt_out"}, "too unsure"), ({"phrases": "a + b + c"}, "like this")],
)
def test_a_rule_of_nearby_words_that_would_misfire_is_refused(admin_client, change, cause):
    rule = {"name": "Ours", "phrases": "a + b", "match": "near", "action": "review", "scope": "all"}
    assert cause in admin_client.post("/admin/optouts/rule/add/", rule | change).text
