import re
from datetime import timedelta
from itertools import product

import pytest
from django.utils import timezone

from contacts import segments, tagging
from contacts.engagement import note_words
from contacts.models import Contact, Segment
from contacts.models.conditions import Conditions
from contacts.models.fields import FieldCondition
from contacts.plain_values import NUMBER
from contacts.segments import saving
from core.refusals import Refusal
from optouts import ledger
from tests.factories.contacts import ContactFactory

pytestmark = pytest.mark.django_db


def saved(name, excluded=(), **conditions):
    return segments.save(Segment(name=name), Conditions(**conditions), excluded)


def names(segment):
    return "".join(sorted(contact.name for contact in segment.contacts(timezone.now())))


@pytest.fixture
def people():
    recently, earlier = (timezone.now() - timedelta(hours=hours) for hours in (2, 40 * 24))
    facts = [
        "last_read_at",
        "last_replied_at",
        "last_engaged_at",
        "last_wrote_at",
        "last_withheld_at",
    ]
    a = ContactFactory(name="a", tags=["x", "y"], **dict.fromkeys(facts, recently))
    b = ContactFactory(name="b", tags=["x"], **dict.fromkeys(facts, earlier))
    ContactFactory(name="c", phone="+5541980000001", no_consent=True)
    note_words([(a.pk, "Yes!", recently), (a.pk, "confirm", recently), (b.pk, "YES", earlier)])
    ledger.meta_preference(b.phone, stopped=True, at=recently)
    a.fields = {"city": "SÃO Paulo", "spent": "100", "joined": "2026-03-01 10:00", "शहर": "true"}
    b.fields = {"city": "50% Pune", "spent": "9.5", "joined": "soon", "7": "007"}
    Contact.objects.bulk_update([a, b], ["fields"])


def having(*test):
    found = Contact.objects.filter(FieldCondition("it", *test).as_filter())
    return {contact.fields["it"] for contact in found}


def give(values):
    Contact.objects.bulk_create(Contact(fields={"it": value}) for value in values)


def test_only_a_plain_number_is_compared_as_one(db):
    values = ["".join(letters) for size in range(5) for letters in product("-.1e", repeat=size)]
    values += ["9" * 15, "9" * 16, "0." + "9" * 15, "0." + "9" * 16, "1\n", " 1"]
    give(values)

    assert having("above", "-9999") == {value for value in values if re.fullmatch(NUMBER, value)}


def test_wildcards_beside_accented_letters_are_only_text(db):
    values = ["é*", "é?", "é[a]", "é.", "é]", "é^", "éa"]
    give(value.upper() for value in values)

    for value in values:
        assert having("is", value) == having("contains", value) == {value.upper()}


def test_each_condition_picks_its_people_and_its_exclusion_picks_the_rest(people):
    x, y = tagging.named("x").pk, tagging.named("y").pk
    fields = [
        ("city", "is", "são paulo", "a"),
        ("city", "is_not", "São Paulo", "bc"),
        ("city", "contains", "%", "b"),
        ("city", "lacks", "PAUL", "bc"),
        ("city", "filled", "", "ab"),
        ("city", "empty", "", "c"),
        ("spent", "above", "20", "a"),
        ("spent", "below", "20", "b"),
        ("city", "below", "99", ""),
        ("joined", "above", "2026-02-28", "a"),
        ("joined", "above", "2026-03-01", ""),
        ("शहर", "is", "true", "a"),
        ("7", "is", "007", "b"),
        ("city", "is", "абвгдежзийклмнопрстуфхцчшщ", ""),
    ]
    cases = [
        ({}, "abc"),
        ({"tiers": ["engaged", "new"]}, "ac"),
        *(({f"{fact}_days": 30}, "a") for fact in ("read", "replied", "withheld")),
        *(({f"not_{fact}_days": 30}, "bc") for fact in ("read", "replied", "withheld")),
        ({"words": ["yes", "confirm"]}, "ab"),
        ({"words": ["yes"], "word_days": 7}, "a"),
        ({"window_open": True}, "a"),
        ({"window_open": False}, "bc"),
        ({"countries": ["BR"]}, "c"),
        ({"not_countries": ["BR"]}, "ab"),
        ({"consent": "opted_in"}, "a"),
        ({"consent": "opted_out"}, "b"),
        ({"consent": "none"}, "c"),
        ({"any_tags": [x, y]}, "ab"),
        ({"all_tags": [x, y]}, "a"),
        ({"no_tags": [y]}, "bc"),
        ({"any_tags": [x], "not_read_days": 7}, "b"),
        *(({"fields": [FieldCondition(*test)]}, expected) for *test, expected in fields),
    ]
    for number, (conditions, expected) in enumerate(cases):
        segment = saved(f"in {number}", **conditions)
        rest = saved(f"out {number}", excluded=[segment])
        assert names(segment) == expected, conditions
        assert set(names(rest)) == set("abc") - set(expected), conditions


def test_the_tiers_and_the_open_window_come_ready_made_and_stay_so(people):
    segments.seed()
    assert {segment.name: names(segment) for segment in Segment.objects.all()} == {
        "Engaged": "a",
        "Cooling": "b",
        "New": "c",
        "Inactive": "",
        "Window open now": "a",
    }
    with pytest.raises(Refusal, match="ready-made"):
        segments.save(segments.find("engaged"), Conditions())


def test_a_segment_is_found_by_name_or_slug_and_keeps_its_slug_when_renamed():
    first, second = saved("Big spenders"), saved("Big spenders!")
    first.name = "Regulars"
    segments.save(first, Conditions())
    assert segments.find("big-spenders") == segments.find("REGULARS") == first
    assert segments.find("big-spenders-2") == second
    with pytest.raises(Refusal, match=r"no segment .* window-open-now"):
        segments.find("nobody")


def test_a_circle_of_exclusions_is_refused():
    first = saved("first")
    third = saved("third", [saved("second", [first])])
    for other in (first, third):
        with pytest.raises(Refusal, match="circle"):
            segments.save(first, Conditions(), [other])


def test_the_deepest_chain_allowed_runs_and_a_deeper_one_is_refused(people):
    test = FieldCondition("city", "is_not", "абвгдежзийклмнопрстуфхцчшщ")
    chain = [saved("level 0", fields=[test], consent="opted_in")]
    for level in range(1, saving.DEEPEST + 1):
        chain.append(saved(f"level {level}", chain[-1:], fields=[test], not_read_days=7))
    assert names(chain[-1]) == ""
    with pytest.raises(Refusal, match="levels"):
        segments.save(chain[0], Conditions(), [segments.find("new")])
