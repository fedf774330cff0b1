import re

import pytest
from django.apps import apps
from django.utils import timezone

from contacts.details import Details, OptIn
from contacts.engagement import note_words
from contacts.erasure import blank
from contacts.models import Contact
from contacts.models.conditions import Condition
from contacts.upsert import upsert
from optouts import keyring, ledger
from optouts.ledger import aliases, by_staff
from tests.factories.contacts import ContactFactory, SegmentFactory
from tests.optouts.stories import ASHA, USER_ID, ago, label, says

pytestmark = pytest.mark.django_db


@pytest.fixture
def erased():
    contact = ContactFactory(phone=ASHA, name="Asha Rao", fields={"city": "Pune"}, tags=["vip"])
    aliases.link([(USER_ID, ASHA)])
    says(USER_ID, "Asha here, near the bus stop in Pune")
    by_staff.opt_out(ASHA, "marketing", "support", "Asha rang")
    note_words([(contact.pk, "Pune", timezone.now())])
    blank(contact)
    return contact


def traces():
    rows = " ".join(str(list(model._base_manager.values_list())) for model in apps.get_models())
    return [
        detail
        for detail in ("9000000001", USER_ID, "asha", "pune")
        # A name can be part of a word in an opt-out rule.
        if re.search(rf"(?<![a-z]){re.escape(detail.lower())}", rows.lower())
    ]


def test_erasure_leaves_a_blank_row_and_no_trace_in_any_table(erased):
    assert not Contact.objects.exists()
    assert Contact.everyone.get().erased_at
    assert not erased.tags.exists()
    assert traces() == []


def test_late_news_of_an_erased_person_writes_nothing_down_again(erased):
    aliases.link([(USER_ID, ASHA), (f"{USER_ID}9", ASHA)])
    ledger.meta_preference(ASHA, stopped=True, at=ago(0), wording="Asha stopped")
    assert traces() == []
    assert label(f"{USER_ID}9") == "opted_out"


@pytest.mark.parametrize("opt_in", [OptIn("an old file"), None])
def test_an_erased_person_imported_again_after_a_key_rotation_is_blocked(erased, settings, opt_in):
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "a new key", [settings.SECRET_KEY]
    keyring.rewrap()
    settings.SECRET_KEY_FALLBACKS = []
    upsert([Details(ASHA, opt_in=opt_in)], source="import", actor="someone")
    assert ledger.standing(ASHA).blocks(marketing=False)
    opted_out = SegmentFactory(where=[Condition("consent", "opted_out")])
    assert opted_out.contacts(timezone.now()).get().phone == ASHA


@pytest.mark.parametrize("address", [ASHA, USER_ID])
def test_an_erased_person_can_start_again(erased, address):
    # Erasure took their phone, so no campaign can reach them until they write from it.
    assert ("subscribed" in says(address, "START").reply) == (address == ASHA)
    assert label(ASHA) == "opted_in"
    aliases.link([(USER_ID, ASHA)])
    assert ledger.history(ASHA).last().address == address


def test_lifting_an_erasure_does_not_bring_back_the_opt_in_whose_proof_is_gone(erased):
    ledger.lift(ASHA, reason="They asked", actor="admin")
    assert label(ASHA) == "none"


def test_erasing_twice_changes_nothing(erased):
    first = erased.erased_at
    blank(erased)
    assert erased.erased_at == first
