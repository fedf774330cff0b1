"""What a header's words say about permission to message. `consent_columns` adds the values."""

from enum import Enum, auto
from typing import NamedTuple

from spreadsheets.columns import consent_words as known
from spreadsheets.columns import vocabulary
from spreadsheets.columns.vocabulary import BARE_OPT_OUT, WHATSAPP, runs

# A header of more words is a form's question, whose small print may mention anything.
LONGEST_LABEL = 6

_ASKING = known.CONSENT | known.PERMISSION
_TOPICS = known.MESSAGES | WHATSAPP
_PLAIN = _ASKING | _TOPICS | known.NEUTRAL | (known.OTHER_CHANNEL - known.CALLS)
# "Mobile No. consent" negates nothing.
_NUMBERED = vocabulary.PHONE | {"contact"}


class Topic(Enum):
    UNRELATED = auto()
    OTHER = auto()  # Permission, but for another channel or purpose.
    POSSIBLE = auto()  # "Offers", "GDPR consent".
    LIKELY = auto()  # "OK to send offers?", which names no channel.
    CERTAIN = auto()


class Sense(Enum):
    """What a plain yes means."""

    AGREES = auto()
    REFUSES = auto()
    EITHER = auto()  # "Opt-in/Opt-out".


class HeaderMeaning(NamedTuple):
    topic: Topic
    sense: Sense


def read(header: str) -> HeaderMeaning:
    words = vocabulary.words(header[:300])
    sense = _sense(words)
    return HeaderMeaning(_topic(words, sense), sense)


def is_about_something_else(header: str) -> bool:
    return _is_other(runs(vocabulary.words(header[:300])))


def _is_other(found: set[str]) -> bool:
    if found & known.OTHER_CHANNEL and not found & known.ANY_CHANNEL:
        return True
    if found & known.MARKETING:
        return bool(found & known.OTHER_PURPOSE and not found & WHATSAPP)
    is_small_print = found & known.SMALL_PRINT and not found & WHATSAPP
    return bool(is_small_print or found & (known.OTHER_PURPOSE | known.NOT_MARKETING))


def _topic(words: list[str], sense: Sense) -> Topic:
    found = runs(words)
    stops = found & known.OPT_OUT or "".join(words) in BARE_OPT_OUT
    is_activity = found & known.ACTIVITY
    if _is_other(found):
        asks = stops or found & (_ASKING | known.MARKETING)
        return Topic.OTHER if asks else Topic.UNRELATED
    if found & known.LACKING and found & known.CONSENT:
        return Topic.POSSIBLE
    if sense is Sense.REFUSES:
        if stops or found & known.CONSENT:
            return Topic.CERTAIN
        if is_activity or found & known.LACKING:
            return Topic.UNRELATED
        # "No WhatsApp" may only mean that they do not use it.
        is_bare = len(words) == 2 and words[0] in known.NOT and words[1] in WHATSAPP
        if found & _TOPICS and not is_bare:
            return Topic.CERTAIN
        return Topic.POSSIBLE if found & (known.EXCLUDE | known.HINTS) else Topic.UNRELATED
    if sense is Sense.EITHER or "".join(words) in known.BARE_CONSENT:
        return Topic.CERTAIN
    if found & _ASKING:
        is_plain = has_only(words, _PLAIN) and found & (_ASKING - known.ABILITY)
        if found & WHATSAPP and (is_plain or found & known.MARKETING):
            return Topic.CERTAIN
        if found & known.CONSENT and is_plain:
            return Topic.CERTAIN
        if found & (_TOPICS | known.OPT_IN) and not is_activity:
            return Topic.LIKELY
    is_hinted = stops or found & known.CONSENT or (found & known.HINTS and not is_activity)
    return Topic.POSSIBLE if is_hinted else Topic.UNRELATED


def _sense(words: list[str]) -> Sense:
    found = runs(words)
    stop = _first(words, known.OPT_OUT)
    if stop < len(words):
        if stop and words[stop - 1] in known.NOT:
            return Sense.AGREES  # "Not blocked".
        if len(words) > LONGEST_LABEL and _first(words, _ASKING) < stop and not _negates(words):
            return Sense.AGREES  # "I agree to offers, and can unsubscribe at any time".
        is_both = found & known.OPT_IN and not found & known.REVOKED
        return Sense.EITHER if is_both or "inout" in found else Sense.REFUSES
    if "inout" in found and words[0].startswith("opt"):
        return Sense.EITHER
    is_first = _first(words, known.STOP | known.EXCLUDE) < _first(words, _ASKING)
    is_revoked = found & (known.REVOKED | known.LACKING) and found & (_ASKING | _TOPICS)
    if is_first or is_revoked or _negates(words) or "".join(words) in BARE_OPT_OUT:
        return Sense.REFUSES
    return Sense.AGREES


def _negates(words: list[str]) -> bool:
    words = [word for word in words if word not in known.JOINING | known.OTHER_CHANNEL]
    asking = _first(words, _ASKING)
    for at, word in enumerate(words):
        # "Yes/No" only lists the answers.
        if at and words[at - 1] in known.YES:
            continue
        if word == "no" and at and words[at - 1] in _NUMBERED:
            continue
        following = _starting(words, at + 1)
        # After a word of asking, "no" is Portuguese for "on", or the small print.
        if word in known.NOT and following & (_ASKING | _TOPICS if at <= asking else known.CONSENT):
            return True
        if at and _starting(words, at) & known.NOT_AFTER:
            return True
    return False


def _starting(words: list[str], at: int) -> set[str]:
    return {"".join(words[at : at + size]) for size in (1, 2, 3)}


def _first(words: list[str], phrases: frozenset[str]) -> int:
    """Where the first of these phrases starts, or the place after the last word."""
    return next((at for at in range(len(words)) if _starting(words, at) & phrases), len(words))


def has_only(words: list[str], phrases: frozenset[str]) -> bool:
    covered = {
        index
        for at in range(len(words))
        for size in (1, 2, 3)
        if "".join(words[at : at + size]) in phrases
        for index in range(at, at + size)
    }
    return all(index in covered or word.isdigit() for index, word in enumerate(words))
