from datetime import timedelta

import pytest
from django.utils import timezone

from contacts import tagging
from contacts.engagement import Tier, note_words, tier, tier_filter
from contacts.models import Contact, Tag, Word
from core.refusals import Refusal
from tests.factories.contacts import ContactFactory

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("days", "delivered", "expected"),
    [
        (0, 0, "engaged"),
        (30, 9, "engaged"),
        (31, 9, "cooling"),
        (90, 0, "cooling"),
        (91, 3, "inactive"),
        (91, 2, "new"),
        (None, 3, "inactive"),
        (None, 2, "new"),
    ],
)
def test_the_rule_and_the_filter_put_a_person_in_the_same_one_tier(days, delivered, expected):
    now = timezone.now()
    last = None if days is None else now - timedelta(days=days)
    ContactFactory(last_engaged_at=last, marketing_delivered=delivered)
    assert tier(last, delivered, now) == expected
    assert [t for t in Tier if Contact.objects.filter(tier_filter(t, now)).exists()] == [expected]


def test_short_replies_are_kept_as_words_with_their_latest_time():
    pk, now, day = ContactFactory().pk, timezone.now(), timedelta(days=1)
    note_words(
        [(pk, "yes", now - 2 * day), (pk, "this is quite a long reply", now), (pk, "👍", now)]
    )
    note_words([(pk, "YES, please!", now), (pk, "Sí", now)])
    note_words([(pk, "Yes", now - day)])
    assert set(Word.objects.values_list("word", "at")) == {("yes", now), ("si", now)}


@pytest.mark.parametrize(
    ("phone", "own", "workspace", "expected"),
    [
        ("+919000000001", "", "UTC", "Asia/Kolkata"),
        ("+919000000001", "Asia/Dubai", "UTC", "Asia/Dubai"),
        ("+919000000001", "Not/AZone", "UTC", "Asia/Kolkata"),
        ("+61491570156", "", "Australia/Perth", "Australia/Perth"),
        ("+61491570156", "", "Europe/Paris", "Australia/Brisbane"),
        ("+9990000000", "", "Europe/Paris", "Europe/Paris"),
    ],
)
def test_a_zone_is_their_own_or_their_numbers_or_the_workspaces(
    settings, phone, own, workspace, expected
):
    settings.TIME_ZONE = workspace
    assert ContactFactory(phone=phone, time_zone=own).zone.key == expected


def test_a_first_name_is_that_field_or_else_the_first_word_of_the_name():
    assert Contact(name="Asha Rao").value("first_name") == "Asha"
    assert Contact(name="Dr Rao", fields={"first_name": "Asha"}).value("first_name") == "Asha"
    assert Contact().value("first_name") == Contact().value("city") == ""


def test_tagging_counts_only_changes_and_ignores_the_case_of_a_name():
    ids = [ContactFactory(tags=["VIP"]).pk, ContactFactory().pk, 999_999]
    assert tagging.AddTag(tagging.named(" vip ").pk).apply(ids)["added"] == 1
    assert Tag.objects.get().contacts.count() == 2
    assert tagging.RemoveTag(tagging.find("Vip").pk).apply(ids[1:])["removed"] == 1
    for name in (" ", "x" * 101):
        with pytest.raises(Refusal, match="name"):
            tagging.named(name)
