from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from core.refusals import Refusal
from optouts import ledger
from optouts.ledger import LedgerEntry, Standing, aliases
from optouts.models import Consent, ConsentEvent, EntryKind, Scope, Source
from tests.optouts.stories import ASHA, RAVI, USER_ID, ago, agrees, label, notices, says

pytestmark = pytest.mark.django_db


def test_every_address_asked_about_has_a_standing_after_one_query(django_assert_num_queries):
    agrees(ASHA)
    with django_assert_num_queries(1):
        assert ledger.standings([ASHA, RAVI]) == {ASHA: Standing(True), RAVI: Standing()}


def test_the_same_stop_three_times_is_one_event_and_one_notice():
    stop = {"scope": Scope.ALL, "source": Source.KEYWORD, "at": ago(1), "wording": "STOP"}
    assert [ledger.opt_out(ASHA, **stop) for _ in range(3)] == [True, False, False]
    assert ledger.history(ASHA).count() == 1
    assert notices() == [(ASHA, "all")]


def test_a_notice_is_left_only_when_the_block_widens():
    for text in ["stop offers", "stop promotions", "stop", "stop offers", "start"]:
        says(ASHA, text)
    assert notices() == [(ASHA, "marketing"), (ASHA, "all")]


def test_an_undated_file_imported_again_adds_nothing_even_after_a_withdrawal():
    assert [agrees(ASHA), agrees(ASHA)] == [True, False]
    assert ledger.history(ASHA).get().dated is False
    ledger.record([LedgerEntry(ASHA, EntryKind.WITHDRAW, Source.IMPORT)])
    assert (agrees(ASHA), label(ASHA)) == (False, "none")


def test_a_no_beats_a_yes_in_the_same_batch():
    ledger.record(
        [LedgerEntry(ASHA, kind, Source.IMPORT) for kind in (EntryKind.WITHDRAW, EntryKind.OPT_IN)]
    )
    assert label(ASHA) == "none"


def test_an_import_never_lifts_an_opt_out():
    says(ASHA, "STOP", 10)
    agrees(ASHA, at=ago(1), wording="Yes")
    with pytest.raises(Refusal, match="never lifts"):
        ledger.record([LedgerEntry(ASHA, EntryKind.START, Source.IMPORT)])
    assert label(ASHA) == "opted_out"


def test_an_api_opt_in_lifts_only_with_its_proof_and_a_true_later_date():
    says(ASHA, "STOP", 10)
    proof = {"source": Source.API, "origin": "website", "wording": "Send me offers"}
    ledger.start(ASHA, at=ago(20), **proof)
    with pytest.raises(Refusal, match="wording"):
        ledger.start(ASHA, at=ago(1), **{**proof, "wording": " "})
    with pytest.raises(Refusal, match="future"):
        ledger.start(ASHA, at=ago(-60), **proof)
    assert label(ASHA) == "opted_out"
    assert ledger.start(ASHA, at=ago(1), **proof)
    assert label(ASHA) == "opted_in"


def test_a_future_dated_resume_sent_again_cannot_lift_the_stop_that_followed_it(clock):
    tomorrow = ago(-24 * 60)
    ledger.meta_preference(ASHA, stopped=False, at=tomorrow)
    clock.shift(60)
    ledger.meta_preference(ASHA, stopped=True, at=timezone.now())
    clock.shift(3 * 24 * 3600)
    ledger.meta_preference(ASHA, stopped=False, at=tomorrow)
    assert ledger.standing(ASHA).meta


def test_an_admin_lifts_each_kind_apart_and_must_say_why():
    says(ASHA, "STOP", 2)
    ledger.meta_preference(ASHA, stopped=True, at=ago(1))
    with pytest.raises(Refusal, match="why"):
        ledger.lift(ASHA, reason=" ", actor="admin")
    assert ledger.lift(ASHA, reason="A mistake", actor="admin")
    assert ledger.standing(ASHA) == Standing(False, None, True)
    assert ledger.lift(ASHA, reason="A mistake", actor="admin", meta=True)
    assert ledger.standing(ASHA) == Standing()


def test_a_change_is_stamped_when_it_is_recorded_and_credited_to_the_widest_stop(clock):
    says(ASHA, "stop offers", 30, campaign="first")
    says(ASHA, "stop", 20, campaign="second")
    row = Consent.objects.opted_out().get()
    assert (row.changed_at, row.stopped_at, row.campaign) == (timezone.now(), ago(20), "second")


def test_an_entry_can_be_neither_changed_nor_deleted():
    agrees(ASHA)
    event = ConsentEvent.objects.get()
    for act in (event.save, event.delete):
        with pytest.raises(TypeError, match="append-only"):
            act()


def test_text_that_no_database_takes_does_not_lose_an_opt_out():
    says(ASHA, "stop\x00\ud800")
    assert ledger.history(ASHA).get().wording == "stop"


def test_a_scope_that_means_nothing_is_refused():
    with pytest.raises(Refusal, match="scope"):
        ledger.opt_out(ASHA, scope="some", source=Source.API)


def test_queries_do_not_grow_with_the_batch(django_assert_max_num_queries):
    entries = [
        LedgerEntry(f"+9190002{n:05}", EntryKind.OPT_OUT, Source.IMPORT, "all") for n in range(500)
    ]
    with django_assert_max_num_queries(12):
        assert all(change.changed for change in ledger.record(entries).values())


@pytest.mark.django_db(transaction=True)
def test_a_stop_an_opt_in_and_a_link_at_the_same_moment_all_count():
    pairs = [(f"{USER_ID}{n}", f"+9190003{n:05}") for n in range(15)]
    together = Barrier(3, timeout=60)

    def run(act):
        try:
            for user_id, phone in pairs:
                together.wait()
                act(user_id, phone)
        finally:
            connection.close()

    acts = [
        lambda user_id, phone: ledger.opt_out(user_id, scope="all", source=Source.KEYWORD),
        lambda user_id, phone: agrees(phone),
        lambda user_id, phone: aliases.link([(user_id, phone)]),
    ]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(run, acts))
    everyone = ledger.standings(address for pair in pairs for address in pair)
    assert set(everyone.values()) == {Standing(True, Scope.ALL)}
    assert {(phone, "all") for _, phone in pairs} <= set(notices())
