from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field, WithJsonSchema

from campaigns import event_names
from campaigns.options import WEB_ADDRESS
from config.api.access import Key, actor, require_scope
from config.api.errors import ApiError, or_error
from config.api.models import KeyScope
from config.api.routes.contacts import Profile
from config.api.values import MOST_PEOPLE, Incoming, Moment, Name, Time
from contacts import limits, lookup
from core import clock
from core.refusals import Refusal
from deliveries.models import EventResult
from deliveries.triggers import events
from optouts.ledger.rules import CLOCK_SKEW

router = Router(tags=["Events"], auth=Key(KeyScope.EVENTS))

MOST_VALUES = 50
LONGEST_VALUE = 1000
LONGEST_LINK = 2000
Value = Annotated[Any, WithJsonSchema({"type": ["string", "number", "boolean", "null"]})]


class NewEvent(Incoming):
    idempotency_key: Name = Field(description="One for each event.", examples=["cart-7731"])
    name: str = Field(examples=["cart_abandoned"])
    phone: str = Field(max_length=140, examples=["+919000000001"])
    values: dict[str, Value] | None = Field(
        None,
        description=f"For {{event.KEY}}: up to {MOST_VALUES}, of {LONGEST_VALUE:,} characters.",
        examples=[{"item": "Blue kurta"}],
    )
    link: str | None = Field(
        None, description="Where {link} leads.", examples=["https://shop.example/cart/7731"]
    )
    at: Moment | None = Field(None, description="When it happened. The default is now.")
    contact: Profile | None = Field(None, description="Saved first. Needs the scope contacts.")

    def checked(self) -> events.Reported:
        if self.at and self.at > clock.now() + CLOCK_SKEW:
            raise Refusal("This event's time is still to come.")
        details = self.contact.details_of(self.phone) if self.contact else None
        return events.Reported(
            key=self.idempotency_key,
            name=event_names.clean(self.name),
            address=details.phone if details else lookup.read_number(self.phone),
            values=dict(_values(self.values or {})),
            link=_link((self.link or "").strip()),
            at=self.at,
            contact=details,
        )


class NewEvents(Incoming):
    events: list[NewEvent] = Field(max_length=MOST_PEOPLE)
    as_entry: bool = Field(False, description="Saving a `contact` may count as an entry.")


class Effect(BaseModel):
    campaign: str
    result: EventResult.Result


class Event(BaseModel):
    idempotency_key: str
    name: str
    at: Time
    results: list[Effect] = Field(description="One for each campaign that listens for this name.")


class RejectedEvent(BaseModel):
    index: int = Field(description="Its place in `events`, from 0.")
    reason: str


class Taken(BaseModel):
    rows: int
    created: int
    repeats: int
    rejected: list[RejectedEvent]


@router.post("/events", response=or_error({201: Event, 200: Event}))
def add_event(request: HttpRequest, body: NewEvent) -> Status[Event]:
    """201 the first time. A repeat of its key does nothing, and gets the first with 200."""
    recorded, rejected = _record(request, [body], as_entry=True)
    if rejected:
        raise ApiError(422, rejected[0].reason)
    [(event, is_new)] = recorded
    results = event.results.order_by("campaign_id").values_list("campaign__slug", "result")
    effects = [Effect(campaign=slug, result=EventResult.Result(what)) for slug, what in results]
    shown = Event(idempotency_key=event.key, name=event.name, at=event.at, results=effects)
    return Status(201 if is_new else 200, shown)


@router.post("/events/bulk", response=or_error({200: Taken}))
def add_events(request: HttpRequest, body: NewEvents) -> Taken:
    """An event with a bad value is listed under `rejected`, and the rest are taken."""
    recorded, rejected = _record(request, body.events, as_entry=body.as_entry)
    created = sum(one.is_new for one in recorded)
    return Taken(
        rows=len(body.events), created=created, repeats=len(recorded) - created, rejected=rejected
    )


def _record(
    request: HttpRequest, given: list[NewEvent], *, as_entry: bool
) -> tuple[list[events.ReceivedEvent], list[RejectedEvent]]:
    if any(event.contact for event in given):
        require_scope(request, KeyScope.CONTACTS)
    checked, reasons = {}, {}
    for index, event in enumerate(given):
        try:
            checked[index] = event.checked()
        except Refusal as refusal:
            reasons[index] = str(refusal)
    with transaction.atomic():
        if saving := {index: one.contact for index, one in checked.items() if one.contact}:
            refusals = zip(saving, limits.refusals([*saving.values()]), strict=True)
            reasons |= {index: reason for index, reason in refusals if reason}
        taken = [one for index, one in checked.items() if index not in reasons]
        recorded = events.record(taken, actor=actor(request), as_entry=as_entry)
    return recorded, [RejectedEvent(index=i, reason=reasons[i]) for i in sorted(reasons)]


def _values(given: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if len(given) > MOST_VALUES:
        raise Refusal(f"An event can have {MOST_VALUES} values at most.")
    for typed, value in given.items():
        key = event_names.clean(typed)
        if not isinstance(value, str | int | Decimal | None):
            raise Refusal(f"The value of {key} must be text or a number, not a list or an object.")
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if len(text) > LONGEST_VALUE:
            raise Refusal(f"The value of {key} can have {LONGEST_VALUE:,} characters at most.")
        if value is not None:
            yield key, text


def _link(address: str) -> str:
    if len(address) > LONGEST_LINK:
        raise Refusal(f"The link can have {LONGEST_LINK:,} characters at most.")
    try:
        if address:
            WEB_ADDRESS(address)
    except ValidationError as error:
        raise Refusal(f"Link: {error.messages[0]}") from None
    return address
