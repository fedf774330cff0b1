import pytest

from deliveries.housekeeping import erasure
from deliveries.models import Attempt, Reply, Webhook
from optouts import ledger
from optouts.models import Alias, Consent, ConsentEvent, Review

PHONE = "+919000000001"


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
