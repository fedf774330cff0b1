"""Acting on what a person writes."""

from datetime import datetime
from typing import NamedTuple

from optouts import languages, ledger, reviews
from optouts.matching import Verdict, judge
from optouts.models import Action, Kind, Rule, Source
from whatsapp import phones


class Heard(NamedTuple):
    action: str  # An Action, or "nothing".
    changed: bool = False
    reply: str = ""


def seed() -> None:
    """Give a workspace with no rules the default ones. An admin's edits are never undone."""
    if not Rule.objects.exists():
        Rule.objects.bulk_create(Rule(**rule) for rule in languages.default_rules())


def verdict_on(text: str, *, payload: str = "", country: str = "") -> Verdict | None:
    return judge(list(Rule.objects.filter(is_active=True)), text, payload=payload, country=country)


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
        return Heard(action, reply=rule.reply)
    if action == Action.REVIEW:
        reviews.ask(address, text=said, at=at, message_id=message_id, campaign=campaign)
        return Heard(action)

    kind, scope = (Kind.OPT_OUT, rule.scope) if action == Action.OPT_OUT else (Kind.START, "")
    source = Source.BUTTON if button else Source.KEYWORD
    entry = ledger.Entry(address, kind, source, scope, at, wording=said, campaign=campaign)
    change = ledger.record([entry])[address]
    is_true = kind == Kind.OPT_OUT or change.after.label == "opted_in"
    return Heard(action, change.changed, rule.reply if change.changed and is_true else "")
