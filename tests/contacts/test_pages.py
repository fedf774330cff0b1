import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from contacts.models import Contact, Tag
from contacts.pages import filters
from optouts import ledger
from tests.factories.contacts import ContactFactory, SegmentFactory, TagFactory, named
from tests.factories.users import UserFactory
from tests.optouts.stories import ASHA, ago, label, says

pytestmark = pytest.mark.django_db
CONTACTS, SEGMENTS = "/admin/contacts/", "/admin/contacts/segment/"
LIST = f"{CONTACTS}contact/"


@pytest.fixture
def marketer(client):
    client.force_login(UserFactory(role="Marketer"))
    return client


def found(client, **query):
    return [row.name for row in client.get(CONTACTS, query, follow=True).context["cl"].result_list]


def test_every_page_needs_its_permission(client):
    client.force_login(UserFactory())
    paths = [CONTACTS + end for end in ["", "count/", "export/", "retag/", "add/", "1/", "tag/"]]
    paths += [f"/admin/segments/{end}" for end in ["", "1/", "1/preview/", "1/count/", "1/delete/"]]
    for path in paths:
        assert client.get(path).status_code == client.post(path).status_code == 403, path


def test_someone_who_may_only_look_cannot_save(client):
    client.force_login(UserFactory(permissions=["contacts.view_contact", "contacts.view_segment"]))
    for path in (f"{CONTACTS}{ContactFactory().pk}/", f"{SEGMENTS}{SegmentFactory().pk}/change/"):
        assert client.get(path).status_code == 200
        assert client.post(path, {"name": "Changed"}).status_code == 403


def test_contacts_are_found_by_number_name_tag_tier_and_segment(marketer):
    now = timezone.now()
    ContactFactory(name="Élise", phone=ASHA, tags=["vip"], last_engaged_at=now, last_wrote_at=now)
    ContactFactory(name="Ravi", phone="+918123456789")
    queries = [{"q": q} for q in ["090000 00001", "+91-9000000001", "90000", "élise"]]
    queries += [{"tag": Tag.objects.get().pk}, {"tier": "engaged"}, {"segment": "window-open-now"}]
    for query in queries:
        assert found(marketer, **query) == ["Élise"], query
        assert marketer.get(f"{CONTACTS}count/", query, follow=True).text == "1 person"
    assert found(marketer, q="%") == found(marketer, q="\x00") == found(marketer, tag="x") == []


def test_a_large_tag_lists_the_same_people_as_a_small_one(marketer, monkeypatch):
    monkeypatch.setattr(filters, "LARGE_TAG", 0)
    tag = ContactFactory(name="Asha", tags=["vip"]).tags.get()
    ContactFactory(tags=["other"])
    assert found(marketer, tag=tag.pk) == ["Asha"]


@pytest.mark.parametrize("path", [LIST, f"{CONTACTS}tag/", SEGMENTS])
def test_a_list_costs_the_same_queries_however_long_it_is(marketer, path):
    def queries_after_adding(count):
        for _ in range(count):
            tag = ContactFactory(tags=[TagFactory()]).tags.get()
            SegmentFactory(where=[named("tag", "any", tag)])
        with CaptureQueriesContext(connection) as queries:
            assert marketer.get(path).status_code == 200
        return len(queries)

    assert queries_after_adding(1) == queries_after_adding(5)


def test_tags_go_on_the_ticked_or_on_all_who_match(marketer):
    asha, _ = ContactFactory(name="Asha"), ContactFactory(name="Ravi")
    marketer.post(f"{CONTACTS}retag/", {"name": "one", "contact": [asha.pk, "x"]})
    marketer.post(f"{CONTACTS}retag/", {"name": "most", "who": "all"})
    marketer.post(f"{CONTACTS}retag/?q=asha", {"name": "most", "who": "all", "remove": ""})
    marketer.post(f"{CONTACTS}retag/?segment=since-deleted", {"name": "none", "who": "all"})
    tagged = {tag.name: tag.contacts.get().name for tag in Tag.objects.all()}
    assert tagged == {"one": "Asha", "most": "Ravi"}


