import pytest
from django.urls import reverse

from contacts.details import Details
from contacts.models import Contact
from contacts.upsert import upsert
from optouts.models import Source
from tests.factories.users import UserFactory

PHONE = "+919876543210"


def saved(name, **fields):
    upsert([Details(PHONE, name, fields)], source=Source.API, actor="tests")
    return Contact.objects.get()


@pytest.mark.parametrize(
    ("old", "first", "new", "given", "greeting"),
    [
        ("Ashaa Shah", "Ashaa", "Asha Shah", {}, "Asha"),
        ("Ashaa Shah", "Ashaa", "Dr. Asha Shah", {"first_name": "Ashaa"}, "Asha"),
        ("Ashaa Shah", "Ashaa", "Asha Shah", {"first_name": "Ashu"}, "Ashu"),
        ("Ashaa Shah", "Ashaa", "", {"city": "Pune"}, "Ashaa"),
        ("asha shah", "asha", "Asha Shah", {}, "Asha"),
        ("Asha Shah", "Asha", "Rao", {"last_name": "Rao"}, "Asha"),
        ("Mary Ann Smyth", "Mary Ann", "Mary Ann Smith", {}, "Mary Ann"),
        ("Robert Smyth", "Bob", "Robert Smith", {}, "Bob"),
    ],
)
def test_the_greeting_follows_a_corrected_name(db, old, first, new, given, greeting):
    saved(old, first_name=first)
    assert saved(new, **given).value("first_name") == greeting


def test_a_name_corrected_on_the_page_corrects_its_parts(db, client):
    contact = saved("Ashaa Sha", first_name="Ashaa", last_name="Sha")
    client.force_login(UserFactory(role="Marketer"))
    url = reverse("admin:contacts_contact_change", args=[contact.pk], query={"edit": 1})
    shown = {field.name: field.value() or "" for field in client.get(url).context["form"]}

    client.post(url, shown | {"name": "Asha Shah"})

    assert Contact.objects.get().fields == {"first_name": "Asha", "last_name": "Shah"}
