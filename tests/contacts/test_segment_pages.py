import json

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from contacts import limits, segments
from contacts.models import Contact, Import, Segment, Tag
from contacts.models.conditions import Condition, Group
from contacts.segments import counting
from core import time_limit
from tests.factories.campaigns import CampaignFactory
from tests.factories.contacts import ContactFactory, SegmentFactory, TagFactory, named
from tests.factories.users import UserFactory
from tests.fixtures.guard import hidden_inputs

LIST, OLD = "/admin/contacts/segment/", "/admin/segments/"
NEW, PREVIEW = f"{LIST}add/", f"{OLD}new/preview/"
OPEN, CLOSED = Condition("window", "open"), Condition("window", "closed")
PATIENCE = 30_000


@pytest.fixture
def marketer(client, db):
    client.force_login(UserFactory(role="Marketer"))
    limits.note_field_names(["city"])
    return client


def form(*conditions, name="Keen"):
    return {"name": name, "rules": json.dumps(Group(conditions).as_json())}


def test_the_addresses_of_release_1_0_lead_to_the_new_pages(marketer):
    pk = SegmentFactory().pk
    moved = [marketer.get(OLD + end).url for end in ("", "new/", f"{pk}/")]
    assert moved == [LIST, NEW, f"{LIST}{pk}/change/"]


def test_someone_who_may_only_look_sees_a_count_but_no_people_and_cannot_save(client, db):
    client.force_login(UserFactory(permissions=["contacts.view_segment"]))
    segment, _ = SegmentFactory(), ContactFactory(name="Asha")
    preview = client.get(f"{OLD}{segment.pk}/preview/").text
    assert ("1 person" in preview, "Asha" in preview) == (True, False)
    assert client.get(f"{LIST}{segment.pk}/change/").status_code == 200
    assert client.post(f"{LIST}{segment.pk}/change/", form()).status_code == 403


def test_a_segment_is_tidied_described_and_saves_again_unchanged(marketer):
    typed = form(
        Condition("word", "ever", value="YES, Sí", days=30),
        Condition("spent", "at_least", value="1,500 usd"),
        Group([Condition("country", "any", values=["IN", "BR"]), CLOSED], "any"),
        named("tag", "none", TagFactory(name="<staff>")),
    )
    assert (
        "Replied si, yes; spent at least 1500 USD; (in India or Brazil; or did not write to us in"
        " the last 24 hours); not tagged &lt;staff&gt;"
    ) in marketer.post(NEW, typed, follow=True).text
    segment = segments.find("keen")
    path = f"{LIST}{segment.pk}/change/"
    assert marketer.post(path, marketer.get(path).context["form"].initial).status_code == 302
    assert segments.find("keen").rules == segment.rules


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        (Condition("", ""), "Choose what this condition is about"),
        (Condition("field", "is_not", "ctiy", "Pune"), "“ctiy” does not exist"),
        (Condition("field", "is", "", "Pune"), "Choose one"),
        (Condition("field", "is", "city", " \0"), "Give a value"),
        (Condition("field", "above", "city", "lots"), "Give a number"),
        (Condition("word", "ever", value="👍"), "one to three words"),
        (Condition("read", "within", days="0"), "whole number of days"),
        (Condition("tag", "none"), "Choose one"),
        (Condition("tag", "none", values=["999999"]), "does not exist"),
        (Condition("campaign", "read", "999999"), "does not exist"),
        (Condition("purchases", "at_least", value="1.5"), "whole number"),
        (Condition("spent", "at_least", value="€50"), "in USD"),
        (Group(), "Give this group a condition"),
        (Group([Group([OPEN])]), "cannot hold another"),
        (Group([OPEN] * 41), "40 conditions at most"),
    ],
)
def test_a_half_made_condition_is_refused_rather_than_dropped(marketer, condition, cause):
    assert cause in marketer.post(PREVIEW, form(condition)).text
    assert cause in str(marketer.post(NEW, form(condition)).context["form"].errors)
    assert not Segment.objects.filter(name="Keen").exists()


def test_conditions_that_cannot_be_read_never_mean_everyone(marketer):
    wrong = ["", "{}", "[]", "7", "[" * 5000, '{"match": "most", "conditions": []}']
    wrong += [json.dumps({"match": "all", "conditions": one}) for one in (None, [1], [{"a": 1}])]
    for rules in wrong:
        assert "could not be read" in marketer.post(NEW, {"name": "Keen", "rules": rules}).text


@pytest.mark.parametrize(("typed", "kept"), [([], [OPEN]), ([CLOSED], [CLOSED])])
def test_a_stale_page_says_what_changed_and_keeps_what_was_typed(marketer, typed, kept):
    segment = SegmentFactory()
    path = f"{LIST}{segment.pk}/change/"
    shown = hidden_inputs(marketer.get(path))
    segments.save(segment, Group([OPEN]))

    answer = marketer.post(path, form(*typed) | shown)

    assert "“Who is in it” is now wrote to us in the last 24 hours" in answer.text
    assert answer.context["form"]["rules"].value() == form(*kept)["rules"]
    assert not Segment.objects.filter(name="Keen").exists()


def test_what_was_typed_survives_the_segment_being_deleted(marketer):
    answer = marketer.post(f"{LIST}999999/change/", form(OPEN))
    assert "Someone deleted this segment" in answer.text
    assert answer.context["form"]["rules"].value() == form(OPEN)["rules"]


