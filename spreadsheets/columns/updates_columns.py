"""Which columns ask for consent to updates, such as news of an order, and what a row answers."""

from collections.abc import Sequence

from spreadsheets.columns import answers, consent_headers, headers, vocabulary
from spreadsheets.columns import consent_words as known
from spreadsheets.columns.answers import ConsentAnswer
from spreadsheets.columns.consent_columns import ColumnAnswer
from spreadsheets.columns.consent_headers import Sense
from spreadsheets.columns.headers import Role
from spreadsheets.columns.vocabulary import WHATSAPP, phrases

# Each of these names updates by itself.
_UPDATES = phrases("""
    transactional, utility, updates only, transaccional, transaccionales,
    transacional, transacionais, transactionnel, transactionnels, transaksional, transaktional,
    transazionale, bestellupdates
""")
# These do so in pairs, as in "Order updates" or "Service messages".
_SUBJECTS = phrases("""
    order, orders, shipping, shipment, delivery, service, transaction, account, booking, pedido,
    pedidos, pesanan, commande, ऑर्डर
""")
_NEWS = phrases("""
    update, updates, notification, notifications, alert, alerts, messages, messaging,
    communications, actualizaciones, notificaciones, mensajes, atualizações, notificações,
    mensagens, notifikasi, pembaruan, suivi, अपडेट
""")
_ASKING = known.CONSENT | known.PERMISSION | known.OPT_OUT | phrases("subscription")
_PLAIN = frozenset[str]().union(
    *(_UPDATES, _SUBJECTS, _NEWS, _ASKING, WHATSAPP, known.NEUTRAL, known.DATE),
    *(known.MESSAGES - known.MARKETING, known.OTHER_CHANNEL, phrases("only, my, about, get")),
)
# A broadcast or a campaign can be an update too.
_OFFERS = known.MARKETING - phrases("broadcast, broadcasts, campaign, campaigns, difusión")


def role(header: str, values: Sequence[str] = ()) -> Role | None:
    """Only a header with no other word in it counts, so that a doubt opts nobody in."""
    if header.casefold() in (Role.UPDATES, Role.UPDATES_AT):
        return Role(header.casefold())
    words = vocabulary.words(header[:200])
    found = vocabulary.runs(words)
    if (
        header.startswith(headers.FIELD_PREFIX)
        or not _names_updates(found)
        or not consent_headers.has_only(words, _PLAIN)
        or (found & known.OTHER_CHANNEL and not found & WHATSAPP)
    ):
        return None
    are_answers = any(map(answers.is_understood, values))
    if not found & _ASKING:  # "Order updates on WhatsApp" needs its answers to settle it.
        is_question = found & WHATSAPP and are_answers and not any(map(answers.is_count, values))
        return Role.UPDATES if is_question else None
    if not are_answers and (found & (known.DATE - {"on"}) or words[-1] == "on"):
        return Role.UPDATES_AT if consent_headers.read(header).sense is Sense.AGREES else None
    return Role.UPDATES if are_answers or not values else None


def is_about_marketing_alone(header: str) -> bool:
    found = vocabulary.runs(vocabulary.words(header[:200]))
    return bool(found & _OFFERS) and not (_names_updates(found) or "updates" in found)


class UpdatesColumns:
    def __init__(self, header: Sequence[str], roles: Sequence[Role]) -> None:
        self.questions = {
            index: consent_headers.read(header[index]).sense
            for index, role in enumerate(roles)
            if role is Role.UPDATES
        }

    def read(self, cells: Sequence[str]) -> ColumnAnswer:
        """The most cautious of the row's answers, and its column."""
        said = (ColumnAnswer(_answer(cells[i], sense), i) for i, sense in self.questions.items())
        return max(said, default=ColumnAnswer(ConsentAnswer.BLANK, 0))


def _answer(cell: str, sense: Sense) -> ConsentAnswer:
    if sense is Sense.EITHER and answers.is_yes_or_no(cell):
        return ConsentAnswer.UNCLEAR
    return answers.read(cell, asks_opt_out=sense is Sense.REFUSES)


def _names_updates(found: set[str]) -> bool:
    return bool(found & _UPDATES or (found & _SUBJECTS and found & _NEWS))
