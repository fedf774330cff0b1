from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optouts.ledger.rules import PastEvent, Standing, fold
from optouts.models import EntryKind, Scope

T0 = datetime(2027, 1, 1, tzinfo=UTC)
LONG_AFTER = 1_000_000
WORDS = {
    "yes": (EntryKind.OPT_IN, ""),
    "no": (EntryKind.WITHDRAW, ""),
    "stop": (EntryKind.OPT_OUT, Scope.ALL),
    "stop-offers": (EntryKind.OPT_OUT, Scope.MARKETING),
    "start": (EntryKind.START, ""),
    "meta-stop": (EntryKind.META_STOP, Scope.MARKETING),
    "resume": (EntryKind.META_RESUME, ""),
    "lift": (EntryKind.LIFT, ""),
    "meta-lift": (EntryKind.META_LIFT, ""),
}
IN, OUT, NOTHING = Standing(True), Standing(False, Scope.ALL), Standing()
IN_BUT_OUT = Standing(True, Scope.ALL)


def events(story):
    """`stop@5/9` is dated at second 5 and recorded at second 9. They arrive as written."""
    found = []
    for arrival, step in enumerate(story.split()):
        word, _, times = step.partition("@")
        at, _, recorded = times.partition("/")
        moments = (T0 + timedelta(seconds=float(s)) for s in (at, recorded or LONG_AFTER))
        found.append(PastEvent(arrival, *WORDS[word], *moments))
    return found


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("", NOTHING),
        ("yes@1", IN),
        ("start@1", IN),
        ("yes@1 no@2", NOTHING),
        ("no@2 yes@1", NOTHING),
        ("no@1 yes@1", NOTHING),
        ("no@1 yes@2", IN),
        ("start@1 no@2", NOTHING),
        ("stop@1 yes@2", IN_BUT_OUT),
        ("stop@1 start@2", IN),
        ("start@2 stop@1", IN),
        ("stop@2 start@1", IN_BUT_OUT),
        ("stop@1 start@1", IN_BUT_OUT),
        ("start@1 stop@1", IN_BUT_OUT),
        ("stop@1 stop-offers@2", OUT),
        ("stop-offers@1 stop@2", OUT),
        ("stop@1 start@2 stop-offers@3", Standing(True, Scope.MARKETING)),
        ("stop@1 resume@2", OUT),
        ("stop@1 meta-lift@2", OUT),
        ("meta-stop@1 start@2", Standing(True, None, True)),
        ("meta-stop@1 lift@2", Standing(False, None, True)),
        ("meta-stop@1 resume@2", NOTHING),
        ("meta-stop@1 meta-lift@2", NOTHING),
        ("resume@100 meta-stop@200 resume@100", Standing(False, None, True)),
        ("stop@1 lift@2", NOTHING),
        ("yes@0 stop@1 lift@2", IN),
        ("stop@1 lift@2 stop@3", OUT),
        # WhatsApp drops the fraction of a second, so this STOP may be the later one.
        ("stop@1 lift@2.5 stop@2", OUT),
        # Dates that are still to come when they are recorded.
        ("start@9000/1 stop@2/2", IN_BUT_OUT),
        ("start@3/1 stop@1/1", IN_BUT_OUT),
        ("stop@1/1 start@9000/2 stop@3/3", IN_BUT_OUT),
        ("resume@9000/1 meta-stop@2/2", Standing(False, None, True)),
        ("yes@9000/1 no@2/2", NOTHING),
        ("stop@9000/1", OUT),
        ("stop@9000/1 start@2/2", IN),
        ("stop@9000/1 start@8000/2", IN_BUT_OUT),
        ("stop@5/1 start@4/6", IN_BUT_OUT),
        ("stop@5/1 lift@2/2", NOTHING),
    ],
)
def test_events_fold_into_a_standing(story, expected):
    assert fold(events(story)) == expected


@pytest.mark.parametrize(
    ("standing", "marketing", "utility", "label"),
    [
        (NOTHING, False, False, "none"),
        (IN, False, False, "opted_in"),
        (IN_BUT_OUT, True, True, "opted_out"),
        (Standing(True, Scope.MARKETING), True, False, "opted_out"),
        (Standing(True, None, True), True, False, "opted_out"),
    ],
)
def test_a_standing_blocks_by_its_scope(standing, marketing, utility, label):
    assert (standing.blocks(True), standing.blocks(False)) == (marketing, utility)
    assert standing.label == label


def steps(words, recorded=("",)):
    parts = st.sampled_from(list(words)), st.integers(0, 6), st.sampled_from(recorded)
    return st.lists(st.builds("{}@{}/{}".format, *parts), max_size=8)


HONEST = steps(word for word in WORDS if "lift" not in word)
ANYTHING = steps(WORDS, recorded=("-900", "0", "3"))


def in_order_of_time(story):
    """The rule as it is written down: one event after another, with refusals last in a tie."""
    refusals = (EntryKind.WITHDRAW, EntryKind.OPT_OUT, EntryKind.META_STOP)
    opted_in, own, meta = False, None, False
    for event in sorted(story, key=lambda event: (event.at, event.kind in refusals)):
        if event.kind in (EntryKind.OPT_IN, EntryKind.START, EntryKind.WITHDRAW):
            opted_in = event.kind != EntryKind.WITHDRAW
        if event.kind == EntryKind.START:
            own = None
        if event.kind == EntryKind.OPT_OUT and own != Scope.ALL:
            own = event.scope
        if event.kind in (EntryKind.META_STOP, EntryKind.META_RESUME):
            meta = event.kind == EntryKind.META_STOP
    return Standing(opted_in, own, meta)


@given(HONEST, st.randoms(use_true_random=False))
def test_any_order_of_arrival_with_repeats_gives_the_order_of_time(story, random):
    arrived = story + story[:3]
    random.shuffle(arrived)
    assert fold(events(" ".join(arrived))) == in_order_of_time(events(" ".join(story)))


@given(ANYTHING)
def test_a_stop_said_now_holds_whatever_was_recorded_before(story):
    assert fold(events(" ".join([*story, "stop@3/3"]))).own == Scope.ALL
    assert fold(events(" ".join([*story, "meta-stop@3/3"]))).meta


@given(ANYTHING, steps(["yes", "no", "stop", "stop-offers", "meta-stop"], ("", "0")))
def test_nothing_that_an_import_can_say_weakens_an_opt_out(story, imported):
    before, after = fold(events(" ".join(story))), fold(events(" ".join(story + imported)))
    assert all(after.blocks(marketing) >= before.blocks(marketing) for marketing in (True, False))
