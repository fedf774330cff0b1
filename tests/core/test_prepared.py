from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import connection

from contacts.models import Contact, Tagging
from core.prepared import Prepared
from tests.factories.contacts import ContactFactory

pytestmark = pytest.mark.django_db

NOON = datetime(2027, 1, 8, 12, tzinfo=UTC)


def test_it_is_built_once_and_answers_each_call_afresh():
    built = []

    @Prepared
    def named(name):
        built.append(name)
        return Contact.objects.filter(name=name)

    asha = ContactFactory(name="Asha")
    assert (named("Asha"), named("Ben")) == ([asha], [])
    ben = ContactFactory(name="Ben")
    assert named("Ben") == [ben]
    assert named("Ben")[0] is not named("Ben")[0]
    assert len(built) == 1


def test_times_go_in_and_come_out_as_in_any_query():
    read_by = Prepared(
        lambda at: Contact.objects.filter(last_read_at__lte=at).values_list("last_read_at")
    )
    ContactFactory(last_read_at=NOON)
    in_india = NOON.astimezone(ZoneInfo("Asia/Kolkata"))
    assert read_by(in_india) == [(NOON,)]
    assert read_by.exists(in_india)
    assert not read_by.exists(in_india - timedelta(microseconds=1))


@pytest.mark.parametrize("kind", [list, set, dict.fromkeys])
def test_any_collection_of_ids_or_text_will_do_even_an_empty_one(kind):
    names = ["NULL", 'a"b', "a,b", "%s", ""]
    people = [ContactFactory(name=name, tags=["club"]) for name in names]
    tagged = Prepared(
        lambda ids, names: (
            Tagging.objects.filter(contact__in=ids, contact__name__in=names)
            .select_related("contact")
            .order_by("contact")
        )
    )
    ids = [person.pk for person in people]
    assert [row.contact for row in tagged(kind(ids[1:]), kind(names[:-1]))] == people[1:-1]
    assert tagged(kind([]), kind(names)) == tagged(kind(ids), kind([])) == []


def test_keywords_shape_the_query():
    first = Prepared(lambda *, most: Contact.objects.order_by("pk")[:most])
    people = ContactFactory.create_batch(3)
    assert (first(most=1), first(most=2)) == (people[:1], people[:2])


def test_each_thread_asks_on_its_own_connection():
    everyone = Prepared(Contact.objects.all)
    uncommitted = ContactFactory()

    def elsewhere():
        try:
            return everyone()
        finally:
            connection.close()

    assert everyone() == [uncommitted]
    with ThreadPoolExecutor() as pool:
        assert pool.submit(elsewhere).result() == []
