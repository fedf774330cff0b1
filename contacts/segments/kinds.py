"""What a segment can ask about a contact. `deliveries.reports.segment_kinds` has the rest."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from contacts import plain_values
from contacts.engagement import as_word
from contacts.models import FieldName, Referral, Segment, Tag, Tagging, Word, conditions
from contacts.models.conditions import FIELD, SEGMENT, TAG, Condition, ConditionKind, Operator
from contacts.models.fields import FieldCondition, FieldOperator, between_days
from contacts.models.tiers import WINDOW, Tier, tier_filter
from core.refusals import Refusal
from optouts.models import Consent
from optouts.models.ledger import UPDATES_ONLY
from whatsapp import countries

Where = Callable[[Condition, datetime], Q]
WHO, ENGAGEMENT = "Who they are", "Engagement"
READ_RECEIPTS = "People can switch read receipts off, so someone may be reading unseen."


def recency(column: str, did: str, did_not: str, never: str) -> dict[str, Operator]:
    """The operators for a column that holds when something last happened."""

    def since(asked: Condition, now: datetime) -> Q:
        return Q(**{f"{column}__gte": _ago(asked, now)})

    ever = _fixed(Q(**{f"{column}__isnull": False}))
    return {
        "within": Operator("in the last", f"{did} in the last {{days}}", since),
        "not_within": Operator("not in the last", f"{did_not} in the last {{days}}", _not(since)),
        "ever": Operator("at any time", f"{did} at any time", ever),
        "never": Operator("never", never, _not(ever)),
    }


def _ago(asked: Condition, now: datetime) -> datetime:
    return now - timedelta(days=asked.days or 0)


def _fixed(where: Q) -> Where:
    return lambda asked, now: where


def _not(where: Where) -> Where:
    return lambda asked, now: ~where(asked, now)


def _one_of(where: Where, words: str) -> dict[str, Operator]:
    return {
        "any": Operator("is", f"{words} {{values}}", where),
        "none": Operator("is not", f"not {words} {{values}}", _not(where)),
    }


def _in_tiers(asked: Condition, now: datetime) -> Q:
    return Q(*(tier_filter(tier, now) for tier in asked.values), _connector=Q.OR)


def _in_segments(asked: Condition, now: datetime) -> Q:
    return conditions.Group(asked.inner, conditions.ANY).as_filter(now)


def _tagged(tags: Sequence[str]) -> Q:
    ids = [int(tag) for tag in tags]
    return Q(Exists(Tagging.objects.filter(contact=OuterRef("pk"), tag__in=ids)))


def _said(asked: Condition, now: datetime) -> Q:
    said = Word.objects.filter(contact=OuterRef("pk"), word__in=asked.value.split(", "))
    return Q(Exists(said if asked.days is None else said.filter(at__gte=_ago(asked, now))))


def _words(typed: str) -> str:
    listed = [word.strip() for word in re.split("[,،]", typed) if word.strip()]
    for word in listed or [typed]:
        if not as_word(word):
            raise Refusal(f"“{word}” must be one to three words.")
    return ", ".join(sorted(set(map(as_word, listed))))


def _window_is_open(asked: Condition, now: datetime) -> Q:
    return Q(last_wrote_at__gt=now - WINDOW)


def _consent(state: Q) -> Where:
    return lambda asked, now: Q(Exists(Consent.objects.filter(state, address=OuterRef("phone"))))


def _has_no_consent(asked: Condition, now: datetime) -> Q:
    # Apart, since each has an index that answers it alone.
    return ~_consent(_OPTED_IN | _OPTED_OUT)(asked, now) & ~_consent(UPDATES_ONLY)(asked, now)


def _from_ad(asked: Condition, now: datetime) -> Q:
    referred = Referral.objects.filter(address=OuterRef("phone"))
    return Q(Exists(referred.filter(ad_id__in=asked.values) if asked.values else referred))


def _compared(asked: Condition, now: datetime) -> Q:
    return FieldCondition(asked.subject, asked.operator, asked.value).as_filter()


def _comparable(typed: str) -> str:
    if plain := plain_values.of_text(typed):
        return plain
    raise Refusal("Give a number such as 49.5, or a date such as 2027-01-31.")


def _field_operators() -> dict[str, Operator]:
    operators = {}
    for key, label in FieldOperator.choices:
        value = "" if key in (FieldOperator.FILLED, FieldOperator.EMPTY) else " {value}"
        operators[key] = Operator(label, f"{{subject}} {label}{value}", _compared)
    for key in (FieldOperator.ABOVE, FieldOperator.BELOW):
        operators[key] = replace(operators[key], read=_comparable, example="49.5, or 2027-01-31")

    def dated(label: str, span: Callable[[int], tuple[int | None, int]]) -> Operator:
        """`span` gives the first and last day, counted from today."""

        def where(asked: Condition, now: datetime) -> Q:
            today = timezone.localdate(now, timezone.get_default_timezone())
            first, last = span(asked.days or 0)
            start = None if first is None else today + timedelta(days=first)
            return between_days(asked.subject, start, today + timedelta(days=last))

        return Operator(label, f"{{subject}} {label} {{days}}", where)

    recent = dated("is in the last", lambda days: (-days, 0))
    return operators | {
        "within": recent,
        "not_within": Operator(
            "is not in the last", "{subject} is not in the last {days}", _not(recent.where)
        ),
        "older": dated("is before the last", lambda days: (None, -days - 1)),
        "coming": dated("is in the next", lambda days: (0, days)),
    }


def _field_names() -> dict[str, str]:
    return {name: name for name in sorted(FieldName.objects.values_list("name", flat=True))}


_OPTED_IN, _OPTED_OUT = Q(opted_in=True, stopped_at=None), Q(stopped_at__isnull=False)
_ADDED = recency("created_at", "added", "not added", "")

OF_CONTACTS = {
    TAG: ConditionKind(
        "Tags",
        WHO,
        {
            "any": Operator("include any of", "tagged {values}", lambda c, _: _tagged(c.values)),
            "all": Operator(
                "include all of",
                "tagged {values}",
                lambda asked, now: Q(*(_tagged([tag]) for tag in asked.values)),
                joiner=" and ",
            ),
            "none": Operator(
                "include none of", "not tagged {values}", lambda c, _: ~_tagged(c.values)
            ),
        },
        rows=Tag.objects.all,
    ),
    FIELD: ConditionKind("Field", WHO, _field_operators(), _field_names),
    "country": ConditionKind(
        "Country", WHO, _one_of(lambda c, _: Q(country__in=c.values), "in"), countries.names
    ),
    "consent": ConditionKind(
        "Consent",
        WHO,
        {
            "opted_in": Operator("opted in", "opted in", _consent(_OPTED_IN)),
            "updates": Operator("updates only", "opted in to updates only", _consent(UPDATES_ONLY)),
            "opted_out": Operator("opted out", "opted out", _consent(_OPTED_OUT)),
            "none": Operator("no opt-in", "no opt-in", _has_no_consent),
        },
        note="Whatever you choose, a campaign skips anyone who has opted out or has no opt-in.",
    ),
    "added": ConditionKind("Added", WHO, {key: _ADDED[key] for key in ("within", "not_within")}),
    "ad": ConditionKind(
        "Came from an ad",
        WHO,
        {
            "ever": Operator("any ad", "came from an ad", _from_ad),
            "any": Operator("one of these", "came from {values}", _from_ad),
            "never": Operator("never", "did not come from an ad", _not(_from_ad)),
        },
        Referral.objects.labels,
    ),
    SEGMENT: ConditionKind(
        "Segment", WHO, _one_of(_in_segments, "in the segment"), rows=Segment.objects.all
    ),
    "tier": ConditionKind(
        "Engagement tier",
        ENGAGEMENT,
        _one_of(_in_tiers, "in the tier"),
        lambda: dict(Tier.choices),
        note=READ_RECEIPTS,
    ),
    "read": ConditionKind(
        "Read a message",
        ENGAGEMENT,
        recency("last_read_at", "read a message", "read nothing", "never read a message"),
        note=READ_RECEIPTS,
    ),
    "clicked": ConditionKind(
        "Clicked a link",
        ENGAGEMENT,
        recency("last_clicked_at", "clicked", "did not click", "never clicked"),
    ),
    "replied": ConditionKind(
        "Replied",
        ENGAGEMENT,
        recency("last_replied_at", "replied", "did not reply", "never replied"),
    ),
    "word": ConditionKind(
        "Replied with",
        ENGAGEMENT,
        {
            "ever": Operator("at any time", "replied {value}", _said, _words, "YES, CONFIRM"),
            "within": Operator(
                "in the last", "replied {value} in the last {days}", _said, _words, "YES, CONFIRM"
            ),
        },
        note="Their whole reply, whatever its case, accents or politeness.",
    ),
    "withheld": ConditionKind(
        "Had a message withheld",
        ENGAGEMENT,
        recency(
            "last_withheld_at",
            "had a message withheld",
            "had none withheld",
            "never had a message withheld",
        ),
    ),
    "window": ConditionKind(
        "24-hour window",
        ENGAGEMENT,
        {
            "open": Operator("is open", "wrote to us in the last 24 hours", _window_is_open),
            "closed": Operator(
                "is closed", "did not write to us in the last 24 hours", _not(_window_is_open)
            ),
        },
    ),
}