def test_a_field_that_nobody_has_is_pointed_out(marketer):
    segment = SegmentFactory(where=[Condition("field", "is_not", "ctiy", "Pune")])
    outer = SegmentFactory(where=[named("segment", "any", segment)])
    check = f"/admin/results/{CampaignFactory(segment=outer).slug}/check/"
    for path in (LIST, f"{OLD}{segment.pk}/preview/", f"{OLD}{outer.pk}/preview/", check):
        assert "No contact has the field “ctiy”" in marketer.get(path).text


def test_a_field_that_goes_with_an_undone_import_is_pointed_out(marketer, tmp_path):
    (tmp_path / "a.csv").write_text("phone,plan\n+919000000001,gold\n")
    call_command("contacts", "import", tmp_path / "a.csv")
    SegmentFactory(where=[Condition("field", "is_not", "plan", "gold")])
    assert "No contact has" not in marketer.get(LIST).text
    call_command("contacts", "undo-import", Import.objects.get().pk)
    assert "No contact has the field “plan”" in marketer.get(LIST).text


def test_a_tag_or_segment_in_use_cannot_be_deleted(marketer):
    in_segment, in_campaign, unused = TagFactory.create_batch(3)
    left_out, audience = SegmentFactory.create_batch(2)
    group = Group([named("segment", "none", left_out), named("tag", "any", in_segment)])
    outer = SegmentFactory(where=[group])
    CampaignFactory(tag=in_campaign)
    CampaignFactory(tag=None, segment=audience)
    ContactFactory(tags=[unused])
    for tag in (in_segment, in_campaign, unused):
        marketer.post(f"/admin/contacts/tag/{tag.pk}/delete/", {"post": "yes"})
    for segment in (left_out, audience, segments.find("new"), outer):
        marketer.post(f"{OLD}{segment.pk}/delete/")
    assert set(Tag.objects.all()) == {in_segment, in_campaign}
    assert set(Segment.objects.filter(is_builtin=False)) == {left_out, audience}
    assert (Segment.objects.count(), Contact.objects.count()) == (7, 1)


def test_a_count_that_runs_out_of_time_is_an_estimate_and_says_so(marketer, monkeypatch):
    # Every tenth, which a draw of every tenth id would find always or never.
    Contact.objects.bulk_create(Contact(country="IN" if n % 10 else "BR") for n in range(1000))
    pk = SegmentFactory(where=[Condition("country", "any", values=["BR"])]).pk
    monkeypatch.setattr(counting, "DRAWN", 100)
    monkeypatch.setattr(counting, "time_limit", lambda _: time_limit.time_limit(600))
    assert marketer.get(f"{OLD}{pk}/count/").text == "100 people"

    monkeypatch.setattr(counting, "time_limit", lambda _: time_limit.time_limit(0))
    monkeypatch.setattr(time_limit, "STEPS_BETWEEN_LOOKS", 1)
    assert "Estimated" in marketer.get(f"{OLD}{pk}/count/").text
    preview = marketer.get(f"{OLD}{pk}/preview/")
    assert 80 <= preview.context["size"].total <= 120
    assert "Estimated from 1 contact in 10." in preview.text
    assert ">100 people<" in marketer.get(f"{OLD}{pk}/preview/?exactly").text


def test_a_segment_is_built_while_its_count_follows(sign_in):
    ContactFactory(name="Asha Rao", tags=["vip"], fields={"city": "Pune"})
    ContactFactory(tags=["vip"], fields={"city": "Goa"}, purchases=2)
    ContactFactory(tags=["vip"])
    ContactFactory()
    limits.note_field_names(["city"])
    page = sign_in(UserFactory(role="Marketer"))
    page.goto(NEW)
    preview, row = page.locator("#preview"), page.locator(".rp-condition").last

    def counts(words):
        expect(preview).to_contain_text(words, timeout=PATIENCE)

    counts("4 people")
    page.get_by_role("button", name="Add a condition").click()
    row.get_by_label("Condition", exact=True).select_option(label="Tags")
    row.get_by_label("Choose").select_option(label="vip")
    counts("3 people")
    page.get_by_role("button", name="Add a group").click()
    row.get_by_label("Condition", exact=True).select_option(label="Field")
    row.get_by_label("Which").select_option("city")
    row.get_by_label("Value").fill("pune")
    counts("Asha Rao")
    counts("1 person")
    page.get_by_role("button", name="Add to this group").click()
    row.get_by_label("Condition", exact=True).select_option(label="Number of purchases")
    page.fill("[name=name]", "Regulars")
    page.get_by_role("button", name="Save segment").click()
    expect(row.get_by_role("alert")).to_contain_text("Give a value", timeout=PATIENCE)
    row.get_by_label("Value").fill("2")
    counts("2 people")
    page.get_by_role("button", name="Save segment").click()
    listed = page.get_by_role("row", name="Regulars")
    expect(listed).to_contain_text("2 people", timeout=PATIENCE)

    listed.get_by_role("link", name="Regulars").click()
    row.get_by_role("button", name="Remove this condition").click()
    counts("1 person")
    page.get_by_role("link", name="List its people").click()
    page.wait_for_url("**/contact/**")
    page.go_back()
    counts("1 person")
    expect(page.locator(".rp-condition")).to_have_count(2)
