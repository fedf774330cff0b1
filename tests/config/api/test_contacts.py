from django.utils import timezone

from contacts.models import Contact
from optouts import ledger

ASHA = "+919000000001"
CONSENT = {
    "source": "checkout form",
    "wording": "Send me offers",
    "at": "2026-01-02T10:00:00+05:30",
}


def test_a_contact_is_created_with_the_proof_of_consent(api):
    person = {"phone": "+91 90000 00001", "name": "Asha Rao", "tags": ["vip"], "consent": CONSENT}
    details = {"fields": {"Home City": "Pune"}, "language": "Hindi", "time_zone": "asia/kolkata"}

    created = api.post("contacts", person | details, 201)

    assert created == api.get(f"contacts/{ASHA}")
    assert created == {
        "phone": ASHA,
        "name": "Asha Rao",
        "tags": ["vip"],
        "fields": {"home_city": "Pune"},
        "consent": "opted_in",
        "engagement": "new",
        "language": "hi",
        "time_zone": "Asia/Kolkata",
        "consent_at": "2026-01-02T04:30:00+00:00",
        "consent_source": "checkout form",
        "consent_wording": "Send me offers",
        "opt_out_at": None,
        "opt_out_scope": None,
        "updates_opt_in": False,
    }
    assert (ledger.history(ASHA).get().source, api.key.actor) == (
        "api",
        ledger.history(ASHA)[0].actor,
    )


def test_an_update_keeps_what_it_does_not_mention(api):
    api.post("contacts", {"phone": ASHA, "name": "Asha Rao", "tags": ["vip"]}, 201)

    updated = api.post("contacts", {"phone": ASHA, "name": None, "tags": ["new"]})

    assert (updated["name"], updated["tags"]) == ("Asha Rao", ["new", "vip"])
    assert updated["consent"] == "none"


def test_an_upsert_never_lifts_an_opt_out(api, clock):
    api.post("optouts", {"phone": ASHA})
    clock.shift(3600)
    person = {"phone": ASHA, "consent": CONSENT | {"at": timezone.now().isoformat()}}

    assert api.post("contacts", person, 201)["consent"] == "opted_out"
    assert api.post("contacts/bulk", {"contacts": [person]})["opted_out"] == 1


def test_an_opt_in_can_be_withdrawn(api):
    api.post("contacts", {"phone": ASHA, "consent": CONSENT}, 201)

    assert api.post("contacts", {"phone": ASHA, "consent_withdrawn": True})["consent"] == "none"


def test_a_bulk_upsert_saves_the_good_and_names_the_bad(api):
    api.post("contacts", {"phone": ASHA}, 201)
    people = [{"phone": phone} for phone in (ASHA, "+919000000002", "+91 9000000002", "+9112")]

    assert api.post("contacts/bulk", {"contacts": people}) == {
        "rows": 4,
        "created": 1,
        "updated": 1,
        "duplicates": 1,
        "opted_out": 0,
        "rejected": [{"index": 3, "reason": "+9112 is not a valid phone number."}],
    }


def test_a_thousand_people_take_few_queries_and_one_more_is_refused(
    api, django_assert_max_num_queries
):
    people = [{"phone": f"+9190000{n:05}", "consent": CONSENT, "tags": ["a"]} for n in range(1001)]

    assert (
        "at most 1000" in api.post("contacts/bulk", {"contacts": people}, 422)["error"]["message"]
    )
    assert not Contact.objects.exists()
    with django_assert_max_num_queries(40):
        assert api.post("contacts/bulk", {"contacts": people[:1000]})["created"] == 1000


def test_a_bad_value_is_named(api):
    def fault(**person):
        return api.post("contacts", {"phone": ASHA} | person, 422)["error"]["message"]

    assert "not a time zone" in fault(time_zone="../etc")
    assert "country code" in fault(phone="9000000001")
    assert fault(consent={"wording": "Yes"}) == "consent.source: Field required"
    assert "still to come" in fault(consent=CONSENT | {"at": "2199-01-01T00:00:00Z"})
    assert "both" in fault(consent=CONSENT, consent_withdrawn=True)
    api.get(f"contacts/{ASHA}", 404)


def test_a_contact_cannot_be_overfilled_in_one_call_or_in_many(api):
    def person(numbers):
        return {"phone": ASHA, "fields": {f"f{n}": "x" for n in numbers}}

    assert "500 fields" in str(api.post("contacts", person(range(100_000)), 422))
    api.post("contacts", person(range(499)), 201)
    result = api.post("contacts/bulk", {"contacts": [person([499]), person([500]), person([0])]})

    assert [one["index"] for one in result["rejected"]] == [1]
    assert "500 fields" in str(api.post("contacts", person([500]), 422))
    assert len(Contact.objects.get().fields) == 500


def test_an_opt_in_to_updates_narrows_a_full_one_only_with_a_withdrawal(api):
    def save(status=200, **body):
        saved = api.post("contacts", {"phone": "+919000000077", **body}, status)
        return saved["consent"], saved["updates_opt_in"]

    updates = {"source": "checkout", "scope": "updates"}
    assert save(201, consent=updates) == ("none", True)
    assert save(consent={"source": "footer"}) == ("opted_in", False)
    assert save(consent=updates) == ("opted_in", False)
    assert save(consent=updates, consent_withdrawn=True) == ("none", True)
    assert save(consent_withdrawn=True) == ("none", False)
