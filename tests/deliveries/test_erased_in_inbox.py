import pytest

from contacts.models import Contact
from deliveries.housekeeping import erasure
from deliveries.models import Attempt, Move, Reply, Webhook
from optouts import ledger
from optouts.models import Alias, Consent, ConsentEvent, Notice, Review

PHONE, NEW = "+919000000001", "+919000000002"


@pytest.mark.parametrize("text", ["I live at 1 Madeup Lane", "STOP", "START", "stop it, I moved"])
@pytest.mark.parametrize("in_the_inbox", [True, False])
def test_what_they_wrote_before_an_erasure_is_not_stored_after_it(shop, text, in_the_inbox):
    shop.person(phone=PHONE)
    asha = shop.sandbox.person(PHONE)
    asha.write(text)
    if in_the_inbox:
        shop.hear()
    shop.wait(seconds=2)
    erasure.erase(PHONE, "tests")
    shop.run()
    for model in (Reply, Review, Webhook, Attempt):
        assert not model.objects.exists(), model
    for model in (Consent, ConsentEvent, Alias):
        assert not model.objects.exclude(address="").exists(), model
    assert not ConsentEvent.objects.exclude(wording="").exists()
    assert ledger.standing(PHONE).blocks(marketing=False)
    assert ledger.standing(asha.user_id).blocks(marketing=False)


def test_a_question_asked_after_an_erasure_can_be_answered(shop):
    erasure.erase(shop.person(phone=PHONE).phone, "tests")
    shop.wait(minutes=1)
    shop.sandbox.person(PHONE).write("Where is my order?")
    shop.run()
    assert Reply.objects.get().text == "Where is my order?"


@pytest.mark.parametrize("hide_phone", [False, True])
def test_a_change_of_number_from_before_an_erasure_passes_on_only_the_block(shop, hide_phone):
    shop.person(phone=PHONE)
    asha, moved = shop.sandbox.person(PHONE), shop.sandbox.person(NEW)
    asha.write("Hello")
    shop.run()
    shop.wait(seconds=2)
    asha.change_number(NEW, hide_phone=hide_phone)
    shop.wait(seconds=2)
    moved.write("I live at 1 Madeup Lane")
    shop.hear()
    shop.wait(seconds=2)
    erasure.erase(PHONE, "tests")
    shop.run()
    for model in (Reply, Move, Webhook, Notice, Contact):
        assert not model.objects.exists(), model
    for model in (Consent, ConsentEvent, Alias):
        assert not model.objects.exclude(address="").exists(), model
    for address in (PHONE, NEW, moved.user_id):
        assert ledger.standing(address).blocks(marketing=False), address


def test_the_contact_that_an_erased_person_moved_to_is_blocked(shop):
    shop.person(phone=PHONE), shop.person(phone=NEW)
    shop.sandbox.person(PHONE).change_number(NEW)
    shop.wait(seconds=2)
    erasure.erase(PHONE, "tests")
    shop.run()
    assert ledger.standing(NEW).blocks(marketing=False)
    assert not Move.objects.exists()
    assert not Consent.objects.filter(address=PHONE).exists()
