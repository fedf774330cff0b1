"""What a consent cell says. Only a listed word is ever a yes."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

from spreadsheets.columns.vocabulary import fold, phrases


class ConsentAnswer(IntEnum):
    """When a row has several, the highest holds."""

    BLANK = 0
    NOT_OUT = 1  # They have not opted out, which is no opt-in.
    YES = 2
    NONE = 3  # No opt-in is known, which withdraws nothing.
    UNCLEAR = 4
    NO = 5
    OPTED_OUT = 6


# A plain yes or no takes its meaning from its column. The others speak for themselves.
_YES = phrases("""
    yes, y, true, t, on, हाँ, हां, हा, जी हाँ, जी हां, haan, han, ha, sí, verdadero, sim,
    verdadeiro, ya, iya, benar, نعم, صحيح, oui, vrai, ja, wahr, vero, evet, да, হ্যাঁ, होय, हो,
    ஆம், అవును, ہاں, جی ہاں, yes please, checked, ticked, enabled
""")
_NO = phrases("""
    no, n, false, f, off, नहीं, नही, ना, nahi, nahin, falso, não, tidak, salah, لا, خطأ, non, faux,
    nein, falsch, hayır, нет, না, नाही, இல்லை, కాదు, లేదు, వద్దు, نہیں, nope, unchecked, unticked,
    disabled
""")
_AGREED = phrases("""
    opted in, opt in, subscribed, consented, agreed, agree, accepted, granted, सहमत, suscrito,
    suscrita, acepta, acepto, aceptado, inscrito, inscrita, aceito, aceita, setuju, berlangganan,
    موافق, مشترك, abonné, abonnée, inscrit, accepté, abonniert, angemeldet, eingewilligt,
    zugestimmt, i agree, allowed, iscritto, accetto, подписан, согласен
""")
_REFUSED = phrases("""
    not subscribed, non subscribed, never subscribed, not opted in, no consent, declined, denied,
    refused, withdrawn, revoked, असहमत, no suscrito, no acepta, rechazado, não inscrito, recusado,
    tidak setuju, غير موافق, غير مشترك, non abonné, refusé, nicht abonniert, abgelehnt, widerrufen,
    not allowed, disallowed, rejected, disagree, i do not agree, not interested, non iscritto
""")
_OPTED_OUT = phrases("""
    unsubscribed, unsubscribe, unsub, opted out, opt out, stop, stopped, blocked, blocklisted,
    blacklisted, suppressed, do not contact, do not message, dnc, dnd, सदस्यता समाप्त,
    अनसब्सक्राइब, baja, de baja, dado de baja, dada de baja, desuscrito, suscripción cancelada,
    descadastrado, descadastrada, desinscrito, inscrição cancelada, berhenti,
    berhenti berlangganan, إلغاء الاشتراك, ألغى الاشتراك, désabonné, désabonnée, désinscrit,
    désinscrite, abgemeldet, abbestellt, ausgetragen, unsubbed, do not disturb, do not send,
    don't contact, no contactar, não contatar, ne pas contacter, bloqueado, bloqueada, detenido,
    parado, diblokir, محظور, bloqué, gesperrt, blockiert, gestoppt, ब्लॉक, disiscritto, bloccato,
    engellendi, abonelikten çıktı, отписался, отписалась, отписан, заблокирован
""")
_SUBSCRIBING = phrases("""
    subscribed, unsubscribed, not subscribed, opted in, opted out, opt in, opt out, do not contact,
    suscrito, dado de baja, descadastrado, berlangganan, berhenti berlangganan, abonné, désabonné,
    désinscrit, abonniert, abgemeldet, never subscribed, non subscribed, non marketing contact,
    disiscritto, отписался
""")
# Anywhere but under a person's status, these may as well be about an order or a place.
_EVERYDAY = phrases("""
    stopped, blocked, baja, de baja, bloqueado, bloqueada, detenido, parado, diblokir, محظور,
    bloqué, gesperrt, blockiert, gestoppt, ब्लॉक, bloccato, engellendi, заблокирован, berhenti
""")
_ACTIVE = phrases("""
    active, valid, marketing contact, सक्रिय, activo, activa, ativo, ativa, aktif, نشط, actif,
    aktiv, attivo, активен
""")
_CURRENT = _ACTIVE | phrases("lead, prospect, customer, client, member, cliente, pelanggan")
_UNKNOWN = phrases("""
    none, unknown, pending, unconfirmed, null, not set, n/a, no answer, no data,
    non marketing contact
