import re
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
from django.utils import timezone

from contacts import segments, tagging
from contacts.engagement import note_words
from contacts.models import Contact, Segment, TagTest
from contacts.models.conditions import Condition, Group
from contacts.models.fields import FieldCondition
from contacts.plain_values import NUMBER
from contacts.segments import saving
from contacts.segments.wording import BROKEN, Wording
from core.refusals import Refusal
from optouts import ledger
from tests.factories.contacts import ContactFactory, named

pytestmark = pytest.mark.django_db


def saved(name, *conditions):
    return segments.save(Segment(name=name), Group(conditions))


def without(*others):
    return named("segment", "none", *others)


def names(segment):
    return "".join(sorted(contact.name for contact in segment.contacts(timezone.now())))


@pytest.fixture
def people():
    recently, earlier = (timezone.now() - timedelta(hours=hours) for hours in (2, 40 * 24))
    facts = [
        "last_read_at",
        "last_replied_at",
        "last_clicked_at",
        "created_at",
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
    x, y = tagging.named("x"), tagging.named("y")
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
    facts = ("read", "replied", "clicked", "withheld")
    in_brazil = Condition("country", "any", values=["BR"])
    unread = Condition("read", "not_within", days=7)
    cases = [
        (Group(), "abc"),
        (Condition("tier", "any", values=["engaged", "new"]), "ac"),
        (Condition("tier", "none", values=["engaged"]), "bc"),
        *((Condition(fact, "within", days=30), "a") for fact in facts),
        *((Condition(fact, "not_within", days=30), "bc") for fact in facts),
        (Condition("clicked", "ever"), "ab"),
        (Condition("clicked", "never"), "c"),
        (Condition("added", "within", days=30), "ac"),
        (Condition("word", "ever", value="confirm, yes"), "ab"),
        (Condition("word", "within", value="yes", days=7), "a"),
        (Condition("window", "open"), "a"),
        (Condition("window", "closed"), "bc"),
        (in_brazil, "c"),
        (Condition("country", "none", values=["BR"]), "ab"),
        (Condition("consent", "opted_in"), "a"),
        (Condition("consent", "opted_out"), "b"),
        (Condition("consent", "none"), "c"),
        (named("tag", "any", x, y), "ab"),
        (named("tag", "all", x, y), "a"),
        (named("tag", "none", y), "bc"),
        (named("segment", "any", segments.find("engaged"), segments.find("new")), "ac"),
        (Group([named("tag", "any", x), unread]), "b"),
        (Group([Condition("read", "within", days=7), in_brazil], "any"), "ac"),
        (Group([unread, Group([named("tag", "all", x, y), in_brazil], "any")]), "c"),
        *((Condition("field", op, key, value), who) for key, op, value, who in fields),
    ]
    for number, (condition, expected) in enumerate(cases):
        segment = saved(f"in {number}", condition)
        rest = saved(f"out {number}", without(segment))
        assert names(segment) == expected, condition
        assert set(names(rest)) == set("abc") - set(expected), condition


def test_an_opt_in_to_updates_only_is_neither_a_full_one_nor_none():
    phone = ContactFactory(name="a", no_consent=True).phone
    ledger.record(
        [ledger.LedgerEntry(phone, "opt_in", "api", "updates", origin="shop", wording="Yes")]
    )
    states = ["opted_in", "updates", "opted_out", "none"]
    assert [one for one in states if names(saved(one, Condition("consent", one)))] == ["updates"]


@pytest.mark.parametrize(
    ("operator", "expected"),
    [("within", "bcd"), ("not_within", "aefgh"), ("older", "a"), ("coming", "de")],
)
def test_relative_dates_count_whole_days_in_the_workspaces_zone(settings, operator, expected):
    settings.TIME_ZONE = "Asia/Kolkata"
    just_after_midnight = datetime(2027, 1, 30, 19, tzinfo=UTC)  # On the 31st.
    days = ["2026-12-31", "2027-01-01", "Jan 15, 2027", "2027-01-31 23:00", "2027-03-02"]
    for name, day in zip("abcdefgh", [*days, "2027-03-03", "2027-01-2x", ""], strict=True):
        ContactFactory(name=name, fields={"due": day}, no_consent=True)
    found = saved("due", Condition("field", operator, "due", days=30)).contacts(just_after_midnight)
    assert "".join(sorted(contact.name for contact in found)) == expected


def test_a_segment_that_names_what_has_gone_holds_nobody_and_so_do_those_that_use_it(people):
    tag = tagging.named("y")
    inner = saved("inner", named("tag", "none", tag))
    outer = saved("outer", without(inner))
    TagTest.objects.all().delete()  # As only someone in the database could.
    tag.delete()
    assert names(inner) == names(outer) == ""
    assert Wording().warnings(outer.conditions()) == [BROKEN]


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
        segments.save(segments.find("engaged"), Group())


def test_a_segment_is_found_by_name_or_slug_and_keeps_its_slug_when_renamed():
    first, second = saved("Big spenders"), saved("Big spenders!")
    first.name = "Regulars"
    segments.save(first, Group())
    assert segments.find("big-spenders") == segments.find("REGULARS") == first
    assert segments.find("big-spenders-2") == second
    with pytest.raises(Refusal, match=r"no segment .* window-open-now"):
        segments.find("nobody")


def test_a_circle_of_exclusions_is_refused():
    first = saved("first")
    third = saved("third", without(saved("second", without(first))))
    for other in (first, third):
        with pytest.raises(Refusal, match="circle"):
            segments.save(first, Group([Group([without(other)])]))


def test_the_deepest_chain_allowed_runs_and_a_deeper_one_is_refused(people):
    test = Condition("field", "is_not", "city", "абвгдежзийклмнопрстуфхцчшщ")
    chain = [saved("level 0", test)]
    for level in range(1, saving.DEEPEST + 1):
        either = Group([Condition("window", "open"), without(chain[-1])], "any")
        chain.append(saved(f"level {level}", test, either))
    assert names(chain[-1]) == "abc"
    with pytest.raises(Refusal, match="levels"):
        segments.save(chain[0], Group([without(segments.find("new"))]))
