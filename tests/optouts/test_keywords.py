import pytest

from core.refusals import Refusal
from optouts import ledger
from optouts.keywords import default_rules, reviews
from optouts.models import Review, Rule
from tests.optouts.stories import ASHA, ago, agrees, label, notices, says

pytestmark = pytest.mark.django_db


def test_a_stop_is_confirmed_once_and_kept_in_the_persons_own_words():
    first, second = says(ASHA, "Baja, por favor", campaign="sale"), says(ASHA, "STOP")
    assert (first.action, first.changed, first.reply[:16]) == ("opt_out", True, "Te dimos de baja")
    assert second == ("opt_out", False, "")
    event = ledger.history(ASHA).first()
    assert (event.wording, event.source, event.campaign) == ("Baja, por favor", "keyword", "sale")


def test_a_tap_on_stop_promotions_covers_marketing():
    says(ASHA, "Stop promotions", payload="Stop promotions", button=True)
    assert ledger.standing(ASHA).own == "marketing"
    assert ledger.history(ASHA).get().source == "button"


def test_start_is_confirmed_only_when_it_is_news_and_true():
    says(ASHA, "STOP", 10)
    assert says(ASHA, "START", 20).reply == ""
    assert "subscribed" in says(ASHA, "START", 5).reply
    assert says(ASHA, "START", 4).reply == ""


def test_start_under_metas_opt_out_does_not_answer_subscribed():
    says(ASHA, "STOP", 10)
    ledger.meta_preference(ASHA, stopped=True, at=ago(9))
    assert says(ASHA, "START") == ("opt_in", True, "")
    assert label(ASHA) == "opted_out"


def test_a_stop_older_than_a_start_is_not_confirmed():
    says(ASHA, "START", 1)
    assert says(ASHA, "STOP", 5) == ("opt_out", False, "")


def test_help_is_answered_and_an_ordinary_reply_is_left_alone():
    assert "STOP" in says(ASHA, "help").reply
    assert says(ASHA, "YES") == ("nothing", False, "")
    assert not ledger.history(ASHA).exists()


def test_an_admins_edits_apply_at_once_and_survive_a_migrate():
    Rule.objects.filter(name="English: help").delete()
    Rule.objects.filter(name="Spanish: stop, if said alone").update(is_active=False)
    Rule.objects.create(name="Ours", phrases="cancel", reply="Bye")
    default_rules.install()
    assert says(ASHA, "help").action == says(ASHA, "baja").action == "nothing"
    assert says(ASHA, "cancel") == ("opt_out", True, "Bye")


def test_an_unclear_message_opens_one_review_however_often_it_arrives(clock):
    for _ in range(2):
        assert says(ASHA, "near the bus stop?", -60, message_id="wamid.same").action == "review"
    assert Review.objects.count() == 1
    assert reviews.open_since([ASHA]) == {ASHA: ago(0)}


@pytest.mark.parametrize(
    ("decision", "own"), [("dismissed", None), ("all", "all"), ("marketing",) * 2]
)
def test_a_decision_closes_the_review_once_and_tells_the_sender(decision, own):
    agrees(ASHA)
    says(ASHA, "cancel")
    review = Review.objects.get()
    reviews.close(review, decision, "support")
    with pytest.raises(Refusal, match="already"):
        reviews.close(review, "all", "support")
    assert ledger.standing(ASHA).own == own
    assert reviews.open_since([ASHA]) == {}
    assert notices()[-1] == (ASHA, "")


def test_a_start_sent_since_the_unclear_message_outlives_the_decision():
    says(ASHA, "cancel", 10)
    says(ASHA, "START", 5)
    reviews.close(Review.objects.get(), "all", "support")
    assert label(ASHA) == "opted_in"
