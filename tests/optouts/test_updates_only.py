import pytest

from optouts.ledger.rules import Event, fold
from optouts.models import Kind
from tests.optouts.stories import ago

WORDS = {
    "yes": (Kind.OPT_IN, ""),
    "updates": (Kind.OPT_IN, "updates"),
    "updates-anew": (Kind.START, "updates"),
    "no": (Kind.WITHDRAW, ""),
    "no-offers": (Kind.WITHDRAW, "marketing"),
    "no-updates": (Kind.WITHDRAW, "updates"),
    "stop": (Kind.OPT_OUT, "all"),
    "stop-offers": (Kind.OPT_OUT, "marketing"),
    "meta-stop": (Kind.META_STOP, "marketing"),
    "moved": (Kind.MOVED, ""),
}


@pytest.mark.parametrize(
    ("story", "gets"),
    [
        ("updates", "updates"),
        ("yes updates", "offers updates"),
        ("updates yes", "offers updates"),
        ("updates no", ""),
        ("yes no updates", "updates"),
        ("yes updates no-offers", "updates"),
        ("yes no-offers", ""),
        ("yes updates no-updates", "offers updates"),
        ("updates no-updates", ""),
        ("stop updates", ""),
        ("yes stop-offers updates-anew", "updates"),
        ("yes meta-stop updates-anew", "updates"),
        ("yes stop updates-anew", "updates"),
        ("yes stop updates-anew no-updates", ""),
        ("updates-anew stop", ""),
        ("updates moved", ""),
        ("yes moved updates", "updates"),
    ],
)
def test_what_a_person_may_be_sent(story, gets):
    times = [ago(100 - place) for place in range(10)]
    standing = fold(
        [Event(n, *WORDS[word], times[n], times[n]) for n, word in enumerate(story.split())]
    )
    kinds = {"offers": True, "updates": False}
    allowed = [k for k, is_ad in kinds.items() if standing.agrees(is_ad) > standing.blocks(is_ad)]
    assert " ".join(allowed) == gets
