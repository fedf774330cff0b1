"""Acting on what a person writes."""

from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from optouts import ledger
from optouts.keywords import reviews
from optouts.keywords.matching import Verdict, judge
from optouts.models import Action, Kind, Rule, Source
from whatsapp import phones


class Heard(NamedTuple):
    action: str  # An Action, or "nothing".
    changed: bool = False
    reply: str = ""


def verdict_on(text: str, *, payload: str = "", country: str = "") -> Verdict | None:
    rows = Rule.objects.filter(is_active=True).values_list()
    return judge(_rules(tuple(rows)), text, payload=payload, country=country)


@lru_cache(maxsize=1)
def _rules(rows: tuple[tuple[Any, ...], ...]) -> list[Rule]:
    """Building the rules costs more than matching them, and they seldom change."""
    return [Rule.from_db(None, (), row) for row in rows]


def hear(
    address: str,
    *,
    text: str,
    payload: str = "",
    at: datetime,
    message_id: str,
    button: bool = False,
    campaign: str = "",
) -> Heard:
    """Apply the rules to a message. A reply confirms a change once, and only if it is true."""
    verdict = verdict_on(text, payload=payload, country=phones.country(address))
    if verdict is None:
        return Heard("nothing")
    rule, action, said = verdict.rule, str(verdict.action), text or payload
    if action == Action.HELP:
        return Heard(action, reply=verdict.reply)
    if action == Action.REVIEW:
        reviews.ask(address, text=said, at=at, message_id=message_id, campaign=campaign)
        return Heard(action)

    kind, scope = (Kind.OPT_OUT, rule.scope) if action == Action.OPT_OUT else (Kind.START, "")
    source = Source.BUTTON if button else Source.KEYWORD
    entry = ledger.Entry(address, kind, source, scope, at, wording=said, campaign=campaign)
    change = ledger.record([entry])[address]
    is_true = kind == Kind.OPT_OUT or change.after.label == "opted_in"
    return Heard(action, change.changed, verdict.reply if change.changed and is_true else "")
