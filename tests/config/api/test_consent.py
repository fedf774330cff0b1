from datetime import timedelta
from unittest.mock import ANY

import pytest
import time_machine
from django.utils import timezone

from deliveries.housekeeping.erasure import erase
from optouts import ledger
from optouts.ledger import aliases
from tests.factories.contacts import ContactFactory

ASHA, BEN = "+919000000001", "+919000000002"
USER_ID = "IN.1000000000000001"
OUT = {"consent": "opted_out", "opted_out": True, "scope": "all", "stopped_in_whatsapp": False}
OUT |= {"updates_opt_in": False}


def opt_in(api, phone=ASHA, status=200, **changes):
    proof = {"source": "settings page", "wording": "Yes", "at": timezone.now().isoformat()}
    return api.post("optins", {"phone": phone} | proof | changes, status)


def changes(api, since):
    pages = api.pages("optouts", changed_since=since, limit=2)
    found = {item["phone"]: item["opted_out"] for page in pages for item in page["items"]}
    return found, pages[-1]["next_since"]


def test_a_stranger_can_opt_out_and_a_repeat_changes_nothing(api):
    answer = api.post("optouts", {"phone": ASHA})
    assert "matches no contact" in answer.pop("warning")
    assert answer == {"phone": ASHA, **OUT, "changed": True, "matches_contact": False}
    assert api.post("optouts", {"phone": ASHA})["changed"] is False
    listed = {"phone": ASHA, **OUT, "source": "api", "opted_out_at": ANY, "changed_at": ANY}
    assert api.get("optouts") == {"items": [listed], "next_cursor": None, "next_since": ANY}


def test_an_opt_out_drops_the_planned_retry_at_once(shop, api):
    person = shop.person()
    shop.sandbox.withhold(person.phone)
    campaign = shop.launch()
    shop.run()

    api.post("optouts", {"phone": person.phone, "scope": "marketing"})

    assert shop.where(campaign) == ("withheld", "opted_out")


def test_a_check_knows_a_person_by_any_form_of_their_number(api):
    api.post("optouts", {"phone": "554180000001"})

    assert api.post("optouts/check", {"phones": ["+55 41 98000-0001", BEN]})["items"] == [
        {"phone": "+5541980000001", **OUT},
        {"phone": BEN, **OUT, "consent": "none", "opted_out": False, "scope": None},
    ]


def test_an_opt_in_to_updates_lifts_an_opt_out_for_updates_alone(api, clock):
    ContactFactory(phone=ASHA)
    api.post("optouts", {"phone": ASHA})
    clock.shift(60)
    assert opt_in(api, scope="updates")["scope"] == "marketing"
    answer = opt_in(api, BEN, scope="updates")
    assert (answer["consent"], answer["updates_opt_in"]) == ("none", True)


def test_only_an_opt_in_dated_after_the_opt_out_lifts_it(api, clock):
    before = timezone.now().isoformat()
    api.post("optouts", {"phone": ASHA})
    clock.shift(60)

    assert opt_in(api, at=before)["opted_out"] is True
    assert opt_in(api)["consent"] == "opted_in"


def test_an_opt_in_does_not_lift_the_stop_in_whatsapp(api, clock):
    ledger.meta_preference(ASHA, stopped=True, at=timezone.now())
    clock.shift(60)

    answer = opt_in(api)

    assert (answer["scope"], answer["stopped_in_whatsapp"]) == ("marketing", True)


@pytest.mark.parametrize(
    "bad", [{"source": " "}, {"wording": ""}, {"at": None}, {"at": "2199-01-01"}]
)
def test_an_opt_in_needs_its_source_wording_and_a_true_date(api, bad):
    api.post("optouts", {"phone": ASHA})

    assert opt_in(api, status=422, **bad)["error"]["fields"][0]["field"] in bad
    assert ledger.standing(ASHA).own == "all"


def test_the_feed_has_lifts_and_backdated_opt_outs_but_no_plain_opt_ins(api, clock):
    for phone in (ASHA, "+919000000003"):
        api.post("optouts", {"phone": phone})
    clock.shift(3600)
    since = api.get("optouts")["next_since"]
    ledger.lift(ASHA, reason="She rang us.", actor="tests")
    api.post("optouts", {"phone": BEN, "at": "2020-01-01T00:00:00Z"})
    ContactFactory()

    assert changes(api, since)[0] == {ASHA: False, BEN: True}
    assert {item["phone"] for item in api.get("optouts")["items"]} == {BEN, "+919000000003"}


def test_the_feed_follows_an_opt_out_made_under_a_user_id(api, clock):
    ledger.opt_out(USER_ID, scope="all", source="keyword")
    clock.shift(3600)
    since = api.get("optouts")["next_since"]
    aliases.link([(USER_ID, ASHA)])
    assert changes(api, since)[0] == {ASHA: True}

    clock.shift(3600)
    opt_in(api, USER_ID)
    assert changes(api, since)[0] == {ASHA: False}


def test_the_feed_catches_a_change_that_was_stamped_before_the_last_poll(api, clock):
    _, since = changes(api, "2020-01-01T00:00:00Z")
    with time_machine.travel(timezone.now() - timedelta(minutes=2)):
        ledger.opt_out(ASHA, scope="all", source="keyword")

    assert changes(api, since)[0] == {ASHA: True}


def test_paging_loses_nobody_among_changes_of_one_instant(api):
    phones = [f"+9190000000{n:02}" for n in range(7)]
    ledger.record(ledger.LedgerEntry(phone, "opt_out", "import", "all") for phone in phones)

    pages = api.pages("optouts", limit=3)

    assert sorted(item["phone"] for page in pages for item in page["items"]) == phones
    assert len({page["next_since"] for page in pages}) == 1


def test_an_erased_person_is_not_listed_but_is_still_blocked(api):
    erase(ContactFactory(phone=ASHA).phone, "tests")

    assert api.get("optouts")["items"] == []
    assert api.post("optouts/check", {"phones": [ASHA]})["items"][0]["opted_out"] is True


def test_a_cursor_from_another_list_is_refused(api):
    assert api.get("optouts", 422, cursor="12")["error"]["fields"][0]["field"] == "cursor"


def test_an_opt_out_is_kept_though_its_wording_holds_a_nul_and_half_an_emoji(api):
    api.post("optouts", {"phone": ASHA, "wording": "stop\x00 \ud83d"})

    assert ledger.history(ASHA).get().wording.startswith("stop ")


def test_a_number_with_no_country_is_refused_rather_than_blocking_someone_else(api, settings):
    settings.DEFAULT_REGION = None
    refusal = api.post("optouts", {"phone": "90000 00001"}, 422)
    assert "no country code" in refusal["error"]["message"]
    settings.DEFAULT_REGION = "IN"
    assert api.post("optouts", {"phone": "90000 00001"})["phone"] == ASHA