""")
# A tool's label may say more than the word: "Opted out (keyword)", "Blocked by user".
_STOP_AND_HOW = re.compile(
    r"(?:(?:user|customer|contact|whatsapp|marketing) )?"
    r"(?:unsubscribed|opted ?out|opt ?out|stopped|blocked|do not contact)"
    r"(?: (?:by|via|on|from|at|keyword|manually|user|whatsapp|marketing|\d)(?!.*(?:mail|sms)).*)?"
)
_DATE = re.compile(r"\b(?:19|20)\d\d\b|\b0?[1-9]\d?[-/.]\w{1,3}[-/.]\d\d\b")
# Folding drops signs, and would make "-1" a "1", so these are matched as they are.
_MARKS = {"1": True, "1.0": True, "✓": True, "✔": True, "✔️": True, "✅": True}
_MARKS |= {"0": False, "0.0": False, "✗": False, "✘": False, "❌": False}


@lru_cache(maxsize=1024)
def read(cell: str, *, asks_opt_out: bool = False) -> ConsentAnswer:
    """`asks_opt_out` is for a column such as "Unsubscribed", where yes means stop."""
    if not cell:
        return ConsentAnswer.BLANK
    word = _word(cell)
    if says_stop(cell):
        return ConsentAnswer.OPTED_OUT
    plain = _MARKS.get(cell, True if word in _YES else False if word in _NO else None)
    if asks_opt_out:
        if plain or word == "x" or _says_how_or_when(cell):
            return ConsentAnswer.OPTED_OUT
        if plain is False:
            return ConsentAnswer.NOT_OUT
        if word not in _SUBSCRIBING:
            return ConsentAnswer.UNCLEAR
    if plain is False or word in _REFUSED:
        return ConsentAnswer.NO
    if (plain or word in _AGREED) and _is_plainly_written(cell):
        return ConsentAnswer.YES
    if word in _ACTIVE:
        return ConsentAnswer.NOT_OUT
    if word in _UNKNOWN:
        return ConsentAnswer.NONE
    # "No, thanks" is a no, though "Yes, by email" is no yes.
    return (
        ConsentAnswer.NO if _first_word(cell) in _NO and "/" not in cell else ConsentAnswer.UNCLEAR
    )


@lru_cache(maxsize=1024)
def read_status(cell: str) -> ConsentAnswer:
    """Under "Status", most words have nothing to do with consent, and none is an opt-in."""
    if says_stop(cell):
        return ConsentAnswer.OPTED_OUT
    if _word(cell) in _CURRENT:
        return ConsentAnswer.NOT_OUT
    if not speaks_for_itself(cell):
        return ConsentAnswer.BLANK
    return ConsentAnswer.NOT_OUT if read(cell) is ConsentAnswer.YES else read(cell)


def speaks_for_itself(cell: str) -> bool:
    """Whether the word is about subscribing, whatever its column is called."""
    return _word(cell) in _SUBSCRIBING


def is_understood(cell: str) -> bool:
    return speaks_for_itself(cell) or read(cell) not in (ConsentAnswer.UNCLEAR, ConsentAnswer.NONE)


@lru_cache(maxsize=1024)
def says_stop(cell: str) -> bool:
    return _word(cell) in _OPTED_OUT or bool(_STOP_AND_HOW.fullmatch(fold(cell[:60])))


@lru_cache(maxsize=1024)
def surely_says_stop(cell: str) -> bool:
    return says_stop(cell) and _word(cell) not in _EVERYDAY and _first_word(cell) not in _EVERYDAY


def is_yes_or_no(cell: str) -> bool:
    return cell in _MARKS or _word(cell) in _YES or _word(cell) in _NO


def is_count(cell: str) -> bool:
    """A count of messages has zeros and ones in it too, so only another number shows it."""
    return cell.isdigit() and cell not in ("0", "1")


def is_also_a_place(cell: str) -> bool:
    return _word(cell) == "baja"


def was_never_asked(cell: str) -> bool:
    return _word(cell) == "neversubscribed"


def has_date(cell: str) -> bool:
    return bool(_DATE.search(cell[:60]))


@lru_cache(maxsize=1024)
def _word(cell: str) -> str:
    return fold(cell[:60]).replace(" ", "") if len(cell) <= 60 else ""


def _says_how_or_when(cell: str) -> bool:
    """Under "Unsubscribed", people also write "Yes, by phone", or just the date."""
    return _first_word(cell) in _YES or has_date(cell)


def _first_word(cell: str) -> str:
    """Of two letters or more, since an initial is no answer."""
    first = fold(cell[:60]).partition(" ")[0]
    return first if len(first) > 1 else ""


def _is_plainly_written(cell: str) -> bool:
    """Folding would take "yes?" and "❌ yes" for a yes."""
    rest = cell.rstrip(".!").replace(",", "").replace("_", "").replace("-", "")
    return cell in _MARKS or all(fold(c) or c.isspace() or unicodedata.combining(c) for c in rest)
