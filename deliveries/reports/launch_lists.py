"""The people behind each number of the check before launch, a part of the audience at a time."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from campaigns.models import Campaign
from contacts.models import Contact
from deliveries.reports import launch_check
from deliveries.reports.preview import Verdict, verdicts
from deliveries.reports.samples import ids_after
from deliveries.rules.gate import Stop
from deliveries.runs.forecaster import Forecaster
from deliveries.sending import facts

# The most people whom one page puts through the gate while its reader waits.
AT_ONCE = 3000
QUERIED_AT_ONCE = 50_000
GATED = {
    "audience": "The audience",
    "sendable": "Will be sent to",
    "skipped": "Left out",
    "waiting": "Must wait",
}
QUERIED = {"inactive": launch_check.inactive, "had_lately": launch_check.had_lately}
TITLES = GATED | {
    "unlikely": "Least likely to be reached",
    "inactive": "Inactive",
    "had_lately": "Had this template lately",
}


def part(
    campaign: Campaign, now: datetime, show: str, reason: str, after: int, size: int
) -> tuple[list[tuple[Contact, Verdict]], int | None]:
    """Up to `size` of the list's people, and the id after which it carries on, if it does."""
    most = QUERIED_AT_ONCE if show in QUERIED else AT_ONCE
    ids = ids_after(campaign, now, after, most + 1)
    ids, last = ids[:most], ids[most - 1] if len(ids) > most else None
    matching: Iterator[tuple[Contact, Verdict]]
    if show in QUERIED:
        members = QUERIED[show](campaign, now).filter(pk__gt=after).order_by("pk")
        members = members.filter(pk__lte=last) if last else members
        matching = ((contact, None) for contact in members[: size + 1])
    elif show in GATED:
        gated = verdicts(campaign, ids, now)
        matching = (pair for pair in gated if _belongs(pair[1], show, reason))
    else:
        matching = _unlikely(campaign, ids, now)
    found = list(islice(matching, size + 1))
    return found[:size], found[size - 1][0].pk if len(found) > size else last


def _unlikely(
    campaign: Campaign, ids: Sequence[int], now: datetime
) -> Iterator[tuple[Contact, Verdict]]:
    """Those whom the switch leaves out or, while it is off, whom the forecast counts."""
    forecaster, start = Forecaster.load(campaign, now), max(campaign.starts_at or now, now)
    if campaign.exclude_unlikely:
        members = Contact.objects.filter(pk__in=ids).order_by("pk")
        return ((c, None) for c in members if forecaster.unlikely(c))
    found = [
        contact
        for contact, verdict in verdicts(campaign, ids, now)
        if forecaster.unlikely(contact) and not isinstance(verdict, Stop)
    ]
    persons = facts.persons(found, campaign.number, start, marketing=True, campaign=campaign)
    pairs = zip(found, persons, strict=True)
    return ((contact, None) for contact, person in pairs if not person.window_open(start))


def _belongs(verdict: Verdict, show: str, reason: str) -> bool:
    stopped = isinstance(verdict, Stop)
    if reason and not (verdict and verdict.reason == reason):
        return False
    return {
        "audience": True,
        "sendable": not stopped,
        "skipped": stopped,
        "waiting": verdict is not None and not stopped,
    }[show]
