from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from contacts import plain_values, segments, upsert
from contacts.details import Details
from contacts.models import Contact, Segment
from contacts.models.conditions import Condition, Group
from contacts.models.fields import FieldCondition

SPENT = ["950.00", "1,250.00", "₹2,400.00", "12,000", "3000.00", "Rs. 1500", "1500"]
PLAIN = {
    "1,25,000": "125000",
    "Rs.1500/-": "1500",
    "Rs.1,500.50": "1500.50",
    "INR 1,500": "1500",
    "1.250,50 €": "1250.50",
    "R$ 1.250": "1250",
    "Rp1.250.000": "1250000",
    "KWD 1.250": "1.250",
    "1.250": "1.250",
    "0,125": "0.125",
    "12,5": "12.5",
    "1 250,00": "1250.00",
    "CHF 1'250.50": "1250.50",
    "-$40": "-40",
    "($40.00)": "-40.00",
    "$.50": "0.50",
    "20%": "20",
    "١٢٬٥٠٠": "12500",
    "25/01/2024 11:30 PM": "2024-01-25",
    "2024/1/5": "2024-01-05",
    "5-Jan-24": "2024-01-05",
    "Friday, January 5th, 2024": "2024-01-05",
    "5 de enero de 2024": "2024-01-05",
    **dict.fromkeys(["A12", "12 Main St", "2 lakh", "1.5k", "10-20", "1,2,3", "01/02/2024"], ""),
}


@pytest.mark.parametrize(("text", "plain"), PLAIN.items())
def test_an_amount_or_a_date_is_respelled_and_nothing_else_is(text, plain):
    assert plain_values.of_text(text) == plain


@given(st.text("0129.,-/ :$Rs(٣²", max_size=14) | st.text(max_size=14))
def test_any_text_can_be_a_field(text):
    assert all(plain_values.of_fields({"it": text}, {}, {}).values())


def give(values, **options):
    people = [Details(f"+91900000{n:04}", fields={"it": value}) for n, value in enumerate(values)]
    upsert.upsert(people, source="import", actor="test", **options)


def having(*test):
    found = Contact.objects.filter(FieldCondition("it", *test).as_filter()).order_by("pk")
    return [contact.fields["it"] for contact in found]


def test_amounts_are_compared_however_they_are_written(db):
    give([*SPENT, "plenty"])
    assert having("above", "1000") == SPENT[1:]
    assert having("below", "1250.01") == SPENT[:2]


def test_a_date_with_a_time_matches_its_day(db):
    day = ["2024-01-25T23:30:00", "25/01/2024 09:00", "Jan 25, 2024"]
    give([*day, "01/02/2024", "soon"])
    assert having("is", "2024-01-25") == having("is", "25 Jan 2024") == day
    assert having("is_not", "2024-01-25") == ["01/02/2024", "soon"]
    assert having("above", "2024-01-25") == ["01/02/2024"]
    assert having("below", "2024-01-25") == []


def test_an_unclear_date_needs_an_order_and_then_keeps_it(db):
    give(["01/02/2024"])
    assert having("above", "2000-01-01") == []
    give(["01/02/2024"], date_order="mdy")
    give(["01/02/2024"])
    Contact.objects.get().save()
    assert having("is", "2024-01-02") == ["01/02/2024"]


def test_a_changed_value_is_compared_afresh(db):
    give(["1,500", "1,500"])
    give(["20"])
    edited = Contact.objects.last()
    edited.fields = {"it": "$30"}
    edited.save(update_fields=["fields"])
    assert having("below", "100") == ["20", "$30"]


def test_contacts_from_before_the_upgrade_are_compared_too(db):
    Contact.objects.bulk_create(Contact(fields={"it": value}) for value in SPENT)
    import_module("contacts.migrations.0002_plain_fields").respell(apps, None)
    assert having("above", "1000") == SPENT[1:]


def test_the_segments_page_says_how_many_values_it_could_not_read(admin_client):
    give([*SPENT, "plenty", "2024-01-25"])
    Contact.objects.create(phone="+919000009999")
    tests = [Condition("field", "above", "it", "1000"), Condition("field", "below", "it", "99999")]
    segment = segments.save(Segment(name="Big"), Group(tests))
    page = admin_client.get(reverse("contacts:preview", args=[segment.pk])).text
    assert "6 people" in page
    assert page.count("2 values of “it” could not be read as an amount") == 1