def test_the_lists_actions_reach_the_ticked_or_all_who_match(marketer):
    asha, ravi = ContactFactory(name="Asha"), ContactFactory(name="Ravi")

    def run(action, query="", **form):
        form = {"action": action, "index": 0, "_selected_action": asha.pk} | form
        return marketer.post(LIST + query, form, follow=True)

    assert "“one” to 1 person" in run("tag", name="one").text
    assert "“most” to 2 people" in run("tag", name="most", select_across=1).text
    assert "off 1 person" in run("untag", "?q=asha", name="most", select_across=1).text
    assert "A tag needs a name" in run("tag", name=" ").text
    assert "Tick some" in run("tag", name="none", _selected_action="x").text
    assert "Tick some" in run("tag", "?tag=999", name="none", select_across=1).text
    assert {tag.name: tag.contacts.get() for tag in Tag.objects.all()} == {
        "one": asha,
        "most": ravi,
    }
    text = run("export").getvalue().decode()
    assert ("Asha" in text, "Ravi" in text) == (True, False)

    marketer.force_login(UserFactory(role="Support"))
    run("tag", name="theirs")
    assert Tag.objects.count() == 2
    assert not run("export").streaming


def test_a_filter_that_is_gone_or_unknown_tags_nobody(marketer):
    ContactFactory()
    for query in ("tag=1", "tier=x", "colour=red", "q=%00"):
        marketer.post(f"{CONTACTS}retag/?{query}", {"name": "all", "who": "all"})
    assert not Tag.objects.exists()
    assert len(found(marketer, q="", tag="", tier="", segment="")) == 1


def test_a_contact_is_added_and_changed_at_the_admins_addresses(marketer):
    path = marketer.post(f"{LIST}add/", {"phone": ASHA}).url
    assert path == f"{LIST}{Contact.objects.get().pk}/change/"
    marketer.post(path, {"name": "Asha"})
    assert Contact.objects.get().name == "Asha"
    assert marketer.get(f"{LIST}x/change/").status_code == 404


def test_the_export_and_the_page_prove_the_same_opt_in(marketer):
    ContactFactory(phone=ASHA)
    for origin, at in [("Shop", ago(9)), ("Website", ago(2)), ("Old file", None), ("Fair", ago(5))]:
        ledger.opt_in(ASHA, source="import", origin=origin, at=at)
    line = marketer.post(f"{CONTACTS}export/", {"format": "jsonl"}).getvalue()
    assert json.loads(line)["consent_source"] == "Website"
    assert "Source: Website." in marketer.get("/admin/optouts/proof/", {"q": ASHA}).text


def test_an_export_holds_only_those_who_match(marketer):
    ContactFactory(name="Asha")
    ContactFactory(name="Ravi")
    text = marketer.post(f"{CONTACTS}export/?q=asha", {"format": "csv"}).getvalue().decode()
    assert ("Asha" in text, "Ravi" in text) == (True, False)


def test_a_contact_is_added_with_its_opt_in_then_edited(marketer):
    form = {"phone": "+91 90000 00001", "name": "Asha", "tags": "vip, new", "origin": "The till"}
    marketer.post(f"{CONTACTS}add/", form | {"new_field": "Home City", "new_value": "Pune"})
    contact = Contact.objects.get()
    assert (contact.phone, contact.country, contact.fields) == (ASHA, "IN", {"home_city": "Pune"})
    assert label(ASHA) == "opted_in"
    assert "already a contact" in marketer.post(f"{CONTACTS}add/", form).text

    edit = {"phone": "+919000000009", "name": "A. Rao", "tags": "vip", "withdraw": "on"}
    marketer.post(f"{CONTACTS}{contact.pk}/", edit | {"field:home_city": ""})
    contact.refresh_from_db()
    assert (contact.phone, contact.name, contact.fields) == (ASHA, "A. Rao", {})
    assert (contact.tags.get().name, label(ASHA)) == ("vip", "none")


def test_an_opt_in_from_staff_does_not_lift_an_opt_out_and_the_page_says_so(marketer):
    says(ASHA, "STOP", 5)
    page = marketer.post(f"{CONTACTS}add/", {"phone": ASHA, "origin": "The till"}, follow=True)
    assert "They stay opted out" in page.text
    assert ledger.standing(ASHA).blocks(marketing=False)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"phone": "12"}, "not a valid phone"),
        ({"time_zone": "Mars"}, "not a time zone"),
        ({"wording": "Yes"}, "Say where"),
        ({"origin": "Till", "agreed_on": "2999-01-01"}, "and today"),
        ({"new_value": "Pune"}, "Give the field a name"),
    ],
)
def test_a_bad_contact_is_refused_with_its_cause(marketer, change, cause):
    assert cause in marketer.post(f"{CONTACTS}add/", {"phone": ASHA} | change).text
    assert not Contact.objects.exists()


def test_pages_that_show_someone_as_inactive_say_that_read_receipts_can_be_off(marketer):
    contact = ContactFactory(marketing_delivered=3)
    for path in (LIST, f"{CONTACTS}{contact.pk}/", SEGMENTS, f"{SEGMENTS}add/"):
        assert "switch read receipts off" in marketer.get(path, follow=True).text, path
