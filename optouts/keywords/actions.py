"""Acting on what a person writes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from optouts import ledger
from optouts.keywords import reviews
from optouts.keywords.matching import Verdict, judge
from optouts.ledger.events import Change
from optouts.models import EntryKind, Intent, Rule, Source
from whatsapp import phones

JOINED = "You are subscribed. Reply STOP at any time to unsubscribe."


class Invitation(NamedTuple):
    """Where a person was asked to send a word, and what they were told that it means."""

    origin: str
    wording: str


class IncomingText(NamedTuple):
    address: str
    text: str
    at: datetime
    message_id: str
    payload: str = ""
    button: bool = False
    campaign: str = ""
    # What a START in it is recorded as, if at all.
    start: EntryKind | None = EntryKind.START
    # Set when the message is the word of an invitation.
    invitation: Invitation | None = None


class RuleResult(NamedTuple):
    action: str  # An Action, or "nothing".
    changed: bool = False
    reply: str = ""


def verdict_on(text: str, *, country: str = "") -> Verdict | None:
    return judge(_active_rules(), text, country=country)


def warm_up() -> None:
    """Compile the rules now. Left to the first message, that holds up sending for a moment."""
    for text in ("STOP", "Thanks"):
        verdict_on(text)


def _active_rules() -> list[Rule]:
    return _rules(tuple(Rule.objects.filter(is_active=True).values_list()))


@lru_cache(maxsize=1)
def _rules(rows: tuple[tuple[Any, ...], ...]) -> list[Rule]:
    """Building the rules costs more than matching them, and they seldom change."""
    return [Rule.from_db(None, (), row) for row in rows]


def apply_rules(messages: Sequence[IncomingText]) -> list[RuleResult]:
    """Apply the rules to each message. A reply confirms a change once, and only if it is true."""
    rules = _active_rules() if messages else []
    verdicts = [_verdict(rules, message) for message in messages]
    entries = list(map(_entry, messages, verdicts))
    changes = iter(record_in_turn(list(filter(None, entries))))
    results = []
    for message, verdict, entry in zip(messages, verdicts, entries, strict=True):
        if verdict is None or (verdict.action == Intent.OPT_IN and entry is None):
            results.append(RuleResult("nothing"))
        elif entry:
            change = next(changes)
            # No campaign can reach someone whose phone we do not know.
            is_in = change.after.label == "opted_in" and not phones.is_user_id(message.address)
            is_true = entry.kind == EntryKind.OPT_OUT or is_in
            reply = verdict.reply if change.changed and is_true else ""
            results.append(RuleResult(str(verdict.action), change.changed, reply))
        elif verdict.action == Intent.REVIEW:
            reviews.ask(
                message.address,
                text=message.text or message.payload,
                at=message.at,
                message_id=message.message_id,
                campaign=message.campaign,
            )
            results.append(RuleResult(str(verdict.action)))
        else:
            results.append(RuleResult(str(verdict.action), reply=verdict.reply))
    return results


def _verdict(rules: Sequence[Rule], message: IncomingText) -> Verdict | None:
    """An invitation's word is a START, unless a rule makes something else of it."""
    country = phones.country(message.address)
    verdict = judge(rules, message.text, payload=message.payload, country=country)
    if verdict or not message.invitation:
        return verdict
    start = judge(rules, "START", country=country)
    if start and start.action == Intent.OPT_IN:
        return start
    return Verdict(Rule(action=Intent.OPT_IN, reply=JOINED), Intent.OPT_IN)


def record_in_turn(entries: Sequence[ledger.LedgerEntry]) -> list[Change]:
    """What each entry changed. They are written in sets that hold no address twice."""
    turns: defaultdict[int, dict[int, ledger.LedgerEntry]] = defaultdict(dict)
    seen: Counter[str] = Counter()
    for index, entry in enumerate(entries):
        turns[seen[entry.address]][index] = entry
        seen[entry.address] += 1
    changes: dict[int, Change] = {}
    for turn in turns.values():
        changed = ledger.record(turn.values())
        changes |= {index: changed[entry.address] for index, entry in turn.items()}
    return [changes[index] for index in range(len(entries))]


def _entry(message: IncomingText, verdict: Verdict | None) -> ledger.LedgerEntry | None:
    if verdict and verdict.action == Intent.OPT_OUT:
        kind, scope = EntryKind.OPT_OUT, verdict.rule.scope
    elif verdict and verdict.action == Intent.OPT_IN and message.start:
        kind, scope = message.start, ""
    else:
        return None
    source = Source.BUTTON if message.button else Source.KEYWORD
    origin, wording = "", message.text or message.payload
    if message.invitation and kind == EntryKind.START:
        origin, wording = message.invitation
    return ledger.LedgerEntry(
        message.address, kind, source, scope, message.at, origin, wording, campaign=message.campaign
    )
