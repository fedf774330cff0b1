"""What each number on a marketer's page means. The count and its list share one condition."""

from dataclasses import dataclass

from django.db.models import Q

from deliveries.reports.unreached import unreached
from deliveries.rules.outcomes import RETURNED, Kind, Outcome, State


@dataclass(frozen=True)
class Measure:
    label: str
    where: Q
    # The time that places it in a period.
    time: str = "sent_at"


_TAKEN = [state for state in State if state not in RETURNED]


def first_attempts(prefix: str = "") -> Q:
    """First marketing sends that Meta took, on Attempt or through a relation to it."""
    conditions = {"kind": Kind.FIRST, "marketing": True, "state__in": _TAKEN}
    return Q(**{prefix + field: value for field, value in conditions.items()})


def attempts_of_round(name: str) -> Q:
    """On Delivery: a row for each message that Meta took in this round."""
    kind, _, retry = name.partition("_")
    where = Q(attempts__kind=kind, attempts__state__in=_TAKEN)
    return where & Q(attempts__retry=int(retry)) if retry else where


# Not skipped, and no longer waiting for a first send.
_SENT = ~Q(outcome__in=[Outcome.QUEUED, Outcome.SKIPPED])
STILL_WITHHELD = (Outcome.RETRY_SCHEDULED, Outcome.WITHHELD)
_FIRST = first_attempts("attempts__")

MEASURES: dict[str, Measure] = {
    **{outcome.value: Measure(str(outcome.label), Q(outcome=outcome)) for outcome in Outcome},
    "retry_scheduled": Measure("Retry scheduled", Q(outcome=Outcome.RETRY_SCHEDULED), "due_at"),
    "audience": Measure("Everyone", Q()),
    "sent": Measure("Sent", _SENT),
    "read": Measure("Read", Q(read_at__isnull=False)),
    "unread": Measure("Delivered, not seen to be read", Q(outcome=Outcome.DELIVERED, read_at=None)),
    "replied": Measure("Replied", Q(replied_at__isnull=False)),
    "clicked": Measure("Clicked", Q(clicked_at__isnull=False)),
    "converted": Measure("Took up the offer", Q(converted_at__isnull=False)),
    "bought": Measure(
        "Reached, and took up the offer", Q(outcome=Outcome.DELIVERED, converted_at__isnull=False)
    ),
    "opted_out": Measure("Opted out", Q(opted_out_at__isnull=False)),
    "left": Measure("Opted out after it arrived", Q(opted_out_at__isnull=False)),
    "billable": Measure("Billable", Q(billable=True)),
    "withheld_ever": Measure("Ever withheld", Q(withheld_at__isnull=False)),
    # In the very terms of its index, or SQLite passes that over.
    "recovered": Measure("Recovered", Q(recovered_by__gt="")),
    "retried": Measure(
        "Added by retries",
        Q(recovered_by__gt="", recovered_by__startswith=Kind.RETRY.value),
    ),
    "still_withheld": Measure("Withheld, or with a retry scheduled", Q(outcome__in=STILL_WITHHELD)),
    "unreached": Measure("Unreached", unreached()),
    "first_sent": Measure("First attempts", _FIRST, "attempts__started_at"),
    "first_withheld": Measure(
        "Withheld at the first attempt",
        _FIRST & Q(attempts__state=State.WITHHELD),
        "attempts__started_at",
    ),
}
