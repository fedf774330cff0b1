from itertools import permutations

import pytest

from optouts import ledger
from optouts.keywords import reviews
from optouts.ledger import aliases
from optouts.models import Consent
from tests.optouts.stories import ASHA, RAVI, USER_ID, ago, agrees, label, notices, says

pytestmark = pytest.mark.django_db
NEW_ID = "IN.2000000000000002"


def test_a_stop_under_a_user_id_reaches_the_phone_that_is_linked_later():
    agrees(ASHA)
    says(USER_ID, "STOP")
    assert label(ASHA) == "opted_in"
    aliases.link([(USER_ID, ASHA)])
    assert label(ASHA) == "opted_out"
    assert notices() == [(USER_ID, "all"), (ASHA, "all")]
    assert [row.address for row in Consent.objects.opted_out()] == [ASHA]


def test_a_start_under_one_address_lifts_a_stop_under_another():
    aliases.link([(USER_ID, ASHA)])
    says(ASHA, "STOP", 5)
    assert label(USER_ID) == "opted_out"
    says(USER_ID, "START", 1)
    assert label(ASHA) == "opted_in"
    assert [event.address for event in ledger.history(ASHA)] == [ASHA, USER_ID]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_replaced_user_id_keeps_its_phone_and_its_stop_in_any_order(order):
    acts = [
        lambda: aliases.link([(USER_ID, ASHA)]),
        lambda: aliases.link([(USER_ID, NEW_ID)]),
        lambda: says(NEW_ID, "STOP"),
    ]
    for index in order:
        acts[index]()
    assert set(aliases.resolve([USER_ID, NEW_ID, ASHA]).values()) == {ASHA}
    assert aliases.addresses_of(NEW_ID) == {USER_ID, NEW_ID, ASHA}
    assert label(ASHA) == "opted_out"


def test_links_in_one_batch_chain_up_and_never_circle():
    aliases.link([(NEW_ID, USER_ID), (ASHA, USER_ID), (RAVI, ASHA), (ASHA, RAVI), ("", ASHA)])
    assert set(aliases.resolve([USER_ID, NEW_ID, ASHA, RAVI]).values()) == {ASHA}


def test_a_user_id_seen_with_a_new_phone_carries_the_stop_there():
    aliases.link([(USER_ID, ASHA)])
    says(ASHA, "STOP")
    aliases.link([(USER_ID, RAVI)])
    assert aliases.resolve([USER_ID, ASHA]) == {USER_ID: RAVI, ASHA: ASHA}
    assert (label(ASHA), label(RAVI)) == ("opted_out", "opted_out")


def test_known_links_cost_one_query(django_assert_num_queries):
    pairs = [(f"{USER_ID}{n}", f"+9190003{n:05}") for n in range(50)]
    aliases.link(pairs)
    with django_assert_num_queries(1):
        aliases.link(pairs)


def test_a_review_under_a_user_id_holds_the_phone(clock):
    says(USER_ID, "cancel", 9)
    says(USER_ID, "cancel", 3)
    aliases.link([(USER_ID, ASHA)])
    assert reviews.open_since([ASHA, RAVI]) == {ASHA: ago(3)}
