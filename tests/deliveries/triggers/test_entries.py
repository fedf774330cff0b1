from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse

from contacts.models.conditions import Condition
from tests.factories.campaigns import JoinLinkFactory
from tests.factories.contacts import SegmentFactory
from tests.factories.users import UserFactory
from tests.fixtures.guard import hidden_inputs

RAVI = "+919000099999"
JOINS = {"phone": RAVI, "tags": ["customers"], "consent": {"source": "checkout"}}


@pytest.fixture
def welcome(shop, asha):
    return shop.launch(on_entry=True)


@pytest.fixture
def marketer(client):
    client.force_login(UserFactory(role="Marketer"))
    return client


@pytest.fixture
def welcomed(shop, sandbox):
    def run():
        shop.run()
        return [request.to for request in sandbox.requests if request.template]

    return run


def test_only_the_first_entry_after_the_launch_is_welcomed(shop, welcome, api, welcomed):
    api.post("contacts", JOINS, 201)
    assert welcomed() == [RAVI]

    shop.delivery(welcome).contact.tags.clear()
    shop.wait(days=30)
    api.post("contacts", JOINS)
    assert welcomed() == [RAVI]


def test_an_edit_welcomes_nobody_who_was_there_already(welcome, api, asha, welcomed):
    api.post("contacts/bulk", {"contacts": [JOINS]})
    for phone in (asha.phone, RAVI):
        api.post("contacts", {"phone": phone, "name": "Renamed", "tags": ["customers"]})
    assert welcomed() == []


def test_a_bulk_upsert_may_say_that_it_is_an_entry(welcome, api, asha, welcomed):
    api.post("contacts/bulk", {"contacts": [JOINS, {"phone": asha.phone}], "as_entry": True})
    assert welcomed() == [RAVI]


@pytest.mark.parametrize(("flags", "expected"), [([], []), (["--as-entry"], [RAVI])])
def test_an_import_is_an_entry_only_if_it_says_so(welcome, tmp_path, welcomed, flags, expected):
    (file := tmp_path / "list.csv").write_text(f"phone\n{RAVI}\n")
    given = [str(file), "--tag", "customers", "--consent", "the till", *flags]
    call_command("contacts", "import", *given, stdout=StringIO(), stderr=(said := StringIO()))
    assert welcomed() == expected
    assert (f"gets: “{welcome}”" in said.getvalue()) == bool(expected)


def test_adding_a_contact_by_hand_is_an_entry(welcome, marketer, welcomed):
    page = reverse("admin:contacts_contact_add")
    typed = {"phone": RAVI, "tags": "customers", "origin": "the till"}
    marketer.post(page, hidden_inputs(marketer.get(page)) | typed)
    assert welcomed() == [RAVI]


@pytest.mark.parametrize(("ticked", "count"), [(1, 1), (2, 0)])
def test_tagging_one_person_is_an_entry_and_a_list_is_not(
    shop, welcome, marketer, welcomed, ticked, count
):
    ids = [one.pk for one in shop.people(ticked, tag="leads")]
    page, typed = reverse("contacts:retag"), {"name": "customers", "contact": ids}
    asked = marketer.post(page, typed)
    marketer.post(page, hidden_inputs(asked) | typed | {"merge": "yes"})

    assert welcome.tag.contacts.count() == 1 + ticked
    assert len(welcomed()) == count


def test_a_join_link_is_an_entry(shop, sandbox, welcome, welcomed):
    JoinLinkFactory(word="OFFERS24", tag=welcome.tag, number=shop.number)
    sandbox.person(RAVI).write("offers24")
    assert welcomed() == [RAVI]


def test_a_join_word_brings_a_known_contact_into_a_segment_of_the_opted_in(shop, sandbox, welcomed):
    ravi = shop.person(no_consent=True)
    shop.launch(on_entry=True, segment=SegmentFactory(where=[Condition("consent", "opted_in")]))
    JoinLinkFactory(word="OFFERS24", number=shop.number)
    sandbox.person(ravi.phone).write("offers24")
    assert welcomed() == [ravi.phone]


def test_an_order_cancels_a_welcome_that_waits(shop, asha, api, happens):
    campaign = shop.launch(on_entry=True, delay="1d", cancel_on="order")
    api.post("contacts", JOINS, 201)
    happens(RAVI, "order")  # Before a worker has come to the entry.
    shop.run()
    assert shop.where(campaign) == ("skipped", "converted")
