"""Which columns say when a person last read, replied, clicked or was active."""

import re
from collections.abc import Sequence

from spreadsheets.columns import answers, consent_headers, headers, vocabulary
from spreadsheets.columns import consent_words as known
from spreadsheets.columns.headers import Role
from spreadsheets.columns.vocabulary import WHATSAPP, phrases

_LAST = phrases("""
    last, latest, most recent, último, última, dernier, dernière, letzte, letzter, zuletzt, terakhir
""")
# The first that a header names is what it holds.
_DEEDS = {
    Role.LAST_CLICKED: phrases("click, clicked, clic, clique, klik, klick, geklickt"),
    Role.LAST_REPLIED: phrases("""
        reply, replied, response, responded, inbound, incoming, wrote, user message,
        heard from, customer message, contact message, message from, message received,
        received message, respuesta, resposta, réponse, antwort, geantwortet, balasan, dibalas,
        risposta
    """),
    Role.LAST_READ: phrases("""
        read, viewed, message seen, seen message, open, opened, lectura, leído, leitura, lido,
        lecture, gelesen, dibaca, lettura
    """),
    Role.LAST_ACTIVE: phrases("""
        active, activity, seen, interaction, interacted, engaged, engagement, actividad,
        interacción, atividade, interação, activité, aktiv, aktivität, aktif, aktivitas, attività
    """),
}
_FILLER = phrases("""
    message, msg, campaign, broadcast, link, user, customer, contact, subscriber, the, of, by, de,
    da, del, utc, gmt, ist, mensaje, mensagem
""")
_PLAIN = _LAST.union(_FILLER, WHATSAPP, known.DATE, *_DEEDS.values())
_OPENED, _EMAIL = phrases("open, opened"), phrases("email, mail")
_ZONE = re.compile(r"\((?:\w+/[\w/]+|(?:GMT|UTC) ?[+-][\d:]+|[A-Z]{1,3}T)\)")
_NEVER = phrases("never, none, null, nil, nan, nat, n/a, no, false, unknown, not yet, nunca")


def role(name: str, values: Sequence[str] = (), beside: Sequence[str] = ()) -> Role | None:
    """`beside` is the file's other headers."""
    words = vocabulary.words(_ZONE.sub("", name[:200]))
    found = vocabulary.runs(words)
    if name.startswith(headers.FIELD_PREFIX) or not (
        found & _LAST and consent_headers.has_only(words, _PLAIN)
    ):
        return None
    # A mailing tool's "Last open" is about email.
    if (
        found & _OPENED
        and not found & WHATSAPP
        and any(headers.mentions(h, _EMAIL) for h in beside)
    ):
        return None
    # "Last reply" may hold what they wrote, and "Last response time" how long it took.
    values = [value for value in values if not says_never(value)]
    if values and not found & (known.DATE - {"time"}) and not any(map(_looks_dated, values)):
        return None
    return next((role for role, deeds in _DEEDS.items() if found & deeds), None)


def says_never(cell: str) -> bool:
    """As "-", "Never" and a database's "0000-00-00" do."""
    text = vocabulary.fold(cell[:60]).replace(" ", "")
    return not text.strip("0") or text in _NEVER


def _looks_dated(cell: str) -> bool:
    return answers.has_date(cell) or bool(re.match(r"\d{5}|.* ago$", cell[:60]))
