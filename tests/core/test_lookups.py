import pytest

from contacts.models import Contact, Tagging
from core.lookups import LONG
from tests.factories.contacts import ContactFactory, TagFactory

pytestmark = pytest.mark.django_db


@pytest.fixture
def people():
    people = ContactFactory.create_batch(LONG + 2)
    TagFactory().contacts.set(people)
    return people


@pytest.mark.parametrize(
    "given",
    [
        lambda one: one.pk,
        lambda one: str(one.pk),
        lambda one: one,
        lambda one: one.pk if one.pk % 2 else one,
    ],
)
@pytest.mark.parametrize("extra", [[], [None]])
def test_a_long_list_finds_and_leaves_out_the_same_rows_however_it_is_given(people, given, extra):
    wanted = [*map(given, people[1:]), *extra]
    assert Tagging.objects.filter(contact__in=wanted).count() == len(people) - 1
    assert Tagging.objects.exclude(contact__in=wanted).get().contact == people[0]


def test_text_in_a_long_list_stays_text(people):
    names = ["NULL", 'a"b', "a,b", "{a}", "a\\", "%s", "'", " ", "", "आशा"]
    for person, name in zip(people, names, strict=False):
        Contact.objects.filter(pk=person.pk).update(name=name)
    assert set(Contact.objects.filter(name__in=names).values_list("name", flat=True)) == set(names)
