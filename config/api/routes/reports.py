from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, ConfigDict, Field

from config.api.access import Key, actor
from config.api.errors import or_error
from config.api.models import KeyScope
from config.api.paging import Paging, cursor
from config.api.routes.campaigns import Slug, find
from config.api.values import Money
from core import audit, clock
from deliveries.impact import holdout, rounds
from deliveries.impact.forecast_accuracy import forecast_accuracy
from deliveries.models import Delivery as DeliveryRow
from deliveries.reports import export, summary
from deliveries.reports.preview import preview
from deliveries.rules.outcomes import Outcome
from deliveries.runs.attempt_counts import count_attempts

# Past this many people a preview is estimated, so that it still answers within seconds.
EXACT_UP_TO = 50_000

router = Router(tags=["Reports"], auth=Key(KeyScope.READ, KeyScope.CAMPAIGNS))
Stamp = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


class Figures(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Range(Figures):
    low: int
    mid: int
    high: int


class Preview(BaseModel):
    audience: int
    sendable: int
    skipped: dict[str, int]
    waiting: dict[str, int]
    expected_withheld: Range | None = Field(description="Null with too little history.")
    estimated: bool = Field(description="True if the audience was so large that it was sampled.")


class Report(BaseModel):
    campaign: str
    state: str
    audience: int
    outcomes: dict[str, int] = Field(description="All ten. They add up to `audience`.")
    reasons: dict[str, dict[str, int]]
    withheld_ever: int
    recovered: int
    read: int
    replied: int
    opted_out: int
    billable: int


class Round(Figures):
    name: str
    sent: int
    delivered: int
    read: int
    clicked: int
    converted: int
    opted_out: int
    amount: Money
    cost: Money | None = Field(description="Null where a price has not been entered.")


class Arm(Figures):
    people: int
    converted: int
    amount: Money


class Comparison(Figures):
    holdout: Arm
    others: Arm
    extra: Range = Field(description="People who converted because of it, as a 95% interval.")


class Forecast(Figures):
    tried: int
    withheld: int
    expected: Range | None


class Proof(BaseModel):
    currency: str | None
    rounds: list[Round]
    converted_unreached: int
    amount_unreached: Money
    comparison: Comparison | None
    forecast: Forecast | None


class Delivery(BaseModel):
    phone: str | None
    name: str | None
    outcome: Outcome
    reason: str | None
    error_code: int | None
    attempts: int
    next_attempt_at: Stamp | None
    delivered_at: Stamp | None
    read_at: Stamp | None


class Deliveries(BaseModel):
    items: list[Delivery]
    next_cursor: str | None


class DeliveryQuery(Paging):
    outcome: Outcome | None = None


@router.get("/campaigns/{slug}/preview", response=or_error({200: Preview}))
def preview_campaign(request: HttpRequest, slug: Slug) -> Preview:
    """What a launch would do. It sends nothing."""
    found = preview(find(slug), clock.now(), sample=EXACT_UP_TO)
    return Preview(**found.as_json(), estimated=found.sampled)


@router.get("/campaigns/{slug}/report", response=or_error({200: Report}))
def get_report(request: HttpRequest, slug: Slug) -> Report:
    """The same as `campaign report --json`."""
    return Report(**summary.report(find(slug)))


@router.get("/campaigns/{slug}/proof", response=or_error({200: Proof}))
def get_proof(request: HttpRequest, slug: Slug) -> Proof:
    """Each round's results and cost, the holdout beside the others, and forecast against actual."""
    campaign = find(slug)
    attempts = count_attempts(campaign)
    figures = vars(rounds.by_round(campaign, attempts, rounds.count_reached(campaign)))
    beside = {
        "comparison": holdout.compare(campaign),
        "forecast": forecast_accuracy(campaign, attempts),
    }
    return Proof.model_validate(figures | beside | {"currency": figures["currency"] or None})


@router.get(
    "/campaigns/{slug}/deliveries", auth=Key(KeyScope.READ), response=or_error({200: Deliveries})
)
def list_deliveries(request: HttpRequest, slug: Slug, query: Query[DeliveryQuery]) -> Deliveries:
    """The lines of `campaign export --format jsonl`."""
    campaign, [after] = find(slug), query.place(0)
    wanted = campaign.deliveries.filter(**({"outcome": query.outcome} if query.outcome else {}))
    ids, more = query.take(wanted.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True))
    if not after:
        audit.log(actor(request), campaign, "Read the campaign's people through the API.")
    rows = export.rows(campaign, DeliveryRow.objects.filter(pk__in=ids))
    return Deliveries(
        items=[Delivery.model_validate(dict(zip(export.HEADER, row, strict=True))) for row in rows],
        next_cursor=cursor(ids[-1]) if more else None,
    )
