"""Deliveries that did not arrive, counted by cause and sorted by who must act."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet, TextChoices

from deliveries.models import Delivery
from deliveries.models.delivery import MISSED
from deliveries.rules.outcomes import Outcome, Reason
from deliveries.support import reasons
from whatsapp import errors
from whatsapp.errors import Owner

# A review is of one send, so a delivery that has gone again since is open again.
UNREVIEWED = Q(reviewed_at=None) | Q(reviewed_at__lt=F("sent_at"))
FAULTS = (Outcome.FAILED, Outcome.UNKNOWN)


class Duty(TextChoices):
    ACCOUNT = "account", "Fix the account"
    DATA = "data", "Fix the data"
    DECIDE = "decide", "Decide whether to resend"
    RETRY = "retry", "We will retry"
    PERSON = "person", "The person's choice"
    RULES = "rules", "Held back by Meta or by our rules"


NEEDS_SOMEONE = (Duty.ACCOUNT, Duty.DATA, Duty.DECIDE)

_BY_OWNER = {
    Owner.ACCOUNT: Duty.ACCOUNT,
    Owner.DATA: Duty.DATA,
    Owner.PERSON: Duty.PERSON,
    # A failed delivery has had its tries, so time alone will not fix it.
    Owner.RETRY: Duty.DECIDE,
}
_BY_REASON: dict[str, Duty] = {
    Reason.OPTED_OUT: Duty.PERSON,
    Reason.CONVERTED: Duty.PERSON,
    Reason.NUMBER_CHANGED: Duty.PERSON,
    Reason.NO_CONSENT: Duty.DATA,
    Reason.UNDELIVERABLE: Duty.DATA,
    Reason.MISSING_VALUE: Duty.DATA,
    Reason.TOO_LONG: Duty.DATA,
    Reason.MESSAGING_LIMIT: Duty.ACCOUNT,
}


class About(NamedTuple):
    duty: Duty
    title: str
    advice: str


@dataclass(frozen=True)
class Cause:
    """An outcome, narrowed by its reason or its code where that tells what to do."""

    outcome: Outcome
    reason: str = ""
    code: int | None = None

    @classmethod
    def of(cls, outcome: str, reason: str, code: int | None) -> "Cause":
        return cls(
            Outcome(outcome),
            reason if outcome in (Outcome.WITHHELD, Outcome.SKIPPED) else "",
            code if outcome == Outcome.FAILED else None,
        )

    @property
    def about(self) -> About:
        match self.outcome:
            case Outcome.FAILED:
                meaning = errors.explain(self.code)
                return About(_BY_OWNER[meaning.owner], meaning.meaning.rstrip("."), meaning.advice)
            case Outcome.UNDELIVERABLE:
                advice = errors.explain(131026).advice
                return About(Duty.DATA, "Not on WhatsApp, or the app is too old", advice)
            case Outcome.EXPERIMENT:
                advice = errors.explain(130472).advice
                return About(Duty.RULES, "Meta keeps them out of marketing as a test", advice)
            case Outcome.UNKNOWN:
                advice = "It may have arrived. Resend only where a double would do no harm."
                return About(Duty.DECIDE, "WhatsApp did not answer", advice)
            case Outcome.RETRY_SCHEDULED:
                advice = "Each goes again 24 hours or more after WhatsApp held it back."
                return About(Duty.RETRY, "They have had a lot of marketing lately", advice)
        title = Reason(self.reason).label if self.reason else self.outcome.label
        if self.reason and self.outcome is Outcome.WITHHELD:
            title = f"Not retried. {title}"
        return About(_BY_REASON.get(self.reason, Duty.RULES), title, reasons.advice(self.reason))


def missed() -> QuerySet[Delivery]:
    """Every delivery that is neither delivered nor on its way."""
    return Delivery.objects.filter(MISSED)


def count_causes(deliveries: QuerySet[Delivery]) -> list[tuple[Cause, int]]:
    """Real faults first, however few they are; then the most common."""
    counts: Counter[Cause] = Counter()
    groups = deliveries.values_list("outcome", "reason", "error_code").annotate(Count("pk"))
    for outcome, reason, code, count in groups:
        counts[Cause.of(outcome, reason, code)] += count
    return sorted(counts.most_common(), key=lambda pair: pair[0].outcome not in FAULTS)


def open_faults() -> int:
    return missed().filter(UNREVIEWED, outcome__in=FAULTS).count()
