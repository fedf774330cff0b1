from typing import Annotated, Literal, Self

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from campaigns import models, states
from campaigns.models.campaign import MAX_HOLDOUT_PERCENT
from config.api.access import Key, actor
from config.api.errors import ApiError, or_error
from config.api.models import Scope
from config.api.paging import Paging, cursor
from config.api.values import End, Incoming, Moment, Name, Time
from deliveries.runs import actions

router = Router(tags=["Campaigns"], auth=Key(Scope.CAMPAIGNS))
reading = Key(Scope.READ, Scope.CAMPAIGNS)
Slug = Annotated[str, Field(examples=["weekend-sale"])]


class Options(Incoming):
    """What is left out stays as it is. A null clears a time, and changes nothing else."""

    name: Name | None = None
    tag: Name | None = None
    segment: Name | None = None
    params: dict[str, str] | None = Field(
        None,
        description="Each variable's value. A media header takes an https link, never a path.",
        examples=[{"first_name": "{first_name|there}"}],
    )
    link_url: str | None = Field(None, max_length=2000, description="Where `{link}` leads.")
    starts_at: Moment | None = None
    offer_ends_at: End | None = None
    retry: bool | None = None
    max_retries: int | None = Field(None, ge=1, le=2)
    send_on_reply: bool | None = None
    only_on_reply: bool | None = None
    holdout_percent: int | None = Field(None, ge=0, le=MAX_HOLDOUT_PERCENT)
    exclude_inactive: bool | None = None
    exclude_unlikely: bool | None = None


class NewCampaign(Options):
    slug: Slug = Field(pattern=f"^{states.SLUG.pattern}$")
    template: str = Field(min_length=1, max_length=512, examples=["weekend_sale"])
    language: Name | None = Field(None, description="Needed if the template has several.")
    number: Name | None = Field(None, description="A phone number id. Needed if you have several.")


class Campaign(BaseModel):
    slug: str
    name: str
    state: Literal["draft", "scheduled", "running", "paused", "finished", "cancelled"]
    pause_reason: str | None = Field(description="Why Reprise paused it, where it did.")
    number: str
    template: str
    language: str
    tag: str | None
    segment: str | None
    params: dict[str, str]
    link_url: str | None
    starts_at: Time | None
    offer_ends_at: Time | None
    retry: bool
    max_retries: int
    send_on_reply: bool
    only_on_reply: bool
    holdout_percent: int
    exclude_inactive: bool
    exclude_unlikely: bool
    created_at: Time
    launched_at: Time | None

    @classmethod
    def of(cls, campaign: models.Campaign) -> Self:
        own = {name: getattr(campaign, name, None) for name in cls.model_fields}
        named = {
            "state": str(campaign.state),
            "pause_reason": campaign.pause_reason or None,
            "link_url": campaign.link_url or None,
            "number": campaign.number.phone_number_id,
            "template": campaign.template.name,
            "language": campaign.template.language,
            "tag": campaign.tag and campaign.tag.name,
            "segment": campaign.segment and campaign.segment.slug,
        }
        return cls.model_validate(own | named)


class Campaigns(BaseModel):
    items: list[Campaign]
    next_cursor: str | None


def find(slug: str) -> models.Campaign:
    if states.SLUG.fullmatch(slug) and (found := models.Campaign.objects.filter(slug=slug)):
        return found[0]
    raise ApiError(404, "There is no campaign with that slug.")


@router.post("/campaigns", response=or_error({201: Campaign}))
def create_campaign(request: HttpRequest, body: NewCampaign) -> Status[Campaign]:
    """Makes a draft for one `tag` or one `segment`. Nothing is sent until it is launched."""
    return Status(201, Campaign.of(states.create(actor(request), **body.given())))


@router.get("/campaigns", auth=reading, response=or_error({200: Campaigns}))
def list_campaigns(request: HttpRequest, paging: Query[Paging]) -> Campaigns:
    """Oldest first."""
    [after] = paging.place(0)
    campaigns = models.Campaign.objects.select_related("number", "template", "tag", "segment")
    rows, more = paging.take(campaigns.filter(pk__gt=after).order_by("pk"))
    return Campaigns(
        items=[Campaign.of(row) for row in rows], next_cursor=cursor(rows[-1].pk) if more else None
    )


@router.get("/campaigns/{slug}", auth=reading, response=or_error({200: Campaign}))
def get_campaign(request: HttpRequest, slug: Slug) -> Campaign:
    return Campaign.of(find(slug))


@router.patch("/campaigns/{slug}", response=or_error({200: Campaign}))
def change_campaign(request: HttpRequest, slug: Slug, body: Options) -> Campaign:
    """The toggles and the offer's end work after the launch too, and replan the retries."""
    times = ("starts_at", "offer_ends_at")
    given = {name: v for name, v in body.given().items() if v is not None or name in times}
    return Campaign.of(actions.change(find(slug), actor(request), **given).campaign)


@router.post("/campaigns/{slug}/launch", response=or_error({200: Campaign}))
def launch_campaign(request: HttpRequest, slug: Slug) -> Campaign:
    """A second launch is refused, so repeating this request never sends twice."""
    return Campaign.of(actions.launch(find(slug), actor(request)))


@router.post("/campaigns/{slug}/pause", response=or_error({200: Campaign}))
def pause_campaign(request: HttpRequest, slug: Slug) -> Campaign:
    return Campaign.of(actions.pause(find(slug), actor(request)))


@router.post("/campaigns/{slug}/resume", response=or_error({200: Campaign}))
def resume_campaign(request: HttpRequest, slug: Slug) -> Campaign:
    return Campaign.of(actions.resume(find(slug), actor(request)))


@router.post("/campaigns/{slug}/cancel", response=or_error({200: Campaign}))
def cancel_campaign(request: HttpRequest, slug: Slug) -> Campaign:
    """For good: whatever waits is dropped."""
    return Campaign.of(actions.cancel(find(slug), actor(request)))
