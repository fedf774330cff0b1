"""How people took each template, over the campaigns that started in a period."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count

from campaigns.models import Campaign, Revision
from deliveries.models import Delivery
from deliveries.reports.cohorts import Cohort, Figure, Share
from deliveries.reports.measures import MEASURES
from deliveries.reports.periods import Days

COUNTED = ("sent", "delivered", "withheld_ever", "read", "replied", "opted_out")


@dataclass(frozen=True)
class TemplateRates:
    name: str
    delivered: Figure
    withheld: Share
    read: Share
    replied: Share
    opted_out: Share


def template_rates(started: Days) -> list[TemplateRates]:
    """One row a template, in all its languages, the most delivered first."""
    campaigns = Campaign.objects.filter(started.holds("starts_at"))
    names = dict(campaigns.values_list("pk", "template__name"))
    revised = dict(Revision.objects.filter(campaign__in=names).values_list("pk", "template__name"))
    counts = {f"n_{show}": Count("pk", filter=MEASURES[show].where) for show in COUNTED}
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    rows = Delivery.objects.filter(campaign__in=names).values_list("campaign", "revision")
    for campaign, revision, *people in rows.annotate(**counts):
        name = revised.get(revision, names[campaign])
        totals[name].update(dict(zip(COUNTED, people, strict=True)))
    rates = [_rates(name, started, total) for name, total in totals.items() if total["sent"]]
    return sorted(rates, key=lambda row: (-row.delivered.count, row.name))


def _rates(name: str, started: Days, total: Counter[str]) -> TemplateRates:
    sent, delivered, withheld, read, replied, opted_out = (
        Figure(Cohort(show, template=name, started=started), total[show]) for show in COUNTED
    )
    return TemplateRates(
        name,
        delivered,
        withheld=Share(withheld, sent),
        read=Share(read, delivered),
        replied=Share(replied, delivered),
        opted_out=Share(opted_out, delivered),
    )
