"""When each timing would retry an offer, and how the workspace's earlier retries fared."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from campaigns.models import Campaign, Policy
from campaigns.models.campaign import ending_after
from deliveries.models import Attempt
from deliveries.reports.caching import cached_figures
from deliveries.rules.facts import Offer, Person
from deliveries.rules.outcomes import Kind, State
from deliveries.rules.retries import retries_that_fit
from deliveries.rules.timing_advice import FEWEST, Advice, Retries, advise, by_day, pooled
from deliveries.runs.history import MEMORY
from deliveries.sending import facts

DAY = timedelta(days=1)
LAST_DAY_SHOWN = 7  # Later days are drawn with it.
# With more retries than this, the history is not counted again for every keystroke.
MANY, KEPT_FOR = 2000, timedelta(hours=1)


@dataclass(frozen=True)
class Timings:
    """For someone in the workspace's time zone, withheld at the start and every time after."""

    sent_at: datetime
    ends_at: datetime
    soon: list[datetime]
    spread: list[datetime]

    @property
    def lanes(self) -> dict[str, list[tuple[datetime, float]]]:
        """Each timing's retries, with how far through the offer they come."""
        length = self.ends_at - self.sent_at
        return {
            name: [(at, (at - self.sent_at) / length) for at in times]
            for name, times in {"soon": self.soon, "spread": self.spread}.items()
        }

    def advice(self, history: list[Retries]) -> Advice | None:
        """History is kept in whole days, so it cannot judge between two times on one day."""
        if not self.soon:
            return None
        soon, spread = ((times[-1] - self.sent_at) // DAY for times in (self.soon, self.spread))
        within_reach = [one for one in history if one.day <= spread]
        return advise(within_reach, soon) if soon < spread else None


def timings(campaign: Campaign, now: datetime) -> Timings:
    """The campaign need not be saved, nor have a template yet."""
    start = campaign.offer_start(now)
    if campaign.is_triggered:
        start, _ = campaign.offer_after(max(start, now))
    start, zone = start.astimezone(UTC), timezone.get_default_timezone()
    limits = facts.limits_of(Policy.load(), campaign)
    soon = Offer(campaign.offer_end(now).astimezone(UTC), limits, max_retries=campaign.max_retries)
    sent_at = limits.quiet_hours.next_allowed(start, zone)
    fit = partial(retries_that_fit, sent_at, person=Person(zone=zone))
    return Timings(sent_at, soon.ends_at, fit(soon), fit(replace(soon, spread_from=start)))


def history(now: datetime) -> list[Retries]:
    """Timed retries with a verdict. One in an open window says nothing about the limit."""
    retries = Attempt.objects.filter(
        campaign__in=Campaign.objects.filter(ending_after(now - MEMORY)),
        kind=Kind.RETRY,
        state__in=[State.DELIVERED, State.WITHHELD],
        in_window=False,
        started_at__gt=now - MEMORY,
    )
    figures = partial(cached_figures, __name__, lambda: _count(retries), over=retries, many=MANY)
    kept = figures(wait=False)
    if kept.figures is None or (kept.counted_at and kept.counted_at < now - KEPT_FOR):
        kept = figures(wait=True)
    return kept.figures or []


def chart(history: list[Retries]) -> list[Retries]:
    """Nothing, until there is enough to be worth a look."""
    if pooled(0, history).sent < FEWEST:
        return []
    return by_day([one._replace(day=min(one.day, LAST_DAY_SHOWN)) for one in history])


def _count(retries: QuerySet[Attempt]) -> list[Retries]:
    refusals = Attempt.objects.filter(delivery=OuterRef("delivery"), state=State.WITHHELD)
    rows = retries.annotate(refused_at=Subquery(refusals.order_by("pk").values("failed_at")[:1]))
    sent: Counter[tuple[int, bool]] = Counter()
    arrived: Counter[tuple[int, bool]] = Counter()
    for at, refused_at, retry, state in rows.values_list(
        "started_at", "refused_at", "retry", "state"
    ).iterator():
        # Under a day, the refusal is the retry's own: the first message arrived after all.
        if refused_at and (day := (at - refused_at) // DAY) > 0:
            sent[day, retry > 1] += 1
            arrived[day, retry > 1] += state == State.DELIVERED
    return [Retries(day, n, arrived[day, second], second) for (day, second), n in sent.items()]
