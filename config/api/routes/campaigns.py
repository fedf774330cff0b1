from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import BaseModel, Field, create_model

from campaigns import editing, models
from campaigns.options import TYPED, Option
from config.api.access import Key, actor
from config.api.errors import ApiError, or_error
from config.api.models import KeyScope
from config.api.paging import Paging, cursor
from config.api.values import End, Incoming, Moment, Name, Time
from deliveries.runs import actions

router = Router(tags=["Campaigns"], auth=Key(KeyScope.CAMPAIGNS))
reading = Key(KeyScope.READ, KeyScope.CAMPAIGNS)
Slug = Annotated[str, Field(examples=["weekend-sale"])]
TimeOfDay = Annotated[str, Field(pattern="^([01]?[0-9]|2[0-3]):[0-5][0-9]$", examples=["21:00"])]
Length = Annotated[str, Field(max_length=40, examples=["30m", "2h", "3d"])]


def _request_field(option: Option) -> Any:
    kind, limits = option.type, dict[str, Any]()
    if kind is datetime:
        kind = End if option.name == "offer_ends_at" else Moment
    elif kind is time:
        kind = TimeOfDay
    elif kind is timedelta:
        kind = Length
    elif kind is str and (option.field.is_relation or not option.field.blank):
        kind = Name
    elif kind is str:
        limits = {"max_length": option.field.max_length}
    elif option.bounds:
        limits = {"ge": option.bounds[0], "le": option.bounds[-1]}
    return kind | None, Field(None, description=option.summary or None, **limits)


def _response_field(option: Option) -> Any:
    kind = {datetime: Time, time: TimeOfDay, timedelta: Length}.get(option.type, option.type)
    return kind | None if option.is_nullable or (kind is str and option.field.blank) else kind, ...


if TYPE_CHECKING:
    Options = Incoming
    ShownOptions = BaseModel
else:
    Options = create_model(
        "Options",
        __base__=Incoming,
        __doc__="What is left out stays as it is. A null clears a time, and changes nothing else.",
        **{option.name: _request_field(option) for option in TYPED},
    )
    ShownOptions = create_model("ShownOptions", **{o.name: _response_field(o) for o in TYPED})


class NewCampaign(Options):
    slug: Slug = Field(pattern=f"^{editing.SLUG.pattern}$")
    template: str = Field(min_length=1, max_length=512, examples=["weekend_sale"])
    language: Name | None = Field(None, description="Needed if the template has several.")
    number: Name | None = Field(None, description="A phone number id. Needed if you have several.")


class Changes(Options):
    template: str | None = Field(
        None, max_length=512, description="For a draft, or a triggered campaign's future events."
    )
    language: Name | None = Field(None, description="Needed if the template has several.")


class Campaign(ShownOptions):
    slug: str
    state: Literal["draft", "scheduled", "running", "paused", "finished", "cancelled"]
    pause_reason: str | None = Field(description="Why Reprise paused it, where it did.")
    number: str
    template: str
    language: str
    created_at: Time
    launched_at: Time | None

    @classmethod
    def of(cls, campaign: models.Campaign) -> Self:
        own = {name: getattr(campaign, name, None) for name in cls.model_fields}
        own |= {o.name: o.show(own[o.name]) for o in TYPED if own[o.name] is not None}
        named = {
            "state": str(campaign.state),
            "pause_reason": campaign.pause_reason or None,
            "number": campaign.number.phone_number_id,
            "template": campaign.template.name,
            "language": campaign.template.language,
        }
        return cls.model_validate(own | named)


class Campaigns(BaseModel):
    items: list[Campaign]
    next_cursor: str | None


def find(slug: str) -> models.Campaign:
    if editing.SLUG.fullmatch(slug) and (found := models.Campaign.objects.filter(slug=slug)):
        return found[0]
    raise ApiError(404, "There is no campaign with that slug.")


@router.post("/campaigns", response=or_error({201: Campaign}))
def create_campaign(request: HttpRequest, body: NewCampaign) -> Status[Campaign]:
    """Makes a draft for a `tag`, a `segment` or `everyone`. Nothing is sent until its launch."""
    return Status(201, Campaign.of(editing.create(actor(request), **body.given())))


@router.get("/campaigns", auth=reading, response=or_error({200: Campaigns}))
def list_campaigns(request: HttpRequest, paging: Query[Paging]) -> Campaigns:
    """Oldest first."""
    [after] = paging.place(0)
    campaigns = models.Campaign.objects.select_related("number", "template", "tag", "segment")
    rows, more = paging.take(
        campaigns.prefetch_related("exclusions").filter(pk__gt=after).order_by("pk")
    )
    return Campaigns(
        items=[Campaign.of(row) for row in rows], next_cursor=cursor(rows[-1].pk) if more else None
    )


@router.get("/campaigns/{slug}", auth=reading, response=or_error({200: Campaign}))
def get_campaign(request: HttpRequest, slug: Slug) -> Campaign:
    return Campaign.of(find(slug))


@router.patch("/campaigns/{slug}", response=or_error({200: Campaign}))
def change_campaign(request: HttpRequest, slug: Slug, body: Changes) -> Campaign:
    """The toggles and the offer's end work after the launch too, and replan the retries."""
    times = {option.name for option in TYPED if option.type in (datetime, time, timedelta)}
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
