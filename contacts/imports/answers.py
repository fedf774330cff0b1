"""What a consent cell says. Only a listed word is ever a yes."""

import re
from enum import IntEnum
from functools import lru_cache

from spreadsheets.vocabulary import fold, phrases


class Answer(IntEnum):
    """When a row has several, the highest holds."""

    BLANK = 0
    YES = 1
    NONE = 2  # No opt-in is known, which withdraws nothing.
    UNCLEAR = 3
    NO = 4
    OPTED_OUT = 5


# A plain yes or no takes its meaning from its column. The others speak for themselves.
_YES = phrases("""
    yes, y, true, t, on, हाँ, हां, हा, जी हाँ, जी हां, haan, han, ha, sí, verdadero, sim,
    verdadeiro, ya, iya, benar, نعم, صحيح, oui, vrai, ja, wahr
""")
_NO = phrases("""
    no, n, false, f, off, नहीं, नही, ना, nahi, nahin, falso, não, tidak, salah, لا, خطأ, non, faux,
    nein, falsch
""")
_AGREED = phrases("""
    opted in, opt in, subscribed, consented, agreed, agree, accepted, granted, सहमत, suscrito,
    suscrita, acepta, acepto, aceptado, inscrito, inscrita, aceito, aceita, setuju, berlangganan,
    موافق, مشترك, abonné, abonnée, inscrit, accepté, abonniert, angemeldet, eingewilligt, zugestimmt
""")
_REFUSED = phrases("""
    not subscribed, non subscribed, never subscribed, not opted in, no consent, declined, denied,
    refused, withdrawn, revoked, असहमत, no suscrito, no acepta, rechazado, não inscrito, recusado,
    tidak setuju, غير موافق, غير مشترك, non abonné, refusé, nicht abonniert, abgelehnt, widerrufen
""")
_OPTED_OUT = phrases("""
    unsubscribed, unsubscribe, unsub, opted out, opt out, stop, stopped, blocked, blocklisted,
    blacklisted, suppressed, do not contact, do not message, dnc, dnd, सदस्यता समाप्त, अनसब्सक्राइब,
    baja, de baja, dado de baja, dada de baja, desuscrito, suscripción cancelada, descadastrado,
    descadastrada, desinscrito, inscrição cancelada, berhenti, berhenti berlangganan,
    إلغاء الاشتراك, ألغى الاشتراك, désabonné, désabonnée, désinscrit, désinscrite, abgemeldet,
    abbestellt, ausgetragen
""")
_SUBSCRIBING = phrases("""
    subscribed, unsubscribed, not subscribed, opted in, opted out, opt in, opt out, do not contact,
    suscrito, dado de baja, descadastrado, berlangganan, berhenti berlangganan, abonné, désabonné,
    désinscrit, abonniert, abgemeldet
""")
# Under "Status", these may as well be about an account, an order or a place.
_EVERYDAY = phrases("stopped, blocked, baja, de baja")
_UNKNOWN = phrases("none, unknown, pending, unconfirmed, null, not set")
_DATE = re.compile(r"\b(?:19|20)\d\d\b|\b0?[1-9]\d?[-/.]\w{1,3}[-/.]\d\d\b")
# Folding drops signs, and would make "-1" a "1", so these are matched as they are.
_MARKS = {"1": True, "1.0": True, "✓": True, "✔": True, "✔️": True, "✅": True}
_MARKS |= {"0": False, "0.0": False, "✗": False, "✘": False, "❌": False}


@lru_cache(maxsize=1024)
def read(cell: str, *, asks_opt_out: bool = False) -> Answer:
    """`asks_opt_out` is for a column such as "Unsubscribed", where yes means stop."""
    if not cell:
        return Answer.BLANK
    word = _word(cell)
    if word in _OPTED_OUT:
        return Answer.OPTED_OUT
    plain = _MARKS.get(cell, True if word in _YES else False if word in _NO else None)
    if asks_opt_out:
        if plain or word == "x" or _says_how_or_when(cell):
            return Answer.OPTED_OUT
        if plain is False:
            return Answer.BLANK
        if word not in _SUBSCRIBING:
            return Answer.UNCLEAR
    if plain is False or word in _REFUSED:
        return Answer.NO
    if (plain or word in _AGREED) and _is_plainly_written(cell):
        return Answer.YES
    return Answer.NONE if word in _UNKNOWN else Answer.UNCLEAR


def speaks_for_itself(cell: str) -> bool:
    """Whether the word is about subscribing, whatever its column is called."""
    return _word(cell) in _SUBSCRIBING


def is_understood(cell: str) -> bool:
    return read(cell) not in (Answer.UNCLEAR, Answer.NONE)


def says_stop(cell: str) -> bool:
    return _word(cell) in _OPTED_OUT


def surely_says_stop(cell: str) -> bool:
    return says_stop(cell) and _word(cell) not in _EVERYDAY


def is_yes_or_no(cell: str) -> bool:
    return _word(cell) in _YES or _word(cell) in _NO


def _word(cell: str) -> str:
    return fold(cell[:60]).replace(" ", "") if len(cell) <= 60 else ""


def _says_how_or_when(cell: str) -> bool:
    """Under "Unsubscribed", people also write "Yes, by phone", or just the date."""
    first = fold(cell[:60]).partition(" ")[0]
    return (len(first) > 1 and first in _YES) or bool(_DATE.search(cell[:60]))


def _is_plainly_written(cell: str) -> bool:
    """Folding would take "yes?" and "❌ yes" for a yes."""
    rest = cell.rstrip(".!").replace("_", "").replace("-", "")
    return cell in _MARKS or all(fold(c) or c.isspace() or c in "\u093c\u0901" for c in rest)
