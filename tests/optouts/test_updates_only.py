import pytest

from optouts.ledger.rules import PastEvent, fold
from optouts.models import EntryKind
from tests.optouts.stories import ago

WORDS = {
    "yes": (EntryKind.OPT_IN, ""),
    "updates": (EntryKind.OPT_IN, "updates"),
    "updates-anew": (EntryKind.START, "updates"),
    "no": (EntryKind.WITHDRAW, ""),
    "no-offers": (EntryKind.WITHDRAW, "marketing"),
    "no-updates": (EntryKind.WITHDRAW, "updates"),
    "stop": (EntryKind.OPT_OUT, "all"),
    "stop-offers": (EntryKind.OPT_OUT, "marketing"),
    "meta-stop": (EntryKind.META_STOP, "marketing"),
    "moved": (EntryKind.MOVED, ""),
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
        [PastEvent(n, *WORDS[word], times[n], times[n]) for n, word in enumerate(story.split())]
    )
    kinds = {"offers": True, "updates": False}
    allowed = [k for k, is_ad in kinds.items() if standing.agrees(is_ad) > standing.blocks(is_ad)]
    assert " ".join(allowed) == gets
